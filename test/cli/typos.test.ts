// Mistakes that must not let a release, or a Secret's value, through in silence.
import t from 'tap'
import { needs } from '../support/tools.ts'
import { configMap, denials, helmRelease, ours, policy, stream, tree, valuesFrom } from './tree.ts'

const KUSTOMIZE = needs('kustomize')
const BASE = { 'p.yaml': policy('lock: [a]'), 'in/good.yaml': helmRelease('good') }
const BAD = helmRelease('web', 'values: {a: 1}')
const NAMESPACE = 'apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n'
const rows = (text) => text.trimEnd().split('\n')

t.test('a slip in the kind or apiVersion of a release or overlay is an error', async (t) => {
  const overlay = ours('ValuesOverlay', 'o', 'release: {kind: HelmRelease, name: good}\nvalues: {a: 1}')
  const { run } = tree(t, {
    ...BASE,
    'in/1.yaml': BAD.replace('/v2', ''),
    'in/2.yaml': BAD.replace('fluxcd.io', 'fluxcd.com'),
    'in/3.yaml': BAD.replace('HelmRelease', 'HelmChartConfig'),
    'in/4.yaml': overlay.replace('ValuesOverlay', 'ValueOverlay'),
    'in/5.yaml': overlay.replace('.dev', '.io'),
    'in/others.yaml': stream(
      'apiVersion: helm.cattle.io/v1alpha1\nkind: HelmRelease\nmetadata: {name: a}\n',
      'apiVersion: app.k8s.io/v1beta1\nkind: Application\nmetadata: {name: a}\n',
      'apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmChart\nmetadata: {name: a}\n',
      'apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: a}\n',
    ),
  })
  const { status, stderr } = await run('check -p p.yaml in')
  t.equal(status, 2)
  t.same(rows(stderr), [
    'error: in/1.yaml:1: "helm.toolkit.fluxcd.io" has no HelmRelease; its apiVersion starts with "helm.toolkit.fluxcd.io/"',
    'error: in/2.yaml:1: "helm.toolkit.fluxcd.com/v2" has no HelmRelease; its apiVersion starts with "helm.toolkit.fluxcd.io/"',
    'error: in/3.yaml:1: "helm.toolkit.fluxcd.io/v2" has no HelmChartConfig; its apiVersion starts with "helm.cattle.io/"',
    'error: in/4.yaml:2: unknown kind "ValueOverlay"; did you mean "ValuesOverlay"?',
    'error: in/5.yaml:1: "valuesguard.io/v1alpha1" has no ValuesOverlay; its apiVersion starts with "valuesguard.dev/"',
  ])
})

t.test('values that a slip hides, and an exception for no policy, are named', async (t) => {
  const { run } = tree(t, {
    'p.yaml': stream(BASE['p.yaml'], ours('ValuesException', 'e', 'policy: bsae')),
    'in/1.yaml': helmRelease('one', 'value: {a: 1}\nsuspend: false'),
    'in/2.yaml': `${helmRelease('two')}values: {a: 1}\n`,
    'in/3.yaml': stream(configMap('v', 'a: 1').replace(' |', ''), helmRelease('three', valuesFrom('v'))),
  })
  const { status, stderr } = await run('check -p p.yaml in')
  t.equal(status, 2)
  t.same(rows(stderr), [
    'warning: in/1.yaml:6: a HelmRelease has no spec field "value"; did you mean "values"?',
    'warning: in/2.yaml:7: values is not read here; indent it under "spec"',
    'error: in/3.yaml:5: values.yaml must be text; put | after its colon',
    'warning: p.yaml:10: spec: this exception has no match that limits it, so it covers every release; it has no paths, so it lifts the whole policy; it has no expires, so it never ends; it gives no reason',
    'warning: p.yaml:11: no ValuesPolicy is called "bsae"; did you mean "base"?',
  ])
})

t.test('values inside the chart template, or beside or misspelt in a helm block, are named', async (t) => {
  const application = (source) =>
    `apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: app}\nspec:\n  sources:\n  - ${source}\n`
  const { run } = tree(t, {
    ...BASE,
    'in/1.yaml': helmRelease('one').replace('chart: podinfo,', 'chart: podinfo, values: {a: 1},'),
    'in/2.yaml': application('{chart: web, valuesObject: {a: 1}, helm: {valueObject: {a: 1}, fileParameters: []}}'),
  })
  t.same(rows((await run('check -p p.yaml in')).stderr), [
    'warning: in/1.yaml:5: values is not read here; put it directly under "spec"',
    'warning: in/2.yaml:6: valuesObject is not read here; indent it under "helm"',
    'warning: in/2.yaml:6: helm has no field "valueObject"; did you mean "valuesObject"?',
  ])
})

