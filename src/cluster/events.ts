// Events, which a team can read in its own namespace.
import { LRUCache } from 'lru-cache'
import { createHash } from 'node:crypto'
import { messageOf } from '../base/errors.ts'
import { shorten } from '../base/text.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { refKey } from '../kube/reference.ts'
import { EVENT } from '../kube/resources.ts'
import { textAt } from '../values/fields.ts'
import { hasStatus } from './api-error.ts'
import type { Installation } from './installation.ts'

export interface Notice {
  /** Such as `Refused`. */
  reason: string
  message: string
  /** Defaults to `Warning`. */
  type?: 'Normal' | 'Warning'
  /** Tells apart two occurrences with the same message. */
  occurrence?: string
}

export interface EventWriterOptions extends Pick<Installation, 'client' | 'log'> {
  /** The source that `kubectl describe` shows. */
  component: string
  /** The sustained rate; ten seconds' worth may come at once. Default 5. */
  perSecond?: number
  /** How long the same notice is not written again. Default 5 minutes. */
  quietMs?: number
}

/** `repeated`: it was written a short while ago. `dropped`: over the rate, or the write failed. */
export type EventOutcome = 'written' | 'repeated' | 'dropped'

const LONGEST_MESSAGE = 1024
const BURST_SECONDS = 10

export class EventWriter {
  readonly #options: EventWriterOptions
  /** Keys are digests, so the count bounds the bytes. */
  readonly #recent = new LRUCache<string, { count: number; at: number }>({ max: 10_000 })
  /** The time by which the Events so far would have been sent at the sustained rate. */
  #busyUntil = 0

  constructor(options: EventWriterOptions) {
    this.#options = options
  }

  /** Never rejects. The Event's name comes from its content, so replicas and restarts share one. */
  async record(object: KubeObject, notice: Notice): Promise<EventOutcome> {
    const { log, quietMs = 300_000 } = this.#options
    const ref = refOf(object)
    const digest = createHash('sha256')
      .update(JSON.stringify([refKey(ref), object.metadata.uid, notice.reason, notice.message, notice.occurrence]))
      .digest('hex')
      .slice(0, 16)
    const now = performance.now()
    const earlier = this.#recent.get(digest)
    if (earlier && now - earlier.at < quietMs) return 'repeated'
    if (!this.#takeTurn(now)) return 'dropped'
    const count = (earlier?.count ?? 0) + 1
    this.#recent.set(digest, { count, at: now })
    try {
      await this.#write(object, notice, digest, count)
      return 'written'
    } catch (error) {
      this.#recent.set(digest, earlier)
      log.warn({ ...ref, reason: messageOf(error) }, 'cannot write an Event')
      return 'dropped'
    }
  }

  #takeTurn(now: number): boolean {
    const busyUntil = Math.max(this.#busyUntil, now) + 1000 / (this.#options.perSecond ?? 5)
    if (busyUntil > now + BURST_SECONDS * 1000) return false
    this.#busyUntil = busyUntil
    return true
  }

  async #write(object: KubeObject, notice: Notice, digest: string, count: number): Promise<void> {
    const { client, component } = this.#options
    const { apiVersion, kind, metadata } = object
    const objectNamespace = refOf(object).namespace
    const namespace = objectNamespace || 'default'
    const name = `${metadata.name.slice(0, 200).replace(/[.-]+$/, '')}.${digest}`
    const uid = textAt(metadata, 'uid') ?? ''
    const { reason, message, type = 'Warning' } = notice
    const lastTimestamp = new Date().toISOString()
    try {
      await client.create(EVENT, {
        metadata: { namespace, name },
        involvedObject: { apiVersion, kind, namespace: objectNamespace, name: metadata.name, uid },
        source: { component },
        reportingComponent: component,
        type,
        reason,
        message: shorten(message, LONGEST_MESSAGE),
        firstTimestamp: lastTimestamp,
        lastTimestamp,
        count,
      })
    } catch (error) {
      if (!hasStatus(error, 409)) throw error
      await client.patch(EVENT, namespace, name, count > 1 ? { lastTimestamp, count } : { lastTimestamp })
    }
  }
}
