// What counts as no change to a field of `spec`, given that a controller sends objects back through its Go types.
// The webhook's match conditions say the same in CEL, from these constants and the same `comparisons`.
import { childOf } from '../values/tree.ts'
import { isEqual, isMap, type Value } from '../values/value.ts'
import type { Comparison } from './adapter.ts'

/** What Go leaves out. Not `0`: the controllers' numbers are pointers, for which it has a meaning. */
export const OMITTED: readonly Value[] = [false, '', [], {}]

/** Too few digits for CEL's `duration()` to overflow. Any other spelling is compared as text. */
export const DURATION = /^([0-9]{1,5}(ms|s|m|h)){1,4}$/

/** CEL needs a bound on every loop. A longer list is compared exactly. */
export const MAX_COMPARED_ITEMS = 64

const MILLISECONDS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 }

export function isUnchanged(before: Value | undefined, after: Value | undefined, comparison?: Comparison): boolean {
  if (isEqual(before, after)) return true
  if (comparison === 'exact') return false
  const [left, right] = [before, after].map((value) => normalised(value, comparison))
  return left !== undefined && isEqual(left, right)
}

/** Equal for two spellings of one value. Undefined for a value that has no other spelling. */
function normalised(value: Value | undefined, comparison: Exclude<Comparison, 'exact'> | undefined): Value | undefined {
  if (comparison === undefined)
    return value === undefined || OMITTED.some((empty) => isEqual(empty, value)) ? false : undefined
  if (comparison === 'map') return value === undefined ? {} : value
  if (comparison === 'duration') {
    if (typeof value !== 'string' || !DURATION.test(value)) return undefined
    const parts = [...value.matchAll(/(\d+)(\D+)/g)]
    return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (MILLISECONDS[unit] ?? 0), 0)
  }
  const items = value === undefined ? [] : value
  if (!Array.isArray(items) || items.length > MAX_COMPARED_ITEMS || !items.every(isMap)) return undefined
  const orFalse = (field: Value | undefined): Value => (field === undefined ? false : field)
  return items.map((item) => comparison.itemFields.map((field) => orFalse(childOf(item, field))))
}
