// The live view of a cluster that the webhook and the controller judge by.
import { setTimeout as sleep } from 'node:timers/promises'
import { CHART_SOURCES, RELEASE_RESOURCES } from '../adapters/registry.ts'
import { isSwitchedOn, switchedOn } from '../adapters/switches.ts'
import { VALUE_FILE } from '../adapters/sources.ts'
import type { ObjectSource } from '../io/object-source.ts'
import { FORBIDDEN, conditionOf, refOf, type KubeObject, type Lookup } from '../kube/object.ts'
import { isOf, refKey, refTo, type ObjectRef } from '../kube/reference.ts'
import { CONFIG_MAP, HELM_RELEASE_SECRET, NAMESPACE, SECRET } from '../kube/resources.ts'
import { trimmed } from '../kube/trim.ts'
import { KINDS } from '../policy/kinds.ts'
import type { Labels } from '../policy/label-selector.ts'
import type { PolicySet } from '../policy/policy-set.ts'
import { baked, PolicyStore, type PolicyStoreOptions, type StoredResource } from '../policy/policy-store.ts'
import { recordedSpecs } from '../policy/rollout.ts'
import { textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import { isEqual, type Value } from '../values/value.ts'
import { secretScopeOf, type Installation } from './installation.ts'
import { readLive } from './read-live.ts'
import { ReferenceIndex } from './reference-index.ts'
import { Watch, type WatchOptions } from './watch.ts'

/** `object` is absent when it was deleted. */
type Handler = (ref: ObjectRef, object?: KubeObject) => void

export interface ClusterCacheOptions
  extends PolicyStoreOptions, Pick<Installation, 'client' | 'log' | 'namespaces' | 'secretNamespaces' | 'adapters'> {
  /** A label selector on our cluster-scoped kinds. */
  selector?: string
  /** Of the lists of release objects, ConfigMaps and Secrets. */
  pageSize?: number
  /** After `ready` changed. */
  onReady?: (ready: boolean) => void
  /** After a Namespace or a chart source came, went, or changed its labels, annotations, spec or artifact. */
  onCached?: Handler
  /** After any write to a release object. */
  onRelease?: Handler
}

type Selection = Omit<WatchOptions, 'client' | 'log' | 'onObject' | 'onDelete' | 'onState'>

const POLL_MS = 20

/**
 * Keeps our own kinds, Namespaces and chart sources, which are small. Of release objects it keeps the names, and what
 * they refer to; they, ConfigMaps and Secrets are read when a review asks. Starts watching at once, until `stop`.
 */
export class ClusterCache implements ObjectSource {
  readonly store: PolicyStore
  readonly selector: string | undefined
  readonly overlays: ObjectSource['overlays']
  readonly #options: ClusterCacheOptions
  readonly #namespaces: ReadonlySet<string> | undefined
  /** By `watchKey`. */
  readonly #watches = new Map<string, Watch>()
  readonly #policyWatches: Watch[] = []
  readonly #releaseWatches: Watch[] = []
  readonly #objects = new Map<string, KubeObject>()
  readonly #releases = new Map<string, ObjectRef>()
  readonly #references = new ReferenceIndex()
  #ready = false

  constructor(options: ClusterCacheOptions) {
    const { namespaces, adapters, selector, pageSize, onRelease, onPolicy } = options
    this.#options = options
    this.#namespaces = namespaces && new Set(namespaces)
    this.selector = selector
    this.store = new PolicyStore({
      ...options,
      files: options.files?.map(baked),
      onPolicy: (ref, before, after) => {
        if (after) this.#logIfBroken(ref, after)
        onPolicy?.(ref, before, after)
      },
    })
    this.overlays = this.store.overlays
    const toStore = this.store.update.bind(this.store)
    for (const resource of KINDS) {
      const labelSelector = resource.scope ? selector : undefined
      for (const namespace of (resource.scope ? undefined : namespaces) ?? ['']) {
        this.#policyWatches.push(this.#watch({ resource, namespace, labelSelector }, toStore))
      }
    }
    const keep = this.#keep.bind(this)
    for (const namespace of namespaces ?? ['']) {
      const fieldSelector = namespace ? `metadata.name=${namespace}` : undefined
      this.#watch({ resource: NAMESPACE, metadataOnly: true, fieldSelector }, keep, namespace)
      for (const resource of switchedOn(CHART_SOURCES, adapters)) this.#watch({ resource, namespace }, keep)
      for (const resource of switchedOn(RELEASE_RESOURCES, adapters)) {
        const watch = this.#watch({ resource, namespace, pageSize }, (ref, object) => {
          if (object) this.#releases.set(refKey(ref), ref)
          else this.#releases.delete(refKey(ref))
          onRelease?.(ref, object)
          this.#references.update(ref, object)
        })
        this.#releaseWatches.push(watch)
      }
    }
  }

  /** True once every watch has had its first answer, or failed to get one. */
  get started(): boolean {
    return [...this.#watches.values()].every(({ state }) => state !== 'starting')
  }

  /** True once it has started, for as long as policies and overlays are current. All else can be read live. */
  get ready(): boolean {
    return this.#ready
  }

  /** False while there may be release objects that `onRelease` has not heard of. */
  get seesReleases(): boolean {
    return this.#releaseWatches.every(({ current }) => current)
  }

  get policies(): PolicySet {
    return this.store.policies
  }

  /** For a caller who has seen that the API server is up, whatever the watches last saw. Waits half of its time. */
  async awaitReady(deadline: { readonly remainingMs: number }): Promise<void> {
    for (const watch of this.#policyWatches) if (!watch.current) watch.retryNow()
    const giveUpAt = deadline.remainingMs / 2
    while (!this.#ready && deadline.remainingMs > giveUpAt) await sleep(POLL_MS)
  }

  get(ref: ObjectRef, signal?: AbortSignal): Lookup | Promise<Lookup> {
    if (this.isOffLimits(ref)) return FORBIDDEN
    // An overlay may name a kind whose adapter is off.
    if (!isSwitchedOn(ref, this.#options.adapters)) return { state: 'missing' }
    return this.cached(ref) ?? readLive(this.#options.client, ref, signal)
  }

  /** As `get`, under a deadline whose signal is asked for only by a live read. */
  objects(deadline: { readonly signal: AbortSignal }): ObjectSource {
    return { get: (ref) => this.cached(ref) ?? this.get(ref, deadline.signal), overlays: this.overlays }
  }

  /** What the watches can vouch for. An object that they lack, or its CRD, may have been written a moment ago. */
  cached(ref: ObjectRef): Lookup | undefined {
    const object = this.#objects.get(refKey(ref))
    return object && this.#watchOf(ref)?.state === 'current' ? { state: 'found', object } : undefined
  }

  /** Undefined for a namespace that no watch can vouch for. */
  labelsOf(namespace: string): Labels | undefined {
    const lookup = this.cached(refTo(NAMESPACE, '', namespace))
    return lookup?.state === 'found' ? ((lookup.object.metadata.labels ?? {}) as Labels) : undefined
  }

  releaseRefs(): ObjectRef[] {
    return [...this.#releases.values()]
  }

  /** Lists every release object afresh, a page at a time. */
  async *releasePages(signal: AbortSignal): AsyncGenerator<readonly KubeObject[]> {
    const { client, namespaces, adapters, pageSize } = this.#options
    for (const namespace of namespaces ?? ['']) {
      for (const resource of switchedOn(RELEASE_RESOURCES, adapters)) {
        if (this.#watches.get(watchKey(resource, namespace))?.state === 'absent') continue
        for await (const { items } of client.pages(resource, { namespace, pageSize, signal })) yield items
      }
    }
  }

  dependents(ref: ObjectRef): readonly ObjectRef[] {
    return this.#references.dependents(ref)
  }

  looksAfter(namespace: string): boolean {
    return this.#namespaces?.has(namespace) ?? true
  }

  /** True for a Secret that we do not ask for, whatever RBAC would answer. */
  isOffLimits(ref: ObjectRef): boolean {
    return isOf(SECRET, ref) && this.#options.secretNamespaces?.includes(ref.namespace) === false
  }

  /** Also follows the metadata of ConfigMaps and Secrets. Policies' variables are ConfigMaps in `ownNamespace`. */
  watchValues(ownNamespace: string, handler: Handler): void {
    const common = { metadataOnly: true, pageSize: this.#options.pageSize }
    const secrets = { ...common, resource: SECRET, fieldSelector: `type!=${HELM_RELEASE_SECRET}`, optional: true }
    for (const namespace of this.#namespaces ?? [''])
      this.#watch({ ...common, resource: CONFIG_MAP, namespace }, handler)
    for (const namespace of secretScopeOf(this.#options) ?? ['']) this.#watch({ ...secrets, namespace }, handler)
    if (!this.looksAfter(ownNamespace))
      this.#watch({ ...common, resource: CONFIG_MAP, namespace: ownNamespace }, handler)
  }

  /** False for an object whose changes no watch would tell us of. */
  follows(ref: ObjectRef): boolean {
    // A value file is never readable. Secrets that are not become so with their watch, which then lists them all.
    if (isOf(VALUE_FILE, ref) || isOf(SECRET, ref)) return true
    if (isOf(NAMESPACE, ref)) return this.looksAfter(ref.name)
    if (ref.group !== '') return this.looksAfter(ref.namespace)
    return (this.#watchOf(ref)?.state ?? 'forbidden') !== 'forbidden'
  }

  stop(): void {
    for (const watch of this.#watches.values()) watch.stop()
  }

  #watch(selection: Selection, handler: Handler, namespace = selection.namespace ?? ''): Watch {
    const { client, log, onReady } = this.#options
    const onObject = (object: KubeObject): void => {
      handler(refOf(object), object)
    }
    const onState = (): void => {
      if (this.#ready === (this.started && this.#policyWatches.every(({ current }) => current))) return
      this.#ready = !this.#ready
      onReady?.(this.#ready)
    }
    const scope = { ...selection, namespace: selection.namespace || undefined }
    const watch = new Watch({ client, log, ...scope, onObject, onDelete: handler, onState })
    this.#watches.set(watchKey(selection.resource, namespace), watch)
    return watch
  }

  #watchOf(ref: ObjectRef): Watch | undefined {
    const namespace = isOf(NAMESPACE, ref) ? ref.name : ref.namespace
    return this.#watches.get(watchKey(ref, this.#namespaces ? namespace : ''))
  }

  #keep(ref: ObjectRef, object?: KubeObject): void {
    const before = this.#objects.get(refKey(ref))
    if (object?.status !== undefined) object.status = artifactStatusOf(object)
    if (object) this.#objects.set(refKey(ref), trimmed(object))
    else this.#objects.delete(refKey(ref))
    if (before && object && isEqual(reviewedPart(before), reviewedPart(object))) return
    this.#options.onCached?.(ref, object)
    this.#references.update(ref, object)
  }

  #logIfBroken(ref: ObjectRef, { object, parsed, lastGood }: StoredResource): void {
    if (parsed.ok) return
    const outcome = (lastGood ?? recordedSpecs(object)) ? 'its last good version stays in force' : 'it is not in force'
    const fields = parsed.errors.map(({ field }) => field.join('.'))
    this.#options.log.error({ ...ref, fields }, `stored object does not compile; ${outcome}`)
  }
}

/** `namespace` is empty for a watch of all. */
function watchKey({ group, kind }: Pick<ObjectRef, 'group' | 'kind'>, namespace: string): string {
  return `${group}/${kind}/${namespace}`
}

/** Which artifact a source serves, and whether that is the one its spec asks for. The rest changes at every poll. */
function artifactStatusOf(source: KubeObject): Value {
  const [url = null, digest = null] = ['url', 'digest'].map((field) => textAt(source, 'status', 'artifact', field))
  const isFailing = textAt(conditionOf(source, 'Ready'), 'status') === 'False'
  return {
    artifact: { url, digest },
    observedGeneration: getAt(source, ['status', 'observedGeneration']) ?? null,
    conditions: isFailing ? [{ type: 'Ready', status: 'False' }] : [],
  }
}

function reviewedPart({
  spec = null,
  status = null,
  metadata: { labels = null, annotations = null },
}: KubeObject): Value {
  return [spec, labels, annotations, status]
}
