import type { Command } from 'commander'
import type { InputOptions } from '../../check/input-options.ts'
import type { Results } from '../../check/results.ts'
import { InputError } from '../../io/input-error.ts'
import {
  addChartOptions,
  addInputOptions,
  addLiveOptions,
  examples,
  outputOption,
  PATHS,
  repeated,
} from '../options.ts'
import { exitStatus, paintFor, printDiagnostics } from '../output/terminal.ts'

interface CheckOptions extends InputOptions {
  output: 'text' | 'json' | 'sarif' | 'junit' | 'github'
  chart?: string[]
  strict?: boolean
}

export function register(program: Command): void {
  addLiveOptions(addChartOptions(addInputOptions(program.command('check'))))
    .description('say what admission would say about the releases in files')
    .argument('[path...]', PATHS)
    .addOption(outputOption('text', 'json', 'sarif', 'junit', 'github'))
    .option(
      '--chart <path>',
      "a chart's folder or archive: flag policy paths that it does not have (repeatable)",
      repeated,
    )
    .option(
      '--base <path>',
      'the same files as they are deployed: judge each change as an update (repeatable)',
      repeated,
    )
    .option('--base-repo <url=dir>', 'like --repo, for the base (repeatable)', repeated)
    .option('--strict', 'exit 1 when anything was not judged')
    .addHelpText(
      'after',
      examples(
        'valuesguard check -p policies/ clusters/production',
        'valuesguard check -p policies/ --strict --base ../main/clusters clusters',
        'valuesguard check -p policies/ --charts charts/ clusters/production',
        'helm template ./platform | valuesguard check -p policies/ -',
        'valuesguard check -p policies/ -o sarif . > valuesguard.sarif',
        'valuesguard check -p policies/ --repo https://github.com/acme/config=. apps/',
        'valuesguard check --context production release.yaml',
        'valuesguard check -p policies/cilium.yaml --chart ./cilium',
      ),
    )
    .action(run)
}

async function run(paths: string[], { chart, output, strict, ...options }: CheckOptions): Promise<void> {
  if (paths.length === 0 && !chart) throw new InputError('name a file, a folder, or - for standard input')
  if (options.baseRepo && !options.base) throw new InputError('--base-repo needs --base')
  if (options.base?.includes('-') && [...paths, ...(options.policies ?? [])].includes('-')) {
    throw new InputError('standard input can be read only once')
  }
  const { reviewPaths } = await import('../../check/review-paths.ts')
  const reviewed = await reviewPaths(paths, options)
  if (!options.base) (await import('../../check/transition-rules.ts')).noteTransitionRules(reviewed)
  const { releases, diagnostics, policyFiles } = reviewed
  const flagged =
    chart && (await (await import('../../check/unknown-paths.ts')).flagUnknownPaths(chart, policyFiles, diagnostics))
  const results = { releases, diagnostics: diagnostics.all }
  printDiagnostics(results.diagnostics)
  process.stdout.write(await format(results, output))
  if (paths.length === 0 && output === 'text' && results.diagnostics.length === 0) {
    process.stdout.write('Every path of the policies is in the chart.\n')
  }
  // With no release to judge, the chart is the whole question.
  process.exitCode = exitStatus(results, strict) || (flagged && paths.length === 0 ? 1 : 0)
}

async function format(results: Results, output: CheckOptions['output']): Promise<string> {
  if (output === 'text') return (await import('../output/text.ts')).asText(results, paintFor(process.stdout))
  const { asJson, asSarif, asJunitReport, asGithub } = await import('../output/ci.ts')
  return { json: asJson, sarif: asSarif, junit: asJunitReport, github: asGithub }[output](results)
}
