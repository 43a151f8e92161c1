// Bounds what the generators of one run may produce. Two short lists in a matrix multiply, and so do long parameters.
import { InputError } from '../../io/input-error.ts'

const LIMITS = { objects: 5000, 'sets of parameters': 50_000, characters: 32 * 2 ** 20 }

export class OverBudget extends InputError {}

export class Budget {
  readonly #left = { ...LIMITS }

  spend(what: keyof typeof LIMITS, amount = 1): void {
    this.#left[what] -= amount
    if (this.#left[what] < 0) throw new OverBudget(`generators may produce at most ${LIMITS[what]} ${what} in one run`)
  }
}
