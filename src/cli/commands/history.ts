import type { Command } from 'commander'
import { writeFile } from 'node:fs/promises'
import { messageOf } from '../../base/errors.ts'
import { count } from '../../base/text.ts'
import type { InventoryOptions } from '../../inventory/session.ts'
import { InputError } from '../../io/input-error.ts'
import { addInventoryOptions, examples } from '../options.ts'
import { say } from '../output/terminal.ts'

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
    .action(run)
}

async function run(
  name: string | undefined,
  options: InventoryOptions & { html?: string; output: string },
): Promise<void> {
  const { readHistory } = await import('../../inventory/history.ts')
  const { describeNamespace, printInventory, printWarnings } = await import('../output/inventory.ts')
  const { historyText } = await import('../output/history.ts')
  const inventory = await readHistory(name, options)
  const { releases, namespace } = inventory
  printWarnings(inventory)
  if (name !== undefined && releases.length === 0) {
    const advice = namespace ? '; -A looks in all' : ''
    throw new InputError(`no release is called ${name} in ${describeNamespace(namespace)}${advice}`)
  }
  if (options.html !== undefined) {
    const page = (await import('../output/history-page/page.ts')).historyPage({ ...inventory, now: Date.now() })
    await writeFile(options.html, page).catch((error: unknown) => {
      throw new InputError(`cannot write the page: ${messageOf(error)}`)
    })
    say(`Wrote ${count(releases.length, 'release')} to ${options.html}.`)
  }
  printInventory(inventory, options.output, options.html === undefined ? historyText : () => '')
}
