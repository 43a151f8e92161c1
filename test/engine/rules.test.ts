import t from 'tap'
import { refusalMessage, validate, warningsOf } from '../../src/engine/index.ts'
import { MAX_FINDINGS_PER_POLICY } from '../../src/engine/judge.ts'
import {
  admit,
  application,
  check,
  config,
  configMap,
  flux,
  FROM_CONFIG_MAP,
  FROM_SECRET,
  helmChart,
  MIRROR,
  namespace,
  secret,
  source,
  summary,
  world,
} from './world.ts'

const on = (values, policy, more = {}) => check(flux({ values }), { policy, ...more })

const refusals = [
  [
    'each leaf under a lock',
    { lock: ['ipam'] },
    { ipam: { mode: 'eni', debug: true } },
    ['lock ipam.mode', 'lock ipam.debug'],
  ],
  ['null above a lock', { lock: ['a.b'] }, { a: null }, ['lock a']],
  ['a list above a lock', { lock: ['a.b'] }, { a: [] }, ['lock a']],
  ['an empty map above a lock', { lock: ['a.b'] }, { a: {} }, []],
  ['null above the first wildcard', { lock: ['a.*.b'] }, { a: null }, ['lock a']],
  ['null past the first wildcard', { lock: ['a.*.b'] }, { a: { x: null } }, []],
  ['a list where the lock expects one', { lock: ['l[*].b'] }, { l: [{ a: 1 }, { b: 1 }] }, ['lock l[1].b']],
  ['a lock at any depth', { lock: ['**.p'] }, { p: 1, a: [{ b: { p: 1 } }], q: null }, ['lock p', 'lock a[0].b.p']],
  ['a default under a lock, repeated', { lock: ['a'], defaults: { a: { b: 1 } } }, { a: { b: 1 } }, []],
  ['a default under a lock, changed', { lock: ['a'], defaults: { a: { b: 1 } } }, { a: { b: 2 } }, ['lock a.b']],
  ['part of a locked default list', { lock: ['l'], defaults: { l: [1, 2] } }, { l: [1] }, ['lock l']],
  ['a key beside an enforced one', { enforce: { a: { b: 1 } } }, { a: { c: 1 } }, []],
  ['a map in place of an enforced scalar', { enforce: { a: 1 } }, { a: { c: 1 } }, ['enforce a']],
  ['an empty map in place of an enforced scalar', { enforce: { a: 1 } }, { a: {} }, []],
  ['a longer enforced list', { enforce: { l: [1] } }, { l: [1, 2] }, ['enforce l']],
  ['a key outside allowOnly', { allowOnly: ['a.b'] }, { a: { b: { c: 1 }, d: 1 } }, ['allowOnly a.d']],
  ['null above an allowed path', { allowOnly: ['a.b'] }, { a: null }, ['allowOnly a']],
  ['an allowed field of list items', { allowOnly: ['l[*].a'] }, { l: [{ a: 1, b: 1 }] }, ['allowOnly l[0].b']],
  ['a lock inside allowOnly', { allowOnly: ['a'], lock: ['a.b'] }, { a: { b: 1, c: 1 } }, ['lock a.b']],
  ['a missing required value', { validate: [{ schema: { required: ['team'] } }] }, {}, ['validate team']],
  [
    'a choice that only our default stands in for',
    { defaults: { x: 1 }, validate: [{ schema: { anyOf: [{ required: ['a'] }, { required: ['b'] }] } }] },
    {},
    ['validate'],
  ],
  [
    'a container that overrides each, in an ensured list',
    { ensure: [{ path: 'l', items: [1] }], each: [{ path: 'l[*]', enforce: { p: false } }] },
    { l: [{ p: true }] },
    ['enforce l[0].p'],
  ],
  [
    'a second ensured item',
    { ensure: [{ path: 'l', key: 'name', items: [{ name: 'p', v: 1 }] }] },
    { l: [{ name: 'p', v: 1 }, { name: 'p' }] },
    ['ensure l'],
  ],
  ['text in place of an ensured list', { ensure: [{ path: 'l', items: [1] }] }, { l: 'x' }, ['ensure l']],
  ['an ensured list under a lock', { lock: ['l'], ensure: [{ path: 'l', items: [1] }] }, {}, []],
  [
    'a container that overrides each',
    { each: [{ path: 'c.*', enforce: { p: false } }] },
    { c: { x: {}, y: { p: true } } },
    ['enforce c.y.p'],
  ],
]
for (const [name, policy, values, denied] of refusals) {
  t.test(`${name} is ${denied.length > 0 ? 'refused' : 'admitted'}`, async (t) =>
    t.same(on(values, policy).denied, denied),
  )
}

