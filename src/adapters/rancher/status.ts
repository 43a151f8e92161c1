import type { KubeObject } from '../../kube/object.ts'
import { textAt } from '../../values/fields.ts'
import type { Release } from '../model.ts'
import { ownerOf, type Claim, type Status } from '../status.ts'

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

function statusOf(object: KubeObject): Status | undefined {
  const status = textAt(object, 'status', 'status')
  if (status === undefined) return undefined
  if (status === 'Deployed') return { state: 'deployed' }
  const reason = textAt(object, 'status', 'statusMessage') ?? status
  return { state: status.startsWith('UnableTo') ? 'failed' : 'pending', reason }
}
