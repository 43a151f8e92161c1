// Memory and time of the controller and the webhook on a real API server, as the cluster grows.
// Each HelmRelease reads its own Secret of 50 KB. One policy is then rolled out to all of them. Linux only.
import { HELM_RELEASE } from '../src/adapters/flux/resources.ts'
import { SECRET, type Resource } from '../src/kube/resources.ts'
import { KINDS } from '../src/policy/kinds.ts'
import { getAt } from '../src/values/tree.ts'
import { logsOf, startCli } from '../test/support/cli.ts'
import { ControlPlane } from '../test/support/control-plane.ts'
import type { Process } from '../test/support/process.ts'
import { startWebhook, type Server } from '../test/support/webhook.ts'
import { cpuMilliseconds, markdownTable, memoryMiB } from './usage.ts'

export interface Usage {
  peakMiB: number
  cpuSeconds: number
}

export interface ScaleResult {
  releases: number
  /** From the controller's start until it has reviewed every release, with no policy yet. */
  startSeconds: number
  /** From the policy's creation until its status says that every release holds its values. */
  rolloutSeconds: number
  controller: Usage
  webhook: Usage
}

const SECRET_BYTES = 50_000
const NAMESPACES = 50
const PARALLEL_WRITES = 8
const PATIENCE_SECONDS = 3600
const POLICY = { enforce: { platform: { tier: 'base' } }, defaults: { replicaCount: 2 }, lock: ['hostNetwork'] }

export async function measureScale(
  releases: number,
  note: (text: string) => void = () => undefined,
): Promise<ScaleResult> {
  const policies = KINDS.find(({ kind }) => kind === 'ValuesPolicy') as Resource
  const plane = await ControlPlane.start({ crds: ['valuesguard', 'flux', 'openreports'] })
  let webhook: Server | undefined
  let controller: Process | undefined
  try {
    note(`creating ${releases} releases and Secrets`)
    await populate(plane, releases)
    webhook = await startWebhook(plane)
    note('starting the controller')
    const child = (controller = startCli(['controller', '--kubeconfig', plane.kubeconfig, '--port=0', '--rate=100000']))
    const startSeconds = await timed(() =>
      child.until(
        'every release is reviewed',
        () => logsOf(child).some(({ subjects }) => subjects === releases),
        PATIENCE_SECONDS,
      ),
    )
    await plane.client.create(policies, { metadata: { name: 'base' }, spec: POLICY })
    let noted = performance.now()
    const converged = async (): Promise<boolean> => {
      const { status } = await plane.client.get(policies, '', 'base')
      const [matched, left] = ['matched', 'wouldChange'].map((field) => getAt(status, [field]))
      if (performance.now() - noted > 30_000) {
        noted = performance.now()
        note(`rolling out: ${JSON.stringify({ left, controller: usageOf(child), webhook: usageOf(webhook?.process) })}`)
      }
      return matched === releases && left === 0
    }
    const rolloutSeconds = await timed(() => child.until('the policy is rolled out', converged, PATIENCE_SECONDS))
    const usage = { controller: usageOf(child), webhook: usageOf(webhook.process) }
    for await (const release of plane.client.list(HELM_RELEASE)) {
      if (getAt(release, ['spec', 'values', 'platform', 'tier']) === 'base' && release.metadata.generation === 2)
        continue
      throw new Error(`${release.metadata.name} did not get the policy's values in one write`)
    }
    return { releases, startSeconds, rolloutSeconds, ...usage }
  } finally {
    await Promise.all([controller?.stop(), webhook?.stop()])
    await plane.stop()
  }
}

export function formatScale(results: readonly ScaleResult[]): string {
  const header = [
    'Releases',
    'Start s',
    'Rollout s',
    'Controller MiB',
    'Controller CPU s',
    'Webhook MiB',
    'Webhook CPU s',
  ]
  const rows = results.map(({ releases, startSeconds, rolloutSeconds, controller, webhook }) => [
    String(releases),
    ...[
      startSeconds,
      rolloutSeconds,
      controller.peakMiB,
      controller.cpuSeconds,
      webhook.peakMiB,
      webhook.cpuSeconds,
    ].map((figure) => figure.toFixed(1)),
  ])
  return markdownTable(header, rows)
}

async function populate(plane: ControlPlane, releases: number): Promise<void> {
  for (let i = 0; i < NAMESPACES; i++) await plane.createNamespace(`team-${i}`)
  let next = 0
  const writer = async (): Promise<void> => {
    for (let i = next++; i < releases; i = next++) {
      const metadata = { namespace: `team-${i % NAMESPACES}`, name: `app-${i}` }
      await plane.client.create(SECRET, { metadata, stringData: { 'values.yaml': valuesText(i) } })
      const chart = { spec: { chart: 'web', version: '1.0.0', sourceRef: { kind: 'HelmRepository', name: 'charts' } } }
      const valuesFrom = [{ kind: 'Secret', name: metadata.name }]
      const values = { image: { repository: 'acme/web', tag: `1.${i}` }, ingress: { host: `app-${i}.example.com` } }
      await plane.client.create(HELM_RELEASE, { metadata, spec: { interval: '1h', chart, valuesFrom, values } })
    }
  }
  await Promise.all(Array.from({ length: PARALLEL_WRITES }, writer))
}

/** Different for each release, so that no cache helps: about 100 accounts, each with a key of 400 characters. */
function valuesText(release: number): string {
  let text = 'accounts:\n'
  for (let i = 0; text.length < SECRET_BYTES; i++) {
    const key = Buffer.alloc(300, `${release}/${i};`).toString('base64')
    text += `  service${i}:\n    enabled: true\n    port: ${8000 + i}\n    user: user-${release}-${i}\n    key: "${key}"\n`
  }
  return text
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now()
  await work()
  return (performance.now() - started) / 1000
}

function usageOf(child: Process | undefined): Usage {
  const pid = child?.pid ?? 0
  return { peakMiB: memoryMiB(pid), cpuSeconds: cpuMilliseconds(pid) / 1000 }
}