const writes = [
  [
    'defaults yield to the team, null too',
    { defaults: { a: 1, b: { c: 1 }, d: 1 } },
    { a: 2, b: null },
    { a: 2, b: null, d: 1 },
  ],
  [
    'the higher priority wins, then the name',
    [{ enforce: { a: 0, b: 0 } }, { enforce: { a: 1 } }, { priority: 1, enforce: { b: { c: 2 } } }],
    {},
    { a: 0, b: { c: 2 } },
  ],
  ['an enforced value beats any default', [{ priority: 9, defaults: { a: 1 } }, { enforce: { a: 2 } }], {}, { a: 2 }],
  [
    'an audited policy displaces nothing',
    [{ priority: 9, action: 'Audit', enforce: { a: 1 } }, { enforce: { a: 2 } }],
    {},
    { a: 2 },
  ],
  [
    'Override replaces a scalar above the key',
    { onConflict: 'Override', enforce: { a: { b: 1 } } },
    { a: 'x' },
    { a: { b: 1 } },
  ],
  [
    'an atomic default steps aside whole',
    { atomic: ['r'], defaults: { r: { l: 1 }, s: 1 } },
    { r: { q: 1 } },
    { r: { q: 1 }, s: 1 },
  ],
  [
    'atomic works under each',
    { atomic: ['c.*.r'], each: [{ path: 'c.*', defaults: { r: { l: 1 } } }] },
    { c: { x: {}, y: { r: { q: 1 } } } },
    { c: { x: { r: { l: 1 } }, y: { r: { q: 1 } } } },
  ],
  [
    'each skips maps that only defaults make',
    { defaults: { a: { b: 1 } }, each: [{ path: '*', enforce: { e: 1 } }] },
    { t: {} },
    { a: { b: 1 }, t: { e: 1 } },
  ],
  [
    'ensured items join a default list',
    { defaults: { l: [1] }, ensure: [{ path: 'l', items: [2] }] },
    {},
    { l: [1, 2] },
  ],
  [
    'two policies ensure items in one list',
    [{ ensure: [{ path: 'l', items: [1] }] }, { ensure: [{ path: 'l', items: [2] }] }],
    { l: null },
    { l: [1, 2] },
  ],
  [
    'a list is ensured in every matching map',
    { ensure: [{ path: 'c.*.env', items: [1] }] },
    { c: { x: {}, y: { env: [0] } } },
    { c: { x: { env: [1] }, y: { env: [0, 1] } } },
  ],
  [
    'Override leaves one item of a key',
    { onConflict: 'Override', ensure: [{ path: 'l', key: 'n', items: [{ n: 1, v: 1 }] }] },
    { l: [{ n: 1 }, 0, { n: 1, v: 2 }] },
    { l: [{ n: 1, v: 1 }, 0] },
  ],
]
for (const [name, policy, values, expected] of writes) {
  t.test(name, async (t) => {
    const report = on(values, policy)
    t.strictSame({ denied: report.denied, values: report.values() }, { denied: [], values: expected })
  })
}

t.test('a weaker policy that asks for the same value still refuses', async (t) => {
  t.same(on({ a: 2 }, [{ priority: 1, action: 'Warn', enforce: { a: 1 } }, { enforce: { a: 1 } }]).denied, [
    'enforce a',
  ])
})

