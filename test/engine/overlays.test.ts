import t from 'tap'
import { inspect, validateOverlay } from '../../src/engine/index.ts'
import {
  admit,
  application,
  argo,
  check,
  config,
  findingsIn,
  flux,
  helmChart,
  overlay,
  packaged,
  project,
  source,
  summary,
  world,
} from './world.ts'

const onChart = (name, values, more) => overlay(name, values, more, 'HelmChart')
const denied = (write, setting) => summary(findingsIn(validateOverlay(write, world(setting))))

t.test('overlays apply by order, then name, above the team and below enforce', async (t) => {
  const objects = [
    overlay('z', { a: 'z', b: 'z' }),
    overlay('y', { a: 'y', c: 'y' }),
    overlay('x', { b: 'x' }, { order: 1 }),
  ]
  const report = check(flux({ values: { c: 'own', d: 'own' } }), { policy: { defaults: { a: 0, e: 0 } }, objects })
  t.same(report.values(), { a: 'z', b: 'x', c: 'y', d: 'own', e: 0 })
  t.same(
    report.overlays.map(({ name, shadowed }) => [name, shadowed]),
    [
      ['y', [{ path: 'a', by: 'ValuesOverlay/z' }]],
      ['z', [{ path: 'b', by: 'ValuesOverlay/x' }]],
      ['x', []],
    ],
  )
})

t.test('a stored overlay that breaks a rule loses those keys and blocks nothing', async (t) => {
  const policy = { lock: ['a'], enforce: { b: 1 }, validate: [{ path: 'n', schema: { maximum: 3 } }] }
  const result = admit(flux(), world({ policy, objects: [overlay('o', { a: 1, b: 2, n: 9, fine: 1 })] }))
  t.same([result.allowed, result.stored.spec.values], [true, { b: 1, fine: 1 }])
  t.same(result.warned.sort(), ['enforce b', 'lock a', 'validate n'])
})

t.test('an overlay is refused when written, under the ratchet', async (t) => {
  const setting = { policy: { lock: ['a'] }, objects: [flux()] }
  t.same(denied({ object: overlay('o', { a: 1 }) }, setting), ['lock a'])
  t.same(denied({ object: overlay('o', { a: 1, b: 1 }), oldObject: overlay('o', { a: 1 }) }, setting), [])
})

t.test('an overlay for a release that is not there yet is admitted with a warning', async (t) => {
  t.match(validateOverlay({ object: overlay('o', { a: 1 }) }, world({ policy: { lock: ['a'] } })), {
    allowed: true,
    releases: [{ findings: [{ rule: 'overlay', severity: 'warn' }] }],
  })
})

t.test("an overlay on a packaged chart is a team's layer, and defaults yield to it", async (t) => {
  const policy = { lock: ['a'], defaults: { d: 1 } }
  const report = check(packaged(), { policy, objects: [onChart('o', { a: 1, d: 2 })] })
  t.same([report.denied, report.values()], [['lock a'], { d: 2 }])
})

t.test("an overlay that would void Flux's values is refused with no policy at all", async (t) => {
  t.same(denied({ object: overlay('o', { note: 'x\x7fy' }) }, { objects: [flux()] }), ['overlay'])
})

t.test('status says which keys a higher layer shadows, and whether the rest is stored', async (t) => {
  const chart = helmChart({ set: { a: 'set' } })
  const context = world({ objects: [chart, onChart('o', { a: 1, b: 1 })] })
  t.match(inspect(chart, context)[0].overlays, [
    { inForce: false, shadowed: [{ path: 'a', by: 'HelmChart/app spec.set' }] },
  ])
  t.match(inspect(admit(chart, context).stored, context)[0].overlays, [{ inForce: true }])
})

t.test('an overlay goes into both objects of a pair', async (t) => {
  const context = world({ objects: [helmChart(), config(), onChart('o', { a: 1 })] })
  for (const member of [helmChart(), config()]) t.equal(admit(member, context).stored.spec.valuesContent, 'a: 1\n')
})

t.test('an overlay picks one source of an Application by its chart', async (t) => {
  const app = application({ sources: [source(), source(undefined, { chart: 'db' })] })
  const aimed = (chart) => overlay('o', { a: 1 }, { release: { kind: 'Application', name: 'app', ...chart } })
  t.same(
    admit(app, world({ objects: [aimed({ chart: 'db' })] })).stored.spec.sources.map(({ helm }) => helm),
    [undefined, { valuesObject: { a: 1 } }],
  )
  t.same(denied({ object: aimed({}) }, { objects: [app] }), ['overlay'])
})

t.test("in a packaged chart, an overlay's value beats a default under each", async (t) => {
  const policy = { each: [{ path: 'c.*', defaults: { x: 1, y: 1 } }] }
  t.same(check(packaged(), { policy, objects: [onChart('o', { c: { a: { x: 7 } } })] }).values(), {
    c: { a: { x: 7, y: 1 } },
  })
})

t.test("an overlay past a release's limits is refused, and the others stay", async (t) => {
  const many = Array.from({ length: 100 }, (_, i) => overlay(`a${i}`, { [`k${i}`]: 1 }))
  t.same(denied({ object: overlay('b', { x: 1 }) }, { objects: [flux(), ...many] }), ['overlay'])
  const wide = overlay('b', Object.fromEntries(Array.from({ length: 2000 }, (_, i) => [`w${i}`, 1])))
  t.same(admit(flux(), world({ objects: [many[0], wide] })).stored.spec.values, { k0: 1 })
})

t.test('a write is told of each of its values that an overlay replaces', async (t) => {
  const values = { a: 'own', same: 1, scalar: 1, bare: null, back: 1, other: 1 }
  const valuesContent = JSON.stringify(values)
  const writes = [
    [config({ valuesContent }), 'HelmChart', helmChart()],
    [helmChart({ valuesContent }), 'HelmChart'],
    [flux({ values }), 'HelmRelease'],
    [argo({ valuesObject: values }), 'Application'],
    [project(values), 'ProjectHelmChart'],
  ]
  for (const [object, kind, ...peers] of writes) {
    const overlays = [
      overlay('first', { a: 1, back: 2 }, {}, kind),
      overlay('last', { a: 2, back: 1, same: 1, scalar: { x: 1, y: 1 }, bare: { x: 1 }, added: 1 }, {}, kind),
    ]
    const context = world({ objects: [...peers, ...overlays] })
    const { allowed, warned, findings, stored } = admit(object, context)
    t.same([allowed, warned], [true, ['overlay a', 'overlay scalar']], object.kind)
    t.match(findings[0].message, new RegExp(`^a in ${object.kind}/app .* was replaced by ValuesOverlay/last\\.`))
    t.same(admit(object, context, stored).warned, warned, 'the same manifest is told again')
    t.same(admit(stored, context, stored).warned, [], 'a write without the value is not')
  }
  const shipped = packaged({ valuesContent })
  t.same(admit(shipped, world({ objects: [onChart('o', { a: 1 })] })).warned, [], 'nor is a distribution')
})
