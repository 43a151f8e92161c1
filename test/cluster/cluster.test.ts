import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { APPLICATION } from '../../src/adapters/argo-cd/resources.ts'
import { HELM_RELEASE, OCI_REPOSITORY } from '../../src/adapters/flux/resources.ts'
import { HELM_CHART } from '../../src/adapters/k3s/resources.ts'
import { VALUE_FILE } from '../../src/adapters/sources.ts'
import { KindNotServedError, KubeconfigError } from '../../src/cluster/api-error.ts'
import { ClusterCache } from '../../src/cluster/cache.ts'
import { ClusterClient } from '../../src/cluster/client.ts'
import { EventWriter } from '../../src/cluster/events.ts'
import { longestPauseMs, Watch } from '../../src/cluster/watch.ts'
import { refTo } from '../../src/kube/reference.ts'
import { CONFIG_MAP, EVENT, NAMESPACE, SECRET } from '../../src/kube/resources.ts'
import { KINDS } from '../../src/policy/kinds.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicyStore } from '../../src/policy/policy-store.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { CRD, crdsOf } from '../support/crds.ts'
import { eventually } from '../support/eventually.ts'
import { recordingLogger } from '../support/log.ts'

const [POLICY, OVERLAY] = ['ValuesPolicy', 'ValuesOverlay'].map((name) => KINDS.find((r) => r.kind === name))
const real = needsControlPlane()
const plane = real.skip ? undefined : await ControlPlane.start({ crds: ['valuesguard', 'flux'] })
const client = plane?.client
const tenant = plane && (await ClusterClient.connect({ kubeconfig: plane.kubeconfigOf('tenant') }))
t.teardown(() => plane?.stop())

async function all(items) {
  const found = []
  for await (const item of items) found.push(item)
  return found
}

function follow(t, options) {
  const { log, lines } = recordingLogger()
  const events = []
  const watch = new Watch({
    client,
    log,
    onObject: (object) => events.push(`+${object.metadata.name}`),
    onDelete: (ref) => events.push(`-${ref.name}`),
    ...options,
  })
  t.teardown(() => watch.stop())
  const until = (state) =>
    eventually(`the watch is ${state}`, () => {
      watch.retryNow()
      return watch.state === state
    })
  return { watch, events, lines, until, saw: (event) => eventually(event, () => events.includes(event)) }
}

async function openStore(t, options = {}) {
  const cache = new ClusterCache({ client, log: recordingLogger().log, ...options })
  t.teardown(() => cache.stop())
  await eventually('the cache is ready', () => cache.ready)
  return cache.store
}

const configMap = (namespace, name, data = {}) => client.apply(CONFIG_MAP, { metadata: { namespace, name }, data })

t.test('a kubeconfig that cannot be used is named as the cause, and is not quoted', async (t) => {
  const folder = t.testdir({ empty: '{"apiVersion": "v1", "kind": "Config"}' })
  writeFileSync(join(folder, 'broken'), 'users:\n  - token: hunter2\n - x')
  const connect = (name, context) => ClusterClient.connect({ kubeconfig: join(folder, name), context }).catch((e) => e)
  t.type(await connect('missing'), KubeconfigError)
  t.match((await connect('empty')).message, /No cluster is configured/)
  t.match((await connect('empty', 'prod')).message, /no context "prod"/)
  t.match((await connect('broken')).message, /^Cannot read the kubeconfig/)
  t.notMatch((await connect('broken')).message, /hunter2/)
})

t.test('a long list comes in pages, and a metadata-only one without content', real, async (t) => {
  await plane.createNamespace('pages')
  for (const name of ['a', 'b', 'c', 'd', 'e']) await configMap('pages', name, { key: name })
  const pages = await all(client.pages(CONFIG_MAP, { namespace: 'pages', pageSize: 2 }))
  t.strictSame(
    pages.map(({ items }) => items.map(({ kind, data }) => `${kind} ${data.key}`)),
    [['ConfigMap a', 'ConfigMap b'], ['ConfigMap c', 'ConfigMap d'], ['ConfigMap e']],
  )
  const [first] = await all(client.list(CONFIG_MAP, { namespace: 'pages', metadataOnly: true }))
  t.strictSame(Object.keys(first).sort(), ['apiVersion', 'kind', 'metadata'])
})