t.test('a rule that probably protects nothing gets a warning', async (t) => {
  const rules = `enforce: {service.hostPort: 0, grafana.ini: {a: 1}, podLabels: {app.kubernetes.io/name: a}}
each: [{path: 'pods.*', defaults: {image.tag: a}}]
lock: [spec.values.a, /a/b, a=1, spec.replicas]`
  const { status, stderr } = await tree(t, { ...BASE, 'p.yaml': policy(rules) }).run('check -p p.yaml in')
  t.equal(status, 0)
  t.same(
    rows(stderr).map((row) => row.split(': ', 3).join(' ')),
    ['5 spec.enforce.service\\.hostPort', '6 spec.each[0].defaults.image\\.tag']
      .concat([0, 1, 2].map((i) => `7 spec.lock[${i}]`))
      .map((place) => `warning p.yaml:${place}`),
  )
})

t.test('a forgotten --- loses neither a release nor a policy', async (t) => {
  const { run } = tree(t, {
    ...BASE,
    'in/web.yaml': BAD + NAMESPACE,
    'policies/a.yaml': policy('lock: [a]', 'a') + policy('lock: [b]', 'b').replace('ValuesPolicy', 'ValuesOverlay'),
    'policies/c.yaml': policy('lock: [c]', 'c'),
  })
  const reason = 'kind is given twice; put a line of --- between two objects'
  t.has(await run('check -p p.yaml in'), { status: 2, stderr: `error: in/web.yaml:8: ${reason}\n` })
  t.has(await run('check -p policies in'), { status: 2, stderr: `error: policies/a.yaml:7: ${reason}\n` })
})

t.test('a broken release is not taken for a template because its values hold template code', async (t) => {
  const text = 'values:\n  text: |\n    {{- if .on }}\n\n    {{- end }}\n'
  const { run } = tree(t, {
    ...BASE,
    'in/broken.yaml': helmRelease('web', `${text} a: [`),
    'in/template.yaml': helmRelease('web', `${text}  a: {{ .a }}`),
  })
  const { status, stderr } = await run('check -p p.yaml in')
  t.equal(status, 2)
  t.match(rows(stderr), [/^error: in\/broken\.yaml:\d+: /, /^warning: in\/template\.yaml: skipped/])
})

t.test('policies and tests can come from standard input', async (t) => {
  const { json, run } = tree(t, { 'web.yaml': BAD })
  const input = BASE['p.yaml']
  t.same(denials((await json('check -p - web.yaml', { input })).releases), ['web.yaml:6 a'])
  const cases = ours('ValuesTest', 'base', 'cases: [{name: locks, values: {a: 1}, expect: {allowed: false}}]')
  t.match(await run('test -p - -', { input: stream(input, cases) }), { status: 0, stdout: /1 passed/ })
})

t.test('a Component that nothing includes is named', KUSTOMIZE, async (t) => {
  const component = 'apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n'
  const { run } = tree(t, {
    ...BASE,
    'in/kustomization.yaml': 'resources: [good.yaml]\ncomponents: [listed]',
    'in/listed/kustomization.yaml': `${component}commonAnnotations: {a: b}`,
    'in/loose/kustomization.yaml': `${component}resources: [web.yaml]`,
    'in/loose/web.yaml': BAD,
    'in/fluxed/kustomization.yaml': `${component}commonAnnotations: {a: b}`,
    'in/app/web.yaml': helmRelease('app'),
    'in/sync.yaml': `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app}
spec: {path: in/app, components: [../fluxed]}`,
  })
  const { stderr } = await run('check -p p.yaml in')
  t.equal(
    stderr,
    'warning: in/loose/kustomization.yaml: not judged: nothing among the inputs includes this Component\n',
  )
})

t.test("kustomize's complaints name their cause and quote no secret", KUSTOMIZE, async (t) => {
  const { run } = tree(t, {
    ...BASE,
    'in/a/kustomization.yaml': 'secretGenerator: [{name: s, envs: [s.env]}]',
    'in/a/s.env': Buffer.from('password=hunter2\u00e9\n', 'latin1'),
    'in/b/kustomization.yaml': 'patches: [{patch: "- {op: add, path: /stringData/a, value: hunter2}"}]',
    'in/c/kustomization.yaml': 'patches: [{patch: "a: [hunter2"}]',
    'in/d/kustomization.yaml': 'resources: [s.yaml]',
    'in/d/s.yaml': 'apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: hunter2, a: hunter2}\n',
    'in/e/kustomization.yaml': 'resources: ["https://me:hunter2@git.invalid/repo"]',
  })
  const { stderr } = await run('check -p p.yaml in')
  t.match(rows(stderr), [
    /in\/a\/.*s\.env\]: not UTF-8 text; save it as UTF-8$/,
    /in\/b\/.*must specify a target for JSON patch that is written inline$/,
    /in\/c\/.*a patch is neither an object nor a list of operations/,
    /in\/d\/.*mapping key "a" already defined$/,
    /in\/e\/.*left out https:\/\/git\.invalid\/repo/,
  ])
  t.notMatch(stderr, 'hunter2')
})

t.test('an empty patch whose target is no regular expression does not hide a finding', KUSTOMIZE, async (t) => {
  const { json } = tree(t, {
    ...BASE,
    'k/kustomization.yaml': 'resources: [web.yaml]\npatches: [{target: {name: "web("}, patch: "[]"}]',
    'k/web.yaml': BAD,
  })
  t.same(denials((await json('check -p p.yaml k')).releases), ['k/web.yaml:6 a'])
})
