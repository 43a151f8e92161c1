import t from 'tap'
import { preview, validateOverlay, validateSource } from '../../src/engine/index.ts'
import { judge } from '../../src/engine/judge.ts'
import { fingerprint } from '../../src/engine/ratchet.ts'
import { Unknowns } from '../../src/values/unknowns.ts'
import * as w from './world.ts'

const rule = (text, path?, more = {}) => ({ validate: [{ rule: text, path }], ...more })
const CAP = rule("quantity(self).compareTo(quantity('4Gi')) <= 0", 'memory')
const GROW = rule('!quantity(self).isLessThan(quantity(oldSelf))', 'size')
const TLS = rule('!values.?ingress.?enabled.orValue(false) || has(values.ingress.tls)')
const update = (policy, before, values) => w.admit(w.flux({ values }), w.world({ policy }), w.flux({ values: before }))

t.test('a rule holds under every adapter, and for an overlay', async (t) => {
  for (const [memory, denied] of [
    ['2G', []],
    ['5G', ['validate memory']],
  ]) {
    const releases = [
      w.flux({ values: { memory } }),
      w.helmChart({ valuesContent: `memory: ${memory}` }),
      w.argo({ parameters: [{ name: 'memory', value: memory }] }),
      w.project({ memory }),
    ]
    for (const release of releases) t.same(w.check(release, { policy: CAP }).denied, denied, release.kind)
    const verdict = validateOverlay(
      { object: w.overlay('o', { memory }) },
      w.world({ policy: CAP, objects: [w.flux()] }),
    )
    t.same(w.summary(w.findingsIn(verdict)), denied, 'overlay')
  }
})

t.test('an edit to a ConfigMap or Secret is judged, against what it held', async (t) => {
  for (const [make, valuesFrom] of [
    [w.configMap, w.FROM_CONFIG_MAP],
    [w.secret, w.FROM_SECRET],
  ]) {
    const release = w.flux({ valuesFrom })
    const oldObject = make('size: 10Gi')
    const context = w.world({ policy: GROW, objects: [release, oldObject] })
    const edit = (size) => validateSource({ object: make(`size: ${size}`), oldObject }, [release], context)
    t.same([edit('11Gi').allowed, edit('9Gi').allowed, edit('hunter2').allowed], [true, false, false])
    t.notMatch(JSON.stringify(edit('hunter2')), /hunter2/)
  }
})

t.test('a finding leads with the message, for a rule and for a schema', async (t) => {
  const messageOf = (entry) =>
    w.check(w.flux({ values: { a: 2 } }), { policy: { validate: [{ path: 'a', ...entry }] } }).findings[0].message
  t.match(messageOf({ rule: 'self < 2', message: 'Ask first' }), /^Ask first\. a must meet this rule\. Change it in /)
  t.match(messageOf({ schema: { maximum: 1 }, message: 'Ask first.' }), /^Ask first\. a must be at most 1\./)
  t.match(messageOf({ rule: 'self < 2' }), /^a must meet the rule self < 2\./)
})

t.test('the ratchet goes by what a rule names', async (t) => {
  const ingress = { enabled: true }
  t.match(update(TLS, { ingress }, { ingress, other: 1 }), { allowed: true, warned: ['validate ingress'] })
  t.same(update(TLS, { ingress: { enabled: false } }, { ingress }).denied, ['validate ingress'])
  t.notOk(update(rule('self.all(n, n < 5)', 'a'), { a: [9] }, { a: [9, 8] }).allowed, 'a second bad item is new')
  const cover = rule('self >= values.request', 'limit')
  t.notOk(update(cover, { limit: 1, request: 2 }, { limit: 1, request: 3 }).allowed)
  const two = {
    validate: [
      { path: 'a', rule: 'self < 5' },
      { path: 'a', rule: 'self < values.max' },
    ],
  }
  t.notOk(update(two, { a: 9, max: 10 }, { a: 9, max: 1 }).allowed, 'one rule does not excuse another')
  t.ok(
    update(GROW, { size: 'odd' }, { size: 'odd', other: 1 }).allowed,
    'nothing that oldSelf is compared with changed',
  )
  t.ok(update(GROW, {}, { size: '1Gi' }).allowed)
})

