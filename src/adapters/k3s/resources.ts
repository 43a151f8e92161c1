import { fieldList, updateWhere, type ReleaseResource } from '../adapter.ts'
import { HELM_API_VERSION, OWNER_GVK, OWNER_NAME, OWNER_NAMESPACE } from '../rancher/resources.ts'
import { meaningOf } from './spelling.ts'

export const UNMANAGED = 'helmcharts.helm.cattle.io/unmanaged'

export const MANAGED_BY = 'helmcharts.cattle.io/managed-by'

/** What `MANAGED_BY` holds for the controller that k3s and RKE2 embed. It counts as absent. */
export const BUILT_IN_MANAGER = 'helm-controller'

const VALUES_SECRETS = { itemFields: ['name', 'keys', 'ignoreUpdates'] }

export const HELM_CHART: ReleaseResource = {
  group: 'helm.cattle.io',
  versions: ['v1'],
  kind: 'HelmChart',
  plural: 'helmcharts',
  specFields: fieldList(`
    authPassCredentials authSecret backOffLimit bootstrap chart chartContent createNamespace dockerRegistrySecret
    driver failurePolicy forceConflicts helmVersion insecureSkipTLSVerify jobImage plainHTTP podSecurityContext repo
    repoCA repoCAConfigMap securityContext serverSide set takeOwnership targetNamespace timeout values valuesContent
    valuesSecrets version`),
  chartField: 'text',
  archiveField: 'chartContent',
  valuePaths: ['values', 'valuesContent', 'set'],
  referencePaths: ['valuesSecrets'],
  comparisons: {
    values: 'map',
    valuesSecrets: VALUES_SECRETS,
    timeout: 'duration',
    podSecurityContext: 'exact',
    securityContext: 'exact',
  },
  meaningOf,
  installs: updateWhere(
    "r.metadata.name == '<name>' && spec.?targetNamespace.orValue(r.metadata.namespace) == '<namespace>'",
  ),
  annotations: {
    [UNMANAGED]: undefined,
    [MANAGED_BY]: BUILT_IN_MANAGER,
    [OWNER_GVK]: undefined,
    [OWNER_NAME]: undefined,
    [OWNER_NAMESPACE]: undefined,
  },
  labels: [HELM_API_VERSION],
}

export const HELM_CHART_CONFIG: ReleaseResource = {
  group: 'helm.cattle.io',
  versions: ['v1'],
  kind: 'HelmChartConfig',
  plural: 'helmchartconfigs',
  specFields: fieldList('failurePolicy forceConflicts serverSide values valuesContent valuesSecrets'),
  valuePaths: ['values', 'valuesContent'],
  referencePaths: ['valuesSecrets'],
  comparisons: { values: 'map', valuesSecrets: VALUES_SECRETS },
  installs: "request.?namespace.orValue('') == 'kube-system' && request.?name.orValue('') == '<name>'",
}
