// The flags that `serve` and `controller` share.
import { InvalidArgumentError, Option, type Command } from 'commander'
import { OPTIONAL_ADAPTERS } from '../adapters/switches.ts'
import { keepHeapSmall } from '../io/heap.ts'
import { repeated } from './options.ts'

export interface ClusterOptions {
  kubeconfig?: string
  context?: string
  policies?: string[]
  name: string
  namespace?: string
  watchNamespaces?: string[]
  secretNamespaces?: string[]
  policySelector?: string
  adapters?: string[]
  logLevel: string
  host: string
  port?: number
}

/** Our namespace when neither `--namespace` nor a service account names one. */
export const DEFAULT_NAMESPACE = 'valuesguard'

export function addClusterOptions(
  command: Command,
  port: { description: string; default?: number },
  defaultNamespace: string,
): Command {
  return command
    .option('--kubeconfig <file>', "the cluster to use (default: KUBECONFIG, ~/.kube/config, or the pod's account)")
    .option('--context <name>', "the kubeconfig's context")
    .option(
      '-p, --policies <path>',
      'a file or folder of policies, read once; they replace cluster objects of the same name (repeatable)',
      repeated,
    )
    .option('--name <name>', "this installation's name", parseName, 'valuesguard')
    .option('--namespace <name>', `our own namespace (default: ${defaultNamespace})`, parseName)
    .option('--watch-namespaces <a,b>', 'the only namespaces to look after (default: all)', parseNames)
    .option('--secret-namespaces <a,b>', 'the only namespaces in which to read Secrets (default: all)', parseNames)
    .option('--policy-selector <selector>', 'use only the cluster-scoped policy objects with these labels')
    .option('--adapters <a,b>', `the optional adapters to switch on: ${OPTIONAL_ADAPTERS.join(', ')}`, parseAdapters)
    .addOption(logLevelOption())
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <number>', port.description, parsePort, port.default)
    .hook('preAction', keepHeapSmall)
}

export function logLevelOption(): Option {
  return new Option('--log-level <level>', 'the least important level to log')
    .choices(['debug', 'info', 'warn', 'error', 'silent'])
    .default('info')
}

export function parseName(text: string): string {
  if (/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text)) return text
  throw new InvalidArgumentError('Use up to 63 lower-case letters, digits and inner hyphens.')
}

function parseNames(text: string): string[] {
  return [...new Set(text.split(',').map((name) => parseName(name.trim())))]
}

function parseAdapters(text: string): string[] {
  const names = text.split(',').map((name) => name.trim())
  if (names.every((name) => OPTIONAL_ADAPTERS.includes(name))) return names
  throw new InvalidArgumentError(`The optional adapters are ${OPTIONAL_ADAPTERS.join(', ')}.`)
}

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text)
  throw new InvalidArgumentError('Use a number from 0 to 65535; 0 picks a free port.')
}
