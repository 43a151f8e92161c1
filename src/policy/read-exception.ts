import type { Pattern } from '../values/pattern.ts'
import { ValuesError } from '../values/value.ts'
import { parseGlob, type Glob } from './glob.ts'
import type { ValuesExceptionSpec } from './kinds.ts'
import type { Problems } from './problems.ts'
import { readMatch, type Selector } from './selector.ts'

export interface Exception {
  name: string
  policy: string
  match: readonly Selector[]
  /** With neither `paths` nor `objects`, it is for the whole policy. */
  paths?: readonly Pattern[]
  objects?: readonly Glob[]
  /** Milliseconds since the epoch: the first moment at which it no longer holds. */
  expires?: number
  reason?: string
}

const TIMESTAMP = /^(\d{4}-\d\d-\d\d)T\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/i

export function readException(name: string, spec: ValuesExceptionSpec, problems: Problems): Exception {
  return {
    name,
    policy: spec.policy,
    match: readMatch(spec.match, problems),
    paths: spec.paths && problems.readPaths(['spec', 'paths'], spec.paths),
    objects: spec.objects && problems.readEach(['spec', 'objects'], spec.objects, readObject),
    expires: problems.read(['spec', 'expires'], spec.expires, readTimestamp),
    reason: spec.reason,
  }
}

function readObject(text: string): Glob {
  if (/^[A-Z*?][^/]*\/./.test(text)) return parseGlob(text)
  throw new ValuesError('must be a kind and a name as a finding spells them, such as DaemonSet/node-*')
}

function readTimestamp(text: string): number {
  const day = TIMESTAMP.exec(text)?.[1]
  const time = Date.parse(text)
  // Date.parse takes 30 February for a day in March.
  if (day !== undefined && !Number.isNaN(time) && new Date(day).toISOString().startsWith(day)) return time
  throw new ValuesError('must be a date with a time and a zone, such as 2027-03-01T00:00:00Z')
}
