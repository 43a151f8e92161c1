// What `releases` and `history` print alike.
import { jsonText } from '../../base/text.ts'
import type { Inventory } from '../../inventory/session.ts'
import { paintFor, printDiagnostics, say, type Paint } from './terminal.ts'

export function printWarnings({ warnings }: Inventory<unknown>): void {
  printDiagnostics(warnings.map((reason) => ({ level: 'warning', reason })))
}

export function printInventory<Row>(
  { releases, namespace, warnings }: Inventory<Row>,
  output: string,
  asText: (releases: Row[], paint: Paint) => string,
): void {
  if (output === 'json') process.stdout.write(jsonText({ releases, warnings }))
  else if (releases.length > 0) process.stdout.write(asText(releases, paintFor(process.stdout)))
  else say(`No releases found in ${describeNamespace(namespace)}.`)
}

export function describeNamespace(namespace: string | undefined): string {
  return namespace === undefined ? 'any namespace' : `namespace ${namespace}`
}
