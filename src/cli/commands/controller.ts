import { InvalidArgumentError, type Command } from 'commander'
import { compactHeapOften } from '../../io/heap.ts'
import { addClusterOptions, DEFAULT_NAMESPACE, type ClusterOptions } from '../cluster-options.ts'
import { examples, wholeNumberUpTo } from '../options.ts'

interface ControllerFlags extends ClusterOptions {
  rate: number
  jobLogs?: boolean
  releaseRecords?: boolean
  reportPasses?: boolean
  renderer?: string
  chartOrigins?: string
  chartRefresh: number
  chartCredentials?: string
}

const EXAMPLES = examples(
  'valuesguard controller --kubeconfig dev.yaml',
  'valuesguard controller --host 0.0.0.0 --port 8080 --rate 0.5 --job-logs',
  'valuesguard controller --renderer /tmp/renderer.sock --chart-origins oci://registry.example.com',
  'valuesguard controller --name blue --watch-namespaces a,b --policy-selector team=blue',
)

const SLOWEST_RATE = 0.001

export function register(program: Command): void {
  const command = program.command('controller').description('keep stored releases in line with policy, and report')
  const port = { description: 'serve /healthz, /readyz and /metrics over HTTP (default: not served)' }
  addClusterOptions(command, port, DEFAULT_NAMESPACE)
    .option('--rate <number>', 'the most re-admissions a second; each is a Helm upgrade', parseRate, 2)
    .option('--job-logs', "put Helm's error line in an Event when a release's Helm job fails")
    .option('--release-records', "also judge what Helm has deployed, and report drift from a release's object")
    .option('--report-passes', 'also give a `pass` result for each policy that a release meets')
    .option('--renderer <socket>', 'the socket of `valuesguard renderer`, which learns charts (default: none)')
    .option('--chart-origins <a,b>', "the only origins to fetch charts from (default: that of the charts' controller)")
    .option('--chart-credentials <file>', 'logins and CAs for those origins')
    .option(
      '--chart-refresh <seconds>',
      'how often to ask a repository for a new version',
      wholeNumberUpTo(999_999),
      300,
    )
    .addHelpText('after', EXAMPLES)
    .hook('preAction', compactHeapOften)
    .action(run)
}

function parseRate(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) >= SLOWEST_RATE) return Number(text)
  throw new InvalidArgumentError(`Use a number from ${SLOWEST_RATE} up, such as 2 or 0.5.`)
}

async function run(flags: ControllerFlags): Promise<void> {
  const [{ createLogger }, { bundledProfiles, readPolicyFiles }, { ClusterClient }, { runController }] =
    await Promise.all([
      import('../../io/log.ts'),
      import('../../repo/policies.ts'),
      import('../../cluster/client.ts'),
      import('../../controller/run.ts'),
    ])
  const { fetchOptionsOf } = await import('../../controller/charts/fetching.ts')
  const charts = { ...fetchOptionsOf(flags), renderer: flags.renderer, refreshMs: flags.chartRefresh * 1000 }
  const files = readPolicyFiles(flags.policies ?? []).parsed
  const client = await ClusterClient.connect(flags)
  const given = flags.namespace ?? client.namespace
  await runController({
    ...flags,
    client,
    files,
    charts,
    bundledProfiles,
    log: createLogger(flags.logLevel),
    // A person's kubeconfig names the namespace that they work in, whose releases must not be left out.
    namespace: flags.namespace ?? DEFAULT_NAMESPACE,
    lease: given === undefined ? { namespace: DEFAULT_NAMESPACE, fallbackNamespace: 'default' } : { namespace: given },
    namespaces: flags.watchNamespaces,
    selector: flags.policySelector,
    jobLogs: flags.jobLogs ?? false,
  })
}
