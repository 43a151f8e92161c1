// Bounds what the generators of one run may produce. Two short lists in a matrix multiply, and so do long parameters.
import { InputError } from '../../io/input-error.ts'
import { isMap, type Value } from '../../values/value.ts'

const LIMITS = { objects: 5000, 'sets of parameters': 50_000, 'keys and values': 2_000_000, characters: 32 * 2 ** 20 }

export class OverBudget extends InputError {}

export class Budget {
  readonly #left = { ...LIMITS }

  spend(what: keyof typeof LIMITS, amount = 1): void {
    this.#left[what] -= amount
    if (this.#left[what] < 0) throw new OverBudget(`generators may produce at most ${LIMITS[what]} ${what} in one run`)
  }

  /** An empty map is no characters, and takes memory all the same. */
  spendOn(value: Value): void {
    const children = Array.isArray(value) ? value : isMap(value) ? Object.values(value) : []
    this.spend('keys and values', isMap(value) ? 1 + children.length : 1)
    for (const child of children) this.spendOn(child)
  }
}
