// The chart with its defaults on a real API server: healthy, then broken in many ways, then uninstalled.
// Each case starts where the last one ended.
import t from 'tap'
import { HELM_RELEASE } from '../../src/adapters/flux/resources.ts'
import { PROJECT_HELM_CHART } from '../../src/adapters/rancher/resources.ts'
import { diagnose } from '../../src/doctor/doctor.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { CRD, DEPLOYMENT, MUTATING_WEBHOOKS, SECRET, SERVICE, VALIDATING_WEBHOOKS } from '../../src/kube/resources.ts'
import { POLICY_KINDS } from '../../src/policy/kinds.ts'
import { DAY_MS, issue } from '../../src/webhook/certificates/issue.ts'
import { probeAnnotations } from '../../src/webhook/probe.ts'
import { helm, NAMESPACE } from '../chart/chart.ts'
import { startPod } from '../chart/pod.ts'
import { leavesNothing, remains, uninstall } from '../chart/uninstall.ts'
import { runCli } from '../support/cli.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { standIn } from '../support/crds.ts'
import { eventually } from '../support/eventually.ts'
import { freePort } from '../support/ports.ts'
import { succeeded } from '../support/process.ts'

const options = needsControlPlane('helm')
const plane = options.skip ? undefined : await ControlPlane.start({ crds: ['flux', 'openreports'] })
t.teardown(() => plane?.stop())
const file = t
const [POLICY] = POLICY_KINDS
let webhook, controller

const kubectl = async (line) => succeeded(await plane.kubectl(line.split(' ')))
const doctor = (more = {}) => diagnose({ kubeconfig: plane.kubeconfig, timeout: 60, ...more })
const linesOf = ({ checks }) =>
  checks.flatMap(({ check, problems }) => problems.map(({ status, message }) => `${status} ${check}: ${message}`))
const statusesOf = ({ checks }) => Object.fromEntries(checks.map(({ check, status }) => [check, status]))

/** The API server and the controller take a moment to notice a change. */
async function names(t, expected, more?) {
  let diagnosis
  const isNamed = (pattern) => linesOf(diagnosis).some((line) => pattern.test(line))
  await eventually(
    'doctor names each',
    async () => (diagnosis = await doctor(more)) && expected.every(isNamed),
    30,
  ).catch(String)
  for (const pattern of expected) t.ok(isNamed(pattern), pattern.source, { found: linesOf(diagnosis) })
  t.notOk(diagnosis.healthy)
  t.ok(
    diagnosis.checks.every(({ problems }) => problems.every(({ remedy }) => remedy)),
    'each has a remedy',
  )
  return diagnosis
}

/** As the Deployment controller would. */
function setReady(component, replicas, readyReplicas) {
  const status = { observedGeneration: 1, replicas, readyReplicas }
  return plane.client.patch(DEPLOYMENT, NAMESPACE, `valuesguard-${component}`, { status }, { subresource: 'status' })
}

const editEntries = (resource, patch) => plane.client.patch(resource, '', 'valuesguard', patch, { type: 'json' })

function release(metadata) {
  const chart = { spec: { chart: 'web', sourceRef: { kind: 'HelmRepository', name: 'charts' } } }
  return { metadata: { namespace: 'apps', ...metadata }, spec: { interval: '1h', chart, values: { owner: 'a' } } }
}

t.test('a cluster without valuesguard is not healthy', options, async (t) => {
  await names(t, [
    /^fault installations: No webhook configuration or workload/,
    /^fault crds: .*valuespolicies.* is missing/,
  ])
})

