import type { Command } from 'commander'
import type { DiffOptions } from '../diff.ts'
import { addInputOptions, examples, outputOption, repeated } from '../input-options.ts'

export function register(program: Command): void {
  addInputOptions(program.command('diff'))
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
    .action(async (oldPath: string, newPath: string | undefined, options: DiffOptions) => {
      process.exitCode = await (await import('../diff.ts')).diff(oldPath, newPath, options)
    })
}
