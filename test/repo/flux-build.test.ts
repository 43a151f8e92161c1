import { join, relative } from 'node:path'
import t from 'tap'
import { Diagnostics } from '../../src/io/diagnostics.ts'
import { loadInputs } from '../../src/repo/inputs.ts'
import { closeness } from '../../src/repo/manifest-index.ts'
import { Repositories } from '../../src/repo/repositories.ts'
import { configMap, helmRelease, indent, stream, tree } from '../cli/tree.ts'
import { needs } from '../support/tools.ts'

const KUSTOMIZE = needs('kustomize')
const URL = 'https://git.example.com/fleet'

/** `spec` starts on line 7. */
const flux = (spec = '', name = 'apps') => `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: ${name}, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: fleet}
  path: ./apps
${indent(spec, 2)}
`

async function load(t, files, ignore = '') {
  const { root } = tree(t, {
    'cluster/apps.yaml': flux(),
    'cluster/source.yaml': `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: fleet, namespace: flux-system}
spec: ${JSON.stringify({ url: URL, ignore })}`,
    ...files,
  })
  const diagnostics = new Diagnostics()
  const repositories = new Repositories([`${URL}=${root}`])
  const { manifests } = await loadInputs([join(root, 'cluster')], { diagnostics, repositories })
  const ofKind = (kind) => manifests.filter(({ object }) => object.kind === kind)
  const place = ({ file, line }) => `${relative(root, file)}:${line}`
  return {
    ofKind,
    place,
    names: ofKind('HelmRelease')
      .map(({ object }) => object.metadata.name)
      .sort(),
    said: diagnostics.all.map(
      ({ level, skipped, reason, position }) => `${skipped ?? level} ${place(position)} ${reason}`,
    ),
  }
}

const releasesAt = (paths) => Object.fromEntries(Object.entries(paths).map(([name, path]) => [path, helmRelease(name)]))
const adding = (key, target = '') => `- target: {kind: HelmRelease${target}}
  patch: |
    - {op: add, path: /spec/values/${key}, value: 1}`

t.test("Flux's settings join the folder's own, and each value is traced to its line", KUSTOMIZE, async (t) => {
  const { ofKind, place, said } = await load(t, {
    'cluster/apps.yaml': flux(`patches:
${adding('late', ', namespace: shop')}
${adding('fromFlux')}
namePrefix: eu-
components: [../absent, ../part]
ignoreMissingComponents: true
commonMetadata: {labels: {tier: gold}}`),
    'apps/kustomization.yaml': `patches:\n${adding('own')}\nresources: [cart.yaml]\nnamespace: shop\nnamePrefix: x-`,
    'apps/cart.yaml': helmRelease('cart', 'values: {plain: 1}'),
    'part/kustomization.yaml': 'kind: Component\nresources: [more.yaml]',
    'part/more.yaml': configMap('more', 'a: 1'),
  })
  const [cart] = ofKind('HelmRelease')
  t.strictSame(said, [])
  t.strictSame(cart.object.spec.values, { plain: 1, own: 1, fromFlux: 1 }, 'patches run before the namespace is set')
  t.match(cart.object.metadata, {
    name: /^eu-cart$/,
    labels: { tier: 'gold', 'kustomize.toolkit.fluxcd.io/name': 'apps' },
  })
  t.equal(ofKind('ConfigMap')[0].object.metadata.namespace, 'shop')
  t.strictSame(
    ['plain', 'own', 'fromFlux'].map((key) => place(cart.locate({ field: ['spec', 'values'], path: [key] }))),
    ['apps/cart.yaml:6', 'apps/kustomization.yaml:4', 'cluster/apps.yaml:13'],
  )
  t.equal(place(cart.locate({ field: ['metadata', 'labels', 'tier'] })), 'cluster/apps.yaml:17')
})

t.test('images merge field by field, and buildMetadata is kept', KUSTOMIZE, async (t) => {
  const { ofKind } = await load(t, {
    'cluster/apps.yaml': flux(
      'images: [{name: a, newName: x}, {name: b, newTag: v3}]\nbuildMetadata: [originAnnotations]',
    ),
    'apps/kustomization.yaml': "resources: [pod.yaml]\nimages: [{name: a, newTag: 2}, {name: b, digest: 'sha256:1'}]",
    'apps/pod.yaml': 'apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {containers: [{image: a}, {image: b}]}',
  })
  const [{ object }] = ofKind('Pod')
  t.strictSame(object.spec.containers, [{ image: 'x:2' }, { image: 'b:v3' }])
  t.strictSame(object.metadata.annotations, { 'config.kubernetes.io/origin': 'path: pod.yaml\n' })
})

