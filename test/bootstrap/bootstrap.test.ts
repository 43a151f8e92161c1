// A simulation of an RKE2 server's first boot: a real API server and both processes, with this file playing the
// deploy controller (sorted order, client-side three-way patches, retries, the supervisor user) and the kubelet.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { parse, stringify } from 'yaml'
import { HELM_CHART, HELM_CHART_CONFIG } from '../../src/adapters/k3s/resources.ts'
import { OWNER_GVK } from '../../src/adapters/rancher/resources.ts'
import { diagnose } from '../../src/doctor/doctor.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { WEBHOOK_CONFIGURATIONS } from '../../src/webhook/certificates/ca-bundle.ts'
import { named, NAMESPACE } from '../chart/chart.ts'
import { getJson, startPod } from '../chart/pod.ts'
import { leavesNothing, remains, uninstall } from '../chart/uninstall.ts'
import { runCli } from '../support/cli.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { objectsIn } from '../support/crds.ts'
import { eventually } from '../support/eventually.ts'
import { freePort } from '../support/ports.ts'
import { succeeded } from '../support/process.ts'
import { needs } from '../support/tools.ts'
import { quoted } from '../support/troubleshooting.ts'

const BASE = { kubeProxyReplacement: true, k8sServiceHost: 'localhost', k8sServicePort: '6443' }
const CILIUM = 'rke2-cilium'
const EXAMPLE = packagePath('policies', 'examples', 'cilium.yaml')

const policy = (spec) =>
  stringify({
    apiVersion: 'valuesguard.dev/v1alpha1',
    kind: 'ValuesPolicy',
    metadata: { name: 'cilium' },
    spec: { match: [{ charts: [CILIUM] }], ...spec },
  })

function packaged(kind, name, spec) {
  const metadata = { namespace: 'kube-system', name, annotations: { [OWNER_GVK]: 'k3s.cattle.io/v1, Kind=Addon' } }
  return stringify({ apiVersion: 'helm.cattle.io/v1', kind, metadata, spec })
}

const CHART = { bootstrap: true, chartContent: 'H4sIAAAA', set: { 'global.clusterCIDR': '10.42.0.0/16' } }
const NODE_FILES = {
  // k3s has packaged files that sort this early.
  'ccm.yaml': packaged('HelmChart', 'ccm', CHART),
  'rke2-cilium-config.yaml': packaged('HelmChartConfig', CILIUM, {
    valuesContent: '# ours\nhubble:\n  enabled: true\n',
  }),
  'rke2-cilium.yaml': packaged('HelmChart', CILIUM, CHART),
}

