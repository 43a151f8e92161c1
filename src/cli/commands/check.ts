import type { Command } from 'commander'
import type { CheckOptions } from '../check.ts'
import { addInputOptions, addLiveOptions, examples, outputOption, PATHS, repeated } from '../input-options.ts'

export function register(program: Command): void {
  addLiveOptions(addInputOptions(program.command('check')))
    .description('say what admission would say about the releases in files')
    .argument('[path...]', PATHS)
    .addOption(outputOption('text', 'json', 'sarif', 'junit', 'github'))
    .option(
      '--chart <path>',
      "a chart's folder or archive: flag policy paths that it does not have (repeatable)",
      repeated,
    )
    .addHelpText(
      'after',
      examples(
        'valuesguard check -p policies/ clusters/production',
        'helm template ./platform | valuesguard check -p policies/ -',
        'valuesguard check -p policies/ -o sarif . > valuesguard.sarif',
        'valuesguard check -p policies/ --repo https://github.com/acme/config=. apps/',
        'valuesguard check --context production release.yaml',
        'valuesguard check -p policies/cilium.yaml --chart ./cilium',
      ),
    )
    .action(async (paths: string[], options: CheckOptions) => {
      process.exitCode = await (await import('../check.ts')).check(paths, options)
    })
}
