import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { helmRelease, policy, stream, tree } from '../cli/tree.ts'
import { needs } from '../support/tools.ts'

const APPS = stream(
  helmRelease('one', 'values: {logLevel: info, podLabels: {a.b/c: "on"}, host: 1}'),
  helmRelease('two', 'values: {logLevel: info, podLabels: {a.b/c: "on"}}'),
)

t.test('what it prints can be given to check and to test as it is', async (t) => {
  const { run, write } = tree(t, { 'apps.yaml': `\ufeff${APPS.replaceAll('\n', '\r\n')}` })
  const { status, stdout, stderr } = await run('suggest apps.yaml')
  t.same([status, stderr], [0, '2 releases: 1 starter policy\n'])
  write('audit.yaml', stdout)
  write('deny.yaml', stdout.replace('action: Audit', 'action: Deny'))
  const [tested, checked] = await Promise.all([run('test audit.yaml'), run('check --strict -p deny.yaml apps.yaml')])
  t.match(tested, { status: 0, stdout: /3 cases: 3 passed/, stderr: /^$/ })
  t.match(checked, { status: 0, stdout: /2 releases: 2 admitted, 0 denied\n$/, stderr: /^$/ })
})

t.test('its exceptions expire, and an exit status of 1 says that some violation stays', async (t) => {
  const sealed = policy('sealed: true\nlock: [logLevel]', 'sealed')
  const { run } = tree(t, { 'apps.yaml': APPS, 'p.yaml': stream(policy('lock: [host]'), sealed) })
  const { status, stdout, stderr } = await run('suggest -p p.yaml --expires 2999-03-01 apps.yaml')
  t.equal(status, 1)
  t.match(stdout, /name: base-default-one\n[^]*expires: "2999-03-01T00:00:00Z"/)
  t.match(stderr, /2 releases: 1 exception; 2 violations that no exception can free\n$/)
})

t.test('an exception to a rendered rule names the object', needs('helm'), async (t) => {
  const { run } = tree(t, {
    'app.yaml': helmRelease('one'),
    'p.yaml': policy('rendered: {denyKinds: [Service]}'),
    'charts/podinfo/Chart.yaml': '{apiVersion: v2, name: podinfo, version: 1.0.0}',
    'charts/podinfo/templates/service.yaml': 'apiVersion: v1\nkind: Service\nmetadata: {name: web}\n',
  })
  t.match(await run('suggest -p p.yaml --charts charts app.yaml'), {
    status: 0,
    stdout: /\}\n {2}objects:\n {4}- Service\/web\n {2}expires/,
  })
})

t.test('it overwrites nothing, and says what it cannot read', async (t) => {
  const { run, root } = tree(t, { 'apps.yaml': APPS, 'bad.yaml': 'a: [', 'out/podinfo-starter.yaml': 'mine' })
  const refusals = {
    'apps.yaml --to out': /out\/podinfo-starter.yaml: exists already/,
    'bad.yaml': /^error: bad.yaml:\d/,
    '-p p.yaml --expires 2999-02-30 apps.yaml': /Use a date to come/,
    '--depth 2': /name a file/,
  }
  for (const [args, stderr] of Object.entries(refusals))
    t.match(await run(`suggest ${args}`), { status: 2, stdout: /^$/, stderr }, args)
  t.match(await run('suggest apps.yaml bad.yaml'), { status: 2, stdout: /^# 2 releases: 1 starter policy; 1 error in/ })
  t.same(readdirSync(join(root, 'out')), ['podinfo-starter.yaml'])
})
