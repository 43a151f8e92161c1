import { digestOf } from '../../adapters/archive-source.ts'
import { FetchError } from './fetch-error.ts'

export function isDigest(text: string): boolean {
  return /^(?:sha256:[\da-f]{64}|sha384:[\da-f]{96}|sha512:[\da-f]{128})$/.test(text)
}

/** `where` names the content in errors. */
export function checkDigest(content: Buffer, expected: string, where: string): void {
  if (!isDigest(expected)) throw new FetchError(`the digest given for ${where} is not a SHA-256, SHA-384 or SHA-512 digest`)
  if (digestOf(content, expected.split(':')[0]) !== expected) throw new FetchError(`${where} does not have the digest ${expected}`)
}
