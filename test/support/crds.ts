// CRDs for tests. Third-party ones are small stand-ins, unless VALUESGUARD_CRDS names a folder of the real ones.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseAllDocuments } from 'yaml'
import * as kinds from './kinds.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { isKubeObject, type KubeObject } from '../../src/kube/object.ts'
import { CRD, type Resource } from '../../src/kube/resources.ts'
import type { ValueMap } from '../../src/values/value.ts'

export { CRD }

const OPEN = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true }
const HELM_JOB_SPEC = { ...OPEN, properties: { failurePolicy: { type: 'string', default: 'reinstall' } } }

export function standIn({ group, versions, kind, plural }: Resource, properties: ValueMap = {}): KubeObject {
  const version = {
    name: versions[0] ?? 'v1',
    served: true,
    storage: true,
    schema: { openAPIV3Schema: { ...OPEN, properties } },
    subresources: 'status' in properties ? { status: {} } : null,
  }
  return {
    apiVersion: `${CRD.group}/v1`,
    kind: CRD.kind,
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions: [version] },
  }
}

const FLUX = [
  kinds.HELM_RELEASE,
  kinds.OCI_REPOSITORY,
  kinds.HELM_REPOSITORY,
  kinds.GIT_REPOSITORY,
  kinds.FLUX_HELM_CHART,
]

const STAND_INS = {
  flux: FLUX.map((resource) => standIn(resource, { status: OPEN })),
  k3s: [
    standIn(kinds.HELM_CHART, { spec: HELM_JOB_SPEC, status: OPEN }),
    standIn(kinds.HELM_CHART_CONFIG, { spec: HELM_JOB_SPEC }),
  ],
  rancher: [standIn(kinds.PROJECT_HELM_CHART, { status: OPEN })],
  fleet: [kinds.HELM_OP, kinds.BUNDLE].map((resource) => standIn(resource, { status: OPEN })),
  'rancher-cluster': [standIn(kinds.CLUSTER, { status: OPEN })],
  // Argo CD writes status through the main resource.
  argo: [standIn(kinds.APPLICATION)],
  k0s: [standIn(kinds.K0S_CHART, { status: OPEN })],
  openreports: [standIn({ group: 'openreports.io', versions: ['v1alpha1'], kind: 'Report', plural: 'reports' })],
  policyreports: [
    standIn({ group: 'wgpolicyk8s.io', versions: ['v1alpha2'], kind: 'PolicyReport', plural: 'policyreports' }),
  ],
  'cert-manager': ['Certificate', 'Issuer'].map((kind) =>
    standIn({ group: 'cert-manager.io', versions: ['v1'], kind, plural: `${kind.toLowerCase()}s` }, { status: OPEN }),
  ),
}

export type CrdGroup = keyof typeof STAND_INS | 'valuesguard'

export const RELEASE_CRDS: readonly CrdGroup[] = ['flux', 'k3s', 'rancher', 'argo']

/** Those of the optional adapters. Only the tests that switch them on install these. */
export const OPTIONAL_CRDS: readonly CrdGroup[] = ['k0s', 'rancher-cluster', 'fleet']

export function objectsIn(text: string): KubeObject[] {
  return Array.from(parseAllDocuments(text), (document): unknown => document.toJS()).filter(isKubeObject)
}

function objectsUnder(folder: string): KubeObject[] {
  const files = readdirSync(folder).filter((name) => name.endsWith('.yaml'))
  return files.sort().flatMap((name) => objectsIn(readFileSync(join(folder, name), 'utf8')))
}

let real: KubeObject[] | undefined

export function crdsOf(group: CrdGroup): KubeObject[] {
  if (group === 'valuesguard') return objectsUnder(packagePath('deploy', 'crds')).filter((o) => o.kind === CRD.kind)
  const folder = process.env.VALUESGUARD_CRDS
  real ??= folder ? objectsUnder(folder) : []
  // Of several files with one CRD, the last by name is the newest.
  return STAND_INS[group].map((crd) => real?.findLast(({ metadata }) => metadata.name === crd.metadata.name) ?? crd)
}
