// One cluster's life with the chart: a real `helm install`, both processes under the chart's tokens and arguments,
// an upgrade, an outage and an uninstall. Each case starts where the last one ended.
import { readFileSync } from 'node:fs'
import t from 'tap'
import { parse } from 'yaml'
import { APPLICATION } from '../../src/adapters/argo-cd/resources.ts'
import { HELM_RELEASE } from '../../src/adapters/flux/resources.ts'
import { HELM_CHART } from '../../src/adapters/k3s/resources.ts'
import { PROJECT_HELM_CHART } from '../../src/adapters/rancher/resources.ts'
import { Renderer } from '../../src/charts/renderer/client.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { CONFIG_MAP, SECRET } from '../../src/kube/resources.ts'
import { issue } from '../../src/webhook/certificates/issue.ts'
import { archive } from '../charts/hostile.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { RELEASE_CRDS } from '../support/crds.ts'
import { eventually } from '../support/eventually.ts'
import { freePort } from '../support/ports.ts'
import { run, succeeded } from '../support/process.ts'
import { tool } from '../support/tools.ts'
import { call } from '../support/webhook.ts'
import { reviewOf } from '../webhook/fixtures.ts'
import { pod, record } from '../webhook/records.ts'
import { helm, NAMESPACE } from './chart.ts'
import { getJson, startPod } from './pod.ts'

const options = needsControlPlane('helm')
const plane = options.skip ? undefined : await ControlPlane.start({ crds: [...RELEASE_CRDS, 'openreports'] })
t.teardown(() => plane?.stop())
const file = t

function policy(name, enforce) {
  return { kind: 'ValuesPolicy', metadata: { name }, spec: { enforce, lock: ['hostNetwork'], protect: true } }
}

function helmRelease(namespace, name, spec = {}, metadata = {}) {
  const chart = { spec: { chart: 'web', sourceRef: { kind: 'HelmRepository', name: 'charts' } } }
  return { metadata: { namespace, name, ...metadata }, spec: { interval: '1h', chart, ...spec } }
}

const valuesOf = async (namespace, name) => (await plane.client.get(HELM_RELEASE, namespace, name)).spec.values

/** The Service's port is the container's, since no kube-proxy translates it. */
async function ports() {
  const port = await freePort()
  return { webhook: { port, servicePort: port }, controller: { port: await freePort() } }
}

async function install(verb, values, { release = 'valuesguard', namespace = NAMESPACE } = {}) {
  const flags = ['--kubeconfig', plane.kubeconfig, ...(verb === 'install' ? ['--create-namespace'] : [])]
  return succeeded(await helm(verb, values, { release, namespace, flags }))
}

async function startWebhook(name = 'valuesguard', namespace = NAMESPACE) {
  const { clusterIP } = (await getJson(plane, 'service', name, '--namespace', namespace)).spec
  return startPod(file, plane, namespace, `deployment/${name}-webhook`, clusterIP)
}

function untilMutated(namespace) {
  return eventually('the API server calls the webhook', async () => {
    const probe = await plane.client.create(HELM_RELEASE, helmRelease(namespace, 'probe'), { dryRun: true })
    return probe.spec.values
  })
}

async function may(user, ...action) {
  return (await plane.kubectl(['auth', 'can-i', '--as', user, ...action])).stdout.trim() === 'yes'
}

const lacksNoRight = (t, { process }) => t.notMatch(process.stdout, /forbidden/i, 'no request was forbidden')

const values = { ...(await ports()), readSecrets: true, policies: [policy('base', { tier: 'one' })] }
values.controller.jobLogs = true
let webhook, controller

t.test('the chart installs with policies in its values while no pod serves', options, async (t) => {
  await plane.createNamespace('apps')
  await plane.client.create(HELM_RELEASE, helmRelease('apps', 'older', { values: { replicas: 2 } }))
  await plane.client.create(HELM_RELEASE, helmRelease('apps', 'violating', { values: { hostNetwork: true } }))
  t.match(await install('install', values), 'STATUS: deployed')
  t.same((await getJson(plane, 'valuespolicy', 'base')).spec, values.policies[0].spec)
  const early = () => plane.client.create(HELM_RELEASE, helmRelease('apps', 'early'), { dryRun: true })
  const refusal = await eventually('releases are refused', () => early().then(() => false, String))
  t.match(refusal, 'failed calling webhook "releases.valuesguard.dev"')
})

