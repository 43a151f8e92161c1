// The objects around a release, from a cluster.
import type { Logger } from 'pino'
import { CHART_SOURCES, RELEASE_RESOURCES } from '../adapters/registry.ts'
import { refOf, type KubeObject, type Lookup } from '../kube/object.ts'
import { isOf, refKey, type ObjectRef } from '../kube/reference.ts'
import { CONFIG_MAP, NAMESPACE, SECRET, type Resource } from '../kube/resources.ts'
import type { Overlay } from '../policy/model.ts'
import { isEqual } from '../values/value.ts'
import { hasStatus } from './api-error.ts'
import type { ClusterClient } from './client.ts'
import type { ObjectSource } from './object-source.ts'
import { trimmed } from './trim.ts'
import { Watch } from './watch.ts'

export interface ClusterSourceOptions {
  client: ClusterClient
  log: Logger
  /** A PolicyStore. */
  overlays: Pick<ObjectSource, 'overlays'>
  /** Absent: all namespaces. */
  namespaces?: readonly string[]
  /** After a Namespace or a chart source came, went, or changed its labels, annotations or spec. */
  onChange?: (ref: ObjectRef, object: KubeObject | undefined) => void
  onState?: () => void
}

const READABLE = [CONFIG_MAP, SECRET, NAMESPACE, ...CHART_SOURCES, ...RELEASE_RESOURCES]
const MISSING: Lookup = { state: 'missing' }

export const NOT_IN_A_CLUSTER: Lookup = { state: 'unreadable', reason: 'valuesguard cannot read it from a cluster' }

/** One read from the API server. A command that runs once needs no more than this as its source's `get`. */
export function readLive(client: ClusterClient, ref: ObjectRef, signal?: AbortSignal): Lookup | Promise<Lookup> {
  const resource = READABLE.find((candidate) => isOf(candidate, ref))
  if (!resource) return NOT_IN_A_CLUSTER
  return client.get(resource, ref.namespace, ref.name, { signal }).then(
    (object): Lookup => ({ state: 'found', object }),
    (error: unknown): Lookup => {
      if (hasStatus(error, 404)) return MISSING
      if (hasStatus(error, 403)) return { state: 'unreadable', reason: 'valuesguard is not allowed to read it' }
      throw error
    },
  )
}

/**
 * Namespaces and chart sources, which are small, come from watches. ConfigMaps, Secrets and release objects are
 * read when a review asks and are not kept. Starts watching at once, until `stop`.
 */
export class ClusterSource implements ObjectSource {
  readonly #options: ClusterSourceOptions
  /** By kind and the namespace that is watched, which is empty for all. */
  readonly #watches = new Map<string, Watch>()
  readonly #objects = new Map<string, KubeObject>()

  constructor(options: ClusterSourceOptions) {
    this.#options = options
    for (const namespace of options.namespaces ?? ['']) {
      for (const resource of [NAMESPACE, ...CHART_SOURCES]) this.#watch(resource, namespace)
    }
  }

  /** True once every watch has had its first answer, or failed to get one. */
  get started(): boolean {
    return [...this.#watches.values()].every(({ state }) => state !== 'starting')
  }

  get(ref: ObjectRef, signal?: AbortSignal): Lookup | Promise<Lookup> {
    return this.cached(ref) ?? readLive(this.#options.client, ref, signal)
  }

  /** What the watches can vouch for. An object that they lack, or its CRD, may have been written a moment ago. */
  cached(ref: ObjectRef): Lookup | undefined {
    const namespace = isOf(NAMESPACE, ref) ? ref.name : ref.namespace
    const state = this.#watches.get(watchKey(ref, this.#options.namespaces ? namespace : ''))?.state
    const object = state === 'current' ? this.#objects.get(refKey(ref)) : undefined
    return object && { state: 'found', object }
  }

  overlays(kind: string, namespace: string, name: string): readonly Overlay[] {
    return this.#options.overlays.overlays(kind, namespace, name)
  }

  stop(): void {
    for (const watch of this.#watches.values()) watch.stop()
  }

  #watch(resource: Resource, namespace: string): void {
    const { client, log, onChange, onState } = this.#options
    const scope =
      resource === NAMESPACE
        ? { metadataOnly: true, fieldSelector: namespace ? `metadata.name=${namespace}` : undefined }
        : { namespace: namespace || undefined }
    const onObject = (object: KubeObject): void => {
      const ref = refOf(object)
      const before = this.#objects.get(refKey(ref))
      delete object.status
      this.#objects.set(refKey(ref), trimmed(object))
      if (!before || !isSameToReviews(before, object)) onChange?.(ref, object)
    }
    const onDelete = (ref: ObjectRef): void => {
      this.#objects.delete(refKey(ref))
      onChange?.(ref, undefined)
    }
    const watch = new Watch({ client, log, resource, ...scope, onObject, onDelete, onState })
    this.#watches.set(watchKey(resource, namespace), watch)
  }
}

function watchKey({ group, kind }: Pick<ObjectRef, 'group' | 'kind'>, namespace: string): string {
  return `${group}/${kind}/${namespace}`
}

function isSameToReviews(a: KubeObject, b: KubeObject): boolean {
  return (
    isEqual(a.spec, b.spec) &&
    isEqual(a.metadata.labels, b.metadata.labels) &&
    isEqual(a.metadata.annotations, b.metadata.annotations)
  )
}
