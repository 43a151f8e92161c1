import { InvalidArgumentError, Option, type Command } from 'commander'
import type { InputOptions } from '../../check/input-options.ts'
import { InputError } from '../../io/input-error.ts'
import { addChartOptions, addSourceOptions, examples, PATHS, repeated, wholeNumberUpTo } from '../options.ts'

const DAY = 24 * 60 * 60 * 1000
const DEFAULT_DEPTH = 3
const DEFAULT_TERM = '30d'

interface Options extends InputOptions {
  depth?: number
  to?: string
  expires?: string
}

export function register(program: Command): void {
  addChartOptions(addSourceOptions(program.command('suggest')))
    .description('print starter policies that your releases meet or, with -p, the exceptions that they need')
    .argument('[path...]', `${PATHS} (default: the releases of the cluster that a flag names)`)
    .option('-p, --policies <path>', 'a file or folder of policies: print exceptions to them (repeatable)', repeated)
    .option('--kubeconfig <file>', 'read this cluster: its releases or, with a path, the objects that the files lack')
    .option('--context <name>', 'the same, for a context of the kubeconfig')
    .addOption(
      new Option('--depth <keys>', `the most keys in a path of allowOnly (default: ${DEFAULT_DEPTH})`)
        .argParser(wholeNumberUpTo(99))
        .conflicts('policies'),
    )
    .addOption(
      new Option('--to <folder>', 'write a file for each policy, and its tests under tests/').conflicts('policies'),
    )
    .option(
      '--expires <when>',
      `when the exceptions end: a date, or days from now (default: ${DEFAULT_TERM})`,
      parseExpiry,
    )
    .addHelpText(
      'after',
      examples(
        'valuesguard suggest clusters/production --to policies/',
        'valuesguard suggest --context production > starter.yaml',
        'valuesguard suggest -p policies/ --expires 90d clusters/production > exceptions.yaml',
      ),
    )
    .action(run)
}

async function run(paths: string[], { depth = DEFAULT_DEPTH, to, expires, ...options }: Options): Promise<void> {
  if (paths.length === 0 && options.kubeconfig === undefined && options.context === undefined)
    throw new InputError('name a file, a folder, or - for standard input; or a cluster, with --context or --kubeconfig')
  if (!options.policies && (expires ?? options.charts) !== undefined)
    throw new InputError('--expires and --charts are for exceptions, and need -p')
  const { exceptionsFor, startersFor } = await import('../../suggest/suggest.ts')
  const { printExceptions, printStarters } = await import('../output/suggestions.ts')
  process.exitCode = options.policies
    ? printExceptions(await exceptionsFor(paths, options), expires ?? parseExpiry(DEFAULT_TERM))
    : printStarters(await startersFor(paths, options, depth), to)
}

/** The start of that day, in UTC. */
function parseExpiry(text: string): string {
  const days = /^(\d{1,4})d$/.exec(text)?.[1]
  const time = days === undefined ? Date.parse(text) : Date.now() + Number(days) * DAY
  const day = Number.isNaN(time) ? '' : new Date(time).toISOString().slice(0, 10)
  if ((days !== undefined || day === text) && Date.parse(day) > Date.now()) return `${day}T00:00:00Z`
  throw new InvalidArgumentError('Use a date to come, as YYYY-MM-DD, or a number of days such as 90d.')
}
