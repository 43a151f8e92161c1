// Heavy reviews take turns on a thread of their own, where they hold up only each other.
import { Budget, WINDOW_MS, type Clocks } from '../budget.ts'
import type { Deadline } from '../deadline.ts'
import type { Handler, Phase } from '../handler.ts'
import { Unavailable, type ClusterState } from '../state.ts'
import type { Reviewed } from './messages.ts'
import { Thread } from './thread.ts'

/** What a namespace may take from the heavy thread in a window, for each sort of review. */
export const BUDGET_MS = 2000
export const MAX_WAITING_BYTES = 32 * 2 ** 20
export const NAMESPACE_WAITING_BYTES = 8 * 2 ** 20
/** A connection and its request, so that small bodies are bounded in number too. */
const BYTES_PER_REVIEW = 32 * 1024
/** Then the thread ends, which gives its memory back. */
export const IDLE_MS = 60_000

/** The namespace itself is why its review was not done. */
export class Throttled extends Unavailable {
  readonly retryAfterSeconds: number

  constructor(namespace: string, cause: string, waitMs = 1000) {
    super(`reviews of very large objects in the namespace ${namespace} ${cause}`)
    this.retryAfterSeconds = Math.ceil(waitMs / 1000)
  }
}

export interface HeavyReview {
  phase: Phase
  namespace: string
  /** Each has its own budget. With one for all, a costly mutation would leave nothing for its validation. */
  handler: Handler
  body: string
  deadline: Deadline
}

export class Lane {
  readonly #world: ClusterState
  readonly #clocks: Clocks | undefined
  readonly #budgets = new Map<Handler, Budget>()
  /** In the order of their turns, the one under way first. */
  readonly #queue: HeavyReview[] = []
  #thread: Thread | undefined
  #last: Promise<unknown> = Promise.resolve()
  #idle: NodeJS.Timeout | undefined

  constructor(world: ClusterState, clocks?: Clocks) {
    this.#world = world
    this.#clocks = clocks
  }

  /** Rejects as the handler would, as Throttled, or as Unavailable when it does not end in time. */
  async review(review: HeavyReview): Promise<Reviewed> {
    const { namespace, deadline } = review
    this.#checkBudget(review)
    if (!this.#world.ready) await this.#world.awaitReady(deadline)
    const own = this.#queue.filter((other) => other.namespace === namespace)
    const crowded = (): Throttled => new Throttled(namespace, 'are waiting for each other')
    if (bytesOf([...own, review]) > NAMESPACE_WAITING_BYTES) throw crowded()
    if (bytesOf([...this.#queue, review]) > MAX_WAITING_BYTES) {
      throw new Unavailable('too many reviews of very large objects are waiting')
    }
    // Otherwise a namespace could have a source admitted unjudged, by keeping its own review waiting.
    const late =
      own.length > 0 ? crowded : () => new Unavailable('the review of a very large object did not end in time')
    this.#queue.push(review)
    const turn = this.#last.then(() => this.#takeTurn(review, late)).finally(() => this.#queue.shift())
    this.#last = Promise.allSettled([turn]).then(() => undefined)
    return within(deadline.lastMomentMs, turn, late)
  }

  async close(): Promise<void> {
    await this.#thread?.stop()
  }

  async #takeTurn(review: HeavyReview, late: () => Error): Promise<Reviewed> {
    const { phase, namespace, body, deadline } = review
    const budget = this.#checkBudget(review)
    if (deadline.remainingMs === 0) throw late()
    clearTimeout(this.#idle)
    const thread = (this.#thread = this.#thread?.running ? this.#thread : new Thread(this.#world))
    try {
      await thread.load()
      const start = budget.start()
      return await thread.review(phase, body, deadline).finally(() => {
        budget.charge(namespace, start)
      })
    } finally {
      this.#idle = setTimeout(() => void thread.stop(), IDLE_MS).unref()
    }
  }

  #checkBudget({ handler, namespace }: HeavyReview): Budget {
    const budget = this.#budgets.get(handler) ?? new Budget(BUDGET_MS, this.#clocks)
    this.#budgets.set(handler, budget)
    const waitMs = budget.waitMs(namespace)
    if (waitMs === 0) return budget
    throw new Throttled(namespace, `have used its ${BUDGET_MS / 1000} s of CPU time in ${WINDOW_MS / 1000} s`, waitMs)
  }
}

function bytesOf(reviews: readonly HeavyReview[]): number {
  return reviews.reduce((sum, { body }) => sum + body.length + BYTES_PER_REVIEW, 0)
}

function within<T>(ms: number, work: Promise<T>, late: () => Error): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(late())
    }, ms)
    void work.then(resolve, reject).finally(() => {
      clearTimeout(timer)
    })
  })
}
