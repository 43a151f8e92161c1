import t from 'tap'
import { configMap, helmRelease, policy, secret, stream, tree, valuesFrom } from './tree.ts'

const FROM_BOTH = 'valuesFrom: [{kind: ConfigMap, name: v}, {kind: Secret, name: s}]'
const web = (values, password = 'hunter2') =>
  stream(
    helmRelease('web', `${FROM_BOTH}\nvalues: ${values}`),
    configMap('v', 'replicas: 1'),
    secret('s', `password: ${password}\nuser: ${password}`),
  )
const POLICY = policy('defaults:\n  replicas: 5\n  zone: a\nlock: [host]\nobject: {enforce: {maxHistory: 3}}')

t.test('explain gives each value its layer, its line and what it shadows', async (t) => {
  const { json } = tree(t, { 'p.yaml': POLICY, 'web.yaml': web('{replicas: 2, user: me}') })
  const { status, stdout, releases } = await json('explain -p p.yaml web.yaml')
  const at = Object.fromEntries(releases[0].values.map((entry) => [entry.path, entry]))
  t.equal(status, 0)
  t.match(at.replicas, {
    ...{ value: 2, source: 'HelmRelease/web spec.values', file: 'web.yaml', line: 7 },
    shadows: [
      { value: 1, source: 'ConfigMap/v', file: 'web.yaml', line: 14 },
      { value: 5, source: 'ValuesPolicy/base', rule: 'defaults', file: 'p.yaml', line: 6 },
    ],
  })
  t.match(at.zone, { value: 'a', source: 'ValuesPolicy/base', rule: 'defaults', file: 'p.yaml', line: 7 })
  t.match(at.password, { value: '<secret>', source: 'Secret/s' })
  t.match(releases[0].object, [{ path: 'spec.maxHistory', value: 3, file: 'p.yaml', line: 9 }])
  t.notMatch(stdout, /hunter2|"location"/)
})

t.test('explain narrows to a release and a path', async (t) => {
  const { run } = tree(t, {
    'web.yaml': web('{image: {tag: v1}}'),
    'other.yaml': helmRelease('other', 'values: {image: x}'),
  })
  const { stdout } = await run('explain --release default/web --path image .')
  t.same(stdout.split('\n').slice(1), [
    '  # no policy or mirror applies',
    '  image.tag: "v1"  # HelmRelease/web spec.values, web.yaml:7',
    '',
  ])
  t.match((await run('explain --path nope .')).stdout, '(no values at nope)')
  t.match(await run('explain --release nobody .'), { status: 2, stderr: /no release is called nobody/ })
  t.match(await run('explain --path a..b .'), { status: 2, stderr: /--path: a key is empty/ })
})

t.test('diff shows effective values, verdicts and findings, and no Secret', async (t) => {
  const { json } = tree(t, {
    'p.yaml': POLICY,
    'old/web.yaml': web('{replicas: 2, list: [a, b]}'),
    'old/rest.yaml': stream(helmRelease('same'), helmRelease('gone')),
    'new/moved.yaml': web('{host: true, list: [a, c]}', 'swordfish'),
    'new/rest.yaml': stream(helmRelease('fresh'), helmRelease('same')),
  })
  const { status, stdout, releases } = await json('diff -p p.yaml old new')
  t.equal(status, 1)
  t.same(
    releases.map(({ name, change }) => `${name} ${change}`),
    ['web changed', 'fresh added', 'gone removed'],
  )
  t.strictSame(releases[0].values, [
    { path: 'host', new: true },
    { path: 'list[1]', old: 'b', new: 'c' },
    { path: 'replicas', old: 2, new: 1 },
  ])
  t.match(releases[0], {
    allowed: { old: true, new: false },
    findings: { new: [{ path: 'host', file: 'new/moved.yaml' }] },
  })
  t.notMatch(stdout, /hunter2|swordfish/)
})

t.test('diff compares two sets of policies, and each cluster with itself', async (t) => {
  const files = { 'in/a/web.yaml': helmRelease('web', 'values: {zone: x}'), 'in/b/web.yaml': helmRelease('web') }
  const { run } = tree(t, {
    ...files,
    'old.yaml': policy('defaults: {zone: a}'),
    'new.yaml': policy('defaults: {zone: b}'),
  })
  const { stdout } = await run('diff --old-policies old.yaml -p new.yaml in')
  t.ok(
    stdout.startsWith(
      'HelmRelease default/web (b/web.yaml): changed, admitted\n- zone: "a"\n+ zone: "b"\n\nChanges in 1 release',
    ),
  )
  t.match(await run('diff in in'), { status: 0, stdout: /^No change/ })
})

t.test('diff says nothing of a tree that it could not read', async (t) => {
  const { run } = tree(t, {
    'old/web.yaml': helmRelease('web', 'a: ['),
    'new/web.yaml': helmRelease('web', valuesFrom('v')),
    'none/.keep': '',
  })
  t.match(await run('diff old new'), { status: 2, stdout: /^$/, stderr: /old\/web\.yaml:\d/ })
  t.match(await run('diff none none'), { status: 2, stderr: /no release found/ })
})

t.test('explain shows a list only when the path matches inside it', async (t) => {
  const values = 'values: {args: [a], pods: [{hostNetwork: true}], ports: [{name: a}], hostNetwork: false}'
  const { json } = tree(t, { 'web.yaml': helmRelease('web', values) })
  const shown = async (path) =>
    (await json(`explain --path ${path} .`)).releases[0].values.map((one) => one.path).sort()
  t.same(await shown('**.hostNetwork'), ['hostNetwork', 'pods'])
  t.same(await shown('ports[0].name'), ['ports'])
  t.same(await shown('ports[1]'), [])
})
