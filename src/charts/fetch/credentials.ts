// The file that `--chart-credentials` names: logins and CAs by origin.
import { X509Certificate } from 'node:crypto'
import { createSecureContext } from 'node:tls'
import { yaml } from '../../base/libraries.ts'
import { suggestion } from '../../base/nearest.ts'
import { InputError } from '../../io/input-error.ts'
import { readText } from '../../io/read-file.ts'
import { NOT_AN_ORIGIN, parseOrigin } from './origins.ts'

const FIELDS = ['username', 'password', 'token', 'ca', 'cert', 'key'] as const

export type Credential = Partial<Record<(typeof FIELDS)[number], string>>

/** By origin, as `parseOrigin` spells it. */
export type ChartCredentials = ReadonlyMap<string, Credential>

/** No error quotes the file. */
export function readChartCredentials(file: string): ChartCredentials {
  const { isMap, isNode, isScalar, LineCounter, parseAllDocuments } = yaml()
  const lineCounter = new LineCounter()
  const fault = (reason: string, at: unknown): InputError =>
    new InputError(reason, { file, line: lineCounter.linePos(isNode(at) ? (at.range?.[0] ?? 0) : Number(at)).line })
  const textOf = (node: unknown): string => (isScalar(node) ? String(node.value) : '')
  const credentials = new Map<string, Credential>()
  // As text, so that a password such as 0123 or no stays as it was typed.
  for (const { errors, warnings, contents } of parseAllDocuments(readText(file), { schema: 'failsafe', lineCounter })) {
    const [error] = [...errors, ...warnings]
    if (error?.code === 'DUPLICATE_KEY') throw fault('a key is given twice', error.pos[0])
    if (error) throw fault('is not valid YAML; put a value with special characters in quotes', error.pos[0])
    if (contents === null || (isScalar(contents) && textOf(contents) === '')) continue
    if (!isMap(contents)) throw fault('must be a map from each origin to its credentials', contents)
    for (const { key, value } of contents.items) {
      const origin = parseOrigin(textOf(key))
      if (origin === undefined) throw fault(`this key ${NOT_AN_ORIGIN}`, key)
      if (credentials.has(origin)) throw fault(`${origin} is given twice`, key)
      if (!isMap(value)) throw fault(`${origin} must hold a map with some of ${FIELDS.join(', ')}`, key)
      const credential: Credential = {}
      for (const item of value.items) {
        const field = FIELDS.find((name) => name === textOf(item.key))
        if (!field) throw fault(`unknown field; ${suggestion(textOf(item.key), [...FIELDS])}`, item.key)
        credential[field] = textOf(item.value)
        if (credential[field] === '') throw fault(`${field} must be text, and not empty`, item.key)
      }
      const problem = problemWith(credential)
      if (problem !== undefined) throw fault(`${origin}: ${problem}`, key)
      credentials.set(origin, credential)
    }
  }
  return credentials
}

function problemWith({ username, password, token, ca, cert, key }: Credential): string | undefined {
  if (!username !== !password) return 'give username and password together'
  if (username && token) return 'give a token or a password, not both'
  if (!cert !== !key) return 'give cert and key together'
  if (ca && !succeeds(() => new X509Certificate(ca))) return 'ca must be the text of PEM certificates'
  if (cert && !succeeds(() => createSecureContext({ cert, key }))) return 'cert and key must be a PEM pair that matches'
  return undefined
}

function succeeds(attempt: () => unknown): boolean {
  try {
    attempt()
    return true
  } catch {
    return false
  }
}

export function authorizationOf({ username, password = '', token }: Credential): string | undefined {
  if (token !== undefined) return `Bearer ${token.trim()}`
  return username === undefined ? undefined : `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`
}
