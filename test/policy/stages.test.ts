// Which spec a release gets while a policy or mirror is rolled out, or does not compile.
import t from 'tap'
import { assess } from '../../src/controller/assess.ts'
import { accountOf } from '../../src/controller/report.ts'
import { ReviewCache } from '../../src/controller/review-cache.ts'
import { withdrawalDoubt } from '../../src/controller/rollout/situation.ts'
import { Diagnostics } from '../../src/io/diagnostics.ts'
import { refOf } from '../../src/kube/object.ts'
import { describeError, parseResource } from '../../src/policy/parse.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import { PolicyStore } from '../../src/policy/policy-store.ts'
import { specText } from '../../src/policy/rollout.ts'
import { parseOurs } from '../../src/repo/policies.ts'
import { validatePolicy } from '../../src/webhook/our-kinds.ts'
import { admit, flux, world } from '../engine/world.ts'
import { errorsOf, objectOf, parsed } from './support.ts'

const within = (...namespaces) => [{ namespaces }]
const rollout = { waves: [{ match: within('dev') }, { match: within('staging') }] }
const v = (version, more = {}) => ({ enforce: { version }, ...more })
const text = (spec) => (typeof spec === 'string' ? spec : specText({ spec }))
const stage = (spec, ...namespaces) => ({ match: within(...namespaces), spec: text(spec) })

function stored(spec, completed, stages, kind = 'ValuesPolicy') {
  const status = completed && { status: { rollout: { completed: text(completed), ...(stages && { stages }) } } }
  return { ...objectOf(kind, { rollout, ...spec }), ...status }
}

/** The set that a new replica has after these writes. */
function setOf(...objects) {
  const store = new PolicyStore({})
  for (const object of objects) store.update(refOf(object), object)
  return store.policies
}

const contextOf = (policies) => ({ ...world(), policies })
const release = (namespace, spec = {}) => flux(spec, { namespace })
const inEach = (read) => ['dev', 'staging', 'prod'].map(read)
const onWorker = ({ sources }) => new PolicySet(structuredClone(sources.objects).map(parseResource))
const versionsIn = (set) => inEach((name) => admit(release(name), contextOf(set)).stored.spec.values?.version)
const warningsIn = (set) =>
  inEach((name) => admit(release(name), contextOf(set)).findings.map(({ message }) => message))
const NOT_JUDGED = ['This release is not judged by ValuesPolicy/p, which does not compile.']
const _ = undefined

t.test('rollout is read with its defaults, and its faults are named', async (t) => {
  const read = (fields) => parsed('RegistryMirror', { rollout: { ...rollout, ...fields } }).rollout
  t.has(read({}), { soakMs: 0, timeoutMs: 1_800_000, maxFailures: 0, paused: false })
  t.has(read({ soak: '1h2m3s', timeout: '90s' }), { soakMs: 3_723_000, timeoutMs: 90_000 })
  const fields = (spec) => errorsOf({ rollout: spec }).map((error) => error.split(':')[0])
  t.same(fields({ ...rollout, soak: '10 minutes', timeout: '' }), ['spec.rollout.soak', 'spec.rollout.timeout'])
  t.same(fields({ waves: [] }), ['spec.rollout.waves'])
  t.same(fields({ waves: [{ match: within('{a}') }] }), ['spec.rollout.waves[0].match[0].namespaces[0]'])
})

t.test('a release whose version is in doubt is in no wave that asks for one', async (t) => {
  const context = contextOf(setOf(stored(v(2), v(1), [{ match: [{ chartVersion: '>=2.1.0' }], spec: text(v(2)) }])))
  const given = (version) => {
    const chart = {
      spec: { chart: 'web', ...(version && { version }), sourceRef: { kind: 'HelmRepository', name: 'charts' } },
    }
    return admit(release('prod', { chart }), context).stored.spec.values.version
  }
  t.same(['2.1.0', '3.x', '1.0.0', '2.x', '*', undefined].map(given), [2, 2, 1, 1, 1, 1])
})

