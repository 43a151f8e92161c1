// Runs one review at a time. Namespaces take turns, so a review waits for at most one from each of the others.
import type { Call } from '../protocol.ts'
import { Unavailable } from '../state.ts'

export const MAX_WAITING_BYTES = 32 * 2 ** 20
export const NAMESPACE_WAITING_BYTES = 8 * 2 ** 20
/** A connection and its request, so that small bodies are bounded in number too. */
const BYTES_PER_REVIEW = 32 * 1024

/** The namespace itself is why its review was not done. */
export class Throttled extends Unavailable {
  constructor(namespace: string) {
    super(`reviews of large objects in the namespace ${namespace} are waiting for each other`)
  }
}

interface Job {
  bytes: number
  run(): Promise<void>
}

export class FairQueue {
  /** The namespaces in the order of their turns. The review under way is the first one's first. */
  readonly #jobs = new Map<string, Job[]>()

  /** Rejects as `work` does, as Throttled, or as Unavailable when the queue is full or the deadline comes. */
  add<T>(namespace: string, { body, deadline }: Call, work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const own = this.#jobs.get(namespace) ?? []
      const bytes = body.length + BYTES_PER_REVIEW
      if (bytes + bytesOf(own) > NAMESPACE_WAITING_BYTES) throw new Throttled(namespace)
      if (bytes + bytesOf([...this.#jobs.values()].flat()) > MAX_WAITING_BYTES) {
        throw new Unavailable('too many reviews of large objects are waiting')
      }
      // Otherwise a namespace could have a source admitted unjudged, by keeping its own review waiting.
      const behindItself = own.length > 0
      const giveUp = (): void => {
        reject(
          behindItself ? new Throttled(namespace) : new Unavailable('the review of a large object did not end in time'),
        )
      }
      const timer = setTimeout(giveUp, deadline.lastMomentMs)
      const run = async (): Promise<void> => {
        if (deadline.remainingMs === 0) giveUp()
        else await work().then(resolve, reject)
        clearTimeout(timer)
      }
      const idle = this.#jobs.size === 0
      own.push({ bytes, run })
      this.#jobs.set(namespace, own)
      if (idle) void this.#drain()
    })
  }

  /** A Map's iterator also visits what is added meanwhile, and so a namespace that has gone to the back. */
  async #drain(): Promise<void> {
    for (const [namespace, jobs] of this.#jobs) {
      await jobs[0]?.run()
      jobs.shift()
      this.#jobs.delete(namespace)
      if (jobs.length > 0) this.#jobs.set(namespace, jobs)
    }
  }
}

function bytesOf(jobs: readonly Job[]): number {
  return jobs.reduce((sum, { bytes }) => sum + bytes, 0)
}
