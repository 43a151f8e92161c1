import { ValuesError } from './value.ts'

/** A list of splices is in ascending order without overlaps, and all its offsets refer to the same text. */
export type Splice = [start: number, length: number, insert: string]

/** The splices may come from an annotation that anyone can write, so nothing about them is trusted. */
export function applySplices(text: string, splices: readonly Splice[]): string {
  const untrusted: unknown = splices
  if (!Array.isArray(untrusted)) throw new ValuesError('the splices are not a list')
  let result = ''
  let at = 0
  for (const splice of untrusted) {
    if (!isSplice(splice) || splice[0] < at || splice[0] + splice[1] > text.length) {
      throw new ValuesError('a splice is malformed, out of order or outside the text')
    }
    result += text.slice(at, splice[0]) + splice[2]
    at = splice[0] + splice[1]
  }
  return result + text.slice(at)
}

function isSplice(value: unknown): value is Splice {
  if (!Array.isArray(value) || value.length !== 3) return false
  const [start, length, insert] = value as unknown[]
  return Number.isInteger(start) && Number.isInteger(length) && Number(length) >= 0 && typeof insert === 'string'
}

/** The splices that turn `after` back into `before`, given those that made it. The ends may differ in other ways. */
export function invertSplices(before: string, after: string, splices: readonly Splice[]): Splice[] {
  const undo: Splice[] = []
  const restore = (start: number, written: string, original: string): void => {
    const shorter = Math.min(written.length, original.length)
    let head = 0
    while (head < shorter && written[head] === original[head]) head++
    let tail = 0
    while (head + tail < shorter && written.at(-1 - tail) === original.at(-1 - tail)) tail++
    if (written === original) return
    const splice: Splice = [start + head, written.length - head - tail, original.slice(head, original.length - tail)]
    const previous = undo.at(-1)
    if (previous && previous[0] + previous[1] === splice[0]) {
      previous[1] += splice[1]
      previous[2] += splice[2]
    } else undo.push(splice)
  }
  let done = 0
  let shift = 0
  for (const [start, length, insert] of splices) {
    if (start + length > before.length || start + shift + insert.length > after.length) break
    restore(start + shift, insert, before.slice(start, start + length))
    done = start + length
    shift += insert.length - length
  }
  restore(done + shift, after.slice(done + shift), before.slice(done))
  return undo
}
