import { conditionOf, type KubeObject } from '../../kube/object.ts'
import { textAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import type { Release } from '../model.ts'
import { projectRefOf } from '../rancher/releases.ts'
import { ownerOf, type Claim, type Health, type Status } from '../status.ts'
import { UNMANAGED } from './resources.ts'

/** A HelmChart's status says next to nothing: its Job and Helm's release Secrets tell the rest. */
export function k3sClaims(object: KubeObject, declared: readonly Release[]): Claim[] {
  return declared.map(({ releaseName, identity, chart }) => {
    const failed = conditionOf(object, 'Failed')
    let status: Status | undefined
    if (getAt(object, ['metadata', 'annotations', UNMANAGED]) !== undefined) status = { state: 'suspended' }
    else if (textAt(failed, 'status') === 'True') status = { state: 'failed', reason: textAt(failed, 'message') }
    return {
      controller: 'k3s',
      owner: ownerOf(object),
      name: releaseName,
      namespace: identity.targetNamespace,
      storageNamespace: textAt(object, 'spec', 'driver') === 'configmap' ? undefined : identity.targetNamespace,
      chart: chart.name,
      wanted: chart.version,
      status,
      job: {
        namespace: identity.namespace,
        name: textAt(object, 'status', 'jobName') ?? `helm-install-${releaseName}`,
      },
      parent: projectRefOf(object),
    }
  })
}

/** No condition names a generation, and `Failed` only says that no Job could be made. */
export function k3sHealth(object: KubeObject): Health {
  if (getAt(object, ['metadata', 'annotations', UNMANAGED]) !== undefined) return { state: 'suspended' }
  if (textAt(conditionOf(object, 'Failed'), 'status') === 'True') return { state: 'failing' }
  return { state: 'pending', job: textAt(object, 'status', 'jobName') }
}
