// The library against the real charts: what it writes takes effect, and what it refuses would have done harm.
import t from 'tap'
import {
  chartPath,
  check,
  containersOf,
  helmRelease,
  libraryPath,
  needsCharts,
  template,
} from '../policy/real-charts.ts'
import { runCli } from '../support/cli.ts'

const TENANT = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', labels: { tenant: 'blue' } } }

async function outcome(policy, chart, values) {
  const [release] = await check(libraryPath(policy), [TENANT, helmRelease(chart, values)])
  const objects = await template(chart, release.values)
  return { allowed: release.allowed, objects, text: JSON.stringify(objects) }
}

/** Each route is refused, and shows in the manifests where the admitted base does not. */
async function refusesRoutes(t, policy, chart, routes) {
  const base = await outcome(policy, chart, {})
  t.ok(base.allowed, chart)
  for (const [values, harm] of routes) {
    const { allowed, text } = await outcome(policy, chart, values)
    t.same([allowed, text.includes(harm), base.text.includes(harm)], [false, true, false], JSON.stringify(values))
  }
  return base
}

t.test('Cilium replaces kube-proxy, and the other ways to that option are refused', needsCharts, async (t) => {
  const mount = { name: 'mine', mountPath: '/tmp/cilium/config-map/kube-proxy-replacement' }
  for (const chart of ['cilium', 'rke2-cilium']) {
    const { text } = await refusesRoutes(t, 'cilium-without-kube-proxy', chart, [
      [{ kubeProxyReplacement: false }, '"kube-proxy-replacement":"false"'],
      [{ extraConfig: { 'kube-proxy-replacement': 'false' } }, '"kube-proxy-replacement":"false"'],
      [{ extraArgs: ['--kube-proxy-replacement=false'] }, '--kube-proxy-replacement=false'],
      [{ extraEnv: [{ name: 'CILIUM_KUBE_PROXY_REPLACEMENT', value: 'false' }] }, 'CILIUM_KUBE_PROXY_REPLACEMENT'],
      [{ extraVolumeMounts: [mount] }, mount.mountPath],
      [{ daemon: { configSources: 'config-map:mine' } }, '"name":"mine"'],
    ])
    t.match(text, '"kube-proxy-replacement":"true"')
    t.equal(text.includes('{"name":"KUBERNETES_SERVICE_HOST","value":"localhost"}'), chart === 'rke2-cilium')
  }
})

t.test('every way to snippets through the values of ingress-nginx is refused', needsCharts, async (t) => {
  const on = '"allow-snippet-annotations":"true"'
  for (const chart of ['ingress-nginx', 'rke2-ingress-nginx']) {
    const routes = [
      [{ allowSnippetAnnotations: true }, on],
      [{ config: { 'allow-snippet-annotations': true } }, on],
      [{ config: { 'a: b\nallow-snippet-annotations': true } }, on],
      [{ config: { 'http-snippet': 'x' } }, '"http-snippet"'],
      [{ configMapNamespace: 'mine' }, '--configmap=mine/'],
      [{ extraArgs: { configmap: 'mine/x' } }, '--configmap=mine/'],
      [{ enableAnnotationValidations: false }, '--enable-annotation-validation=false'],
      [{ customTemplate: { configMapName: 'mine', configMapKey: 'x' } }, '/etc/nginx/template'],
    ]
    await refusesRoutes(
      t,
      'ingress-nginx-without-snippets',
      chart,
      routes.map(([controller, harm]) => [{ controller }, harm]),
    )
  }
})

t.test("the paths that a chart's policy names are in the chart", needsCharts, async (t) => {
  for (const [policy, chart] of [
    ['cilium-without-kube-proxy', 'cilium'],
    ['cilium-without-kube-proxy', 'rke2-cilium'],
    ['ingress-nginx-without-snippets', 'ingress-nginx'],
    ['ingress-nginx-without-snippets', 'rke2-ingress-nginx'],
  ]) {
    const { status, stdout, stderr } = await runCli(['check', '-p', libraryPath(policy), '--chart', chartPath(chart)])
    t.equal(status, 0, stdout + stderr)
    t.notMatch(stdout + stderr, /warning/)
  }
})

