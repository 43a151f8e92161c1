// Flux's post-build substitution: `${name}` with its own reading of the shell's string operations.
// Mirrors https://github.com/fluxcd/pkg/tree/main/envsubst
import { Allowance, operate, SubstitutionError } from './string-operations.ts'

export const UNKNOWN = Symbol('unknown')

/**
 * A value, or `UNKNOWN` for one that we cannot or must not show. `hasDefault` is false where Flux's strict mode
 * refuses a variable that nothing sets.
 */
export type Variables = (name: string, hasDefault: boolean) => string | typeof UNKNOWN

type Expansion = ReturnType<Variables>

const MAX_NESTING = 16
const NAME = /[\p{L}\p{Nd}_]+/uy
const OPERATOR = /:[-=?+]|[=:]|\/[/#%]?|##?|%%?|[,^]{1,2}/y
const DEFAULT_OPERATOR = /^(?::[-=?+]|=)$/

// Each run of text ends where an expression starts. Only some of them know escapes.
const TEXT = /\$|[^$]+/y
const ARGUMENT = /(?:(?!\$\{)[^}])+/y
const OFFSET = /(?:(?!\$\{)[^:}])+/y
const SEARCHED = /(?:\$\$|\\[\\/]|(?!\$\{)[^/])+/y
const REPLACEMENT = /(?:\$\$|\\[\\/]|(?!\$\{)[^}])+/y
const ESCAPE = /\$(\$)|\\([\\/])/g

/** An expression whose result depends on an unknown variable stays as it is written. */
export function substitute(text: string, variables: Variables): string {
  return new Expander(text, variables).all()
}

class Expander {
  readonly #text: string
  readonly #variables: Variables
  readonly #allowance = new Allowance()
  #at = 0

  constructor(text: string, variables: Variables) {
    this.#text = text
    this.#variables = variables
  }

  all(): string {
    let result = ''
    while (this.#at < this.#text.length) {
      const start = this.#at
      const part = this.#take(/\$\$/y) ? '$' : this.#part(TEXT, 0)
      result += part === UNKNOWN ? this.#text.slice(start, this.#at) : part
    }
    return result
  }

  /** One expression, or one run of text. */
  #part(run: RegExp, depth: number): Expansion {
    if (this.#take(/\$\{/y)) return this.#expression(depth + 1)
    const text = this.#expect(run)
    return run === SEARCHED || run === REPLACEMENT ? text.replace(ESCAPE, '$1$2') : text
  }

  #expression(depth: number): Expansion {
    if (depth > MAX_NESTING) throw new SubstitutionError(`variables are nested more than ${MAX_NESTING} deep`)
    const wantsLength = this.#take(/#/y) !== undefined
    const name = this.#expect(NAME)
    const operator = wantsLength ? '' : (this.#take(OPERATOR) ?? '')
    const parts = this.#operands(operator, depth)
    this.#expect(/\}/y)

    const hasDefault = DEFAULT_OPERATOR.test(operator)
    const value = this.#variables(name, hasDefault)
    if (value === UNKNOWN) return value
    this.#allowance.spend(value.length)
    if (hasDefault && value !== '') return value
    const operands = parts.filter((part) => part !== UNKNOWN)
    if (operands.length < parts.length) return UNKNOWN
    if (wantsLength) return String(Buffer.byteLength(value))
    return hasDefault ? operands.join('') : operate(value, operator, operands, this.#allowance)
  }

  #operands(operator: string, depth: number): Expansion[] {
    const parts: Expansion[] = []
    const read = (run: RegExp): number => parts.push(this.#part(run, depth))
    const isClosing = (): boolean => this.#text[this.#at] === '}'
    if (DEFAULT_OPERATOR.test(operator)) while (!isClosing()) read(ARGUMENT)
    else if (/^[#%]/.test(operator)) read(ARGUMENT)
    else if (operator === ':') {
      read(OFFSET)
      if (this.#take(/:+/y)) read(ARGUMENT)
    } else if (operator.startsWith('/')) {
      read(SEARCHED)
      this.#expect(/\/+/y)
      if (!isClosing()) read(REPLACEMENT)
    }
    return parts
  }

  #take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at
    const text = pattern.exec(this.#text)?.[0]
    this.#at += text?.length ?? 0
    return text
  }

  #expect(pattern: RegExp): string {
    const text = this.#take(pattern)
    if (text !== undefined) return text
    const fault = this.#at < this.#text.length ? 'a ${…} is not a variable' : 'a ${ has no closing brace'
    throw new SubstitutionError(`${fault}; write $\${ for a literal one`)
  }
}
