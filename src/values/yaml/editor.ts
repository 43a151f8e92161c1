import type { Splice } from '../splices.ts'
import { isEqual, type Value, type ValueMap } from '../value.ts'
import { diffEntries, type EntryChanges } from './entry-changes.ts'
import { isCollection, type CollectionNode, type Entry, type YamlNode } from './nodes.ts'
import type { Syntax } from './parser.ts'
import { additionsOf, type Writer } from './writer.ts'

const FILLER_LINE = /( *)(#.*)?\r?\n/y

/** Works out the splices that give a text other values. The text's last line is terminated. */
export class Editor {
  readonly #text: string
  readonly #writer: Writer
  readonly #sweep: boolean
  readonly #splices: Splice[] = []
  /** What each anchor that survives will hold. Nodes are visited in the text's order, so this is known at its aliases. */
  readonly #anchored = new Map<YamlNode | undefined, Value>()

  /** With `sweep`, a removed entry takes along the blank lines and indented comments below it. */
  constructor(text: string, writer: Writer, { sweep }: { sweep: boolean }) {
    this.#sweep = sweep
    this.#text = text
    this.#writer = writer
  }

  edit({ root, end }: Syntax, wanted: ValueMap): Splice[] {
    const changes = isCollection(root) ? diffEntries(root, wanted) : undefined
    if (changes && isCollection(root)) this.#editCollection(root, changes)
    else {
      this.#splice(root.properties?.start ?? root.start, root.end, '')
      this.#splice(end, end, this.#writer.blockEntries(additionsOf(wanted), 0))
    }
    return this.#splices
  }

  #editEntry(entry: Entry, wanted: Value, inFlow: boolean): void {
    const { key, node } = entry
    if (key?.kind === 'alias' && !this.#holds(key, key.value)) {
      this.#splice(key.start, key.end, this.#writer.scalar(entry.name ?? '', inFlow))
    } else if (key) this.#keep(key, key.value ?? null)

    if (isCollection(node)) {
      const changes = diffEntries(node, wanted)
      if (changes && canFollow(node, changes)) {
        this.#editCollection(node, changes)
        this.#keep(node, wanted)
        return
      }
    } else if (this.#holds(node, wanted)) {
      this.#keep(node, wanted)
      return
    }
    this.#replace(entry, wanted, inFlow)
  }

  #holds(node: YamlNode, wanted: Value | undefined): boolean {
    return isEqual(node.kind === 'alias' ? this.#anchored.get(node.target) : node.value, wanted)
  }

  #keep(node: YamlNode, value: Value): void {
    if (node.properties?.anchor !== undefined) this.#anchored.set(node, value)
  }

  #replace({ node, key, column, afterIndicator }: Entry, wanted: Value, inFlow: boolean): void {
    const isEmpty = node.start === node.end
    const isWord = (node.kind === 'plain' || node.kind === 'quoted') && !isEmpty && !node.properties?.tag
    const staysWord = inFlow || node.kind === 'quoted' || !this.#writer.isLiteralBlock(wanted)
    if (isWord && staysWord && (typeof wanted !== 'object' || wanted === null)) {
      this.#splice(node.start, node.end, this.#writer.scalar(wanted, inFlow, this.#text[node.start]))
      this.#keep(node, wanted)
    } else if (inFlow || afterIndicator === undefined) {
      const space = isEmpty && !node.properties ? ' ' : ''
      this.#splice(node.properties?.start ?? node.start, node.end, space + this.#writer.flow(wanted))
    } else {
      const end = this.#nextLine(node.end)
      const gap = this.#text.slice(afterIndicator, node.start)
      const linesAbove = gap.slice(0, gap.lastIndexOf('\n') + 1)
      const lineEnd = linesAbove ? withoutProperties(linesAbove) : this.#text.slice(node.end, end).replace(/^#/, ' #')
      this.#splice(afterIndicator, end, this.#writer.blockValue(wanted, column, !key, lineEnd))
    }
  }

  #editCollection(node: CollectionNode, changes: EntryChanges): void {
    if (node.style === 'block') this.#editBlock(node, changes)
    else this.#editFlow(node, changes)
  }

  #editBlock({ entries, end: entriesEnd }: CollectionNode, { kept, appended }: EntryChanges): void {
    const column = entries[0]?.column ?? 0
    // In `- a: 1` the first entry shares its line with the dash; if it goes, the next that stays takes its place.
    let vacated: number | undefined
    for (const entry of entries) {
      const { wanted, before = [] } = kept.get(entry) ?? {}
      if (wanted === undefined) {
        const lineStart = entry.start - column
        if (this.#text.slice(lineStart, entry.start).trim() !== '') vacated = entry.start
        const end = this.#nextLine(entry.node.end)
        if (vacated === undefined) this.#splice(lineStart, this.#sweep ? this.#afterFiller(end, column) : end, '')
        continue
      }
      const inserted = before.map((addition) => this.#writer.blockEntry(addition, column) + this.#writer.margin(column))
      this.#splice(vacated ?? entry.start, entry.start, inserted.join(''))
      vacated = undefined
      this.#editEntry(entry, wanted, false)
    }
    if (appended.length === 0) return
    const at = this.#afterFiller(this.#nextLine(entriesEnd), column)
    this.#splice(at, at, this.#writer.blockEntries(appended, column))
  }

  #editFlow({ entries, start, end }: CollectionNode, { kept, appended }: EntryChanges): void {
    const opening = this.#text.slice(start, entries[0]?.start ?? start)
    const lineStart = opening.lastIndexOf('\n') + 1
    const { lineBreak, space } = this.#writer
    const comma = (): string =>
      `,${lineStart ? lineBreak + this.#writer.margin(opening.length - lineStart, opening.at(-1)) : space}`
    const added = appended.map((addition) => this.#writer.flowEntry(addition))
    let vacated: number | undefined
    let last: YamlNode | undefined
    for (const entry of entries) {
      const { wanted, before = [] } = kept.get(entry) ?? {}
      if (wanted === undefined) {
        vacated ??= entry.start
        continue
      }
      const inserted = before.map((addition) => this.#writer.flowEntry(addition) + comma())
      this.#splice(vacated ?? entry.start, entry.start, inserted.join(''))
      vacated = undefined
      this.#editEntry(entry, wanted, true)
      last = entry.node
    }
    const entriesEnd = entries.at(-1)?.node.end ?? start + 1
    if (!last) {
      if (added.length > 0) this.#splice(vacated ?? entriesEnd, entriesEnd, added.join(`,${space}`))
      else if (entries.length > 0) this.#splice(start + 1, end - 1, '')
    } else if (vacated !== undefined || added.length > 0) {
      // Without the space, the colon in `{a:, b: 1}` would be part of the key.
      const gap = endsEmpty(last) ? ' ' : ''
      this.#splice(last.end, entriesEnd, gap + added.map((text) => comma() + text).join(''))
    }
  }

  #nextLine(offset: number): number {
    return this.#text.indexOf('\n', offset) + 1
  }

  /** Comments that are indented under an entry stay with it. */
  #afterFiller(offset: number, column: number): number {
    for (let at = (FILLER_LINE.lastIndex = offset); ; at = FILLER_LINE.lastIndex) {
      const [line, margin = '', comment] = FILLER_LINE.exec(this.#text) ?? []
      if (line === undefined || (comment === undefined ? !this.#sweep : margin.length <= column)) return at
    }
  }

  #splice(start: number, end: number, insert: string): void {
    if (end > start || insert !== '') this.#splices.push([start, end - start, insert])
  }
}

/** A block collection cannot be empty, and a pair has no braces to hold a second key. */
function canFollow({ style }: CollectionNode, { kept, appended }: EntryChanges): boolean {
  return style === 'flow' || (kept.size > 0 && (style === 'block' || appended.length === 0))
}

function endsEmpty(node: YamlNode): boolean {
  const inner = node.kind === 'map' && node.style === 'pair' ? (node.entries[0]?.node ?? node) : node
  return inner.start === inner.end
}

/** Leaves the comments and line breaks of the text between an indicator and its value. */
function withoutProperties(gap: string): string {
  return gap.replace(/#.*|[ \t]?[&!]\S*/g, (found) => (found.startsWith('#') ? found : '')).replace(/^#/, ' #')
}
