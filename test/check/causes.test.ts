import { join } from 'node:path'
import t from 'tap'
import { MAX_RENDERS, traceCauses } from '../../src/check/charts/trace-causes.ts'
import { findingsOf, skippedIn } from '../../src/check/results.ts'
import { reviewPaths } from '../../src/check/review-paths.ts'
import { chart } from '../charts/charts.ts'
import { helmRelease, policy, secret, stream, tree, valuesFrom } from '../cli/tree.ts'
import { needs } from '../support/tools.ts'

t.setTimeout(300_000)

/** `broken` says which checks some values break, or nothing where they do not render. */
async function trace(count, broken) {
  const values = Object.fromEntries(Array.from({ length: count }, (_, i) => [`k${i}`, true]))
  const keysOf = (ids) => ids.map((id) => ({ id, family: id, object: 'Pod/a' }))
  let renders = 0
  const causes = await traceCauses({
    breaches: keysOf(broken(values)),
    values,
    origins: Object.keys(values).map((path) => ({ path, source: 'team', value: true, shadows: [] })),
    hasPostRenderer: false,
    gap: undefined,
    async render(some) {
      renders++
      const ids = broken(some)
      return ids && { breaches: keysOf(ids), objects: new Set(['Pod/a']) }
    },
  })
  return { renders, causes: Object.fromEntries([...causes].map(([id, cause]) => [id, cause.path ?? cause.by])) }
}

t.test('the search takes few renders, and never more than its limit', async (t) => {
  const one = await trace(256, ({ k255 }) => (k255 ? ['a'] : []))
  t.same(one.causes, { a: 'k255' })
  t.ok(one.renders <= 17)
  t.same(await trace(256, () => ['a']), { renders: 1, causes: { a: 'chart' } })
  t.same((await trace(16, ({ k2, k13 }) => (k2 || k13 ? ['a'] : []))).causes, { a: 'k2' }, 'either of two values')
  const required = await trace(16, ({ k3, k9 }) => k3 && (k9 ? ['a', 'b'] : ['b']))
  t.same(required.causes, { a: 'k9', b: 'chart' }, 'with a value that the chart requires')
  const all = await trace(200, (values) => Object.keys(values))
  t.ok(all.renders <= MAX_RENDERS)
  t.same(new Set(Object.entries(all.causes).map(([id, cause]) => cause === id || cause)), new Set([true, 'untraced']))
})

const WEB = chart('web', '{enabled: true, host: false, name: web, worker: {enabled: false, host: false}}', {
  'web.yaml': `apiVersion: v1
kind: Pod
metadata: {name: {{ .Values.name }}}
spec: {hostPID: {{ not (not .Values.host) }}, containers: [{name: {{ .Values.name }}}]}
{{- if .Values.worker.enabled }}
---
apiVersion: v1
kind: Pod
metadata: {name: worker}
spec: {hostIPC: {{ .Values.worker.host }}}
{{- end }}
{{- with .Values.extra }}
---
{{ . }}
{{- end }}`,
})
const RULES = 'rendered: {podSecurity: baseline}'
const release = (spec) => helmRelease('a', spec).replace('podinfo', 'web')

async function review(t, files, more = () => ({})) {
  const { root } = tree(t, { ...WEB, 'p.yaml': policy(RULES), ...files })
  const at = (path) => join(root, path)
  const options = { policies: [at('p.yaml')], charts: at('charts'), ...more(at) }
  const { releases, diagnostics } = await reviewPaths([at('r.yaml')], options)
  return { findings: releases.flatMap(findingsOf), skipped: skippedIn({ releases, diagnostics: diagnostics.all }) }
}

t.test(
  "a finding points at the team's value, and not at one that names or enables the object",
  needs('helm'),
  async (t) => {
    const values = 'values:\n  name: mine\n  worker:\n    enabled: true\n    host: true\n  host: true'
    t.match(await review(t, { 'r.yaml': release(values) }), {
      findings: [
        { severity: 'deny', object: 'Pod/mine', path: 'host', line: 11, file: /r\.yaml$/ },
        { severity: 'deny', object: 'Pod/worker', path: 'worker.host', line: 10 },
      ],
    })
  },
)

