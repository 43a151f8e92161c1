// Mirrors the grammar of Helm's YAML library: https://github.com/go-yaml/yaml/blob/v2/parserc.go
import { MAX_DEPTH, MAX_KEY_SPAN, MAX_NODES, TOO_DEEP, TOO_MANY } from '../limits.ts'
import { ValuesError } from '../value.ts'
import type { CollectionNode, Entry, Properties, ScalarNode, YamlNode } from './nodes.ts'
import { Scanner } from './scanner.ts'

export interface Syntax {
  root: YamlNode
  /** Where the first document ends. */
  end: number
  /** What is wrong with the text after it. */
  problem: ValuesError | undefined
}

const NAME = /[&*][\w-]+(?=[ \t\r\n?:,\]}%@`]|$)/y
const TAG = /!(?:!?[\w./:-]+)?(?=[ \t\r\n]|$)/y
const NEVER_STARTS_PLAIN = ',[]{}#&*!|>%@`'

/**
 * Parses the syntax that go-yaml v2 accepts. JavaScript's parsers follow YAML 1.2, which reads some texts differently
 * (`{a:}`) and refuses others that are common in values (a closing bracket in its key's column).
 */
export function parse(text: string): Syntax {
  return new Parser(text).document()
}

class Parser extends Scanner {
  #depth = 0
  #nodes = 0

  document(): Syntax {
    this.skipToToken(false)
    if (this.next === '%') this.fail('Helm 4 does not accept a % directive; remove it')
    this.#takeMarker('---')
    const root = this.#blockNode(-1, false)
    // Nothing can continue at column -1: this refuses text after the root, which Helm would silently drop.
    this.#continuesAt(-1)
    const end = this.at
    if (root.end > root.start) this.#takeMarker('...')
    do this.skipToToken(false)
    while (this.#takeMarker('---'))
    if (this.at >= this.text.length) return { root, end, problem: undefined }
    const message = 'there is more than one YAML document: Helm 4 merges them, Helm 3 and others read only the first'
    return { root, end, problem: new ValuesError(message, this.line) }
  }

  #takeMarker(marker: string): boolean {
    if (!this.atDocumentEdge() || !this.text.startsWith(marker, this.at)) return false
    this.at += marker.length
    this.entryAllowed = false
    return true
  }

