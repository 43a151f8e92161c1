import t from 'tap'
import { releaseKeyOf } from '../../src/adapters/registry.ts'
import { assess } from '../../src/controller/assess.ts'
import { COMPLIANCE_GAUGES, isViolating, MAX_SERIES, samplesOf, violationsIn } from '../../src/controller/compliance.ts'
import { confirmedBy } from '../../src/controller/passes.ts'
import { accountOf } from '../../src/controller/report.ts'
import { refOf } from '../../src/kube/object.ts'
import { configMap, flux, FROM_CONFIG_MAP, FROM_SECRET, MIRROR, world } from '../engine/world.ts'

const [RELEASES, MATCHED, VIOLATING] = COMPLIANCE_GAUGES
const keyOf = (release) => releaseKeyOf(refOf(release))
const table = (samples) => samples.map(([labels, value]) => [...Object.values(labels), value].join(' ')).sort()
const total = (samples) => samples.reduce((sum, [, value]) => sum + value, 0)

t.test('releases are counted by policy, namespace and action, Audit too', async (t) => {
  const match = [{ namespaces: ['a', 'b'] }]
  const policy = ['Deny', 'Warn', 'Audit'].map((action) => ({ match, action, lock: [`${action}.*`] }))
  const two = { x: 1, y: 1 }
  const all = [
    ['a', { Deny: two, Audit: two }],
    ['a', { Audit: two }],
    ['b', { Warn: two }],
    ['b', {}],
    ['c', { Deny: two }],
  ]
  const reviews = new Map(
    all.map(([namespace, values], i) => {
      const release = flux({ values }, { namespace, name: `r${i}` })
      return [keyOf(release), assess(release, world({ policy }), 'own').summary]
    }),
  )
  t.same(table(samplesOf(RELEASES, reviews)), ['audit a 1', 'deny a 1', 'none b 1', 'unmatched c 1', 'warn b 1'])
  t.same(table(samplesOf(VIOLATING, reviews)), [
    'ValuesPolicy p0 deny a 1',
    'ValuesPolicy p1 warn b 1',
    'ValuesPolicy p2 audit a 2',
  ])
  t.same(
    table(samplesOf(MATCHED, reviews)),
    ['p0', 'p1', 'p2'].flatMap((p) => [`ValuesPolicy ${p} a 2`, `ValuesPolicy ${p} b 2`]),
  )
  t.same([...reviews.values()].map(isViolating), [true, false, true, false, false])
  const image = { rule: 'mirror', policy: 'm', severity: 'audit', violation: true }
  t.notOk(
    isViolating({ violations: violationsIn([image]) }),
    'nor does a rendered image under Audit count as violating',
  )
})

t.test('a release that was not judged in full is not counted as compliant', async (t) => {
  const standing = (spec, setting) => {
    const release = flux(spec)
    const reviews = new Map([[keyOf(release), assess(release, world(setting), 'own').summary]])
    return samplesOf(RELEASES, reviews)[0][0].violation
  }
  const policy = { lock: ['a'] }
  t.equal(standing({ valuesFrom: FROM_CONFIG_MAP }, { policy, objects: [configMap('b: 1')] }), 'none')
  t.equal(standing({ valuesFrom: FROM_CONFIG_MAP }, { policy }), 'unjudged', 'values that are missing')
  t.equal(standing({ valuesFrom: FROM_CONFIG_MAP }, {}), 'unmatched', 'which no policy asks for')
  t.equal(standing({}, { policy, broken: true }), 'unjudged', 'a policy that does not compile')
  t.equal(standing({ values: { a: 1 } }, { policy, broken: true }), 'deny', 'a violation counts first')
})

