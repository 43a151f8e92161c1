// The ways round a lock that Helm and Flux offer.
import t from 'tap'
import { preview } from '../../src/engine/index.ts'
import {
  check,
  configMap,
  flux,
  fluxSource,
  FROM_CONFIG_MAP,
  FROM_SECRET,
  helmChart,
  object,
  secret,
  world,
} from './world.ts'

const LOCK = { lock: ['m.a'] }
const ENFORCE = { enforce: { m: { a: 1 } } }
const aimed = (targetPath, more = {}) => ({
  valuesFrom: [{ kind: 'ConfigMap', name: 'cm', valuesKey: 'k', targetPath, ...more }],
})
const chartSpec = (more) => ({
  chart: { spec: { chart: 'web', sourceRef: { kind: 'HelmRepository', name: 'charts' }, ...more } },
})
const byRef = (kind) => ({ chartRef: { kind, name: 'x' } })
const repository = (url) => fluxSource('HelmRepository', 'charts', { url })
const GLOBAL = { enforce: { global: { r: 'p' } } }
const ALLOWED = { allowCharts: [{ name: 'web', repository: 'https://charts.example.com', version: '>=1.0.0 <2.0.0' }] }

const routes = [
  [
    'a layer that inline values shadow',
    ENFORCE,
    { valuesFrom: FROM_CONFIG_MAP },
    [configMap('m: {a: 2}')],
    ['enforce m.a'],
  ],
  ['a Secret', LOCK, { valuesFrom: FROM_SECRET }, [secret('m: {a: 2}')], ['lock m.a']],
  ['a boolean key', { lock: ['true'] }, { valuesFrom: FROM_CONFIG_MAP }, [configMap('on: 1')], ['lock true']],
  ['a second document', LOCK, { valuesFrom: FROM_CONFIG_MAP }, [configMap('b: 1\n---\nm: {a: 1}\n')], ['input']],
  [
    'the key __proto__',
    { lock: ['__proto__.a'] },
    { values: JSON.parse('{"__proto__":{"a":1}}') },
    [],
    ['lock __proto__.a'],
  ],
  ["a subchart's global", GLOBAL, { values: { a: { b: { global: { r: 's' } } } } }, [], ['enforce a.b.global.r']],
  ["a subchart's equal global", GLOBAL, { values: { a: { global: { r: 'p' } } } }, [], []],
  ["a subchart's null global", { lock: ['global.r'] }, { values: { a: { global: null } } }, [], ['lock a.global']],
  ['null for a subchart', { enforce: { sub: { p: 1 } } }, { values: { sub: null } }, [], ['enforce sub']],
  ['a targetPath in another spelling', LOCK, aimed('\\m.\\a'), [], ['lock m.a']],
  ['a targetPath above the lock', LOCK, aimed('m', { optional: true }), [], ['lock m']],
  ["a targetPath on a subchart's global", GLOBAL, aimed('sub.global.r'), [], ['enforce sub.global.r']],
  [
    'a targetPath that Override cannot be sure to outrank',
    { ...ENFORCE, onConflict: 'Override' },
    aimed('m.a'),
    [configMap({ k: '2' })],
    ['enforce m.a'],
  ],
  ['a second assignment in the content', LOCK, aimed('x'), [configMap({ k: '{q}m.a=2' })], ['lock m.a']],
  ['a second assignment in quoted content', LOCK, aimed('x'), [configMap({ k: '"y,m.a=2"' })], ['lock m.a']],
  ['the same content as a literal', LOCK, aimed('x', { literal: true }), [configMap({ k: 'y,m.a=2' })], []],
  ['an empty value for a list item', { lock: ['l[*].b'] }, aimed('l[0].b'), [configMap({ k: '' })], ['lock l[0].b']],
  ['a character that voids inline values', ENFORCE, { values: { x: '\u0080' } }, [], ['input']],
  ['a key that voids inline values', ENFORCE, { values: { ['k'.repeat(1023)]: 1 } }, [], ['input']],
  ['values that are a list', ENFORCE, { values: [] }, [], ['input']],
  ['valuesFiles under a lock', LOCK, chartSpec({ valuesFiles: ['prod.yaml'] }), [], ['channel']],
  ["the betas' valuesFile", LOCK, chartSpec({ valuesFile: 'prod.yaml' }), [], ['channel']],
  ['valuesFiles under an enforced value', ENFORCE, chartSpec({ valuesFiles: ['prod.yaml'] }), [], []],
  [
    'valuesFiles on a referenced HelmChart',
    LOCK,
    byRef('HelmChart'),
    [fluxSource('HelmChart', 'x', { chart: 'web', valuesFiles: ['a.yaml'] })],
    ['channel'],
  ],
  ['a post-renderer', ENFORCE, { postRenderers: [{ kustomize: { patchesJson6902: [{}] } }] }, [], ['channel']],
  ['commonMetadata', ENFORCE, { commonMetadata: { annotations: { a: 'b' } } }, [], ['channel']],
  ['preserveValues', LOCK, { upgrade: { preserveValues: true } }, [], ['channel']],
  [
    'a tolerated channel',
    { ...LOCK, allowChannels: ['preserveValues'] },
    { upgrade: { preserveValues: true } },
    [],
    [],
  ],
  [
    "another release's name",
    { ...LOCK, match: [{ names: ['cni'] }] },
    { releaseName: 'cni', values: { m: null } },
    [],
    ['lock m'],
  ],
  [
    "an excluded release's name",
    { ...LOCK, exclude: [{ names: ['cni'] }] },
    { releaseName: 'cni', values: { m: null } },
    [],
    ['lock m'],
  ],
  [
    'a chart behind a Git path',
    { ...LOCK, match: [{ charts: ['cilium'] }] },
    { ...chartSpec({ chart: './charts/cilium/' }), values: { m: null } },
    [],
    ['lock m'],
  ],
  [
    'a version hidden by a digest',
    { ...LOCK, match: [{ chartVersion: '<2' }] },
    { ...byRef('OCIRepository'), values: { m: null } },
    [fluxSource('OCIRepository', 'x', { url: 'oci://r/web', ref: { tag: '3.0.0', digest: 'sha256:0' } })],
    ['lock m'],
  ],
  ['an allowed chart', ALLOWED, chartSpec({ version: '1.x' }), [repository('https://charts.example.com/')], []],
  [
    'a range wider than the allowed one',
    ALLOWED,
    chartSpec({}),
    [repository('https://charts.example.com')],
    ['allowCharts'],
  ],
  [
    'an allowed name from another repository',
    ALLOWED,
    chartSpec({ version: '1.0.0' }),
    [repository('https://evil.example.com')],
    ['allowCharts'],
  ],
  ['a repository that is yet to come', ALLOWED, chartSpec({ version: '1.0.0' }), [], []],
  ['a chart that cannot be named', ALLOWED, byRef('ExternalArtifact'), [], ['allowCharts']],
  [
    "one of Helm's release Secrets",
    LOCK,
    { valuesFrom: FROM_SECRET },
    [{ ...secret('a: 1'), type: 'helm.sh/release.v1' }],
    ['input'],
  ],
  ['too many sources', LOCK, { valuesFrom: Array(101).fill(FROM_CONFIG_MAP[0]) }, [], ['input']],
]
for (const [name, policy, spec, objects, denied] of routes) {
  t.test(`${name} is ${denied.length > 0 ? 'refused' : 'admitted'}`, async (t) => {
    t.same(check(flux(spec), { policy, objects }).denied, denied)
  })
}

