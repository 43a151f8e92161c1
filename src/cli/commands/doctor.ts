import type { Command } from 'commander'
import type { DoctorOptions } from '../../doctor/doctor.ts'
import { parseName } from '../cluster-options.ts'
import { addKubeconfigOptions, examples, outputOption, repeated, wholeNumberUpTo } from '../options.ts'

export function register(program: Command): void {
  addKubeconfigOptions(program.command('doctor'))
    .description('check an installation end to end, and say how to mend each fault')
    .option('--name <name>', 'the only installation to check (default: all)', parseName)
    .option('--allow-bypass <namespace>', 'a namespace that is meant to be exempt (repeatable)', repeated)
    .option('--timeout <seconds>', 'the deadline of each check', wholeNumberUpTo(999), 30)
    .addOption(outputOption('text', 'json'))
    .addHelpText(
      'after',
      examples('valuesguard doctor', 'valuesguard doctor --context production -o json') +
        '\nExit status: 0 healthy, 1 a fault or something that could not be checked, 2 no kubeconfig or wrong usage.',
    )
    .action(run)
}

async function run(options: DoctorOptions & { output: string }): Promise<void> {
  const { diagnose } = await import('../../doctor/doctor.ts')
  const { printDiagnosis } = await import('../output/doctor.ts')
  const diagnosis = await diagnose(options)
  printDiagnosis(diagnosis, options.output)
  process.exitCode = diagnosis.healthy ? 0 : 1
}
