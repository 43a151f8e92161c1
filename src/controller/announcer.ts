// The controller's Events, and which of them an earlier leader wrote.
import { hasStatus } from '../cluster/api-error.ts'
import { EventWriter, type Notice } from '../cluster/events.ts'
import type { Installation } from '../cluster/installation.ts'
import type { KubeObject } from '../kube/object.ts'
import { EVENT } from '../kube/resources.ts'
import { textAt } from '../values/fields.ts'
import { digestOfNotice } from './report.ts'
import { Throttle } from './throttle.ts'

const PER_SECOND = 50

export class Announcer {
  readonly #scope: Installation
  readonly #component: string
  readonly #writer: EventWriter
  readonly #throttle = new Throttle(PER_SECOND)
  #earlier: Promise<ReadonlySet<string>> | undefined

  constructor(scope: Installation) {
    const { client, log, name } = scope
    this.#scope = scope
    this.#component = `${name}-controller`
    // Callers know what is new, and wait for their turn, so the writer need drop nothing.
    this.#writer = new EventWriter({ client, log, component: this.#component, perSecond: Infinity, quietMs: 0 })
  }

  /** Digests of the Events that the cluster held when they were first asked for. */
  earlier(): Promise<ReadonlySet<string>> {
    return (this.#earlier ??= this.#list().catch((error: unknown) => {
      this.#earlier = undefined
      throw error
    }))
  }

  /** False when the Event could not be written. */
  async announce(object: KubeObject, notice: Notice): Promise<boolean> {
    const turn = this.#throttle.free()
    this.#throttle.spend()
    await turn
    return (await this.#writer.record(object, notice)) !== 'dropped'
  }

  async #list(): Promise<ReadonlySet<string>> {
    const { client, log, namespaces } = this.#scope
    const digests = new Set<string>()
    for (const namespace of namespaces ?? [undefined]) {
      try {
        for await (const event of client.list(EVENT, { namespace, fieldSelector: `source=${this.#component}` })) {
          const notice = { reason: textAt(event, 'reason') ?? '', message: textAt(event, 'message') ?? '' }
          digests.add(digestOfNotice(textAt(event, 'involvedObject', 'uid'), notice))
        }
      } catch (error) {
        if (!hasStatus(error, 403)) throw error
        log.warn({ namespace }, 'not allowed to list Events, so some may be repeated')
      }
    }
    return digests
  }
}
