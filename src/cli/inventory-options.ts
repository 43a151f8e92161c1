// The flags that `releases` and `history` share, spelt as kubectl spells them.
import { InvalidArgumentError, type Command } from 'commander'
import { outputOption } from './input-options.ts'

export interface InventoryOptions {
  namespace?: string
  allNamespaces?: boolean
  kubeconfig?: string
  context?: string
  output: 'text' | 'json'
}

export function addInventoryOptions(command: Command): Command {
  return command
    .option(
      '-n, --namespace <name>',
      "releases in this namespace, or owned from it (default: the context's)",
      namespaceName,
    )
    .option('-A, --all-namespaces', 'releases in every namespace')
    .option('--kubeconfig <file>', 'the kubeconfig to use (default: $KUBECONFIG, then ~/.kube/config)')
    .option('--context <name>', 'the context of the kubeconfig to use')
    .addOption(outputOption('text', 'json'))
}

function namespaceName(text: string): string {
  if (/^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/.test(text)) return text
  throw new InvalidArgumentError('No namespace can have this name.')
}
