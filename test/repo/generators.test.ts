// ApplicationSets, ResourceSets and .argocd-source files, as `check` reads them.
import { join, relative } from 'node:path'
import t from 'tap'
import { findingsOf, skippedIn } from '../../src/check/results.ts'
import { reviewPaths } from '../../src/check/review-paths.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { fileMatcher, folderMatcher } from '../../src/repo/generators/checkout-paths.ts'
import { withValue } from '../../src/values/tree.ts'
import { indent, policy, tree } from '../cli/tree.ts'

const URL = 'https://git.example.com/acme/site'
const CILIUM = packagePath('policies/library/cilium-without-kube-proxy.yaml')

/** `helm` starts on line 14. */
const appSet = (generators, helm, { go = true, name = go ? '{{ .env }}' : '{{env}}', chart = 'web', more = '' } = {}) =>
  `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: set, namespace: argocd}
spec:
  goTemplate: ${go}
  generators: ${JSON.stringify(generators)}
  template:
    metadata: {name: '${name}'}
    spec:
      destination: {name: in-cluster, namespace: web}
      source:
        <<: {repoURL: 'https://charts.example.com', chart: ${chart}}
${indent(`helm:\n${indent(helm, 2)}`, 8)}
${indent(more, 2)}`

const list = (...elements) => ({ list: { elements } })
const git = (spec) => ({ git: { repoURL: URL, ...spec } })
const matrix = (...generators) => ({ matrix: { generators } })

async function check(t, files, { policies, base } = {}) {
  const { root } = tree(t, {
    'p.yaml': policy('lock: [host.network]\nenforce: {tls: true}'),
    'site/.keep': '',
    ...files,
  })
  const reviewed = await reviewPaths([join(root, 'in.yaml')], {
    policies: [policies ?? join(root, 'p.yaml')],
    repo: [`${URL}=${join(root, 'site')}`],
    ...(base && { base: [join(root, 'in.yaml')], baseRepo: [`${URL}=${join(root, base)}`] }),
  })
  const { releases, diagnostics } = reviewed
  const at = ({ file, line }) => `${relative(root, file)}:${line}`
  const own = (values) => withValue(values, ['tls'], undefined)
  return {
    values: Object.fromEntries(releases.map(({ report }) => [report.name, own(report.values())])),
    denied: releases.flatMap((release) =>
      findingsOf(release)
        .filter(({ severity }) => severity === 'deny')
        .map((finding) => `${release.report.name} ${at(finding)} ${finding.path ?? finding.rule}`),
    ),
    skipped: skippedIn({ releases, diagnostics: diagnostics.all }).map(({ message }) => message),
    errors: diagnostics.errors.map(({ reason, position }) => `${at(position)} ${reason}`),
  }
}
const checkOne = (t, text, options = undefined) => check(t, { 'in.yaml': text }, options)

t.test('what is put into a field stays text, and what is put into YAML text is read as YAML', async (t) => {
  const element = { env: 'a', on: 'true', odd: 'x\nhost: {network: 1}', again: '{{env}}' }
  const inTree =
    "valuesObject: {a: '{{on}}', b: '{{ odd }}', c: '{{again}}', d: '{{absent}}', '{{env}}-key': 1, e: null}"
  t.strictSame(await checkOne(t, appSet([list(element)], inTree, { go: false })), {
    values: { a: { a: 'true', b: element.odd, c: '{{env}}', d: '{{absent}}', 'a-key': 1 } },
    denied: [],
    skipped: [],
    errors: [],
  })
  const inText =
    'values: |\n  a: {{ .on }}\n  b: {{ .odd }}\n  c: {{ .absent }}\n  d: {{ .on | quote }}\n  e: "{{`{{ x }}`}}"'
  const { values, denied } = await checkOne(t, appSet([list(element)], inText))
  t.strictSame(values.a, { a: true, b: 'x', host: { network: 1 }, c: '<no value>', d: 'true', e: '{{ x }}' })
  t.same(denied, ['a in.yaml:16 host.network'])
})

