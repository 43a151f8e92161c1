import { text } from 'node:stream/consumers'
import { connect } from 'node:tls'
import t from 'tap'
import { RELEASE_KINDS } from '../../src/adapters/registry.ts'
import { OPTIONAL_ADAPTERS } from '../../src/adapters/switches.ts'
import { ApiError } from '../../src/cluster/api-error.ts'
import { refOf } from '../../src/kube/object.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import { throwawayCertificate } from '../../src/webhook/certificates/issue.ts'
import { BODY_LIMIT, createServer } from '../../src/webhook/server.ts'
import { standalone } from '../../src/webhook/state.ts'
import { warmUp } from '../../src/webhook/warm-up.ts'
import { recordingLogger } from '../support/log.ts'
import { core, helmRelease, ours, policy, reviewOf } from './fixtures.ts'

const certificates = { current: await throwawayCertificate(), ready: true }
const POLICIES = new PolicySet(
  [
    policy('base', { match: [{ charts: ['web'], namespaces: ['default'] }], enforce: { safe: true }, lock: ['host'] }),
    ours('RegistryMirror', 'mirror', { mirrors: [{ from: '*', to: 'mirror.test' }], pods: { namespaceSelector: {} } }),
  ].map((object) => parseResource(object)),
)

const good = helmRelease('web', { values: { safe: true } })
const bad = helmRelease('web', { values: { safe: true, host: 'hunter2' } })
const fromConfigMap = helmRelease('web', { ...good.spec, valuesFrom: [{ kind: 'ConfigMap', name: 'values' }] })
const configMap = core('ConfigMap', 'values', { data: { 'values.yaml': 'host: a' } })
const pod = core('Pod', 'web', { spec: { containers: [{ name: 'web', image: 'nginx' }] } })
const overlay = ours('ValuesOverlay', 'o', { release: { kind: 'HelmRelease', name: 'web' } }, { namespace: 'default' })

function start(cluster = {}, options = {}) {
  const { log, lines } = recordingLogger()
  const app = createServer({ log, certificates, cluster: { ...standalone(POLICIES), ...cluster }, ...options })
  const post = (url, payload) =>
    app.inject({ method: 'POST', url, payload, headers: { 'content-type': 'application/json' } })
  const review = async (url, object, request) => (await post(url, reviewOf(object, request))).json().response
  return { app, lines, post, review }
}

/** A cluster in which the release uses the ConfigMap, and objects come from `get`. */
const reading = (get) => ({
  dependents: () => [refOf(fromConfigMap)],
  objects: (deadline) => ({ get: (ref) => get(ref, deadline), overlays: () => [] }),
})
const patchOf = ({ patch }) => JSON.parse(Buffer.from(patch, 'base64').toString())
const UNTOUCHED = { uid: 'u1', allowed: true }

t.test('a mutation is a JSON patch, and a refusal names the policy, the release and the path', async (t) => {
  const { review } = start()
  const mutation = await review('/mutate?timeout=5s', helmRelease('web', { values: { a: 1 } }))
  t.has(mutation, { uid: 'u1', allowed: true, patchType: 'JSONPatch' })
  t.strictSame(
    patchOf(mutation).filter(({ path }) => path.startsWith('/spec')),
    [{ op: 'add', path: '/spec/values/safe', value: true }],
  )
  const { allowed, status } = await review('/validate', bad)
  t.strictSame([allowed, status.code, status.reason], [false, 403, 'Forbidden'])
  for (const word of ['base', 'default/web', 'host']) t.match(status.message, word)
})

t.test('a resume is mutated, and passes unchanged when its review fails', async (t) => {
  const object = helmRelease('web', { valuesFrom: fromConfigMap.spec.valuesFrom })
  const update = { operation: 'UPDATE', oldObject: { ...object, spec: { ...object.spec, suspend: true } } }
  const found = start(reading(() => ({ state: 'missing' })))
  t.match(
    patchOf(await found.review('/mutate', object, update)).find(({ path }) => path === '/spec/values'),
    { value: { safe: true } },
  )
  const crashing = start(reading(() => Promise.reject(new TypeError('broken'))))
  for (const { review } of [crashing, start({ ready: false })]) {
    t.match(await review('/mutate', object, update), {
      allowed: true,
      patch: undefined,
      warnings: [/could not mutate/],
    })
    t.strictSame(await review('/validate', object, update), UNTOUCHED)
  }
})

