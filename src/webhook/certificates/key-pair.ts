import { X509Certificate } from 'node:crypto'

/** PEM. */
export interface KeyPair {
  cert: string
  key: string
}

/** Where the server's certificate comes from. */
export interface Certificates {
  readonly current: KeyPair
  /** False while `current` is a placeholder that the API server would not trust. */
  readonly ready: boolean
  /** Set by the server. */
  onChange?: (pair: KeyPair) => void
  stop?(): void
}

export function expiryOf({ cert }: KeyPair): Date {
  return new Date(new X509Certificate(cert).validTo)
}
