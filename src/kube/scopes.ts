// Which kinds are cluster-scoped, as far as that can be told without a cluster.
import { textAt } from '../values/fields.ts'
import type { ValueMap } from '../values/value.ts'

export type KindScope = 'Cluster' | 'Namespaced'

/** For each API group of Kubernetes 1.34, its cluster-scoped kinds. Its other kinds are namespaced. */
const BUILT_IN: Record<string, string> = {
  '': 'ComponentStatus Namespace Node PersistentVolume',
  'admissionregistration.k8s.io': `MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration
    ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration`,
  'apiextensions.k8s.io': 'CustomResourceDefinition',
  'apiregistration.k8s.io': 'APIService',
  apps: '',
  'authentication.k8s.io': 'SelfSubjectReview TokenReview',
  'authorization.k8s.io': 'SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview',
  autoscaling: '',
  batch: '',
  'certificates.k8s.io': 'CertificateSigningRequest ClusterTrustBundle',
  'coordination.k8s.io': '',
  'discovery.k8s.io': '',
  'events.k8s.io': '',
  extensions: 'PodSecurityPolicy',
  'flowcontrol.apiserver.k8s.io': 'FlowSchema PriorityLevelConfiguration',
  'internal.apiserver.k8s.io': 'StorageVersion',
  'networking.k8s.io': 'IngressClass IPAddress ServiceCIDR',
  'node.k8s.io': 'RuntimeClass',
  policy: 'PodSecurityPolicy',
  'rbac.authorization.k8s.io': 'ClusterRole ClusterRoleBinding',
  'resource.k8s.io': 'DeviceClass DeviceTaintRule ResourceSlice',
  'scheduling.k8s.io': 'PriorityClass',
  'storage.k8s.io': 'CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass',
  'storagemigration.k8s.io': 'StorageVersionMigration',
}

/** The same for our own group, and for those that charts use most. */
const CUSTOM: Record<string, string> = {
  'cert-manager.io': 'ClusterIssuer',
  'gateway.networking.k8s.io': 'GatewayClass',
  'monitoring.coreos.com': '',
  'valuesguard.dev': 'ChartProfile RegistryMirror ValuesException ValuesPolicy',
}

const CLUSTER_KINDS = new Map(
  Object.entries({ ...BUILT_IN, ...CUSTOM }).map(([group, kinds]) => [
    group,
    new Set(kinds.toLowerCase().split(/\s+/)),
  ]),
)

/** Tells a kind's scope from the lists above, or else from the CRDs among `objects`. */
export function scopesAmong(objects: readonly ValueMap[]): (group: string, kind: string) => KindScope | undefined {
  const defined = new Map<string, KindScope>()
  for (const crd of objects.filter(({ kind }) => kind === 'CustomResourceDefinition')) {
    const key = `${textAt(crd, 'spec', 'names', 'kind') ?? ''}.${textAt(crd, 'spec', 'group') ?? ''}`
    if (defined.get(key) !== 'Cluster')
      defined.set(key, textAt(crd, 'spec', 'scope') === 'Namespaced' ? 'Namespaced' : 'Cluster')
  }
  return (group, kind) => {
    const kinds = CLUSTER_KINDS.get(group)
    if (!kinds) return defined.get(`${kind}.${group}`)
    return kinds.has(kind.toLowerCase()) ? 'Cluster' : 'Namespaced'
  }
}
