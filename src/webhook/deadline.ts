import type { Budget, OverBudget } from './budget.ts'

const DEFAULT_MS = 10_000
const LONGEST_MS = 30_000
/** The caller rounds its `timeout` up to a second, and our answer has to travel back. */
const SHARE = 0.8

/** How long a review may wait for others, and work. Most wait for nobody, so the timer is made on demand. */
export class Deadline {
  readonly #timeout: unknown
  readonly #started = performance.now()
  #signal: AbortSignal | undefined
  #payer: { budget: Budget; namespace: string } | undefined

  /** Takes the API server's `timeout` query, such as `10s`. */
  constructor(timeout: unknown) {
    this.#timeout = timeout
  }

  get elapsedMs(): number {
    return performance.now() - this.#started
  }

  get remainingMs(): number {
    const [, amount, unit] = /^(\d+(?:\.\d+)?)(ms|s)$/.exec(String(this.#timeout)) ?? []
    const totalMs = amount === undefined ? DEFAULT_MS : Number(amount) * (unit === 's' ? 1000 : 1)
    return Math.max(0, Math.floor(Math.min(totalMs, LONGEST_MS) * SHARE - this.elapsedMs))
  }

  get signal(): AbortSignal {
    return (this.#signal ??= AbortSignal.timeout(this.remainingMs))
  }

  get overBudget(): OverBudget | undefined {
    return this.#payer?.budget.excess(this.#payer.namespace)
  }

  chargeTo(budget: Budget, namespace: string): void {
    this.#payer = { budget, namespace }
  }

  /** Does synchronous work at the namespace's expense, or throws OverBudget. */
  work<T>(task: () => T): T {
    if (!this.#payer) return task()
    const excess = this.overBudget
    if (excess) throw excess
    const charge = this.#payer.budget.start()
    try {
      return task()
    } finally {
      charge(this.#payer.namespace)
    }
  }
}
