// The rules that compare a release with what is stored, from the command line.
import t from 'tap'
import { ours, policy, tree } from './tree.ts'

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
