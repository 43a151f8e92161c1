import { HELM_RELEASE } from '../adapters/resources.ts'

const { group, kind } = HELM_RELEASE

/** A team's attempt to turn kube-proxy back on, which the example policies refuse. */
const REVIEW = {
  apiVersion: 'admission.k8s.io/v1',
  kind: 'AdmissionReview',
  request: {
    uid: 'sample',
    operation: 'CREATE',
    kind: { group, kind },
    object: {
      apiVersion: `${group}/v2`,
      kind,
      metadata: { name: 'cilium', namespace: 'kube-system' },
      spec: { chart: { spec: { chart: 'cilium' } }, values: { kubeProxyReplacement: false } },
    },
  },
}

/** One line for a shell, which shows a review. */
export function sampleCommand(url: string): string {
  return `curl -sSk -w '\\n' '${url}/validate' -H 'content-type: application/json' -d '${JSON.stringify(REVIEW)}'`
}
