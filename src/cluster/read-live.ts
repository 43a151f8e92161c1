import { CHART_SOURCES, RELEASE_RESOURCES } from '../adapters/registry.ts'
import { FORBIDDEN, type Lookup } from '../kube/object.ts'
import { isOf, type ObjectRef } from '../kube/reference.ts'
import { CONFIG_MAP, NAMESPACE, SECRET, type Resource } from '../kube/resources.ts'
import { hasStatus } from './api-error.ts'
import type { ClusterClient } from './client.ts'

const READABLE = [CONFIG_MAP, SECRET, NAMESPACE, ...CHART_SOURCES, ...RELEASE_RESOURCES]
const MISSING: Lookup = { state: 'missing' }

const NOT_IN_A_CLUSTER: Lookup = { state: 'unreadable', reason: 'valuesguard cannot read it from a cluster' }

/** Undefined for a kind that no review reads from a cluster. */
export function readableResourceOf(ref: ObjectRef): Resource | undefined {
  return READABLE.find((candidate) => isOf(candidate, ref))
}

/** One read from the API server. A command that runs once needs no more than this as its source's `get`. */
export function readLive(client: ClusterClient, ref: ObjectRef, signal?: AbortSignal): Lookup | Promise<Lookup> {
  const resource = readableResourceOf(ref)
  if (!resource) return NOT_IN_A_CLUSTER
  return client.get(resource, ref.namespace, ref.name, { signal }).then(
    (object): Lookup => ({ state: 'found', object }),
    (error: unknown): Lookup => {
      if (hasStatus(error, 404)) return MISSING
      if (hasStatus(error, 403)) return FORBIDDEN
      throw error
    },
  )
}
