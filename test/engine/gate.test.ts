import t from 'tap'
import { withoutSchemas } from '../../src/charts/crd-outline.ts'
import { decodeReleaseRecord, openRecord } from '../../src/charts/release-record.ts'
import { refusalMessage, validateRecord, warningsOf } from '../../src/engine/index.ts'
import { NO_OBJECTS } from '../../src/kube/object.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import { helmRelease, ours, policy } from '../webhook/fixtures.ts'
import { packed, pod, record } from '../webhook/records.ts'

const SECRET = 'hunter2'
const ON_HOST = pod({ hostPID: true })
const TENANT = { rendered: { podSecurity: 'baseline', ownNamespace: true } }
const MIRROR = ours('RegistryMirror', 'site', { action: 'Deny', mirrors: [{ from: '*', to: 'm.example/{registry}' }] })

function judge(spec, object, { deployed = undefined, also = [], ...review } = {}) {
  const policies = new PolicySet([policy('p', spec), ...also].map(parseResource))
  const verdict = validateRecord(
    { record: openRecord(object), owners: [], deployed: () => deployed && openRecord(deployed), ...review },
    { policies, objects: { ...NO_OBJECTS, overlays: () => [] }, now: 0 },
  )
  return { ...verdict, said: [refusalMessage(verdict), ...warningsOf(verdict.releases)].join('\n') }
}

const helmChart = (spec, namespace = 'kube-system') => ({
  apiVersion: 'helm.cattle.io/v1',
  kind: 'HelmChart',
  metadata: { name: 'web', namespace },
  spec: { chart: 'web', repo: 'https://charts.example', ...spec },
})

