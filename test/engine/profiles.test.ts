import { deepStrictEqual, ok } from 'node:assert'
import { createHash } from 'node:crypto'
import fc from 'fast-check'
import t from 'tap'
import { stringify } from 'yaml'
import { releasesOf } from '../../src/adapters/registry.ts'
import { inspect } from '../../src/engine/index.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import { RUNS } from './generators.ts'
import {
  admit,
  check,
  config,
  configMap,
  flux,
  fluxSource,
  FROM_CONFIG_MAP,
  helmChart,
  MIRROR,
  packaged,
  parsed,
  secret,
  valuesOf,
  withRecordOf,
  world,
} from './world.ts'

const LEARN = { ...MIRROR, learn: true, action: 'Deny' }
const REPO = 'https://charts.example.com'
const M = 'm.example.com'
const digestOf = (text) => `sha256:${createHash('sha256').update(text).digest('hex')}`
const originOf = (release, objects = []) => releasesOf(release, world({ objects }).objects)[0].chart.origin()
const web = (version, more = {}) => helmChart({ repo: REPO, version, ...more })
const ORIGIN = originOf(web('1.0.0'))

const whole = (name) => [{ path: 'image.repository', role: 'repository', default: `acme/${name}` }]
const SPLIT = [
  {
    path: 'image.registry',
    role: 'registry',
    default: 'docker.io',
    rest: [{ path: 'image.repository', default: 'acme/web' }],
  },
]
const learnt = (version, images, more = {}) => ({
  chart: 'web',
  learnedFrom: version,
  digest: digestOf(version),
  origin: ORIGIN,
  images,
  ...more,
})
const bundled = (name, versions, verifiedOn, images, more = {}) => ({
  name,
  chart: 'web',
  versions,
  verifiedOn,
  images,
  ...more,
})
const OLD = bundled('web-1', '>=1.0.0 <1.10.0', ['1.0.0', '1.9.0'], whole('web'))
const NEW = bundled('web-1-10', '>=1.10.0 <2.0.0', ['1.10.0', '1.12.0'], SPLIT)

function worldWith({ shipped = [], ...setting }) {
  const context = world(setting)
  return { ...context, policies: new PolicySet(context.policies.sources.objects.map(parseResource), () => shipped) }
}

function outcome(release, setting, oldObject = undefined) {
  const context = worldWith(setting)
  const result = admit(release, context, oldObject)
  const [report] = inspect(result.stored, context)
  return { ...result, values: report.values(), profile: report.matched.profiles[0], learning: report.learning }
}

t.test("a user's profile beats a learnt one, which beats a bundled one and needs learn", async (t) => {
  const repository = (setting) => outcome(web('1.0.0'), { shipped: [OLD], ...setting }).values.image.repository
  const profile = [learnt('1.0.0', whole('learnt'))]
  t.equal(repository({ mirror: MIRROR, profile }), `${M}/docker.io/acme/web`)
  t.equal(repository({ mirror: LEARN, profile }), `${M}/docker.io/acme/learnt`)
  const own = { mirror: LEARN, profile: [...profile, { chart: 'web', images: whole('own') }] }
  t.equal(repository(own), `${M}/docker.io/acme/own`)
  t.equal(outcome(web('1.0.0'), own).learning.state, 'own')
  const shipped = [{ ...OLD, learnOnly: true }]
  t.strictSame(outcome(web('1.0.0'), { mirror: MIRROR, shipped }).values, {})
  t.equal(repository({ mirror: LEARN, shipped }), `${M}/docker.io/acme/web`)
})

t.test('a learnt profile serves its own repository and version', async (t) => {
  const setting = { mirror: LEARN, profile: [learnt('1.9.0', whole('web')), learnt('1.10.0', SPLIT)] }
  const learning = (release) => outcome(release, setting).learning
  t.strictSame(learning(web('1.9.0')), { state: 'learnt', digest: digestOf('1.9.0') })
  t.strictSame(learning(web('1.x')), { state: 'learnt', digest: digestOf('1.10.0') })
  t.strictSame(learning(web('1.10.0-rc.1')).state, 'wanted')
  const namesake = outcome(web('1.9.0', { repo: 'https://other.example.com' }), setting)
  t.strictSame([namesake.values, namesake.learning.state, namesake.warned], [{}, 'wanted', ['profile']])
  const next = outcome(web('1.9.1', { valuesContent: 'image: {repository: acme/fork}' }), setting)
  t.strictSame([next.values, next.allowed], [{ image: { repository: 'acme/fork' } }, true], 'nothing is guessed')
})

t.test('of several bundled profiles, the version picks one', async (t) => {
  const expected = {
    '0.9.0': OLD,
    '1.9.0': OLD,
    '1.9.5': OLD,
    '1.10.0': NEW,
    '1.x': NEW,
    '<1.10.0': OLD,
    '3.0.0': NEW,
    main: NEW,
  }
  for (const shipped of [
    [OLD, NEW],
    [NEW, OLD],
  ]) {
    for (const [version, { name }] of Object.entries(expected))
      t.equal(outcome(web(version), { mirror: MIRROR, shipped }).profile, name, version)
  }
})

