import { readFileSync } from 'node:fs'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { Worker } from 'node:worker_threads'
import t from 'tap'
import { ApiError } from '../../src/cluster/api-error.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { refOf } from '../../src/kube/object.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import { bundledProfiles } from '../../src/repo/policies.ts'
import { throwawayCertificate } from '../../src/webhook/certificates/issue.ts'
import { Deadline } from '../../src/webhook/deadline.ts'
import { IDLE_MS, IMMEDIATE_BODY, LARGE_BODY } from '../../src/webhook/dispatcher.ts'
import { MAX_WAITING_BYTES, NAMESPACE_WAITING_BYTES } from '../../src/webhook/heavy/queue.ts'
import { openSyncPort } from '../../src/webhook/heavy/sync-port.ts'
import { HEAP_MIB, WorkerThread } from '../../src/webhook/heavy/thread.ts'
import { BODY_LIMIT, createServer } from '../../src/webhook/server.ts'
import { MAIN_THREAD_LIMITS, NODES_PER_RELEASE } from '../../src/webhook/size.ts'
import { standalone } from '../../src/webhook/state.ts'
import { eventually } from '../support/eventually.ts'
import { recordingLogger } from '../support/log.ts'
import { quoted } from '../support/troubleshooting.ts'
import { core, helmRelease, ours, policy, reviewOf } from './fixtures.ts'

const certificates = { current: await throwawayCertificate(), ready: true }
const MIRROR = { mirrors: [{ from: '*', to: 'mirror.test' }], pods: { namespaceSelector: {} } }
const setOf = (...objects) => new PolicySet(objects.map(parseResource), bundledProfiles)
const POLICIES = setOf(policy('base', { lock: ['host'], defaults: { a: 1 } }), ours('RegistryMirror', 'mirror', MIRROR))

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i))
const helmChart = (spec) => ({ ...core('HelmChart', 'web', { spec }), apiVersion: 'helm.cattle.io/v1' })
const using = (name, release = 'web') => helmRelease(release, { valuesFrom: [{ kind: 'ConfigMap', name }] })
const configMap = (name, text) => core('ConfigMap', name, { data: { 'values.yaml': text } })
const overlay = (name, values) =>
  ours('ValuesOverlay', 'o', { release: { kind: 'HelmRelease', name }, values }, { namespace: 'default' })
const pod = core('Pod', 'web', { spec: { containers: [{ name: 'a', image: 'nginx' }] } })
const manyKeys = Object.fromEntries(times(10_000, (i) => [`k${i}`, 1]))

const ALIASES = `host: &a [${times(50, () => 1)}]\nb: [${times(MAIN_THREAD_LIMITS.nodes / 50, () => '*a')}]\n`
const HALF = `host: a\nb: [${times(MAIN_THREAD_LIMITS.nodes / 2, () => 1)}]\n`

const SHARED = { b: times(MAIN_THREAD_LIMITS.nodes / 5, () => 1) }

const STORED = [
  using('used'),
  configMap('used', 'b: 1'),
  configMap('half', HALF),
  configMap('rest', HALF),
  configMap('index', 'a,b[65000]=1'),
  core('Secret', 'aliases', { data: { 'values.yaml': btoa(ALIASES) } }),
  configMap('bad', 'host: a\n__proto__: {a: 1}'),
  configMap('long', `host: ${'a'.repeat(MAIN_THREAD_LIMITS.characters)}`),
]
const OVERLAYS = { layered: { b: 2 }, buried: manyKeys, shared: SHARED }

