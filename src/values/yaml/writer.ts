import { MAX_TEXT_LENGTH, TOO_LONG } from '../limits.ts'
import { isMap, ValuesError, type Scalar, type Value } from '../value.ts'
import { isCollection, type YamlNode } from './nodes.ts'

/** A new key with its value, or a new list item. */
export interface Addition {
  name: string | undefined
  value: Value
}

const PLAIN = /^[A-Za-z/][\w./@:+=-]*(?: [\w./@+=-]+)*$/
const LONGEST_PLAIN = 1000
const WIDEST_INDENT = 8
/** What some YAML 1.1 or 1.2 reader takes for a boolean, null or number, among the texts that PLAIN allows. */
const OTHER_TYPE = /^(?:y|n|yes|no|on|off|true|false|null|e[-+]?\d+)$/i
const UNPRINTABLE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g
const UNFIT_FOR_BLOCK = /^\s|\n\n$|[ \t](?:\n|$)|[^\P{C}\n\t]|[\u2028\u2029]/u

/** Writes new values in the style of an existing text. */
export class Writer {
  readonly lineBreak: string
  readonly isJson: boolean
  /** What follows a colon or a comma inside brackets. */
  readonly space: string
  readonly #mapIndent: number
  readonly #listIndent: number
  readonly #literalBlocks: boolean
  #indented = 0

  constructor(text: string, root: YamlNode, { literalBlocks }: { literalBlocks: boolean }) {
    this.#literalBlocks = literalBlocks
    this.lineBreak = text[text.indexOf('\n') - 1] === '\r' ? '\r\n' : '\n'
    this.isJson = isCollection(root) && root.style === 'flow' && isJson(text)
    const first = isCollection(root) ? root.entries[0] : undefined
    this.space = this.isJson && first && first.afterIndicator === first.node.start ? '' : ' '
    this.#mapIndent = indentOf('map', root) ?? 2
    this.#listIndent = indentOf('list', root) ?? this.#mapIndent
  }

  /** Counted, since a text chooses its own indentation and every new line repeats it. */
  margin(width: number, blank = ' '): string {
    if ((this.#indented += width) > MAX_TEXT_LENGTH) throw new ValuesError(`with the new values, ${TOO_LONG}`)
    return blank.repeat(width)
  }

  /** `quote` is the first character of the scalar being replaced, whose quotes are kept where they can be. */
  scalar(value: Scalar, inFlow: boolean, quote = ''): string {
    if (typeof value !== 'string') return JSON.stringify(value)
    if (quote === "'" && /^[ -~]*$/.test(value)) return `'${value.replaceAll("'", "''")}'`
    if (quote !== '"' && !this.isJson && canBePlain(value, inFlow)) return value
    return JSON.stringify(value).replace(
      UNPRINTABLE,
      (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
    )
  }

  /** Whether `blockValue` would write the value after a `|`. */
  isLiteralBlock(value: Value): boolean {
    return this.#literalBlocks && typeof value === 'string' && value.includes('\n') && !UNFIT_FOR_BLOCK.test(value)
  }

  flow(value: Value): string {
    if (typeof value !== 'object' || value === null) return this.scalar(value, true)
    const inside = additionsOf(value)
      .map((addition) => this.flowEntry(addition))
      .join(`,${this.space}`)
    return Array.isArray(value) ? `[${inside}]` : `{${inside}}`
  }

  flowEntry({ name, value }: Addition): string {
    return (name === undefined ? '' : `${this.scalar(name, true)}:${this.space}`) + this.flow(value)
  }

  /** Whole lines. */
  blockEntries(additions: readonly Addition[], column: number): string {
    return additions.map((addition) => this.margin(column) + this.blockEntry(addition, column)).join('')
  }

  /** From the key or dash to the end of the entry's last line. */
  blockEntry({ name, value }: Addition, column: number): string {
    if (name === undefined) return `-${this.blockValue(value, column, true)}`
    return `${this.scalar(name, false)}:${this.blockValue(value, column, false)}`
  }

  /** What follows a colon or dash. `lineEnd` ends the line that they are on, and may hold comments. */
  blockValue(value: Value, column: number, isItem: boolean, lineEnd = this.lineBreak): string {
    if (typeof value === 'string' && this.isLiteralBlock(value) && lineEnd === this.lineBreak) {
      const indent = column + (isItem ? 2 : this.#mapIndent)
      const lines = value
        .replace(/\n$/, '')
        .split('\n')
        .map((line) => (line && this.margin(indent) + line) + lineEnd)
      return ` |${value.endsWith('\n') ? '' : '-'}${lineEnd}${lines.join('')}`
    }
    if (typeof value !== 'object' || value === null) return ` ${this.scalar(value, false)}${lineEnd}`
    const additions = additionsOf(value)
    if (additions.length === 0) return ` ${this.flow(value)}${lineEnd}`
    if (!isItem)
      return lineEnd + this.blockEntries(additions, column + (isMap(value) ? this.#mapIndent : this.#listIndent))
    const lines = this.blockEntries(additions, column + 2)
    return lineEnd === this.lineBreak ? lines.slice(column + 1) : lineEnd + lines
  }
}

/** A map's entries in sorted order, or a list's items. */
export function additionsOf(value: Exclude<Value, Scalar>): Addition[] {
  if (Array.isArray(value)) return value.map((item) => ({ name: undefined, value: item }))
  return Object.keys(value)
    .sort()
    .map((name) => ({ name, value: value[name] ?? null }))
}

function canBePlain(text: string, inFlow: boolean): boolean {
  if (text.length > LONGEST_PLAIN || !PLAIN.test(text) || OTHER_TYPE.test(text)) return false
  return !(inFlow ? /:/ : /:( |$)/).test(text)
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text.trim())
    return true
  } catch {
    return false
  }
}

/** How far the text indents its first block map, or block list, under a key. */
function indentOf(kind: 'map' | 'list', parent: YamlNode): number | undefined {
  if (!isCollection(parent) || parent.style !== 'block') return undefined
  for (const { key, column, node } of parent.entries) {
    const first = key && node.kind === kind && node.style === 'block' ? node.entries[0] : undefined
    const found = first ? first.column - column : indentOf(kind, node)
    if (found !== undefined) return Math.min(found, WIDEST_INDENT)
  }
  return undefined
}