t.test('a release whose chart source is missing is known to keep what it has', async (t) => {
  const isUnnamed = (spec) => assess(release('dev', spec), contextOf(setOf()), 'own').summary.unnamed
  t.same([{}, { chart: undefined, chartRef: { kind: 'OCIRepository', name: 'gone' } }].map(isUnnamed), [false, true])
})

t.test('an object that does not compile holds every rollout, but a recorded spec does not', async (t) => {
  const doubtWith = (object) => {
    const store = new PolicyStore({})
    store.update(refOf(object), object)
    return withdrawalDoubt(store)
  }
  t.match(doubtWith(stored({ enfroce: {} })), 'ValuesPolicy/p does not compile')
  t.equal(doubtWith(stored(v(2), { enfroce: {} })), undefined)
})

t.test('a release gets the spec that its wave last had, on either thread', async (t) => {
  const cases = {
    'no status': [stored(v(2)), [2, 2, 2]],
    'not yet seen by the controller': [stored(v(2), v(1)), [1, 1, 1]],
    'first wave': [stored(v(2), v(1), [stage(v(2), 'dev')]), [2, 1, 1]],
    'second change, unseen': [stored(v(3), v(1), [stage(v(2), 'dev', 'staging')]), [2, 2, 1]],
    'second change': [stored(v(3), v(1), [stage(v(3), 'dev'), stage(v(2), 'dev', 'staging')]), [3, 2, 1]],
    reverted: [stored(v(1), v(1), [stage(v(2), 'dev')]), [1, 1, 1]],
    'rollout removed': [stored(v(2, { rollout: null }), v(1), [stage(v(2), 'dev')]), [2, 2, 2]],
    'out of Audit': [stored(v(1), v(1, { action: 'Audit' }), [stage(v(1), 'dev')]), [1, _, _]],
    'a match for nothing': [
      stored(v(1, { match: within('x') }), v(1), [stage(v(1, { match: within('x') }), 'dev')]),
      [_, 1, 1],
    ],
    'a typo': [stored({ enfroce: {} }, v(1), [stage(v(2), 'dev')]), [2, 1, 1]],
    'reverted, with a typo in rollout': [
      stored(v(1, { rollout: { wave: [] } }), v(1), [stage(v(2), 'dev')]),
      [1, 1, 1],
    ],
  }
  for (const [name, [object, versions]] of Object.entries(cases)) {
    const set = setOf(object)
    t.strictSame([versionsIn(set), versionsIn(onWorker(set))], [versions, versions], name)
  }
})

t.test('a release is judged by the spec of its wave, and an exception frees it from each', async (t) => {
  const policy = stored({ lock: ['a', 'b'] }, { lock: ['a'] }, [stage({ lock: ['a', 'b'] }, 'dev')])
  const denied = (set) => inEach((name) => admit(release(name, { values: { a: 1, b: 1 } }), contextOf(set)).denied)
  t.same(denied(setOf(policy)), [['lock a', 'lock b'], ['lock a'], ['lock a']])
  const exception = objectOf('ValuesException', { policy: 'p', match: within('dev', 'prod'), paths: ['a'] })
  t.same(denied(setOf(policy, exception)), [['lock b'], ['lock a'], []])
})

t.test("a recorded spec's variables are read, and its chart is examined against that spec", async (t) => {
  const old = v('{name}', { vars: { name: { namespaceLabel: 'kubernetes.io/metadata.name' } } })
  const set = setOf(stored(v(2), old, [stage(v(2), 'dev')]))
  t.same(versionsIn(set), [2, 'staging', 'prod'])
  const examined = (name) => assess(release(name), contextOf(set), 'system').charts[0].policies[0].spec
  t.same(inEach(examined), [v(2), old, old])
})

