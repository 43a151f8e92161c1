import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { packagePath } from '../../src/io/package-root.ts'
import { needs } from '../support/tools.ts'
import { denials, helmRelease, ours, policy, stream, tree } from './tree.ts'

const CILIUM = packagePath('policies', 'library', 'cilium-without-kube-proxy.yaml')
const LOCK = { 'p.yaml': policy('lock: [a]') }

/** What follows starts on line 4. */
const helm = (more = '', chart = 'web') => `helm:\n  repo: https://charts.example.com\n  chart: ${chart}\n${more}\n`
const chartFile = (name) => `apiVersion: v2\nname: ${name}\nversion: 1.2.3\n`
const messages = ({ releases }) => releases.flatMap(({ findings }) => findings.map(({ message }) => message))
const skipped = ({ stdout }) => JSON.parse(stdout).skipped.map(({ reason, file, line }) => `${file}:${line} ${reason}`)
const rows = (stderr) => stderr.trim().split('\n')

t.test("the library's Cilium base refuses each way in which a fleet.yaml undoes it", async (t) => {
  const base = '  values: {kubeProxyReplacement: true}'
  const { json } = tree(t, {
    'good/fleet.yaml': helm(base, 'cilium'),
    'inline/fleet.yaml': helm('  values: {kubeProxyReplacement: false}', 'cilium'),
    'file/fleet.yml': helm(`${base}\n  valuesFiles: [off.yaml]`, 'cilium'),
    'file/off.yaml': '# Off.\nkubeProxyReplacement: false\n',
    'target/fleet.yaml': helm(
      `${base}\ntargetCustomizations:\n  - name: edge\n    clusterName: edge\n    helm: {valuesFiles: [edge.yaml]}`,
      'cilium',
    ),
    'target/edge.yaml': 'debug: {enabled: true}\nextraArgs: [--kube-proxy-replacement=false]\n',
    'missing/fleet.yaml': helm('  values: {debug: {enabled: true}}', 'cilium'),
    'folder/fleet.yaml': 'helm:\n  chart: ./cni\n  values: {kubeProxyReplacement: false}\n',
    'folder/cni/Chart.yaml': chartFile('cilium'),
    'beside/fleet.yaml': 'defaultNamespace: kube-system\n',
    'beside/Chart.yaml': chartFile('cilium'),
    'case/fleet.yaml': helm(`${base}\n  ValuesFILES: [../file/off.yaml]`, 'cilium'),
    'template/fleet.yaml': helm('  values:\n    kubeProxyReplacement: true\n    x: ${ .ClusterValues.x }', 'cilium'),
    'patched/fleet.yaml': helm(`${base}\nkustomize: {dir: patches}`, 'cilium'),
  })
  const result = await json(`check -p ${CILIUM} .`)
  t.equal(result.status, 1)
  t.same(denials(result.releases), [
    'beside/fleet.yaml:1 kubeProxyReplacement',
    'file/off.yaml:2 kubeProxyReplacement',
    'file/off.yaml:2 kubeProxyReplacement',
    'folder/fleet.yaml:3 kubeProxyReplacement',
    'inline/fleet.yaml:4 kubeProxyReplacement',
    'missing/fleet.yaml:4 kubeProxyReplacement',
    'patched/fleet.yaml:5 undefined',
    'target/edge.yaml:2 extraArgs',
    'template/fleet.yaml:6 undefined',
  ])
  t.equal(result.releases.filter(({ allowed }) => allowed).length, 2, 'good, and the other clusters of target')
  t.match(messages(result).join('\n'), /but file\/off\.yaml sets it to something else\. Set it to true\./)
  t.match(
    messages(result).join('\n'),
    /enforced as true, and is missing\..* Add it to missing\/fleet\.yaml helm\.values/,
  )
})

