import t from 'tap'
import { parseAllDocuments } from 'yaml'
import { needs } from '../support/tools.ts'
import { configMap, helmRelease, ours, policy, stream, tree } from './tree.ts'

const read = (text, version = '1.1') => parseAllDocuments(text, { version, intAsBigInt: true }).map((doc) => doc.toJS())
const ENFORCED = { word: 'yes', octal: '0755', time: '1:30', float: '1e3', day: '2027-01-01', lines: 'a\nb\n' }
const POLICY = { 'p.yaml': policy(`enforce: {ours: ${JSON.stringify(ENFORCED)}}\nlock: [locked]`) }

t.test('objects come out in order, with comments and 64-bit integers, and the same a second time', async (t) => {
  const other = '# Untouched.\napiVersion: v1\nkind:   Service\nmetadata: {name: web}\nspec: {mode: 0755}\n'
  const web = helmRelease(
    'web',
    'values:\n  # Why.\n  id: 9007199254740993 # exact\n  list: [1, {big: 9007199254740995}]',
  )
  const { run } = tree(t, { ...POLICY, 'in.yaml': stream(other, web, configMap('v', 'a: 1')) })
  const { status, stdout } = await run('render -p p.yaml in.yaml')
  t.equal(status, 0)
  t.ok(stdout.startsWith(`---\n${other}---\n`))
  t.match(stdout, '    # Why.\n    id: 9007199254740993 # exact\n    list: [1, {big: 9007199254740995}]\n')
  for (const version of ['1.1', '1.2']) t.strictSame(read(stdout, version)[1].spec.values.ours, ENFORCED, version)
  t.same(
    read(stdout).map(({ kind, metadata }) => [kind, metadata.namespace]),
    [
      ['Service', undefined],
      ['HelmRelease', undefined],
      ['ConfigMap', undefined],
    ],
  )
  t.equal((await run('render -p p.yaml -', { input: stdout })).stdout, stdout)
})

t.test('a JSON List becomes a YAML stream of its items', async (t) => {
  const [web] = read(helmRelease('web', 'values: {id: ID, on2: "on", text: "a\\nb"}'))
  const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { generateName: 'once-' } }
  const input = JSON.stringify({ kind: 'List', items: [web, job] }, null, 2).replace('"ID"', '9007199254740993')
  const { run } = tree(t, POLICY)
  const { stdout } = await run('render -p p.yaml -', { input })
  t.strictSame(read(stdout)[0].spec.values, { id: 9007199254740993n, on2: 'on', text: 'a\nb', ours: ENFORCED })
  t.strictSame(read(stdout)[1], job)
  t.match(stdout, /^---\napiVersion: helm/)
  t.equal((await run('render -p p.yaml -', { input: stdout })).stdout, stdout)
})

t.test('an edit through an anchor leaves its aliases as they were', async (t) => {
  const input = helmRelease('web', 'values:\n  ours: &shared {a: x}\n  theirs: *shared')
  const { stdout } = await tree(t, POLICY).run('render -p p.yaml -', { input })
  t.strictSame(read(stdout)[0].spec.values, { ours: { a: 'x', ...ENFORCED }, theirs: { a: 'x' } })
})

t.test('a denial exits 1 and says why, and a broken input prints nothing', async (t) => {
  const { run } = tree(t, { ...POLICY, 'web.yaml': helmRelease('web', 'values: {locked: 1}') })
  t.match(await run('render -p p.yaml web.yaml'), {
    status: 1,
    stdout: /kind: HelmRelease/,
    stderr: /deny: web\.yaml:6: .*locked/,
  })
  t.match(await run('render -p p.yaml web.yaml -', { input: 'a: [' }), {
    status: 2,
    stdout: /^$/,
    stderr: /web\.yaml:6/,
  })
})

t.test('a chart source moves to the mirror', async (t) => {
  const source =
    'apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: web}\nspec:\n  url: oci://ghcr.io/acme/web # chart\n'
  const mirror = ours('RegistryMirror', 'm', 'charts: true\nmirrors: [{from: ghcr.io, to: mirror.example.com/ghcr}]')
  const { status, stdout } = await tree(t, { 'm.yaml': mirror }).run('render -p m.yaml -', { input: source })
  t.equal(status, 0)
  t.match(stdout, '  url: oci://mirror.example.com/ghcr/acme/web # chart\n')
})

t.test('a kustomization comes out as it builds, with no mark of ours', needs('kustomize'), async (t) => {
  const files = {
    'app/kustomization.yaml': 'namespace: prod\nresources: [v.yaml]',
    'app/v.yaml': configMap('v', 'a: 1'),
  }
  t.strictSame(read((await tree(t, files).run('render app')).stdout), [
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'v', namespace: 'prod' },
      data: { 'values.yaml': 'a: 1\n' },
    },
  ])
})