t.test('through its Service, the webhook writes base values and holds locks for every kind', options, async (t) => {
  webhook = await startWebhook()
  await untilMutated('apps')
  const source = (valuesObject) => ({
    repoURL: 'https://example.com',
    chart: 'web',
    targetRevision: '1.0.0',
    helm: { valuesObject },
  })
  const kinds = [
    [HELM_RELEASE, (values) => helmRelease('', '', { values }).spec, (spec) => spec.values],
    [
      HELM_CHART,
      (values) => ({ chart: 'web', valuesContent: JSON.stringify(values) }),
      (spec) => parse(spec.valuesContent),
    ],
    [PROJECT_HELM_CHART, (values) => ({ helmApiVersion: 'example.com/v1', values }), (spec) => spec.values],
    [
      APPLICATION,
      (values) => ({ project: 'default', destination: { namespace: 'apps' }, source: source(values) }),
      (spec) => spec.source.helm.valuesObject,
    ],
  ]
  for (const [resource, specWith, valuesIn] of kinds) {
    const create = (name, values) =>
      plane.client.create(resource, { metadata: { namespace: 'kube-system', name }, spec: specWith(values) })
    t.same(valuesIn((await create('web', { replicas: 2 })).spec), { replicas: 2, tier: 'one' }, resource.kind)
    await t.rejects(create('bad', { hostNetwork: true }), { message: /denied the request[^]*hostNetwork/ })
  }
})

t.test('the guard refuses a locked key in a ConfigMap or Secret that a release uses', options, async (t) => {
  const valuesFrom = ['ConfigMap', 'Secret'].map((kind) => ({ kind, name: 'extra', optional: true }))
  await plane.client.create(HELM_RELEASE, helmRelease('apps', 'layered', { valuesFrom }))
  for (const [resource, field] of [
    [CONFIG_MAP, 'data'],
    [SECRET, 'stringData'],
  ]) {
    const source = { metadata: { namespace: 'apps', name: 'extra' }, [field]: { 'values.yaml': 'hostNetwork: true' } }
    const write = () => plane.client.create(resource, source, { dryRun: true })
    t.match(await eventually('the guard refuses', () => write().then(() => false, String)), /layered[^]*hostNetwork/)
  }
  lacksNoRight(t, webhook)
})

t.test('the controller brings older releases in line, and reports', options, async (t) => {
  controller = await startPod(file, plane, NAMESPACE, 'deployment/valuesguard-controller')
  await eventually('the older release is re-admitted', async () => (await valuesOf('apps', 'older')).tier)
  t.same(await valuesOf('apps', 'older'), { replicas: 2, tier: 'one' })
  await plane.apply({
    apiVersion: 'valuesguard.dev/v1alpha1',
    kind: 'ValuesOverlay',
    metadata: { namespace: 'apps', name: 'more' },
    spec: { release: { kind: 'HelmRelease', name: 'older' }, values: { debug: true } },
  })
  await eventually('the overlay lands', async () => (await valuesOf('apps', 'older')).debug)
  for (const object of ['valuespolicy/base', 'valuesoverlay/more']) {
    await eventually(`${object} has a status`, async () => (await getJson(plane, object, '-n', 'apps')).status)
  }

  const binding = ['create', 'rolebinding', 'team', '--clusterrole', 'valuesguard-viewer', '--group', 'tenants']
  succeeded(await plane.kubectl([...binding, '--namespace', 'apps']))
  for (const kind of ['events', 'reports.openreports.io']) {
    const read = () => plane.kubectl(['get', kind, '--namespace', 'apps', '--output', 'json'], { as: 'tenant' })
    await eventually(`a team reads the violation in ${kind}`, async () => (await read()).stdout.includes('hostNetwork'))
  }
  lacksNoRight(t, controller)
})