t.test(
  'a first boot never stores Cilium without the base, completes, and survives a restart',
  needsControlPlane('helm'),
  async (t) => {
    const plane = await ControlPlane.start({ crds: [] })
    t.teardown(() => plane.stop())
    const manifests = join(plane.folder, 'manifests')
    const ports = `webhook.port=${await freePort()},controller.port=${await freePort()}`
    async function bake(spec) {
      const path = join(plane.folder, 'policy.yaml')
      writeFileSync(path, policy(spec))
      succeeded(await runCli(['bootstrap', '-p', path, '--output-dir', manifests, '--set', ports]))
    }
    /** Applies every file, and gives the errors by file. */
    async function pass(skip = /^$/) {
      const errors = {}
      for (const name of readdirSync(manifests)
        .sort()
        .filter((name) => !skip.test(name))) {
        const { status, stderr } = await plane.kubectl(['apply', '--filename', join(manifests, name)], {
          as: 'supervisor',
        })
        if (status !== 0) errors[name] = stderr
      }
      return errors
    }
    const start = (workload) => startPod(t, plane, NAMESPACE, workload)
    const stored = (resource) => plane.client.get(resource, 'kube-system', CILIUM)

    await bake({ enforce: BASE, defaults: { operator: { replicas: 1 } }, lock: ['ipam'] })
    for (const [name, content] of Object.entries(NODE_FILES)) writeFileSync(join(manifests, name), content)

    // The worst order: our CRDs fail to apply at first, and the HelmChart CRDs come after our files.
    const ourCrds = /-crds/
    t.same(Object.keys(await pass(ourCrds)), Object.keys(NODE_FILES), 'our files apply before any CRD exists')
    await plane.installCrds('k3s')
    const { resourceVersion } = (await plane.client.pages(HELM_CHART).next()).value
    const refusals = await pass(ourCrds)
    for (const name of Object.keys(NODE_FILES))
      t.match(refusals[name], quoted('releases.valuesguard.dev'), `${name} has to wait`)

    let [webhook] = await Promise.all([
      start('daemonset/valuesguard-webhook'),
      eventually('the charts are admitted', async () => Object.keys(await pass(/^00-/)).length === 0),
    ])
    t.same(await pass(), {}, 'the boot completes')
    const controller = await start('deployment/valuesguard-controller')
    const annotations = { 'helmcharts.cattle.io/managed-by': 'helm-controller' }
    await plane.client.patch(HELM_CHART, 'kube-system', CILIUM, {
      metadata: { annotations, finalizers: ['wrangler.cattle.io/on-helm-chart-remove'] },
    })
    const [chart, config] = await Promise.all([HELM_CHART, HELM_CHART_CONFIG].map(stored))
    t.same(parse(chart.spec.valuesContent), { ...BASE, operator: { replicas: 1 } })
    t.same(parse(config.spec.valuesContent), { ...BASE, hubble: { enabled: true } })

    const versions = async () => {
      const kinds =
        'helmcharts,helmchartconfigs,daemonsets,deployments,validatingwebhookconfigurations,mutatingwebhookconfigurations'
      const { items } = await getJson(plane, `${kinds},secrets`, '--all-namespaces')
      return items.map(({ kind, metadata }) => `${kind}/${metadata.name}@${metadata.resourceVersion}`)
    }
    const before = await versions()
    await webhook.process.stop()
    await pass()
    t.same(await versions(), before, 'a restart changes nothing while the webhook is down')
    webhook = await start('daemonset/valuesguard-webhook')
    t.same(await pass(), {})
    t.same(await versions(), before, 'nor once it is back')

    // A JSON merge patch replaces the list of entries whole, and caBundle goes with it.
    async function dropCaBundle() {
      for (const { kind, webhooks } of objectsIn(
        readFileSync(join(manifests, '00-valuesguard-1-webhooks.yaml'), 'utf8'),
      )) {
        const resource = WEBHOOK_CONFIGURATIONS.find((one) => one.kind === kind)
        await plane.client.patch(resource, '', 'valuesguard', { webhooks })
      }
    }
    const rewrite = () =>
      plane.client.patch(
        HELM_CHART,
        'kube-system',
        CILIUM,
        { spec: { valuesContent: 'debug: true' } },
        { dryRun: true },
      )
    // Without this binding the webhook cannot mend it, which holds the gap open.
    succeeded(await plane.kubectl(['delete', 'clusterrolebinding', 'valuesguard-webhook']))
    const refusal = await eventually('a change is refused', async () => {
      await dropCaBundle()
      return rewrite().then(() => false, String)
    })
    t.match(refusal, quoted('x509'), 'without caBundle, a change is refused')
    t.same(await pass(/^(?!.*-access)/), {})
    const restored = await eventually('the running webhook restores caBundle', rewrite)
    t.has(parse(restored.spec.valuesContent), BASE)

    await bake({ enforce: { ...BASE, mtu: 1400 } })
    t.same(await pass(), {})
    await Promise.all([webhook.process.stop(), controller.process.stop('SIGTERM')])
    const pods = await Promise.all([start('daemonset/valuesguard-webhook'), start('deployment/valuesguard-controller')])
    const updated = await eventually('new files reach the stored chart', async () => {
      const object = await stored(HELM_CHART)
      return parse(object.spec.valuesContent).mtu && object
    })
    t.same(parse(updated.spec.valuesContent), { ...BASE, mtu: 1400 })

    const history = { namespace: 'kube-system', fieldSelector: `metadata.name=${CILIUM}`, resourceVersion, seconds: 60 }
    for await (const { type, object } of plane.client.watch(HELM_CHART, {
      ...history,
      signal: AbortSignal.timeout(60_000),
    })) {
      t.has(parse(object.spec.valuesContent), BASE, `every stored version has the base: ${type}`)
      if (object.metadata.resourceVersion === updated.metadata.resourceVersion) break
    }

    await eventually('doctor finds it healthy', async () => {
      const { healthy, checks } = await diagnose({ kubeconfig: plane.kubeconfig, timeout: 60 })
      if (!healthy) throw new Error(JSON.stringify(checks.flatMap(({ problems }) => problems)))
      return true
    })

    await plane.installCrds('openreports')
    t.ok((await remains(plane)).includes('ClusterRole/valuesguard-webhook'))
    await Promise.all(pods.map(({ process }) => process.stop()))
    await uninstall(plane, 'bootstrap.md', plane.folder)
    await leavesNothing(t, plane)
  },
)