  /** The node after an indicator, in a block collection at column `indent`. A map's list may share that column. */
  #blockNode(indent: number, inMap: boolean): YamlNode {
    const { at: after, line } = this
    // Properties on a line of their own belong to a map below them; those on a key's line belong to the key.
    let above: Properties | undefined
    for (;;) {
      this.skipToToken(false)
      const isItem = this.atIndicator('-')
      if (this.column < indent + (inMap && isItem ? 0 : 1) || this.atDocumentEdge()) {
        return this.#empty(above, after, line)
      }
      if (isItem) return this.#blockList(above)
      if (this.atIndicator('?')) return this.#blockMap(above, undefined)

      const { at: start, line: startLine, column, entryAllowed } = this
      const own = this.#properties(false)
      if (own && this.atLineEnd()) {
        above = this.#joined(above, own)
        continue
      }
      if (this.next === '|' || this.next === '>') {
        return this.#scalar('block', this.at, startLine, this.block(indent), this.#joined(above, own))
      }
      const node = this.#content(own, indent, false)
      if (!this.#takeColon(start, startLine, false)) {
        if (above && node.kind === 'alias') this.fail('an alias cannot have an anchor or a tag')
        node.properties = this.#joined(above, own)
        return node
      }
      if (!entryAllowed) this.fail('a value holds ": "; put it in quotes, or start the map on a new line')
      return this.#blockMap(above, { start, line: startLine, column, key: node })
    }
  }

  #blockList(properties: Properties | undefined): CollectionNode {
    if (!this.entryAllowed) this.fail('a list must start on a new line; put a lone - in quotes')
    const list = this.#open('list', 'block', properties, this.at, this.line)
    const { column } = this
    do {
      const { at: start, line } = this
      this.at++
      list.entries.push(entry({ start, line, column, key: undefined }, this.at, this.#blockNode(column, false)))
    } while (this.#continuesAt(column) && this.atIndicator('-'))
    return this.#close(list)
  }

  #blockMap(properties: Properties | undefined, first: Head | undefined): CollectionNode {
    if (!first && !this.entryAllowed) this.fail('a ? key must start on a new line; put a lone ? in quotes')
    const map = this.#open('map', 'block', properties, first?.start ?? this.at, this.line)
    const column = first?.column ?? this.column
    for (let head = first; head ?? this.#continuesAt(column); head = undefined) {
      if (!head && this.atIndicator('?')) map.entries.push(this.#explicitEntry())
      else map.entries.push(entry(head ?? this.#blockKey(), this.at, this.#blockNode(column, true)))
    }
    return this.#close(map)
  }

  #blockKey(): Head {
    const { at: start, line, column } = this
    if (this.atIndicator('-')) this.fail('a list item stands among the keys of a map')
    const key = this.#content(this.#properties(false), column, false)
    if (!this.#takeColon(start, line, false)) this.fail('a key is not followed by a colon and a space', line)
    return { start, line, column, key }
  }

  #explicitEntry(): Entry {
    const { at: start, line, column } = this
    this.at++
    const head = { start, line, column, key: this.#blockNode(column, true) }
    if (this.#continuesAt(column) && this.atIndicator(':')) return entry(head, ++this.at, this.#blockNode(column, true))
    return entry(head, undefined, this.#empty(undefined, head.key.end, line))
  }

  #continuesAt(column: number): boolean {
    this.skipToToken(false)
    if (this.atDocumentEdge()) return false
    if (!this.entryAllowed) this.fail('text follows a complete value; check its quotes and brackets')
    if (this.column > column) this.fail('a line is not indented like the keys or items around it')
    return this.column === column
  }

  /** Consumes the colon that makes a key of what began at `start`. */
  #takeColon(start: number, line: number, inFlow: boolean): boolean {
    if (this.line === line) this.skipBlanks()
    if (this.next !== ':' || !(inFlow || this.blankAt(this.at + 1))) return false
    if (this.line !== line) {
      if (this.entryAllowed && !inFlow) return false
      this.fail('a key or value runs over from the line above; check the indentation')
    }
    if (this.at - start > MAX_KEY_SPAN && Array.from(this.text.slice(start, this.at)).length > MAX_KEY_SPAN) {
      this.fail(`a key is longer than Helm's limit of ${MAX_KEY_SPAN} characters`)
    }
    this.at++
    this.entryAllowed = false
    return true
  }

  /** Anything but a block collection or a block scalar. */
  #content(properties: Properties | undefined, indent: number, inFlow: boolean): YamlNode {
    const { at: start, line, next } = this
    if (next === '"' || next === "'") return this.#scalar('quoted', start, line, this.quoted(next), properties)
    if (next === '[' || next === '{') return this.#flowCollection(properties, indent)
    if (next === '*') {
      if (properties) this.fail('an alias cannot have an anchor or a tag')
      this.#count()
      return { kind: 'alias', name: this.#name(), start, end: this.at, line, properties, value: undefined }
    }
    const isIndicator =
      next === '-' ? this.blankAt(start + 1) : (next === '?' || next === ':') && (inFlow || this.blankAt(start + 1))
    if (isIndicator || NEVER_STARTS_PLAIN.includes(next)) {
      if (properties) return this.#empty(properties, start, line)
      this.fail('a key or value is missing, or starts with a character that needs quotes')
    }
    return this.#scalar('plain', start, line, this.plain(indent, inFlow), properties)
  }

  #flowCollection(properties: Properties | undefined, indent: number): CollectionNode {
    const isMap = this.next === '{'
    const closer = isMap ? '}' : ']'
    const collection = this.#open(isMap ? 'map' : 'list', 'flow', properties, this.at, this.line)
    do {
      this.at++
      if (this.#nextInFlow(collection.line) === closer) break
      collection.entries.push(this.#flowEntry(isMap, indent, collection.line))
    } while (this.#nextInFlow(collection.line) === ',')
    if (this.next !== closer) this.fail(`a comma or ${closer} is missing, or a value inside brackets needs quotes`)
    this.#depth--
    collection.end = ++this.at
    this.entryAllowed = false
    return collection
  }

  #flowEntry(inMap: boolean, indent: number, openedOn: number): Entry {
    const { at: start, line, column } = this
    const first = this.#content(this.#properties(true), indent, true)
    const head = { start, line, column, key: first }
    const item = { start, line, column, key: undefined }
    if (!this.#takeColon(start, line, true)) {
      return inMap ? entry(head, undefined, this.#empty(undefined, first.end, line)) : entry(item, undefined, first)
    }
    const after = this.at
    const pair = inMap ? undefined : this.#open('map', 'pair', undefined, start, line)
    const node = ',]}'.includes(this.#nextInFlow(openedOn))
      ? this.#empty(undefined, after, line)
      : this.#content(this.#properties(true), indent, true)
    if (!pair) return entry(head, after, node)
    pair.entries.push(entry(head, after, node))
    return entry(item, undefined, this.#close(pair))
  }

  #nextInFlow(openedOn: number): string {
    this.skipToToken(true)
    if (this.atDocumentEdge()) this.fail('a [ or { is never closed', openedOn)
    return this.next
  }

  #properties(inFlow: boolean): Properties | undefined {
    let found: Properties | undefined
    for (let { next } = this; next === '&' || next === '!'; { next } = this) {
      const start = this.at
      const anchor = next === '&' ? this.#name() : undefined
      const tag =
        next === '!' ? (this.take(TAG) ?? this.fail('a tag is malformed; quote a value that starts with !')) : undefined
      found = this.#joined(found, { start, end: this.at, anchor, tag })
      this.entryAllowed = false
      if (inFlow) this.#nextInFlow(this.line)
      else this.skipBlanks()
    }
    return found
  }

  #joined(first: Properties | undefined, second: Properties | undefined): Properties | undefined {
    if (!first || !second) return first ?? second
    if ((first.anchor && second.anchor) || (first.tag && second.tag)) this.fail('a value has two anchors or two tags')
    return { start: first.start, end: second.end, anchor: first.anchor ?? second.anchor, tag: first.tag ?? second.tag }
  }

  #name(): string {
    this.entryAllowed = false
    const name = this.take(NAME)
    return (
      name?.slice(1) ??
      this.fail('an anchor is named with letters, digits, - and _; quote a value that starts with * or &')
    )
  }

  #scalar(
    kind: ScalarNode['kind'],
    start: number,
    line: number,
    text: string,
    properties: Properties | undefined,
  ): ScalarNode {
    this.#count()
    return { kind, text, start, end: this.scalarEnd, line, properties, value: undefined }
  }

  #empty(properties: Properties | undefined, at: number, line: number): ScalarNode {
    this.scalarEnd = properties?.end ?? at
    return this.#scalar('plain', this.scalarEnd, line, '', properties)
  }

  #open(
    kind: CollectionNode['kind'],
    style: CollectionNode['style'],
    properties: Properties | undefined,
    start: number,
    line: number,
  ): CollectionNode {
    this.#count()
    if (++this.#depth > MAX_DEPTH) this.fail(TOO_DEEP)
    return { kind, style, entries: [], start, end: start, line, properties, value: undefined }
  }

  #close(collection: CollectionNode): CollectionNode {
    this.#depth--
    collection.end = collection.entries.at(-1)?.node.end ?? collection.start
    return collection
  }

  #count(): void {
    if (++this.#nodes > MAX_NODES) this.fail(TOO_MANY)
  }
}

type Head = Pick<Entry, 'start' | 'line' | 'column' | 'key'>

function entry({ start, line, column, key }: Head, afterIndicator: number | undefined, node: YamlNode): Entry {
  return { start, line, column, key, name: undefined, afterIndicator, node }
}
