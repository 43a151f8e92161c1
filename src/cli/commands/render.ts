import type { Command } from 'commander'
import { addInputOptions, addLiveOptions, examples, PATHS, type InputOptions } from '../input-options.ts'

export function register(program: Command): void {
  addLiveOptions(addInputOptions(program.command('render')))
    .description('print the objects in files, with releases as they would be stored')
    .argument('<path...>', PATHS)
    .addHelpText(
      'after',
      examples(
        'valuesguard render -p policies/ release.yaml',
        'valuesguard render -p mirror.yaml apps/ > air-gapped.yaml',
      ),
    )
    .action(async (paths: string[], options: InputOptions) => {
      process.exitCode = await (await import('../render.ts')).render(paths, options)
    })
}