t.test('a chart with no verified profile is a warning, and unknownCharts refuses it', async (t) => {
  const deny = { ...MIRROR, unknownCharts: 'Deny' }
  const found = (release, mirror, old = undefined) =>
    outcome(release, { mirror, shipped: [{ ...OLD, chart: 'known' }] }, old).findings.filter(
      ({ rule }) => rule === 'profile',
    )
  const severities = (...given) => found(...given).map(({ severity }) => severity)
  const known = (version) => web(version, { chart: 'known' })
  t.match(found(web('1.0.0'), { ...MIRROR, action: 'Deny' }), [{ severity: 'warn', message: /Set learn: true/ }])
  t.strictSame(
    ['1.9.0', '1.x', 'main'].flatMap((version) => severities(known(version), deny)),
    [],
  )
  t.strictSame(
    [web('1.0.0'), known('1.9.5'), known('3.0.0')].flatMap((one) => severities(one, deny)),
    ['deny', 'deny', 'deny'],
  )
  t.strictSame(severities(packaged(), deny), ['warn'])
  t.strictSame(severities(web('1.0.0', { bootstrap: true }), deny), ['warn'])
  t.strictSame(severities(web('1.0.0'), { ...deny, learn: true }), ['warn'])
  t.strictSame(severities(web('1.0.0'), { ...deny, action: 'Audit' }), ['audit'])
  t.strictSame(severities(config({ valuesContent: 'a: 1' }), deny), [], 'its HelmChart has yet to come')
  t.strictSame(severities(web('1.1.0'), deny, web('1.0.0')), ['warn'], 'it was there before')
})

t.test("another version's findings do not keep a release from being stored and learnt", async (t) => {
  const profile = learnt('1.0.0', [], { unreachable: [{ image: 'quay.io/acme/fixed:1' }] })
  t.strictSame(outcome(web('1.0.0'), { mirror: LEARN, profile }).denied, ['mirror'])
  t.strictSame(outcome(web('1.1.0'), { mirror: LEARN, profile }).denied, [])
})

t.test('a learnt profile that does not compile stops nothing else', async (t) => {
  const broken = (spec) => parseResource({ ...parsed('ChartProfile', 'a', { chart: 'web' }).object, spec })
  t.equal(new PolicySet([broken(learnt('1.0.0', [{ path: 'a' }]))]).broken.length, 0)
  t.equal(new PolicySet([broken({ chart: 'web', images: [{ path: 'a' }] })]).broken.length, 1)
})

t.test('while the profile is unknown, a changed mirror and a changed team still count', async (t) => {
  const profile = learnt('1.0.0', whole('web'), { pullSecrets: { path: 'imagePullSecrets', shape: 'objects' } })
  const mirror = { ...LEARN, imagePullSecrets: ['regcred'] }
  const { stored } = outcome(web('1.0.0'), { mirror, profile })
  const after = (changed) => outcome(stored, { mirror: { ...mirror, ...changed } }, stored).values
  t.strictSame(after({ imagePullSecrets: [] }), { image: { repository: `${M}/docker.io/acme/web` } })
  t.strictSame(after({ mirrors: [{ from: '*', to: 'n.example.com' }] }), {})
  t.strictSame(after({ keep: ['docker.io/acme'] }), {})

  const release = flux({ valuesFrom: FROM_CONFIG_MAP })
  const first = outcome(release, {
    mirror: MIRROR,
    profile: { chart: 'web', images: whole('web') },
    objects: [configMap('a: 1')],
  })
  const objects = [configMap('image: {repository: quay.io/acme/fork}')]
  t.equal(
    outcome(first.stored, { mirror: MIRROR, objects }, first.stored).values.image.repository,
    `${M}/quay.io/acme/fork`,
  )
})

t.test('a pull secret is written once, reaches a moved OCI chart, and is missed', async (t) => {
  const mirror = { ...MIRROR, charts: true, imagePullSecrets: ['regcred'] }
  const profile = { chart: 'web', images: whole('web'), pullSecrets: { path: 'imagePullSecrets', shape: 'objects' } }
  t.strictSame(check(web('1.0.0'), { mirror: [mirror, mirror], profile }).values().imagePullSecrets, [
    { name: 'regcred' },
  ])

  const oci = (more) => helmChart({ chart: 'oci://ghcr.io/acme/web', targetNamespace: 'web', ...more })
  const { stored } = outcome(oci(), { mirror, profile })
  t.strictSame(stored.spec.dockerRegistrySecret, { name: 'regcred' })
  t.strictSame(outcome(oci({ dockerRegistrySecret: { name: 'own' } }), { mirror }).stored.spec.dockerRegistrySecret, {
    name: 'own',
  })
  t.strictSame(outcome(stored, {}, stored).stored, oci())

  const missing = (setting) =>
    inspect(stored, world({ mirror, profile, ...setting }))[0]
      .missingPullSecrets()
      .map(({ message }) => /namespace (\w+)/.exec(message)[1])
  t.strictSame(missing({}), ['apps', 'web'])
  t.strictSame(missing({ objects: [secret('', 'regcred')] }), ['web'])
  t.strictSame(missing({ unreadable: ['regcred'] }), [])
})

