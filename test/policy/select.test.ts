import fc from 'fast-check'
import t from 'tap'
import { escapeGlob, parseGlob } from '../../src/policy/glob.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import { protectionProblem } from '../../src/policy/protect.ts'
import { mayHold, surelyHolds } from '../../src/policy/selector.ts'
import { objectOf, parsed, rulesOf } from './support.ts'

const WEB = {
  kind: 'HelmRelease',
  names: ['web', 'shop'],
  namespace: 'apps',
  targetNamespace: 'lab',
  charts: ['nginx', 'web'],
}
const ARGO = { ...WEB, kind: 'Application', project: 'blue', clusters: ['edge', 'https://10.0.0.1'] }
const labelsOf = (namespace) => (namespace === 'apps' ? { tier: 'prod', team: 'a' } : { team: 'a' })
const policy = (spec, name) => parsed('ValuesPolicy', spec, name)
const exception = (spec, name) => parsed('ValuesException', spec, name)
const select = (items, identities = [WEB], now = 0) => new PolicySet(items).select(identities, labelsOf, now)
const namesOf = (selection) => selection.policies.map(({ policy }) => policy.name)

t.test('doubt brings a release into a match, and keeps it out of an exclusion or exception', async (t) => {
  for (const [selector, identity, matches, excludes] of [
    ['kinds: [HelmChart, HelmRelease]', WEB, true, true],
    ['kinds: [HelmChart]', WEB, false, false],
    ['names: [w?b]', WEB, true, true],
    ['names: [shop]', WEB, true, false],
    ['charts: [web]', WEB, true, true],
    ['charts: ["*gin*"], names: [db]', WEB, false, false],
    ['namespaces: [apps]', WEB, true, false],
    ['namespaces: [la*]', WEB, true, false],
    ['namespaces: [apps, lab]', WEB, true, true],
    ['targetNamespaces: [apps]', WEB, false, false],
    ['targetNamespaces: [lab]', WEB, true, true],
    ['namespaceSelector: {matchLabels: {tier: prod}}', WEB, true, false],
    ['namespaceSelector: {matchLabels: {team: a}}', WEB, true, true],
    ['namespaceSelector: {}', WEB, true, true],
    ['namespaceSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [prod]}]}', WEB, true, false],
    ['namespaceSelector: {matchExpressions: [{key: team, operator: In, values: [b]}]}', WEB, false, false],
    ['namespaceSelector: {matchExpressions: [{key: constructor, operator: Exists}]}', WEB, false, false],
    ['namespaceSelector: {matchExpressions: [{key: x, operator: DoesNotExist}]}', WEB, true, true],
    ['chartVersion: 1.x', WEB, true, false],
    ['chartVersion: 1.x', { ...WEB, chartVersion: '1.2.3' }, true, true],
    ['chartVersion: 1.x', { ...WEB, chartVersion: '2.0.0' }, false, false],
    ['projects: ["*"]', WEB, false, false],
    ['clusters: ["*"]', WEB, false, false],
    ['projects: [blue], clusters: ["https://10.*"]', ARGO, true, true],
  ]) {
    const applies = (...items) => select(items, [identity]).policies.length === 1
    t.same(
      [
        applies(policy(`match: [{${selector}}]`)),
        !applies(policy(`exclude: [{${selector}}]`)),
        !applies(policy('{}'), exception(`{policy: p, match: [{${selector}}]}`)),
      ],
      [matches, excludes, excludes],
      selector,
    )
  }
})

t.test('with a parent, a policy applies when either matches and neither is excluded', async (t) => {
  const both = [WEB, { ...WEB, kind: 'ProjectHelmChart' }]
  t.same(namesOf(select([policy('match: [{kinds: [ProjectHelmChart]}]')], both)), ['p'])
  t.same(namesOf(select([policy('exclude: [{kinds: [ProjectHelmChart]}]')], both)), [])
})

