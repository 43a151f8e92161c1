// Traces a part of an object that kustomize built back to the resource, patch or generator file that it came from.
import { RE2JS, RE2JSException } from 're2js'
import type { Position } from '../../io/input-error.ts'
import { displayPath, readText } from '../../io/read-file.ts'
import { entryOf } from '../../kube/entries.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { childOf, getAt, pathOfPointer, startsWith, type Path, type Step } from '../../values/tree.ts'
import { isEqual, type Value } from '../../values/value.ts'
import { parseDocuments, type Document, type Documents } from '../documents.ts'
import { objectOf } from '../manifests.ts'
import { lineInValues, locateIn, positionOf, type Spot } from '../positions.ts'

export interface Patch {
  text(): string
  target: Value | undefined
  /** Where a line of the text is. */
  locate(line: number): Position
}

export interface Generator {
  kind: string
  name: string
  /** True when it merges into an object of that name, or replaces it. */
  extendsAnother: boolean
  files: readonly { key: string; path: string | undefined }[]
  position(): Position
}

/** What went into a build. Patches and generators are in the order in which they apply. */
export interface Sources {
  resources: ReadonlyMap<string, readonly Document[]>
  patches: readonly Patch[]
  generators: readonly Generator[]
}

interface Candidate {
  value: Value | undefined
  position(): Position
}

/** `origin` is the key in `sources.resources` that kustomize names for the object. */
export function trace(
  built: Document,
  origin: string | undefined,
  sources: Sources,
  spot?: Spot,
): Position | undefined {
  const { kind, metadata } = objectOf(built)
  const byName = <T>(items: readonly T[], nameOf: (item: T) => string): T[] =>
    items.filter((item) => metadata.name.includes(nameOf(item))).sort((a, b) => nameOf(b).length - nameOf(a).length)
  const ofKind = (sources.resources.get(origin ?? '') ?? []).filter(({ value }) => value.kind === kind)
  const [resource = ofKind[0]] = byName(ofKind, nameIn)
  const generators = byName(
    sources.generators.filter((generator) => generator.kind === kind).reverse(),
    ({ name }) => name,
  )
  if (!spot) return resource ? positionOf(resource) : generators[0]?.position()

  const path = typeof getAt(built.value, spot.field) === 'string' ? spot.field : [...spot.field, ...(spot.path ?? [])]
  const names = resource ? [metadata.name, nameIn(resource)] : [metadata.name, ...generators.map(({ name }) => name)]
  const candidates = [
    ...sources.patches.flatMap((patch) => patched(patch, kind, names, path, spot)).reverse(),
    ...generators.flatMap((generator) => generated(generator, spot)),
    ...(resource ? [{ value: getAt(resource.value, path), position: () => locateIn(resource, spot) }] : []),
  ].filter(({ value }) => value !== undefined)
  const final = generators.length > 0 ? entryOf(objectOf(built), String(path[1]))?.text : undefined
  const winner = candidates.find(({ value }) => isEqual(value, final ?? getAt(built.value, path))) ?? candidates[0]
  return winner?.position() ?? (resource ? locateIn(resource, spot) : generators[0]?.position())
}

function nameIn({ value }: Document): string {
  return textAt(value, 'metadata', 'name') ?? ''
}

function generated({ files }: Generator, spot: Spot): Candidate[] {
  return files.flatMap(({ key, path }) => {
    if (key !== spot.field[1] || path === undefined) return []
    const text = readText(path)
    return { value: text, position: () => ({ file: displayPath(path), line: lineInValues(text, spot) ?? 1 }) }
  })
}

const parsedPatches = new WeakMap<Patch, Documents>()
export const OPERATIONS = 'operations'

export function documentsOf(patch: Patch): Documents {
  let parsed = parsedPatches.get(patch)
  if (!parsed) {
    const text = patch.text()
    parsed = parseDocuments(text, '')
    // A JSON patch is a list, and is read as the value of a key on a line of its own.
    if (parsed.documents.length === 0) {
      const indented = text.replace(/^---.*/gm, '').replace(/^/gm, ' ')
      parsed = parseDocuments(`${OPERATIONS}:\n${indented}`, '')
    }
    parsedPatches.set(patch, parsed)
  }
  return parsed
}

function patched(patch: Patch, kind: string, names: string[], path: Path, spot: Spot): Candidate[] {
  const selects = (field: string, texts: string[]): boolean => {
    const pattern = textAt(patch.target, field)
    return pattern === undefined || texts.some((text) => matches(pattern, text))
  }
  if (!selects('kind', [kind]) || !selects('name', names)) return []
  return documentsOf(patch).documents.flatMap((document) => {
    const candidate = (above: Path, skip: number, shift: number): Candidate => {
      const within = [...above, ...path.slice(skip)]
      const inner = path === spot.field ? { ...spot, field: within } : { field: within }
      const position = (): Position => patch.locate((locateIn(document, inner).line ?? 1) - shift)
      return { value: getAt(document.value, within), position }
    }
    const named = document.value.kind === kind && names.includes(nameIn(document))
    if (!(OPERATIONS in document.value)) return patch.target || named ? [candidate([], 0, 0)] : []
    return listAt(document.value, OPERATIONS).flatMap((operation, i) => {
      const pointer = stepsOf(textAt(operation, 'path') ?? '', path)
      if (childOf(operation, 'value') === undefined) return []
      if (startsWith(path, pointer)) return [candidate([OPERATIONS, i, 'value'], pointer.length, 1)]
      return startsWith(pointer, path) ? [candidate([OPERATIONS, i, 'value'], path.length, 1)] : []
    })
  })
}

/** Kustomize never looks at the target of an empty patch, so it may be no regular expression. */
function matches(pattern: string, text: string): boolean {
  try {
    return RE2JS.matches(pattern, text)
  } catch (error) {
    if (error instanceof RE2JSException) return false
    throw error
  }
}

/** A JSON pointer as a path, with an index wherever `like` has the same one or the pointer appends. */
function stepsOf(pointer: string, like: Path): Step[] {
  return pathOfPointer(null, pointer).map((part, i) =>
    typeof like[i] === 'number' && (part === '-' || part === String(like[i])) ? like[i] : part,
  )
}
