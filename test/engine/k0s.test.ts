import { createHash } from 'node:crypto'
import t from 'tap'
import { k0s } from '../../src/adapters/k0s/index.ts'
import { NO_OBJECTS } from '../../src/kube/object.ts'
import { admit, check, MIRROR, object, overlay, world } from './world.ts'

const chart = (spec = {}, status?, namespace = 'kube-system') =>
  object(
    'helm.k0sproject.io/v1beta1',
    'Chart',
    'app',
    { spec: { chartName: 'acme/web', namespace: 'shop', ...spec }, ...(status && { status }) },
    { namespace },
  )
const releaseOf = (one) => k0s.releases(one, NO_OBJECTS)[0]
const TLS = { enforce: { tls: true } }

t.test('the text keeps its comments and spellings, and comes back when the policy goes', async (t) => {
  const values = 'debug: off # for now\n'
  const { stored, allowed } = admit(chart({ values }), world({ policy: TLS }))
  t.same([allowed, stored.spec.values], [true, `${values}tls: true\n`])
  t.same(check(stored, { policy: TLS }).values(), { debug: false, tls: true })
  t.equal(admit(stored, world(), stored).stored.spec.values, values)
})

t.test('values that k0s would drop are refused with their line, and left as they are', async (t) => {
  for (const [values, line] of [
    ['a: 1\nb: "open\n', 2],
    ['a: 1\nb: 2\n\tc: 3\n', 3],
    ['- a\n', 1],
  ]) {
    const { stored, findings, allowed } = admit(chart({ values }), world({ policy: TLS }))
    t.same([allowed, stored.spec.values], [false, values])
    t.match(findings.find(({ rule }) => rule === 'input').message, `spec.values cannot be read at line ${line}`)
  }
  t.same(check(chart({ values: { tls: true } }), { policy: TLS }).denied.includes('input'), true, 'a tree')
  const second = admit(chart({ values: 'a: 1\n---\ntls: true\n' }), world({ policy: TLS }))
  t.notOk(second.allowed, 'k0s reads only the first document')
})

t.test('k0s does not end the last line', async (t) => {
  t.same(releaseOf(chart({ values: 'a: |\n  x' })).layers()[0].values, { a: 'x' })
})

t.test('an installed release cannot leave its policies by naming another target', async (t) => {
  const policy = { match: [{ targetNamespaces: ['shop'] }], lock: ['debug'] }
  const moved = { namespace: 'lab', releaseName: 'other', values: 'debug: true' }
  t.same(check(chart(moved), { policy }).denied, [])
  const installed = chart(moved, { releaseName: 'app', namespace: 'shop' })
  t.same(check(installed, { policy }).denied, ['lock debug'])
  t.match(k0s.storage(installed), { kind: 'Secret', namespace: 'shop', name: 'app', reinstalls: false })
})

t.test('a Chart outside kube-system gets a warning, and owns no release', async (t) => {
  const stray = chart({}, undefined, 'apps')
  t.same(check(stray, { policy: TLS }).warned, ['chartNamespace'])
  t.same([k0s.storage(stray), k0s.claims(stray, [releaseOf(stray)])], [undefined, []])
  t.equal(k0s.health(stray).state, 'suspended')
})

t.test('overlays and exceptions name the object', async (t) => {
  const extra = overlay('o', { replicas: 3 }, {}, 'Chart')
  extra.metadata.namespace = 'kube-system'
  t.equal(admit(chart(), world({ objects: [extra] })).stored.spec.values, 'replicas: 3\n')
  const policy = { lock: ['debug'] }
  const exception = { policy: 'p0', match: [{ names: ['app'] }], reason: 'a trial' }
  t.same(check(chart({ values: 'debug: true' }), { policy }).denied, ['lock debug'])
  t.same(check(chart({ releaseName: 'store', values: 'debug: true' }), { policy, exception }).denied, [])
})

const repository = { url: 'https://charts.example.com' }

t.test('the chart is known by each way of naming it', async (t) => {
  const hidden = { ...repository, configFrom: { secretRef: { name: 'repo' } } }
  for (const [spec, version, archive] of [
    [{ repository, version: '1.2.3' }, '1.2.3', { type: 'repository', ...repository, name: 'web' }],
    [{ chartName: ' oci://r.example.com/a/web:1.2.3' }, '1.2.3', { type: 'oci', url: 'oci://r.example.com/a/web' }],
    [{ chartName: 'https://x.example.com/web-1.2.3.tgz', version: '9.9.9' }, '1.2.3', { type: 'url' }],
    [{ chartName: '/var/charts/web-1.2.3.tgz', version: '9.9.9' }, '1.2.3', { type: 'none' }],
    [{ repository: hidden }, '*', { type: 'none' }],
    [{}, '*', { type: 'none' }],
  ]) {
    const found = releaseOf(chart(spec)).chart
    t.match([found.name, found.version, found.archive()], ['web', version, archive], JSON.stringify(spec))
  }
  const policy = { allowCharts: [{ repository: repository.url }] }
  t.same(check(chart({ repository }), { policy }).denied, [])
  t.same(check(chart({ repository: hidden }), { policy }).denied, ['allowCharts'], "a Secret's url would win")
})

t.test('a mirror moves the chart', async (t) => {
  const moved = (spec) => admit(chart(spec), world({ mirror: { ...MIRROR, charts: true } })).stored.spec
  t.equal(moved({ chartName: 'oci://ghcr.io/acme/web' }).chartName, 'oci://m.example.com/ghcr.io/acme/web')
  t.match(moved({ repository }), {
    chartName: 'acme/web',
    repository: { url: 'https://m.example.com/charts.example.com' },
  })
})

t.test('a mirror says when it cannot see the repository', async (t) => {
  const warnings = (spec, charts = true) =>
    admit(chart(spec), world({ mirror: { ...MIRROR, charts } }))
      .findings.filter(({ rule }) => rule === 'mirror')
      .map(({ severity, message }) => `${severity} ${message}`)
  t.match(warnings({}), [/^warn .*outside the mirror, because its Chart has no repository\.url/])
  const hidden = { ...repository, configFrom: { secretRef: { name: 'login' } } }
  t.match(warnings({ repository: hidden }), [/^warn .*outside the mirror, because a Secret may name/])
  t.same([warnings({ repository }), warnings({}, false)], [[], []])
})

t.test('the status is believed only about the present values and version', async (t) => {
  const spec = { values: 'a: 1\n', version: 'v1.2.3' }
  const status = {
    releaseName: 'app',
    namespace: 'shop',
    version: '1.2.3',
    revision: 4,
    updated: '2030-01-02 15:04:05.123456 +0100 CET m=+9.5',
    valuesHash: createHash('sha256').update('appa: 1\n').digest('hex'),
  }
  const state = (...args) => k0s.health(chart(...args)).state
  const failed = { ...status, error: 'timed out' }
  t.same([state(spec), state(spec, status), state(spec, failed)], ['pending', 'healthy', 'failing'])
  t.equal(state({ ...spec, values: 'a: 2\n' }, failed), 'pending')
  t.equal(state({ ...spec, version: '1.3.0' }, status), 'pending')
  t.equal(state({ ...spec, version: '1.x' }, status), 'healthy')

  const claim = (one) => k0s.claims(one, [releaseOf(one)])[0]
  t.match(claim(chart(spec, status)), {
    name: 'app',
    namespace: 'shop',
    status: { state: 'deployed' },
    latest: { revision: 4, version: '1.2.3', time: '2030-01-02T14:04:05Z' },
  })
  t.match(claim(chart(spec, failed)), { status: { state: 'failed', reason: 'timed out' }, latest: undefined })
})