/** `onRead` runs before each read. */
function start(t, { onRead = () => undefined, ...more } = {}) {
  const get = (ref) => {
    const object = STORED.find(({ kind, metadata }) => kind === ref.kind && metadata.name === ref.name)
    return onRead(ref) ?? (object ? { state: 'found', object } : { state: 'missing' })
  }
  const overlays = (_kind, _namespace, name) =>
    OVERLAYS[name] ? [parseResource(overlay(name, OVERLAYS[name])).resource] : []
  const cluster = {
    ...standalone(POLICIES),
    objects: () => ({ get, overlays }),
    dependents: ({ name }) => (name === 'used' ? [refOf(STORED[0])] : []),
    ...more,
  }
  const { log, lines } = recordingLogger()
  const notices = []
  const events = { record: (object, { message }) => notices.push([object, message]) }
  const app = createServer({ log, certificates, cluster, events })
  t.teardown(() => app.close())
  const post = (url, payload) =>
    app.inject({ method: 'POST', url, payload, headers: { 'content-type': 'application/json' } })
  const send = async (url, object, request, size) => {
    const body = reviewOf(object, { name: object.metadata.name, namespace: object.metadata.namespace, ...request })
    return (await post(url, body.padEnd(size))).json().response
  }
  return {
    cluster,
    lines,
    notices,
    post,
    review: (url, object, request) => send(url, object, request, 0),
    padded: (url, object, request, size = LARGE_BODY + 1) => send(url, object, request, size),
    metrics: async () => (await app.inject('/metrics')).body,
    heavy: async () => Number(/^valuesguard_heavy_reviews_total (\d+)$/m.exec((await app.inject('/metrics')).body)[1]),
  }
}

/** Holds the worker thread in a review from the namespace `default`, until `release` is called. */
async function startHeld(t, onRead = () => undefined) {
  let release, reached
  const held = new Promise((resolve) => (reached = resolve))
  const hang = () => new Promise((resolve) => reached((release = resolve)))
  const server = start(t, { onRead: (ref) => (ref.name === 'hangs' ? hang() : onRead(ref)) })
  const first = server.padded('/validate?timeout=30s', using('hangs'))
  await held
  const queued = (count) => eventually('the reviews are queued', async () => (await server.heavy()) === count + 1)
  return { ...server, first, queued, release: () => release({ state: 'found', object: configMap('hangs', 'host: a') }) }
}

t.test('both threads give the same answers, logs and Events', async (t) => {
  const onRead = ({ name }) => {
    if (name === 'slow') return Promise.reject(new ApiError(500, 'etcd is slow'))
    if (name === 'bug') return Promise.reject(new TypeError('a bug'))
  }
  const [main, other] = [start(t, { onRead }), start(t, { onRead })]
  const bad = helmRelease('web', { values: { host: 'a' } })
  const userInfo = { username: 'system:flux' }
  const locking = ours('ValuesPolicy', 'cni', { protect: true })
  const calls = [
    ['/mutate', helmRelease('podinfo'), 'patch'],
    ['/mutate', helmRelease('layered'), 'patch'],
    ['/mutate', helmChart({ chart: 'web', valuesContent: '# Mine.\nimage: ghcr.io/a/b:1\n' }), 'patch'],
    ['/mutate', pod, 'patch'],
    ['/mutate', using('slow'), 'warnings'],
    ['/validate', bad, 403, { userInfo }],
    ['/validate', bad, 403, { userInfo, dryRun: true }],
    ['/validate', bad, 'warnings', { operation: 'UPDATE', oldObject: bad }],
    ['/validate', using('bad'), 403],
    ['/validate', using('slow'), 503],
    ['/validate', using('bug'), 500],
    ['/validate', configMap('used', 'host: a'), 403, { userInfo }],
    ['/validate', overlay('web', { host: 'a' }), 403],
    ['/validate', policy('wrong', { lock: ['a..b'] }), 400],
    ['/validate', locking, 403, { operation: 'DELETE', object: null, oldObject: locking }],
  ]
  for (const [url, object, expected, request] of calls) {
    const answer = await main.review(url, object, request)
    t.ok(answer.status ? answer.status.code === expected : answer[expected], `${url} ${object.kind}: ${expected}`)
    t.strictSame(await other.padded(url, object, request), answer)
  }
  t.strictSame([await main.heavy(), await other.heavy()], [0, calls.length])
  t.equal(main.notices.length, 2)
  t.strictSame(other.notices, main.notices)
  const logged = ({ lines }) => lines.map(({ msg, outcome, findings, err }) => [msg, outcome, findings, err?.message])
  t.strictSame(logged(other), logged(main))
})