t.test('Git generators give the parameters of Argo CD, in both syntaxes', async (t) => {
  const files = {
    'site/apps/My_App/eu/config.json': '{"env": "eu", "cluster": {"ports": [80]}}',
    'site/apps/old/config.json': '{"env": "old"}',
    'site/apps/.hidden/x': '',
    'site/many.yaml': '\ufeff---\r\n- env: one\r\n- env: two\r\n',
    'site/own.yaml': 'env: own\nvalues: |\n  a: 1\n  host: {network: true}\n',
  }
  const run = (...args) => check(t, { ...files, 'in.yaml': appSet(...args) })
  const folders = git({ directories: [{ path: 'apps/old', exclude: true }, { path: 'apps/*' }] })
  const plain = await run([folders], "valuesObject: {a: '{{path}} {{path[0]}} {{path.basename}}'}", {
    go: false,
    name: '{{path.basenameNormalized}}',
  })
  t.same(plain.values, { 'my-app': { a: 'apps/My_App apps My_App' } })
  const configs = { files: [{ path: 'apps/*.json' }, { path: 'apps/old', exclude: true }], pathParamPrefix: 'p' }
  const go = await run(
    [git({ ...configs, values: { v: '{{ .p.path.filename }}' } })],
    "valuesObject: {a: '{{ index .p.path.segments 1 }} {{ .values.v }} {{ index .cluster.ports 0 }}'}",
  )
  t.same(go.values, { eu: { a: 'My_App config.json 80' } })
  const flat = await run([git(configs)], "valuesObject: {a: '{{p.path}} {{cluster.ports.0}}'}", { go: false })
  t.same(flat.values, { eu: { a: 'apps/My_App/eu 80' } })
  t.same((await run([git({ files: [{ path: 'many.yaml' }] })], 'releaseName: a')).values, { one: {}, two: {} })
  const own = await run([git({ files: [{ path: 'own.yaml' }] })], "values: '{{ .values }}'")
  t.same(own.denied, ['own site/own.yaml:4 host.network'])
  const chained = matrix(list({ dir: 'old', env: 'first' }), git({ files: [{ path: 'apps/{{ .dir }}/*' }] }))
  t.same((await run([chained], "valuesObject: {a: '{{ .path.path }}'}")).values, { first: { a: 'apps/old' } })
})

t.test('patterns', async (t) => {
  t.same(['a/b', 'a/b/c', 'a/x'].map(folderMatcher('**/[^x-z]')), [true, false, false])
  t.same(['a/c.json', 'a/b/c.json', 'a/b/b/c.json'].map(fileMatcher('a/**/c.json')), [false, true, true])
  t.equal(fileMatcher(`${'*a'.repeat(40)}b`)('a'.repeat(200)), false)
})

t.test("selectors, a generator's template and templatePatch", async (t) => {
  const helm = 'valuesObject: {a: 1, b: 2}'
  const selector = {
    matchLabels: { 'x.tier': 'web' },
    matchExpressions: [{ key: 'env', operator: 'NotIn', values: ['b'] }],
  }
  const elements = list({ env: 'a', x: { tier: 'web' } }, { env: 'b', x: { tier: 'web' } }, { env: 'c' })
  t.same(Object.keys((await checkOne(t, appSet([{ ...elements, selector }], helm))).values), ['a'])
  const template = { metadata: {}, spec: { project: '', source: { helm: { valuesObject: { host: { network: 1 } } } } } }
  const overlaid = await checkOne(t, appSet([{ list: { elements: [{ env: 'a' }], template } }], helm))
  t.same([overlaid.values, overlaid.denied], [{ a: { host: { network: 1 } } }, ['a in.yaml:6 host.network']])
  const more =
    'templatePatch: |\n  spec:\n    source:\n      helm:\n        valuesObject:\n          a: null\n          host: {network: {{ .env }}}'
  const patched = await checkOne(t, appSet([list({ env: 'a' })], helm, { more }))
  t.same([patched.values, patched.denied], [{ a: { b: 2, host: { network: 'a' } } }, ['a in.yaml:21 host.network']])
})

t.test('of what is not expanded, only a literal violation counts', async (t) => {
  const clusters = [{ clusters: {} }]
  const open = [
    "values: '{{ .values }}'",
    "valuesObject: {tls: '{{ .tls }}', host: '{{ .host }}'}",
    "parameters: [{name: tls, value: '{{ .tls }}'}]",
    "valueFiles: ['{{ .env }}.yaml']",
    'values: |\n  host:\n  {{- toYaml .host | nindent 2 }}\n',
  ]
  for (const helm of open) {
    t.same(
      await checkOne(t, appSet(clusters, helm)),
      {
        values: {},
        denied: [],
        skipped: [
          'not judged: the Applications that ApplicationSet/set generates, since a "clusters" generator is not expanded',
        ],
        errors: [],
      },
      helm,
    )
  }
  const branching = 'values: |\n  {{- if .debug }}\n  a: {{ .a | upper }}\n  {{- end }}\n  host:\n    network: {{ .x }}'
  const literal = await checkOne(t, appSet([list({ env: 'a' })], branching))
  t.match(literal, { denied: ['a in.yaml:19 host.network'], skipped: [/"if .debug" needs more than substitution/] })
  const incidental = appSet([list({ env: 'a' })], 'releaseName: a').replace(
    "}}'}",
    "}}', labels: {a: '{{ upper .env }}'}}",
  )
  t.same(await checkOne(t, incidental), { values: { a: {} }, denied: [], skipped: [], errors: [] })
})

