// Mirrors the scanner of Helm's YAML library: https://github.com/go-yaml/yaml/blob/v2/scannerc.go
import { ValuesError } from '../value.ts'

const TAB = 0x09
const LF = 0x0a
const CR = 0x0d
const SPACE = 0x20
const HASH = 0x23
const COLON = 0x3a

const TAB_INDENT = 'a tab is used as indentation'
const ESCAPES: Partial<Record<string, string>> = {
  ...{ 0: '\0', a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r', e: '\x1b' },
  ...{ N: '\x85', _: '\xa0', L: '\u2028', P: '\u2029', '\t': '\t', ' ': ' ', '"': '"', "'": "'", '\\': '\\' },
}
const CODE_POINT = /x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}/y
const BLOCK_HEADER = /[|>](?:[-+][1-9]?|[1-9][-+]?)?/y
const RUN = { '"': /[^"\\\r\n]*/y, "'": /[^'\r\n]*/y }

function endsFlowScalar(code: number): boolean {
  return code === 0x2c || code === 0x3f || code === 0x5b || code === 0x5d || code === 0x7b || code === 0x7d // ,?[]{}
}

/** A cursor over YAML text that reads white space and scalars by go-yaml's rules. Lines end in LF or CRLF. */
export class Scanner {
  readonly text: string
  at: number
  line = 1
  lineStart: number
  /** Where the last scalar ended. The cursor may be lines further on. */
  scalarEnd = 0
  /** Outside brackets: whether a key or a list item may start here. A tab may not stand in such a place. */
  entryAllowed = true

  constructor(text: string) {
    this.text = text
    this.at = this.lineStart = text.startsWith('\ufeff') ? 1 : 0
  }

  get column(): number {
    return this.at - this.lineStart
  }

  get next(): string {
    return this.text.charAt(this.at)
  }

  fail(message: string, line = this.line): never {
    throw new ValuesError(message, line)
  }