const IMAGES = [
  ...whole('web'),
  { path: 'tools', role: 'repository', default: 'busybox' },
  { path: 'job.image', role: 'reference', default: 'quay.io/acme/job:1.0' },
  {
    path: 'db.registry',
    role: 'registry',
    default: 'docker.io',
    rest: [{ path: 'db.repository', default: 'acme/db' }],
  },
]
const maybe = (...values) => fc.constantFrom(undefined, ...values)
const scene = fc.record({
  images: fc.shuffledSubarray(IMAGES, { minLength: 1 }),
  extras: fc.record({
    switches: maybe(['global.insecure']),
    pullSecrets: maybe({ path: 'imagePullSecrets', shape: 'objects' }),
  }),
  values: fc.record({
    image: maybe({ repository: 'ghcr.io/acme/fork' }, { tag: '2' }),
    tools: maybe('alpine'),
    helperImage: maybe('quay.io/acme/helper:1'),
    imagePullSecrets: maybe([{ name: 'own' }]),
  }),
  to: fc.constantFrom(`${M}/{registry}`, `${M}/all/{name}`),
  policy: maybe({ defaults: { replicas: 2 } }),
  shipped: fc.constantFrom([], [bundled('namesake', '*', ['0.1.0'], SPLIT)]),
  form: fc.constantFrom('text', 'inline', 'configMap'),
  doubt: fc.constantFrom('profile', 'version', 'name'),
})

/** A release whose chart is learnt, and the same while one thing about its chart is not known. */
function stages({ images, extras, values, to, policy, shipped, form, doubt }) {
  const clean = JSON.parse(JSON.stringify(values))
  const sourceAt = (tag) =>
    form === 'text' ? [] : [fluxSource('OCIRepository', 'source', { url: 'oci://r.example.com/web', ref: { tag } })]
  const given = form === 'inline' ? { values: clean } : { valuesFrom: FROM_CONFIG_MAP }
  const release = (version) =>
    form === 'text'
      ? web(version, { valuesContent: stringify(clean) })
      : flux({ chartRef: { kind: 'OCIRepository', name: 'source' }, ...given })
  const origin = originOf(release('1.0.0'), sourceAt('1.0.0'))
  const profile = JSON.parse(JSON.stringify(learnt('1.0.0', images, { ...extras, origin })))
  const mirror = { ...LEARN, mirrors: [{ from: '*', to }], imagePullSecrets: ['regcred'], match: [{ charts: ['web'] }] }
  const setting = (sources, more = {}) => ({
    mirror,
    policy,
    shipped,
    profile,
    objects: [configMap(stringify(clean)), ...sources],
    ...more,
  })
  const doubts = {
    profile: ['1.0.0', setting(sourceAt('1.0.0'), { profile: undefined })],
    version: ['1.1.0', setting(sourceAt('1.1.0'))],
    name: ['1.0.0', setting([])],
  }
  return { release, sure: setting(sourceAt('1.0.0')), version: doubts[doubt][0], unsure: doubts[doubt][1] }
}

t.test('doubt withdraws nothing, adds nothing and refuses nothing, whichever form a request carries', async (t) => {
  fc.assert(
    fc.property(scene, (given) => {
      const { release, sure, version, unsure } = stages(given)
      const { stored, denied } = outcome(release('1.0.0'), sure)
      deepStrictEqual(denied, [])
      ok(JSON.stringify(valuesOf(stored)).includes(M))
      const expected = given.form === 'text' ? { ...stored, spec: { ...stored.spec, version } } : stored
      for (const request of [expected, withRecordOf(stored, release(version)), release(version)]) {
        const again = outcome(request, unsure, stored)
        deepStrictEqual([again.stored.spec, again.denied], [expected.spec, []])
        deepStrictEqual(outcome(again.stored, unsure, again.stored).stored, again.stored)
        deepStrictEqual(outcome(again.stored, { objects: sure.objects }, again.stored).stored, release(version))
      }
    }),
    { ...RUNS, numRuns: RUNS.numRuns / 2 },
  )
  t.pass()
})

t.test('once a chart is learnt, a release is as a first write would leave it', async (t) => {
  fc.assert(
    fc.property(scene, (given) => {
      const { release, sure, unsure } = stages({ ...given, doubt: 'profile' })
      const early = outcome(release('1.0.0'), unsure).stored
      deepStrictEqual(outcome(early, sure, early).stored, outcome(release('1.0.0'), sure).stored)
    }),
    { ...RUNS, numRuns: RUNS.numRuns / 2 },
  )
  t.pass()
})
