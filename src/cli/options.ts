// The flags that several commands share.
import { InvalidArgumentError, Option, type Command } from 'commander'

export const PATHS = 'files, folders, or - for standard input'

export function repeated(value: string, values: string[] = []): string[] {
  return [...values, value]
}

export function addInputOptions(command: Command): Command {
  const description = 'a file or folder of policies, mirrors, exceptions or profiles (repeatable)'
  return addSourceOptions(command.option('-p, --policies <path>', description, repeated))
}

export function addSourceOptions(command: Command): Command {
  return command
    .option('-n, --namespace <name>', 'the namespace of objects that name none (default: "default")')
    .option(
      '--repo <url=dir>',
      'a checkout of a Git repository, for the value files and paths that objects name in it (repeatable)',
      repeated,
    )
}

export function addLiveOptions(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'take policies, and objects that the inputs lack, from this cluster')
    .option('--context <name>', 'the same, for a context of the kubeconfig')
}

/** The first format is the default. */
export function outputOption(...formats: string[]): Option {
  return new Option('-o, --output <format>', 'the format of the report').choices(formats).default(formats[0])
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}\n`).join('')}`
}

export function addHelmOptions(command: Command): Command {
  return command
    .option('--kube-version <version>', "the Kubernetes version to render for (default: Helm's)")
    .option('--api-versions <group/version>', 'an API that the chart may take for installed (repeatable)', repeated)
}

export function addChartOptions(command: Command): Command {
  return addHelmOptions(
    command.option('--charts <folder>', "a folder of the releases' charts, as pull fills it: learn and render them"),
  )
}

/** Spelt as kubectl spells them. */
export function addInventoryOptions(command: Command): Command {
  command
    .option(
      '-n, --namespace <name>',
      "releases in this namespace, or owned from it (default: the context's)",
      namespaceName,
    )
    .option('-A, --all-namespaces', 'releases in every namespace')
  return addKubeconfigOptions(command).addOption(outputOption('text', 'json'))
}

export function addKubeconfigOptions(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'the kubeconfig to use (default: $KUBECONFIG, then ~/.kube/config)')
    .option('--context <name>', 'the context of the kubeconfig to use')
}

export function namespaceName(text: string): string {
  if (/^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/.test(text)) return text
  throw new InvalidArgumentError('No namespace can have this name.')
}

/** A parser for a flag that counts something. */
export function wholeNumberUpTo(most: number): (text: string) => number {
  return (text) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text)
    throw new InvalidArgumentError(`Use a whole number from 1 to ${most}.`)
  }
}
