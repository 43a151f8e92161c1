// Rancher reports on the cluster as a whole. Helm runs downstream, and its outcome does not come back.
import { conditionOf, type KubeObject } from '../../kube/object.ts'
import { textAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import type { Release } from '../model.ts'
import { ownerOf, type Claim, type Health } from '../status.ts'

export function clusterClaims(cluster: KubeObject, declared: readonly Release[]): Claim[] {
  return declared.map(({ releaseName, identity, chart, part }) => ({
    controller: 'rancher-cluster',
    owner: ownerOf(cluster, part),
    name: releaseName,
    namespace: identity.targetNamespace,
    cluster: cluster.metadata.name,
    chart: chart.name,
    wanted: chart.version,
    status: { state: 'unknown', reason: 'Helm runs in the downstream cluster', safe: true },
  }))
}

/** `Updated` says that the servers have their files, and `Ready` that the cluster answers. */
export function clusterHealth(cluster: KubeObject): Health {
  if (getAt(cluster, ['status', 'observedGeneration']) !== cluster.metadata.generation) return { state: 'pending' }
  const states = ['Updated', 'Ready'].map((type) => textAt(conditionOf(cluster, type), 'status'))
  if (states.includes('False')) return { state: 'failing' }
  return { state: states.every((state) => state === 'True') ? 'healthy' : 'pending' }
}
