// Memory and time of the controller and the webhook on a real API server, as the cluster grows. Linux only.
// Each HelmRelease reads its own Secret of 50 KB. A mirror learns their charts, and a policy then changes in waves.
import { HELM_RELEASE } from '../src/adapters/flux/resources.ts'
import type { KubeObject } from '../src/kube/object.ts'
import type { Resource } from '../src/kube/resources.ts'
import { KINDS } from '../src/policy/kinds.ts'
import { textAt } from '../src/values/fields.ts'
import { getAt } from '../src/values/tree.ts'
import { startChartRepository } from '../test/support/chart-repository.ts'
import { logsOf, startCli } from '../test/support/cli.ts'
import { ControlPlane } from '../test/support/control-plane.ts'
import type { Process } from '../test/support/process.ts'
import { startRenderer } from '../test/support/renderer.ts'
import { startWebhook } from '../test/support/webhook.ts'
import { playFlux, populate } from './releases.ts'
import { cpuMilliseconds, markdownTable, memoryMiB } from './usage.ts'

const PATIENCE_SECONDS = 3600
const REGISTRY = 'registry.example.com'
const MIRROR = { learn: true, mirrors: [{ from: '*', to: `${REGISTRY}/{registry}` }] }
const WAVES = [['team-0'], ['team-1*']].map((namespaces) => ({ match: [{ namespaces }] }))
const FIRST_POLICY = { lock: ['hostNetwork'], rollout: { waves: WAVES } }
const CHANGE = { enforce: { platform: { tier: 'base' } }, defaults: { replicaCount: 2 } }

const HEADER = [
  ...['Releases', 'Start s', 'Mirror s', 'Rollout s'],
  ...['Controller MiB', 'Controller CPU s', 'Webhook MiB', 'Webhook CPU s'],
]

const resourceOf = (name: string): Resource => KINDS.find(({ kind }) => kind === name) as Resource

/** `sizes` are numbers of releases, with commas between them. */
export async function benchScale(sizes = '500,5000'): Promise<string> {
  if (!/^[1-9]\d*(,[1-9]\d*)*$/.test(sizes)) throw new Error('Give numbers of releases, such as 500,5000.')
  const rows: string[][] = []
  for (const size of sizes.split(',')) {
    const stops: (() => unknown)[] = []
    try {
      const figures = await measure(Number(size), (stop) => stops.unshift(stop))
      rows.push([size, ...figures.map((figure) => figure.toFixed(0))])
    } finally {
      for (const stop of stops) await stop()
    }
  }
  return markdownTable(HEADER, rows)
}

async function measure(releases: number, teardown: (stop: () => unknown) => void): Promise<number[]> {
  const stoppedLater = <T extends { stop(): unknown }>(part: T): T => {
    teardown(() => part.stop())
    return part
  }
  const [policies, mirrors] = [resourceOf('ValuesPolicy'), resourceOf('RegistryMirror')]
  const plane = stoppedLater(await ControlPlane.start({ crds: ['valuesguard', 'flux', 'openreports'] }))
  const { client } = plane
  const repository = stoppedLater(await startChartRepository())
  console.error(`creating ${releases} releases and Secrets`)
  await populate(plane, releases, repository)
  await client.create(policies, { metadata: { name: 'base' }, spec: FIRST_POLICY })
  stoppedLater(playFlux(client))
  const { socket } = await startRenderer({ teardown })
  const webhook = stoppedLater(await startWebhook(plane)).process
  const controller = stoppedLater(
    startCli([
      ...['controller', '--kubeconfig', plane.kubeconfig, '--port=0', '--rate=100000'],
      ...['--renderer', socket, '--chart-origins', repository.url],
    ]),
  )
  const usage = (): number[] => [controller, webhook].flatMap(usageOf)
  const secondsUntil = async (goal: string, isReached: () => boolean | Promise<boolean>): Promise<number> => {
    const started = performance.now()
    await controller.until(goal, isReached, PATIENCE_SECONDS)
    console.error(goal, usage().map(Math.round))
    return (performance.now() - started) / 1000
  }

  const start = await secondsUntil('every release is reviewed', () =>
    logsOf(controller).some(({ subjects }) => Number(subjects) >= releases),
  )
  const url = String(logsOf(controller).find(({ msg }) => msg === 'listening')?.url)
  await secondsUntil("the policy is held against every release's chart", async () => {
    const metrics = await (await fetch(`${url}/metrics`)).text()
    return /chart_queue_depth 0$/m.test(metrics) && completedSpec(await client.get(policies, '', 'base')) !== ''
  })

  await client.create(mirrors, { metadata: { name: 'mirror' }, spec: MIRROR })
  const charts = Math.min(releases, repository.routes.size - 1)
  const mirror = await secondsUntil('every chart is learnt, and every release mirrored', async () => {
    const { status } = await client.get(mirrors, '', 'mirror')
    const learnt = logsOf(controller).filter(({ outcome }) => outcome === 'learnt').length
    return learnt === charts && Number(getAt(status, ['matched'])) >= releases && getAt(status, ['wouldChange']) === 0
  })

  await client.patch(policies, '', 'base', { spec: CHANGE })
  const rollout = await secondsUntil('the policy is rolled out', async () =>
    completedSpec(await client.get(policies, '', 'base')).includes('platform'),
  )
  const figures = [start, mirror, rollout, ...usage()]

  for await (const { metadata, spec } of client.list(HELM_RELEASE)) {
    // Only the chart names the image `tools`, so it moves only if the chart was learnt.
    const isMirrored = textAt(spec, 'values', 'tools')?.startsWith(REGISTRY)
    if (!isMirrored || textAt(spec, 'values', 'platform', 'tier') !== 'base') {
      throw new Error(`${metadata.name} lacks the values of the mirror or the policy`)
    }
  }
  return figures
}

function completedSpec(policy: KubeObject): string {
  return textAt(policy, 'status', 'rollout', 'completed') ?? ''
}

function usageOf({ pid = 0 }: Process): [peakMiB: number, cpuSeconds: number] {
  return [memoryMiB(pid), cpuMilliseconds(pid) / 1000]
}