t.test('a mirror reaches releases and Pods by waves', async (t) => {
  const to = (host) => ({ mirrors: [{ from: '*', to: host }], pods: {} })
  const match = [...within('dev'), { charts: ['web'], namespaces: ['staging'] }, { chartVersion: '>=2' }]
  const set = setOf(stored(to('new.io'), to('old.io'), [{ match, spec: text(to('new.io')) }], 'RegistryMirror'))
  const hosts = (mirrors) => mirrors.map((mirror) => mirror.mirrors[0].to).join()
  const identity = (namespace) => ({
    kind: 'HelmRelease',
    names: ['a'],
    charts: ['web'],
    chartVersion: '1.0.0',
    namespace,
    targetNamespace: namespace,
  })
  t.same(
    inEach((name) => hosts(set.select([identity(name)], () => ({}), 0).mirrors)),
    ['new.io', 'new.io', 'old.io'],
  )
  t.same(
    inEach((name) => hosts(set.mirrorsForPods(name, () => ({})))),
    ['new.io', 'old.io', 'old.io'],
  )
})

t.test('the store reacts to recorded specs and stages, and not to counts', async (t) => {
  let changes = 0
  const store = new PolicyStore({ onPolicy: () => changes++ })
  const write = (object) => {
    store.update(refOf(object), object)
    return store.policies
  }
  write(stored(v(2), v(1)))
  const opened = stored(v(2), v(1), [stage(v(2), 'dev')])
  const set = write(opened)
  t.same([changes, versionsIn(set)], [2, [2, 1, 1]])
  t.equal(write({ ...opened, status: { matched: 3, rollout: { ...opened.status.rollout, healthy: 1 } } }), set)
  t.same([versionsIn(write(stored(v(2), v(2)))), changes], [[2, 2, 2], 3])
  write(stored({ enfroce: {} }, v(2)))
  t.same(store.policies.policies.length, 1, 'a last good version is not in force beside the recorded one')
})

t.test('a recorded spec that cannot be read withdraws nothing, and its releases are told', async (t) => {
  const before = admit(release('prod'), contextOf(setOf(stored(v(1))))).stored
  const cases = [
    [stored(v(2), '{"enforce":', [stage(v(2), 'dev')]), 'status.rollout.completed:', [[], NOT_JUDGED, NOT_JUDGED]],
    [stored(v(2), v(1), [stage({ lok: [] }, 'prod')]), 'status.rollout.stages[0].spec.lok:', [[], [], NOT_JUDGED]],
    [stored(v(2), v(1), [{ spec: text(v(2)) }]), 'status.rollout.stages[0].match:', inEach(() => NOT_JUDGED)],
  ]
  for (const [object, field, warnings] of cases) {
    for (const set of [setOf(object), onWorker(setOf(object))]) {
      t.match(
        set.broken.map(({ errors }) => describeError(errors[0])),
        [field],
      )
      t.same(warningsIn(set), warnings, field)
      t.same(admit(before, contextOf(set), before).stored.spec.values, { version: 1 })
    }
  }
})

t.test('the releases of a policy that does not compile are admitted, but not as compliant', async (t) => {
  const typo = (more) => objectOf('ValuesPolicy', { lok: ['a'], ...more })
  const set = setOf(typo({ match: within('dev', 'prod'), exclude: within('dev') }))
  for (const one of [set, onWorker(set)]) t.same(warningsIn(one), [[], [], NOT_JUDGED])
  t.has(admit(release('prod', { values: { a: 1 } }), contextOf(set)), { allowed: true, warned: ['input'] })
  const { owner, findings } = assess(release('prod'), contextOf(set), 'system')
  t.match(accountOf(owner, findings).report.results, [{ policy: 'p', result: 'warn', message: NOT_JUDGED[0] }])

  t.same(
    warningsIn(setOf(typo({ match: [{ namespace: ['dev'] }] }))),
    inEach(() => NOT_JUDGED),
    'a faulty selector',
  )
  t.same(admit(release('dev'), contextOf(setOf(typo({ action: 'Audit' })))).warned, [], 'Audit warns no writer')
  t.same(warningsIn(setOf(objectOf('ValuesPolicy', v(1)), typo())), [[], [], []], 'the last good version judges')
})

