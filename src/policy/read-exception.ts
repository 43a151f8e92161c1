import type { Pattern } from '../values/pattern.ts'
import { ValuesError } from '../values/value.ts'
import type { ValuesExceptionSpec } from './kinds.ts'
import type { Problems } from './problems.ts'
import { readMatch, type Selector } from './selector.ts'

export interface Exception {
  name: string
  policy: string
  match: readonly Selector[]
  /** Absent for the whole policy. */
  paths?: readonly Pattern[]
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
    expires: problems.read(['spec', 'expires'], spec.expires, readTimestamp),
    reason: spec.reason,
  }
}

function readTimestamp(text: string): number {
  const day = TIMESTAMP.exec(text)?.[1]
  const time = Date.parse(text)
  // Date.parse takes 30 February for a day in March.
  if (day !== undefined && !Number.isNaN(time) && new Date(day).toISOString().startsWith(day)) return time
  throw new ValuesError('must be a date with a time and a zone, such as 2027-03-01T00:00:00Z')
}
