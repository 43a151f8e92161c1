import { lines, printable } from '../../base/text.ts'
import type { Diagnostic } from '../../io/diagnostics.ts'
import { formatPosition, type Position } from '../../io/input-error.ts'

export interface TestCase {
  group: string
  name: string
  position: Position | undefined
  failures?: readonly string[]
  /** Why it could not be run. */
  errors?: readonly string[]
  /** What was not judged. */
  skipped?: readonly string[]
  notes?: readonly string[]
}

export function unreadableInputs(diagnostics: readonly Diagnostic[]): TestCase[] {
  return diagnostics
    .filter(({ level, skipped }) => level === 'error' || skipped)
    .map(({ level, reason, position }) => ({
      group: 'input',
      name: position ? formatPosition(position) : 'input',
      position,
      [level === 'error' ? 'errors' : 'skipped']: [reason],
    }))
}

function escaped(text: string): string {
  return printable(text)
    .replace(/[\ufffe\uffff\p{Cs}]/gu, '\ufffd')
    .replace(/[&<>"]/g, (found) => `&#${found.charCodeAt(0)};`)
}

function attributes(values: Record<string, string | number | undefined>): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined)
  return given.map(([name, value]) => ` ${name}="${escaped(String(value))}"`).join('')
}

function element(tag: string, rows: readonly string[] = [], message?: string): string[] {
  return rows.length > 0 ? [`      <${tag}${attributes({ message })}>${rows.map(escaped).join('\n')}</${tag}>`] : []
}

export function asJunit(name: string, cases: readonly TestCase[]): string {
  const having = (key: 'failures' | 'errors'): number => cases.filter((one) => one[key]?.length).length
  const totals = attributes({ name, tests: cases.length, failures: having('failures'), errors: having('errors') })
  return lines([
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${totals}>`,
    `  <testsuite${totals}>`,
    ...cases.flatMap(({ group, position, failures, errors, skipped, notes, ...one }) => [
      `    <testcase${attributes({ classname: group, name: one.name, file: position?.file, line: position?.line })}>`,
      ...element('failure', failures, failures?.[0]),
      ...element('error', errors, errors?.[0]),
      ...element('skipped', skipped, skipped?.[0]),
      ...element('system-out', notes),
      '    </testcase>',
    ]),
    '  </testsuite>',
    '</testsuites>',
  ])
}
