// The release gate under the chart's own entries and rights, with real Helm, a controller and a renderer.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { parse, stringify } from 'yaml'
import { EVENT, SECRET } from '../../src/kube/resources.ts'
import { render } from '../chart/chart.ts'
import { setStage } from '../controller/stage.ts'
import { packChart } from '../support/chart-repository.ts'
import { runCli } from '../support/cli.ts'
import { needsControlPlane } from '../support/control-plane.ts'
import { eventually } from '../support/eventually.ts'
import { run, succeeded } from '../support/process.ts'
import { startRenderer } from '../support/renderer.ts'
import { tool } from '../support/tools.ts'
import { call, configurationsFor } from '../support/webhook.ts'
import { ours } from './fixtures.ts'
import { packed, pod, record } from './records.ts'

const PASSWORD = 'hunter2-of-the-team'
const GATE = { readSecrets: true, releaseGate: { enabled: true } }
const TENANT = { rendered: { podSecurity: 'baseline' }, lock: ['debug'] }

const ARCHIVE = packChart({
  'Chart.yaml': stringify({ apiVersion: 'v2', name: 'shop', version: '1.0.0' }),
  'values.yaml': stringify({ image: { repository: 'quay.io/acme/shop' }, onHost: false }),
  'templates/all.yaml': `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      hostPID: {{ .Values.onHost }}
      containers: [{name: shop, image: "{{ .Values.image.repository }}:1"}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}-hook, annotations: {helm.sh/hook: pre-install}}
data: {password: {{ .Values.password | quote }}}
`,
})

const configurations = (objects) =>
  objects
    .filter(({ kind }) => kind.endsWith('WebhookConfiguration'))
    .map((object) => stringify(object))
    .join('---\n')

async function underTheChart(plane) {
  const objects = await render(GATE, { release: 'valuesguard' })
  await plane.createNamespace('valuesguard')
  await plane.apply(objects.filter(({ kind }) => /Role|ServiceAccount/.test(kind)))
  const kubeconfig = await plane.serviceAccountKubeconfig('valuesguard', 'valuesguard-webhook')
  return { kubeconfig, args: ['--release-gate'], manifests: configurations(objects) }
}

