// The flags of the commands that render charts.
import type { Command } from 'commander'
import { repeated } from './input-options.ts'

export interface HelmOptions {
  kubeVersion?: string
  apiVersions?: string[]
}

export function addHelmOptions(command: Command): Command {
  return command
    .option('--kube-version <version>', "the Kubernetes version to render for (default: Helm's)")
    .option('--api-versions <group/version>', 'an API that the chart may take for installed (repeatable)', repeated)
}
