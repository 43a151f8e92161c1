import { InvalidArgumentError, type Command } from 'commander'
import { logLevelOption } from '../cluster-options.ts'
import { examples } from '../options.ts'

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
    .option('--helm-seconds <seconds>', 'how long one run of Helm may take', parseLimit, 30)
    .option('--job-seconds <seconds>', 'how long all the runs that learn one chart may take', parseLimit, 180)
    .addOption(logLevelOption())
    .addHelpText('after', examples('valuesguard renderer --socket /tmp/renderer.sock'))
    .action(run)
}

function parseLimit(text: string): number {
  if (/^[1-9]\d{0,3}$/.test(text)) return Number(text)
  throw new InvalidArgumentError('Use a whole number from 1 to 9999.')
}

async function run({ logLevel, ...flags }: RendererFlags): Promise<void> {
  const [{ createLogger }, { runRenderer }] = await Promise.all([
    import('../../io/log.ts'),
    import('../../charts/renderer/server.ts'),
  ])
  await runRenderer({ ...flags, log: createLogger(logLevel) })
}
