import { listAt } from '../../values/fields.ts'
import { getAt, type Path } from '../../values/tree.ts'
import type { ValueMap } from '../../values/value.ts'
import type { Typo } from '../model.ts'
import { SPEC } from './variants.ts'

/** Fields that look as if they gave values to Helm, and that the API server drops or Fleet ignores. */
export function strayFleetValues(object: ValueMap): Typo[] {
  const blocks: Path[] = [SPEC, ...listAt(object, 'spec', 'targets').map((_, i) => ['spec', 'targets', i])]
  const candidates: Typo[] = [
    { field: ['spec', 'targetCustomizations'], reason: 'only a fleet.yaml has targetCustomizations; use "targets"' },
    ...blocks.flatMap((block) => [
      ...['values', 'valuesFrom', 'templateValues'].map((name) => ({
        field: [...block, name],
        reason: `${name} is not read here; indent it under "helm"`,
      })),
      { field: [...block, 'helm', 'valuesFiles'], reason: 'Fleet reads valuesFiles only in a fleet.yaml' },
    ]),
  ]
  return candidates.filter(({ field }) => getAt(object, field) !== undefined)
}
