// What the stress benchmarks send.
import type { KubeObject } from '../../src/kube/object.ts'
import { API_VERSION } from '../../src/policy/kinds.ts'
import type { ValueMap } from '../../src/values/value.ts'

export function helmRelease(spec: ValueMap, namespace = 'team'): KubeObject {
  const chart = { spec: { chart: 'web', sourceRef: { kind: 'HelmRepository', name: 'charts' } } }
  const metadata = { name: 'web', namespace }
  return {
    apiVersion: 'helm.toolkit.fluxcd.io/v2',
    kind: 'HelmRelease',
    metadata,
    spec: { interval: '1h', chart, ...spec },
  }
}

export function helmChart(spec: ValueMap, namespace = 'team'): KubeObject {
  const metadata = { name: 'web', namespace }
  return { apiVersion: 'helm.cattle.io/v1', kind: 'HelmChart', metadata, spec: { chart: 'web', ...spec } }
}

export function ours(kind: string, name: string, spec: ValueMap): KubeObject {
  return { apiVersion: API_VERSION, kind, metadata: { name }, spec }
}

/** The API server's request to create or update the object. */
export function reviewOf(object: KubeObject, oldObject?: KubeObject): string {
  const operation = oldObject ? 'UPDATE' : 'CREATE'
  const kind = { group: object.apiVersion.split('/').at(-2) ?? '', kind: object.kind }
  const request = { uid: 'stress', kind, namespace: object.metadata.namespace, operation, object, oldObject }
  return JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request })
}

/** One source for each `helm` block. */
export function application(blocks: readonly ValueMap[]): KubeObject {
  const sources = blocks.map((helm) => ({
    repoURL: 'https://charts.example.com',
    chart: 'web',
    targetRevision: '1.0.0',
    helm,
  }))
  const spec = { project: 'default', destination: { name: 'in-cluster', namespace: 'team' }, sources }
  return { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', metadata: { name: 'web', namespace: 'team' }, spec }
}
