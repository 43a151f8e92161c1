// What our last write still means for this one.
import type { Release } from '../../adapters/model.ts'
import { once } from '../../base/once.ts'
import { refOf, type KubeObject } from '../../kube/object.ts'
import { sameRef } from '../../kube/reference.ts'
import { listAt } from '../../values/fields.ts'
import { PathIndex } from '../../values/path-index.ts'
import { getAt, startsWith, type Path } from '../../values/tree.ts'
import { isEqual, isMap } from '../../values/value.ts'
import type { Cause, RecordedEdit } from '../record.ts'
import { editsIn, withParsedText, type HeldEdit } from '../undo/held.ts'
import { pathResolver } from '../undo/item-identity.ts'
import type { Opened } from '../undo/open.ts'
import type { History } from './job.ts'
import type { Draft } from './draft.ts'

export function indexOf(paths: readonly Path[]): PathIndex<true> {
  const index = new PathIndex<true>()
  for (const path of paths) if (!index.covering(path)) index.set(path, true)
  return index
}

/** `all` are the objects of the release that have been opened so far. */
export function historyOf(
  { team, record }: Opened,
  all: () => Iterable<Opened | undefined>,
  { keepImages, keepImmutable }: Pick<History, 'keepImages' | 'keepImmutable'>,
): History {
  const written = once(() => {
    const resolve = pathResolver(team.spec, [])
    // An item that we appended is gone from the team's list, so the list stands for it.
    const paths = (record?.edits ?? []).map(({ at }) => resolve(at) ?? resolve(at.slice(0, -1)))
    return indexOf(paths.flatMap((path) => (path ? [['spec', ...path]] : [])))
  })
  const restoredIn = new Map<Opened, PathIndex<true>>()
  return {
    keepImages,
    keepImmutable,
    wrote: (field) => written().overlapping(field) === true,
    restored: (layer, path) => {
      const opened = [...all()].find((one) => one && sameRef(refOf(one.team), layer.place.object))
      if (!opened) return false
      const index = restoredIn.get(opened) ?? indexOf(opened.restored)
      restoredIn.set(opened, index)
      return index.overlapping(layer.assignment ? layer.place.field : [...layer.place.field, ...path]) === true
    },
  }
}

/** The recorded edits that the stored object or the request still holds. */
export function heldEdits({ request, record }: Opened, stored: KubeObject | undefined): HeldEdit[] {
  const [inStored = [], inRequest = []] = [stored, request].map((object) =>
    object && record ? editsIn(withParsedText(object), record) : [],
  )
  // An old output of ours brings its own edit for a place, and the stored one is newer.
  const places = new Set(inStored.map(({ edit }) => JSON.stringify(edit.at)))
  return [...inStored, ...inRequest.filter(({ edit }) => !places.has(JSON.stringify(edit.at)))]
}

/** The path in the values that a field of the release's slot sets. An item stands for its list. */
export function stepsInSlot(field: Path, release: Release): Path | undefined {
  const slot = release.layers().find((layer) => layer.slot && startsWith(field, layer.place.field))
  return slot && field.slice(slot.place.field.length, typeof field.at(-1) === 'number' ? -1 : undefined)
}

/** Writes again the earlier edits that we must not withdraw. Today's edits win, except those whose cause `yields`. */
export function retain(
  draft: Draft,
  opened: Opened,
  stored: KubeObject | undefined,
  keeps: (edit: RecordedEdit) => boolean,
  yields?: (cause: Cause) => boolean,
): void {
  const { record, team } = opened
  if (!record?.edits.some(keeps)) return
  const values = new Map(heldEdits(opened, stored).map(({ edit, value }) => [edit, value]))
  const resolve = pathResolver(team.spec, [])
  const made = new Set(record.made.map(({ at }) => JSON.stringify(at)))
  const today = indexOf(draft.edits().flatMap(({ path, cause }) => (yields?.(cause) ? [] : [path])))

  for (const [edit, value] of values) {
    if (!keeps(edit)) continue
    const { at, was, by, rule, from } = edit
    const cause = { by, rule, ...(from === undefined ? {} : { from }) }
    const appended = typeof at.at(-1) !== 'string' && was === undefined
    const steps = resolve(appended ? at.slice(0, -1) : at)
    if (!steps) continue
    const path = ['spec', ...steps]
    // The way there must be the team's maps, or ones that we made: nothing of theirs is replaced or revived.
    const passable = steps.slice(0, appended ? undefined : -1).every((_, i) => {
      const node = getAt(team.spec, steps.slice(0, i + 1))
      const ours = made.has(JSON.stringify(at.slice(0, i + 1)))
      return (
        isMap(node) || Array.isArray(node) || ours || (node === undefined && (rule !== 'each' || from !== undefined))
      )
    })
    if (!passable) continue
    if (appended && value !== undefined) {
      const items = listAt(draft.peek(path))
      const named = resolve(at) !== undefined || items.some((item) => isEqual(item, value))
      if (!named && !today.covering(path)) draft.set([...path, items.length], value, cause)
    } else if (!today.overlapping(path) && isEqual(getAt(team, path), was)) {
      if (value === undefined) draft.remove(path, cause)
      else draft.set(path, value, cause)
    }
  }
}
