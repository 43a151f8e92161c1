import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { packagePath } from '../../src/io/package-root.ts'
import { MAIN, UNBUNDLED } from '../support/cli.ts'
import { configMap, denials, helmRelease, ours, policy, secret, stream, tree, valuesFrom } from './tree.ts'

const LOCK = { 'p.yaml': policy('lock: [host.network]\ndefaults: {replicas: 2}') }
const BAD = 'host:\n  network: true'

const k3s = (kind, spec) => `apiVersion: helm.cattle.io/v1\nkind: ${kind}\nmetadata: {name: cni}\nspec:\n  ${spec}\n`

t.test("the JSON report has the design's fields, and a finding points into a ConfigMap", async (t) => {
  const { json } = tree(t, { ...LOCK, 'web.yaml': helmRelease('web', valuesFrom('v')), 'v.yml': configMap('v', BAD) })
  const { status, releases, stderr } = await json('check -p p.yaml -n apps web.yaml v.yml')
  const message = releases[0].findings[0].message
  t.strictSame(releases, [
    {
      ...{ kind: 'HelmRelease', namespace: 'apps', name: 'web', chart: 'podinfo', allowed: false },
      values: { host: { network: true }, replicas: 2 },
      findings: [
        {
          rule: 'lock',
          severity: 'deny',
          policy: 'base',
          path: 'host.network',
          source: 'ConfigMap/v',
          message,
          file: 'v.yml',
          line: 7,
          help: 'docs/findings.md#lock',
        },
      ],
    },
  ])
  t.same([status, stderr], [1, ''])
})

t.test('a HelmChart and its HelmChartConfig are one release, and a finding points into valuesContent', async (t) => {
  const config = k3s('HelmChartConfig', 'valuesContent: |-\n    # ours\n    host:\n      network: true')
  const { json } = tree(t, { ...LOCK, 'in/a.yaml': config, 'in/b.yaml': k3s('HelmChart', 'chart: cilium') })
  const { releases } = await json('check -p p.yaml in')
  t.match(releases, [{ kind: 'HelmChart', chart: 'cilium' }])
  t.equal(releases.length, 1)
  t.same(denials(releases), ['in/a.yaml:8 host.network'])
})

t.test('one broken file is reported at its line and hides no finding', async (t) => {
  const { json } = tree(t, {
    ...LOCK,
    'in/a.yaml': helmRelease('a', 'values:\n  x: [1'),
    'in/b.yaml': helmRelease('b', 'values: {host: {network: true}}'),
    'in/c.yaml': helmRelease('c').replace('name: c', 'name: 7'),
  })
  const { status, releases, stderr } = await json('check -p p.yaml in missing.yaml')
  t.equal(status, 2)
  t.match(stderr, /^error: in\/a\.yaml:[78]: /m)
  t.match(stderr, /^error: in\/c\.yaml:1: metadata\.name is not a string/m)
  t.match(stderr, /^error: missing\.yaml: no such file/m)
  t.notMatch(stderr, /^\s+at /m)
  t.same(denials(releases), ['in/b.yaml:6 host.network'])
})

t.test('a path with no release cannot pass in silence', async (t) => {
  const { run } = tree(t, { 'web.yaml': helmRelease('web'), 'v.yaml': configMap('v', 'a: 1'), 'docs/a.md': '' })
  t.match(await run('check v.yaml'), { status: 2, stderr: /^error: v\.yaml: no release found/ })
  t.match(await run('check web.yaml docs'), { status: 2, stderr: /^error: docs: no release found/ })
  t.match(await run('check web.yaml v.yaml'), { status: 0, stderr: /^warning: v\.yaml: no release found/ })
})

t.test('a release with a slip in its kind or group is not passed over', async (t) => {
  const { run } = tree(t, {
    'web.yaml': helmRelease('web'),
    'kind.yaml': helmRelease('a').replace('HelmRelease', 'HELMRELEASE'),
    'group.yaml': helmRelease('b').replace('.toolkit', ''),
    'set.yaml': 'apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: set}',
  })
  const { status, stdout, stderr } = await run('check .')
  t.equal(status, 2)
  t.match(stderr, /^warning: group\.yaml:1: not judged.*\nerror: kind\.yaml:2: .*did you mean "HelmRelease"\?\n$/)
  t.match(stdout, '1 release: 1 admitted, 0 denied; 1 not judged; no policy or mirror applies; 1 error in the input')
})

