import type { Command } from 'commander'
import type { ReleasesOptions } from '../../inventory/releases.ts'
import { examples, repeated } from '../input-options.ts'
import { addInventoryOptions } from '../inventory-options.ts'

export function register(program: Command): void {
  addInventoryOptions(program.command('releases'))
    .description("list a cluster's releases, whoever installs them, with their state and verdict")
    .option('-p, --policies <path>', "a file or folder of policies to add to the cluster's (repeatable)", repeated)
    .addHelpText(
      'after',
      examples(
        'valuesguard releases -A',
        'valuesguard releases -n apps -o json',
        'valuesguard releases -A --context production -p new-policy.yaml',
      ),
    )
    .action(async (options: ReleasesOptions) => {
      await (await import('../../inventory/releases.ts')).releases(options)
    })
}