t.test('a name from an object never addresses anything but that name', real, async (t) => {
  await configMap('default', 'a')
  for (const name of ['', '.', '..', '../configmaps/a', 'a?x=1', 'a#b', '%61', 'a\n', '\ud800', 'a'.repeat(9000)]) {
    t.equal(await client.find(CONFIG_MAP, 'default', name), undefined, JSON.stringify(name.slice(0, 20)))
  }
  t.equal(await client.find(CONFIG_MAP, 'other/../default', 'a'), undefined)
  t.ok(await client.find(CONFIG_MAP, 'default', 'a'))
})

t.test('errors tell a missing object, a missing kind, a refusal, a conflict and a deadline apart', real, async (t) => {
  await t.rejects(client.get(HELM_RELEASE, 'default', 'none'), { status: 404, message: /"none" not found/ })
  t.type(await client.get(HELM_CHART, 'default', 'none').catch((error) => error), KindNotServedError)
  await t.rejects(tenant.get(SECRET, 'default', 'none'), { status: 403 })
  const stale = await configMap('default', 'contended', { v: '1' })
  await client.patch(CONFIG_MAP, 'default', 'contended', { data: { v: '2' } })
  await t.rejects(client.replace(CONFIG_MAP, stale), { status: 409 })
  await t.rejects(client.get(CONFIG_MAP, 'default', 'a', { signal: AbortSignal.abort() }), { status: 0 })
})

t.test('a kind is read in the version that the cluster serves, also after that changes', real, async (t) => {
  const resource = { group: 'example.com', versions: ['v2', 'v1'], kind: 'Widget', plural: 'widgets' }
  const schema = { openAPIV3Schema: { type: 'object' } }
  const serve = (...versions) =>
    plane.installCrd({
      metadata: { name: 'widgets.example.com' },
      spec: {
        group: resource.group,
        scope: 'Namespaced',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: versions.map((name, i) => ({ name, served: i === 0, storage: i === 0, schema })),
      },
    })
  t.equal(await client.servedVersion(resource), undefined)
  await serve('v1')
  t.has(await client.create(resource, { metadata: { namespace: 'default', name: 'w' } }), {
    apiVersion: 'example.com/v1',
  })
  await serve('v2', 'v1')
  t.has(await client.get(resource, 'default', 'w'), { apiVersion: 'example.com/v2' })
})

t.test('a watch picks up a CRD that comes later, and empties when it goes', real, async (t) => {
  const { watch, events, lines, until, saw } = follow(t, { resource: APPLICATION })
  await until('absent')
  t.ok(watch.current)
  await plane.installCrds('argo')
  await until('current')
  t.equal(lines.filter(({ msg }) => msg.includes('not installed')).length, 1)
  const spec = { project: 'default', destination: {} }
  await client.create(APPLICATION, { metadata: { namespace: 'default', name: 'web' }, spec })
  await saw('+web')
  await client.delete(CRD, '', crdsOf('argo')[0].metadata.name)
  await until('absent')
  t.equal(events.at(-1), '-web')
})

t.test('a watch without rights says so once, and starts when it gets them', real, async (t) => {
  const { watch, lines, until } = follow(t, { client: tenant, resource: CONFIG_MAP, namespace: 'pages' })
  await until('forbidden')
  t.notOk(watch.current)
  await plane.apply(`
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: tenants, namespace: pages}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
    subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: tenants}]`)
  await until('current')
  t.equal(lines.filter(({ msg }) => msg.includes('not allowed')).length, 1)
})

t.test('only a right that is withheld on purpose is asked for rarely', (t) => {
  t.equal(longestPauseMs('forbidden', true), 60_000)
  t.equal(longestPauseMs('forbidden'), 5000)
  t.equal(longestPauseMs('stale', true), 5000)
  t.end()
})

t.test('a watch delivers any text whole', real, async (t) => {
  const text = `line\u2028separator\r\n${'é😀'.repeat(50_000)}`
  let seen
  const options = { resource: CONFIG_MAP, fieldSelector: 'metadata.name=text', onObject: (object) => (seen = object) }
  await follow(t, options).until('current')
  await configMap('default', 'text', { text })
  t.ok((await eventually('it arrives', () => seen)).data.text === text)
})

t.test('an object that its handler cannot take does not stop the others', real, async (t) => {
  const names = []
  const onObject = ({ metadata }) => {
    if (metadata.name === 'b') throw new Error('cannot take it')
    names.push(metadata.name)
  }
  await follow(t, { resource: CONFIG_MAP, namespace: 'pages', onObject }).until('current')
  t.strictSame(names, ['a', 'c', 'd', 'e'])
})

