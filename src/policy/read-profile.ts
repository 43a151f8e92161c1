import { isConcrete, parsePattern } from '../values/pattern.ts'
import { ValuesError } from '../values/value.ts'
import type { ChartProfileSpec, Profile } from './kinds.ts'
import type { Problems } from './problems.ts'
import { parseVersionRange } from './versions.ts'

export function readProfile(name: string, spec: ChartProfileSpec, problems: Problems): Profile {
  problems.read(['spec', 'versions'], spec.versions, parseVersionRange)
  problems.readEach(['spec', 'images'], spec.images, ({ path }, field) =>
    problems.read([...field, 'path'], path, checkPath),
  )
  problems.read(['spec', 'pullSecrets'], spec.pullSecrets, ({ path }, field) =>
    problems.read([...field, 'path'], path, checkPath),
  )
  return { ...spec, name }
}

function checkPath(text: string): string {
  if (isConcrete(parsePattern(text))) return text
  throw new ValuesError('must name one value, with no wildcard')
}
