import { readFileSync } from 'node:fs'
import { createSecureContext } from 'node:tls'
import type { Logger } from 'pino'
import { messageOf } from '../../base/errors.ts'
import { InputError } from '../../io/input-error.ts'
import { expiryOf, type Certificates, type KeyPair } from './key-pair.ts'

/** Polled, because the kubelet replaces a mounted Secret by swapping a link, which file watches miss. */
const POLL_MS = 2000

/** `--tls-cert` and `--tls-key`. The constructor throws an InputError; later, a bad pair leaves the last good one. */
export class CertificateFiles implements Certificates {
  readonly ready = true
  current: KeyPair
  onChange?: (pair: KeyPair) => void
  readonly #paths: KeyPair
  readonly #log: Logger
  readonly #timer: NodeJS.Timeout
  #problem: string | undefined

  constructor(paths: KeyPair, log: Logger) {
    this.#paths = paths
    this.#log = log
    this.current = this.#read()
    this.#timer = setInterval(() => {
      this.#reload()
    }, POLL_MS).unref()
  }

  stop(): void {
    clearInterval(this.#timer)
  }

  #read(): KeyPair {
    const { cert, key } = this.#paths
    try {
      const pair = { cert: readFileSync(cert, 'utf8'), key: readFileSync(key, 'utf8') }
      if (!pair.cert || !pair.key) throw new Error('a file is empty')
      createSecureContext(pair)
      return pair
    } catch (error) {
      throw new InputError(`Cannot use ${cert} and ${key} as a PEM certificate and its key: ${messageOf(error)}`)
    }
  }

  #reload(): void {
    try {
      const pair = this.#read()
      this.#problem = undefined
      if (pair.cert === this.current.cert && pair.key === this.current.key) return
      this.onChange?.(pair)
      this.current = pair
      this.#log.info({ expires: expiryOf(pair) }, 'serving a new certificate')
    } catch (error) {
      const reason = messageOf(error)
      if (reason !== this.#problem) this.#log.warn({ reason }, 'keeping the previous certificate')
      this.#problem = reason
    }
  }
}
