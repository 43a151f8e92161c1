import { InputError } from '../io/input-error.ts'

/** A request that the API server refused or did not answer. */
export class ApiError extends Error {
  /** The HTTP status, or 0 when no whole answer came: no connection, a reset, a deadline. */
  readonly status: number

  constructor(status: number, message: string) {
    super(message)
    this.status = status
  }
}

/** A 404 for the kind itself, as when its CRD is not installed. */
export class KindNotServedError extends ApiError {
  constructor(name: string) {
    super(404, `the cluster does not serve ${name}`)
  }
}

/** A kubeconfig that is missing, cannot be read, or names no cluster. */
export class KubeconfigError extends InputError {}

/** For a command that runs once, a cluster that cannot be read is unreadable input. */
export function asInputError(error: unknown): never {
  const known = error instanceof ApiError || error instanceof KubeconfigError
  throw known ? new InputError(`cannot read the cluster: ${error.message}`) : error
}

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status
}