t.test('values files outrank values, in order, and a customization is merged before it is applied', async (t) => {
  const { json, run } = tree(t, {
    'fleet.yaml': helm(`  values: {a: inline, b: inline, c: inline, m: {x: 1}}
  valuesFiles: [one.yaml, /two.yaml]
targetCustomizations:
  - clusterName: edge
    helm: {values: {a: edge, c: edge, m: null}, valuesFiles: [edge.yaml]}`),
    'one.yaml': 'b: one\nc: one\n',
    'two.yaml': 'c: two\n',
    'edge.yaml': 'c: file\nm: {z: 2}\n',
  })
  t.same(
    (await json('check .')).releases.map(({ part, values }) => [part, values]),
    [
      ['spec.targets[default]', { a: 'inline', b: 'one', c: 'two', m: { x: 1 } }],
      ['spec.targets[target000]', { a: 'edge', b: 'one', c: 'file', m: { x: 1, z: 2 } }],
    ],
  )
  t.match((await run('explain . --path b')).stdout, /one\.yaml:1/)
})

t.test('nothing is written into a bundle, and each finding says what to add', async (t) => {
  const { json, run } = tree(t, {
    'p.yaml': stream(
      policy('defaults: {replicas: 2}\nobject: {enforce: {serviceAccount: tenant}}'),
      ours('RegistryMirror', 'm', 'mirrors: [{from: docker.io, to: mirror.example.com/hub}]'),
    ),
    'web/fleet.yaml': helm('  values: {image: docker.io/library/nginx:1}'),
    'web/overlay.yaml': ours('ValuesOverlay', 'o', 'release: {kind: Bundle, name: web}\nvalues: {x: 1}'),
  })
  const result = await json('check -p p.yaml -n apps web')
  t.same(result.releases[0].values, { image: 'docker.io/library/nginx:1' })
  const said = messages(result).join('\n')
  t.match(said, /Set replicas to 2 yourself/)
  t.match(said, /spec\.serviceAccount is enforced as "tenant", and is missing\. Nothing can write/)
  t.match(said, /Set image to "mirror\.example\.com\/hub\/library\/nginx:1"/)
  t.match(said, /ValuesOverlay\/o has no effect/)
  const { stdout } = await run('render -p p.yaml web/fleet.yaml')
  t.match(stdout, /^# kind: Bundle$/m)
  t.notMatch(stdout, /^[^#\n]/m, 'kubectl finds nothing to apply')
})

t.test('each folder with a fleet.yaml is a bundle, and plain manifests are read as they are', async (t) => {
  const { json, root } = tree(t, {
    ...LOCK,
    'in/fleet.yaml': `\ufeff${helm('  valuesFiles: [v.yaml]', 'outer')}`.replaceAll('\n', '\r\n'),
    'in/v.yaml': '{}',
    'in/fleet.yml': helm('', 'unread'),
    'in/inner/v.yaml': 'a: 1\n',
    'in/named/fleet.yaml': `name: mine\n${helm('  version: 2\n  valueFiles: [v.yaml]')}`,
    'in/own/fleet.yaml': 'helm: {valuesFiles: [v.yaml]}\n',
    'in/own/v.yaml': 'a: 1\n',
    'in/own/Chart.yaml': chartFile('own'),
    'in/raw/fleet.yaml': 'helm: {releaseName: raw}\nyaml: {overlays: [dev]}\n',
    'in/raw/web.yaml': helmRelease('raw'),
    'in/raw/overlays/dev/web_patch.yaml': 'spec: {values: {a: 1}}\n',
    'in/objects/fleet.yaml': helmRelease('object'),
    'in/secret/fleet.yaml': helm('  valuesFrom: [{secretKeyRef: {name: s}}]', 'secret'),
  })
  symlinkSync('../fleet.yaml', join(root, 'in/inner/fleet.yaml'))
  const result = await json('check -p p.yaml in')
  t.same(
    result.releases.map(({ kind, name, allowed }) => `${kind}/${name} ${allowed}`),
    [
      'Bundle/outer true',
      'Bundle/outer false',
      'Bundle/mine true',
      'HelmRelease/object true',
      'Bundle/own true',
      'HelmRelease/raw true',
      'Bundle/secret false',
    ],
  )
  t.match(result.stderr, /in\/fleet\.yml: skipped: Fleet reads only the fleet\.yaml/)
  t.match(result.stderr, /named\/fleet\.yaml:6: Fleet does not read "valueFiles"; did you mean "valuesFiles"/)
  t.match(result.stderr, /own\/fleet\.yaml:1: Fleet reads these files only if helm\.chart or helm\.repo is set/)
  t.same(skipped(result), ['in/raw/overlays/dev/web_patch.yaml:undefined leftOut', 'in/secret/fleet.yaml:4 unreadable'])
})

t.test('what Fleet would fail on, or what lies outside the repository, is an error with its line', async (t) => {
  const { run, root } = tree(t, {
    'outside.yaml': 'token: hidden\n',
    'repo/absent/fleet.yaml': helm('  valuesFiles:\n    - none.yaml'),
    'repo/broken/fleet.yaml': helm('  valuesFiles: [v.yaml]'),
    'repo/broken/v.yaml': 'a: 1\n\tb: 2\n',
    'repo/link/fleet.yaml': helm('  valuesFiles: [v.yaml]'),
    'repo/many/fleet.yaml': helm(`  valuesFiles: [${'v.yaml,'.repeat(101)}]`),
    'repo/twice/fleet.yaml': helm('  values: {}\n  Values: {a: 1}'),
    'repo/type/fleet.yaml': helm('  valuesFiles: v.yaml'),
    'repo/up/fleet.yaml': helm('  valuesFiles: [../../outside.yaml]'),
  })
  mkdirSync(join(root, 'repo/.git'))
  symlinkSync('../../outside.yaml', join(root, 'repo/link/v.yaml'))
  const { status, stdout, stderr } = await run('check repo -o json')
  t.equal(status, 2)
  t.notMatch(stdout + stderr, /hidden/)
  t.match(rows(stderr), [
    'absent/fleet.yaml:5: the values file none.yaml does not exist',
    'broken/v.yaml:2: ',
    'link/fleet.yaml:4: v.yaml is outside the repository',
    'many/fleet.yaml:4: more than 100 values files',
    'twice/fleet.yaml:5: helm.Values repeats values',
    'type/fleet.yaml:4: helm.valuesFiles must be a list',
    'up/fleet.yaml:4: ../../outside.yaml is outside the repository',
  ])
})

t.test(
  "a kustomization beside a chart is a post-renderer, which lacks the chart's objects",
  needs('kustomize'),
  async (t) => {
    const { json } = tree(t, {
      ...LOCK,
      'web/fleet.yaml': helm(),
      'web/kustomization.yaml': 'patches: [{path: patch.yaml}]\n',
      'web/patch.yaml': 'apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 2}\n',
    })
    const result = await json('check -p p.yaml web')
    t.same([result.status, denials(result.releases)], [1, ['web/kustomization.yaml:1 undefined']])
    t.same(skipped(result), ['web/kustomization.yaml:undefined leftOut'])
  },
)

t.test('two copies of a tree are compared bundle by bundle', async (t) => {
  const file = helm('  valuesFiles: [v.yaml]')
  const { run, write } = tree(t, {
    ...LOCK,
    'old/fleet.yaml': file,
    'old/v.yaml': 'a: 1\nb: 1\n',
    'new/fleet.yaml': file,
    'new/v.yaml': 'a: 1\nb: 2\n',
  })
  t.match(JSON.parse((await run('diff old new -o json')).stdout).releases, [
    { change: 'changed', values: [{ path: 'b', old: 1, new: 2 }] },
  ])
  t.equal((await run('check -p p.yaml --base old new')).status, 0, 'an old violation is only a warning')
  write('new/v.yaml', 'a: 2\n')
  t.equal((await run('check -p p.yaml --base old new')).status, 1)
})
