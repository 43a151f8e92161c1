import { fieldList, updateWhere, type ReleaseResource } from '../adapter.ts'

/** k0s ignores a Chart in any other. */
export const WATCHED_NAMESPACE = 'kube-system'

export const K0S_CHART: ReleaseResource = {
  group: 'helm.k0sproject.io',
  versions: ['v1beta1'],
  kind: 'Chart',
  plural: 'charts',
  specFields: fieldList('chartName forceUpgrade namespace order releaseName repository timeout values version'),
  valuePaths: ['values'],
  // Absent, it is true.
  comparisons: { forceUpgrade: 'exact' },
  installs: updateWhere(
    `r.metadata.namespace == '${WATCHED_NAMESPACE}' && spec.?releaseName.orValue(r.metadata.name) == '<name>' &&
spec.?namespace.orValue('default') == '<namespace>'`,
  ),
}
