import type { Command } from 'commander'
import { jsonText } from '../../base/text.ts'
import type { DiffOptions } from '../../check/changes.ts'
import { skippedIn } from '../../check/results.ts'
import { InputError } from '../../io/input-error.ts'
import { addChartOptions, addInputOptions, addLiveOptions, examples, outputOption, repeated } from '../options.ts'
import { exitStatus, paintFor, printDiagnostics } from '../output/terminal.ts'

export function register(program: Command): void {
  addLiveOptions(addChartOptions(addInputOptions(program.command('diff'))))
    .description('show how effective values and verdicts change between two trees, or two sets of policies')
    .argument('[old]', "a file or folder (default: the cluster's releases, with --kubeconfig or --context)")
    .argument('[new]', 'a file or folder (default: the same, with --old-policies or a cluster)')
    .option('--old-policies <path>', 'the policies of the old side, in place of -p (repeatable)', repeated)
    .option('--old-repo <url=dir>', 'the checkouts of the old side, in place of --repo (repeatable)', repeated)
    .addOption(outputOption('text', 'markdown', 'json'))
    .addHelpText(
      'after',
      examples(
        'valuesguard diff -p policies/ ../main/apps apps',
        'valuesguard diff -p policies/ -o markdown ../main/apps apps > comment.md',
        'valuesguard diff --old-policies ../main/policies -p policies/ apps',
        'valuesguard diff --context production -p policies/',
      ),
    )
    .action(run)
}

async function run(
  oldPath: string | undefined,
  newPath: string | undefined,
  options: DiffOptions & { output: string },
): Promise<void> {
  const paths = [oldPath, newPath].filter((path) => path !== undefined)
  const isLive = options.kubeconfig !== undefined || options.context !== undefined
  const isComparable = isLive ? (options.policies ?? options.oldPolicies) : oldPath && options.oldPolicies
  if (paths.length < 2 && !isComparable)
    throw new InputError('name two trees, or one with --old-policies, or a cluster with -p')
  const { diffPaths } = await import('../../check/changes.ts')
  const { diffMarkdown, diffText } = await import('../output/diff.ts')
  const { results, changes } = await diffPaths(paths, options)
  printDiagnostics(results.diagnostics)
  process.exitCode = exitStatus(results)
  if (!changes) return
  if (options.output === 'json') process.stdout.write(jsonText({ releases: changes, skipped: skippedIn(results) }))
  else
    process.stdout.write(
      (options.output === 'text' ? diffText : diffMarkdown)(changes, results, paintFor(process.stdout)),
    )
}