t.test("the library's Cilium base refuses an ApplicationSet that undoes it", async (t) => {
  const run = async (generators, helm) =>
    (await checkOne(t, appSet(generators, helm, { chart: 'cilium' }), { policies: CILIUM })).denied
  const elements = list({ env: 'good', replace: true }, { env: 'bad', replace: false })
  t.same(await run([elements], 'values: |\n  kubeProxyReplacement: {{ .replace }}'), [
    'bad in.yaml:15 kubeProxyReplacement',
  ])
  t.same(
    await run([{ clusters: {} }], 'valuesObject:\n  kubeProxyReplacement: false\n  extraArgs: [a]').then((all) =>
      all.sort(),
    ),
    ['${param_env} in.yaml:15 kubeProxyReplacement', '${param_env} in.yaml:16 extraArgs'],
  )
})

t.test('a generator past a limit is refused', async (t) => {
  const many = (key, length) => list(...Array.from({ length }, (_, i) => ({ [key]: `e${i}` })))
  for (const [text, error] of [
    [appSet([matrix(many('env', 100), many('b', 100))], 'releaseName: a'), /at most 5000 objects/],
    [appSet([list({ env: 'a', x: 'x'.repeat(1e5) })], `values: '${'{{.x}}'.repeat(1000)}'`), /at most \d+ characters/],
    [appSet([many('env', 30)], `valuesObject: {a: [${'0,'.repeat(90_000)}]}`), /at most 2000000 keys and values/],
  ]) {
    t.match(await checkOne(t, text), { errors: [error] })
  }
})

t.test('a set with a fault, or with nothing to read, is not judged but for its literal keys', async (t) => {
  const one = list({ env: 'a' })
  const nowhere = git({ directories: [{ path: 'absent/*' }] })
  for (const [text, reason] of [
    [appSet([nowhere], 'releaseName: a'), /finds nothing/],
    [appSet([matrix(one, nowhere)], 'releaseName: a'), /finds nothing/],
    [appSet([matrix(one, matrix(one, matrix(one, one)))], 'releaseName: a'), /nests at most 2/],
    [appSet([matrix(one)], 'releaseName: a'), /exactly two/],
    [appSet([matrix(one, list({ env: 'b' }))], 'releaseName: a', { go: false }), /"env" different values/],
    [appSet([list({ env: 1 })], 'releaseName: a', { go: false }), /only text/],
    [appSet([one], "releaseName: '{{ .x }}'", { more: 'goTemplateOptions: [missingkey=error]' }), /no parameter "x"/],
    [appSet([git({ files: [{ path: 'bad.yaml' }] })], 'releaseName: a'), /has a fault/],
  ]) {
    const locked = text.replace(/^( +)releaseName:/m, '$1valuesObject: {host: {network: 1}}\n$&')
    const result = await check(t, { 'in.yaml': locked, 'site/bad.yaml': 'a: 1\nb: c: d\n' })
    t.match(result, { errors: { length: 0 }, skipped: [reason], denied: [/ in.yaml:14 host.network/] })
  }
})

const resourceSet = (spec) =>
  `apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {name: set, namespace: apps}\nspec:\n${indent(spec, 2)}`
const RELEASE = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: << inputs.name >>
spec:
  chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts}}}
  values:
    a: "<< inputs.count >>"
    b: << inputs.count | quote >>
    << inputs.key >>:
      network: true
