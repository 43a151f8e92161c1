// Saves the files of a page, each named by its first line, runs its commands, and compares what they print.
import t from 'tap'
import { examplesIn, tree } from './tree.ts'

const PAGES = { 'docs/cli.md': ['check', 'render', 'explain', 'diff'], 'docs/testing.md': ['test'] }

for (const [page, shown] of Object.entries(PAGES)) {
  t.test(`every command of ${page} prints what the page shows`, async (t) => {
    const { files, commands } = examplesIn(page)
    const { run } = tree(t, files)
    t.same([...new Set(commands.map(({ args }) => args.split(' ')[0]))], shown)
    for (const { args, output } of commands) {
      const { stdout, stderr } = await run(args)
      t.equal(stderr + stdout.replace(/(?<=valuesguard\.dev\/record: ).*/, '…'), output, args)
    }
  })
}
