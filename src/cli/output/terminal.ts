// Text for people. What users wrote stays text: it can neither steer the terminal nor start a line of its own.
import { styleText } from 'node:util'
import { count, lines, printable } from '../../base/text.ts'
import { skippedIn, type Results } from '../../check/results.ts'
import type { Finding, Severity } from '../../engine/index.ts'
import type { Diagnostic } from '../../io/diagnostics.ts'
import { formatPosition } from '../../io/input-error.ts'

export type Style = 'red' | 'green' | 'yellow' | 'cyan' | 'bold' | 'dim'
export type Paint = (style: Style, text: string) => string

/** Strictest first. */
export const SEVERITY_STYLES: Record<Severity, Style> = { deny: 'red', warn: 'yellow', audit: 'cyan' }

/** Colour on a terminal only, and there as NO_COLOR and TERM allow. */
export function paintFor(stream: NodeJS.WriteStream): Paint {
  return stream.isTTY && stream.hasColors()
    ? (style, text) => styleText(style, text, { validateStream: false })
    : (_, text) => text
}

export function printDiagnostics(diagnostics: readonly Diagnostic[]): void {
  if (diagnostics.length === 0) return
  const paint = paintFor(process.stderr)
  const rows = diagnostics.map(({ level, reason, position }) => {
    const label = paint(level === 'error' ? 'red' : 'yellow', `${level}:`)
    return `${label} ${printable(position ? `${formatPosition(position)}: ${reason}` : reason)}`
  })
  process.stderr.write(lines(rows))
}

/** One line on standard error. */
export function say(text: string): void {
  process.stderr.write(`${printable(text)}\n`)
}

export function sentenceOf({ message, policy, rule }: Pick<Finding, 'message' | 'policy' | 'rule'>): string {
  return `${message} [${policy === undefined ? rule : `${policy}/${rule}`}]`
}

/** The end of a summary. Empty when everything was judged. */
export function notJudged(results: Results): string[] {
  const { length } = skippedIn(results)
  return length > 0 ? [`${length} not judged`] : []
}

/** For a command whose standard output has no room for a summary. */
export function sayNotJudged(results: Results): void {
  for (const text of notJudged(results)) say(`${count(results.releases.length, 'release')}; ${text}`)
}

export function exitStatus(results: Results, strict = false): number {
  const { releases, diagnostics } = results
  if (diagnostics.some(({ level }) => level === 'error')) return 2
  if (strict && skippedIn(results).length > 0) return 1
  return releases.every(({ report }) => report.allowed) ? 0 : 1
}