t.test('a default installation is healthy with no flags, and doctor stores nothing', options, async (t) => {
  const port = await freePort()
  const values = { webhook: { port, servicePort: port }, controller: { port: await freePort() } }
  await plane.createNamespace('apps')
  await plane.client.create(HELM_RELEASE, release({ name: 'web' }))
  succeeded(await helm('install', values, { flags: ['--kubeconfig', plane.kubeconfig, '--create-namespace'] }))
  // It would refuse doctor's made-up release.
  const validate = [{ rule: 'has(self.owner)', message: 'Name an owner.' }]
  await plane.client.create(POLICY, { metadata: { name: 'base' }, spec: { validate } })
  const rollout = { waves: [{ match: [{ namespaces: ['apps'] }] }] }
  await plane.client.create(POLICY, { metadata: { name: 'waves' }, spec: { enforce: { tier: 'one' }, rollout } })
  const { clusterIP } = (await plane.client.get(SERVICE, NAMESPACE, 'valuesguard')).spec
  ;[webhook, controller] = await Promise.all([
    startPod(file, plane, NAMESPACE, 'deployment/valuesguard-webhook', clusterIP),
    startPod(file, plane, NAMESPACE, 'deployment/valuesguard-controller'),
    setReady('webhook', 2, 2),
    setReady('controller', 1, 1),
  ])
  await eventually('it has settled', async () => (await doctor()).healthy, 30).catch(String)
  const { status, stdout } = await runCli(['doctor'], { env: { KUBECONFIG: plane.kubeconfig } })
  t.equal(status, 0, 'it exits 0', { stdout })
  t.equal(stdout.match(/^ok /gm).length, 12)
  t.match(stdout, 'at: mutating releases, validating policies, validating releases, validating sources\n')
  t.match(stdout, /^Healthy: 0 faults, 0 unchecked, 0 warnings\n$/m)
  t.notMatch(await kubectl('get helmreleases,configmaps,valuesguard,events -A'), 'doctor')

  const annotations = probeAnnotations('validate', 'valuesguard')
  await t.resolves(
    plane.client.create(HELM_RELEASE, release({ name: 'real', annotations })),
    'only a dry run is a probe',
  )
  await t.resolves(
    kubectl('patch helmrelease real -n apps --dry-run=server --type merge -p {"spec":{"values":{"owner":"b"}}}'),
    'and only that of a create',
  )
})

t.test('with too few rights it names each, goes on, and is not healthy', options, async (t) => {
  const { status, stdout } = await runCli(['doctor', '-o', 'json', '--kubeconfig', plane.kubeconfigOf('tenant')])
  t.equal(status, 1)
  t.same([...new Set(Object.values(statusesOf(JSON.parse(stdout))))], ['unchecked'])

  const kinds = 'validatingwebhookconfigurations,mutatingwebhookconfigurations,deployments,namespaces,leases,services'
  await kubectl(`create clusterrole some --verb get,list --resource ${kinds}`)
  await kubectl('create clusterrolebinding some --clusterrole some --group tenants')
  const expected = [
    /^unchecked crds: You may not get customresourcedefinitions.apiextensions.k8s.io at cluster scope/,
    /^unchecked certificates: You may not get secrets in namespace valuesguard/,
    /^unchecked admission: You may not create helmreleases.helm.toolkit.fluxcd.io in namespace default/,
    /^unchecked rights: You may not create subjectaccessreviews/,
    /^unchecked policies: You may not list valuespolicies/,
  ]
  const diagnosis = await names(t, expected, { kubeconfig: plane.kubeconfigOf('tenant') })
  t.has(statusesOf(diagnosis), { configurations: 'ok', leader: 'ok', namespaces: 'ok' })
})

t.test('an entry that fails open and leads nowhere is named, while the others answer', options, async (t) => {
  const leadTo = (value) =>
    editEntries(MUTATING_WEBHOOKS, [{ op: 'replace', path: '/webhooks/0/clientConfig/service/path', value }])
  await leadTo('/nowhere')
  await names(t, [/^fault admission: A write passed unchecked.* at: mutating releases\.$/])
  await leadTo('/mutate')
})

