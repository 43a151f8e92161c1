// Mirrors how Helm's YAML library types a scalar: https://github.com/go-yaml/yaml/blob/v2/resolve.go
import { ValuesError, type Scalar } from '../value.ts'
import type { ScalarNode } from './nodes.ts'

/** Integers stay exact until they become values, since a key keeps all its digits. */
type Resolved = Scalar | bigint

const spellings = (value: Resolved, words: string): [string, Resolved][] =>
  words.split(' ').map((word) => [word, value])

const WORDS = new Map<string, Resolved>([
  ...spellings(true, 'y Y yes Yes YES true True TRUE on On ON'),
  ...spellings(false, 'n N no No NO false False FALSE off Off OFF'),
  ...spellings(null, ' ~ null Null NULL'),
  ...spellings(NaN, '.nan .NaN .NAN .inf .Inf .INF +.inf +.Inf +.INF -.inf -.Inf -.INF'),
])
const LONGEST_WORD = 5
const INTEGER = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/
const TAGGED_TYPES: Partial<Record<string, (value: Resolved) => boolean>> = {
  '!!null': (value) => value === null,
  '!!bool': (value) => typeof value === 'boolean',
  '!!int': (value) => typeof value === 'bigint',
  '!!float': (value) => typeof value === 'number' || (typeof value === 'bigint' && isInt64(value)),
  '!!timestamp': () => false,
}

/** The value that Helm gets: go-yaml's reading of YAML 1.1, passed through JSON. */
export function scalarValue(node: ScalarNode): Scalar {
  const value = resolve(node)
  if (typeof value === 'bigint') return Number(value)
  if (Number.isNaN(value)) throw new ValuesError('Helm does not accept .inf or .nan; put it in quotes', node.line)
  return value === 0 ? 0 : value
}

/** The text that a key of any type becomes in JSON. */
export function keyName(node: ScalarNode): string {
  const key = resolve(node)
  if (key === null) throw new ValuesError('a key is null; put it in quotes', node.line)
  // Other numbers are refused, or printed as 32-bit floats.
  const survives =
    typeof key === 'bigint'
      ? isInt64(key)
      : typeof key !== 'number' ||
        Object.is(key, 0) ||
        (Math.abs(key) >= 1e-4 && Math.abs(key) < 1e6 && Number(key.toPrecision(6)) === key)
  if (!survives) throw new ValuesError('a key is a number that Helm would round or refuse; put it in quotes', node.line)
  return String(key)
}

function resolve({ kind, text, properties, line }: ScalarNode): Resolved {
  const tag = properties?.tag
  if (tag === undefined) return kind === 'plain' ? resolvePlain(text) : text
  if (tag === '!!binary') return decodeBinary(text, line)
  const fits = TAGGED_TYPES[tag]
  if (!fits) return text
  const value = resolvePlain(text)
  if (!fits(value)) throw new ValuesError('a value cannot be read as the type in its tag; remove the tag', line)
  return tag === '!!float' ? Number(value) : value
}

function resolvePlain(text: string): Resolved {
  const word = text.length <= LONGEST_WORD ? WORDS.get(text) : undefined
  if (word !== undefined) return word
  const first = text.charAt(0)
  if (first > '9' || !'+-.0123456789'.includes(first)) return text
  if (first === '.' && /(?<!\d)_|_(?!\d)/.test(text)) return text
  const digits = text.replaceAll('_', '')
  const float = FLOAT.test(digits) ? Number(digits) : NaN
  return resolveInteger(digits) ?? (Number.isFinite(float) ? float : text)
}

function resolveInteger(text: string): bigint | undefined {
  // go-yaml also takes a sign after the binary prefix.
  const [, sign, digits] = INTEGER.exec(text.replace(/^0b([-+])/, '$10b')) ?? []
  const literal = digits?.replace(/^0(?=\d)/, '0o')
  // Checked as a float first: BigInt is slow on a very long number.
  if (literal === undefined || Number(literal) > 2 ** 64) return undefined
  const integer = sign === '-' ? -BigInt(literal) : BigInt(literal)
  return isInt64(integer) || (sign === '' && integer < 2n ** 64n) ? integer : undefined
}

function isInt64(integer: bigint): boolean {
  return BigInt.asIntN(64, integer) === integer
}

function decodeBinary(text: string, line: number): string {
  const encoded = text.replace(/[\r\n]/g, '')
  const bytes = Buffer.from(encoded, 'base64')
  const decoded = bytes.toString()
  if (encoded.length % 4 === 0 && BASE64.test(encoded) && bytes.equals(Buffer.from(decoded))) return decoded
  throw new ValuesError('a !!binary value is not UTF-8 text in base64, so Helm would refuse or damage it', line)
}
