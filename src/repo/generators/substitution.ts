// Puts parameters into a template. Whatever needs more than that becomes an unknown variable, and is noted as a gap.
import { quote } from '../../base/nearest.ts'
import { shorten } from '../../base/text.ts'
import { isMap, type Value } from '../../values/value.ts'
import { LEADING_STRING, resolve, type Parameters, type Syntax } from './actions.ts'
import type { Budget } from './budget.ts'

export interface Filled {
  text: string
  /** For each line of the text, the line of the template that it comes from. Both count from 1. */
  lines: number[]
}

const CONTROL = /^(?:(?:if|else|end|range|with|define|block|break|continue)\b|\$\w*\s*:?=)/

export class Substitution {
  /** The names of the unknown variables that were put in. */
  readonly unknown = new Set<string>()
  /** Why the result is not exact. */
  gap: string | undefined
  readonly #parameters: Parameters
  readonly #syntax: Syntax
  readonly #budget: Budget

  constructor(parameters: Parameters, syntax: Syntax, budget: Budget) {
    this.#parameters = parameters
    this.#syntax = syntax
    this.#budget = budget
    this.gap = parameters.gap
  }

  text(template: string): Filled {
    const { open, close, root } = this.#syntax
    const parts: string[] = []
    const lines = [0, 1]
    let [at, line] = [0, 1]
    const add = (part: string, advances: boolean): void => {
      this.#budget.spend('characters', part.length + 1)
      parts.push(part)
      for (let i = breaksIn(part); i > 0; i--) lines.push(advances ? ++line : line)
    }
    for (let start = template.indexOf(open); start >= 0; start = template.indexOf(open, at)) {
      LEADING_STRING.lastIndex = start + open.length
      const isQuoted = root !== undefined && LEADING_STRING.test(template)
      const end = template.indexOf(close, isQuoted ? LEADING_STRING.lastIndex : start + open.length)
      if (end < 0) break
      const tag = template.slice(start + open.length, end)
      const [trimsLeft, trimsRight] = [/^-\s/, /\s-$/].map((marker) => root !== undefined && marker.test(tag))
      const action = tag.slice(trimsLeft ? 1 : 0, trimsRight ? -1 : undefined)
      const [before, after] = [template.slice(at, start), end + close.length]
      this.#budget.spend('characters', tag.length)
      const known = resolve(action, this.#parameters, this.#syntax)
      const standsAlone = /(?:^|\n) *$/.test(before.slice(-200)) && template[after] === '\n'
      const kept = known !== undefined && trimsLeft ? before.trimEnd() : before
      add(kept, true)
      line += breaksIn(before.slice(kept.length))
      add(known ?? this.#standIn(action.trim(), standsAlone && (at === 0 || before.includes('\n'))), false)
      at = after
      while (known !== undefined && trimsRight && /\s/.test(template[at] ?? '')) at++
      line += breaksIn(template.slice(start, at))
    }
    add(template.slice(at), true)
    return { text: parts.join(''), lines }
  }

  /** Every string and key, each by itself, so that what is put in stays text. As in Argo CD, a key with null goes. */
  tree(value: Value): Value {
    if (typeof value === 'string') return this.text(value).text
    this.#budget.spend('characters')
    if (Array.isArray(value)) return value.map((item) => this.tree(item))
    if (!isMap(value)) return value
    const entries = Object.entries(value).filter(([, child]) => child !== null)
    return Object.fromEntries(entries.map(([key, child]) => [this.text(key).text, this.tree(child)]))
  }

  /** Both branches of a condition stay. An action on a line of its own most likely brings keys. */
  #standIn(action: string, isWholeLine: boolean): string {
    this.gap ??= `${quote(shorten(action, 60))} needs more than substitution`
    if (CONTROL.test(action) && isWholeLine) return ''
    const name = `param_${/\w[\w.]{0,60}/.exec(action)?.[0].replaceAll('.', '_') ?? ''}`
    this.unknown.add(name)
    const variable = `\${${name}}`
    if (!isWholeLine) return variable
    const [, fresh, width = 0] = /\b(n?)indent (\d\d?)\b/.exec(action) ?? []
    return `${fresh ? '\n' : ''}${' '.repeat(Number(width))}${variable}: ${variable}`
  }
}

function breaksIn(text: string): number {
  return text.split('\n').length - 1
}
