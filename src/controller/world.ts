// The cluster as the controller sees it: every watch but those of reports and Helm jobs.
import type { Logger } from 'pino'
import type { ReleaseResource } from '../adapters/adapter.ts'
import { RELEASE_RESOURCES, releaseKeyOf } from '../adapters/registry.ts'
import { VALUE_FILE } from '../adapters/sources.ts'
import type { ClusterClient } from '../cluster/client.ts'
import { ClusterSource, readLive } from '../cluster/cluster-source.ts'
import { withObjects, type Loaded, type ObjectSource } from '../cluster/object-source.ts'
import { PolicyStore, type PolicyStoreOptions } from '../cluster/policy-store.ts'
import { Watch } from '../cluster/watch.ts'
import type { Context } from '../engine/model.ts'
import { foundObject, refOf, type KubeObject } from '../kube/object.ts'
import { isOf, refKey, refTo, type ObjectRef } from '../kube/reference.ts'
import { CONFIG_MAP, HELM_RELEASE_SECRET, NAMESPACE, SECRET, type Resource } from '../kube/resources.ts'
import type { Labels } from '../policy/model.ts'
import { digestOf } from './subject.ts'

export interface Installation {
  client: ClusterClient
  log: Logger
  /** The installation's. */
  name: string
  /** Our own. */
  namespace: string
  /** Absent: all. */
  namespaces?: readonly string[]
}

export interface WorldOptions extends Installation, Pick<PolicyStoreOptions, 'files' | 'bundledProfiles' | 'selector'> {
  onOurs: NonNullable<PolicyStoreOptions['onChange']>
  /** A Namespace or a chart source, which the webhook also follows by a watch. */
  onSurrounding: (ref: ObjectRef, object: KubeObject | undefined) => void
  /** A release object changed in more than its status, or went. */
  onRelease: (ref: ObjectRef) => void
  /** A ConfigMap or Secret was written, or went. */
  onValues: (ref: ObjectRef) => void
  onState: () => void
}

/** A page of metadata can be large too: `kubectl apply` copies an object into its annotation. */
const PAGE_SIZE = 50

/** Starts watching at once, until `stop`. */
export class World {
  readonly store: PolicyStore
  readonly #options: WorldOptions
  readonly #source: ClusterSource
  readonly #watches: { resource: Resource; namespace: string | undefined; watch: Watch }[] = []
  /** Of each release object, without its status. */
  readonly #digests = new Map<string, string>()

  constructor(options: WorldOptions) {
    const { namespaces, namespace, onOurs, onSurrounding } = options
    this.#options = options
    this.store = new PolicyStore({ ...options, onChange: onOurs })
    this.#source = new ClusterSource({ ...options, overlays: this.store, onChange: onSurrounding })
    for (const one of namespaces ?? [undefined]) {
      for (const resource of RELEASE_RESOURCES) this.#watchReleases(resource, one)
      this.#watchValues(CONFIG_MAP, one)
      this.#watchValues(SECRET, one, `type!=${HELM_RELEASE_SECRET}`)
    }
    // A policy's variables are kept where no team writes.
    if (namespaces && !namespaces.includes(namespace)) this.#watchValues(CONFIG_MAP, namespace)
  }

  /** True while a review would rest on today's policies, and every watch has had its first answer. */
  get current(): boolean {
    return this.store.current && this.#source.started && this.#watches.every(({ watch }) => watch.state !== 'starting')
  }

  /** Runs a pure review of a subject, whose own objects are read afresh. */
  async review<T>(key: string, run: (context: Context) => T, onRead?: (ref: ObjectRef) => void): Promise<Loaded<T>> {
    const [policies, now] = [this.store.policies, Date.now()]
    const source: ObjectSource = {
      get: (ref) => {
        onRead?.(ref)
        return releaseKeyOf(ref) === key ? readLive(this.#options.client, ref) : this.#source.get(ref)
      },
      overlays: (...release) => this.store.overlays(...release),
    }
    return withObjects(source, (objects) => run({ policies, objects, now }))
  }

  /** Undefined for a namespace that no watch can vouch for. */
  labelsOf(namespace: string): Labels | undefined {
    const lookup = this.#source.cached(refTo(NAMESPACE, '', namespace))
    const object = lookup && foundObject(lookup)
    return object && ((object.metadata.labels ?? {}) as Labels)
  }

  /** False for an object whose changes no watch would tell us of. */
  follows(ref: ObjectRef): boolean {
    const { namespaces } = this.#options
    // A value file is never readable. Secrets that are not become so with their watch, which then lists them all.
    if (isOf(VALUE_FILE, ref) || isOf(SECRET, ref)) return true
    if (isOf(NAMESPACE, ref)) return namespaces?.includes(ref.name) ?? true
    if (ref.group !== '') return namespaces?.includes(ref.namespace) ?? true
    return this.#watches.some(
      ({ resource, namespace = ref.namespace, watch }) =>
        isOf(resource, ref) && namespace === ref.namespace && watch.state !== 'forbidden',
    )
  }

  stop(): void {
    for (const watcher of [this.store, this.#source, ...this.#watches.map(({ watch }) => watch)]) watcher.stop()
  }

  #watchReleases(resource: ReleaseResource, namespace: string | undefined): void {
    const { client, log, onRelease, onState } = this.#options
    const onObject = (object: KubeObject): void => {
      const { uid, labels, annotations, deletionTimestamp } = object.metadata
      const fields = ['spec', ...(resource.otherFields ?? [])].map((field) => object[field])
      const digest = digestOf(uid, labels, annotations, deletionTimestamp, ...fields)
      const ref = refOf(object)
      if (this.#digests.get(refKey(ref)) === digest) return
      this.#digests.set(refKey(ref), digest)
      onRelease(ref)
    }
    const onDelete = (ref: ObjectRef): void => {
      this.#digests.delete(refKey(ref))
      onRelease(ref)
    }
    const watch = new Watch({ client, log, resource, namespace, pageSize: PAGE_SIZE, onObject, onDelete, onState })
    this.#watches.push({ resource, namespace, watch })
  }

  #watchValues(resource: Resource, namespace: string | undefined, fieldSelector?: string): void {
    const { client, log, onValues, onState } = this.#options
    const onObject = (object: KubeObject): void => {
      onValues(refOf(object))
    }
    const scope = { resource, namespace, fieldSelector, metadataOnly: true, pageSize: PAGE_SIZE }
    const optional = resource === SECRET
    const watch = new Watch({ client, log, ...scope, optional, onObject, onDelete: onValues, onState })
    this.#watches.push({ resource, namespace, watch })
  }
}
