import type { Command } from 'commander'
import type { ExplainOptions } from '../explain.ts'
import { addInputOptions, addLiveOptions, examples, outputOption, PATHS } from '../input-options.ts'

export function register(program: Command): void {
  addLiveOptions(addInputOptions(program.command('explain')))
    .description('show each effective value with the layer that it came from, and what it shadows')
    .argument('<path...>', PATHS)
    .option('--release <[namespace/]name>', 'only this release')
    .option('--path <path>', 'only the values at or under this path, written as in a policy')
    .addOption(outputOption('text', 'json'))
    .addHelpText(
      'after',
      examples(
        'valuesguard explain -p policies/ release.yaml',
        "valuesguard explain -p policies/ --release kube-system/cilium --path '**.image' clusters/production",
      ),
    )
    .action(async (paths: string[], options: ExplainOptions) => {
      process.exitCode = await (await import('../explain.ts')).explain(paths, options)
    })
}
