// Leader election on a Lease.
import { randomUUID } from 'node:crypto'
import { hostname } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../base/errors.ts'
import { hasStatus } from '../cluster/api-error.ts'
import type { Installation } from '../cluster/installation.ts'
import type { KubeObject } from '../kube/object.ts'
import { LEASE } from '../kube/resources.ts'
import { textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import { isMap, type ValueMap } from '../values/value.ts'

export interface LeaseOptions extends Installation {
  /** Where the Lease goes when `namespace` does not exist. */
  fallbackNamespace?: string
  /** What the holder says of itself at each renewal. An undefined value takes the annotation off. */
  annotations?: () => Promise<Record<string, string | undefined>>
}

const DURATION_SECONDS = 15
/** A leader that could not renew stops well before another may start. */
const GIVE_UP_MS = 10_000
export const RENEW_MS = 3000
const POLL_MS = 1000
const CALL_MS = 5000

export class Lease {
  readonly identity = `${hostname()}_${randomUUID().slice(0, 8)}`
  readonly #options: LeaseOptions
  #namespace: string
  #renewedAt = -Infinity
  /** Expiry is timed on our own clock, from when we saw the Lease change. Nodes' clocks may differ. */
  #seen = { version: '', at: 0 }
  #problem: string | undefined = 'not read yet'

  constructor(options: LeaseOptions) {
    this.#options = options
    this.#namespace = options.namespace
  }

  get held(): boolean {
    return performance.now() - this.#renewedAt < GIVE_UP_MS
  }

  /** True when the last attempt to read or renew it was answered. */
  get reachable(): boolean {
    return this.#problem === undefined
  }

  /** Resolves once the Lease is ours, or the signal aborts. */
  async acquire(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.#attempt()
      if (this.held) return
      await pause(POLL_MS, signal)
    }
  }

  /** Resolves once the Lease is lost, or the signal aborts. */
  async keep(signal: AbortSignal): Promise<void> {
    while (this.held) {
      await pause(this.reachable ? RENEW_MS : POLL_MS, signal)
      if (signal.aborted) return
      await this.#attempt()
    }
  }

  /** Lets a standby take over at once. */
  async release(): Promise<void> {
    if (!this.held) return
    const { client, log, name } = this.#options
    const signal = AbortSignal.timeout(CALL_MS)
    this.#renewedAt = -Infinity
    try {
      const lease = await client.get(LEASE, this.#namespace, name, { signal })
      if (holderOf(lease) !== this.identity) return
      const spec = { leaseDurationSeconds: 1, leaseTransitions: numberAt(lease, 'leaseTransitions') ?? 0 }
      await client.replace(LEASE, { ...lease, spec }, { signal })
    } catch (error) {
      log.warn({ reason: messageOf(error) }, 'cannot give up the Lease; it will expire')
    }
  }

  async #attempt(): Promise<void> {
    const { log, name, fallbackNamespace } = this.#options
    const namespace = this.#namespace
    try {
      await this.#claim(AbortSignal.timeout(CALL_MS))
      this.#problem = undefined
    } catch (error) {
      if (hasStatus(error, 409)) return
      if (hasStatus(error, 404) && fallbackNamespace !== undefined && namespace !== fallbackNamespace) {
        log.warn({ namespace }, `our namespace does not exist, so the Lease is kept in ${fallbackNamespace}`)
        this.#namespace = fallbackNamespace
        return
      }
      const reason = messageOf(error)
      if (reason !== this.#problem) log.warn({ namespace, name, reason }, 'cannot reach the Lease; retrying')
      this.#problem = reason
    }
  }

  async #claim(signal: AbortSignal): Promise<void> {
    const { client, name } = this.#options
    const started = performance.now()
    const lease = await client.find(LEASE, this.#namespace, name, { signal })
    if (lease && this.#isAnothers(lease)) {
      this.#renewedAt = -Infinity
      return
    }
    const now = new Date().toISOString().replace('Z', '000Z')
    const renewing = holderOf(lease) === this.identity
    const spec = {
      holderIdentity: this.identity,
      leaseDurationSeconds: DURATION_SECONDS,
      acquireTime: (renewing ? textAt(lease, 'spec', 'acquireTime') : undefined) ?? now,
      renewTime: now,
      leaseTransitions: (numberAt(lease, 'leaseTransitions') ?? 0) + Number(lease !== undefined && !renewing),
    }
    const earlier = lease?.metadata.annotations
    const annotations = { ...(isMap(earlier) && earlier), ...(await this.#options.annotations?.()) } as ValueMap
    const metadata = { ...lease?.metadata, namespace: this.#namespace, name, annotations }
    if (lease) await client.replace(LEASE, { ...lease, metadata, spec }, { signal })
    else await client.create(LEASE, { metadata, spec }, { signal })
    this.#renewedAt = started
  }

  #isAnothers(lease: KubeObject): boolean {
    const holder = holderOf(lease)
    if (holder === undefined || holder === this.identity) return false
    const version = textAt(lease, 'metadata', 'resourceVersion') ?? ''
    if (this.#seen.version === '') this.#options.log.info({ leader: holder }, 'standing by')
    if (version !== this.#seen.version) this.#seen = { version, at: performance.now() }
    return performance.now() - this.#seen.at < (numberAt(lease, 'leaseDurationSeconds') ?? DURATION_SECONDS) * 1000
  }
}

function holderOf(lease: KubeObject | undefined): string | undefined {
  return textAt(lease, 'spec', 'holderIdentity')
}

function numberAt(lease: KubeObject | undefined, field: string): number | undefined {
  const value = getAt(lease, ['spec', field])
  return typeof value === 'number' ? value : undefined
}

async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => undefined)
}
