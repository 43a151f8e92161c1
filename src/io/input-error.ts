export interface Position {
  file: string
  /** From 1. */
  line?: number | undefined
}

export function formatPosition({ file, line }: Position): string {
  return line === undefined ? file : `${file}:${line}`
}

/** Unreadable input or wrong usage. The command line prints the message alone and exits 2. */
export class InputError extends Error {
  /** The message without its position. */
  readonly reason: string
  readonly position: Position | undefined

  constructor(reason: string, position?: Position) {
    super(position ? `${formatPosition(position)}: ${reason}` : reason)
    this.reason = reason
    this.position = position
  }
}

/** Several errors that were found in one pass. */
export class InputErrors extends InputError {
  readonly errors: readonly InputError[]

  constructor(errors: readonly InputError[]) {
    super(errors.map((error) => error.message).join('\n'))
    this.errors = errors
  }
}