t.test("the renderer answers on the socket that the controller's arguments name", options, async (t) => {
  const { spec } = (await getJson(plane, 'deployment/valuesguard-controller', '-n', NAMESPACE)).spec.template
  const socket = spec.containers[0].args.find((arg) => arg.startsWith('--renderer=')).split('=')[1]
  const chart = archive({ 'templates/pod.yaml': 'kind: Pod\nspec: {containers: [{image: quay.io/acme/app:1}]}' })
  t.match(await new Renderer(controller.root + socket).images(chart, {}, {}), [{ image: 'quay.io/acme/app:1' }])
})

t.test('the example alerts use metrics that the processes serve', options, async (t) => {
  const served = (await call(`${webhook.url}/metrics`)).body + (await (await fetch(`${controller.url}/metrics`)).text())
  const used = readFileSync(packagePath('deploy', 'alerts.yaml'), 'utf8').match(/valuesguard_\w+/g)
  for (const metric of used) t.ok(new RegExp(`^${metric}[ {]`, 'm').test(served), metric)
})

t.test('each process has its own rights and no more', options, async (t) => {
  const account = (name) => `system:serviceaccount:${NAMESPACE}:valuesguard-${name}`
  const refused = [
    ['webhook', 'patch', 'helmreleases.helm.toolkit.fluxcd.io', '-n', 'apps'],
    ['webhook', 'list', 'secrets', '-n', 'apps'],
    ['webhook', 'update', 'secrets/other', '-n', NAMESPACE],
    ['webhook', 'patch', 'validatingwebhookconfigurations/other'],
    ['controller', 'patch', 'validatingwebhookconfigurations/valuesguard'],
    ['webhook', 'create', 'chartprofiles'],
    ['controller', 'patch', 'valuespolicies'],
    ['controller', 'create', 'helmcharts.helm.cattle.io', '-n', 'apps'],
  ]
  t.ok(await may(account('controller'), 'patch', 'helmcharts.helm.cattle.io', '-n', 'apps'))
  for (const [name, ...action] of refused) t.notOk(await may(account(name), ...action), `${name} ${action.join(' ')}`)
})

t.test('an upgrade leaves caBundle alone and rolls a changed policy out', options, async (t) => {
  const configuration = () => getJson(plane, 'validatingwebhookconfiguration', 'valuesguard')
  const before = await configuration()
  await install('upgrade', { ...values, policies: [policy('base', { tier: 'two' })] })
  t.equal((await configuration()).metadata.generation, before.metadata.generation)
  await eventually('the new value lands', async () => (await valuesOf('apps', 'older')).tier === 'two')
})

