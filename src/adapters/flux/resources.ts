import type { Resource } from '../../kube/resources.ts'
import { fieldList, updateWhere, type ReleaseResource } from '../adapter.ts'

export const HELM_RELEASE: ReleaseResource = {
  group: 'helm.toolkit.fluxcd.io',
  versions: ['v2', 'v2beta2', 'v2beta1'],
  kind: 'HelmRelease',
  plural: 'helmreleases',
  specFields: fieldList(`
    chart chartRef commonMetadata dependsOn driftDetection healthCheckExprs install interval kubeConfig maxHistory
    persistentClient postRenderers postRenderStrategy releaseName rollback serviceAccountName storageNamespace
    targetNamespace test timeout uninstall upgrade values valuesFrom waitStrategy`),
  valuePaths: ['values'],
  referencePaths: ['valuesFrom', 'chart.spec.valuesFiles', 'chart.spec.valuesFile'],
  comparisons: { values: 'map', persistentClient: 'exact' },
  installs:
    updateWhere(`!has(spec.kubeConfig) && spec.?targetNamespace.orValue(r.metadata.namespace) == '<namespace>' &&
spec.?releaseName.orValue((has(spec.targetNamespace) ? '<namespace>-' : '') + r.metadata.name) == '<name>'`),
  chartField: 'map',
  alternatives: ['chart', 'chartRef'],
  dependencies: 'dependsOn',
}

const FLUX_SOURCE = { group: 'source.toolkit.fluxcd.io', versions: ['v1', 'v1beta2'] }

export const OCI_REPOSITORY: Resource = { ...FLUX_SOURCE, kind: 'OCIRepository', plural: 'ocirepositories' }

export const HELM_REPOSITORY: Resource = { ...FLUX_SOURCE, kind: 'HelmRepository', plural: 'helmrepositories' }

export const GIT_REPOSITORY: Resource = { ...FLUX_SOURCE, kind: 'GitRepository', plural: 'gitrepositories' }

export const FLUX_HELM_CHART: Resource = { ...FLUX_SOURCE, kind: 'HelmChart', plural: 'helmcharts' }
