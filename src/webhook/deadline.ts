const DEFAULT_MS = 10_000
/** The longest that an API server waits for a review. */
export const LONGEST_MS = 30_000
/** The caller rounds its `timeout` up to a second, and our answer has to travel back. */
const FOR_READS = 0.8
const FOR_THE_ANSWER = 0.9

/** How long a review may wait for others. Most wait for nobody, so the timer is made on demand. */
export class Deadline {
  readonly #timeout: unknown
  readonly #started = performance.now()
  #signal: AbortSignal | undefined

  /** Takes the API server's `timeout` query, such as `10s`. */
  constructor(timeout?: unknown) {
    this.#timeout = timeout
  }

  /** One whose reads end after so long. */
  static forReads(ms: number): Deadline {
    return new Deadline(`${Math.ceil(ms / FOR_READS)}ms`)
  }

  get elapsedMs(): number {
    return performance.now() - this.#started
  }

  /** Until reads must end. */
  get remainingMs(): number {
    return this.#leftOf(FOR_READS)
  }

  /** Until some answer must be sent. */
  get lastMomentMs(): number {
    return this.#leftOf(FOR_THE_ANSWER)
  }

  get signal(): AbortSignal {
    return (this.#signal ??= AbortSignal.timeout(this.remainingMs))
  }

  #leftOf(share: number): number {
    const [, amount, unit] = /^(\d+(?:\.\d+)?)(ms|s)$/.exec(String(this.#timeout)) ?? []
    const totalMs = amount === undefined ? DEFAULT_MS : Number(amount) * (unit === 's' ? 1000 : 1)
    return Math.max(0, Math.floor(Math.min(totalMs, LONGEST_MS) * share - this.elapsedMs))
  }
}
