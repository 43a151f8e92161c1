import { once } from '../base/once.ts'
import type { Pattern } from '../values/pattern.ts'
import type { Path } from '../values/tree.ts'
import { isMap, ValuesError, type Value } from '../values/value.ts'
import type { ValuesPolicySpec } from './kinds.ts'
import { checkLabelKey } from './label-selector.ts'
import type { Problems } from './problems.ts'

const NAME = '[A-Za-z][\\w-]{0,62}'
const VALID_NAME = new RegExp(`^${NAME}$`)
export const REFERENCE = `\\{(${NAME})\\}`
const REFERENCES = new RegExp(REFERENCE, 'g')

/** Marks a variable that has no value. It is never shown, so no team can write text that equals it. */
const noValue = once(() => crypto.randomUUID())

export function readVariables(vars: ValuesPolicySpec['vars'], problems: Problems): Variable[] {
  if (!isMap(vars)) return []
  return Object.keys(vars)
    .sort()
    .map((name) =>
      problems.read(['spec', 'vars', name], vars[name], (source, field) => readVariable(name, source, field, problems)),
    )
    .filter((variable) => variable !== undefined)
}

function readVariable(
  name: string,
  { namespaceLabel, configMap }: NonNullable<ValuesPolicySpec['vars']>[string],
  field: Path,
  problems: Problems,
): Variable {
  if (!VALID_NAME.test(name)) problems.add(field, "a variable's name is a letter, then letters, digits, _ or -")
  if (namespaceLabel === undefined) {
    if (!configMap) throw new ValuesError('a variable needs a source: give namespaceLabel or configMap')
    return { name, configMap }
  }
  if (configMap) throw new ValuesError('a variable has one source: give namespaceLabel or configMap, not both')
  checkLabelKey(namespaceLabel, [...field, 'namespaceLabel'], problems)
  return { name, namespaceLabel }
}

/** A policy's variables with one release's values. Every method makes one pass, so a value is never expanded again. */
export class Expansion {
  readonly #values: ReadonlyMap<string, string | undefined>

  constructor(names: readonly string[], values: ReadonlyMap<string, string> = new Map()) {
    this.#values = new Map(names.map((name) => [name, values.get(name)]))
  }

  get names(): string[] {
    return [...this.#values.keys()]
  }

  /** The variables that have a value. */
  get known(): Record<string, string> {
    return Object.fromEntries([...this.#values].filter((entry): entry is [string, string] => entry[1] !== undefined))
  }

  declares(name: string): boolean {
    return this.#values.has(name)
  }

  valueOf(name: string): string | undefined {
    return this.#values.get(name)
  }

  /** How many times a string or key of the value names a variable. */
  uses(value: Value): number {
    return this.#references(value).length
  }

  /** False when the value names a variable that has none. */
  isComplete(value: Value | Pattern): boolean {
    return this.#references(value).every((name) => this.valueOf(name) !== undefined)
  }

  /** Text that names a variable with no value equals no other text. */
  text(text: string, escape: (value: string) => string = String): string {
    return text.replace(REFERENCES, (reference, name: string) => {
      const value = this.valueOf(name)
      return value !== undefined ? escape(value) : this.declares(name) ? `{${noValue()}${name}}` : reference
    })
  }

  value(value: Value): Value {
    if (this.#values.size === 0) return value
    if (typeof value === 'string') return this.text(value)
    if (Array.isArray(value)) return value.map((item) => this.value(item))
    if (!isMap(value)) return value
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.value(item)]))
  }

  path<P extends Pattern>(path: P): P {
    return path.map((step) => (typeof step === 'string' ? this.text(step) : step)) as Pattern as P
  }

  #references(value: Value | Pattern): string[] {
    if (this.#values.size === 0) return []
    const names = Array.from(JSON.stringify(value).matchAll(REFERENCES), ([, name = '']) => name)
    return names.filter((name) => this.declares(name))
  }
}

/** Expanded text as people should see it: a variable with no value reads as it was written. */
export function readable(text: string): string {
  return text.includes('{') ? text.replaceAll(noValue(), '') : text
}

/** A part of a policy that is checked, and ready for its variables' values. */
export type Template<T> = (expansion: Expansion) => T

export type Variable =
  | { name: string; namespaceLabel: string }
  | { name: string; configMap: { namespace: string; name: string; key: string } }
