// The time that each namespace may take from a thread that all namespaces share.
import { LRUCache } from 'lru-cache'

/** Ordinary work takes less than this, and is never counted, however much of it there is. */
export const FREE_MS = 10
export const WINDOW_MS = 10_000
const LONGEST_WINDOW_MS = 60_000
/** Reading the CPU time is a system call, and a twentieth of a small review. One this old will do. */
const FRESH_MS = 3
const CACHE_BYTES = 2 * 2 ** 20
const BYTES_PER_WINDOW = 200

interface Window {
  since: number
  spentMs: number
  /** How long that took. Far longer, on a node that is short of CPU. */
  heldMs: number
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

/** The clocks' readings when some work began. */
export interface Start {
  now: number
  cpu: number
}

/** A whole budget comes back at once, so that a retry finds enough of it. */
export class Budget {
  readonly #windows = new LRUCache<string, Window>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (_window, namespace) => BYTES_PER_WINDOW + 2 * namespace.length,
  })
  readonly #allowanceMs: number
  readonly #clocks: Clocks
  #reading: Start = { now: -Infinity, cpu: 0 }

  /** Each namespace gets `allowanceMs` in a window. */
  constructor(allowanceMs: number, clocks = SYSTEM) {
    this.#allowanceMs = allowanceMs
    this.#clocks = clocks
  }

  /** How long the namespace must wait for more. 0 while it has some left. */
  waitMs(namespace: string): number {
    const window = this.#windows.get(namespace)
    if (!window || window.spentMs < this.#allowanceMs) return 0
    return Math.max(0, this.#endOf(window) - this.#clocks.now())
  }

  start(): Start {
    const now = this.#clocks.now()
    if (now - this.#reading.now > FRESH_MS) this.#reading = { now, cpu: this.#clocks.cpu() }
    return { now, cpu: this.#reading.cpu }
  }

  /** What the work since `start` costs, less the free part. */
  costMs(start: Start): number {
    const elapsedMs = this.#clocks.now() - start.now
    if (elapsedMs <= FREE_MS) return 0
    // The clock runs on while a busy node holds us up, and CPU time includes the process's other threads.
    return Math.max(0, Math.min(elapsedMs, this.#clocks.cpu() - start.cpu) - FREE_MS)
  }

  charge(namespace: string, start: Start): void {
    const costMs = this.costMs(start)
    if (costMs === 0 || namespace === '' || this.waitMs(namespace) > 0) return
    let window = this.#windows.get(namespace)
    if (!window || start.now >= this.#endOf(window)) window = { since: start.now, spentMs: 0, heldMs: 0 }
    window.spentMs += costMs
    window.heldMs += ((this.#clocks.now() - start.now) * costMs) / (costMs + FREE_MS)
    this.#windows.set(namespace, window)
  }

  /** Work is not interrupted, so the window stretches until the work is no more than its share of it. */
  #endOf({ since, heldMs }: Window): number {
    return since + Math.min(Math.max(1, heldMs / this.#allowanceMs) * WINDOW_MS, LONGEST_WINDOW_MS)
  }
}
