// What the operators in Flux's `${name…}` do to a value. They differ from the shell's in many corners.
// Mirrors https://github.com/fluxcd/pkg/blob/main/envsubst/funcs.go
import { RE2JS } from 're2js'
import { MAX_CHARACTERS } from '../../values/limits.ts'

export class SubstitutionError extends Error {}

/** A pattern may go through a value once for each of its parts. */
const PATTERN_CHARACTERS_PER_PASS = 16

/** The characters that the variables of one text may take. A short text can use a long value many times. */
export class Allowance {
  #left = MAX_CHARACTERS

  spend(characters: number): void {
    if ((this.#left -= characters) < 0)
      throw new SubstitutionError(`its variables take more than the limit of ${MAX_CHARACTERS} characters`)
  }
}

export function operate(
  value: string,
  operator: string,
  [first = '', second]: readonly string[],
  allowance: Allowance,
): string {
  if (/^[#%]/.test(operator)) allowance.spend(value.length * Math.floor(first.length / PATTERN_CHARACTERS_PER_PASS))
  const [initial = ''] = value
  switch (operator) {
    case '^':
      return initial.toUpperCase() + value.slice(initial.length)
    case ',':
      return initial.toLowerCase() + value.slice(initial.length)
    case '^^':
      return value.toUpperCase()
    case ',,':
      return value.toLowerCase()
    case '#':
    case '##':
      return withoutPrefix(value, first, operator === '##')
    case '%':
    case '%%':
      // Flux reverses the pattern too, so a class such as [a-z] does not work here.
      return reversed(withoutPrefix(reversed(value), reversed(first), operator === '%%'))
    case ':':
      return sliced(value, first, second)
    case '/':
      return value.replace(first, () => second ?? '')
    case '//':
      return value.replaceAll(first, () => {
        allowance.spend(second?.length ?? 0)
        return second ?? ''
      })
    case '/#':
      return second !== undefined && value.startsWith(first) ? second + value.slice(first.length) : value
    case '/%':
      return second !== undefined && value.endsWith(first)
        ? value.slice(0, value.length - first.length) + second
        : value
    default:
      return value
  }
}

function reversed(text: string): string {
  return Array.from(text).reverse().join('')
}

/** Offsets count bytes. */
function sliced(value: string, offset: string, length: string | undefined): string {
  if (![offset, length ?? '0'].every((text) => /^[-+]?\d+$/.test(text))) return value
  const bytes = Buffer.from(value)
  const start = Number(offset) < 0 ? Math.max(0, bytes.length + Number(offset)) : Number(offset)
  const end = start + Number(length ?? Infinity)
  if (end < start && end < bytes.length) throw new SubstitutionError('a ${…} has a negative length')
  return bytes.subarray(start, end).toString()
}

/** The empty prefix never counts as a match. */
function withoutPrefix(value: string, glob: string, longest: boolean): string {
  if (!longest && /^\*+$/.test(glob)) return value.slice(1)
  const matcher = compileGlob(glob, longest ? '.*' : '.*?')?.matcher(value)
  return matcher?.lookingAt() ? value.slice(matcher.end()) : value
}

const CLASS_MEMBER = /(\\.|[^\\\]-])(?:-(\\.|[^\\\]-]))?/gsu
const GLOB_TOKEN = /\[(\^?)((?:\\.|[^\\\]])*)\]|\\.|./gsu

/** Go's `path.Match`, in which `*` also crosses a slash. Nothing for a malformed pattern. */
function compileGlob(glob: string, star: string): RE2JS | undefined {
  const codeOf = (character: string): number => character.codePointAt(character.startsWith('\\') ? 1 : 0) ?? 0
  const literal = (character: string): string => `\\x{${codeOf(character).toString(16)}}`
  let source = ''
  for (const [token, negated, members] of glob.matchAll(GLOB_TOKEN)) {
    if (token === '[' || token === '\\') return undefined
    if (members === undefined) {
      source += token === '*' ? star : token === '?' ? '.' : literal(token)
      continue
    }
    if (members === '' || members.replace(CLASS_MEMBER, '') !== '') return undefined
    const ranges = [...members.matchAll(CLASS_MEMBER)].map(([, low = '', high = low]) =>
      codeOf(low) <= codeOf(high) ? `${literal(low)}-${literal(high)}` : '',
    )
    // No value holds a NUL, which keeps a class of backward ranges from being empty.
    source += `[${negated ?? ''}\\x00${ranges.join('')}]`
  }
  return RE2JS.compile(source, RE2JS.DOTALL)
}
