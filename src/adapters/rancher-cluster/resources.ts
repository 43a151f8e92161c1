import { formatPath } from '../../values/pattern.ts'
import type { ReleaseResource } from '../adapter.ts'

export const CHART_VALUES = ['spec', 'rkeConfig', 'chartValues']
export const ADDITIONAL_MANIFEST = ['spec', 'rkeConfig', 'additionalManifest']
export const CNI = ['spec', 'rkeConfig', 'machineGlobalConfig', 'cni']

/** Where Rancher puts the HelmChartConfig that it makes of each entry of `chartValues`. */
export const SYSTEM_NAMESPACE = 'kube-system'

const inSpec = (field: string[]): string => formatPath(field.slice(1))

export const CLUSTER: ReleaseResource = {
  group: 'provisioning.cattle.io',
  versions: ['v1'],
  kind: 'Cluster',
  plural: 'clusters',
  specFields: [],
  releasePaths: [CHART_VALUES, ADDITIONAL_MANIFEST, CNI].map(inSpec),
  valuePaths: [CHART_VALUES, ADDITIONAL_MANIFEST].map(inSpec),
}
