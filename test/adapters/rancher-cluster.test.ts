import { readFileSync } from 'node:fs'
import t from 'tap'
import { rancherCluster } from '../../src/adapters/rancher-cluster/index.ts'
import { inspect } from '../../src/engine/index.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { admit, cluster, overlay, world } from '../engine/world.ts'
import { objectsIn } from '../support/crds.ts'

const library = objectsIn(readFileSync(packagePath('policies', 'library', 'cilium-without-kube-proxy.yaml'), 'utf8'))
const cilium = world({ policy: library.map(({ spec }) => spec) })
const BASE = { k8sServiceHost: 'localhost', k8sServicePort: '6443', kubeProxyReplacement: true }

const entry = (values, more = {}) => cluster({ chartValues: { 'rke2-cilium': values }, ...more })
const manifest = (...documents) => cluster({ additionalManifest: documents.join('---\n') })
const document = (kind, name, spec, metadata = '') =>
  `apiVersion: helm.cattle.io/v1\nkind: ${kind}\nmetadata: {name: ${name}, namespace: kube-system${metadata}}\nspec:\n  ${spec}\n`
const config = (values) => document('HelmChartConfig', 'rke2-cilium', `valuesContent: |\n    ${values}`)
const entriesOf = ({ stored }) => stored.spec.rkeConfig.chartValues
const CNI = { machineGlobalConfig: { cni: 'cilium' } }
const ON = 'kubeProxyReplacement: true'

t.test("the library's Cilium base is added to a Cluster, and refuses one that undoes it", async (t) => {
  const admitted = admit(entry({ hubble: { enabled: true } }), cilium)
  t.same([admitted.denied, entriesOf(admitted)], [[], { 'rke2-cilium': { ...BASE, hubble: { enabled: true } } }])
  const undoing = { kubeProxyReplacement: false, extraArgs: ['--x'] }
  t.same(admit(entry(undoing), cilium).denied, ['enforce kubeProxyReplacement', 'lock extraArgs'])
  t.same(admit(entry(undoing), cilium, admitted.stored).denied, ['enforce kubeProxyReplacement', 'lock extraArgs'])
  t.same(admit(manifest(config('kubeProxyReplacement: off')), cilium).denied, ['enforce kubeProxyReplacement'])
})

t.test('taking our record out frees nothing', async (t) => {
  const { stored } = admit(entry({}), cilium)
  t.same(admit(entry({ ...BASE, extraArgs: ['x'] }), cilium, stored).denied, ['lock extraArgs'])
  t.same(admit(entry(BASE), cilium, stored).stored, stored)
})

t.test('the CNI gets its base without an entry, and the entry goes with the policy', async (t) => {
  for (const cni of ['cilium', 'multus,cilium', ['multus', 'cilium']]) {
    const request = cluster({ machineGlobalConfig: { cni } })
    const outcome = admit(request, cilium)
    t.same(entriesOf(outcome), { 'rke2-cilium': BASE })
    t.same(admit(outcome.stored, world(), outcome.stored).stored, request)
  }
  const { stored } = admit(entry({}, CNI), cilium)
  const renamed = cluster({ ...CNI, chartValues: { other: {} } })
  t.same(entriesOf(admit(renamed, cilium, stored)), { other: {}, 'rke2-cilium': BASE })
  for (const other of [cluster({ machineGlobalConfig: { cni: 'calico' } }), cluster(undefined)]) {
    t.same(admit(other, cilium).stored, JSON.parse(JSON.stringify(other)))
  }
})

t.test('an old violation in one chart excuses none in another', async (t) => {
  const context = world({ policy: { lock: ['debug'] } })
  const [old, renamed] = ['a', 'b'].map((name) => cluster({ chartValues: { [name]: { debug: true } } }))
  t.same([admit(old, context, old).denied, admit(renamed, context, old).denied], [[], ['lock debug']])
})

t.test('selectors see the name of the Cluster, and an overlay picks a chart', async (t) => {
  const denied = (clusters) => admit(entry({ a: 1 }), world({ policy: { match: [{ clusters }], lock: ['a'] } })).denied
  t.same([denied(['app']), denied(['other'])], [['lock a'], []])
  const release = { kind: 'Cluster', name: 'app', chart: 'b' }
  const context = world({ objects: [overlay('o', { x: 1 }, { release })] })
  t.same(entriesOf(admit(cluster({ chartValues: { a: {}, b: null } }), context)), { a: {}, b: { x: 1 } })
  const beside = cluster({ chartValues: { b: {} }, additionalManifest: config(ON) })
  t.same(admit(beside, context).findings, [], 'it does not concern a release in the manifest')
})

t.test("rules for a release's own fields and its chart leave a Cluster and its packaged charts alone", async (t) => {
  const policy = { allowOnly: ['a'], allowCharts: [{ name: 'web' }], object: { enforce: { timeout: '5m' } } }
  const request = entry({ a: 1, global: { cattle: { clusterId: 'c-1' } } }, { machinePools: [{ name: 'p' }] })
  t.same(admit(request, world({ policy })).findings, [])
  t.same(admit(manifest(document('HelmChart', 'db', 'chart: db')), world({ policy })).denied, ['allowCharts'])
})

