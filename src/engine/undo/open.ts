// Takes our earlier edits out of an object, which leaves what the team wrote.
import { OPENED } from '../../adapters/layers.ts'
import { adapterOf } from '../../adapters/registry.ts'
import type { KubeObject } from '../../kube/object.ts'
import { limitProblem } from '../../values/limits.ts'
import { readValues } from '../../values/read.ts'
import { TreeEditor } from '../../values/tree-editor.ts'
import { getAt, type Path } from '../../values/tree.ts'
import { isMap, type Value } from '../../values/value.ts'
import { isWhatWeWrote, readRecord, type EditRecord, type RecordedEdit } from '../record.ts'
import { pathResolver } from './item-identity.ts'

export interface Opened {
  request: KubeObject
  /** The request without our edits. Its text fields hold their parsed values. */
  team: KubeObject
  record?: EditRecord
  /** Where a value that we had replaced is back. */
  restored: readonly Path[]
}

export function textFieldsOf(object: KubeObject): Path[] {
  return adapterOf(object)?.textFields?.(object) ?? []
}

/** The object with its text fields parsed, so that every edit is an edit of one tree. Broken text stays text. */
export function withParsedText(object: KubeObject): KubeObject {
  const fields = textFieldsOf(object)
  if (fields.length === 0) return object
  const editor = new TreeEditor<KubeObject>({ ...object, [OPENED]: true })
  const budget = { spent: 0 }
  for (const field of fields) {
    const text = getAt(object, field)
    if (typeof text !== 'string' || text === '') continue
    const { values, problem } = readValues(text, { budget })
    if (!problem) editor.set(field, values)
  }
  return editor.snapshot()
}

/** The recorded edits that an object, its text parsed, still holds. */
export function editsIn(parsed: KubeObject, record: EditRecord): { edit: RecordedEdit; path: Path; value?: Value }[] {
  const resolve = pathResolver(parsed.spec, record.edits)
  return record.edits.flatMap((edit) => {
    const path = resolve(edit.at)
    const value = path && getAt(parsed.spec, path)
    return path?.length && isWhatWeWrote(edit, value) ? [{ edit, path: ['spec', ...path], value }] : []
  })
}

/** Nothing for an object too malformed to edit; validation says why. */
export function open(request: KubeObject, oldObject?: KubeObject): Opened | undefined {
  const isText = (field: Path): boolean => typeof (getAt(request, field) ?? '') === 'string'
  const spec = request.spec ?? {}
  if (!isMap(spec) || limitProblem(spec) || !textFieldsOf(request).every(isText)) return undefined

  const parsed = withParsedText(request)
  const own = readRecord(request)
  const record = own ?? readRecord(oldObject)
  if (!record) return { request, team: parsed, restored: [] }

  const editor = new TreeEditor(parsed)
  const restored: Path[] = []
  const removals: Path[] = []
  const takeBack = (path: Path, was: Value | undefined): void => {
    if (was === undefined) removals.push(path)
    else editor.set(path, was)
    if (was !== undefined) restored.push(path)
  }
  const held = editsIn(parsed, record)
  for (const { edit, path, value } of held) {
    // A request without the record is the team's whole manifest: what it lacks, the team left out.
    const removedByUs = own !== undefined && isMap(getAt(parsed, path.slice(0, -1)))
    if (value !== undefined || removedByUs) takeBack(path, edit.was)
  }

  // Innermost first, so that a map is empty by the time its turn comes; last items first, so that indices hold.
  const resolve = pathResolver(parsed.spec, record.edits)
  const steps = [
    ...removals.splice(0).map((path) => ({ path, was: undefined, container: false })),
    ...record.made.flatMap(({ at, was }) => {
      const path = resolve(at)
      return path ? [{ path: ['spec', ...path], was, container: true }] : []
    }),
  ].sort((a, b) => b.path.length - a.path.length || (Number(b.path.at(-1)) || 0) - (Number(a.path.at(-1)) || 0))
  for (const { path, was, container } of steps) {
    const value = editor.peek(path)
    if (container && !(typeof value === 'object' && value !== null && Object.keys(value).length === 0)) continue
    if (was === undefined) editor.remove(path)
    else takeBack(path, was)
  }
  return { request, team: editor.snapshot(), record, restored }
}
