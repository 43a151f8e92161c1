import { jsonText, lines, printable } from '../../base/text.ts'
import type { Explained, ExplainedValue, PlacedOrigin } from '../../check/explain.ts'
import { findingsOf, identityOf, isGoverned } from '../../check/results.ts'
import { formatPosition } from '../../io/input-error.ts'
import type { Paint } from './terminal.ts'
import { findingRows, headingOf } from './text.ts'

export function explainedJson(explained: readonly Explained[]): string {
  const releases = explained.map(({ release, values, object }) => {
    const { allowed, matched } = release.report
    return { ...identityOf(release.report), allowed, matched, values, object, findings: findingsOf(release) }
  })
  return jsonText({ releases })
}

export function explainedText(explained: readonly Explained[], path: string | undefined, paint: Paint): string {
  const from = ({ source, rule, variables = [], sealed, file, line }: PlacedOrigin): string => {
    const how = [rule ?? [], variables.map((name) => `{${name}}`)].flat().join(' ')
    return [
      how ? `${source} (${how}${sealed ? ', sealed' : ''})` : source,
      file === undefined ? [] : formatPosition({ file, line }),
    ]
      .flat()
      .join(', ')
  }
  const rowsOf = (entry: ExplainedValue): string[] => [
    `  ${printable(`${entry.path}: ${JSON.stringify(entry.value)}`)}  ${paint('dim', printable(`# ${from(entry)}`))}`,
    ...entry.shadows.map((lost) => {
      const why = lost.lostBecause === undefined ? '' : `, since ${lost.lostBecause}`
      return paint('dim', printable(`    shadows ${JSON.stringify(lost.value)} from ${from(lost)}${why}`))
    }),
  ]
  const blocks = explained.map(({ release, values, object }) => {
    const matched = Object.entries(release.report.matched).filter(([, names]) => names.length > 0)
    return lines([
      headingOf(release, paint),
      ...matched.map(([what, names]) => paint('dim', printable(`  # ${what}: ${names.join(', ')}`))),
      ...(isGoverned(release) ? [] : [paint('dim', '  # no policy or mirror applies')]),
      ...(values.length > 0 ? values.flatMap(rowsOf) : [printable(`  (no values${path ? ` at ${path}` : ''})`)]),
      ...(object.length > 0 ? [paint('dim', '  # in the object itself:'), ...object.flatMap(rowsOf)] : []),
      ...findingRows(release, paint),
    ])
  })
  return blocks.join('\n')
}
