import { join } from 'node:path'
import t from 'tap'
import { digestOf } from '../../src/adapters/archive-source.ts'
import { skippedIn } from '../../src/check/results.ts'
import { reviewPaths } from '../../src/check/review-paths.ts'
import { listImages } from '../../src/mirror/image-list.ts'
import { chart, simple } from '../charts/charts.ts'
import { helmRelease, ours, secret, stream, tree, valuesFrom } from '../cli/tree.ts'
import { packChart } from '../support/chart-repository.ts'
import { needs } from '../support/tools.ts'

t.setTimeout(300_000)

const mirror = (more = '') =>
  ours('RegistryMirror', 'm', `action: Deny\nmirrors: [{from: "*", to: "m.example/{registry}"}]\n${more}`)
const release = (name, spec = '', chart = 'web') => helmRelease(name, spec).replace('podinfo', chart)
const pod = (name, image, metadata = '') =>
  `apiVersion: v1\nkind: Pod\nmetadata: {name: "${name}"${metadata}}\nspec: {containers: [{name: a, image: "${image}"}]}\n`
const fixed = (image, version = '1.2.0') => chart('web', '{}', { 'pod.yaml': pod('web', image) }, {}, version)
const moved = (files, to) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path.replace('charts/web/', to), text]))

function setUp(t, files) {
  const made = tree(t, { 'm.yaml': mirror(), ...files })
  const at = (path) => join(made.root, path)
  const options = (more) => ({ policies: [at('m.yaml')], charts: at('charts'), ...more })
  const review = async (more = {}) => {
    const reviewed = await reviewPaths([at('r.yaml')], options(more))
    const { releases, diagnostics } = reviewed
    return {
      errors: diagnostics.errors.map(({ reason }) => reason),
      skipped: skippedIn({ releases, diagnostics: diagnostics.all }),
      objects: releases.map((one) => reviewed.chartOf(one)?.objects),
      strays: releases.flatMap(({ report }) =>
        report.findings.filter(({ topic }) => topic === 'renderedImage').map((one) => `${one.severity} ${one.message}`),
      ),
    }
  }
  return { ...made, at, review, list: (more = {}) => listImages([at('r.yaml')], options(more)) }
}

const imagesOf = (objects) => objects.flatMap(({ spec }) => spec?.containers?.map(({ image }) => image) ?? [])

t.test('with learn, a mirror alone moves what a chart renders, in test and diff too', needs('helm'), async (t) => {
  const { review, run } = setUp(t, {
    ...simple('web', 'acme/web'),
    'm.yaml': mirror('learn: true'),
    'old.yaml': mirror(),
    'r.yaml': stream(release('a'), release('b')),
    'test.yaml': ours(
      'ValuesTest',
      't',
      'policies: [m.yaml]\nrelease: {chart: web}\ncases: [{name: moves, expect: {allowed: true, values: {image: {repository: m.example/docker.io/acme/web}}}}]',
    ),
  })
  const { objects, strays, skipped } = await review()
  t.same(objects.map(imagesOf), Array(2).fill(['m.example/docker.io/acme/web:1.2.0']))
  t.same([strays, skipped], [[], []])
  t.match(await run('test --charts charts test.yaml'), { status: 0, stdout: '1 passed' })
  t.match(await run('diff --old-policies old.yaml -p m.yaml --charts charts r.yaml'), {
    stdout: '+ image.repository: "m.example/docker.io/acme/web"',
  })
})

t.test('rendered rules are not called untried where the chart was rendered', needs('helm'), async (t) => {
  const spec = 'match: [{namespaceSelector: {matchLabels: {tier: tenant}}}]\nrendered: {denyKinds: [Pod]}'
  const { skipped } = await setUp(t, {
    ...fixed('acme/web:1'),
    'm.yaml': stream(mirror(), ours('ValuesPolicy', 'tenants', spec)),
    'r.yaml': release('a'),
  }).review()
  t.match(skipped, [{ reason: 'namespace', message: /finds: Pod\/web .* denies\.$/ }])
})

t.test("an image that only a later release's values bring out is learnt too", needs('helm'), async (t) => {
  const templates = {
    'a.yaml': pod('a', '{{ .Values.main }}:1'),
    'b.yaml': `{{ if eq (sha1sum .Values.mode) "86f7e437faa5a7fce15d1ddcb9eaeaea377667b8" }}\n${pod('b', '{{ .Values.other }}:1')}{{ end }}`,
  }
  const { objects } = await setUp(t, {
    ...chart('web', '{main: acme/main, other: acme/other, mode: none}', templates),
    'm.yaml': mirror('learn: true'),
    'r.yaml': stream(release('first'), release('second', 'values: {mode: a}')),
  }).review()
  t.same(imagesOf(objects[1]), ['m.example/docker.io/acme/main:1', 'm.example/docker.io/acme/other:1'])
})

