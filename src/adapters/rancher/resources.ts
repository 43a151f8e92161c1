import { fieldList, type ReleaseResource } from '../adapter.ts'

export const OWNER_GVK = 'objectset.rio.cattle.io/owner-gvk'

export const OWNER_NAME = 'objectset.rio.cattle.io/owner-name'

export const OWNER_NAMESPACE = 'objectset.rio.cattle.io/owner-namespace'

export const HELM_API_VERSION = 'helm.cattle.io/helm-api-version'

export const PROJECT_HELM_CHART: ReleaseResource = {
  group: 'helm.cattle.io',
  versions: ['v1alpha1'],
  kind: 'ProjectHelmChart',
  plural: 'projecthelmcharts',
  specFields: fieldList('helmApiVersion projectNamespaceSelector values'),
  valuePaths: ['values'],
  comparisons: { values: 'map', projectNamespaceSelector: 'exact' },
}
