import t from 'tap'
import { inspect, preview, previewReadmission, validateOverlay, validateSource } from '../../src/engine/index.ts'
import { Unknowns } from '../../src/values/unknowns.ts'
import {
  admit,
  application,
  argo,
  config,
  configMap,
  findingsIn,
  flux,
  FROM_CONFIG_MAP,
  FROM_SECRET,
  helmChart,
  MIRROR,
  namespace,
  overlay,
  packaged,
  project,
  secret,
  source,
  summary,
  valuesOf,
  withRecordOf,
  world,
} from './world.ts'

const policy = { immutable: ['disk.class'] }
const disk = (name) => ({ disk: { class: name } })
const REFUSED = ['immutable disk.class']
const KINDS = {
  HelmRelease: (values) => flux({ values }),
  HelmChart: (values) => helmChart({ valuesContent: JSON.stringify(values) }),
  Application: (valuesObject) => argo({ valuesObject }),
  ProjectHelmChart: project,
}
const update = (old, request, setting = { policy }) => admit(request, world(setting), old)

for (const [kind, make] of Object.entries(KINDS)) {
  t.test(`${kind}: a value may be set once`, async (t) => {
    const old = make(disk('fast'))
    t.same(update(undefined, old).denied, [])
    t.same(update(make({}), old).denied, [])
    t.same(update(old, make({ ...disk('fast'), replicas: 2 })).denied, [])
    for (const values of [disk('slow'), disk(null), { disk: null }, {}])
      t.same(update(old, make(values)).denied, REFUSED)
  })

  t.test(`${kind}: a changed or removed default leaves the value, until the rule goes`, async (t) => {
    const request = make({ replicas: 1 })
    const { stored } = update(undefined, request, { policy: { ...policy, defaults: disk('fast') } })
    for (const defaults of [disk('slow'), { disk: 1 }, {}]) {
      const setting = { policy: { ...policy, defaults } }
      for (const form of [stored, request, withRecordOf(stored, request)]) {
        t.strictSame(update(stored, form, setting), { stored, allowed: true, findings: [], denied: [], warned: [] })
      }
      t.equal(previewReadmission(stored, world(setting)).objects[0].after, stored, 'the controller sends no patch')
      t.same(update(stored, make(disk('slow')), setting).denied, REFUSED)
      t.match(
        inspect(stored, world(setting))[0]
          .explain()
          .values.find(({ path }) => path === 'disk.class'),
        { rule: 'immutable' },
      )
    }
    t.same(update(stored, stored, {}).stored, request)
  })

  t.test(`${kind}: an overlay cannot change it, and leaves it behind`, async (t) => {
    const [fast, slow] = ['fast', 'slow'].map((name) => overlay('o', disk(name), {}, kind))
    const request = make(disk('own'))
    const { stored } = update(undefined, request, { policy, objects: [fast] })
    const context = world({ policy, objects: [stored, fast] })
    for (const object of [slow, overlay('o', disk('own'), {}, kind)])
      t.same(summary(findingsIn(validateOverlay({ object, oldObject: fast }, context))), REFUSED)
    for (const objects of [[slow], []]) {
      const again = update(stored, request, { policy, objects })
      t.same([again.stored, again.denied], [stored, []])
      t.ok(again.warned.includes('immutable disk.class'))
    }
  })
}

t.test('a default does not stand in for a value that the team removes', async (t) => {
  const old = flux({ values: disk('fast') })
  t.same(update(old, flux(), { policy: { ...policy, defaults: disk('slow') } }).denied, REFUSED)
  t.same(update(old, flux(), { policy: { ...policy, defaults: disk('fast') } }).denied, [])
})

t.test("a default stays in a map that a deleted overlay had put in place of the team's value", async (t) => {
  const setting = { policy: { ...policy, defaults: disk('fast') } }
  const request = flux({ values: { disk: false } })
  const { stored } = update(undefined, request, { ...setting, objects: [overlay('o', { disk: { size: 1 } })] })
  const later = update(stored, stored, setting)
  t.same([later.denied, later.warned, valuesOf(later.stored)], [[], REFUSED, disk('fast')])
  t.same(update(later.stored, later.stored, {}).stored, request)
})

t.test("an Application's sources are compared by chart, wherever they stand", async (t) => {
  const [web, db] = ['web', 'db'].map((chart) => (name) => source({ valuesObject: disk(name) }, { chart }))
  const old = application({ sources: [web('fast'), db('slow')] })
  t.same(update(old, application({ sources: [db('slow'), web('fast')] })).denied, [])
  t.same(update(old, application({ source: db('fast') })).denied, REFUSED)
})