t.test('a component that Flux cannot use is an error at its line', KUSTOMIZE, async (t) => {
  const saidOf = async (path) =>
    (await load(t, { 'cluster/apps.yaml': flux(`components: ['${path}']`), 'apps/a.yaml': helmRelease('a') })).said
  t.strictSame(await saidOf('../gone'), ['error cluster/apps.yaml:7 ../gone does not exist'])
  t.match(await saidOf('https://git.invalid/part'), [/^error cluster\/apps.yaml:7 .*relative path/])
})

t.test('the files that count are those in the artifact', KUSTOMIZE, async (t) => {
  const files = releasesAt({
    dot: 'apps/.x/a.yaml',
    ci: 'apps/.github/a.yaml',
    old: 'apps/old/a.yml',
    web: 'apps/w.yaml',
  })
  const namesWith = async (more, ignore = '') => (await load(t, { ...files, ...more }, ignore)).names
  t.strictSame(await namesWith({}), ['dot', 'old', 'web'])
  t.strictSame(
    await namesWith({ '.sourceignore': '\ufeffold/\r\n' }),
    ['ci', 'dot', 'web'],
    'a pattern ends the defaults',
  )
  t.strictSame(await namesWith({ 'apps/.sourceignore': 'w.yaml' }, '/*\n!/apps/old\n!w.yaml'), ['old', 'web'])
  const ignoredBase = { 'apps/old/kustomization.yaml': 'resources: [a.yml]' }
  t.strictSame(await namesWith(ignoredBase, 'old\n.*'), ['web'])
  const listed = await load(t, { ...files, 'apps/kustomization.yaml': 'resources: [w.yaml, old/a.yml]' }, 'old/')
  t.match(listed, { names: ['web'], said: [/^leftOut apps\/kustomization.yaml:1 left out old\/a.yml/] })
})

t.test('a file that is no manifest is named, and the rest is built', KUSTOMIZE, async (t) => {
  const files = { 'apps/a.yaml': helmRelease('a'), 'apps/values.yaml': 'a: 1', 'apps/empty.yaml': '---\n# Later.\n' }
  const { names, said } = await load(t, files)
  t.strictSame([names, said.length], [['a'], 1])
  t.match(said[0], /^warning apps\/values.yaml.*not a manifest/)
})

t.test('steps that name an object of a remote base do not fail the build', KUSTOMIZE, async (t) => {
  const remotePatch = 'apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: operator}\nspec: {paused: true}\n'
  const copy = (source, key) =>
    `- {source: ${source}, targets: [{select: {kind: HelmRelease}, fieldPaths: [spec.values.${key}], options: {create: true}}]}`
  const files = {
    'apps/a.yaml': stream(helmRelease('a', 'values: {x: 1}'), helmRelease('ab', 'values: {x: 1}')),
    'apps/patch.yaml': stream(remotePatch, helmRelease('a', 'values: {x: 2}')),
    'apps/copies.yaml': `${copy('{kind: Service, name: operator}', 'far')}\n${copy('{kind: HelmRelease, name: ab}', 'near')}`,
    'apps/kustomization.yaml': `resources: [a.yaml, 'https://git.invalid/operator']
patches: [{path: patch.yaml}]
replicas: [{name: operator, count: 2}]
replacements: [{path: copies.yaml}]
configMapGenerator: [{name: operator, behavior: merge, literals: [a=b]}]`,
  }
  const { ofKind, said } = await load(t, files)
  t.strictSame(
    ofKind('HelmRelease').map(({ object }) => object.spec.values),
    [
      { x: 2, near: 'ab' },
      { x: 1, near: 'ab' },
    ],
  )
  t.match(said, [/^remoteBase apps\/kustomization.yaml:1 /, /^leftOut .*Service\/operator/])
  const whole = await load(t, {
    ...files,
    'apps/kustomization.yaml': 'resources: [a.yaml]\npatches: [{path: patch.yaml}]',
  })
  t.match(whole.said, [/^error .*operator/], 'with nothing left out, it is a fault')
})

