// Gives each item of a List a text of its own, so that limits, line numbers and edits work on one object at a time.
import type { Node } from 'yaml'
import { yaml } from '../base/libraries.ts'
import type { Value } from '../values/value.ts'

/** A piece of a file. */
export interface Slice {
  text: string
  /** The line of the file on which the text starts. */
  line: number
}

/** Cuts a List in block style, as `kubectl get -o yaml` prints it, at its dashes. */
export function yamlListSlices({ text, line }: Slice): Slice[] | undefined {
  if (!/^kind: *["']?\w*List\b/m.test(text)) return undefined
  const lines = text.slice(0, -1).split('\n')
  const start = lines.findIndex((row) => /^items:\s*(#.*)?$/.test(row)) + 1
  if (start === 0) return undefined
  const slices: Slice[] = []
  let dash: string | undefined
  for (const [i, row] of lines.slice(start).entries()) {
    const blank = /^\s*(#|$)/.test(row)
    const item = slices.at(-1)
    if (!blank && /^[^\s-]/.test(row)) break
    dash ??= /^ *- /.exec(row)?.[0]
    if (dash && row.startsWith(dash)) slices.push({ text: `${row.slice(dash.length)}\n`, line: line + start + i })
    else if (!blank && row.search(/\S/) < (dash?.length ?? Infinity)) return undefined
    else if (item) item.text += `${dedent(row, dash?.length ?? 0)}\n`
  }
  return slices.length > 0 ? slices : undefined
}

/** The items of a List in any other style. One that uses an anchor is given as JSON, since it may not stand alone. */
export function itemSlices({ text, line }: Slice, items: readonly Value[]): Slice[] {
  const { isNode, isSeq, LineCounter, parseDocument } = yaml()
  const lineCounter = new LineCounter()
  const list = parseDocument(text, { lineCounter, schema: 'failsafe', uniqueKeys: false }).get('items')
  return items.map((value, i) => {
    const node = isSeq(list) ? list.items[i] : undefined
    if (!isNode(node) || !node.range) return { text: `${JSON.stringify(value)}\n`, line }
    const start = lineCounter.linePos(node.range[0])
    const [first, ...rest] = text.slice(node.range[0], node.range[1]).replace(/\n$/, '').split('\n')
    const own = [first, ...rest.map((row) => dedent(row, start.col - 1))].join('\n')
    return { text: `${hasAlias(node) ? JSON.stringify(value) : own}\n`, line: line + start.line - 1 }
  })
}

function dedent(row: string, width: number): string {
  return row.slice(Math.min(width, row.search(/[^ ]|$/)))
}

function hasAlias(root: Node): boolean {
  let found = false
  yaml().visit(root, (_, node) => {
    found ||= yaml().isAlias(node)
  })
  return found
}