const withHelm = needs('helm')

t.test('the pods need no CNI, kube-proxy, cluster DNS or pull, and mount the policies', withHelm, async (t) => {
  const image = `registry.example.com:5000/tools/guard:1.0@sha256:${'0'.repeat(64)}`
  const { stdout, stderr } = await runCli(['bootstrap', '-p', EXAMPLE, '--image', image])
  const objects = objectsIn(stdout)
  t.match(stderr, image)
  t.equal(objects[0].kind, 'ValidatingWebhookConfiguration')
  t.equal(objects.filter(({ kind }) => kind === 'CustomResourceDefinition').length, 5, 'each CRD once')
  for (const entry of objects.flatMap(({ webhooks = [] }) => webhooks)) {
    t.match(entry.clientConfig.url, 'https://127.0.0.1:9643/')
  }
  for (const kind of ['DaemonSet', 'Deployment']) {
    const { spec } = named(objects, kind).spec.template
    t.has(spec, { hostNetwork: true, dnsPolicy: 'Default', volumes: [{ configMap: { name: 'valuesguard-policies' } }] })
    t.has(spec.containers[0], { image, imagePullPolicy: 'IfNotPresent' })
    const env = Object.fromEntries(spec.containers[0].env.map(({ name, value }) => [name, value]))
    t.has(env, { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: '6443' })
    t.ok(
      spec.tolerations.some(({ key, effect = 'NoSchedule' }) => !key && effect === 'NoSchedule'),
      'a node that is not ready',
    )
  }
  t.same(objectsIn(named(objects, 'ConfigMap').data['policies.yaml']), objectsIn(readFileSync(EXAMPLE, 'utf8')))
})

