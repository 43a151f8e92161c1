import type { Command } from 'commander'
import type { InventoryOptions } from '../../inventory/session.ts'
import { addInventoryOptions, examples, repeated } from '../options.ts'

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
    .action(run)
}

async function run(options: InventoryOptions & { policies?: string[]; output: string }): Promise<void> {
  const { listReleases } = await import('../../inventory/releases.ts')
  const { printInventory, printWarnings } = await import('../output/inventory.ts')
  const { releasesText } = await import('../output/releases.ts')
  const inventory = await listReleases(options, options.policies)
  printWarnings(inventory)
  printInventory(inventory, options.output, releasesText)
}