t.test('a look-alike claims no identity or exemption', async (t) => {
  const owners = [helmChart({ bootstrap: true })]
  const allowed = (fields, more?) =>
    judge(TENANT, record({ manifest: ON_HOST, ...fields }), { owners, ...more }).allowed
  t.ok(allowed({ home: 'kube-system' }), 'the real one is not held')
  t.notOk(allowed({ namespace: 'kube-system' }), 'stored elsewhere')
  t.notOk(allowed({ home: 'kube-system', namespace: 'default' }), 'aimed elsewhere')
  t.notOk(allowed({ home: 'kube-system', chart: 'other' }), 'another chart')
  t.ok(allowed({ home: 'kube-system', chart: 'other' }, { user: 'system:serviceaccount:kube-system:helm-web' }))

  const system = { ...TENANT, exclude: [{ targetNamespaces: ['kube-system'] }] }
  t.notOk(judge(system, record({ namespace: 'kube-system', manifest: ON_HOST })).allowed)
  t.match(judge(TENANT, record({ namespace: 'kube-system', manifest: pod() })).said, /outside the release's namespace/)
  const relabelled = record({ name: 'other' })
  relabelled.metadata.labels.name = 'web'
  t.match(judge(TENANT, relabelled).said, /labels name another release/)
  t.match(judge(TENANT, record({ Manifest: ON_HOST })).said, /corrupt/)
  const disguised = { ...JSON.parse(ON_HOST), metadata: { name: 'web', annotations: { 'helm.sh/hook': 'test' } } }
  t.notOk(judge(TENANT, record({ manifest: JSON.stringify(disguised) })).allowed, 'only the list of hooks makes a test')
  t.ok(judge(TENANT, record({ hooks: [{ events: ['test'], manifest: ON_HOST }] })).allowed)
  t.notOk(judge(TENANT, record({ hooks: [{ events: ['test', 'pre-install'], manifest: ON_HOST }] })).allowed)
})

t.test('a record is governed as its owner, and any other as kind Helm', async (t) => {
  const bad = record({ manifest: ON_HOST })
  const only = (kind) => ({ ...TENANT, match: [{ kinds: [kind] }] })
  t.match(judge(only('Helm'), bad).said, /^Helm default\/web breaks/)
  t.ok(judge(only('Helm'), bad, { owners: [helmRelease('web')] }).allowed)
  t.match(judge(only('HelmRelease'), bad, { owners: [helmRelease('web')] }).said, /^HelmRelease default\/web breaks/)
  t.ok(judge(only('HelmRelease'), bad, { owners: [helmRelease('web', { storageNamespace: 'other' })] }).allowed)
})

t.test('a policy that does not compile holds no record, and is named', async (t) => {
  const verdict = judge({ rendred: TENANT.rendered }, record({ manifest: ON_HOST }))
  t.match(verdict, { allowed: true, said: 'not judged by ValuesPolicy/p' })
})

t.test('a rollback and a reinstall only warn', async (t) => {
  const rollback = record({ manifest: ON_HOST, version: 3, status: 'pending-rollback' })
  t.match(judge(TENANT, rollback), { allowed: true, said: /rollback is never held/ })
  t.notOk(judge(TENANT, rollback, { rewritten: true }).allowed)
  const flux = (status, strategy = 'uninstall') => ({
    ...helmRelease('web', { upgrade: { remediation: { strategy } } }),
    status: { history: [{ name: 'web', namespace: 'default', status }] },
  })
  const install = (owner) => judge(TENANT, record({ manifest: ON_HOST }), { owners: [owner] })
  t.match(install(flux('superseded')), { allowed: true, said: /reinstall is never held/ })
  t.notOk(install(flux('uninstalled')).allowed, 'it never ran')
  t.notOk(install(flux('superseded', 'rollback')).allowed)
})

t.test('supplied values', async (t) => {
  const spec = { enforce: { tls: { on: true } }, lock: ['debug'], secretOnly: ['password'], immutable: ['disk'] }
  const config = { tls: { on: true }, password: SECRET, disk: 'a' }
  t.same(judge(spec, record({ config })).releases, [])
  t.match(judge(spec, record()).said, /Pass --set-json 'tls.on=true', or the file that "valuesguard values" prints/)
  const changed = record({ version: 2, config: { ...config, disk: 'b' } })
  t.match(judge(spec, changed, { deployed: record({ config }) }).said, /disk is immutable/)

  const debugging = record({ config: { ...config, debug: SECRET } })
  t.match(judge(spec, debugging), { allowed: false, said: /debug is locked/ })
  t.ok(judge(spec, debugging, { deployed: debugging }).allowed, 'an old violation')
  t.ok(
    judge(spec, debugging, { owners: [helmRelease('web', { values: { debug: SECRET } })] }).allowed,
    'judged already',
  )
  t.notOk(judge(spec, debugging, { owners: [helmRelease('web', { values: config })] }).allowed, 'an upgrade by hand')
  const preserving = { owners: [helmRelease('web', { values: config, upgrade: { preserveValues: true } })] }
  t.match(judge({ ...spec, allowChannels: ['preserveValues'] }, debugging, preserving), {
    allowed: true,
    said: /debug/,
  })

  const injected = { global: { cattle: { clusterId: 'c' }, fleet: { clusterLabels: { a: 'b' } } } }
  t.ok(judge({ allowOnly: ['replicas'] }, record({ config: injected })).allowed)
  t.notOk(judge({ allowOnly: ['replicas'] }, record({ config: { global: { other: 1 } } })).allowed)
})

t.test('no value of a record is shown', async (t) => {
  const spec = { ...TENANT, lock: ['a'], enforce: { b: 1 }, validate: [{ path: 'c', schema: { enum: ['x'] } }] }
  const manifest = `${pod({ volumes: [{ name: 'v', hostPath: { path: SECRET } }] }, `quay.io/${SECRET}/web:${SECRET}`)}\n---\n${SECRET}: [`
  const verdict = judge(spec, record({ manifest, config: { a: SECRET, b: SECRET, c: SECRET } }), { also: [MIRROR] })
  t.same(
    new Set(verdict.releases[0].findings.map(({ rule }) => rule)),
    new Set(['lock', 'enforce', 'validate', 'rendered', 'mirror']),
  )
  t.match(verdict.said, 'Pod/web has an image in spec.containers[0].image')
  t.notMatch(JSON.stringify(verdict), SECRET)
})

t.test('a record that cannot be read is refused under Deny', async (t) => {
  const holding = (release) => ({ ...record(), data: { release } })
  const cases = [
    [holding(btoa(SECRET)), /corrupt/],
    [holding(packed(`{"${SECRET}`)), /corrupt/],
    [holding(packed(Buffer.alloc(33 * 2 ** 20))), /limit of 32 MiB/],
    [record({ manifest: '#'.repeat(5 * 2 ** 20) }), /limit of 4 MiB/],
    [record({ manifest: '---\n'.repeat(6000) }), /limit of 5000/],
    [holding(packed(`[${'{},'.repeat(600_000)}"${SECRET}"]`)), /more items than the limit of 1000000/],
    [record({ manifest: `a: &a ${'a'.repeat(9000)}\nb: [${'*a,'.repeat(90)}]\n---\n`.repeat(6) }), /limit of 4 MiB/],
  ]
  for (const [object, said] of cases) {
    t.match(judge(TENANT, object), { allowed: false, said })
    t.notMatch(judge(TENANT, object).said, SECRET)
    t.match(judge({ ...TENANT, action: 'Warn' }, object), { allowed: true, said })
  }
})

t.test('commas in a text and a few aliases count towards no limit', async (t) => {
  const manifest = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, labels: &a {b: c}}\ndata: *a'
  t.ok(judge(TENANT, record({ manifest, notes: `\\"${','.repeat(1_100_000)}\\` })).allowed)
})

