import { MAX_KEY_SPAN } from './limits.ts'
import { isMap, ValuesError, type Value } from './value.ts'

/** JSON leaves these unescaped. go-yaml refuses them, but for U+0085, which it takes for a line break. */
const UNSAFE = /[\x7f-\x9f\ufffe\uffff]/
/** Go's JSON encoder writes each of these as six characters. */
const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g
const LONGEST_ESCAPE = 6
/** Up to this length, a loop is quicker than a call to a regular expression. */
const SHORT = 16

/**
 * Some controllers read the JSON of inline values with a YAML parser and ignore its error, so one bad character drops
 * all of them, the enforced ones too. Only for a tree that is within the limits.
 */
export function inlineProblem(node: Value | undefined): ValuesError | undefined {
  if (typeof node === 'string') return isUnsafe(node) ? unsafeCharacter('string') : undefined
  if (typeof node !== 'object' || node === null) return undefined
  let problem: ValuesError | undefined
  if (isMap(node)) for (const key in node) problem ??= keyProblem(key)
  for (const child of isMap(node) ? Object.values(node) : node) problem ??= inlineProblem(child)
  return problem
}

function isUnsafe(text: string): boolean {
  if (text.length > SHORT) return UNSAFE.test(text)
  for (let i = 0; i < text.length; i++) if (text.charCodeAt(i) >= 0x7f) return UNSAFE.test(text)
  return false
}

function keyProblem(key: string): ValuesError | undefined {
  if (isUnsafe(key)) return unsafeCharacter('key')
  if (key.length * LONGEST_ESCAPE + 2 <= MAX_KEY_SPAN) return undefined
  const encoded = JSON.stringify(key).replace(ESCAPED_BY_GO, '_'.repeat(LONGEST_ESCAPE))
  if (Array.from(encoded).length <= MAX_KEY_SPAN) return undefined
  return new ValuesError(
    `a key is longer than ${MAX_KEY_SPAN - 2} characters as JSON, which makes the controller drop all inline values`,
  )
}

function unsafeCharacter(where: string): ValuesError {
  return new ValuesError(
    `a ${where} holds a control character (U+007F to U+009F, U+FFFE or U+FFFF), ` +
      'which makes the controller drop or change the inline values',
  )
}