t.test("the manual's command writes the files that it lists, the same each time", withHelm, async (t) => {
  const manual = readFileSync(packagePath('docs', 'bootstrap.md'), 'utf8')
  const args = /^valuesguard (bootstrap .*) manifests$/m.exec(manual)[1].split(' ')
  const folder = t.testdir()
  const written = async (name) => {
    succeeded(await runCli([...args, join(folder, name)], { cwd: packagePath() }))
    return Object.fromEntries(
      readdirSync(join(folder, name))
        .sort()
        .map((file) => [file, readFileSync(join(folder, name, file), 'utf8')]),
    )
  }
  const files = await written('one')
  t.same(Object.keys(files), manual.match(/(?<=`)00-valuesguard-\d-\w+\.yaml/g))
  t.same(await written('two'), files)
})

t.test(
  'chart values apply, a mirror of Pods switches their entry on, and kube-system is not claimed',
  withHelm,
  async (t) => {
    const spec = { mirrors: [{ from: '*', to: 'registry.example.com/{registry}' }], pods: { namespaceSelector: {} } }
    const mirror = stringify({
      apiVersion: 'valuesguard.dev/v1alpha1',
      kind: 'RegistryMirror',
      metadata: { name: 'all' },
      spec,
    })
    const cwd = t.testdir({
      'mirror.yaml': mirror,
      'values.yaml': '\uFEFFlogLevel: warn\r\nwebhook:\r\n  port: 9000\r\n',
    })
    const args = ['-p', 'mirror.yaml', '-f', 'values.yaml', '--set', 'logLevel=debug', '-n', 'kube-system']
    const objects = objectsIn(succeeded(await runCli(['bootstrap', ...args], { cwd })))
    const { args: served } = named(objects, 'DaemonSet').spec.template.spec.containers[0]
    for (const arg of ['--port=9000', '--log-level=debug', '--namespace=kube-system']) t.ok(served.includes(arg), arg)
    t.ok(named(objects, 'MutatingWebhookConfiguration').webhooks.some(({ name }) => name === 'pods.valuesguard.dev'))
    t.notOk(named(objects, 'Namespace'))
  },
)

t.test('a variable that could hold a packaged chart back is a warning', withHelm, async (t) => {
  const vars = {
    api: { configMap: { namespace: 'valuesguard', name: 'cluster', key: 'host' } },
    zone: { namespaceLabel: 'zone' },
  }
  const spec = { vars, enforce: { k8sServiceHost: '{api}', zone: '{zone}' } }
  const cwd = t.testdir({ 'deny.yaml': policy(spec), 'warn.yaml': policy({ ...spec, action: 'Warn' }) })
  const { status, stderr } = await runCli(['bootstrap', '-p', 'deny.yaml'], { cwd })
  t.equal(status, 0)
  t.match(stderr, /^warning: deny\.yaml:\d+: .* until ConfigMap valuesguard\/cluster has the key host$/m)
  t.match(stderr, /^warning: deny\.yaml:\d+: .* until its namespace has the label zone$/m)
  t.notMatch((await runCli(['bootstrap', '-p', 'warn.yaml'], { cwd })).stderr, 'warning')
})

t.test('a base that is not sealed is a warning', withHelm, async (t) => {
  const spec = { enforce: { a: 1 } }
  const cwd = t.testdir({ 'open.yaml': policy(spec), 'sealed.yaml': policy({ ...spec, sealed: true }) })
  const [open, sealed] = await Promise.all(
    ['open.yaml', 'sealed.yaml'].map((file) => runCli(['bootstrap', '-p', file], { cwd })),
  )
  t.match(open, { status: 0, stderr: /^warning: open\.yaml:\d+: a cluster's owner can undo .* set sealed: true/m })
  t.equal(sealed.status, 0)
  t.notMatch(sealed.stderr, 'warning')
})

t.test('input that would break a boot is refused with its cause, and nothing is written', withHelm, async (t) => {
  const cwd = t.testdir({
    'broken.yaml': policy({ lock: ['a[b'] }),
    'huge.yaml': [1, 2, 3]
      .map((n) => policy({ enforce: { text: 'x'.repeat(400_000) } }).replace('name: cilium', `name: p${n}`))
      .join('---\n'),
    'values.yaml': 'a: 1\nb: [\n',
  })
  mkdirSync(join(cwd, 'empty'))
  const cases = [
    [[], /required option/],
    [['-p', 'broken.yaml'], /broken\.yaml:\d+: .*lock/],
    [['-p', 'empty'], /holds no ValuesPolicy/],
    [['-p', 'huge.yaml'], /ConfigMap holds at most/],
    [['-p', EXAMPLE, '--image', 'No Image'], /--image/],
    [['-p', EXAMPLE, '-f', 'values.yaml'], /values\.yaml:\d+/],
    [['-p', EXAMPLE, '--set', 'readsecrets=true'], /readsecrets/],
    [['-p', EXAMPLE, '--set', 'certificates.mode=certManager'], /certificates\.mode/],
    [['-p', EXAMPLE, '--set', 'webhook.enabled=false'], /webhook\.enabled/],
    [['-p', EXAMPLE, '--set', 'watchNamespaces={apps}'], /must include kube-system/],
  ]
  for (const [args, message] of cases) {
    const result = await runCli(['bootstrap', '--output-dir', 'out', ...args], { cwd })
    t.match(result, { status: 2, stderr: message })
    t.notMatch(result.stderr, /^\s+at .*:\d+:\d+/m, 'no stack trace')
  }
  t.notOk(readdirSync(cwd).includes('out'))
})
