// Our values as the CEL library takes them: whole numbers as ints, and maps as `Map`s, where any key is plain data.
import { cel } from '../../base/libraries.ts'
import { getKey, type Value, type ValueMap } from '../../values/value.ts'
import { Failure, type Budget } from './budget.ts'
import { Quantity } from './quantity.ts'
import { Semver } from './semver.ts'

export const CHARACTERS_PER_STEP = 16
const SHORT_LIST = 8

/** The state of one evaluation. */
export interface Run {
  budget: Budget
  /** True once the rule has looked for a key that is not there. */
  missedKey: boolean
  /** Converted once, since a loop may come back to them. */
  longLists?: Map<object, unknown[]>
}

export function toCel(value: Value, run: Run): unknown {
  if (typeof value === 'number') return Number.isInteger(value) && Math.abs(value) < 2 ** 63 ? BigInt(value) : value
  if (typeof value !== 'object' || value === null) return value
  return Array.isArray(value) ? listed(value, run) : new LazyMap(value, run)
}

/** A list's items, or a map's keys. Those are sorted, as the API server does, so that a file gives the same verdict. */
function listed(source: Value[] | ValueMap, run: Run): unknown[] {
  let items = run.longLists?.get(source)
  if (items) return items
  const plain = Array.isArray(source) ? source : Object.keys(source).sort()
  run.budget.spend(plain.length)
  items = plain.map((item) => toCel(item, run))
  if (items.length > SHORT_LIST) (run.longLists ??= new Map()).set(source, items)
  return items
}

/** Converts a key's value when it is read, since a rule reads little of a release. It has what CEL uses of a `Map`. */
class LazyMap {
  readonly #source: ValueMap
  readonly #run: Run

  constructor(source: ValueMap, run: Run) {
    this.#source = source
    this.#run = run
  }

  get(key: unknown): unknown {
    const value = typeof key === 'string' ? getKey(this.#source, key) : undefined
    if (value !== undefined) return toCel(value, this.#run)
    this.#run.missedKey = true
    return undefined
  }

  get size(): number {
    return listed(this.#source, this.#run).length
  }

  keys(): Iterable<unknown> {
    const keys = listed(this.#source, this.#run)
    this.#run.budget.spend(keys.length)
    return keys
  }
}
// The library tells a map by `instanceof` and by its constructor. To extend `Map` would allocate a table for each.
Object.setPrototypeOf(LazyMap.prototype, Map.prototype)
LazyMap.prototype.constructor = Map

/** CEL's `==`. The library's own cannot be metered, and takes a list's type from its first item. */
export function equals(a: unknown, b: unknown, budget: Budget): boolean {
  budget.spend(
    typeof a === 'string' && typeof b === 'string' ? 1 + Math.min(a.length, b.length) / CHARACTERS_PER_STEP : 1,
  )
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((item, i) => equals(item, b[i], budget))
  if (a instanceof Map) {
    if (!(b instanceof Map) || a.size !== b.size) return false
    return [...a.keys()].every((key) => equals(a.get(key), b.get(key), budget))
  }
  if (typeof a === 'string' || typeof a === 'boolean' || a === null) return a === b
  if (a instanceof Quantity) return b instanceof Quantity && a.compareTo(b) === 0
  if (a instanceof Semver) return b instanceof Semver && a.compareTo(b) === 0
  if (a instanceof Uint8Array && b instanceof Uint8Array) {
    budget.spend(Math.min(a.length, b.length) / CHARACTERS_PER_STEP)
    return a.length === b.length && Buffer.compare(a, b) === 0
  }
  const [x, y] = [numberIn(a), numberIn(b)]
  // Unlike `===`, these compare an int with a double.
  if (x !== undefined && y !== undefined) return x <= y && x >= y
  const { Optional } = cel()
  if (a instanceof Optional && b instanceof Optional)
    return a.hasValue() && b.hasValue() ? equals(a.value(), b.value(), budget) : a.hasValue() === b.hasValue()
  // Timestamps and durations give their milliseconds; types give themselves.
  return a instanceof Object && b instanceof Object && a.constructor === b.constructor && a.valueOf() === b.valueOf()
}

/** A uint is an object round a bigint. */
function numberIn(value: unknown): number | bigint | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return value
  const inner: unknown = value?.valueOf()
  return typeof inner === 'bigint' ? inner : undefined
}

/** CEL's `in`. */
export function isIn(item: unknown, collection: unknown, budget: Budget): boolean {
  if (collection instanceof Map) return collection.get(item) !== undefined
  if (Array.isArray(collection)) return collection.some((other) => equals(item, other, budget))
  throw new Failure(WRONG_TYPE)
}

export const WRONG_TYPE = 'a value has the wrong type'