t.test('a HelmChartConfig in the manifest must hold the base by itself', async (t) => {
  const alone = cluster({ ...CNI, additionalManifest: config(ON) })
  t.match(admit(alone, cilium), { denied: { length: 0 }, stored: { spec: { rkeConfig: { chartValues: undefined } } } })
  const both = (values) => admit(entry({}, { additionalManifest: config(values) }), cilium)
  t.same(
    [both(ON).denied, both(ON).warned],
    [[], ['defaults k8sServiceHost', 'defaults k8sServicePort', 'configuredTwice']],
  )
  t.same(both('a: 1').denied, ['enforce kubeProxyReplacement'])
  const secrets = document('HelmChartConfig', 'rke2-cilium', 'valuesSecrets: [{name: s, keys: [k]}]')
  t.ok(admit(manifest(secrets), cilium).denied.includes('channel'))
})

t.test('a HelmChart in the manifest takes our values through its entry', async (t) => {
  const chart = (spec, metadata) => document('HelmChart', 'cni', `chart: cilium\n  ${spec}`, metadata)
  const request = manifest(chart('valuesContent: "a: 1"'))
  const outcome = admit(request, cilium)
  t.same(outcome.stored.spec.rkeConfig, {
    ...request.spec.rkeConfig,
    chartValues: { cni: { kubeProxyReplacement: true } },
  })
  t.same(inspect(outcome.stored, cilium)[0].values(), { a: 1, kubeProxyReplacement: true })
  t.same(admit(manifest(chart('set: {kubeProxyReplacement: "false"}')), cilium).denied, [
    'enforce kubeProxyReplacement',
  ])
  t.same(admit(manifest(chart('jobImage: other')), cilium).denied, ['channel'])
  const packaged = ', annotations: {objectset.rio.cattle.io/owner-gvk: "k3s.cattle.io/v1, Kind=Addon"}'
  const claiming = chart('chartContent: eA==\n  values: {extraArgs: [x]}', packaged)
  t.same(admit(manifest(claiming), cilium).denied, ['lock extraArgs'], "it cannot claim to be the distribution's")
  const namesake = { additionalManifest: document('HelmChart', 'rke2-cilium', 'chart: web') }
  t.same(admit(entry({ extraArgs: ['x'] }, namesake), cilium).denied, ['lock extraArgs'], 'nor rename an entry')
})

t.test('every way to save the manifest gives one verdict', async (t) => {
  const text = config(`${ON}\n    extraArgs: [x]`)
  const [object] = objectsIn(text)
  const { apiVersion, kind, ...untyped } = object
  const forms = [
    `---\n# none\n--- # next\n${text}---\n`,
    `\ufeff${text}`.replaceAll('\n', '\r\n'),
    `kind: Namespace\n---\u00a0# pasted\n${text.trimEnd()}`,
    JSON.stringify(object),
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [null, { ...object, items: [] }] }),
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [object] }),
    JSON.stringify({ apiVersion, kind: `${kind}List`, items: [untyped] }),
  ]
  for (const form of forms) t.same(admit(manifest(form), cilium).denied, ['lock extraArgs'], form)
})

t.test('what cannot be read is refused, with its line in the manifest', async (t) => {
  const refusals = (request) => admit(request, cilium).findings.filter(({ rule }) => rule === 'input')
  const first = 'apiVersion: v1\nkind: Namespace\n'
  const cases = [
    [manifest(first, config('a: 1\n    b: c: d')), /valuesContent in .* at line 10/],
    [manifest(config(ON), 'kind: a: b\n'), /additionalManifest cannot be read at line 8/],
    [manifest(config(ON), 'a: 1\n'), /line 8: the document has no kind/],
    [manifest('', '', config(ON), 'a: 1\r\n'), /line 10: the document has no kind/],
    [manifest(config(ON), config(ON)), /line 8: it holds HelmChartConfig.rke2-cilium twice/],
    [manifest(`${config(ON)}  x: [\n`), /additionalManifest cannot be read/],
    [manifest(`--- # a\n${config(ON)}`.replaceAll('\n', '\r')), /additionalManifest cannot be read/],
    [entry('a: 1'), /it must be a map/],
  ]
  for (const [request, message] of cases) t.match(refusals(request), [{ severity: 'deny', message }])
  const many = Object.fromEntries(Array.from({ length: 100 }, (_, i) => [`c${i}`, {}]))
  t.match(refusals(cluster({ ...CNI, chartValues: many })), [{ message: /more than 100 charts/ }])
})

t.test('health follows the conditions of the current generation', async (t) => {
  const health = (observedGeneration, Updated, Ready) => {
    const conditions = Object.entries({ Updated, Ready }).map(([type, status]) => ({ type, status }))
    return rancherCluster.health({ metadata: { generation: 2 }, status: { observedGeneration, conditions } }).state
  }
  t.same(
    [health(2, 'True', 'True'), health(1, 'True', 'True'), health(2, 'Unknown', 'True'), health(2, 'True', 'False')],
    ['healthy', 'pending', 'pending', 'failing'],
  )
})
