// The main thread's end of the worker thread: gives it one order at a time, and answers its questions.
import { once } from 'node:events'
import { extname } from 'node:path'
import { Worker } from 'node:worker_threads'
import type { Lookup } from '../../kube/object.ts'
import type { PolicySet } from '../../policy/policy-set.ts'
import { Deadline, LONGEST_MS } from '../deadline.ts'
import type { Call } from '../protocol.ts'
import type { ClusterState } from '../state.ts'
import { replyOf, valueOf, type Order, type Question, type Reply, type Reviewed } from './messages.ts'
import { openSyncPort } from './sync-port.ts'

const PROGRAM = new URL(`worker${extname(import.meta.url)}`, import.meta.url)
/** Past it the thread ends, and the process lives on. */
export const HEAP_MIB = 256
const TOO_DEEP: Lookup = { state: 'unreadable', reason: 'it is nested too deep' }

export class WorkerThread {
  readonly #worker: Worker
  readonly #cluster: ClusterState
  readonly #ended = new AbortController()
  #policies: PolicySet | undefined
  /** That of the review under way. */
  #deadline = new Deadline()

  constructor(cluster: ClusterState) {
    const syncPort = openSyncPort((question: Question) => replyOf(() => this.#answer(question)))
    this.#cluster = cluster
    this.#worker = new Worker(PROGRAM, {
      workerData: syncPort,
      transferList: [syncPort.port],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MIB },
    }).on('error', (error) => {
      this.#ended.abort(error)
    })
    this.#worker.unref()
  }

  get running(): boolean {
    return !this.#ended.signal.aborted
  }

  /** First compiles today's policies there, unless it has them. */
  async review({ phase, body, deadline }: Call): Promise<Reviewed> {
    while (this.#policies !== this.#cluster.policies) {
      const { policies } = this.#cluster
      await this.#send({ policies: policies.sources.objects })
      this.#policies = policies
    }
    const { ready, selector, gate, stored } = this.#cluster
    this.#deadline = deadline
    const settings = gate && { failsClosed: gate.failsClosed, installation: gate.installation }
    return this.#send({ phase, body, ready, hasCluster: stored !== undefined, selector, gate: settings })
  }

  async stop(reason = new Error('the worker thread was stopped')): Promise<void> {
    this.#ended.abort(reason)
    await this.#worker.terminate()
  }

  async #send<T>(order: Order): Promise<T> {
    const { signal } = this.#ended
    this.#worker.postMessage(order)
    const hung = setTimeout(() => void this.stop(new Error(`no answer came in ${LONGEST_MS} ms`)), LONGEST_MS)
    try {
      const [reply] = (await once(this.#worker, 'message', { signal })) as [Reply<T>]
      return valueOf(reply)
    } catch (error) {
      throw signal.aborted ? signal.reason : error
    } finally {
      clearTimeout(hung)
    }
  }

  /** As JSON, which the other side can read at any depth. */
  async #answer(question: Question): Promise<string> {
    const cluster = this.#cluster
    if (question.about === 'profiles') return JSON.stringify(cluster.policies.sources.bundledProfiles(question.chart))
    if (question.about === 'dependents') return JSON.stringify(cluster.dependents(question.ref))
    if (question.about === 'record') return JSON.stringify(await cluster.gate?.around(question.record, this.#deadline))
    const source = cluster.objects(this.#deadline)
    if (question.about === 'overlays') return JSON.stringify(source.overlays(...question.release))
    const lookup = await source.get(question.ref)
    try {
      return JSON.stringify(lookup)
    } catch {
      return JSON.stringify(TOO_DEEP)
    }
  }
}
