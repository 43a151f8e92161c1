// Which values of a request are ours. Its record may be missing or old, and the team may have touched what we wrote.
import { once } from '../../base/once.ts'
import { originOf } from '../../images/mirror.ts'
import { isHost, splitVersion } from '../../images/reference.ts'
import type { KubeObject } from '../../kube/object.ts'
import type { Mirror } from '../../policy/model.ts'
import { PathIndex } from '../../values/path-index.ts'
import { getAt, startsWith, type Path } from '../../values/tree.ts'
import { isMap, type Value } from '../../values/value.ts'
import {
  describeWritten,
  isWhatWeWrote,
  readRecord,
  recordText,
  type EditRecord,
  type RecordedEdit,
} from '../record.ts'
import { editsIn, textFieldsOf, withParsedText, type HeldEdit } from './held.ts'
import { appliedBy, wasOutputApplied } from './manifest.ts'

export interface Ours {
  /** The request's record, with what the stored object's adds to it. */
  record: EditRecord
  /** The edits to undo. `retagged` where the value that comes back is new in this request. */
  held: (HeldEdit & { retagged?: boolean })[]
}

/** `parsed` is the request with its text parsed. */
export function oursIn(
  request: KubeObject,
  parsed: KubeObject,
  stored: KubeObject | undefined,
  mirrors: readonly Mirror[],
): Ours | undefined {
  const carried = readRecord(request)
  const isCurrent = recordText(request) === recordText(stored)
  const own = carried && withEditedTags(carried, parsed, stored, mirrors)
  const latest = isCurrent ? undefined : readRecord(stored)
  if (!latest || !stored) {
    return own && isCurrent && stored ? withoutPins(own, request, stored) : own
  }

  // Such a request is the team's manifest or an old output of ours: what it lacks, the team left out.
  const present = editsIn(parsed, latest).filter(({ value }) => value !== undefined)
  if (own) return merged(own, withoutPins({ record: latest, held: present }, request, stored))
  // With all of our additions in it, it may be the stored object less its annotation.
  const lacksAddition = editsIn(withParsedText(stored), latest).some(
    ({ edit, path }) => isAddition(edit) && getAt(parsed, path) === undefined,
  )
  const isManifest = lacksAddition && !wasOutputApplied(stored)
  return withoutPins({ record: latest, held: present }, request, stored, isManifest)
}

function isAddition({ at, was }: RecordedEdit): boolean {
  return was === undefined && at.every((step) => typeof step === 'string')
}

/** A value that the team's manifest states is the team's, even if we wrote the same. A list's items stay ours. */
function withoutPins({ record, held }: Ours, request: KubeObject, stored: KubeObject, isManifest = false): Ours {
  const isApplied = appliedBy(request, stored)
  const texts = textFieldsOf(request)
  const isPin = ({ path }: HeldEdit): boolean => {
    if (typeof path.at(-1) === 'number') return false
    const text = texts.find((field) => startsWith(path, field))
    // A record too large for its texts can be the same for two of our outputs.
    return isManifest || (text ? record.texts.length > 0 && isApplied(text) : isApplied(path))
  }
  const pins = new Set(held.filter(isPin).map(({ edit }) => edit))
  return {
    record: { ...record, edits: record.edits.filter((edit) => !pins.has(edit)) },
    held: held.filter(({ edit }) => !pins.has(edit)),
  }
}

/** The request's own record decides wherever it fits. */
function merged(own: Ours, latest: Ours): Ours {
  const taken = new PathIndex<true>()
  for (const { path } of own.held) taken.set(path, true)
  const union = <T>(a: readonly T[], b: readonly T[]): T[] => [
    ...new Map([...b, ...a].map((item) => [JSON.stringify(item), item])).values(),
  ]
  const [a, b] = [own.record, latest.record]
  return {
    record: { v: 1, edits: union(a.edits, b.edits), made: union(a.made, b.made), texts: union(a.texts, b.texts) },
    held: [...own.held, ...latest.held.filter(({ path }) => !taken.overlapping(path))],
  }
}

/** A new tag on an image that we moved is a new tag on the team's image. */
function withEditedTags(
  record: EditRecord,
  parsed: KubeObject,
  stored: KubeObject | undefined,
  mirrors: readonly Mirror[],
): Ours {
  const heldIn = (edits: RecordedEdit[]): HeldEdit[] =>
    editsIn(parsed, { ...record, edits }).filter(
      ({ path, value }) => value !== undefined || isStillThere(parsed, path.slice(0, -1)),
    )
  const held = heldIn(record.edits)
  const intact = new Set(held.map(({ edit }) => edit))
  const isTouched = (edit: RecordedEdit): boolean =>
    (edit.rule === 'mirror' || edit.rule === 'profile') && !intact.has(edit)
  if (!record.edits.some(isTouched)) return { record, held }

  // The record has only the hash of a long value.
  const written = once(
    () => new Map(stored ? editsIn(withParsedText(stored), record).map(({ edit, value }) => [edit, value]) : []),
  )
  const original = (edit: RecordedEdit, value: Value | undefined): string | undefined => {
    const wrote = edit.wrote ?? written().get(edit)
    if (typeof wrote !== 'string' || typeof value !== 'string') return undefined
    const [[name, version], [ourName, ourVersion]] = [splitTag(value), splitTag(wrote)]
    if (name !== ourName || version === ourVersion) return undefined
    if (typeof edit.was === 'string' && edit.was !== '') return splitTag(edit.was)[0] + version
    // The image came from another object or from the chart, so the record does not have its name.
    const mirror = mirrors.find((one) => edit.by === `RegistryMirror/${one.name}`)
    return mirror && originOf(value, mirror)
  }
  const found = editsIn(parsed, record, (edit, value) =>
    isTouched(edit) ? original(edit, value) !== undefined : isWhatWeWrote(edit, value),
  )
  const updates = new Map<RecordedEdit, RecordedEdit>()
  for (const { edit, value } of found.filter((one) => isTouched(one.edit))) {
    updates.set(edit, {
      ...edit,
      wrote: undefined,
      hash: undefined,
      ...describeWritten(value),
      was: original(edit, value),
    })
  }
  const edits = record.edits.map((edit) => updates.get(edit) ?? edit)
  const retagged = new Set(updates.values())
  return {
    record: { ...record, edits },
    held: heldIn(edits).map((one) => ({ ...one, retagged: retagged.has(one.edit) })),
  }
}

/** Whether the map from which we removed an entry is there. A field of `spec` that we emptied may be blank or gone. */
function isStillThere(parsed: KubeObject, path: Path): boolean {
  const map = getAt(parsed, path)
  return isMap(map) || map === '' || (map === undefined && path.length === 2)
}

/** For an image or a chart's URL. A registry alone has no tag, whatever its port. */
function splitTag(reference: string): [name: string, version: string] {
  const start = reference.lastIndexOf('/') + 1
  const [last, version] = splitVersion(reference.slice(start))
  if (start === 0 && isHost(last)) return [reference, '']
  return [reference.slice(0, start) + last, version]
}
