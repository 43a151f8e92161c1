import type { Command } from 'commander'
import { join } from 'node:path'
import { groupBy } from '../../base/group-by.ts'
import { count, lines, printable } from '../../base/text.ts'
import type { PullOptions } from '../../check/pull.ts'
import { addSourceOptions, examples, PATHS } from '../options.ts'
import { printDiagnostics } from '../output/terminal.ts'

export function register(program: Command): void {
  addSourceOptions(program.command('pull'))
    .description("fetch every release's chart into a folder, for --charts")
    .argument('<path...>', PATHS)
    .requiredOption('--to <folder>', 'where to keep the archives; a second run fetches only what is missing or new')
    .option('--chart-origins <list>', 'call only these origins, comma-separated (default: any that the files name)')
    .option('--chart-credentials <file>', 'logins and CAs by origin')
    .addHelpText(
      'after',
      examples('valuesguard pull apps/ --to charts/') + '\nExit status: 1 if a chart could not be fetched.',
    )
    .action(run)
}

async function run(paths: string[], options: PullOptions): Promise<void> {
  const { pullCharts } = await import('../../check/pull.ts')
  const { charts, diagnostics, problems } = await pullCharts(paths, options)
  printDiagnostics([...diagnostics.all, ...problems.all])
  const files = [...groupBy(charts, ({ file }) => join(options.to, file))]
  const fetched = files.filter(([, same]) => same.some((chart) => chart.fetched)).map(([file]) => file)
  const missing = problems.all.length > 0 ? `, ${count(problems.all.length, 'release')} without a chart` : ''
  const summary = `${count(fetched.length, 'chart')} fetched, ${files.length - fetched.length} already there${missing}`
  process.stdout.write(lines([...fetched.map(printable), summary]))
  process.exitCode = diagnostics.errors.length > 0 ? 2 : Number(problems.errors.length > 0)
}
