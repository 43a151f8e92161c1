// What single writes store: resumes, overridden defaults, respelt fields, and writes between two replicas.
import t from 'tap'
import { mutate, validate } from '../../src/engine/index.ts'
import {
  admit,
  config,
  configMap,
  flux,
  findingsIn,
  FROM_CONFIG_MAP,
  FROM_SECRET,
  helmChart,
  MIRROR,
  packaged,
  valuesOf,
  world,
} from './world.ts'

const withSpec = (stored, change) => ({ ...stored, spec: { ...stored.spec, ...change } })
const suspended = (spec, setting) => admit(flux({ ...spec, suspend: true }), world(setting)).stored
const resume = (stored, setting) => admit(withSpec(stored, { suspend: false }), world(setting), stored)

t.test('a resume gets the policies of today, and a suspension does not', async (t) => {
  const stored = suspended({}, { policy: { enforce: { a: 'bad' } } })
  const policy = { enforce: { a: 'good' } }
  t.match(resume(stored, { policy }), { allowed: true, stored: { spec: { suspend: false, values: { a: 'good' } } } })
  const { suspend, ...spec } = stored.spec
  const running = { ...stored, spec }
  t.same(admit(running, world({ policy }), stored).stored.spec.values, { a: 'good' })
  t.same(admit(stored, world({ policy }), running).stored.spec, { suspend, ...spec })
})

t.test('a resume mirrors the image that its ConfigMap names by then', async (t) => {
  const image = (name, tag) => [configMap(`image: {repository: quay.io/a/${name}, tag: ${tag}}`)]
  const stored = suspended({ valuesFrom: FROM_CONFIG_MAP }, { mirror: MIRROR, objects: image('old', 'v1') })
  const objects = image('new', 'v2')
  t.same(valuesOf(resume(stored, { mirror: MIRROR, objects }).stored, objects), {
    image: { repository: 'm.example.com/quay.io/a/new', tag: 'v2' },
  })
})

t.test('a resume whose update would be refused is stored as it came, with a warning', async (t) => {
  const schemas = [{ schema: { required: ['a'] } }]
  const stored = suspended({}, { policy: { defaults: { a: 1 }, validate: schemas } })
  const result = resume(stored, { policy: { validate: schemas } })
  t.same([result.allowed, result.stored], [true, withSpec(stored, { suspend: false })])
  t.match(result.findings, [{ severity: 'warn', rule: 'validate', message: /^It resumes with its old values/ }])
})

t.test("a HelmChartConfig's override comes and goes with no write to the HelmChart", async (t) => {
  const policy = { defaults: { a: { b: 2 } }, each: [{ path: 'jobs.*', defaults: { b: 2 } }], lock: ['c'] }
  for (const manifest of [helmChart, packaged].map((make) => make({ valuesContent: 'jobs: {x: {on: 1}}\n' }))) {
    const { stored } = admit(manifest, world({ policy }))
    for (const values of [{ a: { b: 5 } }, { a: null }, { jobs: { x: { b: 5 } } }]) {
      const objects = [config({ values })]
      for (const request of [manifest, stored]) {
        const result = admit(request, world({ policy, objects }), stored)
        t.same([result.denied, result.stored], [[], stored])
      }
      t.match(valuesOf(stored, objects), values)
    }
  }
})

t.test('an overridden default stays out of set, and out of an atomic map', async (t) => {
  const objects = [config({ values: { a: { b: 5 } } })]
  const defaults = { a: { b: 2, c: 2 } }
  t.same(admit(helmChart(), world({ policy: { defaults, atomic: ['a'] }, objects })).stored, helmChart())
  t.same(admit(packaged({ set: { 'a.b': 1 } }), world({ policy: { defaults }, objects })).stored.spec.set, { 'a.b': 1 })
})

t.test('what we keep above a Secret that we cannot read is named', async (t) => {
  const unreadable = ['s']
  const policy = { defaults: { a: 1, b: 1 }, ensure: [{ path: 'l', items: [1] }], allowChannels: ['unreadableSources'] }
  const { stored } = admit(flux({ values: { b: 2 } }), world({ policy }))
  const result = admit(withSpec(stored, { valuesFrom: FROM_SECRET }), world({ policy, unreadable }), stored)
  t.same([result.stored.spec.values, result.warned], [{ a: 1, b: 2, l: [1] }, ['defaults a', 'ensure l']])
  t.match(result.findings[0].message, /Secret\/s/)

  const chart = admit(helmChart(), world({ policy })).stored
  const above = withSpec(chart, { valuesSecrets: [{ name: 's', keys: ['k'] }] })
  t.same(admit(above, world({ policy, unreadable }), chart).warned, [], 'a Secret that outranks us hides nothing')
})

