// What single writes store: resumes, overridden defaults, respelt fields, and writes between two replicas.
import t from 'tap'
import {
  admit,
  config,
  configMap,
  flux,
  FROM_CONFIG_MAP,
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
  const validate = [{ schema: { required: ['a'] } }]
  const stored = suspended({}, { policy: { defaults: { a: 1 }, validate } })
  const result = resume(stored, { policy: { validate } })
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