t.test('past the limit, series are folded and totals stay exact', async (t) => {
  for (const [namespaces, policies] of [
    [2000, 1],
    [2001, 1],
    [3000, 5],
    [3000, 3000],
    [1, 5000],
  ]) {
    const entry = (i, name = `r${i}`) => {
      const author = `ValuesPolicy/p${i % policies}`
      const review = { identities: [[]], matched: [author], violations: { audit: [author] } }
      return [keyOf(flux({}, { namespace: `n${i % namespaces}`, name })), review]
    }
    const size = Math.max(namespaces, policies)
    const entries = [...Array.from({ length: size }, (_, i) => entry(i)), entry(999, 'second')]
    for (const gauge of COMPLIANCE_GAUGES) {
      const samples = samplesOf(gauge, new Map(entries))
      const about = `${gauge.name}, ${namespaces} namespaces, ${policies} policies`
      const isOver = (gauge === RELEASES ? namespaces : size) > MAX_SERIES
      t.ok(samples.length <= MAX_SERIES, about)
      t.equal(total(samples), entries.length, about)
      t.equal(
        samples.some(([{ namespace }]) => namespace === '_other'),
        isOver,
        about,
      )
      t.ok(
        samples.some(([{ namespace }, value]) => namespace === `n${999 % namespaces}` && value > 1),
        'the largest stays',
      )
      t.equal(table(samplesOf(gauge, new Map(entries.toReversed()))).join(), table(samples).join(), 'in any order')
    }
  }
})

t.test('only what was judged and met passes', async (t) => {
  const passes = (spec, setting, records?) => assess(flux(spec), world(setting), 'own', records).passes()
  const names = (...args) => passes(...args).map(({ name }) => name)
  const lock = { lock: ['a'] }
  t.same(names({ values: { b: 1 } }, { policy: [lock, { lock: ['b'], action: 'Audit' }] }), ['p0'])
  t.same(names({}, { policy: [lock, { defaults: { b: 1 } }] }), ['p0'], 'a default that has yet to be written')
  t.same(names({ valuesFrom: FROM_CONFIG_MAP }, { policy: lock, objects: [configMap('b: 1')] }), ['p0'])
  t.same(names({ valuesFrom: FROM_CONFIG_MAP }, { policy: lock }), [], 'values that are missing')
  t.same(names({ valuesFrom: FROM_CONFIG_MAP }, { policy: lock, objects: [configMap('a: [')] }), [], 'or invalid')
  t.same(names({ valuesFrom: FROM_SECRET }, { policy: lock, unreadable: ['s'] }), [], 'or unreadable')

  const policy = [lock, { rendered: { denyKinds: ['Role'] } }]
  t.same(names({}, { policy }), ['p0'], 'rendered rules with no record')
  t.same(names({}, { policy }, { findingsOn: () => [] }), ['p0', 'p1'])

  const excepted = passes({ values: { a: 1 } }, { policy: lock, exception: { policy: 'p0', paths: ['a'] } })
  t.match(accountOf(flux(), [], undefined, [], excepted).report.results, [
    { result: 'pass', message: /excepted by p0/ },
  ])

  const ofMirror = passes({ chart: { spec: { chart: 'web' } } }, { mirror: MIRROR })
  t.same(ofMirror, [], 'a chart whose images are unknown')
  const both = ['ValuesPolicy', 'RegistryMirror'].map((kind) => ({ kind, name: 'x', exceptions: [] }))
  const clean = { findings: [], faults: [], unrendered: false }
  t.same(confirmedBy(clean, both), both)
  for (const doubt of [{ unrendered: true }, { faults: [{}] }, { findings: [{ rule: 'mirror', policy: 'x' }] }]) {
    t.same(confirmedBy({ ...clean, ...doubt }, both), [both[0]])
  }
})

t.test('passes never crowd a violation out of a report, and cause no Event', async (t) => {
  const policy = [...Array.from({ length: 150 }, () => ({ lock: ['a'] })), { lock: ['b'] }]
  const { owner, findings, passes } = assess(flux({ values: { b: 1 } }), world({ policy }), 'own')
  const { report, notices } = accountOf(owner, findings, undefined, [], passes())
  t.has(report.summary, { pass: 150, fail: 1 })
  t.same([report.results.length, report.results[0].result, notices.length], [100, 'fail', 1])
})
