import { textAt } from '../../../releases/object.ts'
import { projectRefOf } from '../../../releases/rancher.ts'
import { HELM_CHART, UNMANAGED } from '../../../releases/resources.ts'
import { getAt } from '../../../values/tree.ts'
import { conditionOf, declaredReleases, ownerOf } from '../fields.ts'
import type { Controller, Status } from '../model.ts'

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