t.test('equal priorities that disagree are reported as a tie', async (t) => {
  t.same(on({}, [{ enforce: { a: 1 } }, { enforce: { a: 2 } }]).ties, [{ path: 'a', winner: 'p0', loser: 'p1' }])
})

t.test('Audit writes nothing, and says what it would', async (t) => {
  const report = on({ a: 2 }, { action: 'Audit', enforce: { a: 1, b: 1 }, defaults: { c: 1 } })
  t.same(report.values(), { a: 2 })
  t.same(
    report.findings.map(({ severity, path, violation }) => [severity, path, violation]),
    [
      ['audit', 'a', true],
      ['audit', 'b', false],
      ['audit', 'c', false],
    ],
  )
})

t.test('an exception frees its paths and no others, until it expires', async (t) => {
  const policy = { enforce: { a: 1, b: 1 }, lock: ['m'] }
  const exception = { policy: 'p0', match: [{ namespaces: ['apps'] }], paths: ['a', 'm.x'], reason: 'test' }
  const values = { a: 2, m: { x: 1, y: 1 } }
  t.same(on(values, policy, { exception }).denied, ['lock m.y'])
  t.same(on({}, policy, { exception }).values(), { b: 1 })
  t.equal(on(values, policy, { exception: { ...exception, expires: '2029-01-01T00:00:00Z' } }).denied.length, 3)
})

t.test("a variable's value is one key and one string, whatever it holds", async (t) => {
  const policy = {
    vars: { v: { configMap: { namespace: 'apps', name: 'cm', key: 'k' } } },
    enforce: { m: { '{v}': '{v}' } },
  }
  t.same(on({}, policy, { objects: [configMap({ k: 'a.b: {v}' })] }).values(), { m: { 'a.b: {v}': 'a.b: {v}' } })
})

t.test('a variable with no value is a finding, and what it wrote stays', async (t) => {
  const policy = { vars: { t: { namespaceLabel: 't' } }, enforce: { a: '{t}' } }
  const { stored } = admit(flux(), world({ policy, objects: [namespace('apps', { t: 'blue' })] }))
  t.same(admit(flux(), world({ policy })).denied, ['vars'])
  t.match(admit(flux(), world({ policy }), stored), { allowed: true, stored })
})

t.test('a release is never made to depend on itself', async (t) => {
  const policy = {
    object: {
      ensure: [{ path: 'dependsOn', key: 'name', items: [{ name: 'app', namespace: 'apps' }, { name: 'db' }] }],
    },
  }
  t.same(admit(flux(), world({ policy })).stored.spec.dependsOn, [{ name: 'db' }])
})

t.test('object rules skip kinds that lack the field, and never see values', async (t) => {
  const policy = { object: { enforce: { serviceAccountName: 'tenant' }, lock: ['install.*'] } }
  t.strictSame(
    admit(config({ valuesContent: 'a: 1\n' }), world({ policy })).stored,
    config({ valuesContent: 'a: 1\n' }),
  )
  t.same(admit(flux({ serviceAccountName: 'admin', install: { crds: 'Skip' } }), world({ policy })).denied, [
    'enforce spec.serviceAccountName',
    'lock spec.install.crds',
  ])
})

t.test('a list in a ConfigMap is copied to be extended, and one in a Secret never is', async (t) => {
  const policy = { ensure: [{ path: 'l', items: [2] }] }
  t.same(check(flux({ valuesFrom: FROM_CONFIG_MAP }), { policy, objects: [configMap('l: [1]')] }).values(), {
    l: [1, 2],
  })
  const hidden = check(flux({ valuesFrom: FROM_SECRET }), { policy, objects: [secret('l: [1]')] })
  t.same([hidden.denied, hidden.values()], [['ensure l'], { l: '<secret>' }])
  t.same(check(flux({ valuesFrom: FROM_SECRET }), { policy, objects: [secret('l: [1, 2]')] }).denied, [])
})