t.test('a review is heavy for its body, or for what a small body leads to, and is judged all the same', async (t) => {
  const { review, heavy } = start(t)
  const from = (...valuesFrom) => helmRelease('web', { valuesFrom })
  const cases = {
    body: helmRelease('web', { values: { host: 'a'.repeat(MAIN_THREAD_LIMITS.characters) } }),
    keys: helmRelease('web', { values: { host: 'a', ...manyKeys } }),
    'other fields': helmRelease('web', {
      values: { host: 'a' },
      dependsOn: times(MAIN_THREAD_LIMITS.nodes, () => ({})),
    }),
    aliases: helmChart({ valuesContent: ALIASES }),
    'a list index': helmChart({ set: { 'host[65536]': 1 } }),
    'a ConfigMap': using('long'),
    'two ConfigMaps together': from({ kind: 'ConfigMap', name: 'half' }, { kind: 'ConfigMap', name: 'rest' }),
    'aliases in a Secret': from({ kind: 'Secret', name: 'aliases' }),
    'a list index in a ConfigMap': from({ kind: 'ConfigMap', name: 'index', targetPath: 'host' }),
  }
  let count = 0
  for (const [name, object] of Object.entries(cases)) {
    t.match(await review('/validate', object), { status: { code: 403, message: /host is locked/ } }, name)
    t.equal(await heavy(), ++count, name)
  }
  t.match((await review('/mutate', helmRelease('buried'))).warnings, [/past the limit/])
  t.equal(await heavy(), ++count, 'an overlay')
  const update = { operation: 'UPDATE', oldObject: cases['other fields'] }
  t.match(await review('/validate', helmRelease('web', { values: { host: 'a' } }), update), {
    warnings: [/there before/],
  })
  t.equal(await heavy(), count + 1, 'the old object')
})

t.test('a small review stays on the main thread, whatever it looks like and however long it takes', async (t) => {
  const stall = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150)
  const { review, heavy } = start(t, { onRead: ({ name }) => (name === 'slow' ? stall() : undefined) })
  const valuesContent = 'host: &a b\nc: *a\nports: [8080]\nrun: ls *.txt && curl "a?b=1&c=2"\n'
  const bookkeeping = { metadata: { name: 'web', namespace: 'default', managedFields: [manyKeys] }, status: manyKeys }
  for (const object of [
    helmChart({ valuesContent, set: { 'list[3]': 1 } }),
    helmRelease('web', { ...using('slow').spec, values: { host: 'a' } }),
    { ...using('half'), ...bookkeeping },
  ]) {
    t.match(await review('/validate', object), { status: { code: 403, message: /host is locked/ } })
  }
  t.equal(await heavy(), 0)
})

t.test('a small object is heavy when it holds many releases, or several that share much', async (t) => {
  const of = (apiVersion, kind, spec, name = 'web') => ({ ...core(kind, name, { spec }), apiVersion })
  const own = (i) => ({ helm: { values: { own: i } } })
  const helmOp = (count, values, more, name) =>
    of(
      'fleet.cattle.io/v1alpha1',
      'HelmOp',
      { helm: { chart: 'web', values }, targets: times(count, own), ...more },
      name,
    )
  const application = (count) =>
    of('argoproj.io/v1alpha1', 'Application', { sources: times(count, (i) => ({ chart: `c${i}`, repoURL: 'a.test' })) })
  const cluster = (count) =>
    of('provisioning.cattle.io/v1', 'Cluster', {
      rkeConfig: { chartValues: Object.fromEntries(times(count, (i) => [`c${i}`, {}])) },
    })
  const onRead = ({ kind, name }) =>
    kind === 'HelmOp' ? { state: 'found', object: helmOp(Number(name), {}, {}, name) } : undefined
  const overlayOn = (count) =>
    ours(
      'ValuesOverlay',
      'o',
      { release: { kind: 'HelmOp', name: `${count}` }, values: SHARED },
      { namespace: 'default' },
    )
  const { review, heavy } = start(t, { onRead })
  const many = MAIN_THREAD_LIMITS.nodes / NODES_PER_RELEASE + 1
  const cases = {
    targets: [(count) => helmOp(count, {}), 10, many],
    'shared values': [(count) => helmOp(count, SHARED), 2, 5],
    combinations: [
      (count) => helmOp(count, {}, { targetCustomizationMode: 'AllMatches', targetRestrictions: [{}] }),
      3,
      6,
    ],
    'a stored overlay': [(count) => helmOp(count, {}, {}, 'shared'), 2, 5],
    'a written overlay': [overlayOn, 2, 5],
    sources: [application, 10, many],
    charts: [cluster, 10, many],
  }
  for (const [name, [make, few, more]] of Object.entries(cases)) {
    const before = await heavy()
    t.ok(reviewOf(make(more)).length < IMMEDIATE_BODY)
    const url = make(few).kind === 'ValuesOverlay' ? '/validate' : '/mutate'
    t.same([(await review(url, make(few))).allowed, await heavy()], [true, before], `${name}: ${few}`)
    t.same([(await review(url, make(more))).allowed, await heavy()], [true, before + 1], `${name}: ${more}`)
  }
})

