// The rules that compare a release with what is stored, from the command line.
import t from 'tap'
import { helmRelease, ours, policy, stream, tree } from './tree.ts'

t.test('a case that gives the release before is an update, for every kind', async (t) => {
  const cases = ['HelmRelease', 'HelmChart', 'HelmChartConfig', 'Application', 'ProjectHelmChart'].map(
    (kind) => `
- name: ${kind} breaks both rules
  release: {kind: ${kind}}
  before: {values: {class: fast, size: 2}}
  values: {class: slow, size: 1}
  expect: {allowed: false, findings: [{rule: immutable, path: class}, {rule: validate, path: size}]}
- name: ${kind} keeps an old violation
  release: {kind: ${kind}}
  before: {values: {class: fast, size: 2, password: a}}
  values: {class: fast, size: 3, password: a}
  expect: {allowed: true, findings: [{rule: secretOnly, severity: warn}]}`,
  )
  const source = (name) =>
    `[{apiVersion: v1, kind: ConfigMap, metadata: {name: v}, data: {values.yaml: 'class: ${name}'}}]`
  const edited = `
- name: only a source changes
  release: {spec: {valuesFrom: [{kind: ConfigMap, name: v}]}}
  before: {objects: ${source('fast')}}
  objects: ${source('slow')}
  expect: {allowed: false, findings: [{rule: immutable, source: ConfigMap/v}]}`
  const { run } = tree(t, {
    'p.yaml': policy('immutable: [class]\nsecretOnly: [password]\nvalidate: [{path: size, rule: self >= oldSelf}]'),
    't.yaml': ours('ValuesTest', 'base', `policies: [p.yaml]\ncases:${cases.join('')}${edited}`),
  })
  t.match(await run('test t.yaml'), { status: 0, stderr: /^$/, stdout: /11 cases: 11 passed/ })
})

t.test('a misspelt immutable or secret-only path is flagged', async (t) => {
  const { run } = tree(t, {
    'web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0',
    'web/values.yaml': 'storageClass: a\npassword: b',
    'p.yaml': policy('immutable: [storageClas, spec.values.a]\nsecretOnly: [pasword]'),
  })
  const { stderr } = await run('check -p p.yaml --chart web', { env: { PATH: '' } })
  t.match(stderr, /immutable names storageClas, .* did you mean storageClass\?/)
  t.match(stderr, /secretOnly names pasword, .* did you mean password\?/)
  t.match(stderr, /spec\.values\.a.* probably names nothing/)
})

t.test('without --base, rules that need the stored release are named once for each policy', async (t) => {
  const releases = stream(helmRelease('a', 'values: {size: 1}'), helmRelease('b'))
  const { run } = tree(t, {
    'p.yaml': stream(
      policy('immutable: [class]\nvalidate: [{path: size, rule: self >= oldSelf}]', 'both'),
      policy('validate: [{path: size, rule: self > 0}]', 'timeless'),
      policy('match: [{charts: [other]}]\nimmutable: [class]', 'idle'),
    ),
    'r.yaml': releases,
    'old.yaml': releases,
  })
  const { status, stdout } = await run('check -p p.yaml --strict -o json r.yaml')
  const message = 'the immutable and oldSelf rules of both are not judged without --base'
  t.same([status, JSON.parse(stdout).skipped], [1, [{ reason: 'base', message, file: 'p.yaml', line: 3 }]])
  t.match(await run('check -p p.yaml --strict --base old.yaml r.yaml'), { status: 0, stderr: /^$/ })
})