`

t.test('a ResourceSet is expanded from its inline inputs', async (t) => {
  const inputs =
    'inputs: [{name: a, count: 2, key: other}, {name: b, count: 3, key: host}, {name: a, count: 4, key: host}]'
  const inList = `resources:\n-\n${indent(RELEASE, 2)}`
  const listed = await checkOne(t, resourceSet(`${inputs}\n${inList}`))
  t.strictSame(listed.values.a, { a: 2, b: '2', other: { network: true } })
  t.match([listed.denied, listed.skipped.length], [[/^b in.yaml:1\d host.network/], 0])
  const text = await checkOne(t, resourceSet(`${inputs}\nresourcesTemplate: |\n  ---\n${indent(RELEASE, 2)}`))
  t.strictSame([text.values.a.a, text.denied], ['2', ['b in.yaml:18 host.network']])
  const provided = `inputsFrom: [{name: pulls}]\n${inList}`
  t.match(await checkOne(t, resourceSet(provided)), { denied: { length: 0 }, skipped: [/inputsFrom is not expanded/] })
  const faulty = await checkOne(t, resourceSet(`inputs: [{name: a}]\n${inList}`))
  t.match(faulty, { errors: { length: 0 }, skipped: [/no parameter "count"/] })
  const literal = await checkOne(t, resourceSet(provided.replace('<< inputs.key >>', 'host')))
  t.same(literal.denied, ['${param_inputs_name} in.yaml:18 host.network'])
})

t.test('.argocd-source files outrank the Application, and what admission writes into it', async (t) => {
  const app = JSON.stringify({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name: 'shop', namespace: 'argocd' },
    spec: {
      destination: { name: 'in-cluster' },
      source: { repoURL: URL, path: 'web', helm: { valuesObject: { a: 1 } } },
    },
  })
  const [ALL, OWN] = ['site/web/.argocd-source.yaml', 'site/web/.argocd-source-shop.yaml']
  const run = (files, options = undefined) => check(t, { 'in.yaml': app, ...files }, options)
  const locked = 'helm:\n  valuesObject:\n    b: 2\n    host: {network: true}\n'
  t.same((await run({ [ALL]: locked })).denied, [`shop ${ALL}:4 host.network`])
  const undone = await run({ [ALL]: locked, [OWN]: 'path: elsewhere\nhelm: {valuesObject: {host: null, c: 3}}' })
  t.same(undone, { values: { shop: { a: 1, b: 2, c: 3 } }, denied: [], skipped: [], errors: [] })
  const parameter = "helm:\n  parameters:\n    - {name: tls, value: 'false'}"
  t.same((await run({ [OWN]: parameter })).denied, [`shop ${OWN}:3 tls`])
  t.match((await run({ [ALL]: 'helm: null' })).denied, [/ tls$/])
  t.same((await run({ [ALL]: 'a: 1\nb: c: d' })).denied, [`shop ${ALL}:2 input`])
  t.same((await run({ [ALL]: locked }, { base: 'site' })).denied, [], 'an old violation only warns')
})

t.test('reports name the generator, and render leaves its objects to it', async (t) => {
  const { run } = tree(t, { 'in.yaml': appSet([list({ env: 'a' })], 'releaseName: a') })
  t.match(
    (await run('check in.yaml')).stdout,
    'Application argocd/a: admitted (chart web, from ApplicationSet/set, in.yaml:1)',
  )
  t.same((await run('render in.yaml')).stdout.match(/^kind: .*/gm), ['kind: ApplicationSet'])
})

t.test('a generator with nothing to make is no error', async (t) => {
  t.same(await checkOne(t, appSet([list()], 'releaseName: a')), { values: {}, denied: [], skipped: [], errors: [] })
})

t.test('a set that its kustomization leaves out is named, and a playbook is no fleet.yaml', async (t) => {
  const { run } = tree(t, {
    'app/kustomization.yaml': 'resources: [map.yaml]',
    'app/map.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}',
    'app/set.yaml': appSet([list({ env: 'a' })], 'releaseName: a'),
    'fleet.yaml': '---\n# Hosts.\n- hosts: all\n  tasks:\n    - kubernetes.core.helm: {name: a}\n',
  })
  const { status, stderr } = await run('check .')
  t.match(stderr, 'app/set.yaml:1: skipped: the kustomization in its folder does not list this file')
  t.equal(status, 0)
})

t.test('with a base, a set inherits no violation from another whose name is as unknown', async (t) => {
  const set = (name, helm) => appSet([{ clusters: {} }], helm).replace('name: set', `name: ${name}`)
  const old = set('old', 'valuesObject: {host: {network: 1}}')
  const { run } = tree(t, {
    'p.yaml': policy('lock: [host.network]'),
    'base/in.yaml': old,
    'next/in.yaml': `${old.replace('name: old', 'name: new')}\n---\n${old}`,
  })
  const { stdout } = await run('check -p p.yaml --base base next')
  t.same(stdout.match(/(?<=: denied .*)ApplicationSet\/\w+/g), ['ApplicationSet/new'])
})