t.test('policies and mirrors come by priority, then by name, and a later twin replaces the earlier', async (t) => {
  const specs = [
    ['b', 0],
    ['z', 9],
    ['a', 0],
    ['c', 1],
    ['z', -1],
  ]
  const all = (kind) => specs.map(([name, priority]) => parsed(kind, { priority }, name))
  const selection = select([...all('ValuesPolicy'), ...all('RegistryMirror')])
  t.same(namesOf(selection), ['c', 'a', 'b', 'z'])
  t.same(
    selection.mirrors.map(({ name }) => name),
    ['c', 'a', 'b', 'z'],
  )
})

t.test('exceptions add up, and end when they expire', async (t) => {
  const end = Date.parse('2027-03-01T00:00:00Z')
  const items = [
    policy('{}'),
    exception('{policy: p, paths: [a.b]}', 'one'),
    exception('{policy: p, paths: [c], expires: "2028-01-01T00:00:00Z"}', 'two'),
    exception('{policy: p, expires: "2027-03-01T01:00:00+01:00"}', 'whole'),
    exception('{policy: other}', 'unrelated'),
  ]
  t.same(select(items, [WEB], end - 1), { policies: [], mirrors: [], exceptions: ['one', 'two', 'whole'] })
  const after = select(items, [WEB], end)
  t.same(
    [after.policies[0].excepted, after.exceptions],
    [
      [['a', 'b'], ['c']],
      ['one', 'two'],
    ],
  )
  const set = new PolicySet(items)
  t.same(
    [0, end, 2 * end].map((now) => set.nextExpiry(now)),
    [end, Date.parse('2028-01-01T00:00:00Z'), undefined],
  )
})

t.test('labels are asked for only when nothing else rules a selector out', async (t) => {
  const set = new PolicySet([
    policy('match: [{charts: [redis], namespaceSelector: {matchLabels: {a: b}}}, {names: [web]}]'),
  ])
  t.same(namesOf(set.select([WEB], () => t.fail('asked for labels'), 0)), ['p'])
})

t.test('the index finds what trying every selector finds', async (t) => {
  const name = fc.constantFrom('a', 'ab', 'abc', 'b')
  const globs = fc.array(fc.constantFrom('a', 'ab', 'b', 'a*', 'ab*', '*', '*c', '*bc', 'a*bc', 'a?', 'a*c'), {
    minLength: 1,
    maxLength: 2,
  })
  const namespaceSelector = fc.oneof(
    name.map((value) => ({ matchLabels: { name: value } })),
    fc
      .tuple(fc.constantFrom('In', 'NotIn'), name, name)
      .map(([operator, ...values]) => ({ matchExpressions: [{ key: 'name', operator, values }] })),
  )
  const selector = fc
    .record({ names: globs, charts: globs, namespaces: globs, projects: globs, namespaceSelector })
    .chain((whole) => fc.subarray(Object.entries(whole), { minLength: 1, maxLength: 2 }).map(Object.fromEntries))
  const spec = fc.record({
    match: fc.array(selector, { minLength: 1, maxLength: 2 }),
    exclude: fc.array(selector, { maxLength: 1 }),
  })
  const names = fc.array(name, { minLength: 1, maxLength: 2 })
  const identity = fc.record({
    kind: fc.constant('Application'),
    names,
    charts: names,
    namespace: name,
    targetNamespace: name,
    project: fc.option(name, { nil: undefined }),
  })
  const labels = (namespace) => ({ name: namespace })
  const property = fc.property(fc.array(spec, { maxLength: 9 }), identity, (specs, one) => {
    const items = specs.map((item, i) => policy(item, `p${i}`))
    const expected = items.filter(
      ({ resource: { scope } }) =>
        scope.match.some((item) => mayHold(item, one, labels)) &&
        !scope.exclude.some((item) => surelyHolds(item, one, labels)),
    )
    return namesOf(new PolicySet(items).select([one], labels, 0)).join() === expected.map((item) => item.name).join()
  })
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }))
})

