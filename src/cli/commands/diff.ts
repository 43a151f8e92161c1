import type { Command } from 'commander'
import { jsonText } from '../../base/text.ts'
import type { DiffOptions } from '../../check/changes.ts'
import { skippedIn } from '../../check/results.ts'
import { InputError } from '../../io/input-error.ts'
import { addChartOptions, addInputOptions, examples, outputOption, repeated } from '../options.ts'
import { exitStatus, paintFor, printDiagnostics } from '../output/terminal.ts'

export function register(program: Command): void {
  addChartOptions(addInputOptions(program.command('diff')))
    .description('show how effective values and verdicts change between two trees, or two sets of policies')
    .argument('<old>', 'a file or folder')
    .argument('[new]', 'a file or folder (default: the same, with --old-policies)')
    .option('--old-policies <path>', 'the policies of the old side, in place of -p (repeatable)', repeated)
    .option('--old-repo <url=dir>', 'the checkouts of the old side, in place of --repo (repeatable)', repeated)
    .addOption(outputOption('text', 'markdown', 'json'))
    .addHelpText(
      'after',
      examples(
        'valuesguard diff -p policies/ ../main/apps apps',
        'valuesguard diff -p policies/ -o markdown ../main/apps apps > comment.md',
        'valuesguard diff --old-policies ../main/policies -p policies/ apps',
      ),
    )
    .action(run)
}

async function run(
  oldPath: string,
  newPath: string | undefined,
  options: DiffOptions & { output: string },
): Promise<void> {
  if (newPath === undefined && !options.oldPolicies) throw new InputError('name two trees, or one with --old-policies')
  const { diffPaths } = await import('../../check/changes.ts')
  const { diffMarkdown, diffText } = await import('../output/diff.ts')
  const { results, changes } = await diffPaths(oldPath, newPath ?? oldPath, options)
  printDiagnostics(results.diagnostics)
  process.exitCode = exitStatus(results)
  // A release in an unreadable file would show as added or removed.
  if (process.exitCode === 2) return
  if (options.output === 'json') process.stdout.write(jsonText({ releases: changes, skipped: skippedIn(results) }))
  else
    process.stdout.write(
      (options.output === 'text' ? diffText : diffMarkdown)(changes, results, paintFor(process.stdout)),
    )
}