t.test('unknown kinds, deletes and subresources pass untouched', async (t) => {
  const { review } = start()
  for (const url of ['/mutate', '/validate']) {
    t.strictSame(await review(url, { ...bad, apiVersion: 'helm.cattle.io/v1alpha1' }), UNTOUCHED)
    t.strictSame(await review(url, bad, { operation: 'DELETE', object: null, oldObject: bad }), UNTOUCHED)
    t.strictSame(await review(url, bad, { operation: 'UPDATE', subResource: 'status', oldObject: good }), UNTOUCHED)
  }
})

t.test("an object without a name or namespace is judged in the request's, and neither is patched in", async (t) => {
  const nameless = { ...helmRelease('web'), metadata: { generateName: 'web-' } }
  const { review } = start()
  const paths = patchOf(await review('/mutate', nameless, { namespace: 'default' })).map(({ path }) => path)
  t.strictSame(paths.toSorted(), ['/metadata/annotations', '/spec/values'])
  t.has(await review('/validate', nameless, { namespace: 'default' }), { allowed: false })
  t.has(await review('/validate', nameless, { namespace: 'other' }), { allowed: true })
})

t.test('a malformed request gets a 400 that does not quote it, and the server lives on', async (t) => {
  const { post, review } = start()
  const bodies = [
    '',
    '{"data": hunter2}',
    'null',
    '[]',
    '{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}',
    reviewOf(good).replace('admission.k8s.io/v1', 'admission.k8s.io/v1beta1'),
    ...[{ uid: 7 }, { kind: null }, { operation: null }, { object: 'hunter2' }].map((part) => reviewOf(good, part)),
  ]
  for (const body of bodies) {
    const response = await post('/validate', body)
    t.equal(response.statusCode, 400)
    t.notMatch(response.body, 'hunter2')
  }
  t.has(await review('/validate', good), { allowed: true })
})

t.test('a body may have up to 7 MiB', async (t) => {
  const { post } = start()
  t.equal((await post('/validate', reviewOf(configMap).padEnd(BODY_LIMIT))).statusCode, 200)
  t.equal((await post('/validate', reviewOf(configMap).padEnd(BODY_LIMIT + 1))).statusCode, 413)
})

t.test('__proto__ and constructor are data', async (t) => {
  const values = JSON.parse('{"safe": true, "__proto__": {"host": 1}, "constructor": {"prototype": {"host": 1}}}')
  const { review } = start()
  for (const url of ['/mutate', '/validate'])
    t.has(await review(url, helmRelease('web', { values })), { allowed: true })
  t.equal({}.host, undefined)
})

t.test('values nested as deep as the API server allows are refused for their depth, and crash nothing', async (t) => {
  const { post, lines } = start()
  const marked = helmRelease('web', { values: 'DEEP' })
  const send = async (url, object, request) => {
    const body = reviewOf(object, request).replaceAll('"DEEP"', `${'{"a":'.repeat(9900)}1${'}'.repeat(9900)}`)
    return (await post(url, body)).json().response
  }
  t.has(await send('/mutate', marked), { allowed: true })
  t.match(await send('/validate', marked), { allowed: false, status: { code: 403, message: /deep|nest/ } })
  const deepPolicy = policy('deep', { defaults: 'DEEP' })
  t.match(await send('/validate', deepPolicy), { allowed: false, status: { code: 400, message: /deep|nest/ } })
  for (const object of [marked, deepPolicy]) {
    const oldObject = { ...object, metadata: { ...object.metadata, finalizers: ['example.com/hold'] } }
    for (const url of ['/mutate', '/validate']) {
      t.has(await send(url, object, { operation: 'UPDATE', oldObject }), { allowed: true }, 'a finalizer can go')
    }
  }
  t.strictSame(
    lines.filter(({ err }) => err),
    [],
  )
})

t.test('a failed read refuses releases and overlays with a word to retry, and admits the rest', async (t) => {
  const { review } = start(reading(() => Promise.reject(new ApiError(500, 'etcd is\nslow'))))
  for (const object of [fromConfigMap, overlay]) {
    t.match(await review('/validate', object), {
      allowed: false,
      status: { code: 503, message: /etcd is slow.*retry/ },
    })
  }
  for (const [url, object] of [
    ['/mutate', fromConfigMap],
    ['/mutate', pod],
    ['/validate', configMap],
  ]) {
    const { warnings, ...rest } = await review(url, object)
    t.strictSame(rest, UNTOUCHED)
    t.match(warnings, [/etcd is slow/])
  }
})

