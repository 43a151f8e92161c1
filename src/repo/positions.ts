// From a place in an object to the line that a person edits.
import type { Location } from '../engine/index.ts'
import type { Position } from '../io/input-error.ts'
import { lineOf } from '../values/locate.ts'
import { readValues } from '../values/read.ts'
import { childOf, getAt, type Path } from '../values/tree.ts'
import type { Value } from '../values/value.ts'
import type { Document } from './documents.ts'

export type Spot = Omit<Location, 'object'>

/** How many steps of a path exist. */
export function depthIn(root: Value | undefined, path: Path): number {
  let node = root
  const missing = path.findIndex((step) => (node = childOf(node, step)) === undefined)
  return missing < 0 ? path.length : missing
}

/** The line of a path in YAML text, or of the nearest thing above it that is there. */
function nearestLine(text: string, root: Value, path: Path): number | undefined {
  const depth = depthIn(root, path)
  return depth === 0 ? undefined : lineOf(text, path.slice(0, depth))
}

/** The line of a spot inside a text of values. */
export function lineInValues(text: string, { path, line }: Spot): number | undefined {
  return line ?? (path && nearestLine(text, readValues(text).values, path))
}

/** Where a path is in a document. With none, where the document's first key is. */
export function positionOf(document: Document, path: Path = []): Position & { line: number } {
  const { text, line } = document.slice()
  const first = (): number => text.slice(0, text.search(/^[ \t]*[^\s#]/m)).split('\n').length
  return { file: document.file, line: line + (nearestLine(text, document.value, path) ?? first()) - 1 }
}

interface TextField {
  line: number
  /** Only a literal block (`|`) has one line of the file for each line of its text. */
  isLiteral: boolean
}

/** Findings come many to a field, and finding the field means parsing the document. */
let last: { document: Document; name: string; field: TextField } | undefined

function textField(document: Document, path: Path): TextField {
  const name = JSON.stringify(path)
  if (last?.document === document && last.name === name) return last.field
  const { line } = positionOf(document, path)
  const slice = document.slice()
  const row = slice.text.split('\n', line - slice.line + 1).at(-1) ?? ''
  last = { document, name, field: { line, isLiteral: /\s\|[-+\d]{0,2}(?:\s+#.*|\s*)$/.test(row) } }
  return last.field
}

export function locateIn(document: Document, spot: Spot): Position {
  const content = getAt(document.value, spot.field)
  if (typeof content !== 'string') return positionOf(document, [...spot.field, ...(spot.path ?? [])])
  const { line, isLiteral } = textField(document, spot.field)
  return { file: document.file, line: line + (isLiteral ? (lineInValues(content, spot) ?? 0) : 0) }
}
