import t from 'tap'
import { needs } from '../support/tools.ts'
import { examplesIn, ours, tree } from './tree.ts'

t.setTimeout(120_000)

t.test('every command of docs/rendered.md prints what the page shows', needs('helm'), async (t) => {
  const { files, commands } = examplesIn('docs/rendered.md')
  const { run, json } = tree(t, files)
  t.equal(commands.length, 3)
  for (const { args, output } of commands) {
    const { stdout, stderr } = await run(args)
    t.equal(stderr + stdout, output, args)
  }
  const { releases } = await json('explain -p policies --charts charts apps')
  t.match(releases[0].findings.at(-1), { rule: 'rendered', object: 'Service/web', path: 'expose', line: 9 })
})

t.test('a policy test can expect an object', needs('helm'), async (t) => {
  const expecting = (object) => `{name: ${object}, expect: {allowed: false, findings: [{object: ${object}}]}}`
  const { run } = tree(t, {
    ...examplesIn('docs/rendered.md').files,
    'test.yaml': ours(
      'ValuesTest',
      't',
      `policies: [policies]\nrelease: {chart: web}\ncases: [${expecting('ClusterRole/web-reader')}, ${expecting('Service/web')}]`,
    ),
  })
  t.match(await run('test --charts charts test.yaml'), {
    status: 1,
    stdout: /"object":"ClusterRole\/web-reader"[^]*1 passed/,
  })
})
