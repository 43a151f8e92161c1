// A failure's message may quote a value, and a release's values are Secret content.
import type { Value, ValueMap } from '../values/value.ts'

const MASK = '<secret>'
const LONGEST_MESSAGE = 600
/** A stretch of a value this long is hidden wherever it stands, since templates cut and join values. */
const STRETCH = 8
/** Shorter values are hidden as whole words only. */
const SHORT = 4

const HELMS_OWN = /^((Install|Upgrade|Uninstallation) complete|Rollback to \d{1,15})$/
const QUOTED = /"(?:[^"\\]|\\[^])*(?:"|\\?$)|(?<!\w)'[^']*(?:'|$)|`[^`]*(?:`|$)/g
/** A string, a number, or a list or map, whose end cannot be told. */
const REJECTED =
  /(?<=(?:Invalid|Unsupported|Duplicate) value: )(?:"(?:[^"\\]|\\[^])*(?:"|\\?$)|[\w.]*[[{][^]*|[^\s:]+)/g
/** A word that shows JSON or a nested quote. From there on, what is inside quotes cannot be told from what is outside. */
const TANGLED = /(?<!\S)\S*(?:":["[{\d]|\w"\w)[^]*/g
/** A line and column in a template or in YAML. That a short value is the same number says nothing. */
const POSITION = /(?<=\.(?:ya?ml|tpl|txt|json)):\d+(?::\d+)?(?=[:)\s]|$)|(?<=yaml: line )\d+(?=:)/g

/** Helm's description is itself from the Secret. It may quote a whole rendered object, so no quotation is kept. */
export function maskDescription(description: string, values: ValueMap, release: string): string {
  if (HELMS_OWN.test(description)) return description
  const openings = ['Release', 'Upgrade', 'Rollback'].map((action) => `${action} "${release}" failed: `)
  const opening = openings.find((one) => description.startsWith(one)) ?? ''
  return opening + masked(description.slice(opening.length), values, [QUOTED, REJECTED, TANGLED])
}

/** A controller's message is public, and what it quotes is mostly names. */
export function maskMessage(message: string, values: ValueMap = {}): string {
  return masked(message, values, [REJECTED, TANGLED])
}

function masked(message: string, values: ValueMap, quotations: readonly RegExp[]): string {
  // Past the cut too, so that a value which straddles it is recognised.
  const text = message.slice(0, LONGEST_MESSAGE + STRETCH)
  const hidden = new Uint8Array(text.length)
  for (const { 0: quotation, index } of quotations.flatMap((pattern) => [...text.matchAll(pattern)])) {
    hidden.fill(1, index, index + quotation.length)
  }
  hideValues(fold(text), values, hidden)
  const kept = Array.from(hidden.subarray(0, LONGEST_MESSAGE), (isHidden, i) =>
    isHidden ? (hidden[i - 1] ? '' : MASK) : text[i],
  )
  return kept.join('').replace(/\s+/g, ' ').trim() + (message.length > LONGEST_MESSAGE ? '…' : '')
}

function hideValues(text: string, values: ValueMap, hidden: Uint8Array): void {
  const stretches = new Map<string, number[]>()
  for (let at = 0; at + STRETCH <= text.length; at++) {
    const stretch = text.slice(at, at + STRETCH)
    stretches.set(stretch, [...(stretches.get(stretch) ?? []), at])
  }
  const prose = text.replace(POSITION, (position) => ' '.repeat(position.length))
  for (const spelling of spellingsOf(values)) {
    for (let i = 0; i + STRETCH <= spelling.length; i++) {
      const stretch = spelling.slice(i, i + STRETCH)
      for (const at of stretches.get(stretch) ?? []) hidden.fill(1, at, at + STRETCH)
      stretches.delete(stretch)
    }
    if (spelling.length >= STRETCH) continue
    for (let at = prose.indexOf(spelling); at >= 0; at = prose.indexOf(spelling, at + 1)) {
      const end = at + spelling.length
      if (spelling.length >= SHORT || standsAlone(text, at, end)) hidden.fill(1, at, end)
    }
  }
}

/** Not inside a word, nor a part of a version or an address. */
function standsAlone(text: string, start: number, end: number): boolean {
  return !/([a-z\d]|\d\.)$/.test(text.slice(Math.max(0, start - 2), start)) && !/^([a-z\d]|\.\d)/.test(text.slice(end))
}

/** Every string and number, as it is, line by line, in base64, and as Go prints a large number. */
function spellingsOf(value: Value, found = new Set<string>()): Set<string> {
  if (typeof value === 'object') for (const child of Object.values(value ?? {})) spellingsOf(child, found)
  else if (typeof value !== 'boolean') {
    const text = String(value)
    const float = typeof value === 'number' ? value.toExponential().replace(/(?<=e[+-])(?=\d$)/, '0') : ''
    for (const spelling of [text, ...text.split('\n'), Buffer.from(text).toString('base64'), float]) {
      if (spelling.trim() !== '') found.add(fold(spelling.trim()))
    }
  }
  return found
}

/** Lower case that keeps every position: one letter alone would grow. */
function fold(text: string): string {
  return text.replaceAll('İ', 'i').toLowerCase()
}
