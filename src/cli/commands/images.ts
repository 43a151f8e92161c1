import type { Command } from 'commander'
import { addHelmOptions } from '../helm-options.ts'
import type { ImagesOptions } from '../images.ts'
import { addInputOptions, examples, outputOption, PATHS } from '../input-options.ts'

export function register(program: Command): void {
  addHelmOptions(addInputOptions(program.command('images')))
    .description('list what to copy to the mirror: a source and a mirror reference on each line')
    .argument('<path...>', PATHS)
    .option(
      '--charts <folder>',
      "a folder of the releases' charts, as folders or archives: render them for an exact list",
    )
    .addOption(outputOption('text', 'json'))
    .addHelpText(
      'after',
      examples(
        'valuesguard images -p policies/ --charts charts/ apps/',
        'valuesguard images -p policies/ --charts charts/ apps/ | while read -r from to; do crane copy "$from" "$to"; done',
      ) + '\nExit status: 1 if an image would stay outside the mirror, or if two would collide in it.',
    )
    .action(async (paths: string[], options: ImagesOptions) => {
      process.exitCode = await (await import('../images.ts')).images(paths, options)
    })
}
