import type { Command } from 'commander'
import { addInputOptions, examples, outputOption } from '../input-options.ts'
import type { TestOptions } from '../test.ts'

export function register(program: Command): void {
  addInputOptions(program.command('test'))
    .description('run the unit tests of policies')
    .argument('<path...>', 'ValuesTest files, or folders that hold them')
    .addOption(outputOption('text', 'junit'))
    .addHelpText('after', examples('valuesguard test policies/', 'valuesguard test -o junit policies/ > report.xml'))
    .action(async (paths: string[], options: TestOptions) => {
      process.exitCode = await (await import('../test.ts')).test(paths, options)
    })
}