t.test('with the webhook dead, a change to values is refused and housekeeping passes', options, async (t) => {
  await plane.client.create(HELM_RELEASE, helmRelease('apps', 'leaving', {}, { finalizers: ['example.com/f'] }))
  await webhook.process.stop()
  const patch = (name, change, how?) => plane.client.patch(HELM_RELEASE, 'apps', name, change, how)
  const change = { spec: { values: { replicas: 3 } } }
  await t.rejects(patch('older', change), { message: /failed calling webhook/ })
  await t.resolves(patch('leaving', { spec: { suspend: true } }))
  await t.resolves(patch('leaving', { status: { observedGeneration: 1 } }, { subresource: 'status' }))
  await plane.client.delete(HELM_RELEASE, 'apps', 'leaving')
  await patch('leaving', { metadata: { finalizers: null } })
  t.notOk(await plane.client.find(HELM_RELEASE, 'apps', 'leaving'), 'the finalizer came off')
  const annotations = { 'helmcharts.cattle.io/managed-by': 'helm-controller' }
  await t.resolves(plane.client.patch(HELM_CHART, 'kube-system', 'web', { metadata: { annotations } }))
  await t.resolves(plane.client.patch(APPLICATION, 'kube-system', 'web', { status: { health: { status: 'Healthy' } } }))
  await t.resolves(plane.client.create(CONFIG_MAP, { metadata: { namespace: 'apps', name: 'any' } }))

  const metrics = succeeded(await plane.kubectl(['get', '--raw', '/metrics']))
  t.ok(
    /^apiserver_admission_webhook_rejection_count{error_type="calling_webhook_error",name="releases\./m.test(metrics),
  )
  t.ok(/^apiserver_admission_webhook_fail_open_count{name="sources\./m.test(metrics), 'the example alerts can see it')

  succeeded(await plane.kubectl(['label', 'namespace', 'apps', 'valuesguard.dev/bypass=true']))
  await eventually('the bypass label lets the change through', () => patch('older', change))
  succeeded(await plane.kubectl(['label', 'namespace', 'apps', 'valuesguard.dev/bypass-']))
})

t.test('an uninstall keeps CRDs and policies, and strips no values', options, async (t) => {
  webhook = await startWebhook()
  await untilMutated('apps')
  succeeded(await run(tool('helm'), ['uninstall', 'valuesguard', '-n', NAMESPACE, '--kubeconfig', plane.kubeconfig]))
  await Promise.all([webhook.process.stop(), controller.process.stop()])
  t.same((await getJson(plane, 'validatingwebhookconfigurations,mutatingwebhookconfigurations')).items, [])
  t.same((await getJson(plane, 'valuespolicy', 'base')).spec.enforce, { tier: 'two' })
  t.same(await valuesOf('apps', 'older'), { replicas: 3, tier: 'two', debug: true })
})

t.test(
  "another installation governs its own namespaces with its own policies and the user's Secret",
  options,
  async (t) => {
    const name = 'east-valuesguard'
    for (const namespace of ['east', 'east-apps']) await plane.createNamespace(namespace)
    await plane.client.create(HELM_RELEASE, helmRelease('east-apps', 'older'))
    const ca = await issue({ days: 1 })
    const { cert, key } = await issue({ days: 1, hosts: [`${name}.east.svc`], issuer: ca })
    const stringData = { 'tls.crt': cert, 'tls.key': key }
    await plane.client.create(SECRET, { metadata: { namespace: 'east', name: 'mine' }, stringData })
    const east = {
      ...(await ports()),
      certificates: { mode: 'secret', secretName: 'mine', caBundle: ca.cert },
      watchNamespaces: ['east-apps'],
      policySelector: { region: 'east' },
      policies: [policy('east', { region: 'east' })],
    }
    await install('install', east, { release: 'east', namespace: 'east' })
    const pods = await Promise.all([
      startWebhook(name, 'east'),
      startPod(t, plane, 'east', `deployment/${name}-controller`),
    ])
    t.same(await eventually('its release is re-admitted', () => valuesOf('east-apps', 'older')), { region: 'east' })
    const elsewhere = await plane.client.create(
      HELM_RELEASE,
      helmRelease('apps', 'west', { values: { hostNetwork: true } }),
    )
    t.same(elsewhere.spec.values, { hostNetwork: true })
    lacksNoRight(t, pods[0])
    t.notMatch(pods[1].process.stdout, /(?<!secrets is )forbidden|not allowed to list/i)
    const account = `system:serviceaccount:east:${name}-controller`
    t.notOk(await may(account, 'list', 'helmreleases.helm.toolkit.fluxcd.io', '-n', 'apps'))
    t.notOk(await may(account, 'get', 'secrets', '-n', 'east-apps'))
  },
)

t.test('with Secrets narrowed to one namespace, every namespace is still governed', options, async (t) => {
  const [name, home, open, shut] = ['narrow-valuesguard', 'narrow', 'open-apps', 'shut-apps']
  const secret = (namespace, name, text) => ({ metadata: { namespace, name }, stringData: { 'values.yaml': text } })
  const using = (namespace, name) => helmRelease(namespace, name, { valuesFrom: [{ kind: 'Secret', name }] })
  const refusal = (resource, object) =>
    plane.client.create(resource, object, { dryRun: true }).then(() => undefined, String)
  const reportIn = async (namespace) =>
    JSON.stringify(
      (await getJson(plane, 'reports.openreports.io', '-n', namespace)).items.map(({ results }) => results),
    )
  const onHost = (home, name) => record({ home, name, manifest: pod({ hostPID: true }) })
  for (const namespace of [open, shut]) {
    await plane.createNamespace(namespace)
    await plane.client.create(SECRET, secret(namespace, 'web', 'replicas: 2'))
    await plane.client.create(SECRET, secret(namespace, 'clean', 'replicas: 2'))
    await plane.client.create(HELM_RELEASE, using(namespace, 'web'))
    await plane.client.create(HELM_RELEASE, helmRelease(namespace, 'plain'))
  }
  const spec = { enforce: { tier: 'narrow' }, lock: ['hostNetwork'], rendered: { podSecurity: 'baseline' } }
  const narrow = {
    ...(await ports()),
    readSecrets: true,
    secretNamespaces: [open],
    releaseGate: { enabled: true, failurePolicy: 'Fail' },
    renderer: { enabled: false },
    policySelector: { region: 'narrow' },
    policies: [{ ...policy('narrow'), spec: { ...spec, match: [{ namespaces: [open, shut] }] } }],
  }
  narrow.controller.releaseRecords = true
  await plane.client.create(SECRET, record({ home: open, name: 'plain', status: 'deployed', config: { byHand: 1 } }))
  await install('install', narrow, { release: home, namespace: home })
  const pods = await Promise.all([startWebhook(name, home), startPod(t, plane, home, `deployment/${name}-controller`)])
  const accounts = ['webhook', 'controller'].map((process) => `system:serviceaccount:${home}:${name}-${process}`)
  for (const account of accounts) {
    const rights = await Promise.all([open, shut].map((where) => may(account, 'get', 'secrets', '-n', where)))
    t.same(rights, [true, false], account)
  }

  for (const namespace of [open, shut]) {
    t.same(await eventually('it is re-admitted', () => valuesOf(namespace, 'plain')), { tier: 'narrow' }, namespace)
    const locked = helmRelease(namespace, 'bad', { values: { hostNetwork: true } })
    t.match(await eventually('a lock holds', () => refusal(HELM_RELEASE, locked)), 'hostNetwork is locked')
  }
  t.equal(await refusal(HELM_RELEASE, using(open, 'clean')), undefined)
  t.match(await refusal(HELM_RELEASE, using(shut, 'clean')), /Secret\/clean.*not allowed to read it/)
  await eventually('the unread Secret is reported', async () => /not allowed to read it/.test(await reportIn(shut)))
  await eventually('the deployed record is judged', async () => /byHand/.test(await reportIn(open)))
  const lockedKey = (namespace) =>
    plane.client.patch(SECRET, namespace, 'web', secret(namespace, 'web', 'hostNetwork: true'), { dryRun: true })
  await t.rejects(lockedKey(open), { message: /hostNetwork is locked/ })
  await t.resolves(lockedKey(shut))
  t.match(await refusal(SECRET, onHost(open, 'helm')), 'breaks the baseline')
  t.equal(await refusal(SECRET, onHost(shut, 'helm')), undefined)
  const direct = (namespace) =>
    call(`${pods[0].url}/validate`, reviewOf(onHost(namespace, 'helm'), { namespace, name: 'record' }))
  t.same(
    [(await direct(open)).body, (await direct(shut)).body].map((body) => JSON.parse(body).response.allowed),
    [false, true],
  )
  for (const one of pods) lacksNoRight(t, one)

  const everywhere = ['create', 'clusterrolebinding', 'wide', '--clusterrole', 'cluster-admin', '--user', accounts[0]]
  succeeded(await plane.kubectl(everywhere))
  await eventually('the right is granted', () => may(accounts[0], 'get', 'secrets', '-n', shut))
  t.match(await refusal(HELM_RELEASE, using(shut, 'clean')), 'not allowed to read it', 'a wider right is not used')

  await Promise.all(pods.map(({ process }) => process.stop()))
  const failedCalls = async () =>
    succeeded(await plane.kubectl(['get', '--raw', '/metrics'])).match(/^.*_fail_open_count{name="sources\..*/gm)
  const before = await failedCalls()
  await lockedKey(shut)
  t.same(await failedCalls(), before, 'a Secret elsewhere is never sent')
  await lockedKey(open)
  t.notSame(await failedCalls(), before)
  t.equal(await refusal(SECRET, onHost(shut, 'helm')), undefined, 'nor is a record')
  t.match(await refusal(SECRET, onHost(open, 'helm')), 'failed calling webhook "gate.')
})
