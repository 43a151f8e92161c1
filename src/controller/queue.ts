// Keys waiting for work. A key waits once however often it is added, and is never worked on twice at a time.
import { setImmediate } from 'node:timers/promises'

export interface QueueOptions {
  concurrency: number
  /** A rejection puts the key back, after a pause that grows. */
  work: (key: string) => Promise<void>
  onError: (key: string, error: unknown, failures: number) => void
  /** No work starts while this is false. Call `wake` when it may have changed. */
  isOpen: () => boolean
}

const FIRST_PAUSE_MS = 500
const LONGEST_PAUSE_MS = 300_000

export function backoffMs(failures: number): number {
  return Math.min(FIRST_PAUSE_MS * 2 ** (failures - 1), LONGEST_PAUSE_MS)
}

export class WorkQueue {
  readonly #options: QueueOptions
  readonly #ready = new Set<string>()
  readonly #running = new Map<string, Promise<void>>()
  readonly #delayed = new Map<string, { timer: NodeJS.Timeout; at: number }>()
  readonly #failures = new Map<string, number>()
  #stopped = false

  constructor(options: QueueOptions) {
    this.#options = options
  }

  /** The keys whose turn could come now, and those being worked on. */
  get depth(): number {
    return this.#ready.size + this.#running.size
  }

  /** Of two times for one key, the earlier counts. */
  add(key: string, delayMs = 0): void {
    const at = performance.now() + delayMs
    if (this.#stopped || this.#ready.has(key) || (this.#delayed.get(key)?.at ?? Infinity) <= at) return
    this.remove(key)
    if (delayMs > 0) {
      const timer = setTimeout(() => {
        this.#delayed.delete(key)
        this.add(key)
      }, delayMs)
      this.#delayed.set(key, { timer, at })
    } else {
      this.#ready.add(key)
      this.wake()
    }
  }

  remove(key: string): void {
    clearTimeout(this.#delayed.get(key)?.timer)
    this.#delayed.delete(key)
    this.#ready.delete(key)
  }

  wake(): void {
    for (const key of this.#ready) {
      if (this.#running.size >= this.#options.concurrency || !this.#options.isOpen()) return
      if (this.#running.has(key)) continue
      this.#ready.delete(key)
      this.#running.set(key, this.#run(key))
    }
  }

  /** Resolves once the work in hand is done. */
  async stop(): Promise<void> {
    this.#stopped = true
    for (const key of [...this.#ready, ...this.#delayed.keys()]) this.remove(key)
    await Promise.all(this.#running.values())
  }

  async #run(key: string): Promise<void> {
    // Work that needs no I/O would otherwise starve the watches and the Lease.
    await setImmediate()
    try {
      await this.#options.work(key)
      this.#failures.delete(key)
    } catch (error) {
      const failures = (this.#failures.get(key) ?? 0) + 1
      this.#failures.set(key, failures)
      this.#options.onError(key, error, failures)
      this.add(key, backoffMs(failures))
    }
    this.#running.delete(key)
    this.wake()
  }
}
