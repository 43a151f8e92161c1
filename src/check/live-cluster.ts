// Policies and missing objects from a cluster, for a command that runs once. It only reads.
import { asInputError, KindNotServedError } from '../cluster/api-error.ts'
import { ClusterClient } from '../cluster/client.ts'
import type { ConnectOptions } from '../cluster/kubeconfig.ts'
import { readLive } from '../cluster/read-live.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import type { ObjectSource } from '../io/object-source.ts'
import { namespaceOf } from '../kube/object.ts'
import type { Lister, PolicyStore } from '../policy/policy-store.ts'
import type { Manifest } from '../repo/manifests.ts'
import { isRelease } from './review-manifests.ts'

/** Loads the cluster's policies into `store`, with its overlays in the namespaces of `manifests`. */
export async function openCluster(
  options: ConnectOptions,
  manifests: readonly Manifest[],
  store: PolicyStore,
  diagnostics: Diagnostics,
): Promise<ObjectSource & { close(): void }> {
  const client = await ClusterClient.connect(options).catch(asInputError)
  const listIn =
    (namespace?: string): Lister =>
    async (resource, visit) => {
      try {
        for await (const object of client.list(resource, { namespace })) visit(object)
      } catch (error) {
        if (!(error instanceof KindNotServedError)) {
          client.close()
          asInputError(error)
        }
        diagnostics.warn('the cluster has no policies: valuesguard is not installed there')
      }
      return true
    }
  await store.load('Cluster', listIn())
  const concerned = manifests.filter((manifest) => isRelease(manifest) || manifest.object.kind === 'ValuesOverlay')
  for (const namespace of new Set(concerned.map(({ object }) => namespaceOf(object)))) {
    await store.load('Namespaced', listIn(namespace))
  }
  for (const { parsed } of store.all()) {
    if (!parsed.ok) diagnostics.warn(`${parsed.kind}/${parsed.name} in the cluster does not compile`)
  }
  return {
    get: (ref, signal) => Promise.resolve(readLive(client, ref, signal)).catch(asInputError),
    overlays: store.overlays,
    close: client.close.bind(client),
  }
}
