export interface Resource {
  group: string
  /** Every version that we read, newest first. */
  versions: readonly string[]
  kind: string
  plural: string
  /** Absent for the usual kind, whose objects are in a namespace. */
  scope?: 'Cluster'
}

export const CONFIG_MAP: Resource = { group: '', versions: ['v1'], kind: 'ConfigMap', plural: 'configmaps' }

export const SECRET: Resource = { group: '', versions: ['v1'], kind: 'Secret', plural: 'secrets' }

/** The `type` of the Secrets in which Helm stores its revisions. */
export const HELM_RELEASE_SECRET = 'helm.sh/release.v1'

export const NAMESPACE: Resource = {
  group: '',
  versions: ['v1'],
  kind: 'Namespace',
  plural: 'namespaces',
  scope: 'Cluster',
}

export const VALIDATING_WEBHOOKS: Resource = {
  group: 'admissionregistration.k8s.io',
  versions: ['v1'],
  kind: 'ValidatingWebhookConfiguration',
  plural: 'validatingwebhookconfigurations',
  scope: 'Cluster',
}

export const DEPLOYMENT: Resource = { group: 'apps', versions: ['v1'], kind: 'Deployment', plural: 'deployments' }
export const DAEMON_SET: Resource = { group: 'apps', versions: ['v1'], kind: 'DaemonSet', plural: 'daemonsets' }
export const MUTATING_WEBHOOKS: Resource = {
  ...VALIDATING_WEBHOOKS,
  kind: 'MutatingWebhookConfiguration',
  plural: 'mutatingwebhookconfigurations',
}

export const CRD: Resource = {
  group: 'apiextensions.k8s.io',
  versions: ['v1'],
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  scope: 'Cluster',
}

export const SERVICE: Resource = { group: '', versions: ['v1'], kind: 'Service', plural: 'services' }
export const JOB: Resource = { group: 'batch', versions: ['v1'], kind: 'Job', plural: 'jobs' }
export const POD: Resource = { group: '', versions: ['v1'], kind: 'Pod', plural: 'pods' }
export const EVENT: Resource = { group: '', versions: ['v1'], kind: 'Event', plural: 'events' }
export const LEASE: Resource = { group: 'coordination.k8s.io', versions: ['v1'], kind: 'Lease', plural: 'leases' }
export const SERVICE_ACCOUNT: Resource = {
  group: '',
  versions: ['v1'],
  kind: 'ServiceAccount',
  plural: 'serviceaccounts',
}

/** As kubectl and RBAC errors spell it: `jobs.batch`. */
export function resourceName({ plural, group }: Resource): string {
  return group ? `${plural}.${group}` : plural
}