t.test('an image that stays outside is refused, unless keep or pods excuse it', needs('helm'), async (t) => {
  const { review, write, list } = setUp(t, { ...fixed('quay.io/acme/fixed:1'), 'r.yaml': release('a') })
  t.match((await review()).strays, [/^deny Pod\/web is rendered with the image quay.io\/acme\/fixed:1, which stays/])
  write('m.yaml', mirror('keep: [quay.io/acme]'))
  t.same((await review()).strays, [])
  write('m.yaml', mirror('pods: {namespaceSelector: {matchLabels: {a: b}}}'))
  t.equal((await review()).strays.length, 1, 'not in a namespace that pods leaves out')
  write('m.yaml', mirror('pods: {}'))
  t.same((await review()).strays, [])
  const { images, problems } = await list()
  t.match(images, [{ source: 'quay.io/acme/fixed:1', mirror: 'm.example/quay.io/acme/fixed:1', state: 'moved' }])
  t.same(problems.all, [])
})

t.test('pods excuses no corrupt name', needs('helm'), async (t) => {
  const { review } = setUp(t, {
    ...fixed('docker.io/{{ .Values.image.repository }}:1'),
    'm.yaml': mirror('pods: {}'),
    'r.yaml': release('a', 'values: {image: {repository: quay.io/acme/web}}'),
  })
  t.match((await review()).strays, [/^deny .*docker.io\/m.example\/quay.io\/acme\/web:1, which has the mirror inside/])
})

t.test('under --base an old image only warns, whatever its tag, and a new one is refused', needs('helm'), async (t) => {
  const { review, at } = setUp(t, {
    ...moved(fixed('quay.io/acme/old:1', '1.0.0'), 'charts/one/'),
    ...chart('web', '{}', { 'a.yaml': pod('a', 'quay.io/acme/old:2'), 'b.yaml': pod('b', 'quay.io/acme/new:2') }),
    'base.yaml': release('a', '', 'web, version: 1.0.0'),
    'r.yaml': release('a', '', 'web, version: 1.x'),
  })
  t.match((await review({ base: [at('base.yaml')] })).strays, [/^deny .*new:2/, /^warn .*old:2.*there before/])
})

t.test('what cannot be rendered is named, and a Secret stays secret', needs('helm'), async (t) => {
  const result = await setUp(t, {
    ...simple('web', 'm.example/web'),
    ...chart('picky', '{}', { 'a.yaml': '{{ fail .Values.token }}' }),
    'r.yaml': stream(
      release('absent', '', 'web, version: 1.2.0-rc.1'),
      release('fails', valuesFrom('s', 'Secret'), 'picky'),
      release('hidden', valuesFrom('s', 'Secret')),
      secret('s', '{token: hunter2, image: {repository: hunter2}}'),
    ),
  }).review()
  t.match(result.skipped, [
    { reason: 'chart', message: /absent: .*--charts has no web 1.2.0-rc.1, only 1.2.0/, line: Number },
    { reason: 'chart', message: /fails: the chart is not rendered.*<secret>/ },
    { reason: 'unreadable', message: /hidden: An image of Pod\/web is not judged/ },
  ])
  t.notMatch(JSON.stringify(result), 'hunter2')
})

t.test(
  'a pulled chart serves its own repository alone, and an embedded one needs no entry',
  needs('helm'),
  async (t) => {
    const [one, two, own] = ['one', 'two', 'own'].map((name) => packChart(moved(fixed(`m.example/${name}:1`), '')))
    const record = (host, archive) => ({
      origin: `https://${host}.example/web`,
      requested: '*',
      name: 'web',
      version: '1.2.0',
      digest: digestOf(archive),
      file: `${host}.tgz`,
    })
    const helmChart = (name, spec) =>
      `apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata: {name: ${name}}\nspec: ${spec}\n`
    const { review, list, write } = setUp(t, {
      'charts/one.tgz': one,
      'charts/two.tgz': two,
      'charts/pulled.json': JSON.stringify({ version: 1, charts: [record('one', one), record('two', two)] }),
      'm.yaml': mirror('charts: true'),
      'r.yaml': stream(
        ...['two', 'one', 'three'].map((host) => helmChart(host, `{repo: "https://${host}.example", chart: web}`)),
        helmChart('own', `{chartContent: ${own.toString('base64')}}`),
      ),
    })
    const { objects, skipped } = await review()
    t.same(
      objects.map((some) => some && imagesOf(some)),
      [['m.example/two:1'], ['m.example/one:1'], undefined, ['m.example/own:1']],
    )
    t.match(skipped, [{ message: /three: .*from another repository/ }])
    const { charts, diagnostics } = await list()
    t.strictSame(charts[0], {
      source: 'https://two.example',
      mirror: 'https://m.example/two.example',
      name: 'web',
      version: '1.2.0',
    })
    t.equal(diagnostics.all.filter(({ reason }) => reason.includes('jobImage')).length, 1, 'one note for all Helm jobs')
    write('charts/one.tgz', two)
    t.match((await review()).errors, [/has changed since pull/])
  },
)