t.test('a tree is walked past what is not a manifest', async (t) => {
  const { root, json } = tree(t, {
    'app/web.yaml': `\ufeff${helmRelease('web', 'values: {host: "${HOST}"}').replaceAll('\n', '\r\n')}`,
    'app/values.yaml': 'kind: DaemonSet\n',
    'playbook.yml': '- hosts: all\n  kind: x\n',
    'tsconfig.json': '{ // not JSON\n}',
    '.github/bad.yaml': helmRelease('hidden'),
    'node_modules/x/bad.yaml': helmRelease('vendored'),
    'chart/Chart.yaml': 'apiVersion: v2\nname: chart\n',
    'chart/templates/release.yaml': helmRelease('{{ .Release.Name }}'),
    'loose.yaml': `{{- if .Values.on }}\n${helmRelease('maybe')}{{- end }}\n`,
  })
  symlinkSync('..', join(root, 'app/loop'))
  symlinkSync('self', join(root, 'self'))
  const { status, releases, stderr } = await json('check . app/web.yaml')
  t.same(
    releases.map(({ name, values }) => [name, values]),
    [['web', { host: '${HOST}' }]],
  )
  t.equal(status, 0)
  t.same(stderr.trimEnd().split('\n'), [
    'warning: chart/templates/release.yaml: not judged: the HelmRelease that this template of a chart makes',
    'warning: loose.yaml: skipped: this is a template, not a manifest',
  ])
})

t.test('each definition of a release is judged with its nearest sources, and none is lost', async (t) => {
  const web = helmRelease('web', valuesFrom('v'))
  const overlay = ours('ValuesOverlay', 'o', 'release: {kind: HelmRelease, name: web}\nvalues: {extra: 1}')
  const { json } = tree(t, {
    'in/prod/web.yaml': web,
    'in/prod/v.yaml': configMap('v', 'env: prod'),
    'in/prod/overlay.yaml': overlay,
    'in/test/v.yaml': stream(configMap('v', 'env: first'), configMap('v', 'env: test')),
    'in/test/web.yaml': stream(web, helmRelease('web')),
  })
  const { releases, stderr } = await json('check in')
  t.same(
    releases.map(({ values }) => values),
    [{ env: 'prod', extra: 1 }, { env: 'test' }, {}],
  )
  t.match(stderr, 'in/test/v.yaml:1: ConfigMap/v is defined again at in/test/v.yaml:8')
  t.match(stderr, 'in/test/web.yaml:8: HelmRelease/web is also defined at in/test/web.yaml:1')
})

t.test('a stray overlay and a policy among the inputs get a warning, and a broken overlay an error', async (t) => {
  const overlay = (field) => ours('ValuesOverlay', 'o', `release: {kind: HelmRelease, name: other}\n${field}: {a: 1}`)
  const { run } = tree(t, { ...LOCK, 'web.yaml': helmRelease('web'), 'o.yaml': overlay('values') })
  const { status, stderr } = await run('check .')
  t.equal(status, 0)
  t.match(stderr, 'o.yaml:1: ValuesOverlay/o is not judged: HelmRelease default/other is not among the inputs')
  t.match(stderr, 'p.yaml:1: a ValuesPolicy counts only when -p names it')
  t.match(await run('check web.yaml -', { input: overlay('value') }), { status: 2, stderr: /<stdin>:6: .*"values"/ })
})