t.test('a crash is a well-formed refusal, except in the guard and for Pods', async (t) => {
  const { review, lines } = start(reading(() => Promise.reject(new TypeError('a bug'))))
  for (const [url, object] of [
    ['/mutate', fromConfigMap],
    ['/validate', fromConfigMap],
    ['/validate', overlay],
  ]) {
    t.match(await review(url, object), { uid: 'u1', allowed: false, status: { code: 500, message: /u1.*retry/ } })
  }
  t.has(await review('/validate', configMap), { allowed: true })
  t.has(await review('/mutate', pod), { allowed: true })
  t.equal(lines.filter(({ msg, err }) => msg === 'review crashed' && err.message === 'a bug').length, 5)
})

t.test("reads get a deadline inside the caller's timeout", async (t) => {
  const budgets = []
  const { review } = start(
    reading((ref, deadline) => {
      budgets.push(deadline.remainingMs)
      return { state: 'missing' }
    }),
  )
  for (const [query, above, below] of [
    ['?timeout=2s', 0, 2000],
    ['?timeout=30s', 10_000, 30_000],
    ['?timeout=x', 2000, 10_000],
  ]) {
    await review(`/validate${query}`, fromConfigMap)
    t.ok(budgets.at(-1) > above && budgets.at(-1) < below, query)
  }
})

t.test('while not ready, nothing is mutated and releases are refused, but finalizers and policies pass', async (t) => {
  const { app, review } = start({ ready: false })
  t.has(await app.inject('/readyz'), { statusCode: 503, body: 'waiting for policies\n' })
  t.equal((await app.inject('/healthz')).statusCode, 200)
  const { warnings, ...mutation } = await review('/mutate', helmRelease('web'))
  t.strictSame(mutation, UNTOUCHED)
  t.match(warnings, [/policies are not loaded/])
  t.has(await review('/validate', good), { allowed: false, status: { code: 503 } })
  const oldObject = { ...bad, metadata: { ...bad.metadata, finalizers: ['example.com/hold'] } }
  t.strictSame(await review('/validate', bad, { operation: 'UPDATE', oldObject }), UNTOUCHED)
  t.strictSame(await review('/validate', policy('new', { lock: ['a'] })), UNTOUCHED)
})

t.test("the guard reads nothing for an unused ConfigMap or for Helm's own Secrets", async (t) => {
  const cluster = reading(() => t.fail('nothing is read'))
  t.strictSame(await start({ ...cluster, dependents: () => [] }).review('/validate', configMap), UNTOUCHED)
  t.strictSame(await start(cluster).review('/validate', core('Secret', 's', { type: 'helm.sh/release.v1' })), UNTOUCHED)
})

t.test('the guard keeps a refusal that it reached before its time ran out', async (t) => {
  const copy = (name) => ({ ...fromConfigMap, metadata: { name, namespace: 'default' } })
  const get = ({ kind, name }) => {
    if (kind !== 'HelmRelease') return { state: 'missing' }
    return name === 'r99' ? Promise.reject(new ApiError(0, 'timed out')) : { state: 'found', object: copy(name) }
  }
  const dependents = () => Array.from({ length: 100 }, (_, i) => refOf(copy(`r${i}`)))
  t.has(await start({ ...reading(get), dependents }).review('/validate', configMap), { status: { code: 403 } })
})

t.test('a namespace that another installation looks after passes untouched', async (t) => {
  t.strictSame(await start({ looksAfter: () => false }).review('/validate', bad), UNTOUCHED)
})

t.test('our own Pods, static Pods and running Pods keep their images', async (t) => {
  const { review } = start()
  t.has(patchOf(await review('/mutate', pod)), [
    { path: '/spec/containers/0/image', value: 'mirror.test/library/nginx' },
  ])
  const marks = [
    { labels: { 'app.kubernetes.io/name': 'valuesguard' } },
    { annotations: { 'kubernetes.io/config.mirror': 'a' } },
  ]
  for (const mark of marks) {
    t.strictSame(await review('/mutate', { ...pod, metadata: { ...pod.metadata, ...mark } }), UNTOUCHED)
  }
  t.strictSame(await review('/mutate', pod, { operation: 'UPDATE', oldObject: pod }), UNTOUCHED)
})