t.test(
  'it tells a default of the chart, one of ours and a post-renderer apart',
  needs('helm', 'kustomize'),
  async (t) => {
    const cause = async (files) => (await review(t, files)).findings.map(({ message }) => message.split('. ').at(-1))
    const byDefault = { 'charts/web/values.yaml': '{host: true, name: web, worker: {}}' }
    t.same(await cause({ ...byDefault, 'r.yaml': release('values: {name: mine}') }), [
      'The chart does this by default.',
    ])
    const withDefault = (host) => policy(`${RULES}\ndefaults: {host: ${host}}`)
    t.same(await cause({ 'p.yaml': withDefault(true), 'r.yaml': release('') }), [
      'The value host in ValuesPolicy/base causes it.',
    ])
    t.match(await cause({ ...byDefault, 'p.yaml': withDefault(false), 'r.yaml': release('values: {host: true}') }), [
      /^The value host in HelmRelease/,
    ])
    const patch =
      '{kind: Pod, apiVersion: v1, metadata: {name: web, annotations: {helm.sh/hook: test}}, spec: {hostPID: true}}'
    t.same(await cause({ 'r.yaml': release(`postRenderers: [{kustomize: {patches: [{patch: "${patch}"}]}}]`) }), [
      'A post-renderer causes it.',
    ])
  },
)

t.test('with --base, an old finding warns and a new one is refused', needs('helm'), async (t) => {
  const files = {
    'old.yaml': release('values: {host: true}'),
    'r.yaml': release('values: {host: true, worker: {enabled: true, host: true}}'),
  }
  t.match((await review(t, files, (at) => ({ base: [at('old.yaml')] }))).findings, [
    { severity: 'deny', object: 'Pod/worker' },
    { severity: 'warn', object: 'Pod/web', message: 'It was there before' },
  ])
})

t.test('what cannot be judged is named', needs('helm'), async (t) => {
  const named = { reason: 'chart', message: 'the rendered rules of base are not judged' }
  t.match((await review(t, { 'r.yaml': release('') }, () => ({ charts: undefined }))).skipped, [named])
  t.match((await review(t, { 'r.yaml': helmRelease('a') })).skipped, [named])
  const masked = await review(t, {
    'r.yaml': stream(release(valuesFrom('s', 'Secret')), secret('s', 'host: false\npassword: hunter2')),
  })
  t.match(masked, { findings: [{ severity: 'warn', message: 'This is not judged' }], skipped: [{ reason: 'secret' }] })
  t.notMatch(JSON.stringify(masked), 'hunter2')
})

t.test('a document with no kind is traced too', needs('helm'), async (t) => {
  t.match((await review(t, { 'r.yaml': release('values: {extra: "a: b"}') })).findings, [
    { severity: 'deny', object: 'Document/web/templates/web.yaml', path: 'extra' },
  ])
})

t.test("an object that a team adds is not taken for the chart's own of that kind", needs('helm'), async (t) => {
  const binding = (name) =>
    `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: ${name}}}`
  const files = {
    'p.yaml': policy('rendered: {ownNamespace: true}'),
    'charts/web/templates/web.yaml': `{{ if not .Values.namespaced }}${binding('"{{ .Values.name }}" ')}{{ end }}
{{- range .Values.extraObjects }}
---
{{ toYaml . }}
{{- end }}`,
  }
  const causes = async (other) => {
    const values = `values: {${other}, extraObjects: [${binding('added')}]}`
    const { findings } = await review(t, { ...files, 'r.yaml': release(values) })
    return Object.fromEntries(findings.map(({ object, path, message }) => [object, path ?? message.split('. ').at(-1)]))
  }
  t.same(await causes('name: mine'), {
    'ClusterRoleBinding/added': 'extraObjects',
    'ClusterRoleBinding/mine': 'The chart does this by default.',
  })
  t.same(await causes('namespaced: true'), { 'ClusterRoleBinding/added': 'extraObjects' })
})

t.test('a release that cannot be rendered is skipped, counted, and fails --strict', needs('helm'), async (t) => {
  const { run, write } = tree(t, { ...WEB, 'p.yaml': policy(RULES), 'r.yaml': release('') })
  const check = 'check -p p.yaml --charts charts r.yaml'
  const isNamed = async (status, strictStatus, options = {}) => {
    const [json, text] = await Promise.all([run(`${check} -o json`, options), run(`${check} --strict`, options)])
    const { skipped } = JSON.parse(json.stdout)
    t.match(skipped, [{ reason: 'chart', message: 'the rendered rules of base are not judged', file: 'r.yaml' }])
    t.match(text.stdout, /; 1 not judged/)
    t.same([json.status, text.status], [status, strictStatus])
  }
  await isNamed(2, 2, { env: { PATH: '' } })
  write('charts/web/templates/web.yaml', '{{ fail "no" }}')
  await isNamed(0, 1)
})