t.test('host access and template code are refused', needsCharts, async (t) => {
  await refusesRoutes(t, 'no-host-access', 'podinfo', [
    [{ securityContext: { privileged: true } }, '"privileged":true'],
    [{ service: { hostPort: 80 } }, '"hostPort":80'],
  ])
  await refusesRoutes(t, 'no-template-code', 'ingress-nginx', [
    [{ controller: { config: { a: '{{ add 40 2 }}' } } }, '"a":"42"'],
  ])
})

t.test("hardening app-template keeps a controller's own container options", needsCharts, async (t) => {
  const defaultContainerOptions = { securityContext: { runAsUser: 1000 }, resources: { requests: { cpu: '2' } } }
  const containers = { app: { image: { repository: 'example.com/web', tag: '1' } } }
  const { objects } = await outcome('hardened-app-template', 'app-template', {
    controllers: { web: { defaultContainerOptions, containers } },
  })
  const [{ securityContext, resources }] = containersOf(objects)
  t.same(securityContext, { runAsUser: 1000, allowPrivilegeEscalation: false, privileged: false })
  t.same(resources, { requests: { cpu: '2', memory: '16Mi' } })
})

t.test("the mirror moves podinfo's own images", needsCharts, async (t) => {
  const { allowed, objects } = await outcome('air-gap-mirror', 'podinfo', { redis: { enabled: true } })
  t.ok(allowed)
  t.same(
    containersOf(objects)
      .map((container) => container.image.split(':')[0])
      .sort(),
    ['registry.example.com/docker.io/library/redis', 'registry.example.com/ghcr.io/stefanprodan/podinfo'],
  )
})

t.test('a line break in a string renders a field of its own, and is refused', needsCharts, async (t) => {
  await refusesRoutes(t, 'single-line-strings', 'podinfo', [
    [{ priorityClassName: 'low\n      hostNetwork: true' }, '"hostNetwork":true'],
    [
      { image: { tag: '1"\n          securityContext: {privileged: true}\n          workingDir: "/' } },
      '"privileged":true',
    ],
  ])
})

t.test('resources past a cap, or a limit below its request, are refused', needsCharts, async (t) => {
  await refusesRoutes(t, 'resource-caps', 'podinfo', [
    [{ resources: { limits: { memory: '5G' } } }, '"memory":"5G"'],
    [{ resources: { requests: { cpu: 3 } } }, '"cpu":3'],
  ])
  await refusesRoutes(t, 'limits-cover-requests', 'podinfo', [
    [{ resources: { requests: { memory: '1Gi' }, limits: { memory: '1G' } } }, '"limits":{"memory":"1G"}'],
  ])
})

t.test('an ingress is admitted only with TLS', needsCharts, async (t) => {
  for (const tls of [[], [{ secretName: 'web', hosts: ['podinfo.local'] }]]) {
    const { allowed, objects } = await outcome('ingress-tls', 'podinfo', { ingress: { enabled: true, tls } })
    const { spec } = objects.find(({ kind }) => kind === 'Ingress')
    t.same([allowed, 'tls' in spec], [tls.length > 0, tls.length > 0])
  }
})

t.test('a password that reaches the chart in plain text is refused', needsCharts, async (t) => {
  const encoded = Buffer.from('open-sesame').toString('base64')
  await refusesRoutes(t, 'no-plain-text-secrets', 'postgresql', [
    [{ auth: { postgresPassword: 'open-sesame' } }, encoded],
    [{ global: { postgresql: { auth: { username: 'shop', password: 'open-sesame' } } } }, encoded],
  ])
})

t.test("each way to change a claim's storage class is refused", needsCharts, async (t) => {
  for (const valuesWith of [
    (storageClass) => ({ primary: { persistence: { storageClass } } }),
    (storageClass) => ({ global: { storageClass } }),
    (defaultStorageClass) => ({ global: { defaultStorageClass } }),
  ]) {
    const { allowed, text } = await outcome('immutable-storage-class', 'postgresql', valuesWith('slow'))
    t.same([allowed, text.includes('"storageClassName":"slow"')], [true, true])
    const base = t.testdir({ 'base.json': JSON.stringify(helmRelease('postgresql', valuesWith('fast'))) })
    const objects = [TENANT, helmRelease('postgresql', valuesWith('slow'))]
    const [changed] = await check(libraryPath('immutable-storage-class'), objects, ['--base', base])
    t.match(changed, { allowed: false, findings: [{ rule: 'immutable' }] })
  }
})