t.test('metrics count reviews and findings, and the log names a refusal without its values', async (t) => {
  const { app, review, lines } = start()
  await review('/validate', bad, { userInfo: { username: 'tenant' } })
  await review('/mutate', helmRelease('web'))
  await review('/validate', { ...good, kind: 'Anything' })
  const { body } = await app.inject('/metrics')
  const expected = [
    'valuesguard_reviews_total{phase="validate",kind="HelmRelease",outcome="denied"} 1',
    'valuesguard_reviews_total{phase="mutate",kind="HelmRelease",outcome="patched"} 1',
    'valuesguard_reviews_total{phase="validate",kind="other",outcome="allowed"} 1',
    'valuesguard_review_duration_seconds_count{phase="mutate",kind="HelmRelease"} 1',
    'valuesguard_findings_total{policy="base",rule="lock",severity="deny"} 1',
    'valuesguard_broken_policies 0',
  ]
  for (const line of expected) t.match(body, line)
  t.ok(Number(/^valuesguard_certificate_expiry_timestamp_seconds (\d+)$/m.exec(body)[1]) > Date.now() / 1000)
  t.has(lines[0], { outcome: 'denied', name: 'web', user: 'tenant', findings: [{ policy: 'base', path: 'host' }] })
  t.notMatch(JSON.stringify(lines), 'hunter2')
})

t.test('a draining server is not ready, still answers, and asks for a new connection', async (t) => {
  const { app, post } = start({}, { draining: AbortSignal.abort() })
  t.has(await app.inject('/readyz'), { statusCode: 503, body: 'shutting down\n' })
  t.has(await post('/validate', reviewOf(good)), { statusCode: 200, headers: { connection: 'close' } })
  t.ok(app.server.keepAliveTimeout > 90_000)
})

t.test('a policy that probably protects nothing is admitted with a warning', async (t) => {
  t.match(await start().review('/validate', policy('slip', { enforce: { 'service.hostPort': 0 } })), {
    allowed: true,
    warnings: [/^spec.enforce.service.*hostPort: this is one key/],
  })
})

t.test('a protected policy keeps the labels that select it, and may change the others', async (t) => {
  const { review } = start({ selector: 'example.com/guard in (a,b)' })
  const relabel = async (protect, labels) => {
    const oldObject = ours('ValuesPolicy', 'cni', { protect }, { labels: { 'example.com/guard': 'a', team: 'x' } })
    return review('/validate', ours('ValuesPolicy', 'cni', { protect }, { labels }), { operation: 'UPDATE', oldObject })
  }
  t.match((await relabel(true, { team: 'x' })).status.message, 'protected: changing its label example.com/guard')
  t.notOk((await relabel(true, { 'example.com/guard': 'c' })).allowed)
  t.ok((await relabel(true, { 'example.com/guard': 'a' })).allowed)
  t.ok((await relabel(false, {})).allowed)
})

t.test('a connection stays open when a large review follows a large patch at once', async (t) => {
  const large = 'x'.repeat(100_000)
  const { app } = start({ policies: new PolicySet([parseResource(policy('large', { enforce: { large } }))]) })
  const { port } = new URL(await app.listen({ host: '127.0.0.1', port: 0 }))
  t.teardown(() => app.close())
  const call = (values, connection) => {
    const body = reviewOf(helmRelease('web', { values }))
    const headers = `host: test\r\nconnection: ${connection}\r\ncontent-type: application/json\r\ncontent-length: ${body.length}`
    return `POST /mutate HTTP/1.1\r\n${headers}\r\n\r\n${body}`
  }
  const socket = connect({ host: '127.0.0.1', port: Number(port), ca: certificates.current.cert })
  // Without waiting for answers, so that a review is sure to arrive while one is being sent.
  socket.write(call({ own: large }, 'keep-alive').repeat(19) + call({}, 'close'))
  t.equal((await text(socket)).match(/"patchType"/g)?.length, 20)
})

t.test("the warm-up takes each controller's release through mutation, a rule and the ratchet", async (t) => {
  const seen = warmUp(OPTIONAL_ADAPTERS).flatMap(({ allowed, releases }) =>
    releases.map(({ kind, findings }) => [kind, allowed, findings.map(({ rule }) => rule)]),
  )
  t.same(
    seen,
    RELEASE_KINDS.map((kind) => [kind, true, ['lock']]),
  )
  const kinds = (on) => warmUp(on).flatMap(({ releases }) => releases.map(({ kind }) => kind))
  t.notOk(kinds(undefined).includes('HelmOp'), 'but not one whose adapter is off')
  t.same(kinds(['k0s']).sort(), [...kinds(undefined), 'Chart'].sort())
})
