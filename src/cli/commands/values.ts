import type { Command } from 'commander'
import { lines } from '../../base/text.ts'
import type { PlainOptions } from '../../check/plain-values.ts'
import { addChartOptions, addLiveOptions, examples, repeated } from '../options.ts'
import { exitStatus, paintFor, printDiagnostics, sayNotJudged } from '../output/terminal.ts'

export function register(program: Command): void {
  const command = program
    .command('values')
    .description('print the one file to give to helm -f: your values with the base, overlays and moved images')
    .argument('<name>', "the release's name")
    .requiredOption('--chart <chart>', 'the chart as Helm takes it; a folder or an archive is also learnt and rendered')
    .option('--chart-version <version>', "the chart's version, for a chart that is not on disk")
    .option('-n, --namespace <name>', "the release's namespace", 'default')
    .option('-f, --values <file>', 'your values, as for helm -f (repeatable)', repeated)
    .option('--set <path=value>', 'the same, as for helm --set (repeatable)', repeated)
    .option('-p, --policies <path>', 'a file or folder of policies, mirrors and overlays (repeatable)', repeated)
  addLiveOptions(addChartOptions(command))
    .addHelpText(
      'after',
      examples('valuesguard values web --chart ./web -n shop -f mine.yaml --context prod > all.yaml'),
    )
    .action(run)
}

async function run(name: string, options: PlainOptions): Promise<void> {
  const { plainValues } = await import('../../check/plain-values.ts')
  const { rewriteText } = await import('../../values/edit-text.ts')
  const { releaseRows } = await import('../output/text.ts')
  const { values, releases, diagnostics } = await plainValues(name, options)
  const results = { releases, diagnostics: diagnostics.all }
  printDiagnostics(diagnostics.all)
  const noteworthy = releases.filter(({ report }) => report.findings.length > 0)
  process.stderr.write(lines(noteworthy.flatMap((release) => releaseRows(release, paintFor(process.stderr)))))
  sayNotJudged(results)
  // An empty file would have Helm install the chart's defaults, so values that are refused are printed too.
  if (diagnostics.errors.length === 0) process.stdout.write(rewriteText('', values).text || '{}\n')
  process.exitCode = exitStatus(results)
}
