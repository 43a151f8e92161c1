// Turns an edited tree back into the object to store: text as text, with the record of our edits.
import { OPENED } from '../../adapters/layers.ts'
import type { KubeObject } from '../../kube/object.ts'
import { applySplices, rewriteText } from '../../values/edit-text.ts'
import { readValues } from '../../values/read.ts'
import { TreeEditor } from '../../values/tree-editor.ts'
import { childOf, getAt } from '../../values/tree.ts'
import { isEqual, isMap, ValuesError, withSortedKeys, type Value, type ValueMap } from '../../values/value.ts'
import { describeWritten, hashOf, RECORD_ANNOTATION, recordText, type EditRecord } from '../record.ts'
import type { Draft } from '../write/draft.ts'
import { textFieldsOf } from './held.ts'
import { pathRecorder } from './item-identity.ts'
import type { Opened } from './open.ts'

/** What the API server allows for all of an object's annotations. */
const MAX_ANNOTATION_BYTES = 256 * 1024

/** Throws a ValuesError when the result cannot be stored. */
export function close(opened: Opened, draft: Draft): KubeObject {
  const { request } = opened
  const output = draft.snapshot()
  const record = recordOf(draft, output)
  const editor = new TreeEditor(output)
  const earlier = [...(opened.record?.texts ?? [])]
  for (const field of textFieldsOf(output)) {
    const wanted = getAt(output, field)
    const text = getAt(request, field) ?? ''
    const withdrawn = (wanted === undefined || wanted === '') && text !== ''
    if (typeof text !== 'string' || !(isMap(wanted) || withdrawn)) continue
    const written = writeText(text, isMap(wanted) ? wanted : {}, earlier)
    if (written.text !== '' || !withdrawn) editor.set(field, written.text)
    if (written.undo.length > 0) record.texts.push({ hash: hashOf(written.text), splices: written.undo })
  }

  const annotation = ['metadata', 'annotations', RECORD_ANNOTATION]
  const others = Object.entries(isMap(request.metadata.annotations) ? request.metadata.annotations : {}).filter(
    ([name]) => name !== RECORD_ANNOTATION,
  )
  if (record.edits.length > 0) editor.set(annotation, serialise(record, others))
  else if (recordText(request) !== undefined) editor.remove(others.length > 0 ? annotation : annotation.slice(0, -1))

  const stored = withoutMark(editor.snapshot())
  return isEqual(stored, request) ? request : stored
}

function withoutMark(object: KubeObject): KubeObject {
  if (!(OPENED in object)) return object
  const copy = { ...object }
  Reflect.deleteProperty(copy, OPENED)
  return copy
}

/** Always edits the team's own text, so that the bytes do not depend on which of the two the request carries. */
function writeText(text: string, wanted: ValueMap, earlier: EditRecord['texts']): ReturnType<typeof rewriteText> {
  const hash = earlier.length > 0 ? hashOf(text) : ''
  const at = earlier.findIndex((entry) => entry.hash === hash)
  const splices = at < 0 ? undefined : earlier.splice(at, 1)[0]?.splices
  if (!splices) return rewriteText(text, wanted)
  if (isEqual(readValues(text).values, wanted)) return { text, undo: splices }
  try {
    return rewriteText(applySplices(text, splices), wanted)
  } catch (error) {
    // The splices were forged.
    if (error instanceof ValuesError) return rewriteText(text, wanted)
    throw error
  }
}

/** Built in one fixed order throughout: the order of a request's keys must not show in the record. */
function recordOf(draft: Draft, output: KubeObject): EditRecord {
  const { team } = draft
  const recorded = pathRecorder(output.spec ?? null, team.spec)
  const record: EditRecord = { v: 1, edits: [], made: [], texts: [] }
  const made = new Set<Value | undefined>()
  for (const { path, cause } of draft.edits()) {
    const value = getAt(output, path)
    const was = getAt(team, path)
    if (isEqual(value, was)) continue
    const at = recorded(path.slice(1))
    const { wrote, hash } = describeWritten(value)
    record.edits.push({
      at,
      by: cause.by,
      rule: cause.rule,
      from: cause.from,
      wrote: withSortedKeys(wrote),
      hash,
      was: withSortedKeys(was),
    })
    if (was !== undefined) continue

    let ours: Value | undefined = output
    let theirs: Value | undefined = team
    for (let depth = 0; depth < path.length - 1; depth++) {
      ours = childOf(ours, path[depth] ?? '')
      theirs = childOf(theirs, path[depth] ?? '')
      if ((Array.isArray(ours) ? Array.isArray(theirs) : isMap(theirs)) || made.has(ours)) continue
      made.add(ours)
      record.made.push({ at: at.slice(0, depth), was: withSortedKeys(theirs) })
    }
  }
  return record
}

function serialise(record: EditRecord, others: [string, Value][]): string {
  const used = others.reduce(
    (sum, [name, text]) => sum + Buffer.byteLength(name + (typeof text === 'string' ? text : '')),
    0,
  )
  // Without the splices, undo goes by path: the values are the same, and only the layout may differ.
  for (const candidate of [record, { ...record, texts: [] }]) {
    const text = JSON.stringify(candidate)
    if (used + RECORD_ANNOTATION.length + Buffer.byteLength(text) <= MAX_ANNOTATION_BYTES) return text
  }
  throw new ValuesError("the record of the edits would pass the API server's limit of 256 KiB for annotations")
}
