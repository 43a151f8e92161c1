import type { Command } from 'commander'
import { jsonText, lines, printable } from '../../base/text.ts'
import type { ImageListOptions } from '../../mirror/image-list.ts'
import { addChartOptions, addInputOptions, examples, outputOption, PATHS } from '../options.ts'
import { printDiagnostics, sayNotJudged } from '../output/terminal.ts'

export function register(program: Command): void {
  addChartOptions(addInputOptions(program.command('images')))
    .description('list what to copy to the mirror: a source and a mirror reference on each line')
    .argument('<path...>', PATHS)
    .addOption(outputOption('text', 'json'))
    .addHelpText(
      'after',
      examples(
        'valuesguard images -p policies/ --charts charts/ apps/',
        'valuesguard images -p policies/ --charts charts/ apps/ | while read -r from to; do crane copy "$from" "$to"; done',
      ) + '\nExit status: 1 if an image would stay outside the mirror, or if two would collide in it.',
    )
    .action(run)
}

async function run(paths: string[], options: ImageListOptions & { output: 'text' | 'json' }): Promise<void> {
  const { listImages } = await import('../../mirror/image-list.ts')
  const { imageTransfers } = await import('../../mirror/transfers.ts')
  const { diagnostics, problems, releases, ...list } = await listImages(paths, options)
  printDiagnostics([...diagnostics.all, ...problems.all])
  sayNotJudged({ releases, diagnostics: diagnostics.all })
  const rows = imageTransfers(list.images).map(({ from, to }) => `${from} ${to}`)
  process.stdout.write(options.output === 'json' ? jsonText(list) : lines(rows.map(printable)))
  process.exitCode = diagnostics.errors.length > 0 ? 2 : Number(problems.errors.length > 0)
}