t.test('a map is immutable as a whole', async (t) => {
  const whole = { immutable: ['labels'] }
  const old = flux({ values: { labels: { a: 1 } } })
  t.same(update(old, flux({ values: { labels: { a: 1, b: 2 } } }), { policy: whole }).denied, ['immutable labels.b'])
  t.same(update(old, old, { policy: { ...whole, defaults: { labels: { b: 2 } } } }).stored, old)
})

t.test('enforce, ensure and mirrors may change it, and give the team no cover', async (t) => {
  const values = { ...disk('fast'), list: [1], image: { repository: 'ghcr.io/acme/web' } }
  const rules = { immutable: ['disk', 'list', 'image'] }
  const writes = { enforce: disk('slow'), onConflict: 'Override', ensure: [{ path: 'list', items: [2] }] }
  const setting = { policy: { ...rules, ...writes }, mirror: MIRROR }
  const old = flux({ values })
  const { stored, denied } = update(old, old, setting)
  t.same(denied, [])
  t.same(valuesOf(stored), { ...disk('slow'), list: [1, 2], image: { repository: 'm.example.com/ghcr.io/acme/web' } })
  const changed = flux({ values: { ...values, list: [3], image: { repository: 'ghcr.io/acme/other' } } })
  t.same(update(old, changed, setting).denied.sort(), ['immutable image.repository', 'immutable list'])
  for (const mirror of [undefined, { mirrors: [{ from: '*', to: 'n.example.com/{registry}' }] }]) {
    const later = update(stored, stored, { policy: rules, mirror })
    t.same([later.denied, valuesOf(later.stored)], [[], valuesOf(stored)])
  }
})

t.test('an edit to a source is judged, and a refusal quotes neither value', async (t) => {
  for (const [make, valuesFrom] of [
    [configMap, FROM_CONFIG_MAP],
    [secret, FROM_SECRET],
  ]) {
    const oldObject = make('disk: {class: hunter1}')
    const release = flux({ valuesFrom })
    const edit = (text) =>
      findingsIn(
        validateSource({ object: make(text), oldObject }, [release], world({ policy, objects: [release, oldObject] })),
      )
    t.same(summary(edit('disk: {class: hunter1, size: 2}')), [])
    for (const text of ['disk: {class: hunter2}', 'a: 1']) {
      t.same(summary(edit(text)), REFUSED)
      t.notMatch(JSON.stringify(edit(text)), 'hunter')
    }
  }
})

t.test('a source cannot take over from a default with another value', async (t) => {
  const setting = { policy: { ...policy, defaults: disk('fast') }, objects: [configMap('a: 1')] }
  const { stored } = update(undefined, flux({ valuesFrom: FROM_CONFIG_MAP }), setting)
  const edit = (text) =>
    validateSource(
      { object: configMap(text), oldObject: configMap('a: 1') },
      [stored],
      world({ ...setting, objects: [stored] }),
    )
  t.same(summary(findingsIn(edit('disk: {class: slow}'))), REFUSED)
  t.ok(edit('disk: {class: fast}').allowed)
})

t.test("a HelmChartConfig cannot change a stored chart's value, but its vendor can", async (t) => {
  const [old, upgraded] = ['fast', 'slow'].map((name) => packaged({ valuesContent: `disk: {class: ${name}}` }))
  const mine = config({ valuesContent: 'disk: {class: mine}' })
  t.same(update(undefined, mine, { policy, objects: [old] }).denied, REFUSED)
  t.same(update(mine, config(), { policy, objects: [old, mine] }).denied, REFUSED)
  t.same(update(undefined, old, { policy, objects: [mine] }).denied, [])
  t.same(update(old, upgraded).denied, [])
})

t.test('exceptions, variables and opaque sources', async (t) => {
  const [old, request] = ['fast', 'slow'].map((name) => flux({ values: disk(name) }))
  t.same(update(old, request, { policy, exception: { policy: 'p0', paths: ['disk.class'] } }).denied, [])
  const byLabel = { vars: { key: { namespaceLabel: 'key' } }, immutable: ['disk.{key}'] }
  t.same(update(old, request, { policy: byLabel, objects: [namespace('apps', { key: 'class' })] }).denied, REFUSED)
  t.same(update(undefined, flux({ valuesFrom: FROM_SECRET }), { policy, unreadable: ['s'] }).denied, ['channel'])
})

t.test('an unexpanded variable is not judged', async (t) => {
  const context = { ...world({ policy }), unknowns: new Unknowns(['X']) }
  for (const [before, after] of [
    [disk('a'), disk('${X}')],
    [disk('${X}'), disk('${X}')],
    [disk('a'), { disk: '${X}' }],
  ]) {
    const stored = world({ objects: [flux({ values: before })] }).objects
    const [{ findings }] = preview(flux({ values: after }), context, stored).releases
    t.same(
      findings.map(({ rule, skipped }) => [rule, skipped]),
      [['immutable', 'variable']],
    )
  }
})
