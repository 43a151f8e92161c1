import { formatPath, parsePattern, type Pattern } from '../values/pattern.ts'
import type { Path } from '../values/tree.ts'
import { ValuesError } from '../values/value.ts'
import { MAX_ENTRIES } from './schema/common.ts'

export interface FieldError {
  /** From the object's root, such as `['spec', 'lock', 0]`. */
  field: Path
  message: string
}

const MAX_ERRORS = 100

/** One line: `spec.lock[0]: a key is empty`. */
export function describeError({ field, message }: FieldError): string {
  return field.length > 0 ? `${formatPath(field)}: ${message}` : message
}

/** Collects what is wrong with one object, so that its author hears of everything at once. */
export class Problems {
  readonly errors: FieldError[] = []
  readonly #misshapen = new Set<string>()

  get isFull(): boolean {
    return this.errors.length >= MAX_ERRORS
  }

  add(field: Path, message: string): void {
    if (!this.isFull) this.errors.push({ field, message })
  }

  /** For a field whose value is not of its declared type. Later checks pass over it, and over what holds it. */
  addMisshapen(field: Path, message: string): void {
    this.add(field, message)
    for (let length = 0; length <= field.length; length++) this.#misshapen.add(formatPath(field.slice(0, length)))
  }

  isWellShaped(field: Path): boolean {
    return this.#misshapen.size === 0 || !this.#misshapen.has(formatPath(field))
  }

  /** Reads a field that is present and well shaped. A ValuesError becomes that field's problem. */
  read<T, R>(field: Path, value: T | undefined, read: (value: T, field: Path) => R): R | undefined {
    if (value === undefined || this.isFull || !this.isWellShaped(field)) return undefined
    try {
      return read(value, field)
    } catch (error) {
      if (!(error instanceof ValuesError)) throw error
      this.add(field, error.message)
      return undefined
    }
  }

  readEach<T, R>(field: Path, list: readonly T[] | undefined, read: (item: T, field: Path) => R | undefined): R[] {
    if (!Array.isArray(list) || list.length > MAX_ENTRIES) return []
    return list.map((item: T, i) => this.read([...field, i], item, read)).filter((result) => result !== undefined)
  }

  readPaths(field: Path, list: readonly string[] | undefined): Pattern[] {
    return this.readEach(field, list, parsePattern)
  }
}
