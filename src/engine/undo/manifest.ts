// What a request shows of the team's own manifest. The API server merges that into an object that holds our edits.
import { once } from '../../base/once.ts'
import type { KubeObject } from '../../kube/object.ts'
import { LAST_APPLIED } from '../../kube/trim.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt, type Path } from '../../values/tree.ts'
import { isEqual, isMap, parseJson, type Value } from '../../values/value.ts'
import { RECORD_ANNOTATION } from '../record.ts'

const RECORD = ['metadata', 'annotations', RECORD_ANNOTATION]

/**
 * Tells whether this very write applies a field as the request has it or, where the request lacks it, takes it out of
 * the manifest. A manifest with a record is our own output, and says nothing of the team.
 */
export function appliedBy(request: KubeObject, stored: KubeObject): (field: Path) => boolean {
  const [clientSide, serverSide] = [appliedClientSide(request, stored), appliedServerSide(request, stored)]
  return (field) => clientSide(field) || serverSide(field)
}

/**
 * Whether the manifest that was last applied is our own output. The next apply then takes the record out, with that
 * output's values, and leaves those that we have added since.
 */
export function wasOutputApplied(stored: KubeObject): boolean {
  const manifest = parseJson(textAt(stored, 'metadata', 'annotations', LAST_APPLIED) ?? 'null')
  return getAt(manifest, RECORD) !== undefined || appliedFields(stored).some((fields) => lists(fields, RECORD))
}

function appliedClientSide(request: KubeObject, stored: KubeObject): (field: Path) => boolean {
  const [text, oldText] = [request, stored].map((object) => textAt(object, 'metadata', 'annotations', LAST_APPLIED))
  const manifest = text === undefined || text === oldText ? undefined : parseJson(text)
  if (!isMap(manifest) || getAt(manifest, RECORD) !== undefined) return () => false
  const oldManifest = once(() => parseJson(oldText ?? 'null'))
  return (field) => {
    const value = getAt(request, field)
    return isEqual(value, getAt(manifest, field)) && (value !== undefined || getAt(oldManifest(), field) !== undefined)
  }
}

function appliedServerSide(request: KubeObject, stored: KubeObject): (field: Path) => boolean {
  const [owns, owned] = [ownership(request), ownership(stored)]
  const [entries, oldEntries] = [once(() => entriesOf(request)), once(() => entriesOf(stored))]
  // To apply the stored value takes it from no manager. Backup and GitOps tools rewrite the entries themselves.
  const keepsManagers = (field: Path): boolean => {
    const managers = new Set(managersOf(entries(), field))
    return managersOf(oldEntries(), field).every((manager) => managers.has(manager))
  }
  return (field) => {
    const value = getAt(request, field)
    if (value === undefined) return owned(field) && !owns(field)
    // To own a map is not to own its keys. A write that is no apply takes over each field that it changes.
    return (
      !isMap(value) && owns(field) && (!isEqual(value, getAt(stored, field)) || (!owned(field) && keepsManagers(field)))
    )
  }
}

/** Whether a server-side apply holds a field. It holds a list whole, so the fields of an item never count. */
function ownership(object: KubeObject): (field: Path) => boolean {
  const applied = once(() => appliedFields(object).filter((fields) => !lists(fields, RECORD)))
  return (field) => applied().some((fields) => lists(fields, field))
}

/** The fields that each server-side apply holds. */
function appliedFields(object: KubeObject): (Value | undefined)[] {
  return entriesOf(object)
    .filter((entry) => textAt(entry, 'operation') === 'Apply')
    .map((entry) => getAt(entry, ['fieldsV1']))
}

function managersOf(entries: readonly Value[], field: Path): string[] {
  return entries
    .filter((entry) => lists(getAt(entry, ['fieldsV1']), field))
    .map((entry) => JSON.stringify([textAt(entry, 'manager'), textAt(entry, 'operation')]))
}

function entriesOf({ metadata: { managedFields } }: KubeObject): readonly Value[] {
  // The webhook leaves them as text, since few reviews get here.
  return listAt(typeof managedFields === 'string' ? parseJson(managedFields) : managedFields)
}

function lists(fields: Value | undefined, field: Path): boolean {
  const steps = field.map((step) => `f:${step}`)
  return getAt(fields, steps) !== undefined
}