t.test('rules see images as stored, and the enforced spelling is accepted', async (t) => {
  const policy = {
    enforce: { image: { repository: 'quay.io/acme/web' } },
    validate: [{ path: '**.repository', schema: { pattern: '^m\\.' } }],
  }
  const report = on(
    { image: { repository: 'quay.io/acme/web' }, side: { image: { repository: 'ghcr.io/a/b' } } },
    policy,
    { mirror: MIRROR },
  )
  t.same(report.denied, [])
  t.equal(report.values().image.repository, 'm.example.com/quay.io/acme/web')
})

t.test('a dotted key meant as a path warns; labels and file names do not', async (t) => {
  const values = {
    'controller.replicaCount': 2,
    'grafana.ini': {},
    podLabels: { 'app.kubernetes.io/name': 'x', 'a.b': 'x' },
  }
  t.same(on(values, { defaults: { z: 1 } }).warned, ['dottedKey controller\\.replicaCount'])
})

t.test('a refusal lists every finding with its path, source, policy and remedy', async (t) => {
  const policy = { lock: ['ipam'], enforce: { proxy: true }, message: 'Ask the platform team.' }
  const context = world({ policy, objects: [configMap('ipam: {mode: eni}')] })
  t.equal(
    refusalMessage(validate({ object: flux({ valuesFrom: FROM_CONFIG_MAP, values: { proxy: false } }) }, context)),
    [
      'HelmRelease apps/app breaks policy:',
      '  - proxy is enforced as true, but HelmRelease/app spec.values sets it to something else. Remove it there. Ask the platform team. [policy p0]',
      '  - ipam.mode is locked, but ConfigMap/cm sets it. Remove it there. Ask the platform team. [policy p0]',
      'For help, run: valuesguard rules enforce lock',
    ].join('\n'),
  )
})

t.test("warnings are single lines that fit the API server's budget", async (t) => {
  const values = Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`key\n\u001b${i}`, 1]))
  const warnings = warningsOf(
    validate({ object: flux({ values }) }, world({ policy: { action: 'Warn', allowOnly: [] } })).releases,
  )
  t.ok(warnings.join('').length <= 4096)
  t.notMatch(warnings.join(''), /\p{Cc}/u)
  t.match(warnings.at(-1), /^\d+ more warnings/)
})

t.test('past the limit on findings, the ratchet excuses no change', async (t) => {
  const values = Object.fromEntries(Array.from({ length: MAX_FINDINGS_PER_POLICY + 1 }, (_, i) => [`k${i}`, 1]))
  const context = world({ policy: { allowOnly: [] } })
  t.same(admit(flux({ values: { ...values, last: 1 } }), context, flux({ values })).denied, ['input'])
})

t.test('values that do not parse are a finding with their line', async (t) => {
  const [finding] = check(helmChart({ valuesContent: 'a: 1\nb: "open\n' }), { policy: { lock: ['x'] } }).findings
  t.match(finding, { rule: 'input', severity: 'deny', message: /valuesContent cannot be read at line [23]/ })
})

t.test('a release that nothing matches is admitted whatever it holds', async (t) => {
  const report = check(helmChart({ valuesContent: 'a: [' }), {
    policy: { match: [{ charts: ['other'] }], lock: ['a'] },
  })
  t.same([report.allowed, summary(report.findings, 'warn')], [true, []])
})

t.test('object rules on a Flux chart template skip a HelmChart, whose chart is text', async (t) => {
  const policy = {
    object: { lock: ['chart.spec.sourceRef.namespace'], enforce: { chart: { spec: { version: '1.0.0' } } } },
  }
  t.match(admit(helmChart(), world({ policy })), { allowed: true, stored: helmChart() })
  t.equal(admit(flux(), world({ policy })).stored.spec.chart.spec.version, '1.0.0')
})

t.test('object rules never create a source beside sources', async (t) => {
  const app = application({ sources: [source()] })
  const result = admit(app, world({ policy: { object: { enforce: { source: { helm: { skipCrds: true } } } } } }))
  t.strictSame([result.stored, result.denied], [app, ['enforce spec.source.helm.skipCrds']])
})
