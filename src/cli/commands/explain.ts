import type { Command } from 'commander'
import type { ExplainOptions } from '../../check/explain.ts'
import { InputError } from '../../io/input-error.ts'
import { addChartOptions, addInputOptions, addLiveOptions, examples, outputOption, PATHS } from '../options.ts'
import { exitStatus, paintFor, printDiagnostics, sayNotJudged } from '../output/terminal.ts'

export function register(program: Command): void {
  addLiveOptions(addChartOptions(addInputOptions(program.command('explain'))))
    .description('show each effective value with the layer that it came from, and what it shadows')
    .argument('[path...]', PATHS)
    .option(
      '--release <[namespace/]name>',
      'only this release, with what its team may set; with no path, as the cluster holds it',
    )
    .option('--path <path>', 'only the values at or under this path, written as in a policy')
    .addOption(outputOption('text', 'json'))
    .addHelpText(
      'after',
      examples(
        'valuesguard explain -p policies/ release.yaml',
        'valuesguard explain --release shop/web --context production',
        "valuesguard explain -p policies/ --release kube-system/cilium --path '**.image' clusters/production",
      ),
    )
    .action(run)
}

async function run(paths: string[], options: ExplainOptions & { output: 'text' | 'json' }): Promise<void> {
  if (paths.length === 0 && !options.release)
    throw new InputError('name a file, a folder, or a --release in the cluster')
  const { explainPaths } = await import('../../check/explain.ts')
  const { explainedJson, explainedText } = await import('../output/explain.ts')
  const results = await explainPaths(paths, options)
  printDiagnostics(results.diagnostics)
  const format = options.output === 'json' ? explainedJson : explainedText
  process.stdout.write(format(results.explained, options, paintFor(process.stdout)))
  sayNotJudged(results)
  process.exitCode = exitStatus(results)
}
