// The annotation that says what we wrote. Its format is stored in users' clusters: change it only with a new `v`.
import { createHash } from 'node:crypto'
import type { KubeObject } from '../kube/object.ts'
import type { Splice } from '../values/edit-text.ts'
import { textAt } from '../values/fields.ts'
import { limitProblem } from '../values/limits.ts'
import { canonicalJson, isMap, parseJson, type Value, type ValueMap } from '../values/value.ts'

export const RECORD_ANNOTATION = 'valuesguard.dev/record'

/** A list item, by its `name` or else by the hashes of its content as we left it and as the team wrote it. */
export type ItemStep = { name: string } | { hash: string; before?: string }
export type RecordedPath = readonly (string | ItemStep)[]

/** Why we wrote something. */
export interface Cause {
  /** `ValuesPolicy/x`, `RegistryMirror/x` or `ValuesOverlay/x`. */
  by: string
  rule: string
  /** The layer in another object that the write follows from. */
  from?: string
}

export interface RecordedEdit extends Cause {
  /** From `spec`, and on through text that holds values. */
  at: RecordedPath
  /** What we wrote, or its `hash` if it is long. With neither, we removed the entry. */
  wrote?: Value
  hash?: string
  was?: Value
}

export interface EditRecord {
  v: 1
  edits: RecordedEdit[]
  /** The maps and lists that we created, and anything that stood there. */
  made: { at: RecordedPath; was?: Value }[]
  /** For each text that we changed: the hash of our output, and the splices that give the team's text back. */
  texts: { hash: string; splices: Splice[] }[]
}

const MAX_INLINE = 64

export function hashOf(text: string): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, 16)
}

export function describeWritten(value: Value | undefined): Pick<RecordedEdit, 'wrote' | 'hash'> {
  if (value === undefined) return {}
  const json = canonicalJson(value)
  return json.length > MAX_INLINE ? { hash: hashOf(json) } : { wrote: value }
}

export function isWhatWeWrote({ wrote, hash }: RecordedEdit, value: Value | undefined): boolean {
  if (value === undefined) return wrote === undefined && hash === undefined
  const json = canonicalJson(value)
  return hash === undefined ? wrote !== undefined && json === canonicalJson(wrote) : hash === hashOf(json)
}

export function recordText(object: KubeObject | undefined): string | undefined {
  return textAt(object, 'metadata', 'annotations', RECORD_ANNOTATION)
}

/** Anyone who can write the object can write this, so a malformed record counts as none. */
export function readRecord(object: KubeObject | undefined): EditRecord | undefined {
  const text = recordText(object)
  const record = text === undefined ? undefined : parseJson(text)
  return record && !limitProblem(record) && isRecord(record) ? record : undefined
}

const MAX_STEPS = 200

function isRecord(record: unknown): record is EditRecord {
  const isText = (value: Value | undefined): boolean => typeof value === 'string'
  const isListOf = (list: Value | undefined, fits: (item: ValueMap) => boolean): boolean =>
    Array.isArray(list) && list.every((item) => isMap(item) && fits(item))
  const isStep = (step: Value): boolean =>
    isText(step) || (isMap(step) && isText('name' in step ? step.name : step.hash))
  const hasPath = ({ at }: ValueMap): boolean => Array.isArray(at) && at.length <= MAX_STEPS && at.every(isStep)
  const isSplice = (splice: Value): boolean =>
    Array.isArray(splice) && Number.isInteger(splice[0]) && Number.isInteger(splice[1]) && isText(splice[2])
  return (
    isMap(record) &&
    record.v === 1 &&
    isListOf(
      record.edits,
      (edit) => hasPath(edit) && isText(edit.by) && isText(edit.rule) && isText(edit.from ?? ''),
    ) &&
    isListOf(record.made, hasPath) &&
    isListOf(record.texts, ({ hash, splices }) => isText(hash) && Array.isArray(splices) && splices.every(isSplice))
  )
}