t.test('a glob matches what the same regular expression does, without backtracking', async (t) => {
  const text = (characters) => fc.string({ unit: fc.constantFrom(...characters), maxLength: 6 })
  const property = fc.property(text('ab.*?'), text('ab.'), text('a*?\\$'), (glob, name, literal) => {
    const regex = new RegExp(`^${glob.replaceAll('.', '\\.').replaceAll('?', '.').replaceAll('*', '.*')}$`)
    return parseGlob(glob).test(name) === regex.test(name) && parseGlob(`${escapeGlob(literal)}*`).test(literal)
  })
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 5000 }))
  t.notOk(parseGlob(`${'*a'.repeat(100)}b`).test('a'.repeat(100_000)))
})

t.test('allowCharts needs all that an entry names to be known and to fit', async (t) => {
  for (const [rule, chart, allowed] of [
    [{ name: 'cert-*' }, { name: 'cert-manager' }, true],
    [{ name: '*' }, {}, false],
    [{ name: 'a', version: '1.x' }, { name: 'a', version: '~1.2' }, true],
    [{ name: 'a', version: '1.x' }, { name: 'a', version: '>=1.2' }, false],
    [{ name: 'a', version: '1.x' }, { name: 'a' }, false],
    [{ repository: 'https://Example.com/a.git' }, { repository: 'https://example.COM/a/' }, true],
    [{ repository: 'https://example.com/a' }, { repository: 'https://example.com/A' }, false],
    [{ repository: 'oci://ghcr.io/acme/*' }, { repository: 'oci://ghcr.io/acme/charts/web' }, true],
    [{ repository: 'https://example.com/acme/*' }, { repository: 'https://example.com/acme/../other' }, false],
    [{ repository: 'https://*.example.com' }, { repository: 'https://charts.example.com/' }, true],
    [{ repository: 'https://*.example.com' }, { repository: 'https://other.test/.example.com' }, false],
    [{ repository: 'https://*.example.com' }, { repository: 'https://other.test#.example.com' }, false],
  ]) {
    t.equal(rulesOf({ allowCharts: [rule] }).allowCharts[0].allows(chart), allowed, JSON.stringify([rule, chart]))
  }
})

t.test("a user's profile beats a bundled one, and a chart's bundled ones are read once, when needed", async (t) => {
  let reads = 0
  const bundled = () => (reads++, ['a', 'b'].map((chart) => ({ name: 'bundled', chart })))
  const set = new PolicySet([parsed('ChartProfile', { chart: 'a' }, 'mine')], bundled)
  const names = (chart) => set.profilesFor(chart).map(({ name }) => name)
  t.same([names('a'), reads], [['mine'], 0])
  t.same([names('b'), names('b'), names('c'), reads], [['bundled'], ['bundled'], [], 2])
})

t.test('broken objects are listed, overlays aside, and apply to nothing', async (t) => {
  const set = new PolicySet(['ValuesPolicy', 'ValuesOverlay'].map((kind) => parseResource(objectOf(kind, { x: 1 }))))
  t.same([set.broken.map(({ kind }) => kind), set.policies], [['ValuesPolicy'], []])
})

t.test('the last good version of a broken policy stays in force', async (t) => {
  const set = new PolicySet([policy('{}'), parseResource(objectOf('ValuesPolicy', { x: 1 }))])
  t.same([set.broken.length, namesOf(set.select([WEB], labelsOf, 0))], [1, ['p']])
})

t.test('a protected policy or mirror goes, or goes to Audit, only after a write that clears protect', async (t) => {
  for (const kind of ['ValuesPolicy', 'RegistryMirror']) {
    const problem = (before, after) => protectionProblem(objectOf(kind, before), after && objectOf(kind, after))
    t.match(problem({ protect: true }), `${kind} p is protected: deleting it`)
    t.match(problem({ protect: true }, { protect: false, action: 'Audit' }), `kubectl patch ${kind.toLowerCase()} p`)
    t.equal(problem({ protect: true }, { action: 'Warn' }), undefined)
    t.equal(problem({ protect: true, action: 'Audit' }, { action: 'Audit' }), undefined)
    t.equal(problem({ protect: false }), undefined)
  }
})
