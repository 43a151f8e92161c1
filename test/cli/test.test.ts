import t from 'tap'
import { configMap, helmRelease, ours, policy, stream, tree, valuesFrom } from './tree.ts'

const POLICY = policy(
  'match: [{charts: [podinfo]}]\nenforce: {a: {b: 1}}\nlock: [host]\nobject: {enforce: {timeout: 5m}}',
)
const suite = (cases, kind = 'ValuesTest') =>
  ours(kind, 'base', `policies: [p.yaml]\nrelease: {chart: podinfo}\ncases:\n${cases}`)

t.test('cases pass for every kind of release, for files, and for an exception until it expires', async (t) => {
  const kinds = ['HelmRelease', 'HelmChart', 'HelmChartConfig', 'Application', 'ProjectHelmChart'].map(
    (kind) => `
- name: ${kind}
  release: {kind: ${kind}}
  values: {host: true}
  expect: {allowed: false, values: {a: {b: 1}}, absent: [a.c], findings: [{rule: lock, path: host, policy: base}]}`,
  )
  const more = `
- name: spec
  release: {kind: HelmChart}
  expect: {allowed: true, findings: [], spec: {timeout: 5m, valuesContent: {a: {b: 1}}}}
- {name: k0s, release: {kind: Chart}, expect: {allowed: true, findings: []}}
- name: files
  files: [web.yaml]
  expect: {allowed: false, findings: [{source: ConfigMap/v}]}
- name: excepted
  now: 2027-01-01T00:00:00Z
  values: {host: true}
  objects: &exception
  - apiVersion: valuesguard.dev/v1alpha1
    kind: ValuesException
    metadata: {name: lab}
    spec: {policy: base, match: [{names: [podinfo]}], expires: '2027-03-01T00:00:00Z', reason: Lab.}
  expect: {allowed: true}
- {name: expired, now: 2027-03-02, values: {host: true}, objects: *exception, expect: {allowed: false}}`
  const { run } = tree(t, {
    'policies/p.yaml': POLICY,
    'policies/p.test.yaml': suite(kinds.join('') + more),
    'policies/web.yaml': stream(helmRelease('web', valuesFrom('v')), configMap('v', 'host: 1')),
  })
  t.match(await run('test policies'), { status: 0, stderr: /^$/, stdout: /10 cases: 10 passed, 0 failed/ })
})

t.test('each kind of expectation can fail, and says how', async (t) => {
  const cases = `- name: wrong
  values: {host: true}
  expect: {allowed: true, findings: [{path: hots}], values: {a: {b: '1'}}, absent: [a], spec: {timeout: 1m}}
- {name: unmatched, release: {chart: other}, expect: {allowed: false}}`
  const { run } = tree(t, { 'p.yaml': POLICY, 't.yaml': suite(cases) })
  const { status, stdout } = await run('test t.yaml')
  t.equal(status, 1)
  for (const part of [
    'FAIL base: wrong (t.yaml:8)\n  expected admitted, but it is denied\n  expected a finding {"path":"hots"}\n    found {"rule":"lock"',
    '  values.a.b\n    expected: "1"\n    actual:   1\n',
    '  values.a\n    expected: (absent)\n    actual:   {"b":1}\n',
    '  spec.timeout\n    expected: "1m"\n    actual:   "5m"\n',
    '  no policy or mirror matches the release\n',
  ]) {
    t.match(stdout, part)
  }
  t.match((await run('test -o junit t.yaml')).stdout, 'tests="2" failures="2" errors="0"')
})

t.test('a faulty test is refused at its line, and the others still run', async (t) => {
  const fine = '- {name: fine, expect: {allowed: true}}'
  const { run } = tree(t, {
    'p.yaml': POLICY,
    'a.yaml': suite('- name: x\n  expect: {alowed: true}'),
    'b.yaml': suite(fine, 'ValueTest'),
    'c.yaml': suite('- {name: x, now: soon, expect: {allowed: true, absent: [a..b]}}'),
    'd.yaml': suite(fine).replace('p.yaml', 'gone.yaml'),
    'e.yaml': suite(fine),
  })
  const { status, stdout, stderr } = await run('test .')
  t.same([status, stdout], [2, 'pass base: fine\n\n1 case: 1 passed, 0 failed\n'])
  for (const error of [
    /a\.yaml:9: .*"allowed"\?/,
    /b\.yaml:2: .*"ValuesTest"/,
    /c\.yaml:8: .*must be a time/,
    /c\.yaml:8: .*key is empty/,
    /gone\.yaml: no such/,
  ]) {
    t.match(stderr, error)
  }
  t.match(await run('test p.yaml'), { status: 2, stderr: /holds no ValuesTest/ })
})