t.test('releases are reviewed again when a wave opens, and when a policy breaks or its broken form goes', async (t) => {
  const concerned = (before, after, withdrawal) => {
    const cache = new ReviewCache()
    inEach((name) => cache.entries.set(name, assess(release(name), contextOf(before), 'system').summary))
    return cache.concernedBy(
      { names: new Set(['ValuesPolicy/p']), charts: new Set(), withdrawal },
      after,
      () => ({}),
      0,
    )
  }
  const narrow = v(1, { match: within('prod') })
  const [waiting, opened] = [setOf(stored(v(2), narrow)), setOf(stored(v(2), narrow, [stage(v(2), 'dev')]))]
  t.same(concerned(waiting, opened, false), ['dev', 'prod'])
  const broken = setOf(objectOf('ValuesPolicy', { lok: [] }))
  t.same(concerned(setOf(), broken, true), ['dev', 'staging', 'prod'])
  t.same(concerned(broken, setOf(), true), ['dev', 'staging', 'prod'])
})

t.test('a dump gives the verdict of its cluster, and an edited one shows what the edit does', async (t) => {
  const fromFile = (object) => versionsIn(new PolicySet([parseOurs(object, () => ({ file: 'f' }), new Diagnostics())]))
  t.same(fromFile(stored(v(2), v(1), [stage(v(2), 'dev')])), [2, 1, 1])
  t.same(fromFile(stored(v(3), v(1), [stage(v(2), 'dev')])), [3, 3, 3])
  t.same(fromFile(stored(v(2), v(1))), [2, 2, 2])
})

t.test('a write cannot get around the waves unnoticed', async (t) => {
  const off = { rollout: null }
  const midway = stored(v(2), v(1), [stage(v(2), 'dev')])
  const cases = [
    [_, v(1), /^warned: .*create it with action: Audit/],
    [_, v(1, { action: 'Audit' }), /^admitted$/],
    [stored(v(1, off)), v(2, off), /^admitted$/],
    [stored(v(1, off)), v(1), /^admitted$/],
    [stored(v(1, off)), v(2), /^refused: .*in a write of its own/],
    [stored(v(2, off), v(1)), v(2), /^refused: .*left from an earlier rollout/],
    [stored(v(1, off), v(1)), v(1), /^admitted$/],
    [stored(v(1)), v(2), /^refused: .*not recorded yet.*condition=RolledOut valuespolicy\/p.*remove spec.rollout/],
    [stored(v(1)), v(1, { rollout: { ...rollout, paused: true } }), /^admitted$/],
    [stored({ lok: [] }), v(1), /^warned: No earlier spec is recorded/],
    [stored(v(1), v(1)), v(2), /^admitted$/],
    [midway, v(3), /^admitted$/],
    [midway, v(1), /^admitted$/],
    [stored(v(1), v(1), [stage(v(2), 'dev')]), v(3), /^refused: .*was undone/],
    [midway, v(2, off), /^warned: Without spec.rollout/],
    [stored(v(1), v(1)), v(2, off), /^warned: Without spec.rollout/],
    [stored(v(1), v(1)), v(1, off), /^admitted$/],
  ]
  for (const [oldObject, spec, expected] of cases) {
    const request = { operation: oldObject ? 'UPDATE' : 'CREATE', object: stored(spec), oldObject }
    const { refusal, warnings = [] } = await validatePolicy.review(request, { cluster: { policies: setOf() } })
    const admitted = warnings.length > 0 ? `warned: ${warnings.join()}` : 'admitted'
    t.match(refusal ? `refused: ${refusal.message}` : admitted, expected, JSON.stringify([oldObject?.spec, spec]))
  }
})
