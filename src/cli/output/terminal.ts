// Text for people. What users wrote stays text: it can neither steer the terminal nor start a line of its own.
import { styleText } from 'node:util'
import type { Diagnostic } from '../../files/diagnostics.ts'
import { formatPosition } from '../../files/input-error.ts'

export type Style = 'red' | 'green' | 'yellow' | 'cyan' | 'bold' | 'dim'
export type Paint = (style: Style, text: string) => string

/** Control characters, line separators, and the marks that reorder text. */
const INVISIBLE = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu

export function printable(text: string): string {
  return text.replace(INVISIBLE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2).replace(/[^\n]+/g, printable)}\n`
}

/** Colour on a terminal only, and there as NO_COLOR and TERM allow. */
export function paintFor(stream: NodeJS.WriteStream): Paint {
  return stream.isTTY && stream.hasColors()
    ? (style, text) => styleText(style, text, { validateStream: false })
    : (_, text) => text
}

export function lines(rows: readonly string[]): string {
  return rows.map((row) => `${row}\n`).join('')
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`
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
