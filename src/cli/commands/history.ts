import type { Command } from 'commander'
import type { HistoryOptions } from '../../inventory/history.ts'
import { examples } from '../input-options.ts'
import { addInventoryOptions } from '../inventory-options.ts'

export function register(program: Command): void {
  addInventoryOptions(program.command('history'))
    .description("show releases' revisions: times, chart versions and the value paths that changed")
    .argument('[name]', 'a release, or the object that owns it (default: all)')
    .option('--html <file>', 'write a self-contained page with a timeline of chart versions')
    .addHelpText(
      'after',
      examples(
        'valuesguard history web -n apps',
        'valuesguard history -A -o json',
        'valuesguard history -A --html history.html',
      ),
    )
    .action(async (name: string | undefined, options: HistoryOptions) => {
      await (await import('../../inventory/history.ts')).history(name, options)
    })
}
