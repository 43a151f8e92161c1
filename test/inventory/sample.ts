// Made-up releases, the same on every run.
import { cadenceOf, DAY } from '../../src/inventory/cadence.ts'

export const NOW = Date.UTC(2026, 10, 20, 9, 30)

const NAMES = {
  data: 'cache kafka postgres postgres-replica search warehouse-sync',
  delivery: 'artifact-store builder feature-flags preview-router runner',
  identity: 'directory login-portal token-service',
  'kube-system': 'cni coredns csi-driver ingress metrics-server node-tuning snapshot-controller',
  monitoring: 'alerts dashboards log-shipper logs metrics probes traces',
  payments: 'billing fraud-check gateway invoices ledger payouts',
  platform: 'autoscaler backups certificates external-dns load-balancer secrets-sync',
  shop: 'basket catalogue checkout emails images orders recommendations reviews stock storefront',
}
const OWNERS = { flux: 'HelmRelease', k3s: 'HelmChart', 'argo-cd': 'Application', rancher: 'ProjectHelmChart' }
const CONTROLLERS = { 'kube-system': 'k3s', shop: 'argo-cd', payments: 'argo-cd', delivery: 'helm' }

export function sampleHistories() {
  let seed = 11
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647
  return Object.entries(NAMES).flatMap(([namespace, names]) =>
    names.split(' ').map((name) => {
      const controller = name === 'alerts' ? 'rancher' : (CONTROLLERS[namespace] ?? 'flux')
      const source = controller === 'argo-cd' ? controller : 'helm'
      const revisions = sampleRevisions(name, source, random)
      const [{ revision: oldestRevision, time: since }] = revisions
      const complete = oldestRevision === 1
      return {
        name,
        namespace,
        cluster: null,
        controller,
        owner: OWNERS[controller] ? { kind: OWNERS[controller], namespace, name } : null,
        chart: name,
        sources: [{ source, revisions: revisions.length, oldestRevision, since, complete }],
        cadence: cadenceOf(revisions, complete),
        revisions,
      }
    }),
  )
}

function sampleRevisions(chart, source, random) {
  const pace = 12 + random() ** 2 * 110
  const revisions = []
  let version = [Math.floor(random() * 4), Math.floor(random() * 12), 0]
  for (let time = NOW - (360 - random() ** 3 * 250) * DAY; time < NOW; time += pace * (0.3 + random() * 1.4) * DAY) {
    const [major, minor, patch] = version
    const steps = [
      [0.06, [major + 1, 0, 0]],
      [0.1, [major, Math.max(0, minor - 1), patch]],
      [0.4, [major, minor + 1, 0]],
      [0.8, [major, minor, patch + 1]],
      [1, version],
    ]
    const roll = random()
    const [, next] = steps.find(([odds]) => roll < odds)
    const failed = revisions.length > 0 && source === 'helm' && random() < 0.08
    const changes = next === version ? [{ path: 'resources.limits.memory', change: 'changed' }] : []
    revisions.push({
      revision: revisions.length + 1,
      time: new Date(time).toISOString(),
      status: failed ? 'failed' : 'superseded',
      chart,
      version: next.join('.'),
      appVersion: null,
      description: failed ? `Upgrade "${chart}" failed: context deadline exceeded` : 'Upgrade complete',
      source,
      valuesChanged: changes.length > 0,
      changes,
      omittedChanges: 0,
    })
    if (!failed) version = next
  }
  revisions.findLast(({ status }) => status !== 'failed').status = 'deployed'
  return revisions.slice(-10)
}
