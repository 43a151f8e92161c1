import { limitProblem } from './limits.ts'
import { readValues } from './read.ts'
import { applySplices, invertSplices, type Splice } from './splices.ts'
import { isEqual, ValuesError, type ValueMap } from './value.ts'
import { lastLineProblem, readDocument, terminated } from './yaml/document.ts'
import { Editor } from './yaml/editor.ts'
import { additionsOf, Writer } from './yaml/writer.ts'

export { applySplices, type Splice }

export interface Rewrite {
  text: string
  /** Turns `text` back into the input. */
  undo: Splice[]
}

/**
 * Edits as little of a values text as it takes for `readValues` to give `wanted`. Throws a ValuesError if the text has
 * a problem, or if no text within the limits has those values.
 */
export function rewriteText(text: string, wanted: ValueMap): Rewrite {
  const current = readValues(text)
  const obstacle = current.problem ?? limitProblem(wanted)
  if (obstacle) throw obstacle
  if (isEqual(current.values, wanted)) return { text, undo: [] }

  const source = terminated(text, text.includes('\r\n') ? '\r\n' : '\n')
  let refusal = ''
  // A new block scalar on an unterminated last line would be read in two ways.
  for (const splices of edits(source, wanted, source === text)) {
    const edited = applySplices(source, splices)
    const result = source === text ? edited : unterminated(edited)
    const { values, problem } = readValues(result)
    if (!problem && isEqual(values, wanted)) return { text: result, undo: invertSplices(text, result, splices) }
    refusal = problem?.message ?? 'Helm would read them differently'
  }
  throw new ValuesError(`the values cannot be written as YAML: ${refusal}`)
}

/** Ever wider ways to write the values. An edit can spoil its neighbours: a block scalar swallows a comment below it. */
function* edits(text: string, wanted: ValueMap, literalBlocks: boolean): Generator<Splice[]> {
  const document = readDocument(text)
  yield new Editor(text, new Writer(text, document.root, { literalBlocks }), { sweep: false }).edit(document, wanted)
  const writer = new Writer(text, document.root, { literalBlocks: false })
  yield new Editor(text, writer, { sweep: true }).edit(document, wanted)
  const start = text.startsWith('\ufeff') ? 1 : 0
  const whole = writer.isJson ? writer.flow(wanted) + writer.lineBreak : writer.blockEntries(additionsOf(wanted), 0)
  yield [[start, text.length - start, whole]]
}

/** Takes the final line break off again, where Helm can do without it. */
function unterminated(text: string): string {
  const shorter = text.replace(/\r?\n$/, '')
  return shorter.endsWith('\n') || lastLineProblem(shorter) ? text : shorter
}