t.test("a chart in a checkout is rendered with its controller's names and values files", needs('helm'), async (t) => {
  const template = pod(
    '{{ .Release.Name }}.{{ .Release.Namespace }}',
    'm.example/{{ .Values.a }}:{{ .Values.b | default 0 }}',
  )
  const source = 'chart: ./frontend, valuesFiles: [envs/prod.yaml], sourceRef: {kind: GitRepository, name: git}'
  const { review, at } = setUp(t, {
    'charts/README': '',
    ...moved(chart('web', '{a: default, b: 1}', { 'pod.yaml': template }), 'git/frontend/'),
    'git/envs/prod.yaml': 'a: prod',
    'r.yaml': stream(
      'apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: git}\nspec: {url: "https://git.example/a"}\n',
      release('a', 'targetNamespace: apps').replace(/chart: web.*?}/, source),
    ),
  })
  const { objects, skipped } = await review({ repo: [`https://git.example/a=${at('git')}`] })
  t.same([objects[0][0].metadata.name, imagesOf(objects[0]), skipped], ['apps-a.apps', ['m.example/prod:0'], []])
})

t.test(
  "an Application's values files inside the chart go between the chart's values and its own",
  needs('helm'),
  async (t) => {
    const { objects, skipped } = await setUp(t, {
      ...chart('web', '{a: a0, b: b0, c: c0}', {
        'pod.yaml': pod('p', 'm.example/{{ .Values.a }}/{{ .Values.b }}/{{ .Values.c }}'),
      }),
      'charts/web/values-prod.yaml': '{b: b1, c: c1}',
      'r.yaml': `apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: a}\nspec:
  source: {repoURL: "https://c.example", chart: web, helm: {valueFiles: [values-prod.yaml], valuesObject: {c: c2}}}\n`,
    }).review()
    t.same(imagesOf(objects[0]), ['m.example/a0/b1/c2'])
    t.notMatch(JSON.stringify(skipped), 'rendered')
  },
)

t.test('post-renderers run on the output, and on hooks as the release says', needs('helm', 'kustomize'), async (t) => {
  const renderers = `values: {image: {repository: quay.io/acme/web}}
postRenderers:
  - kustomize:
      images: [{name: quay.io/acme/web, newTag: hotfix}]
      patches:
        - target: {name: web}
          path: no-field-of-the-crd.yaml
          patch: '- {op: add, path: /spec/containers/-, value: {name: b, image: "quay.io/acme/proxy:2"}}'`
  const image = '{{ .Values.image.repository }}:1'
  const { objects, strays, skipped } = await setUp(t, {
    ...chart('web', '{}', {
      'a.yaml': pod('web', image),
      'b.yaml': pod('hook', image, ', annotations: {helm.sh/hook: pre-install}'),
    }),
    'charts/web/crds/a.yaml': `apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: web}
spec: {properties: {image: {default: "quay.io/acme/operand:1"}}}\n`,
    'r.yaml': stream(
      release('a', renderers),
      release('b', `postRenderStrategy: nohooks\ninstall: {crds: Skip}\n${renderers}`),
    ),
  }).review()
  t.same(skipped, [])
  const [pinned, proxy] = ['m.example/quay.io/acme/web:hotfix', 'quay.io/acme/proxy:2']
  t.same(imagesOf(objects[0]).sort(), [pinned, pinned, proxy])
  t.same(imagesOf(objects[1]).sort(), ['m.example/quay.io/acme/web:1', pinned, proxy])
  t.match(strays, [/^deny .*proxy:2/, /^warn CustomResourceDefinition\/web .*operand:1/, /^deny .*proxy:2/])
  t.equal(strays.length, 3)
})
