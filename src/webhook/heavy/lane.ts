// Heavy reviews take turns on a thread of their own, where they hold up only each other.
import { WINDOW_MS, type Budget } from '../budget.ts'
import type { Deadline } from '../deadline.ts'
import type { Phase } from '../handler.ts'
import { Unavailable, type Surroundings } from '../surroundings.ts'
import type { Reviewed } from './messages.ts'
import { Thread } from './thread.ts'

/** What a namespace may take from the heavy thread in a window. */
export const BUDGET_MS = 2000
export const MAX_WAITING_BYTES = 32 * 2 ** 20
/** Then the thread ends, which gives its memory back. */
export const IDLE_MS = 60_000

export class OverBudget extends Unavailable {
  readonly retryAfterSeconds: number

  constructor(namespace: string, waitMs: number) {
    super(
      `reviews of very large objects in the namespace ${namespace} have used its ` +
        `${BUDGET_MS / 1000} s of CPU time in ${WINDOW_MS / 1000} s`,
    )
    this.retryAfterSeconds = Math.ceil(waitMs / 1000)
  }
}

export interface HeavyReview {
  phase: Phase
  namespace: string
  body: string
  deadline: Deadline
}

export class Lane {
  readonly #world: Surroundings
  readonly #budget: Budget
  #thread: Thread | undefined
  #last: Promise<unknown> = Promise.resolve()
  #waitingBytes = 0
  #idle: NodeJS.Timeout | undefined

  constructor(world: Surroundings, budget: Budget) {
    this.#world = world
    this.#budget = budget
  }

  /** Rejects as the handler would, with OverBudget, or as Unavailable when its turn does not come in time. */
  async review(review: HeavyReview): Promise<Reviewed> {
    const { namespace, body, deadline } = review
    this.#checkBudget(namespace)
    if (!this.#world.ready) await this.#world.awaitReady(deadline)
    if (this.#waitingBytes + body.length > MAX_WAITING_BYTES) {
      throw new Unavailable('too many reviews of very large objects are waiting')
    }
    this.#waitingBytes += body.length
    const turn = this.#last.then(() => this.#takeTurn(review)).finally(() => (this.#waitingBytes -= body.length))
    this.#last = turn.then(
      () => undefined,
      () => undefined,
    )
    return beforeLastMoment(turn, deadline)
  }

  async close(): Promise<void> {
    await this.#thread?.stop()
  }

  async #takeTurn({ phase, namespace, body, deadline }: HeavyReview): Promise<Reviewed> {
    this.#checkBudget(namespace)
    if (deadline.remainingMs === 0) throw late()
    clearTimeout(this.#idle)
    const thread = (this.#thread = this.#thread?.running ? this.#thread : new Thread(this.#world))
    try {
      await thread.load()
      const start = this.#budget.start()
      return await thread.review(phase, body, deadline).finally(() => {
        this.#budget.charge(namespace, start)
      })
    } finally {
      this.#idle = setTimeout(() => void thread.stop(), IDLE_MS).unref()
    }
  }

  #checkBudget(namespace: string): void {
    const waitMs = this.#budget.waitMs(namespace)
    if (waitMs > 0) throw new OverBudget(namespace, waitMs)
  }
}

function late(): Unavailable {
  return new Unavailable('the review of a very large object did not end in time')
}

function beforeLastMoment<T>(work: Promise<T>, deadline: Deadline): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(late())
    }, deadline.lastMomentMs)
    void work.then(resolve, reject).finally(() => {
      clearTimeout(timer)
    })
  })
}
