// Every third-party kind that an adapter reads. Webhook rules, RBAC and watches all follow from these.
import type { Resource } from '../kube/resources.ts'
import type { ReleaseResource } from './model.ts'

const words = (text: string): string[] => text.trim().split(/\s+/)

export const HELM_RELEASE: ReleaseResource = {
  group: 'helm.toolkit.fluxcd.io',
  versions: ['v2', 'v2beta2', 'v2beta1'],
  kind: 'HelmRelease',
  plural: 'helmreleases',
  specFields: words(`
    chart chartRef commonMetadata dependsOn driftDetection healthCheckExprs install interval kubeConfig maxHistory
    persistentClient postRenderers postRenderStrategy releaseName rollback serviceAccountName storageNamespace
    targetNamespace test timeout uninstall upgrade values valuesFrom waitStrategy`),
  chartField: 'map',
  alternatives: ['chart', 'chartRef'],
  dependencies: 'dependsOn',
}

const FLUX_SOURCE = { group: 'source.toolkit.fluxcd.io', versions: ['v1', 'v1beta2'] }
export const OCI_REPOSITORY: Resource = { ...FLUX_SOURCE, kind: 'OCIRepository', plural: 'ocirepositories' }
export const HELM_REPOSITORY: Resource = { ...FLUX_SOURCE, kind: 'HelmRepository', plural: 'helmrepositories' }
export const GIT_REPOSITORY: Resource = { ...FLUX_SOURCE, kind: 'GitRepository', plural: 'gitrepositories' }
export const FLUX_HELM_CHART: Resource = { ...FLUX_SOURCE, kind: 'HelmChart', plural: 'helmcharts' }

export const UNMANAGED = 'helmcharts.helm.cattle.io/unmanaged'
export const MANAGED_BY = 'helmcharts.cattle.io/managed-by'
/** What `MANAGED_BY` holds for the controller that k3s and RKE2 embed. It counts as absent. */
export const BUILT_IN_MANAGER = 'helm-controller'
export const OWNER_GVK = 'objectset.rio.cattle.io/owner-gvk'
export const OWNER_NAME = 'objectset.rio.cattle.io/owner-name'
export const OWNER_NAMESPACE = 'objectset.rio.cattle.io/owner-namespace'
export const HELM_API_VERSION = 'helm.cattle.io/helm-api-version'

export const HELM_CHART: ReleaseResource = {
  group: 'helm.cattle.io',
  versions: ['v1'],
  kind: 'HelmChart',
  plural: 'helmcharts',
  specFields: words(`
    authPassCredentials authSecret backOffLimit bootstrap chart chartContent createNamespace dockerRegistrySecret
    driver failurePolicy forceConflicts helmVersion insecureSkipTLSVerify jobImage plainHTTP podSecurityContext repo
    repoCA repoCAConfigMap securityContext serverSide set takeOwnership targetNamespace timeout values valuesContent
    valuesSecrets version`),
  chartField: 'text',
  annotations: [UNMANAGED, MANAGED_BY, OWNER_GVK, OWNER_NAME, OWNER_NAMESPACE],
  labels: [HELM_API_VERSION],
}

export const HELM_CHART_CONFIG: ReleaseResource = {
  group: 'helm.cattle.io',
  versions: ['v1'],
  kind: 'HelmChartConfig',
  plural: 'helmchartconfigs',
  specFields: words('failurePolicy forceConflicts serverSide values valuesContent valuesSecrets'),
}

export const PROJECT_HELM_CHART: ReleaseResource = {
  group: 'helm.cattle.io',
  versions: ['v1alpha1'],
  kind: 'ProjectHelmChart',
  plural: 'projecthelmcharts',
  specFields: words('helmApiVersion projectNamespaceSelector values'),
}

export const APPLICATION: ReleaseResource = {
  group: 'argoproj.io',
  versions: ['v1alpha1'],
  kind: 'Application',
  plural: 'applications',
  specFields: words(
    'destination ignoreDifferences info project revisionHistoryLimit source sourceHydrator sources syncPolicy',
  ),
  alternatives: ['source', 'sourceHydrator'],
  otherFields: ['operation'],
}

/** Not a cluster's kind: files in a Git repository, named by its URL as the namespace and a path or glob as the name. */
export const VALUE_FILE = { group: 'valuesguard.dev', kind: 'ValueFile' }