t.test('a source that we may not read is a channel only for rules that it could defeat', async (t) => {
  const denied = (policy, spec) => check(flux(spec), { policy, unreadable: ['s', 'cm'] }).denied
  t.same(denied(LOCK, { valuesFrom: FROM_SECRET }), ['channel'])
  t.same(denied({ ...LOCK, allowChannels: ['unreadableSources'] }, { valuesFrom: FROM_SECRET }), [])
  t.same(denied(ENFORCE, { valuesFrom: FROM_SECRET }), [])
  t.same(denied(ENFORCE, aimed('x')), ['channel'])
  t.same(denied(LOCK, aimed('x', { literal: true })), [])
})

t.test('a missing source warns and holds defaults back; a missing optional one is empty', async (t) => {
  const policy = { defaults: { d: 1 }, validate: [{ schema: { required: ['later'] } }] }
  const waiting = check(flux({ valuesFrom: FROM_CONFIG_MAP }), { policy })
  t.same([waiting.denied, waiting.warned, waiting.values()], [[], ['source'], {}])
  t.same(check(flux({ valuesFrom: [{ ...FROM_CONFIG_MAP[0], optional: true }] }), { policy }).values(), { d: 1 })
})

t.test("pieces of a Secret's value never show as keys", async (t) => {
  const spec = { valuesFrom: [{ ...FROM_SECRET[0], valuesKey: 'k', targetPath: 'password' }] }
  const report = check(flux(spec), { policy: { allowOnly: ['password'] }, objects: [secret({ k: 'x,hunter2=y' })] })
  t.same(report.denied, ['input'])
  t.notMatch(JSON.stringify([report, report.values(), report.explain()]), 'hunter2')
})

t.test('every served version of HelmRelease is read, and look-alike kinds are not', async (t) => {
  const setting = { policy: LOCK }
  for (const version of ['v2beta1', 'v2beta2']) {
    t.same(
      check({ ...flux({ values: { m: null } }), apiVersion: `helm.toolkit.fluxcd.io/${version}` }, setting).denied,
      ['lock m'],
    )
  }
  t.same(preview(object('helm.cattle.io/v1alpha1', 'HelmRelease', 'app', { spec: {} }), world(setting)).releases, [])
  t.same(preview({ ...helmChart(), apiVersion: 'source.toolkit.fluxcd.io/v1' }, world(setting)).releases, [])
})

t.test('sources that pass the limits together are refused, and the rest are not fetched', async (t) => {
  const text = `l: [${'1,'.repeat(60_000)}]\n`
  for (const [kind, make] of Object.entries({ ConfigMap: configMap, Secret: secret })) {
    const names = ['a', 'b', 'c']
    const context = world({ policy: LOCK, objects: names.map((name) => make(text, name)) })
    const fetched = new Set()
    const objects = { ...context.objects, get: (ref) => (fetched.add(ref.name), context.objects.get(ref)) }
    const [{ findings }] = preview(flux({ valuesFrom: names.map((name) => ({ kind, name })) }), {
      ...context,
      objects,
    }).releases
    t.match(findings, [{ rule: 'input', severity: 'deny', source: `${kind}/c` }])
    t.same([...fetched], ['a', 'b'])
  }
})
