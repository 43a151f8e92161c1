// Flux's post-build substitution: `${name}` with a subset of the shell's string operations.
// Mirrors https://github.com/fluxcd/pkg/tree/main/envsubst
import { RE2JS } from 're2js'

/** A value; undefined when unset; `UNKNOWN` when the cluster has one that we cannot or must not show. */
export type Variables = (name: string) => string | undefined | typeof UNKNOWN

export const UNKNOWN = Symbol('unknown')

export class SubstitutionError extends Error {}

const MAX_NESTING = 16
const EXPRESSION = /^(#?)([\p{L}\d_]+)(:[-=?+]|=|:|\/[/#%]?|##?|%%?|\^\^?|,,?|$)([^]*)$/u

/** An expression on an unknown variable stays as it is written. */
export function substitute(text: string, variables: Variables, depth = 0): string {
  if (depth > MAX_NESTING) throw new SubstitutionError(`variables are nested more than ${MAX_NESTING} deep`)
  let result = ''
  let done = 0
  for (const { 0: opening, index } of text.matchAll(/\$[${]/g)) {
    if (index < done) continue
    const end = opening === '$$' ? index + 2 : endOf(text, index)
    const written = text.slice(index, end)
    result += text.slice(done, index) + (opening === '$$' ? '$' : (expand(written, variables, depth) ?? written))
    done = end
  }
  return result + text.slice(done)
}

function endOf(text: string, start: number): number {
  const braces = /\$\{|\}/g
  braces.lastIndex = start
  for (let open = 0, match; (match = braces.exec(text));) {
    open += match[0] === '}' ? -1 : 1
    if (open === 0) return braces.lastIndex
  }
  throw new SubstitutionError('a ${ has no closing brace; write $${ for a literal one')
}

function expand(written: string, variables: Variables, depth: number): string | undefined {
  const [, length, name, operator = '', rest = ''] = EXPRESSION.exec(written.slice(2, -1)) ?? []
  if (name === undefined) throw new SubstitutionError('a ${…} is not a variable; write $${ for a literal one')
  const value = variables(name) ?? ''
  if (value === UNKNOWN) return undefined
  if (length) return String(Buffer.byteLength(value))
  return operate(value, operator, substitute(rest, variables, depth + 1))
}

function operate(value: string, operator: string, argument: string): string {
  switch (operator[0]) {
    case '^':
    case ',': {
      const end = operator.length === 1 ? 1 : value.length
      const head = value.slice(0, end)
      return (operator[0] === '^' ? head.toUpperCase() : head.toLowerCase()) + value.slice(end)
    }
    case '#':
    case '%':
      return trimmed(value, operator, argument)
    case '/':
      return replaced(value, operator, argument)
    default:
      return operator === ':' ? sliced(value, argument) : value || argument
  }
}

function sliced(value: string, argument: string): string {
  const [from = NaN, count = Infinity] = argument.split(':').map((part) => (/^-?\d+$/.test(part) ? Number(part) : NaN))
  return Number.isNaN(from + count) ? value : value.slice(from).slice(0, count)
}

function trimmed(value: string, operator: string, glob: string): string {
  const source = glob.replace(/[^]/gu, (c) => (c === '*' ? '.*' : c === '?' ? '.' : RE2JS.quote(c)))
  const pattern = RE2JS.compile(source, RE2JS.DOTALL)
  const prefix = operator[0] === '#'
  const sizes = Array.from({ length: value.length + 1 }, (_, size) => size)
  const fits = (size: number): boolean =>
    pattern.matches(prefix ? value.slice(0, size) : value.slice(value.length - size))
  const size = (operator.length === 1 ? sizes.find(fits) : sizes.findLast(fits)) ?? 0
  return prefix ? value.slice(size) : value.slice(0, value.length - size)
}

function replaced(value: string, operator: string, argument: string): string {
  const [from = '', ...others] = argument.split(/(?<!\\)\//).map((part) => part.replaceAll('\\/', '/'))
  const to = others.join('/')
  if (operator === '/#') return value.startsWith(from) ? to + value.slice(from.length) : value
  if (operator === '/%') return value.endsWith(from) ? value.slice(0, value.length - from.length) + to : value
  return operator === '//' ? value.replaceAll(from, () => to) : value.replace(from, () => to)
}
