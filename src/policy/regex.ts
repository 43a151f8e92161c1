// A policy's regular expressions: RE2, so that matching takes linear time whatever a team writes.
import { re2js } from '../base/libraries.ts'
import { ValuesError } from '../values/value.ts'
import { REFERENCE, type Expansion } from './variables.ts'

const MAX_LENGTH = 4096
const MAX_INSTRUCTIONS = 10_000
const NOTHING = '[^\\s\\S]'

const ESCAPE = String.raw`\\[pPx]\{[^}]*\}|\\[^]`
const QUOTED = String.raw`\\Q[^]*?(?:\\E|$)`
const CLASS = String.raw`\[\^?\]?(?:\[:\^?[a-z]+:\]|${ESCAPE}|[^\]\\])*(?:\]|\\?$)`
const TOKENS = new RegExp(`${REFERENCE}|(${QUOTED}|${CLASS})|${ESCAPE}`, 'g')

export interface Regex {
  test(text: string): boolean
}

/** Each variable becomes a group of literal text, so that a quantifier after it repeats all of it. */
export function expandRegex(source: string, expansion: Expansion): string {
  return source.replace(TOKENS, (token, name: string | undefined, enclosed: string | undefined) => {
    if (enclosed !== undefined && expansion.uses(enclosed) > 0) {
      throw new ValuesError('a variable cannot stand inside [ ] or \\Q \\E, where it would not be plain text')
    }
    if (name === undefined || !expansion.declares(name)) return token
    const value = expansion.valueOf(name)
    return `(?:${value === undefined ? NOTHING : re2js().RE2JS.quote(value)})`
  })
}

export function compileRegex(source: string): Regex {
  return re2js().RE2JS.compile(source)
}

/** Throws a ValuesError that says why a policy's pattern cannot be used. */
export function checkRegex(source: string, expansion: Expansion): void {
  if (source.length > MAX_LENGTH) throw new ValuesError(`is longer than the limit of ${MAX_LENGTH} characters`)
  const expanded = expandRegex(source, expansion)
  let size: number
  try {
    size = re2js().RE2JS.compile(expanded).programSize()
  } catch (error) {
    const cause = (error as Error).message.replace('error parsing regexp: ', '').replace(/\s+/g, ' ').slice(0, 200)
    const advice = /\(\?<?[=!]|\\[1-9]/.test(source) ? '; RE2 has no lookaround or backreferences: try `not`' : ''
    throw new ValuesError(`is not an RE2 regular expression: ${cause}${advice}`)
  }
  if (size > MAX_INSTRUCTIONS)
    throw new ValuesError(`repeats too much: it is past the limit of ${MAX_INSTRUCTIONS} steps`)
}
