// Values that a typo put where no controller reads them.
import { levenshtein } from '../base/libraries.ts'
import { nearest, quote, suggestion } from '../base/nearest.ts'
import { getAt } from '../values/tree.ts'
import { isMap, type ValueMap } from '../values/value.ts'
import type { ReleaseResource } from './adapter.ts'
import type { Typo } from './model.ts'

export function isNear(typed: string, meant: string, most: number): boolean {
  return levenshtein().distance(typed.normalize('NFKC').toLowerCase(), meant.toLowerCase()) <= most
}

/** Only a warning, since a newer CRD may have the field. */
export function strayValues(object: ValueMap, { kind, specFields }: ReleaseResource): Typo[] {
  const typos: Typo[] = []
  const { spec } = object
  const holders = specFields.filter((field) => field.startsWith('values'))
  for (const field of holders.filter((holder) => holder in object)) {
    typos.push({ field: [field], reason: `${field} is not read here; indent it under "spec"` })
  }
  for (const field of Object.keys(isMap(spec) ? spec : {})) {
    if (specFields.includes(field) || nearest(field, holders) === undefined) continue
    const reason = `a ${kind} has no spec field ${quote(field)}; ${suggestion(field, holders)}`
    typos.push({ field: ['spec', field], reason })
  }
  for (const parent of [['chart'], ['chart', 'spec']]) {
    for (const field of holders.filter((holder) => getAt(spec, [...parent, holder]) !== undefined)) {
      typos.push({
        field: ['spec', ...parent, field],
        reason: `${field} is not read here; put it directly under "spec"`,
      })
    }
  }
  return typos
}