t.test('a small write to a source is heavy when a release that uses it is large', async (t) => {
  const object = helmRelease('web', { ...using('used').spec, values: manyKeys })
  const onRead = ({ kind }) => (kind === 'HelmRelease' ? { state: 'found', object } : undefined)
  const { review, heavy } = start(t, { onRead })
  t.equal((await review('/validate', configMap('used', 'host: a'))).status.code, 403)
  t.equal(await heavy(), 1)
})

t.test('namespaces take turns on the worker thread', async (t) => {
  const order = new Set()
  const { padded, queued, release } = await startHeld(
    t,
    ({ kind, name }) => void (kind === 'ConfigMap' && order.add(name)),
  )
  const answers = []
  for (const name of ['default-1', 'a-1', 'a-2', 'a-3', 'b-1', 'b-2']) {
    answers.push(padded('/validate?timeout=30s', helmRelease('web', using(name).spec, name.split('-')[0])))
    await queued(answers.length)
  }
  release()
  await Promise.all(answers)
  t.strictSame([...order], ['a-1', 'b-1', 'default-1', 'a-2', 'b-2', 'a-3'])
})

t.test('mid-sized reviews take turns on the main thread, and small ones wait for none', async (t) => {
  const order = new Set()
  const { padded, heavy } = start(t, { onRead: ({ kind, name }) => void (kind === 'ConfigMap' && order.add(name)) })
  const send = (name, size) => padded('/validate', helmRelease('web', using(name).spec, name.split('-')[0]), {}, size)
  const answers = await Promise.all([
    ...['a-1', 'a-2', 'a-3', 'b-1', 'b-2', 'c-1'].map((name) => send(name, IMMEDIATE_BODY + 1)),
    send('a-small', IMMEDIATE_BODY),
  ])
  t.strictSame([...order], ['a-small', 'a-1', 'b-1', 'c-1', 'a-2', 'b-2', 'a-3'])
  t.ok(answers.every(({ allowed }) => allowed))
  t.equal(await heavy(), 0)
})

