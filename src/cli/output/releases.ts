import { lines, printable } from '../../base/text.ts'
import { describeOwner, describeVersion, titleOf } from '../../inventory/identity.ts'
import type { ReleaseRow } from '../../inventory/releases.ts'
import { table } from './table.ts'
import { sentenceOf, SEVERITY_STYLES, type Paint, type Style } from './terminal.ts'

const MAX_FINDINGS = 5

const STYLES: Record<string, Style | undefined> = {
  failed: 'red',
  degraded: 'red',
  denied: 'red',
  pending: 'yellow',
  'out-of-sync': 'yellow',
  warned: 'yellow',
  unknown: 'dim',
}

/** The table, then what needs attention: reasons are too long for a column. */
export function releasesText(releases: readonly ReleaseRow[], paint: Paint): string {
  const remote = releases.some(({ cluster }) => cluster !== null)
  const audited = releases.some((release) => auditCount(release) > 0)
  const header = ['NAMESPACE', 'NAME', 'CHART', 'VERSION', 'OWNER', 'STATE', 'POLICY', ...(audited ? ['AUDIT'] : [])]
  const rows = releases.map((release) => [
    ...(remote ? [release.cluster ?? '-'] : []),
    ...cellsOf(release),
    ...(audited ? [String(auditCount(release) || '-')] : []),
  ])
  const painted = table([remote ? ['CLUSTER', ...header] : header, ...rows], (cell, row, column) => {
    const isStatus = column >= header.indexOf('STATE') + Number(remote)
    const style = row === 0 ? 'bold' : isStatus ? STYLES[cell.trim()] : undefined
    return style ? paint(style, cell) : cell
  })
  return lines([...painted, ...releases.flatMap((release) => notesOn(release, paint))])
}

function auditCount({ findings }: ReleaseRow): number {
  return findings.filter(({ severity }) => severity === 'audit').length
}

function cellsOf(release: ReleaseRow): string[] {
  const { namespace, name, chart, version, wantedVersion, owner, otherOwners, state, verdict } = release
  const wanted = wantedVersion === null ? '-' : `(${describeVersion(wantedVersion)})`
  return [
    namespace,
    name,
    chart ?? '-',
    version === null ? wanted : describeVersion(version),
    describeOwner(owner) + (otherOwners.length > 0 ? ' (conflict)' : ''),
    state,
    verdict ?? '-',
  ]
}

function notesOn(release: ReleaseRow, paint: Paint): string[] {
  const note = (style: Style, label: string, text: string): string =>
    `  ${paint(style, `${label}:`)} ${printable(text)}`
  const { state, reason, otherOwners } = release
  const rivals = otherOwners.map(({ owner }) => describeOwner(owner)).join(', ')
  const findings = Object.keys(SEVERITY_STYLES).flatMap((one) =>
    release.findings.filter(({ severity }) => severity === one),
  )
  const notes = [
    ...(reason === null ? [] : [note(STYLES[state] ?? 'dim', state, reason)]),
    ...(rivals === '' ? [] : [note('red', 'conflict', `the release is also owned by ${rivals}`)]),
    ...findings
      .slice(0, MAX_FINDINGS)
      .map((finding) => note(SEVERITY_STYLES[finding.severity], finding.severity, sentenceOf(finding))),
    ...(findings.length > MAX_FINDINGS ? [`  and ${findings.length - MAX_FINDINGS} more; -o json lists them all`] : []),
  ]
  if (notes.length === 0) return []
  return ['', paint('bold', printable(`${titleOf(release)} (${describeOwner(release.owner)})`)), ...notes]
}
