import { count, lines, printable } from '../../base/text.ts'
import type { Change, Pair } from '../../check/changes.ts'
import { nameOf, type PlacedFinding, type Results } from '../../check/results.ts'
import { formatPosition } from '../../io/input-error.ts'
import { notJudged, sentenceOf, type Paint } from './terminal.ts'

function titleOf(change: Change): string {
  return printable(change.place ? `${nameOf(change)} (${change.place})` : nameOf(change))
}

function verdictOf({ change, allowed }: Change): string {
  const word = (admitted: boolean | undefined): string => (admitted ? 'admitted' : 'denied')
  if (change === 'removed') return 'removed'
  if (change === 'added') return `added, ${word(allowed.new)}`
  return allowed.old === allowed.new
    ? `changed, ${word(allowed.new)}`
    : `was ${word(allowed.old)}, now ${word(allowed.new)}`
}

/** Each row starts with `-` or `+`. */
function rowsOf({ installs, values, findings }: Change): string[] {
  const both = <T>(pair: Pair<T>, show: (value: T) => string): string[] => [
    ...(pair.old === undefined ? [] : [`- ${show(pair.old)}`]),
    ...(pair.new === undefined ? [] : [`+ ${show(pair.new)}`]),
  ]
  const said = (finding: PlacedFinding): string =>
    `(${finding.severity}) ${formatPosition(finding)}: ${sentenceOf(finding)}`
  return [
    ...(installs.old === installs.new ? [] : both(installs, (chart) => `(chart) ${chart || 'unknown'}`)),
    ...values.flatMap((entry) => both(entry, (value) => `${entry.path}: ${JSON.stringify(value)}`)),
    ...findings.gone.map((finding) => `- ${said(finding)}`),
    ...findings.new.map((finding) => `+ ${said(finding)}`),
  ].map(printable)
}

function summaryOf(changes: readonly Change[], results: Results): string {
  const denied = changes.filter(({ allowed }) => allowed.new === false && allowed.old !== false).length
  const changed =
    changes.length === 0
      ? 'No change in effective values or verdicts'
      : `Changes in ${count(changes.length, 'release')}; ${denied} newly denied`
  return `${[changed, ...notJudged(results)].join('; ')}.`
}

export function diffText(changes: readonly Change[], results: Results, paint: Paint): string {
  const blocks = changes.flatMap((change) => [
    `${paint('bold', titleOf(change))}: ${verdictOf(change)}`,
    ...rowsOf(change).map((row) => paint(row.startsWith('-') ? 'red' : 'green', row)),
    '',
  ])
  return lines([...blocks, summaryOf(changes, results)])
}

/** Users' text stands only in code. No row can close the fence, since each starts with a sign. */
export function diffMarkdown(changes: readonly Change[], results: Results): string {
  const blocks = changes.flatMap((change) => [
    '',
    `#### \`${titleOf(change).replaceAll('`', "'")}\`: ${verdictOf(change)}`,
    '',
    '```diff',
    ...rowsOf(change),
    '```',
  ])
  return lines(['### Helm values', '', summaryOf(changes, results), ...blocks])
}
