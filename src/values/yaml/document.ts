// Our own YAML reader. Helm reads values with go-yaml v2 and converts them to JSON, and JavaScript's libraries differ
// from that on booleans, numbers, repeated keys and merge keys: each difference would be a way past a lock. It also
// stops at our limits while it reads, and keeps the offsets that the editor needs to change a text in place.
// Mirrors https://github.com/kubernetes-sigs/yaml/blob/master/yaml.go
import { MAX_TEXT_LENGTH, TOO_LONG } from '../limits.ts'
import { isMap, ValuesError, type ValueMap } from '../value.ts'
import { Composer } from './compose.ts'
import { parse, type Syntax } from './parser.ts'

export interface ValuesDocument extends Syntax {
  values: ValueMap
  nodes: number
}

// eslint-disable-next-line no-control-regex
const FORBIDDEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff\p{Cs}]|\r(?!\n)/u
const LATE_BOM = /\ufeff(?<=[\n\ufeff].)/
const CROWDED_SEPARATOR = /^---(?![ \t]*$|[ \t]+#)/m
const HELM_LINE_BUFFER = 4096

/** Throws a ValuesError where there is no reading at all. */
export function readDocument(text: string): ValuesDocument {
  if (text.length > MAX_TEXT_LENGTH) throw new ValuesError(TOO_LONG)
  refuse(
    text,
    FORBIDDEN,
    'the text holds a control character or an unusual line break; write it as an escape in double quotes',
  )
  refuse(text, LATE_BOM, 'a byte order mark starts a line other than the first; remove it')
  refuse(text, CROWDED_SEPARATOR, 'text follows --- on the same line, which Helm 4 refuses')
  const syntax = parse(text)
  const composer = new Composer()
  const values = composer.compose(syntax.root) ?? {}
  if (!isMap(values))
    throw new ValuesError('the values must be a map of keys, not a list or a scalar', syntax.root.line)
  return { ...syntax, values, nodes: composer.nodes, problem: composer.problem ?? syntax.problem }
}

/** Helm 4.2.0 loses an unterminated last line that exactly fills its read buffer. */
export function lastLineProblem(text: string): ValuesError | undefined {
  const bytes = Buffer.byteLength(text.slice(text.lastIndexOf('\n') + 1))
  if (bytes === 0 || bytes % HELM_LINE_BUFFER !== 0) return undefined
  const message = `Helm 4 drops a last line whose length is a multiple of ${HELM_LINE_BUFFER} bytes; end it with a newline`
  return new ValuesError(message, lineAt(text, text.length))
}

/** Helm 4 ends the last line before it parses, which shows in a block scalar there. */
export function terminated(text: string, lineBreak = '\n'): string {
  return text === '' || text === '\ufeff' || text.endsWith('\n') || text.endsWith('\r') ? text : text + lineBreak
}

function refuse(text: string, pattern: RegExp, message: string): void {
  const offset = text.search(pattern)
  if (offset >= 0) throw new ValuesError(message, lineAt(text, offset))
}

function lineAt(text: string, offset: number): number {
  let line = 1
  for (let at = text.indexOf('\n'); at >= 0 && at < offset; at = text.indexOf('\n', at + 1)) line++
  return line
}
