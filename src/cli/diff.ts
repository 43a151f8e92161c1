import { existsSync, realpathSync } from 'node:fs'
import { sep } from 'node:path'
import { count, jsonText, lines, printable } from '../base/text.ts'
import { changesBetween, type Change, type Pair, type Side } from '../check/changes.ts'
import { exitStatus, nameOf, sentenceOf, type PlacedFinding } from '../check/results.ts'
import { reviewPaths, type ReviewedPaths } from '../check/review-paths.ts'
import { formatPosition, InputError } from '../io/input-error.ts'
import { STDIN } from '../io/read-file.ts'
import type { InputOptions } from './input-options.ts'
import { paintFor, printDiagnostics, type Paint } from './output/terminal.ts'

export interface DiffOptions extends InputOptions {
  output: 'text' | 'markdown' | 'json'
  oldPolicies?: string[]
  oldRepo?: string[]
}

export async function diff(oldPath: string, given: string | undefined, options: DiffOptions): Promise<number> {
  const newPath = given ?? oldPath
  if (given === undefined && !options.oldPolicies) throw new InputError('name two trees, or one with --old-policies')
  if (oldPath === STDIN && newPath === STDIN) throw new InputError('standard input can be only one of the two trees')
  const oldOptions = {
    ...options,
    policies: options.oldPolicies ?? options.policies,
    repo: options.oldRepo ?? options.repo,
  }
  const before = await reviewPaths([oldPath], oldOptions, { needsRelease: false })
  const after = await reviewPaths([newPath], options, { needsRelease: before.releases.length === 0 })
  for (const { reason, position } of before.diagnostics.errors) after.diagnostics.error(reason, position)
  if (before.releases.length === 0) after.diagnostics.warn('no release found', { file: oldPath })
  const diagnostics = after.diagnostics.all
  printDiagnostics(diagnostics)
  // A release in an unreadable file would show as added or removed.
  if (after.diagnostics.errors.length > 0) return 2

  const changes = changesBetween(sideOf(before, oldPath), sideOf(after, newPath))
  const formats = {
    text: () => asText(changes, paintFor(process.stdout)),
    markdown: () => asMarkdown(changes),
    json: () => jsonText({ releases: changes }),
  }
  process.stdout.write(formats[options.output]())
  return exitStatus({ releases: after.releases, diagnostics })
}

function sideOf({ releases }: ReviewedPaths, path: string): Side {
  const depth = existsSync(path) ? realpathSync(path).split(sep).length : 1
  return { releases, placeOf: ({ manifest }) => manifest.scope.slice(depth).join('/') }
}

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

function summaryOf(changes: readonly Change[]): string {
  if (changes.length === 0) return 'No change in effective values or verdicts.'
  const denied = changes.filter(({ allowed }) => allowed.new === false && allowed.old !== false).length
  return `Changes in ${count(changes.length, 'release')}; ${denied} newly denied.`
}

function asText(changes: readonly Change[], paint: Paint): string {
  const blocks = changes.flatMap((change) => [
    `${paint('bold', titleOf(change))}: ${verdictOf(change)}`,
    ...rowsOf(change).map((row) => paint(row.startsWith('-') ? 'red' : 'green', row)),
    '',
  ])
  return lines([...blocks, summaryOf(changes)])
}

/** Users' text stands only in code. No row can close the fence, since each starts with a sign. */
function asMarkdown(changes: readonly Change[]): string {
  const blocks = changes.flatMap((change) => [
    '',
    `#### \`${titleOf(change).replaceAll('`', "'")}\`: ${verdictOf(change)}`,
    '',
    '```diff',
    ...rowsOf(change),
    '```',
  ])
  return lines(['### Helm values', '', summaryOf(changes), ...blocks])
}
