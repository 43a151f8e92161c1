// Where an object holds what a record says that we wrote.
import { OPENED } from '../../adapters/layers.ts'
import { adapterOf } from '../../adapters/registry.ts'
import type { KubeObject } from '../../kube/object.ts'
import { readValues } from '../../values/read.ts'
import { TreeEditor } from '../../values/tree-editor.ts'
import { getAt, type Path } from '../../values/tree.ts'
import type { Value } from '../../values/value.ts'
import { isWhatWeWrote, type EditRecord, type RecordedEdit } from '../record.ts'
import { pathResolver } from './item-identity.ts'

export interface HeldEdit {
  edit: RecordedEdit
  path: Path
  value?: Value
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
export function editsIn(parsed: KubeObject, record: EditRecord, holds = isWhatWeWrote): HeldEdit[] {
  const resolve = pathResolver(parsed.spec, record.edits, holds)
  return record.edits.flatMap((edit) => {
    const path = resolve(edit.at)
    const value = path && getAt(parsed.spec, path)
    return path?.length && holds(edit, value) ? [{ edit, path: ['spec', ...path], value }] : []
  })
}
