import { InvalidArgumentError, Option, type Command } from 'commander'
import { InputError } from '../../io/input-error.ts'
import { addClusterOptions, DEFAULT_NAMESPACE, type ClusterOptions } from '../cluster-options.ts'
import { examples } from '../options.ts'

interface ServeFlags extends ClusterOptions {
  port: number
  standalone?: boolean
  tlsCert?: string
  tlsKey?: string
  manageCertificates?: boolean
  drainSeconds: number
  releaseGate?: boolean
  releaseGateFailsClosed?: boolean
}

const EXAMPLES = examples(
  'valuesguard serve --standalone -p policies/examples',
  'valuesguard serve --host 0.0.0.0 --manage-certificates',
  'valuesguard serve --kubeconfig dev.yaml --tls-cert tls.crt --tls-key tls.key',
)

const NEED_A_CLUSTER = [
  'kubeconfig',
  'context',
  'watchNamespaces',
  'secretNamespaces',
  'policySelector',
  'manageCertificates',
]

export function register(program: Command): void {
  const command = program.command('serve').description('run the admission webhook')
  addClusterOptions(
    command,
    { description: 'the port for HTTPS', default: 8443 },
    `the pod's, else ${DEFAULT_NAMESPACE}`,
  )
    .addOption(new Option('--standalone', 'use the policy files alone, and touch no cluster').conflicts(NEED_A_CLUSTER))
    .option('--tls-cert <file>', 'the certificate in PEM, reloaded when it changes (default: a throwaway one)')
    .option('--tls-key <file>', "the certificate's key in PEM")
    .addOption(
      new Option(
        '--manage-certificates',
        'keep a certificate in the Secret NAME-tls, and its CA in caBundle',
      ).conflicts(['tlsCert', 'tlsKey']),
    )
    .option('--release-gate', "also judge Helm's release records, before Helm applies anything")
    .addOption(
      new Option(
        '--release-gate-fails-closed',
        "leave a record that cannot be judged to the entry's failurePolicy (default: admit it, with a warning)",
      ).implies({ releaseGate: true }),
    )
    .option('--drain-seconds <seconds>', 'how long to go on answering after SIGTERM', parseSeconds, 5)
    .addHelpText('after', EXAMPLES)
    .action(run)
}

function parseSeconds(text: string): number {
  if (/^\d{1,4}(\.\d+)?$/.test(text)) return Number(text)
  throw new InvalidArgumentError('Use a number of seconds, such as 5.')
}

async function run(flags: ServeFlags): Promise<void> {
  const { tlsCert: cert, tlsKey: key } = flags
  if ((cert === undefined) !== (key === undefined)) throw new InputError('--tls-cert and --tls-key go together.')
  const [{ createLogger }, { readPolicyFiles }, { ClusterClient }, { serve }] = await Promise.all([
    import('../../io/log.ts'),
    import('../../repo/policies.ts'),
    import('../../cluster/client.ts'),
    import('../../webhook/serve.ts'),
  ])
  const files = readPolicyFiles(flags.policies ?? []).parsed
  const client = flags.standalone ? undefined : await ClusterClient.connect(flags)
  const generated = flags.manageCertificates ? 'managed' : 'throwaway'
  await serve({
    ...flags,
    client,
    files,
    log: createLogger(flags.logLevel),
    namespace: flags.namespace ?? client?.namespace ?? DEFAULT_NAMESPACE,
    tls: cert !== undefined && key !== undefined ? { cert, key } : generated,
  })
}
