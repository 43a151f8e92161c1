import { InvalidArgumentError, type Command } from 'commander'
import type { DoctorOptions } from '../../doctor/doctor.ts'
import { parseName } from '../cluster-options.ts'
import { examples, outputOption, repeated } from '../options.ts'

export function register(program: Command): void {
  program
    .command('doctor')
    .description('check an installation end to end, and say how to mend each fault')
    .option('--kubeconfig <file>', 'the kubeconfig to use (default: $KUBECONFIG, then ~/.kube/config)')
    .option('--context <name>', 'the context of the kubeconfig to use')
    .option('--name <name>', 'the only installation to check (default: all)', parseName)
    .option('--allow-bypass <namespace>', 'a namespace that is meant to be exempt (repeatable)', repeated)
    .option('--timeout <seconds>', 'the deadline of each check', parseTimeout, 30)
    .addOption(outputOption('text', 'json'))
    .addHelpText(
      'after',
      examples('valuesguard doctor', 'valuesguard doctor --context production -o json') +
        '\nExit status: 0 healthy, 1 a fault or something that could not be checked, 2 no kubeconfig or wrong usage.',
    )
    .action(run)
}

function parseTimeout(text: string): number {
  if (/^[1-9]\d{0,2}$/.test(text)) return Number(text)
  throw new InvalidArgumentError('Use a whole number of seconds from 1 to 999.')
}

async function run(options: DoctorOptions & { output: string }): Promise<void> {
  const { diagnose } = await import('../../doctor/doctor.ts')
  const { printDiagnosis } = await import('../output/doctor.ts')
  const diagnosis = await diagnose(options)
  printDiagnosis(diagnosis, options.output)
  process.exitCode = diagnosis.healthy ? 0 : 1
}
