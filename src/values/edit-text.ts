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
  const problem = current.problem ?? limitProblem(wanted)
  if (problem) throw problem
  if (isEqual(current.values, wanted)) return { text, undo: [] }

  const source = terminated(text, text.includes('\r\n') ? '\r\n' : '\n')
  const document = readDocument(source)
  const writer = new Writer(source, document.root)
  const attempt = (splices: Splice[]): Rewrite | ValuesError => {
    const edited = applySplices(source, splices)
    const result = source === text ? edited : unterminated(edited)
    const reading = readValues(result)
    if (reading.problem) return reading.problem
    if (!isEqual(reading.values, wanted)) return new ValuesError('Helm would read them differently')
    return { text: result, undo: invertSplices(text, result, splices) }
  }

  const minimal = attempt(new Editor(source, writer).edit(document, wanted))
  if (!(minimal instanceof ValuesError)) return minimal
  // An edit can change the lines around it: a removed key may leave a comment to be swallowed by a block scalar.
  const start = source.startsWith('\ufeff') ? 1 : 0
  const fresh = writer.isJson ? writer.flow(wanted) + writer.lineBreak : writer.blockEntries(additionsOf(wanted), 0)
  const whole = attempt([[start, source.length - start, fresh]])
  if (whole instanceof ValuesError) throw new ValuesError(`the values cannot be written as YAML: ${whole.message}`)
  return whole
}

/** Takes the final line break off again, unless Helm would then read the text differently. */
function unterminated(text: string): string {
  const shorter = text.slice(0, text.endsWith('\r\n') ? -2 : text.endsWith('\n') ? -1 : undefined)
  return shorter.endsWith('\n') || lastLineProblem(shorter) ? text : shorter
}
