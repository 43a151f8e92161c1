import { ADAPTERS } from '../adapters/list.ts'
import { sampleObjects } from '../adapters/registry.ts'

/** One line for a shell. It shows a team's attempt to turn kube-proxy back on, which the example policies refuse. */
export function sampleCommand(url: string): string {
  const { group, kind } = ADAPTERS[0].resources[0]
  const values = { kubeProxyReplacement: false }
  const [object] = sampleObjects('cilium', { kind, namespace: 'kube-system', chart: 'cilium', values, spec: {} })
  const request = { uid: 'sample', operation: 'CREATE', kind: { group, kind }, object }
  const review = JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request })
  return `curl -sSk -w '\\n' '${url}/validate' -H 'content-type: application/json' -d '${review}'`
}
