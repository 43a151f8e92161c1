// Splits a file into YAML or JSON documents as kubectl does, and reads each in Go's dialect of YAML.
// Mirrors https://github.com/kubernetes/apimachinery/blob/master/pkg/util/yaml/decoder.go
import { releaseResourceOf } from '../adapters/registry.ts'
import { InputError } from '../io/input-error.ts'
import { isKubeObject, refOf } from '../kube/object.ts'
import { GROUP } from '../policy/kinds.ts'
import { limitProblem } from '../values/limits.ts'
import { readValues } from '../values/read.ts'
import { isMap, parseJson, type Value, type ValueMap, type ValuesError } from '../values/value.ts'
import { itemSlices, yamlListSlices, type Slice } from './lists.ts'

export interface Document {
  file: string
  value: ValueMap
  /** Lazy, since the items of a JSON List have no text of their own until they are looked for. */
  slice(): Slice
}

export interface BrokenDocument {
  error: InputError
  text: string
}

export interface Documents {
  documents: Document[]
  broken: BrokenDocument[]
}

const SEPARATOR = /^(?:---|\.\.\.)(?:[ \t]+\n?|\n)/m
const BETWEEN_JSON = /(?<=\}[ \t]*\n)(?=\{)/
const CONTENT = /^[ \t]*[^\s#%]/m

function countLines(text: string): number {
  let count = 0
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++
  return count
}

/** The documents of a file, with each List replaced by its items. */
export function parseDocuments(text: string, file: string): Documents {
  const found: Documents = { documents: [], broken: [] }
  for (const slice of slicesOf(text)) {
    const unseparated = lacksSeparator(slice, file)
    if (unseparated) {
      found.broken.push(unseparated)
      continue
    }
    const items = yamlListSlices(slice)?.map((item) => ({ item, ...readDocument(item.text) }))
    if (items?.every(({ problem }) => !problem)) {
      for (const { item, values } of items) add(found, { file, value: values, slice: () => item })
      continue
    }
    const { values, problem } = readDocument(slice.text)
    if (problem) found.broken.push(brokenBy(problem, slice, file))
    else add(found, { file, value: values, slice: () => slice })
  }
  return found
}

function slicesOf(raw: string): Slice[] {
  const text = raw.replace(/\r\n?/g, '\n').replace(/(?<!\n)$/, '\n')
  const slices: Slice[] = []
  let line = 1
  for (const [i, part] of text.split(new RegExp(`(${SEPARATOR.source})`, 'm')).entries()) {
    for (const piece of part.startsWith('{') ? part.split(BETWEEN_JSON) : [part]) {
      if (i % 2 === 0 && CONTENT.test(piece)) slices.push({ text: piece, line })
      line += countLines(piece)
    }
  }
  return slices
}

/** Of two objects with no `---` between them, Go would keep the second and lose the first in silence. */
function lacksSeparator({ text, line }: Slice, file: string): BrokenDocument | undefined {
  const repeats = [/^kind:/gm, /^metadata:/gm].flatMap((key) => [...text.matchAll(key)][1]?.index ?? [])
  if (repeats.length < 2) return undefined
  const position = { file, line: line + countLines(text.slice(0, Math.min(...repeats))) }
  return { text, error: new InputError('kind is given twice; put a line of --- between two objects', position) }
}

export function parseJsonMap(text: string): ValueMap | undefined {
  return /^\s*\{/.test(text) ? (parseJson(text) as ValueMap | undefined) : undefined
}

function readDocument(text: string): { values: ValueMap; problem?: ValuesError | undefined } {
  const json = parseJsonMap(text)
  if (!json) {
    const reading = readValues(text, { cache: false })
    return mustBeExact(reading.values) ? reading : { values: reading.values }
  }
  const objects = itemsOf(json) ?? [json]
  return { values: json, problem: objects.map((object) => limitProblem(object)).find(Boolean) }
}

/** Text that tools read in different ways is refused only where our verdict could differ. */
function mustBeExact(value: ValueMap): boolean {
  if (!isKubeObject(value)) return true
  return refOf(value).group === GROUP || releaseResourceOf(refOf(value)) !== undefined
}

function itemsOf({ kind, items }: ValueMap): Value[] | undefined {
  return typeof kind === 'string' && kind.endsWith('List') && Array.isArray(items) ? items : undefined
}

function add(found: Documents, document: Document): void {
  const items = itemsOf(document.value)
  if (!items) {
    found.documents.push(document)
    return
  }
  let slices: Slice[] | undefined
  for (const [i, value] of items.entries()) {
    if (!isMap(value)) continue
    const slice = (): Slice => (slices ??= itemSlices(document.slice(), items))[i] ?? document.slice()
    add(found, { file: document.file, value, slice })
  }
}

/** What text copied from a web page or a chat brings along. The parser may trip over it a line later. */
const PASTED = [
  { pattern: /^```/, reason: 'a Markdown fence is not YAML; remove it' },
  { pattern: /^[ \w.-]*:?\u00a0/, reason: 'a no-break space (U+00A0) stands where YAML needs a plain one' },
]

export function brokenBy(problem: ValuesError, { text, line }: Slice, file: string): BrokenDocument {
  const faultLine = problem.line ?? 1
  const upToFault = text.split('\n', faultLine)
  const pasted = PASTED.map(({ pattern, reason }) => ({
    reason,
    at: upToFault.findLastIndex((row) => pattern.test(row)),
  }))
  // Further up, it may be no more than a word in a block of text.
  const cause = pasted.find(({ at }) => at >= Math.max(0, faultLine - 2))
  return {
    text,
    error: new InputError(cause?.reason ?? problem.message, { file, line: line + (cause?.at ?? faultLine - 1) }),
  }
}
