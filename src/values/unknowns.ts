// Values that are not known yet: in files, a `${NAME}` may stand for a variable that only the cluster can fill in.
import type { Path } from './tree.ts'
import { isMap, setKey, type Value, type ValueMap } from './value.ts'

export interface UnknownValue {
  path: Path
  value: Value
  /** True when the variable is in the last key of the path. */
  inKey: boolean
}

const REFERENCE = /\$\{#?([\p{L}\p{Nd}_]+)/gu

/** Tells the variables that were left unexpanded from plain text, by their names. */
export class Unknowns {
  readonly #names: ReadonlySet<string>

  constructor(names: Iterable<string>) {
    this.#names = new Set(names)
  }

  /** The unknown variables anywhere in a value, its keys included. */
  namesIn(value: Value | undefined): string[] {
    const names = Array.from(JSON.stringify(value ?? null).matchAll(REFERENCE), ([, name = '']) => name)
    return [...new Set(names)].filter((name) => this.#names.has(name))
  }

  holds(value: Value | undefined): boolean {
    return this.namesIn(value).length > 0
  }

  /** Variables are filled into YAML text, so one that is a whole value can bring a map or a list. */
  mayBeTree(value: Value): boolean {
    return typeof value === 'string' && value.startsWith('${') && value.endsWith('}') && this.holds(value)
  }

  /** Each text and key that holds an unknown variable. */
  within(value: Value, path: Path = []): UnknownValue[] {
    if (typeof value === 'string') return this.holds(value) ? [{ path, value, inKey: false }] : []
    if (Array.isArray(value)) return value.flatMap((item, i) => this.within(item, [...path, i]))
    return Object.entries(isMap(value) ? value : {}).flatMap(([key, child]) =>
      this.holds(key) ? [{ path: [...path, key], value: key, inKey: true }] : this.within(child, [...path, key]),
    )
  }

  /** The values without the unknown ones, for a program that would take them for text. */
  without(values: ValueMap): ValueMap {
    const isKnown = (value: Value): boolean => typeof value !== 'string' || !this.holds(value)
    const prune = (value: Value): Value =>
      Array.isArray(value) ? value.filter(isKnown).map(prune) : isMap(value) ? this.without(value) : value
    const known = Object.entries(values).filter((entry) => entry.every(isKnown))
    return Object.fromEntries(known.map(([key, value]) => [key, prune(value)]))
  }

  /** Runs `read` on a copy of a value, and returns the unknown values that it looked at, and any unknown key. */
  readBy(value: Value, read: (copy: Value) => void): UnknownValue[] {
    const seen = new Map<string, UnknownValue>()
    const watch = (node: Value, path: Path): Value => {
      if (typeof node !== 'object' || node === null || !this.holds(node)) return node
      const copy = (Array.isArray(node) ? [] : {}) as ValueMap
      for (const [key, child] of Object.entries(node)) {
        const at = [...path, Array.isArray(node) ? Number(key) : key]
        if (typeof child !== 'string' || !this.holds(child)) setKey(copy, key, watch(child, at))
        else {
          const get = (): string => {
            seen.set(JSON.stringify(at), { path: at, value: child, inKey: false })
            return child
          }
          Object.defineProperty(copy, key, { get, enumerable: true })
        }
      }
      return copy
    }
    if (typeof value === 'string' || !this.holds(value)) return this.within(value)
    read(watch(value, []))
    return [...seen.values(), ...this.within(value).filter(({ inKey }) => inKey)]
  }

  /** Completes "… is not judged: ". */
  explain(value: Value | undefined): string {
    const names = this.namesIn(value).map((name) => `\${${name}}`)
    return `the value of ${names.join(' and ')} is not known here`
  }
}
