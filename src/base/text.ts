const MAX_SHOWN = 200

/** Keys and names are users' text: a line break or control character in them stays visible, and inert. */
export function oneLine(text: string): string {
  return text
    .trim()
    .replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Cs}]/gu, (character) =>
      '\n\t'.includes(character) ? ' ' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    )
}

export function shorten(text: string, limit = MAX_SHOWN): string {
  return text.length > limit ? `${text.slice(0, limit - 1)}…` : text
}

/** Control characters, line separators, and the marks that reorder text. */
const INVISIBLE = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu

export function printable(text: string): string {
  return text.replace(INVISIBLE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2).replace(/[^\n]+/g, printable)}\n`
}

export function lines(rows: readonly string[]): string {
  return rows.map((row) => `${row}\n`).join('')
}

/** Stops at the limit. The pattern has the flag `g`, and matches no empty text. */
export function occursMoreThan(limit: number, pattern: RegExp, text: string): boolean {
  if (text.length <= limit) return false
  const found = text.matchAll(pattern)
  for (let left = limit; left >= 0; left--) if (found.next().done) return false
  return true
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`
}

/** The first few names, and how many are left out. */
export function firstFew(names: readonly string[], limit: number, separator = ', '): string {
  return names.slice(0, limit).join(separator) + (names.length > limit ? ` and ${names.length - limit} more` : '')
}

/** Within what an Event may hold. */
const LONGEST_MESSAGE = 1000

/** Bounded, and as the API server would store it: half a surrogate pair would come back changed, and be written again. */
export function clip(text: string, limit = LONGEST_MESSAGE): string {
  return Buffer.from(shorten(text, limit)).toString()
}
