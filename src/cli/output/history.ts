// A history in words, for the terminal and the page alike.
import { count, lines, printable } from '../../base/text.ts'
import type { History, Reach, RevisionRow } from '../../inventory/history.ts'
import { controllerTitle, describeOwner, describeTime, describeVersion, titleOf } from '../../inventory/identity.ts'
import { table } from './table.ts'
import type { Paint } from './terminal.ts'

const PATHS_ON_A_TERMINAL = 12
const SIGNS = { added: '+', changed: '~', removed: '-' }

export function historyText(histories: readonly History[], paint: Paint): string {
  return histories.map((history) => lines(rowsOf(history, paint))).join('\n')
}

function rowsOf(history: History, paint: Paint): string[] {
  const { revisions, owner, cadence } = history
  const heading = paint('bold', printable(`${titleOf(history)} (${describeOwner(owner)})`))
  const cells = revisions.map(({ revision, time, status, chart, version }) => [
    String(revision),
    describeTime(time),
    status,
    chart ?? '-',
    describeVersion(version ?? '-'),
    '',
  ])
  const [header = '', ...rows] = table([['REVISION', 'TIME (UTC)', 'STATUS', 'CHART', 'VERSION', ''], ...cells])
  const body = revisions.flatMap((revision, i) => {
    const row = `${rows[i] ?? ''}${printable(revision.description ?? '')}`.trimEnd()
    const values = describeChanges(revision, PATHS_ON_A_TERMINAL).join(', ')
    return [
      revision.status === 'failed' ? paint('red', row) : row,
      ...(values ? [paint('dim', `          values: ${printable(values)}`)] : []),
    ]
  })
  const pace = cadence.medianDays === null ? '' : `; a version typically ran for ${describeDays(cadence.medianDays)}`
  return [
    heading,
    ...(revisions.length > 0 ? [`${header}DESCRIPTION`, ...body] : []),
    ...describeReach(history),
    ...(cadence.versionChanges > 0 ? [`${count(cadence.versionChanges, 'version change')}${pace}.`] : []),
  ]
}

/** Nothing when no value changed. */
export function describeChanges({ changes, omittedChanges, valuesChanged }: RevisionRow, limit: number): string[] {
  if (changes === null) return valuesChanged === false ? [] : [valuesChanged ? 'changed, paths unknown' : 'unknown']
  const more = Math.max(0, changes.length - limit) + omittedChanges
  const listed = changes.slice(0, limit).map(({ path, change }) => SIGNS[change] + path)
  return more > 0 ? [...listed, `and ${more} more`] : listed
}

export function describeReach({ sources }: History): string[] {
  return sources.length > 0 ? sources.map(sentenceOn) : ['No revision is on record.']
}

function sentenceOn({ source, revisions, oldestRevision, since, complete }: Reach): string {
  const who = source === 'helm' ? "Helm's Secrets hold" : `${controllerTitle(source)}'s status holds`
  const start = complete ? 'the first' : `revision ${oldestRevision}`
  const when = since === null ? '' : ` (${since.slice(0, 10)})`
  return `${who} ${count(revisions, 'revision')}, back to ${start}${when}${complete ? '' : '; older ones are gone'}.`
}

export function describeDays(days: number): string {
  const [hours, minutes] = [days * 24, days * 24 * 60]
  if (days >= 2) return `${Math.round(days)} days`
  if (hours >= 2) return `${Math.round(hours)} hours`
  return minutes >= 2 ? `${Math.round(minutes)} min` : `${Math.round(minutes * 60)} s`
}