t.test('a SOPS Secret is an unreadable source, said once', async (t) => {
  const encrypted = `${secret('s', '').replace('|', 'ENC[AES256_GCM,data:x,type:str]')}sops: {version: 3.9.0}\n`
  const releases = ['a', 'b'].map((name) => helmRelease(name, valuesFrom('s', 'Secret')))
  const result = await tree(t, { ...LOCK, 'in/s.sops.yaml': encrypted, 'in/r.yaml': stream(...releases) }).json(
    'check -p p.yaml in',
  )
  t.equal(result.stderr, 'warning: in/s.sops.yaml:1: Secret/s is encrypted with SOPS, so its values are not seen\n')
  t.match(result.releases[0].findings, [{ rule: 'channel', message: /SOPS/ }])
})

t.test("--repo reads Argo CD's value files, and only inside the checkout", async (t) => {
  const app = (file) => `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web}
spec:
  destination: {name: in-cluster, namespace: apps}
  sources:
    - {repoURL: 'https://charts.example.com', chart: podinfo, helm: {valueFiles: ['$values/${file}']}}
    - {repoURL: 'git@git.example.com:acme/config.git', ref: values}
`
  const files = { 'config/web/10.yaml': 'a: 1\nb: 1', 'config/web/20.yaml': `b: 2\n${BAD}`, 'private.yaml': 'token: x' }
  const { root, json } = tree(t, { ...LOCK, ...files })
  symlinkSync('../private.yaml', join(root, 'config/link.yaml'))
  const check = (file, repo = '--repo https://git.example.com/acme/config=config ') =>
    json(`check -p p.yaml ${repo}-`, { input: app(file) })
  const { releases } = await check('web/*.yaml')
  t.match(releases, [{ part: 'spec.sources[0]', values: { a: 1, b: 2 } }])
  t.same(denials(releases), ['config/web/20.yaml:3 host.network'])
  t.match(await check('link.yaml'), { status: 2, stderr: /links out of the repository/ })
  t.match(await check('web/10.yaml', '--repo https://git.example.com/acme/typo=config '), {
    stderr: /nothing refers to the repository/,
    releases: [{ findings: [{ rule: 'channel' }] }],
  })
})

t.test('wrong usage exits 2, and help and the version 0', async (t) => {
  const { run } = tree(t, {})
  for (const args of ['check', 'check -o xml .', 'chekc .', 'check --repo nothing .']) {
    t.match(await run(args), { status: 2, stdout: /^$/, stderr: /^error: / }, args)
  }
  t.match(await run('check --help'), { status: 0, stdout: /Examples:/ })
  t.equal((await run('--version')).stdout.trim(), JSON.parse(readFileSync(packagePath('package.json'))).version)
})

t.test('a reader that leaves early gets no error, and the verdict stands', async (t) => {
  const { root } = tree(t, { ...LOCK, 'web.yaml': helmRelease('web', 'values: {host: {network: true}}') })
  const child = spawn(process.execPath, [MAIN, 'check', '-p', 'p.yaml', 'web.yaml'], { cwd: root, env: {} })
  child.stdout.destroy()
  const [stderr, [status]] = await Promise.all([child.stderr.toArray(), once(child, 'close')])
  t.same([stderr.join(''), status], ['', 1])
})

t.test('check loads no server or cluster library', async (t) => {
  const hooks = `import { writeSync } from 'node:fs'
    export const load = (url, context, next) => (writeSync(2, url + '\\n'), next(url, context))`
  const preload = `import { createRequire, register } from 'node:module'
    register('./hooks.mjs', import.meta.url)
    process.on('exit', () => console.error(Object.keys(createRequire(import.meta.url).cache).join('\\n')))`
  const { run } = tree(t, { ...LOCK, 'web.yaml': helmRelease('web'), 'hooks.mjs': hooks, 'preload.mjs': preload })
  const { status, stderr } = await run('check -p p.yaml web.yaml', {
    env: { NODE_OPTIONS: '--import=./preload.mjs' },
    main: UNBUNDLED,
  })
  t.equal(status, 0)
  t.match(stderr, /src\/engine\/index/, 'the list holds what was loaded')
  t.notMatch(
    stderr,
    /node_modules\/(fastify|@kubernetes|pino|prom-client|@peculiar|ajv|tar|yaml)|src\/(cluster|webhook|controller)\/|node:(https?|tls)$/m,
  )
})
