import { conditionOf } from '../../kube/object.ts'
import { textAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import { projectRefOf } from '../rancher/releases.ts'
import { HELM_CHART, UNMANAGED } from '../resources.ts'
import { declaredReleases, ownerOf } from '../status-fields.ts'
import type { Controller, Status } from '../status.ts'

/** A HelmChart's status says next to nothing: its Job and Helm's release Secrets tell the rest. */
export const k3s: Controller = {
  resource: HELM_CHART,
  claims: (object) =>
    declaredReleases(object).map(({ releaseName, identity, chart }) => {
      const failed = conditionOf(object, 'Failed')
      let status: Status | undefined
      if (getAt(object, ['metadata', 'annotations', UNMANAGED]) !== undefined) status = { state: 'suspended' }
      else if (textAt(failed, 'status') === 'True') status = { state: 'failed', reason: textAt(failed, 'message') }
      return {
        controller: 'k3s',
        owner: ownerOf(object),
        name: releaseName,
        namespace: identity.targetNamespace,
        storageNamespace: identity.targetNamespace,
        chart: chart.name,
        wanted: chart.version,
        status,
        job: {
          namespace: identity.namespace,
          name: textAt(object, 'status', 'jobName') ?? `helm-install-${releaseName}`,
        },
        parent: projectRefOf(object),
      }
    }),
}