t.test('a namespace with too much waiting is told when to retry, and others are still judged', async (t) => {
  const { review, padded, post, metrics, queued, release } = await startHeld(t)
  const filling = padded('/mutate?timeout=30s', helmRelease('web'), {}, NAMESPACE_WAITING_BYTES - 1.5 * LARGE_BODY)
  await queued(1)
  const { allowed, status } = await padded('/validate', helmRelease('web'))
  t.has(
    { allowed, ...status },
    { allowed: false, code: 429, reason: 'TooManyRequests', details: { retryAfterSeconds: 1 } },
  )
  t.match(status.message, quoted('did not review'))
  t.match(status.message, /namespace default .* retry the write in \d+ s/)
  t.match(await metrics(), 'phase="validate",kind="HelmRelease",outcome="throttled"} 1')
  t.equal((await padded('/mutate', helmRelease('web'))).status.code, 429)
  const quiet = padded('/mutate?timeout=30s', helmRelease('web', {}, 'quiet'))
  t.ok((await review('/mutate', helmRelease('web'))).patch, 'its light reviews go on')
  t.equal((await review('/validate', configMap('used', 'host: a'))).status.code, 403, 'and so does the guard')

  const oldObject = { ...using('long'), metadata: { ...using('long').metadata, finalizers: ['a'] } }
  t.ok((await padded('/validate', using('long'), { operation: 'UPDATE', oldObject }, LARGE_BODY)).allowed)

  const kind = { group: 'helm.toolkit.fluxcd.io', kind: 'HelmRelease' }
  const request = { uid: 'u1', kind, namespace: 'default', operation: 'UPDATE', object: 'a'.repeat(LARGE_BODY) }
  const truncated = JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request }).slice(0, -5)
  t.equal((await post('/validate', truncated)).json().response.status.code, 429, 'a large body is not even read')
  release()
  t.ok((await quiet).patch)
  t.ok((await filling).patch)
  t.ok((await padded('/validate', helmRelease('web'))).allowed)
  t.equal((await post('/validate', truncated)).statusCode, 400)
})

t.test('an unused ConfigMap passes on its envelope alone, and one that has none is read', async (t) => {
  const { post, heavy } = start(t)
  const bodyOf = (name, named) => {
    const object = configMap(name, `host: a\n# ${'a'.repeat(named ? LARGE_BODY : MAIN_THREAD_LIMITS.characters / 2)}\n`)
    return reviewOf(object, named ? object.metadata : {})
  }
  t.has((await post('/validate', bodyOf('unused', true))).json(), { response: { allowed: true } })
  t.equal(await heavy(), 0)
  for (const named of [true, false]) {
    t.has((await post('/validate', bodyOf('used', named))).json(), { response: { status: { code: 403 } } })
  }
})

t.test('while one heavy review hangs, light ones go on, and heavy ones are answered in time', async (t) => {
  const { review, padded, first, release } = await startHeld(t)
  t.ok((await review('/mutate', helmRelease('web'))).patch)
  const [refused, admitted, own, ownPod] = await Promise.all([
    padded('/validate?timeout=100ms', helmRelease('web', {}, 'a')),
    padded('/validate?timeout=100ms', core('ConfigMap', 'used', {}, 'b')),
    padded('/validate?timeout=100ms', configMap('used', 'host: a')),
    padded('/mutate?timeout=100ms', pod),
  ])
  t.match(refused, { status: { code: 503, message: /did not end in time.*retry/ } })
  t.match(admitted, { allowed: true, warnings: [/did not end in time/] })
  t.equal(own.status.code, 429, 'a namespace cannot make the guard fail open by keeping it waiting')
  t.match(ownPod, { allowed: true, warnings: [/waiting for each other/] })

  const largest = (namespace) => padded('/mutate?timeout=30s', helmRelease('web', {}, namespace), {}, BODY_LIMIT)
  t.equal((await largest('default')).status.code, 429, 'one namespace cannot fill the queue')
  const flood = times(Math.floor(MAX_WAITING_BYTES / BODY_LIMIT), (i) => largest(`team-${i}`))
  t.match((await Promise.race(flood)).warnings, [/too many reviews/])
  release()
  t.equal((await first).status.code, 403)
  t.equal((await Promise.all(flood)).filter(({ patch }) => patch).length, flood.length - 1)
})

t.test('the worker thread follows the policies, and judges nothing while they are out of date', async (t) => {
  const { padded, review, cluster } = start(t)
  const release = helmRelease('web', { values: { port: 1 } })
  t.ok((await padded('/validate', release)).allowed)
  cluster.policies = setOf(policy('base', { lock: ['port'] }))
  t.equal((await padded('/validate', release)).status.code, 403)
  cluster.ready = false
  t.match(await padded('/validate', release), { status: { code: 503, message: /not loaded/ } })
  const oldObject = { ...release, metadata: { ...release.metadata, finalizers: ['a'] } }
  t.ok((await padded('/validate', release, { operation: 'UPDATE', oldObject })).allowed)

  cluster.ready = true
  const record = { v: 1, edits: [{ at: ['values', 'port'], by: 'x', rule: 'enforce', wrote: 1 }], made: [], texts: [] }
  release.metadata.annotations = { 'valuesguard.dev/record': JSON.stringify(record) }
  for (const [stored, withdraws] of [
    [[], true],
    [[policy('broken', { lock: ['a..b'] })], false],
  ]) {
    cluster.policies = setOf(...stored)
    const answer = await padded('/mutate', release)
    t.strictSame(answer, await review('/mutate', release))
    t.equal(Buffer.from(answer.patch ?? '', 'base64').includes('"remove"'), withdraws)
  }
})