t.test('CRDs past their limit are a finding, where a rule reads their schemas', async (t) => {
  const manifest = `apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}\nspec:\n  openAPIV3Schema:\n    enum: [${'{},'.repeat(510_000)}]`
  const under = (kinds) =>
    judge({ rendered: { validate: [{ kinds, rule: "object.kind != 'A'" }] } }, record({ manifest }))
  t.match(under(['*']), { allowed: false, said: /CRDs of more than 1000000 items/ })
  t.ok(under(['Service']).allowed)
  const notCut = manifest.replace('openAPIV3Schema', 'other')
  t.match(judge(TENANT, record({ manifest: notCut })), { allowed: false, said: /cannot be read/ })
})

t.test("a CRD's schemas are cut only from what is plainly a CRD", async (t) => {
  const head =
    'apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: a\nspec:\n  versions:\n  - schema:\n      openAPIV3Schema:'
  const crd = `${head}\n        type: object\n\n        description: x\n    served: true\n  scope: Cluster\n`
  t.equal(withoutSchemas(crd), `${head}\n    served: true\n  scope: Cluster\n`)
  for (const other of [
    `${crd}items: []\n`,
    `${crd}kind: Pod\n`,
    ` {a: "\n${crd}`,
    crd.replace('x', 'x\u2028items: []'),
  ])
    t.equal(withoutSchemas(other), other)
})

t.test("a record is read without its chart's files, and with all else", async (t) => {
  const long = 'é'.repeat(2000)
  const file = (data) => ({ name: 'a', data })
  const read = (content) => decodeReleaseRecord({ ...record(), data: { release: packed(content) } })
  const chart = { templates: [file(long), file('short')], files: [file(long)] }
  t.notMatch(JSON.stringify(read(JSON.stringify({ info: {}, chart })).release), long)
  for (const data of [long, `${long}"`, `${long}\\`, `,"data":"${long}`]) {
    const rest = { info: {}, config: { chart, one: file(data) }, manifest: JSON.stringify(file(data)) }
    for (const content of [rest, { ...rest, config: {} }]) {
      const { release } = read(JSON.stringify({ chart: { ...chart, files: [file(data)] }, ...content }))
      t.strictSame({ ...release, chart }, { ...content, chart })
    }
  }
  t.equal(read(`{"info":{},"chart":{"files":[{"name":"a","data":"${long}}]}}`), 'it is corrupt')
  t.equal(decodeReleaseRecord({ ...record(), data: { release: btoa(btoa('\x1f\x8b\x08')) } }), 'it is corrupt')
})
