// The release gate's CPU for the records that a real Helm stores, against `helm template` of the same chart. Linux only.
// Beside a chart NAME or NAME-VERSION.tgz, NAME.values.yaml holds the release's values.
import { existsSync, readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import { chartPathsIn } from '../src/charts/folder.ts'
import { packagePath } from '../src/io/package-root.ts'
import type { KubeObject } from '../src/kube/object.ts'
import { SECRET } from '../src/kube/resources.ts'
import { textAt } from '../src/values/fields.ts'
import { withValue } from '../src/values/tree.ts'
import type { ValueMap } from '../src/values/value.ts'
import { ControlPlane } from '../test/support/control-plane.ts'
import { run, succeeded } from '../test/support/process.ts'
import { tool } from '../test/support/tools.ts'
import { startReplica, type Server } from '../test/support/webhook.ts'
import { review } from './stress/client.ts'
import { cpuMilliseconds, markdownTable, ownAndChildrenCpuMilliseconds } from './usage.ts'

const NAMESPACE = 'shop'
const WARM_UP_ROUNDS = 8
const ROUNDS = 5
const REVIEWS_PER_ROUND = 3
const STATUS = ['metadata', 'labels', 'status']

type Helm = (verb: string, ...flags: string[]) => Promise<string>

export async function benchGate(folder?: string): Promise<string> {
  if (folder === undefined) throw new Error('Name a folder of charts.')
  const charts = chartPathsIn(folder)
  const plane = await ControlPlane.start({ crds: ['valuesguard'] })
  let gate: Server | undefined
  try {
    await plane.createNamespace(NAMESPACE, { tenant: 'blue' })
    await plane.apply(readFileSync(packagePath('policies/library/contained-tenants.yaml'), 'utf8'))
    // It is not registered, so Helm can store what it would refuse. Failing closed shows a review that got no verdict.
    gate = await startReplica(plane, { args: ['--release-gate-fails-closed', '--drain-seconds=0'] })
    const rows: string[][] = []
    for (const chart of charts) {
      const row = await measure(chart, plane, gate)
      console.error(row.join(' | '))
      rows.push(row)
    }
    const costs = ['Install', 'Upgrade, same documents', 'Upgrade, new documents', 'Status change'].map(
      (work) => `${work}: CPU ms / ratio`,
    )
    return markdownTable(['Chart', 'Review', 'Install is', '`helm template`: CPU ms', ...costs], rows)
  } finally {
    await gate?.stop()
    await plane.stop()
  }
}

async function measure(chart: string, plane: ControlPlane, gate: Server): Promise<string[]> {
  const name = basename(chart).replace(/-v?\d[^/]*\.tgz$/, '')
  const helm = helmFor(name, chart, plane)
  // No pod runs here, so a hook would never end. The record holds the hooks all the same.
  for (const verb of ['install', 'upgrade']) await helm(verb, '--no-hooks')
  const record = (revision: number): Promise<KubeObject> =>
    plane.client.get(SECRET, NAMESPACE, `sh.helm.release.v1.${name}.v${revision}`)
  const [first, second] = [await record(1), await record(2)]
  // As it was during the upgrade, so that the gate has a revision to compare with.
  const relabel = ['label', '--overwrite', `--namespace=${NAMESPACE}`, 'secret', first.metadata.name, 'status=deployed']
  succeeded(await plane.kubectl(relabel))

  const pending = withValue(second, STATUS, 'pending-upgrade')
  const install = reviewOf(withValue(first, STATUS, 'pending-install'))
  const upgrade = reviewOf(pending)
  const newVersion = reviewOf(withNewDocuments(pending))
  // The same text would be passed over unread, so the old record gets bytes that base64 ignores.
  const respelt = btoa(`${atob(textAt(second, 'data', 'release') ?? '')}\n`)
  const statusChange = reviewOf(second, withValue(pending, ['data', 'release'], respelt))
  for (const body of [upgrade, newVersion])
    if (!(await admits(gate, body))) throw new Error(`An upgrade of ${name} that changes no object was refused.`)

  let template = 0
  const works = [install, upgrade, newVersion, statusChange].map((body) => ({ body, cpuMs: 0 }))
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    for (const work of works) {
      const cpuMs = await cpuOfReview(gate, work.body)
      if (round >= 0) work.cpuMs += cpuMs / ROUNDS
    }
    if (round >= 0) template += (await cpuOfTemplate(helm)) / ROUNDS
  }
  return [
    name,
    `${Math.round(upgrade.length / 1000)} KB`,
    (await admits(gate, install)) ? 'admitted' : 'refused',
    template.toFixed(0),
    ...works.map(({ cpuMs }) => `${cpuMs.toFixed(1)} / ${(cpuMs / template).toFixed(2)}`),
  ]
}

/** A new version of a chart changes a label in nearly every document. Here a comment changes the text of each. */
function withNewDocuments(record: ValueMap): ValueMap {
  const packed = Buffer.from(atob(textAt(record, 'data', 'release') ?? ''), 'base64')
  const release = JSON.parse(gunzipSync(packed).toString()) as { manifest: string; hooks?: { manifest: string }[] }
  release.manifest = release.manifest.replaceAll('\n# Source: ', '\n# New source: ')
  for (const hook of release.hooks ?? []) hook.manifest = `# new\n${hook.manifest}`
  return withValue(record, ['data', 'release'], btoa(gzipSync(JSON.stringify(release)).toString('base64')))
}

function helmFor(name: string, chart: string, plane: ControlPlane): Helm {
  const file = join(dirname(chart), `${name}.values.yaml`)
  // A schema is not checked, since Helm would download whatever it refers to.
  const common = [`--namespace=${NAMESPACE}`, '--skip-schema-validation', ...(existsSync(file) ? ['-f', file] : [])]
  const env = { KUBECONFIG: plane.kubeconfig }
  return async (verb, ...flags) => succeeded(await run(tool('helm'), [verb, name, chart, ...common, ...flags], { env }))
}

function reviewOf(object: ValueMap, oldObject?: ValueMap): string {
  const request = {
    uid: 'bench',
    kind: { group: '', version: 'v1', kind: SECRET.kind },
    namespace: NAMESPACE,
    name: textAt(object, 'metadata', 'name'),
    operation: oldObject ? 'UPDATE' : 'CREATE',
    userInfo: { username: 'tenant' },
    object,
    oldObject,
  }
  return JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request })
}

async function admits(gate: Server, body: string): Promise<boolean> {
  const { allowed, status } = await review(gate.url, 'validate', body)
  if (!allowed && status?.code !== 403) throw new Error(`The gate reached no verdict: ${status?.message ?? ''}`)
  return allowed
}

async function cpuOfReview(gate: Server, body: string): Promise<number> {
  const pid = gate.process.pid ?? 0
  const before = cpuMilliseconds(pid)
  for (let i = 0; i < REVIEWS_PER_ROUND; i++) await admits(gate, body)
  return (cpuMilliseconds(pid) - before) / REVIEWS_PER_ROUND
}

async function cpuOfTemplate(helm: Helm): Promise<number> {
  const before = ownAndChildrenCpuMilliseconds().children
  await helm('template', '--kube-version=1.34.0')
  return ownAndChildrenCpuMilliseconds().children - before
}