t.test('a source that many ordinary releases share is judged on the main thread, with few reads', async (t) => {
  const valuesFrom = ['used', 'shared'].map((name) => ({ kind: 'ConfigMap', name }))
  const releases = times(160, (i) => helmRelease(`r${i}`, { valuesFrom }))
  let reads = 0
  const get = async ({ kind, name }) => {
    if (kind === 'HelmRelease') return { state: 'found', object: releases[Number(name.slice(1))] }
    if (name === 'shared') reads++
    return { state: 'missing' }
  }
  const objects = () => ({ get, overlays: () => [] })
  const { review, heavy } = start(t, { dependents: () => releases.map(refOf), objects })
  t.match((await review('/validate', configMap('used', 'host: a'))).status, { code: 403, message: /r0 breaks/ })
  t.strictSame([await heavy(), reads], [0, 10])
})

t.test('a question gets its own answer, however often the thread is woken', async (t) => {
  const syncPort = openSyncPort(async (question) => {
    await sleep(5)
    Atomics.notify(syncPort.flag, 0)
    await sleep(5)
    return question * 2
  })
  const module = new URL(`../../src/webhook/heavy/sync-port${import.meta.url.slice(-3)}`, import.meta.url)
  const program = `import('${module}').then(({ askSync }) => {
    const { parentPort, workerData } = require('node:worker_threads')
    parentPort.postMessage([1, 2, 3].map((question) => askSync(workerData, question)))
  })`
  const worker = new Worker(program, { eval: true, workerData: syncPort, transferList: [syncPort.port] })
  t.strictSame(await once(worker, 'message'), [[2, 4, 6]])
})

t.test('a stored object too deep to pass between threads counts as unreadable', async (t) => {
  const object = { ...configMap('deep', ''), extra: JSON.parse(`${'['.repeat(50_000)}${']'.repeat(50_000)}`) }
  const { review } = start(t, { onRead: ({ name }) => (name === 'deep' ? { state: 'found', object } : undefined) })
  t.match(await review('/validate', using('deep')), { status: { code: 403, message: /nested too deep/ } })
})

t.test('a thread that ends fails the review under way, with the cause', async (t) => {
  const objects = () => ({ get: () => new Promise(() => void thread.stop(new Error('no memory'))), overlays: () => [] })
  const thread = new WorkerThread({ ...standalone(POLICIES), objects })
  await t.rejects(
    thread.review({ phase: 'validate', body: reviewOf(using('used')), deadline: new Deadline() }),
    /no memory/,
  )
  t.notOk(thread.running)
})

t.test('the manual states the limits', async (t) => {
  const page = readFileSync(packagePath('docs', 'webhook.md'), 'utf8').replace(/\s+/g, ' ')
  const stated = [
    `over ${MAIN_THREAD_LIMITS.characters / 1024} KiB`,
    `${MAIN_THREAD_LIMITS.nodes.toLocaleString('en')} keys and values`,
    `${NODES_PER_RELEASE} more values`,
    `${NAMESPACE_WAITING_BYTES / 2 ** 20} MiB of its own`,
    `over ${LARGE_BODY / 2 ** 20} MiB is refused unread`,
    `${MAX_WAITING_BYTES / 2 ** 20} MiB of requests`,
    `heap of ${HEAP_MIB} MiB`,
    `idle for ${IDLE_MS / 1000} s`,
  ]
  for (const limit of stated) t.ok(page.includes(limit), limit)
})
