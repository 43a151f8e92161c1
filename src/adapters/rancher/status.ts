import type { KubeObject } from '../../kube/object.ts'
import { textAt } from '../../values/fields.ts'
import type { Release } from '../model.ts'
import { ownerOf, type Claim, type Health, type Status } from '../status.ts'

export function rancherClaims(object: KubeObject, declared: readonly Release[]): Claim[] {
  return declared.map(({ releaseName, identity, chart }) => {
    const namespace = textAt(object, 'status', 'releaseNamespace') ?? identity.namespace
    return {
      controller: 'rancher',
      owner: ownerOf(object),
      name: releaseName,
      namespace,
      storageNamespace: namespace,
      chart: chart.name,
      status: statusOf(object),
      job: 'unseen',
    }
  })
}

/** The status names no generation. The HelmChart that the operator generates is in the same wave, and its Job tells. */
export function rancherHealth(object: KubeObject): Health {
  // A project with no namespaces has no release.
  if (textAt(object, 'status', 'status') === 'NoTargetProjectNamespaces') return { state: 'suspended' }
  const state = statusOf(object)?.state
  return { state: state === 'deployed' ? 'healthy' : state === 'failed' ? 'failing' : 'pending' }
}

function statusOf(object: KubeObject): Status | undefined {
  const status = textAt(object, 'status', 'status')
  if (status === undefined) return undefined
  if (status === 'Deployed') return { state: 'deployed' }
  const reason = textAt(object, 'status', 'statusMessage') ?? status
  return { state: status.startsWith('UnableTo') ? 'failed' : 'pending', reason }
}