t.test('the store lays files over the cluster, and selects by label', real, async (t) => {
  const policy = (name, labels, priority) => ({
    apiVersion: 'valuesguard.dev/v1alpha1',
    kind: 'ValuesPolicy',
    metadata: { name, labels },
    spec: { priority },
  })
  await client.create(POLICY, policy('both', { team: 'a' }, 1))
  await client.create(POLICY, policy('ours', { team: 'a' }, 2))
  await client.create(POLICY, policy('theirs', { team: 'b' }, 3))
  const store = await openStore(t, { selector: 'team=a', files: [parseResource(policy('both', {}, 9))] })
  const inForce = () => store.policies.policies.map(({ name, priority }) => `${name} ${priority}`)
  t.strictSame(inForce(), ['both 9', 'ours 2'])

  const before = store.policies
  await client.patch(POLICY, '', 'ours', { metadata: { labels: { seen: 'yes' } } })
  await eventually('the label is seen', () => store.get(refTo(POLICY, '', 'ours')).object.metadata.labels.seen)
  t.equal(store.policies, before, 'a change of metadata compiles nothing')

  await client.patch(POLICY, '', 'ours', { metadata: { labels: { team: 'b' } } })
  await eventually('the policy has left', () => inForce().length === 1)
})

t.test('a stored policy that stops compiling keeps its last good version, and is listed as broken', real, async (t) => {
  const metadata = { name: 'fragile', labels: { team: 'fragile' } }
  await client.apply(POLICY, { metadata, spec: { lock: ['a'], priority: 1 } })
  const store = await openStore(t, { selector: 'team=fragile' })
  await client.apply(POLICY, { metadata, spec: { lock: ['a[b'], priority: 2 } })
  await eventually('it is broken', () => store.policies.broken.length === 1)
  t.has(store.policies.policies, [{ name: 'fragile', priority: 1 }])

  const restarted = await openStore(t, { selector: 'team=fragile' })
  t.strictSame([restarted.policies.policies.length, restarted.policies.broken.length], [0, 1])

  await client.delete(POLICY, '', 'fragile')
  await eventually('it is gone', () => store.policies.broken.length === 0)
  t.strictSame(store.policies.policies, [])
})

t.test('one list gives the policies that watches give, and none when a kind is forbidden', real, async (t) => {
  await client.apply(POLICY, { metadata: { name: 'unclosed' }, spec: { lock: ['a[b'] } })
  t.teardown(() => client.delete(POLICY, '', 'unclosed'))
  const files = [parseResource({ ...(await client.get(POLICY, '', 'both')), spec: { priority: 9 } })]
  const load = async (forbidden?) => {
    const store = new PolicyStore({ files })
    const complete = await store.load('Cluster', async (resource, visit) => {
      for await (const object of client.list(resource)) visit(object)
      return resource.kind !== forbidden
    })
    return [complete, ...namesIn(store)]
  }
  const namesIn = ({ policies }) => [
    policies.policies.map(({ name, priority }) => `${name} ${priority}`),
    policies.broken.map(({ name }) => name),
  ]
  const expected = [['both 9', 'theirs 3', 'ours 2'], ['unclosed']]
  t.strictSame(namesIn(await openStore(t, { files })), expected)
  t.strictSame(await load(), [true, ...expected])
  t.strictSame(await load('ValuesException'), [false, ['both 9'], []])
})

t.test('overlays are found by their release, in the watched namespaces only', real, async (t) => {
  const overlay = (namespace, name) =>
    client.apply(OVERLAY, { metadata: { namespace, name: 'extra' }, spec: { release: { kind: 'HelmRelease', name } } })
  await overlay('pages', 'web')
  await overlay('default', 'web')
  const store = await openStore(t, { namespaces: ['default'] })
  t.has(store.overlays('HelmRelease', 'default', 'web'), [{ name: 'extra' }])
  t.strictSame(store.overlays('HelmRelease', 'pages', 'web'), [])
  await overlay('default', 'db')
  await eventually('the overlay has moved', () => store.overlays('HelmRelease', 'default', 'db').length === 1)
  t.strictSame(store.overlays('HelmRelease', 'default', 'web'), [])
})

