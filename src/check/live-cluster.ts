// Policies and missing objects from a cluster, for a command that runs once. It only reads.
import { ApiError, KindNotServedError, KubeconfigError } from '../cluster/api-error.ts'
import { ClusterClient } from '../cluster/client.ts'
import { readLive } from '../cluster/cluster-source.ts'
import type { ObjectSource } from '../cluster/object-source.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { namespaceOf } from '../kube/object.ts'
import type { Resource } from '../kube/resources.ts'
import { OUR_RESOURCES } from '../policy/kinds.ts'
import type { Overlay } from '../policy/model.ts'
import { parseResource, type Parsed } from '../policy/parse.ts'
import type { Manifest } from '../repo/manifests.ts'
import type { InputOptions } from './input-options.ts'
import { isRelease } from './review-manifests.ts'

export interface LiveCluster {
  /** Those that no policy file replaces. */
  policies: Parsed[]
  source: ObjectSource
  close(): void
}

export async function openCluster(
  { kubeconfig, context }: InputOptions,
  manifests: readonly Manifest[],
  files: readonly Parsed[],
  diagnostics: Diagnostics,
): Promise<LiveCluster> {
  const client = await ClusterClient.connect({ kubeconfig, context }).catch(asInputError)
  const list = async (resource: Resource, namespace?: string): Promise<Parsed[]> => {
    const found: Parsed[] = []
    try {
      for await (const object of client.list(resource, { namespace })) found.push(parseResource(object))
    } catch (error) {
      if (!(error instanceof KindNotServedError)) asInputError(error)
      diagnostics.warn('the cluster has no policies: valuesguard is not installed there')
    }
    for (const { ok, kind, name } of found) if (!ok) diagnostics.warn(`${kind}/${name} in the cluster does not compile`)
    return found
  }
  try {
    const concerned = manifests.filter((manifest) => isRelease(manifest) || manifest.object.kind === 'ValuesOverlay')
    const namespaces = new Set(concerned.map(({ object }) => namespaceOf(object)))
    const policies: Parsed[] = []
    const overlays: Overlay[] = []
    for (const resource of OUR_RESOURCES) {
      for (const namespace of resource.namespaced ? namespaces : [undefined]) {
        for (const parsed of await list(resource, namespace)) {
          if (parsed.ok && parsed.kind === 'ValuesOverlay') overlays.push(parsed.resource)
          else if (!resource.namespaced) policies.push(parsed)
        }
      }
    }
    const source: ObjectSource = {
      get: (ref, signal) => Promise.resolve(readLive(client, ref, signal)).catch(asInputError),
      overlays: (kind, namespace, name) =>
        overlays.filter(
          ({ release, ...own }) => release.kind === kind && release.name === name && own.namespace === namespace,
        ),
    }
    const isReplaced = ({ kind, name }: Parsed): boolean =>
      files.some((file) => file.kind === kind && file.name === name)
    return { policies: policies.filter((parsed) => !isReplaced(parsed)), source, close: client.close.bind(client) }
  } catch (error) {
    client.close()
    throw error
  }
}

function asInputError(error: unknown): never {
  const known = error instanceof ApiError || error instanceof KubeconfigError
  throw known ? new InputError(`cannot read the cluster: ${error.message}`) : error
}
