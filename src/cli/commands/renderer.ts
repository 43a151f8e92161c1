import type { Command } from 'commander'
import { logLevelOption } from '../cluster-options.ts'
import { examples, wholeNumberUpTo } from '../options.ts'

interface RendererFlags {
  socket: string
  helmSeconds: number
  jobSeconds: number
  logLevel: string
}

export function register(program: Command): void {
  program
    .command('renderer')
    .description('run Helm for the controller, in a process that holds no credentials')
    .requiredOption('--socket <path>', 'the Unix socket to listen on; give the same path to controller --renderer')
    .option('--helm-seconds <seconds>', 'how long one run of Helm may take', wholeNumberUpTo(9999), 30)
    .option(
      '--job-seconds <seconds>',
      'how long all the runs that learn one chart may take',
      wholeNumberUpTo(9999),
      180,
    )
    .addOption(logLevelOption())
    .addHelpText('after', examples('valuesguard renderer --socket /tmp/renderer.sock'))
    .action(run)
}

async function run({ logLevel, ...flags }: RendererFlags): Promise<void> {
  const [{ createLogger }, { runRenderer }] = await Promise.all([
    import('../../io/log.ts'),
    import('../../charts/renderer/server.ts'),
  ])
  await runRenderer({ ...flags, log: createLogger(logLevel) })
}
