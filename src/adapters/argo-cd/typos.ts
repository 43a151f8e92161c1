import { quote } from '../../base/nearest.ts'
import { listAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import { isMap, type ValueMap } from '../../values/value.ts'
import type { Typo } from '../model.ts'
import { isNear } from '../typos.ts'
import { DRY_SOURCE } from './sources.ts'

const HELM_VALUES = ['values', 'valuesObject', 'valueFiles', 'parameters', 'fileParameters']

/** Argo CD's values are in the `helm` block of each source. */
export function strayHelmValues(object: ValueMap): Typo[] {
  const typos: Typo[] = []
  const several = listAt(object, 'spec', 'sources').map((_, i) => ['spec', 'sources', i])
  for (const source of [['spec', 'source'], DRY_SOURCE, ...several]) {
    for (const field of HELM_VALUES.filter((name) => getAt(object, [...source, name]) !== undefined)) {
      typos.push({ field: [...source, field], reason: `${field} is not read here; indent it under "helm"` })
    }
    const helm = getAt(object, [...source, 'helm'])
    for (const field of Object.keys(isMap(helm) ? helm : {})) {
      const meant = HELM_VALUES.includes(field) ? undefined : HELM_VALUES.find((name) => isNear(field, name, 2))
      if (meant === undefined) continue
      const reason = `helm has no field ${quote(field)}; did you mean "${meant}"?`
      typos.push({ field: [...source, 'helm', field], reason })
    }
  }
  return typos
}