t.test("so is a profile's key for a chart's default image", async (t) => {
  const profile = { chart: 'web', images: [{ path: 'image.repository', role: 'repository', default: 'acme/web' }] }
  const setting = { mirror: MIRROR, profile, unreadable: ['s'] }
  const { stored } = admit(flux(), world(setting))
  const { releases } = mutate(
    { object: withSpec(stored, { valuesFrom: FROM_SECRET }), oldObject: stored },
    world(setting),
  )
  t.match(findingsIn({ releases }), [{ rule: 'profile', severity: 'warn', path: 'image.repository' }])
})

t.test("a refusal for what another replica wrote says to retry, and one for the team's value does not", async (t) => {
  const refusals = (values, older, newer) => {
    const { object } = mutate({ object: flux({ values }) }, world({ policy: older }))
    return findingsIn(validate({ object }, world({ policy: newer }))).map(({ path, severity, message }) => [
      path,
      severity,
      /retry/i.test(message),
    ])
  }
  t.same(refusals({}, { enforce: { a: 1 } }, { enforce: { a: 2 } }), [['a', 'deny', true]])
  t.same(refusals({ b: 1 }, { defaults: { a: 1 } }, { lock: ['a', 'b'] }), [
    ['a', 'deny', true],
    ['b', 'deny', false],
  ])
})

const RESPELT = [
  [{ timeout: '10m' }, { timeout: '10m0s' }],
  [{ timeout: '1.5h' }, { timeout: '1h30m0s' }],
  [{ createNamespace: false }, {}],
  [{ podSecurityContext: { supplementalGroups: [], runAsUser: 1 } }, { podSecurityContext: { runAsUser: 1 } }],
]
const sentBack = (stored, spec) => ({ ...stored, spec: { chart: 'web', ...spec } })

t.test('what k3s respells is still ours: it meets the rule, is not written again, and can be undone', async (t) => {
  for (const [wanted, respelt] of RESPELT) {
    for (const rules of [{ enforce: wanted }, { defaults: wanted, lock: Object.keys(wanted) }]) {
      const context = world({ policy: { object: rules } })
      const stored = sentBack(admit(helmChart(), context).stored, respelt)
      t.same(findingsIn(validate({ object: stored }, context)), [], JSON.stringify(rules))
      for (const request of [stored, helmChart()]) t.same(admit(request, context, stored).stored, stored)
      t.same(admit(stored, world(), stored).stored, helmChart())
    }
  }
})

t.test('a respelt value follows its policy, and another value is still a violation', async (t) => {
  const enforcing = (enforce) => world({ policy: { object: { enforce } } })
  const stored = sentBack(admit(helmChart(), enforcing({ timeout: '10m' })).stored, { timeout: '10m0s' })
  t.match(admit(stored, enforcing({ timeout: '15m' }), stored), { allowed: true, stored: { spec: { timeout: '15m' } } })
  const own = helmChart({ timeout: '600s' })
  t.match(admit(own, enforcing({ timeout: '10m' })), { allowed: true, stored: own })
  t.same(admit(helmChart({ timeout: '10m1s' }), enforcing({ timeout: '10m' })).denied, ['enforce spec.timeout'])
  const strict = enforcing({ securityContext: { allowPrivilegeEscalation: false } })
  t.equal(validate({ object: helmChart({ securityContext: {} }) }, strict).allowed, false)
})

t.test("a chart's default image stays on the mirror under a HelmChartConfig's override", async (t) => {
  const profile = { chart: 'web', images: [{ path: 'image.repository', role: 'repository', default: 'acme/web' }] }
  const setting = { mirror: MIRROR, profile, policy: { allowOnly: ['image'] } }
  const { stored } = admit(helmChart(), world(setting))
  t.match(valuesOf(stored), { image: { repository: 'm.example.com/docker.io/acme/web' } })
  const override = config({ values: { image: { repository: 'ghcr.io/x/y' } } })
  const objects = [admit(override, world({ ...setting, objects: [stored] })).stored]
  for (const request of [helmChart(), stored]) {
    const result = admit(request, world({ ...setting, objects }), stored)
    t.same([result.denied, result.warned, result.stored], [[], [], stored])
  }
  t.same(valuesOf(stored, objects), { image: { repository: 'm.example.com/ghcr.io/x/y' } })
})
