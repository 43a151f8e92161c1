// Saves the files of docs/cli.md, each named by its first line, runs its commands, and compares what they print.
import { readFileSync } from 'node:fs'
import t from 'tap'
import { packagePath } from '../../src/io/package-root.ts'
import { tree } from './tree.ts'

const page = readFileSync(packagePath('docs/cli.md'), 'utf8')
const files = [...page.matchAll(/^```yaml\n# (\S+)\n([^`]+)```/gm)].map(([, path, text]) => [
  path,
  `# ${path}\n${text}`,
])
const commands = [...page.matchAll(/^```console\n\$ valuesguard (.*)\n([^`]*)```/gm)]

t.test('every command of the page prints what the page shows', async (t) => {
  const { run } = tree(t, Object.fromEntries(files))
  t.same([...new Set(commands.map(([, args]) => args.split(' ')[0]))], ['check', 'render', 'explain', 'diff', 'test'])
  for (const [, args, output] of commands) {
    const { stdout, stderr } = await run(args)
    t.equal(stderr + stdout.replace(/(?<=valuesguard\.dev\/record: ).*/, '…'), output, args)
  }
})
