// Saves the files of docs/cli.md, each named by its first line, runs its commands, and compares what they print.
import t from 'tap'
import { examplesIn, tree } from './tree.ts'

const { files, commands } = examplesIn('docs/cli.md')

t.test('every command of the page prints what the page shows', async (t) => {
  const { run } = tree(t, files)
  t.same([...new Set(commands.map(({ args }) => args.split(' ')[0]))], ['check', 'render', 'explain', 'diff', 'test'])
  for (const { args, output } of commands) {
    const { stdout, stderr } = await run(args)
    t.equal(stderr + stdout.replace(/(?<=valuesguard\.dev\/record: ).*/, '…'), output, args)
  }
})
