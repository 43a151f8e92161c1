// Reviews share one event loop, so each namespace gets a share of it for its costly ones.
import { LRUCache } from 'lru-cache'

/** Ordinary work takes less than this, and is never counted, however much of it there is. */
export const FREE_MS = 10
export const BUDGET_MS = 2000
export const WINDOW_MS = 10_000
const LONGEST_WINDOW_MS = 60_000
const NAMESPACES = 10_000

interface Window {
  since: number
  spentMs: number
  /** How long that took. Far longer, on a node that is short of CPU. */
  heldMs: number
}

/** Work cannot be interrupted, so the window stretches until the work is no more than its share of it. */
function endOf({ since, heldMs }: Window): number {
  return since + Math.min(Math.max(1, heldMs / BUDGET_MS) * WINDOW_MS, LONGEST_WINDOW_MS)
}

/** In milliseconds. */
export interface Clocks {
  now(): number
  /** The process's CPU time. */
  cpu(): number
}

const SYSTEM: Clocks = {
  now: () => performance.now(),
  cpu() {
    const { user, system } = process.cpuUsage()
    return (user + system) / 1000
  },
}

export class OverBudget extends Error {
  readonly retryAfterSeconds: number

  constructor(namespace: string, waitMs: number) {
    super(
      `reviews of very large objects in the namespace ${namespace} have used its ` +
        `${BUDGET_MS / 1000} s of CPU time in ${WINDOW_MS / 1000} s`,
    )
    this.retryAfterSeconds = Math.ceil(waitMs / 1000)
  }
}

/**
 * A whole budget comes back at once. Refilled by drops, it would let each retry through mutation and never through
 * validation.
 */
export class Budget {
  readonly #windows = new LRUCache<string, Window>({ max: NAMESPACES })
  readonly #clocks: Clocks

  constructor(clocks = SYSTEM) {
    this.#clocks = clocks
  }

  /** Why the namespace's reviews must wait, if they must. */
  excess(namespace: string): OverBudget | undefined {
    const window = this.#windows.get(namespace)
    if (!window || window.spentMs < BUDGET_MS) return undefined
    const waitMs = endOf(window) - this.#clocks.now()
    return waitMs > 0 ? new OverBudget(namespace, waitMs) : undefined
  }

  /** Starts timing synchronous work. The result ends it, and charges a namespace for it. */
  start(): (namespace: string) => void {
    const clocks = this.#clocks
    const [started, cpuBefore] = [clocks.now(), clocks.cpu()]
    return (namespace) => {
      const elapsedMs = clocks.now() - started
      if (elapsedMs <= FREE_MS) return
      // The clock runs on while a busy node holds us up, and CPU time includes the process's other threads.
      const costMs = Math.min(elapsedMs, clocks.cpu() - cpuBefore) - FREE_MS
      if (costMs <= 0 || namespace === '' || this.excess(namespace)) return
      let window = this.#windows.get(namespace)
      if (!window || started >= endOf(window)) window = { since: started, spentMs: 0, heldMs: 0 }
      window.spentMs += costMs
      window.heldMs += (elapsedMs * costMs) / (costMs + FREE_MS)
      this.#windows.set(namespace, window)
    }
  }
}
