import { once } from 'node:events'
import { chmodSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import t from 'tap'
import { startCli } from '../support/cli.ts'
import { eventually } from '../support/eventually.ts'
import { needs, tool } from '../support/tools.ts'
import { configMap, denials, helmRelease, indent, policy, secret, stream, tree, valuesFrom } from './tree.ts'

const KUSTOMIZE = needs('kustomize')
const LOCK = { 'p.yaml': policy('lock: [a, b, c, d, host.network]') }

const GENERATED = {
  'base/kustomization.yaml': `resources: [web.yaml]
configurations: [names.yaml]
configMapGenerator:
  - {name: v, files: [values.yaml=config/web.yaml]}
`,
  'base/names.yaml':
    'nameReference: [{kind: ConfigMap, fieldSpecs: [{kind: HelmRelease, path: spec/valuesFrom/name}]}]',
  'base/web.yaml': helmRelease('web', valuesFrom('v')),
  'base/config/web.yaml': '# The defaults.\nreplicas: 2\nhost:\n  network: true\n',
}

const flux = (name, spec) => `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: ${name}, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
${indent(spec, 2)}
`

t.test('a lock broken behind a configMapGenerator is reported at that file and line', KUSTOMIZE, async (t) => {
  const { json } = tree(t, {
    ...LOCK,
    ...GENERATED,
    'prod/kustomization.yaml': 'namespace: prod\nresources: [../base]',
  })
  const { releases } = await json('check -p p.yaml .')
  t.same(denials(releases), ['base/config/web.yaml:4 host.network'], 'once: the base is not built alone')
  t.match(releases, [{ namespace: 'prod', values: { replicas: 2 }, findings: [{ source: /^ConfigMap\/v-\w{10}$/ }] }])
})

t.test('a finding points at the patch that set the value', KUSTOMIZE, async (t) => {
  const { json } = tree(t, {
    ...LOCK,
    'base/kustomization.yaml': 'resources: [all.yaml]',
    'base/all.yaml': stream(helmRelease('web-2'), helmRelease('web', 'values:\n  a: 1\n  b: 1')),
    'prod/b.yaml': helmRelease('web', 'values:\n  b: 2'),
    'prod/kustomization.yaml': `resources: [../base]
namePrefix: prod-
patches:
  - path: b.yaml
  - target: {kind: HelmRelease, name: web}
    patch: |
      - op: add
        path: /spec/values/c
        value: 3
  - patch: |-
${indent(helmRelease('web', 'values:\n  d: 4'), 6)}`,
  })
  t.same(denials((await json('check -p p.yaml prod')).releases).sort(), [
    'base/all.yaml:14 a',
    'prod/b.yaml:7 b',
    'prod/kustomization.yaml:17 d',
    'prod/kustomization.yaml:9 c',
  ])
})

t.test('a folder that gives only its source a namespace is built in that one', KUSTOMIZE, async (t) => {
  const kustomization = GENERATED['base/kustomization.yaml'].replace('name: v,', 'name: v, namespace: system,')
  const { json } = tree(t, { ...GENERATED, 'base/kustomization.yaml': kustomization })
  t.match(await json('check base'), {
    stderr: /built in namespace system/,
    releases: [{ namespace: 'system', values: { replicas: 2 } }],
  })
  t.match(await json('check -n mine base'), {
    stderr: /^$/,
    releases: [{ namespace: 'mine', values: { replicas: 2 } }],
  })
})

t.test(
  'Flux Kustomizations are followed from the bootstrap, with namespaces, patches and variables',
  KUSTOMIZE,
  async (t) => {
    const cluster = (name) => ({
      [`clusters/${name}/flux-system/kustomization.yaml`]: 'resources: [sync.yaml]',
      [`clusters/${name}/flux-system/sync.yaml`]: flux('flux-system', `path: ./clusters/${name}`),
      [`clusters/${name}/apps.yaml`]: flux(
        'apps',
        `path: ./apps
targetNamespace: ${name}
patches:
  - target: {kind: HelmRelease}
    patch: |
      - {op: add, path: /spec/values/a, value: 1}
postBuild:
  substitute: {ENV: ${name}}
  substituteFrom: [{kind: ConfigMap, name: vars}, {kind: Secret, name: vars}]`,
      ),
      [`clusters/${name}/settings.yaml`]: flux('settings', `path: ./settings/${name}\ntargetNamespace: flux-system`),
      [`settings/${name}/vars.yaml`]: stream(
        configMap('vars', String(name.length)).replace('values.yaml', 'SIZE'),
        secret('vars', 'hunter2').replace('values.yaml', 'TOKEN'),
      ),
    })
    const values = 'values:\n  env: ${ENV}\n  size: ${SIZE}\n  zone: ${ZONE:=one}\n  token: ${TOKEN}\n  kept: $${ENV}'
    const { json } = tree(t, {
      ...LOCK,
      ...cluster('prod'),
      ...cluster('staging'),
      'apps/web/web.yaml': helmRelease('web', values),
    })
    const expected = (env) => [env, { a: 1, env, size: env.length, zone: 'one', token: '${TOKEN}', kept: '${ENV}' }]
    const all = await json('check -p p.yaml apps clusters settings')
    t.strictSame(
      all.releases.map(({ namespace, values }) => [namespace, values]),
      [expected('prod'), expected('staging')],
    )
    t.same(denials(all.releases), ['clusters/prod/apps.yaml:11 a', 'clusters/staging/apps.yaml:11 a'])
    t.equal(all.stderr, '')
    t.strictSame(
      (await json('check clusters/prod')).releases.map(({ namespace, values }) => [namespace, values]),
      [expected('prod')],
    )
  },
)

t.test('a Flux path that is elsewhere is said to be, until --repo names its checkout', KUSTOMIZE, async (t) => {
  const source = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {url: 'https://git.example.com/team'}
`
  const { json } = tree(t, {
    'fleet/team.yaml': stream(source, flux('team', 'path: ./')),
    'team/web.yaml': helmRelease('web'),
  })
  t.match(await json('check fleet'), { status: 0, stderr: /fleet\/team\.yaml:6: not followed/ })
  t.match(await json('check --repo https://git.example.com/team=team fleet'), {
    status: 0,
    releases: [{ name: 'web' }],
  })
})

t.test('faults are reported at their lines, and the other files are still judged', KUSTOMIZE, async (t) => {
  const { json } = tree(t, {
    ...LOCK,
    'in/a/kustomization.yaml': 'resources:\n- web.yaml\n- broken.yaml',
    'in/a/web.yaml': helmRelease('web', 'values: {a: 1}'),
    'in/a/broken.yaml': 'kind: X\n  bad: 1\n',
    'in/a/forgotten.yaml': helmRelease('forgotten'),
    'in/b/kustomization.yaml': 'resources:\n- gone.yaml',
    'in/c/kustomization.yaml': 'resource: []',
    'in/d/kustomization.yaml': 'resources: [../e]',
    'in/f/kustomization.yaml': 'secretGenerator: [{name: s, literals: [password=hunter2, oops]}]',
    'in/e/kustomization.yaml': 'resources: [../d]',
  })
  const { status, stderr, releases } = await json('check -p p.yaml in')
  t.same([status, denials(releases)], [2, ['in/a/web.yaml:6 a']])
  t.match(stderr, /^error: in\/a\/broken\.yaml:2: /m)
  t.match(stderr, /^warning: in\/a\/forgotten\.yaml:1: skipped/m)
  t.match(stderr, /^error: in\/b\/kustomization\.yaml:2: gone\.yaml does not exist/m)
  t.match(stderr, /^error: in\/c\/kustomization\.yaml: kustomize: .*unknown field "resource"/m)
  t.match(stderr, /^error: in\/d\/kustomization\.yaml: kustomize: .*cycle/m)
  t.match(stderr, /^error: in\/f\/kustomization\.yaml: .*a literal is not key=value$/m)
  t.notMatch(stderr, 'hunter2')
})

t.test('nothing that a kustomization says reaches the network or runs a plugin', KUSTOMIZE, async (t) => {
  const requests = []
  const server = createServer((request, response) => response.end(requests.push(request.url) && '')).listen(
    0,
    '127.0.0.1',
  )
  await once(server, 'listening')
  t.teardown(() => server.close())
  const url = `http://127.0.0.1:${server.address().port}`
  const { json } = tree(t, {
    'app/web.yaml': helmRelease('web'),
    'app/plugin.yaml': `apiVersion: x/v1
kind: X
metadata: {name: x, annotations: {config.kubernetes.io/function: 'exec: {path: ./run}'}}`,
    'app/builtin.yaml': `apiVersion: builtin\nkind: ConfigMapGenerator\nmetadata: {name: b}\nfiles: ['${url}/builtin']`,
    'app/kustomization.yaml': `resources: [web.yaml, '${url}/a.yaml', '${url}/repo.git//x']
Components: ['${url}/component']
patches: [{PATH: '${url}/patch'}]
openapi: {path: '${url}/openapi'}
configMapGenerator: [{name: c, files: ['key=${url}/file'], envs: ['${url}/env']}]
generators: [plugin.yaml, builtin.yaml]
helmCharts: [{name: x, repo: '${url}'}]`,
  })
  const { status, stderr, releases } = await json('check app')
  t.same([status, releases.length, requests], [0, 1, []])
  t.equal(stderr.match(/^warning: app\/kustomization\.yaml:\d: left out/gm).length, 10)
})

t.test('a file outside the repository is not read', KUSTOMIZE, async (t) => {
  const { root, run } = tree(t, {
    'private.txt': 'hunter2',
    'repo/.git/HEAD': '',
    'repo/app/kustomization.yaml': 'configMapGenerator: [{name: c, files: [link]}]',
  })
  symlinkSync('../../private.txt', join(root, 'repo/app/link'))
  t.match(await run('render repo'), { status: 2, stdout: /^$/, stderr: /link is outside the repository/ })
})

t.test('kubectl stands in for kustomize, and having neither is an error', needs('kubectl'), async (t) => {
  const { root, json } = tree(t, { ...GENERATED, 'bin/.keep': '' })
  const env = { PATH: join(root, 'bin') }
  t.match(await json('check base', { env }), { status: 2, stderr: /needs kustomize or kubectl/ })
  symlinkSync(tool('kubectl'), join(root, 'bin/kubectl'))
  t.match(await json('check base', { env }), { status: 0, releases: [{ values: { replicas: 2 } }] })
})

t.test('the copy of a repository is removed, however the command ends', async (t) => {
  // It goes on until the command is gone, as a slow build would.
  const slow = '#!/bin/sh\n: > "$STARTED"\nwhile echo "#"; do sleep 0.05; done\n'
  const { root } = tree(t, { ...LOCK, ...GENERATED, 'slow/kustomize': slow, 'quick/kustomize': '#!/bin/sh\nexit 1\n' })
  for (const signal of ['SIGINT', 'SIGTERM', undefined]) {
    const [TMPDIR, STARTED] = [join(root, `a "$b" ${signal}`), join(root, `started-${signal}`)]
    const bin = join(root, signal ? 'slow' : 'quick')
    mkdirSync(TMPDIR)
    chmodSync(join(bin, 'kustomize'), 0o755)
    const env = { TMPDIR, STARTED, PATH: `${bin}:${process.env.PATH}` }
    const command = startCli(['check', '-p', 'p.yaml', 'base'], { cwd: root, env })
    const copies = () => readdirSync(TMPDIR).filter((name) => name.startsWith('valuesguard-'))
    if (signal) {
      await command.until('the build runs', () => existsSync(STARTED))
      t.equal(copies().length, 1)
      t.same(await command.stop(signal), { status: null, stdout: '', stderr: '' }, `it dies of ${signal}`)
      await eventually('the copy is gone', () => copies().length === 0)
    } else {
      t.match(await command.exited, { status: 2, stderr: /kustomize: it failed/ })
      t.same(copies(), [])
    }
  }
})
