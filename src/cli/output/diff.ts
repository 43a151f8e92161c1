import { count, lines, printable } from '../../base/text.ts'
import type { Change, Pair } from '../../check/changes.ts'
import { nameOf, type PlacedFinding, type Results } from '../../check/results.ts'
import { formatPosition } from '../../io/input-error.ts'
import { notJudged, sentenceOf, type Paint } from './terminal.ts'

function titleOf(change: Change): string {
  return printable(change.place ? `${nameOf(change)} (${change.place})` : nameOf(change))
}

function verdictOf({ change, allowed, unknown }: Change): string {
  const word = (side: 'old' | 'new'): string => (unknown?.[side] ? 'unknown' : allowed[side] ? 'admitted' : 'denied')
  const [was, now] = [word('old'), word('new')]
  if (change === 'removed') return 'removed'
  if (change === 'added') return `added, ${now}`
  return was === now ? `changed, ${now}` : `was ${was}, now ${now}`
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

function isDenied({ allowed, unknown }: Change, side: 'old' | 'new'): boolean {
  return allowed[side] === false && !unknown?.[side]
}

function summaryOf(changes: readonly Change[], results: Results): string {
  const denied = changes.filter((change) => isDenied(change, 'new') && !isDenied(change, 'old')).length
  const changed =
    changes.length === 0
      ? 'No change in effective values or verdicts'
      : `Changes in ${count(changes.length, 'release')}; ${denied} newly denied`
  const unknown = results.releases.filter((release) => release.unknown).length
  return `${[changed, ...(unknown > 0 ? [`${unknown} unknown`] : []), ...notJudged(results)].join('; ')}.`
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
