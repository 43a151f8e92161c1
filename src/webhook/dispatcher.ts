// Picks the thread for a review, by the size of its input alone.
import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import type { Handler } from './handler.ts'
import type { Reviewed } from './heavy/messages.ts'
import { FairQueue } from './heavy/queue.ts'
import { WorkerThread } from './heavy/thread.ts'
import type { Metrics } from './metrics.ts'
import { headingOf, type Call, type Request } from './protocol.ts'
import { mayExpand, SizeLimit, TooLarge } from './size.ts'
import type { ClusterState } from './state.ts'

/** A larger body is never parsed on the main thread. The update of a release with 250 KB of values is smaller. */
export const LARGE_BODY = 1024 * 1024
/** With a larger body, a review waits for its namespace's turn on the main thread too. */
export const IMMEDIATE_BODY = 8 * 1024
/** A longer turn is followed by a pause as long, since one pass of the event loop cannot even accept a connection. */
const LONG_TURN_MS = 10
/** Then the worker thread ends, which gives its memory back. */
export const IDLE_MS = 60_000

export class Dispatcher {
  readonly #cluster: ClusterState
  readonly #metrics: Metrics
  readonly #mainQueue = new FairQueue()
  readonly #workerQueue = new FairQueue()
  #worker: WorkerThread | undefined
  #idle: NodeJS.Timeout | undefined
  #lastTurnMs = 0

  constructor(cluster: ClusterState, metrics: Metrics) {
    this.#cluster = cluster
    this.#metrics = metrics
  }

  /** Most reviews wait for nothing, and are answered without a promise. Of a large body, the envelope will do. */
  review(call: Call, request: Request, handler: Handler): Reviewed | Promise<Reviewed> {
    const { namespace } = request.ref
    if (call.body.length > LARGE_BODY) return this.#reviewOnWorker(call, namespace)
    if (call.body.length <= IMMEDIATE_BODY) return this.#reviewHere(call, request, handler)
    return this.#mainQueue
      .add(namespace, call, () => this.#takeTurn(call, request, handler))
      .then(({ result }) => result)
  }

  /** The result is wrapped, so that the next turn does not wait for a review that reads from the API server. */
  async #takeTurn(call: Call, request: Request, handler: Handler): Promise<{ result: Reviewed | Promise<Reviewed> }> {
    // Whatever has arrived meanwhile is read between two turns.
    await (this.#lastTurnMs > LONG_TURN_MS ? sleep(this.#lastTurnMs) : setImmediate())
    const started = performance.now()
    const result = this.#reviewHere(call, request, handler)
    this.#lastTurnMs = performance.now() - started
    // The queue may have given up on this review, and then nobody awaits it.
    if (result instanceof Promise) result.catch(() => undefined)
    return { result }
  }

  #reviewHere(call: Call, request: Request, handler: Handler): Reviewed | Promise<Reviewed> {
    // What waits for the worker does not hold on to the parsed objects.
    const heading = headingOf(request)
    const moveIfTooLarge = (error: unknown): Promise<Reviewed> => {
      if (error instanceof TooLarge) return this.#reviewOnWorker(call, heading.ref.namespace)
      throw error
    }
    try {
      const sizeLimit = new SizeLimit()
      if (call.body.length > IMMEDIATE_BODY || mayExpand(call.body, request.ref)) {
        // Counted apart, so that an update may be as large as a create.
        new SizeLimit().count(request.oldObject)
        sizeLimit.count(request.object)
      }
      const answer = handler.review(request, { cluster: this.#cluster, deadline: call.deadline, sizeLimit })
      if (!(answer instanceof Promise)) return { request: heading, answer }
      return answer.then((late) => ({ request: heading, answer: late }), moveIfTooLarge)
    } catch (error) {
      return moveIfTooLarge(error)
    }
  }

  async close(): Promise<void> {
    await this.#worker?.stop()
  }

  async #reviewOnWorker(call: Call, namespace: string): Promise<Reviewed> {
    this.#metrics.countHeavy()
    if (!this.#cluster.ready) await this.#cluster.awaitReady(call.deadline)
    return this.#workerQueue.add(namespace, call, async () => {
      clearTimeout(this.#idle)
      const worker = (this.#worker = this.#worker?.running ? this.#worker : new WorkerThread(this.#cluster))
      try {
        return await worker.review(call)
      } finally {
        this.#idle = setTimeout(() => void worker.stop(), IDLE_MS).unref()
      }
    })
  }
}