t.test('namespaces and chart sources come from memory, and everything else is read live', real, async (t) => {
  const spec = { url: 'oci://ghcr.io/acme/web', interval: '1h' }
  await client.create(OCI_REPOSITORY, { metadata: { namespace: 'default', name: 'web' }, spec })
  await client.create(SECRET, { metadata: { namespace: 'default', name: 'token' }, stringData: { a: 'b' } })
  const open = async (client) => {
    const source = new ClusterCache({ client, log: recordingLogger().log, namespaces: ['default'] })
    t.teardown(() => source.stop())
    await eventually('the source has started', () => source.started)
    return source
  }
  const source = await open(client)
  t.has(source.get(refTo(NAMESPACE, '', 'default')), { state: 'found' })
  t.has(source.get(refTo(OCI_REPOSITORY, 'default', 'web')), { state: 'found', object: { spec } })
  t.has(source.get({ ...VALUE_FILE, namespace: 'https://example.com', name: 'a.yaml' }), { state: 'unreadable' })

  const live = [
    [refTo(SECRET, 'default', 'token'), 'found'],
    [refTo(NAMESPACE, '', 'pages'), 'found'],
    [refTo(OCI_REPOSITORY, 'default', 'none'), 'missing'],
    [refTo(HELM_CHART, 'default', 'none'), 'missing'],
  ]
  for (const [ref, state] of live) {
    t.equal(source.cached(ref), undefined, `${ref.kind} ${ref.name} is not in memory`)
    t.has(await source.get(ref), { state })
  }
  await t.rejects(source.get(refTo(SECRET, 'default', 'token'), AbortSignal.abort()), { status: 0 })
  t.has(await (await open(tenant)).get(refTo(SECRET, 'default', 'token')), { state: 'unreadable' })
})

t.test('a chart source is found as soon as its CRD is installed, before any watch has noticed', real, async (t) => {
  const crd = crdsOf('flux').find(({ spec }) => spec.names.kind === OCI_REPOSITORY.kind)
  const ref = refTo(OCI_REPOSITORY, 'default', 'early')
  await client.delete(CRD, '', crd.metadata.name)
  await eventually('the kind is gone', async () => !(await client.find(CRD, '', crd.metadata.name)))
  const { log, lines } = recordingLogger()
  const source = new ClusterCache({ client, log })
  t.teardown(() => source.stop())
  const isAbsent = ({ msg, resource }) => resource === crd.metadata.name && msg.includes('not installed')
  await eventually('the kind is absent', () => lines.some(isAbsent))
  // Stands for the pause between two looks.
  source.stop()
  t.has(await source.get(ref), { state: 'missing' })

  await plane.installCrd(crd)
  const spec = { url: 'oci://ghcr.io/acme/web', interval: '1h' }
  await client.create(OCI_REPOSITORY, { metadata: { namespace: ref.namespace, name: ref.name }, spec })
  t.has(await source.get(ref), { state: 'found' })
})

t.test('Events are written once, shared between replicas, and limited in rate', real, async (t) => {
  await plane.createNamespace('events')
  const object = await configMap('events', 'a'.repeat(253))
  const writer = (options) => new EventWriter({ client, log: recordingLogger().log, component: 'test', ...options })
  const notice = { reason: 'Refused', message: 'x'.repeat(5000) }
  const first = writer({ perSecond: 0.2 })
  t.equal(await first.record(object, notice), 'written')
  t.equal(await first.record(object, notice), 'repeated')
  t.equal(await writer().record(object, notice), 'written')
  const events = await all(client.list(EVENT, { namespace: 'events' }))
  t.has(events, [{ reason: 'Refused', type: 'Warning', involvedObject: { uid: object.metadata.uid } }])
  t.strictSame([events.length, events[0].message.length], [1, 1024])

  const flood = await Promise.all(
    Array.from({ length: 20 }, (_, i) => first.record(object, { ...notice, message: `${i}` })),
  )
  t.ok(flood.filter((outcome) => outcome === 'dropped').length >= 18)
  t.equal(await writer({ client: tenant }).record(object, notice), 'dropped', 'a refused write does not reject')
})

t.test('a watch notices a silent API server, and after a restart reports just what it missed', real, async (t) => {
  await plane.createNamespace('outage')
  await configMap('outage', 'stays')
  await configMap('outage', 'goes')
  const { watch, events, until, saw } = follow(t, { resource: CONFIG_MAP, namespace: 'outage', seconds: 2 })
  await until('current')

  plane.apiServer.signal('SIGSTOP')
  await until('stale')
  t.notOk(watch.current)
  await plane.restart()
  await client.delete(CONFIG_MAP, 'outage', 'goes')
  await configMap('outage', 'comes')
  await until('current')
  await Promise.all([saw('-goes'), saw('+comes')])
  t.strictSame(events.toSorted(), ['+comes', '+goes', '+stays', '-goes'])
})