t.test('an idle policy, a halted rollout and a bypassed namespace are named', options, async (t) => {
  await plane.client.create(POLICY, {
    metadata: { name: 'idle' },
    spec: { match: [{ charts: ['none'] }], lock: ['a'] },
  })
  await eventually(
    'the first spec is recorded',
    async () => (await plane.client.get(POLICY, '', 'waves')).status.rollout.completed,
  )
  await plane.client.patch(POLICY, '', 'waves', { spec: { enforce: { tier: 'two' } } })
  const { metadata } = await eventually('the wave opens', async () => {
    const stored = await plane.client.get(HELM_RELEASE, 'apps', 'web')
    return stored.spec.values.tier === 'two' && stored
  })
  const failed = {
    status: 'False',
    reason: 'UpgradeFailed',
    message: 'It failed.',
    lastTransitionTime: new Date().toISOString(),
    observedGeneration: metadata.generation,
  }
  const status = {
    observedGeneration: metadata.generation,
    conditions: [
      { ...failed, type: 'Ready' },
      { ...failed, type: 'Released' },
    ],
  }
  await plane.client.patch(HELM_RELEASE, 'apps', 'web', { status }, { subresource: 'status' })
  await plane.createNamespace('lab', { 'valuesguard.dev/bypass': '' })
  await names(t, [
    /^warning policies: ValuesPolicy idle is idle/,
    /^fault rollouts: The rollout of ValuesPolicy waves has halted.*apps\/web/,
    /^fault namespaces: Namespace lab is bypassed/,
  ])
  t.equal(statusesOf(await doctor({ allowBypass: ['lab'] })).namespaces, 'ok')
})

t.test('a frozen webhook and a dead renderer are named, while every status looks healthy', options, async (t) => {
  const shorten = async (resource) => {
    const { webhooks } = await plane.client.get(resource, '', 'valuesguard')
    await editEntries(
      resource,
      webhooks.map((_, i) => ({ op: 'replace', path: `/webhooks/${i}/timeoutSeconds`, value: 1 })),
    )
  }
  await Promise.all([MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS].map(shorten))
  webhook.process.signal('SIGSTOP')
  await controller.sidecars[0].stop()
  await names(t, [/^unchecked admission: It did not finish within 1 s/], { timeout: 1 })
  const diagnosis = await names(t, [
    /^fault admission: The webhook does not answer.*(deadline|imeout)/,
    /^fault admission: A write passed unchecked.*mutating releases, validating policies, validating sources/,
    /^fault renderer: The renderer does not answer the controller/,
  ])
  t.has(statusesOf(diagnosis), { workloads: 'ok', certificates: 'ok', leader: 'ok' })
})

t.test('a dead webhook, and a broken policy that got past it, are named', options, async (t) => {
  await webhook.process.stop()
  await plane.client.create(POLICY, { metadata: { name: 'typo' }, spec: { lokc: ['a'] } })
  await names(t, [
    /^fault admission: The webhook does not answer.*connection refused/,
    /^fault policies: ValuesPolicy typo is not valid: .*lokc/,
  ])
})

t.test(
  'faults in CRDs, configurations, certificates, workloads, the leader and rights are named',
  options,
  async (t) => {
    await controller.process.stop('SIGTERM')
    const sealed = '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/sealed'
    await plane.client.patch(CRD, '', 'valuespolicies.valuesguard.dev', [{ op: 'remove', path: sealed }], {
      type: 'json',
    })
    await plane.installCrd(standIn({ ...PROJECT_HELM_CHART, versions: ['v9'] }))
    await plane.client.delete(MUTATING_WEBHOOKS, '', 'valuesguard')
    await editEntries(VALIDATING_WEBHOOKS, [
      { op: 'replace', path: '/webhooks/0/failurePolicy', value: 'Ignore' },
      { op: 'remove', path: '/webhooks/0/rules/0' },
      { op: 'add', path: '/webhooks/0/namespaceSelector/matchExpressions/1/values/-', value: 'apps' },
      { op: 'remove', path: '/webhooks/1/clientConfig/caBundle' },
    ])
    const now = Date.now() - 10 * DAY_MS
    const { cert } = await issue({ days: 1, now, hosts: ['other.example.com'], issuer: await issue({ days: 1, now }) })
    await plane.client.patch(SECRET, NAMESPACE, 'valuesguard-tls', { stringData: { 'tls.crt': cert } })
    await plane.client.delete(SERVICE, NAMESPACE, 'valuesguard')
    await setReady('webhook', 2, 1)
    await kubectl('delete clusterrolebinding valuesguard-controller-releases')
    await names(t, [
      /^fault crds: The CRD valuespolicies.valuesguard.dev is older than this program: it lacks spec.sealed\./,
      /^fault crds: The CRD projecthelmcharts.* serves v9/,
      /^fault configurations: The MutatingWebhookConfiguration valuesguard is missing/,
      /^fault configurations: The validating releases entry fails open/,
      /^fault configurations: The validating releases entry is not called for helmreleases/,
      /^fault configurations: The Service valuesguard\/valuesguard.* is missing/,
      /^fault certificates: The webhook's certificate expired/,
      /^fault certificates: .* not valid for valuesguard.valuesguard.svc/,
      /^fault certificates: caBundle lacks the CA .* validating releases/,
      /^fault certificates: caBundle holds no certificate in: validating own-release/,
      /^fault workloads: The Deployment valuesguard\/valuesguard-webhook has 1 of 2 pods ready/,
      /^fault leader: No controller leads/,
      /^fault rights: The controller's ServiceAccount .* may not get\/list\/watch\/patch helmreleases/,
      /^fault namespaces: The webhook's namespaceSelector leaves out apps/,
    ])
  },
)

