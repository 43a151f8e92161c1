import { jsonText, lines, printable } from '../../base/text.ts'
import type { Explained, ExplainedValue, ExplainOptions, PlacedOrigin } from '../../check/explain.ts'
import { findingsOf, identityOf, isGoverned } from '../../check/results.ts'
import type { ReviewedRelease } from '../../check/review-manifests.ts'
import type { Permission } from '../../engine/index.ts'
import { formatPosition } from '../../io/input-error.ts'
import type { Paint } from './terminal.ts'
import { findingRows, headingOf } from './text.ts'

export function explainedJson(explained: readonly Explained[]): string {
  const releases = explained.map(({ release, values, object }) => {
    const { allowed, matched } = release.report
    return {
      ...identityOf(release.report),
      allowed,
      unknown: release.unknown,
      matched,
      values,
      object,
      permissions: release.report.permissions(),
      findings: findingsOf(release),
    }
  })
  return jsonText({ releases })
}

export function explainedText(
  explained: readonly Explained[],
  { path, release: named }: ExplainOptions,
  paint: Paint,
): string {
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
      ...(isGoverned(release) || release.unknown ? [] : [paint('dim', '  # no policy or mirror applies')]),
      ...(values.length > 0 ? values.flatMap(rowsOf) : [printable(`  (no values${path ? ` at ${path}` : ''})`)]),
      ...(object.length > 0 ? [paint('dim', '  # in the object itself:'), ...object.flatMap(rowsOf)] : []),
      ...(named === undefined || path !== undefined ? [] : permissionRows(release, paint)),
      ...findingRows(release, paint),
    ])
  })
  return blocks.join('\n')
}

const MAY: Record<Permission['rule'], string> = {
  allowOnly: 'may set only',
  defaults: 'may override',
  exception: 'may set, by exception,',
  validate: 'may set, if it passes validation,',
  ensure: 'may add items to',
  immutable: 'may set, but never change,',
  secretOnly: 'may set, but only from a Secret,',
  lock: 'may not set',
  enforce: 'may not change',
}

function permissionRows({ report, unknown }: ReviewedRelease, paint: Paint): string[] {
  const permissions = report.permissions()
  const rows = permissions.map(({ rule, policy, action, paths }) => {
    const from = `[${policy}/${rule}${action === 'Deny' ? '' : `, ${action}`}]`
    return `  ${printable(`${MAY[rule]} ${paths.join(', ') || 'nothing'}`)}  ${paint('dim', printable(from))}`
  })
  const isOpen = !unknown && !permissions.some(({ may }) => may === 'only')
  const rest = isOpen ? [`  may set any ${rows.length > 0 ? 'other ' : ''}value`] : []
  return [paint('dim', unknown ? '  # as far as is known, its team:' : '  # its team:'), ...rows, ...rest]
}
