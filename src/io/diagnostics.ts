import type { SkipReason } from '../engine/index.ts'
import { InputError, InputErrors, type Position } from './input-error.ts'

export interface Diagnostic {
  /** An error makes the command exit 2 once it has done what it can. */
  level: 'error' | 'warning'
  reason: string
  position?: Position | undefined
  /** Present when it says that something was not judged. */
  skipped?: SkipReason | undefined
}

/** What there is to say about the inputs themselves, each thing once, so that one bad file hides no other. */
export class Diagnostics {
  readonly #seen = new Map<string, Diagnostic>()

  get all(): Diagnostic[] {
    return [...this.#seen.values()]
  }

  get errors(): Diagnostic[] {
    return this.all.filter(({ level }) => level === 'error')
  }

  error(reason: string, position?: Position, skipped?: SkipReason): void {
    this.#add('error', reason, position, skipped)
  }

  warn(reason: string, position?: Position): void {
    this.#add('warning', reason, position)
  }

  /** Names something that may hold Helm values, or a rule, and was not judged. */
  skip(why: SkipReason, message: string, position?: Position): void {
    this.#add('warning', message, position, why)
  }

  /** Runs `read`, and keeps an InputError in place of its result. */
  attempt<T>(read: () => T): T | undefined {
    try {
      return read()
    } catch (error) {
      this.keep(error)
      return undefined
    }
  }

  /** The same for a promise. */
  async settle<T>(result: Promise<T>): Promise<T | undefined> {
    try {
      return await result
    } catch (error) {
      this.keep(error)
      return undefined
    }
  }

  /** Takes over what another has collected. */
  adopt(other: Diagnostics, move = (position: Position): Position => position): void {
    for (const { level, reason, position, skipped } of other.all)
      this.#add(level, reason, position && move(position), skipped)
  }

  /** Keeps an InputError and throws anything else. */
  keep(error: unknown): void {
    if (!(error instanceof InputError)) throw error
    for (const one of error instanceof InputErrors ? error.errors : [error]) this.error(one.reason, one.position)
  }

  throwErrors(): void {
    const errors = this.errors.map(({ reason, position }) => new InputError(reason, position))
    if (errors.length > 0) throw new InputErrors(errors)
  }

  #add(level: Diagnostic['level'], reason: string, at?: Position, skipped?: SkipReason): void {
    const position = at && { file: at.file, line: at.line }
    this.#seen.set(JSON.stringify([reason, position]), { level, reason, position, ...(skipped && { skipped }) })
  }
}