t.test("an exception frees its paths, and our own value does not hide the team's", async (t) => {
  const exception = (path) => ({ policy: 'p0', match: [{ namespaces: ['apps'] }], paths: [path], reason: 'Agreed.' })
  const release = w.flux({ values: { ingress: { enabled: true } } })
  t.same(w.check(release, { policy: TLS, exception: exception('ingress') }).denied, [])
  t.same(w.check(release, { policy: TLS, exception: exception('other') }).denied, ['validate ingress'])
  const policy = rule('self >= values.request', 'limit', { defaults: { limit: 1 } })
  t.same(w.check(w.flux({ values: { request: 2 } }), { policy }).denied, ['validate request'])
  t.same(w.check(w.flux(), { policy: { ...CAP, defaults: { memory: '8Gi' } } }).denied, [])
})

t.test('all the values at a path share one budget', async (t) => {
  const list = Array.from({ length: 400 }, (_, i) => i)
  const policy = rule('self.all(a, self.all(b, b >= 0))', 'lists.*')
  t.ok(w.check(w.flux({ values: { lists: { a: list } } }), { policy }).allowed)
  const { findings } = w.check(w.flux({ values: { lists: { a: list, b: list, c: list, d: list, e: list } } }), {
    policy,
  })
  t.match(findings, [{ severity: 'deny', message: /more than the limit of 1000000 steps/ }])
})

t.test('a source that cannot be read matters where the rule reads it', async (t) => {
  const deniedWith = (targetPath) =>
    w.check(w.flux({ valuesFrom: [{ kind: 'Secret', name: 's', targetPath }] }), { policy: TLS, unreadable: ['s'] })
      .denied
  t.same(deniedWith(undefined), ['channel'])
  t.same(deniedWith('ingress.enabled'), ['channel'])
})

t.test('an unexpanded variable that a rule reads is named as not judged', async (t) => {
  const found = (policy, values) =>
    preview(w.flux({ values }), { ...w.world({ policy }), unknowns: new Unknowns(['X']) }).releases[0].findings.map(
      ({ path, skipped, severity }) => `${skipped ?? severity} ${path}`,
    )
  t.same(found(CAP, { memory: '${X}' }), ['variable memory'])
  t.same(found(TLS, { ingress: { enabled: '${X}' } }), ['variable ingress.enabled'])
  t.same(found(TLS, { ingress: { enabled: true, host: '${X}' }, other: '${X}' }), ['deny ingress'])
})

t.test('a source that can set only some other path excuses no missing key', async (t) => {
  const deniedWith = (policy, targetPath) => {
    const valuesFrom = [{ kind: 'Secret', name: 's', targetPath, literal: true }]
    const release = w.flux({ values: { ingress: { enabled: true } }, valuesFrom })
    return w.check(release, { policy, unreadable: ['s'] }).denied
  }
  const schema = { validate: [{ path: 'ingress', schema: { required: ['tls'] } }] }
  t.same(deniedWith(TLS, 'password'), ['validate ingress'])
  t.same(deniedWith(schema, 'password'), ['validate ingress.tls'])
  t.same([deniedWith(TLS, 'ingress.tls'), deniedWith(schema, 'ingress.tls')], [['channel'], ['channel']])
})

t.test('a change cannot slip past a rule on oldSelf', async (t) => {
  const policy = rule('self.?force.orValue(false) || self.size >= oldSelf.size', 'disk')
  const shrunk = w.flux({ values: { disk: { size: 1 } }, valuesFrom: w.FROM_CONFIG_MAP })
  const stored = w.flux({ values: { disk: { size: 2 } } })
  t.same(w.admit(shrunk, w.world({ policy }), stored).denied, ['validate disk'], 'with a source that is yet to come')
  const fallen = update({ ...GROW, defaults: { size: '1Gi' } }, { size: '10Gi' }, {})
  t.match(fallen, { allowed: true, findings: [{ severity: 'warn', message: /^size must meet the rule/ }] })
})

t.test("what a rule reads through values is not copied into each finding's fingerprint", async (t) => {
  const services = Object.fromEntries(Array.from({ length: 100 }, (_, i) => [`service-${i}`, i]))
  const policy = rule('self in values.services', 'routes[*]')
  const before = { services, routes: ['a', 'b'] }
  const [judgement] = judge(w.flux({ values: before }), w.world({ policy }))
  t.same(
    judgement.notes.map((note) => fingerprint(note, judgement).length < 200),
    [true, true],
  )
  t.ok(update(policy, before, { ...before, routes: ['service-1', 'b'] }).allowed)
  t.notOk(update(policy, before, { ...before, services: {} }).allowed)
})
