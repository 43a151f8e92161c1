// The flags of the commands that read manifests from files.
import { Option, type Command } from 'commander'

export interface InputOptions {
  policies?: string[]
  namespace?: string
  repo?: string[]
  kubeconfig?: string
  context?: string
}

export const PATHS = 'files, folders, or - for standard input'

export function repeated(value: string, values: string[] = []): string[] {
  return [...values, value]
}

export function addInputOptions(command: Command): Command {
  return command
    .option(
      '-p, --policies <path>',
      'a file or folder of policies, mirrors, exceptions or profiles (repeatable)',
      repeated,
    )
    .option('-n, --namespace <name>', 'the namespace of objects that name none (default: "default")')
    .option(
      '--repo <url=dir>',
      "a checkout of a Git repository, for Argo CD's value files and Flux's paths (repeatable)",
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
