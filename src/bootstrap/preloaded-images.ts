// A server boots from images that were loaded under their own names, and a mirror gives them others.
import { HELM_CHART } from '../adapters/k3s/resources.ts'
import { placeImage } from '../images/mirror.ts'
import type { Diagnostic } from '../io/diagnostics.ts'
import { PolicySet } from '../policy/policy-set.ts'
import type { PolicyFiles } from '../repo/policies.ts'
import { positionOf } from '../repo/positions.ts'

const CNI_CHARTS = ['rke2-calico', 'rke2-canal', 'rke2-cilium', 'rke2-flannel', 'rke2-multus']
const PACKAGED_IMAGES = 'docker.io/rancher'
const NAMESPACE = 'kube-system'

export function preloadWarnings({ parsed, documents }: PolicyFiles): Diagnostic[] {
  const policies = new PolicySet(parsed)
  const movers = new Set(
    CNI_CHARTS.flatMap((chart) => {
      const identity = {
        kind: HELM_CHART.kind,
        names: [chart],
        charts: [chart],
        namespace: NAMESPACE,
        targetNamespace: NAMESPACE,
      }
      const { mirrors } = policies.select([identity], (name) => ({ 'kubernetes.io/metadata.name': name }), 0)
      const placed = placeImage(
        `${PACKAGED_IMAGES}/cni`,
        mirrors.filter(({ action }) => action !== 'Audit'),
      )
      return placed.state === 'moved' ? [placed.mirror.name] : []
    }),
  )
  return parsed.flatMap(({ kind, name }, i) => {
    if (kind !== 'RegistryMirror' || !movers.has(name)) return []
    const document = documents[i]
    return {
      level: 'warning',
      reason: `${name} renames the CNI's images, so a server will not find those that you preloaded. Set system-default-registry in the server's config.yaml to a registry of this mirror, or add ${PACKAGED_IMAGES} to keep`,
      position: document && positionOf(document, ['spec', 'mirrors']),
    }
  })
}
