import { fieldList, type ReleaseResource } from '../adapter.ts'

export const GIT_REPO_LABEL = 'fleet.cattle.io/repo-name'

export const HELM_OP_LABEL = 'fleet.cattle.io/fleet-helm-name'

/** The fields of a HelmOp that its Bundle does not get. */
export const HELM_OP_FIELDS = fieldList('helmSecretName insecureSkipTLSVerify labels pollingInterval')

/** Without `dependsOn`: it names Bundles, so what a policy writes there for another kind would never be ready. */
const BUNDLE_FIELDS = fieldList(`contentsId correctDrift createNamespace defaultNamespace deleteCRDResources
  deleteNamespace diff downstreamResources helm helmOpOptions keepResources kustomize namespace namespaceAnnotations
  namespaceLabels resources serviceAccount targetCustomizationMode targetRestrictions targets valuesHash yaml`)

const inOptions = (...fields: string[]): string[] =>
  ['helm', 'targets[*].helm'].flatMap((helm) => fields.map((field) => `${helm}.${field}`))

export const BUNDLE: ReleaseResource = {
  group: 'fleet.cattle.io',
  versions: ['v1alpha1'],
  kind: 'Bundle',
  plural: 'bundles',
  specFields: BUNDLE_FIELDS,
  valuePaths: inOptions('values', 'templateValues'),
  referencePaths: inOptions('valuesFrom'),
  chartList: 'targets',
  labels: [GIT_REPO_LABEL, HELM_OP_LABEL],
}

export const HELM_OP: ReleaseResource = {
  ...BUNDLE,
  kind: 'HelmOp',
  plural: 'helmops',
  specFields: [...BUNDLE_FIELDS, ...HELM_OP_FIELDS],
  labels: [],
  comparisons: { pollingInterval: 'duration' },
}