t.setTimeout(900_000)
void t.test('the release gate', { ...needsControlPlane('helm'), timeout: 900_000 }, async (t) => {
  const [stage, renderer] = await Promise.all([
    setStage(t, { crds: ['valuesguard', 'flux', 'k3s', 'openreports'], webhookOptions: underTheChart }),
    startRenderer(t, { flags: ['--helm-seconds', '120'] }),
  ])
  const { plane, folder, webhook } = stage
  const chart = join(folder, 'shop-1.0.0.tgz')
  writeFileSync(chart, ARCHIVE)
  const helmOf =
    (program, driver = 'secret') =>
    (command) =>
      run(program, [...command.split(' '), '--kubeconfig', plane.kubeconfig], { env: { HELM_DRIVER: driver } })
  const helm = helmOf(tool('helm'))
  const namesLike = async (name) =>
    succeeded(await plane.kubectl(['get', 'deploy,cm,secret', '-o', 'name']))
      .split('\n')
      .filter((line) => line.includes(name))
  const specOf = async (name) =>
    JSON.parse(succeeded(await plane.kubectl(['get', 'deploy', name, '-o', 'json']))).spec.template.spec
  const eventOn = (name, reason) =>
    eventually(`${name} has the Event ${reason}`, async () => {
      const fieldSelector = `involvedObject.name=${name},reason=${reason}`
      return (await stage.list(EVENT, { namespace: 'default', fieldSelector }))[0]
    })

  const helms = { four: helm, configmap: helmOf(tool('helm'), 'configmap') }
  if (process.env.HELM3) helms.three = helmOf(process.env.HELM3)
  for (const [name, helm] of Object.entries(helms))
    succeeded(await helm(`install old-${name} ${chart} --set onHost=true`))
  await stage.setPolicy('tenant', TENANT)

  for (const [name, helm] of Object.entries(helms)) {
    await t.test(`Helm: ${name}`, async (t) => {
      const refused = await helm(`install new-${name} ${chart} --set onHost=true,password=${PASSWORD}`)
      t.match(refused, { status: 1, stderr: `Deployment/new-${name} breaks the baseline Pod Security level` })
      t.notMatch(refused.stderr, PASSWORD)
      t.same(await namesLike(`new-${name}`), [], 'nothing is applied, not even a hook')
      t.match(await helm(`install new-${name} ${chart} --set password=${PASSWORD}`), { status: 0 })
      t.match(await helm(`upgrade new-${name} ${chart} --set debug=${PASSWORD}`), {
        status: 1,
        stderr: 'debug is locked',
      })

      const old = `old-${name}`
      t.match(await helm(`upgrade ${old} ${chart} --set onHost=true,more=1`), {
        status: 0,
        stderr: 'It was there before',
      })
      t.match(await helm(`upgrade ${old} ${chart} --set onHost=false`), { status: 0 })
      t.match(await helm(`upgrade ${old} ${chart} --set onHost=true`), { status: 1 }, 'once mended, it stays so')
      t.match(await helm(`rollback ${old} 1`), { status: 0, stderr: 'A rollback is never held' })
      t.match(await helm(`uninstall ${old}`), { status: 0 })
    })
  }

  await t.test('records that Helm did not write', async (t) => {
    const refusal = (object) => stage.refusal(object)
    const stored = record({ name: 'forged', status: 'deployed', manifest: pod() })
    t.equal(await refusal(stored), undefined)
    const changed = record({ name: 'forged', status: 'deployed', manifest: pod({ hostPID: true }) })
    t.match(await refusal(changed), 'hostPID', 'an update of the manifest')
    t.match(await refusal({ ...changed, type: 'Opaque', metadata: { ...changed.metadata, name: 'any' } }), 'hostPID')
    t.match(await refusal({ ...stored, data: { release: packed(Buffer.alloc(2 ** 26)) } }), 'limit of 32 MiB')
    const large = record({
      name: 'large',
      version: 2,
      manifest: `${pod({ hostPID: true })}\n${'# filler\n'.repeat(9999)}`,
    })
    t.match(await refusal(large), 'hostPID')
    t.match((await call(`${webhook.url}/metrics`)).body, 'valuesguard_heavy_reviews_total 2\n', 'on the worker thread')
    await plane.client.delete(SECRET, 'default', stored.metadata.name)
  })

  await t.test('an air gap: refused, learnt, re-admitted, installed', async (t) => {
    const mirrors = [{ from: '*', to: 'mirror.example/{registry}' }]
    await stage.apply(ours('RegistryMirror', 'site', { learn: true, action: 'Deny', mirrors }))
    const owner = {
      apiVersion: 'helm.cattle.io/v1',
      kind: 'HelmChart',
      metadata: { name: 'gap', namespace: 'default' },
      spec: { chartContent: ARCHIVE.toString('base64') },
    }
    await eventually('the webhook has the mirror', () =>
      stage.refusal(record({ name: 'probe', manifest: pod() }), { dryRun: true }),
    )
    await stage.apply(owner)
    const file = join(folder, 'values.yaml')
    /** What the Job of k3s does. */
    const install = async (more = '') => {
      writeFileSync(file, (await stage.get(owner)).spec.valuesContent ?? '')
      return helm(`install gap ${chart} -f ${file}${more}`)
    }
    t.match(await install(), { status: 1, stderr: /HelmChart default\/gap breaks[^]*still being learnt/ })
    t.same(await namesLike('gap'), [])
    t.match((await eventOn('gap', 'WriteRefused')).message, 'still being learnt')

    const controller = (await stage.install('valuesguard', GATE))('--renderer', renderer.socket)
    await eventually('it is re-admitted', async () => (await stage.get(owner)).spec.valuesContent, 180)
    await controller.process.stop()
    t.match(await install(' --set onHost=true'), { status: 1 }, 'a first install is held')
    t.match(await install(), { status: 0 })
    t.equal((await specOf('gap')).containers[0].image, 'mirror.example/quay.io/acme/shop:1')

    succeeded(await helm('uninstall gap'))
    await eventOn('gap', 'ReleaseUninstalled')
    t.match(await install(' --set onHost=true'), { status: 0, stderr: 'A reinstall is never held' })
  })

  await t.test('`valuesguard values` gives plain Helm what the gate asks for', async (t) => {
    await stage.setPolicy('base', { match: [{ kinds: ['Helm'] }], enforce: { tier: 'gold' }, defaults: { size: 1 } })
    const release = { kind: 'Helm', name: 'plain' }
    await stage.apply(ours('ValuesOverlay', 'extra', { release, values: { zone: 'b' } }, { namespace: 'default' }))
    const [mine, all] = [join(folder, 'mine.yaml'), join(folder, 'all.yaml')]
    writeFileSync(mine, '\uFEFFsize: 2\r\n')
    t.match(await helm(`install plain ${chart} -f ${mine}`), { status: 1, stderr: 'tier is enforced as' })
    const printed = await runCli(['values', 'plain', '--chart', chart, '-f', mine, '--kubeconfig', plane.kubeconfig])
    const image = { repository: 'mirror.example/quay.io/acme/shop' }
    t.same(parse(succeeded(printed)), { size: 2, zone: 'b', tier: 'gold', image })
    writeFileSync(all, printed.stdout)
    t.match(await helm(`install plain ${chart} -f ${all}`), { status: 0 })
  })

  await t.test('while the webhook is down', async (t) => {
    t.notMatch(webhook.process.stdout + webhook.process.stderr, PASSWORD)
    await webhook.stop()
    for (const [name, helm] of Object.entries(helms))
      t.match(await helm(`upgrade new-${name} ${chart} --set onHost=true`), { status: 0 }, `${name} is unaffected`)

    const closed = await render(
      { ...GATE, releaseGate: { enabled: true, failurePolicy: 'Fail' } },
      { release: 'valuesguard' },
    )
    const validating = configurationsFor(webhook.url, configurations(closed)).find(({ kind }) => kind.startsWith('Val'))
    succeeded(await plane.kubectl(['replace', '-f', '-'], { input: validating }))
    await eventually('the gate is closed', () => stage.refusal(record({ name: 'probe' }), { dryRun: true }))
    t.match(await helm(`upgrade new-four ${chart}`), { status: 1, stderr: 'failed calling webhook' })
    t.match(await helm('rollback new-four 1'), { status: 0 })
    t.match(await helm('uninstall new-four'), { status: 0 })
    t.equal(await stage.refusal(record({ name: 'valuesguard' })), undefined, 'we can be repaired')
  })
})