  /** Consumes what a sticky expression matches here. */
  take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at
    if (!pattern.test(this.text)) return undefined
    return this.text.slice(this.at, (this.at = pattern.lastIndex))
  }

  /** True at white space or the end; other control characters are refused before scanning. */
  blankAt(offset: number): boolean {
    return offset >= this.text.length || this.text.charCodeAt(offset) <= SPACE
  }

  atIndicator(indicator: string): boolean {
    return this.next === indicator && this.blankAt(this.at + 1)
  }

  atDocumentEdge(): boolean {
    if (this.at >= this.text.length) return true
    if (this.at !== this.lineStart || !this.blankAt(this.at + 3)) return false
    return this.text.startsWith('---', this.at) || this.text.startsWith('...', this.at)
  }

  atLineEnd(): boolean {
    const { next } = this
    return next === '' || next === '\n' || next === '\r' || next === '#'
  }

  skipBlanks(): void {
    for (let code; (code = this.text.charCodeAt(this.at)) === SPACE || code === TAB;) this.at++
  }

  /** Moves past white space and comments. */
  skipToToken(inFlow: boolean): void {
    for (;;) {
      const code = this.text.charCodeAt(this.at)
      if (code === SPACE) this.at++
      else if (code === HASH) this.#skipLine()
      else if (code === TAB) {
        if (this.entryAllowed && !inFlow) this.fail(TAB_INDENT)
        this.at++
      } else if (!this.#takeBreak()) return
    }
  }

  /** `indent` is the column of the block collection around the scalar. */
  plain(indent: number, inFlow: boolean): string {
    const { text } = this
    let value = ''
    for (let joint = ''; ;) {
      const start = this.at
      let end = start
      let at = start
      for (; at < text.length; at++) {
        const code = text.charCodeAt(at)
        if (code <= SPACE) {
          if (code === LF || code === CR) break
        } else if (
          code === COLON
            ? this.blankAt(at + 1)
            : code === HASH
              ? at > end || at === start
              : inFlow && endsFlowScalar(code)
        )
          break
        else end = at + 1
      }
      this.at = at
      if (end === start) return value
      value += joint + text.slice(start, end)
      this.scalarEnd = end
      this.entryAllowed = false
      const breaks = this.#skipBreaks(indent)
      if (breaks === 0 || (!inFlow && this.column <= indent) || this.atDocumentEdge()) return value
      joint = folded(breaks)
    }
  }

  quoted(quote: '"' | "'"): string {
    const { line } = this
    let value = ''
    for (this.at++; ;) {
      if (this.atDocumentEdge()) this.fail('a quoted string is never closed', line)
      const run = this.take(RUN[quote]) ?? ''
      if (this.next === quote) {
        value += run
        this.at++
        if (quote === '"' || this.next !== quote) break
        value += quote
        this.at++
      } else if (this.next === '\\') value += run + this.#escape()
      else {
        let length = run.length
        while (run.charCodeAt(length - 1) <= SPACE) length--
        value += run.slice(0, length) + folded(this.#skipBreaks(-1))
      }
    }
    this.scalarEnd = this.at
    this.entryAllowed = false
    return value
  }

  block(parentIndent: number): string {
    const header = this.take(BLOCK_HEADER) ?? ''
    this.scalarEnd = this.at
    this.skipBlanks()
    if (!this.atLineEnd()) this.fail('text follows | or > on the same line; put the value in quotes')
    this.#skipLine()
    this.#takeBreak()

    const stated = Number(/\d/.exec(header)?.[0] ?? 0)
    let indent = stated ? Math.max(parentIndent, 0) + stated : Infinity
    let widest = 0
    let value = ''
    let lastBreak = ''
    let emptyLines = 0
    let foldable = false
    for (;;) {
      while (this.column < indent && this.text.charCodeAt(this.at) === SPACE) this.at++
      if (this.column < indent && this.next === '\t') this.fail(TAB_INDENT)
      const start = this.at
      widest = Math.max(widest, this.column)
      if (this.#takeBreak()) {
        emptyLines++
        if (header.includes('+')) this.scalarEnd = start
        continue
      }
      if (indent === Infinity) indent = Math.max(widest, parentIndent + 1, 1)
      if (this.column !== indent || start >= this.text.length) break
      const folds = header.startsWith('>') && !this.blankAt(start)
      this.#skipLine()
      this.scalarEnd = this.at
      value += folds && foldable ? folded(emptyLines + 1) : lastBreak + '\n'.repeat(emptyLines)
      value += this.text.slice(start, this.at)
      foldable = folds
      emptyLines = 0
      lastBreak = this.#takeBreak() ? '\n' : ''
    }
    this.entryAllowed = true
    if (header.includes('-')) return value
    return value + lastBreak + (header.includes('+') ? '\n'.repeat(emptyLines) : '')
  }

  #escape(): string {
    this.at++
    if (this.next === '\n' || this.next === '\r') return '\n'.repeat(this.#skipBreaks(-1) - 1)
    const simple = ESCAPES[this.next]
    if (simple !== undefined) {
      this.at++
      return simple
    }
    const code = parseInt(this.take(CODE_POINT)?.slice(1) ?? '', 16)
    if (code < 0xd800 || (code > 0xdfff && code <= 0x10ffff)) return String.fromCodePoint(code)
    return this.fail('a double-quoted string has an escape that Helm does not accept, such as \\/ or a surrogate pair')
  }

  /** Moves past line breaks and the blanks after them, and counts the breaks. */
  #skipBreaks(indent: number): number {
    let breaks = 0
    while (this.#takeBreak()) {
      breaks++
      while (this.text.charCodeAt(this.at) === SPACE) this.at++
      if (this.text.charCodeAt(this.at) !== TAB) continue
      if (this.column <= indent) this.fail(TAB_INDENT)
      this.skipBlanks()
    }
    return breaks
  }

  #skipLine(): void {
    const end = this.text.indexOf('\n', this.at)
    this.at = end < 0 ? this.text.length : this.text.charCodeAt(end - 1) === CR ? end - 1 : end
  }

  #takeBreak(): boolean {
    const code = this.text.charCodeAt(this.at)
    if (code !== LF && code !== CR) return false
    this.lineStart = this.at += code === CR ? 2 : 1
    this.line++
    this.entryAllowed = true
    return true
  }
}

function folded(breaks: number): string {
  return breaks > 1 ? '\n'.repeat(breaks - 1) : ' '
}