t.test("a workload's patch that builds on a remote one does not fail the build", KUSTOMIZE, async (t) => {
  const { names, said } = await load(t, {
    'apps/a.yaml': stream(helmRelease('a'), 'apiVersion: batch/v1\nkind: Job\nmetadata: {name: j}\n'),
    'apps/kustomization.yaml': `resources: [a.yaml]
patches:
  - {target: {kind: Job}, path: 'https://git.invalid/sidecar.yaml'}
  - {target: {kind: Job}, patch: '[{op: replace, path: /spec/sidecar/name, value: x}]'}
patchesJson6902:
  - {target: {kind: Job, name: j}, patch: '[{op: replace, path: /spec/sidecar/image, value: x}]'}`,
  })
  t.strictSame(names, ['a'])
  t.match(said, [/^remoteBase /, /^leftOut .*a patch for a Job/])
})

t.test('a folder of built-in transformers and a patch on one line are applied', KUSTOMIZE, async (t) => {
  const patch = {
    apiVersion: 'helm.toolkit.fluxcd.io/v2',
    kind: 'HelmRelease',
    metadata: { name: 'a' },
    spec: { values: { x: 1 } },
  }
  const { ofKind, said } = await load(t, {
    'apps/a.yaml': helmRelease('a'),
    'apps/kustomization.yaml': `resources: [a.yaml]\ntransformers: [../steps]\npatchesStrategicMerge: ['${JSON.stringify(patch)}']`,
    'steps/kustomization.yaml': 'resources: [prefix.yaml]',
    'steps/prefix.yaml':
      'apiVersion: builtin\nkind: PrefixTransformer\nmetadata: {name: p}\nprefix: eu-\nfieldSpecs: [{path: metadata/name}]',
  })
  t.strictSame(said, [])
  t.match(ofKind('HelmRelease'), [{ object: { metadata: { name: 'eu-a' }, spec: { values: { x: 1 } } } }])
})

t.test('a patch that does not fit a Secret is reported without its value', KUSTOMIZE, async (t) => {
  const login = (value) => `apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: ${value}`
  const { said } = await load(t, {
    'apps/base/kustomization.yaml': 'resources: [login.yaml]\npatches: [{path: patch.yaml}]',
    'apps/base/login.yaml': login('{password: {a: hunter2}}'),
    'apps/base/patch.yaml': login('{password: hunter2}'),
  })
  t.match(said, [/^error .*wrong node kind/])
  t.notMatch(said.join(), 'hunter2')
})

t.test('objects for another cluster stand apart from those for this one', KUSTOMIZE, async (t) => {
  const { ofKind } = await load(t, {
    'cluster/apps.yaml': stream(flux(), flux('kubeConfig: {secretRef: {name: edge}}', 'edge')),
    'apps/a.yaml': helmRelease('a'),
  })
  const [here, there] = ofKind('HelmRelease')
  t.strictSame([closeness(here, there), closeness(here, ofKind('GitRepository')[0]) > 0], [0, true])
})

t.test('a build that was begun early is done again when its source turns up', KUSTOMIZE, async (t) => {
  const { names, said } = await load(t, {
    'cluster/apps.yaml': stream(
      flux('', 'sources').replace('./apps', './sources'),
      flux().replace('name: fleet', 'name: flux-system'),
    ),
    'sources/own.yaml': `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {url: '${URL}', ignore: 'draft-*'}`,
    'apps/draft-notes.yaml': 'todo: everything',
    ...releasesAt({ cart: 'apps/cart.yaml', draft: 'apps/draft-cart.yaml' }),
  })
  t.strictSame([names, said], [['cart'], []])
})

t.test('what builds say comes in their order, whichever fails first', KUSTOMIZE, async (t) => {
  const { said } = await load(t, {
    'cluster/apps.yaml': stream(flux(), flux('', 'second').replace('./apps', './second')),
    'apps/kustomization.yaml': 'resources: [a.yaml, b.yaml]',
    ...Object.fromEntries(['a', 'b'].map((name) => [`apps/${name}.yaml`, helmRelease('twice')])),
    'second/kustomization.yaml': 'resources: [absent.yaml]',
  })
  t.match(said, [/already registered id/, /absent.yaml does not exist/])
})