t.test("the manual's uninstall removes all of a Helm installation", options, async (t) => {
  await plane.createNamespace('lab')
  t.match((await remains(plane)).join(), /^(?=.*Report\/)(?=.*ClusterRole\/)(?=.*ValuesPolicy\/)/)
  await uninstall(plane, 'operations.md', packagePath(), /-f deploy\//)
  await leavesNothing(t, plane)
})

t.test('an installation with other values is healthy too, and its further entries are tried', options, async (t) => {
  const port = await freePort()
  const values = {
    webhook: { port, servicePort: port, pods: { enabled: true } },
    controller: { enabled: false },
    readSecrets: true,
    releaseGate: { enabled: true },
    watchNamespaces: ['apps', 'shop'],
    secretNamespaces: ['shop'],
    policySelector: { region: 'east' },
  }
  const flags = ['--kubeconfig', plane.kubeconfig, '--create-namespace']
  await plane.createNamespace('shop')
  succeeded(await helm('install', values, { release: 'east', namespace: 'east', flags }))
  await plane.client.delete(CRD, '', 'projecthelmcharts.helm.cattle.io')
  const { clusterIP } = (await plane.client.get(SERVICE, 'east', 'east-valuesguard')).spec
  await startPod(t, plane, 'east', 'deployment/east-valuesguard-webhook', clusterIP)
  let diagnosis
  await eventually('it has settled', async () => (diagnosis = await doctor()).healthy, 30).catch(String)
  t.ok(diagnosis.healthy, 'it is healthy', { found: linesOf(diagnosis) })
  t.has(statusesOf(diagnosis), { leader: 'warning', renderer: 'ok' })
  t.match(
    diagnosis.checks.find(({ check }) => check === 'admission'),
    { installation: 'east/east-valuesguard', summary: /mutating pods, .*validating gate/ },
  )
  t.same(
    linesOf(diagnosis).filter((line) => line.includes('Helm record')),
    ['warning namespaces: The release gate judges no Helm record that is kept in a Secret in apps.'],
  )

  const { webhooks } = await plane.client.get(VALIDATING_WEBHOOKS, '', 'east-valuesguard')
  const unlist = (entry, place) => ({
    op: 'remove',
    path: `/webhooks/${webhooks.findIndex(({ name }) => name.startsWith(entry))}/namespaceSelector/matchExpressions/2/values/${place}`,
  })
  await plane.client.patch(VALIDATING_WEBHOOKS, '', 'east-valuesguard', [unlist('gate', 0), unlist('releases', 1)], {
    type: 'json',
  })
  await names(t, [/^fault namespaces: The webhook's namespaceSelector leaves out apps, shop\./])
})

t.test('an API server that does not answer is not healthy', options, async (t) => {
  await plane.stopApiServer()
  await names(t, [/^unchecked installations: no answer from/])
})
