// Our values as the CEL library takes them: whole numbers as ints, and maps as `Map`s, where any key is plain data.
import { cel } from '../../base/libraries.ts'
import { getKey, type Value, type ValueMap } from '../../values/value.ts'
import { Failure, type Budget } from './budget.ts'
import { Quantity } from './quantity.ts'
import { Semver } from './semver.ts'

export const CHARACTERS_PER_STEP = 16

/** The state of one evaluation. */
export interface Run {
  budget: Budget
  /** True once the rule has looked for a key that is not there. */
  missedKey: boolean
}

export function toCel(value: Value, run: Run): unknown {
  if (typeof value === 'number') return Number.isInteger(value) && Math.abs(value) < 2 ** 63 ? BigInt(value) : value
  if (typeof value !== 'object' || value === null) return value
  if (!Array.isArray(value)) return new LazyMap(value, run)
  run.budget.spend(value.length)
  return value.map((item) => toCel(item, run))
}

/** Converts a key's value when it is read, since a rule reads little of a release. */
class LazyMap extends Map<unknown, unknown> {
  readonly #source: ValueMap
  readonly #run: Run
  #keys: string[] | undefined

  constructor(source: ValueMap, run: Run) {
    super()
    this.#source = source
    this.#run = run
  }

  override get(key: unknown): unknown {
    const value = typeof key === 'string' ? getKey(this.#source, key) : undefined
    if (value === undefined) {
      this.#run.missedKey = true
      return undefined
    }
    if (typeof value !== 'object') return toCel(value, this.#run)
    if (!super.has(key)) super.set(key, toCel(value, this.#run))
    return super.get(key)
  }

  override get size(): number {
    return this.#sortedKeys().length
  }

  override keys(): MapIterator<string> {
    this.#run.budget.spend(this.size)
    return this.#sortedKeys().values()
  }

  /** The API server sorts keys, and a file must give the same verdict. */
  #sortedKeys(): string[] {
    if (this.#keys) return this.#keys
    this.#keys = Object.keys(this.#source).sort()
    this.#run.budget.spend(this.#keys.length)
    return this.#keys
  }
}
// The library tells types apart by their constructor.
LazyMap.prototype.constructor = Map

/** CEL's `==`. The library's own cannot be metered, and takes a list's type from its first item. */
export function equals(a: unknown, b: unknown, budget: Budget): boolean {
  budget.spend(typeof a === 'string' && typeof b === 'string' ? 1 + Math.min(a.length, b.length) / CHARACTERS_PER_STEP : 1)
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((item, i) => equals(item, b[i], budget))
  if (a instanceof Map) {
    if (!(b instanceof Map) || a.size !== b.size) return false
    return [...a.keys()].every((key) => equals(a.get(key), b.get(key), budget))
  }
  if (typeof a === 'string' || typeof a === 'boolean' || a === null) return a === b
  if (a instanceof Quantity) return b instanceof Quantity && a.compareTo(b) === 0
  if (a instanceof Semver) return b instanceof Semver && a.compareTo(b) === 0
  if (a instanceof Uint8Array && b instanceof Uint8Array) return equals([...a], [...b], budget)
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
