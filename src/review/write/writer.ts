// Puts a value into one object's layers so that it takes effect there.
import type { Layer } from '../../releases/model.ts'
import { listAt, refOf, sameRef, type ObjectRef } from '../../releases/object.ts'
import { getAt, startsWith, type Path } from '../../values/tree.ts'
import { isEqual, type Value } from '../../values/value.ts'
import type { Cause } from '../record.ts'
import { heldAt, isSecretAt, ownStack, winnerAt, type Stack } from '../stack.ts'
import type { Draft } from './draft.ts'

/** The outermost list that a path goes through. */
export function listRootOf(path: Path): Path | undefined {
  const index = path.findIndex((step) => typeof step === 'number')
  return index < 0 ? undefined : path.slice(0, index)
}

/** Its stacks show the draft as it was when the writer was made. */
export class Writer {
  readonly draft: Draft
  readonly owner: ObjectRef
  /** The layers that this object brings. Each object of a pair is written as if it stood alone. */
  readonly own: Stack
  readonly isBase: boolean
  /** Absent when the slot cannot be edited. */
  readonly slot: Layer | undefined

  constructor(draft: Draft, stack: Stack) {
    this.draft = draft
    this.owner = refOf(draft.team)
    this.own = ownStack(stack, this.owner)
    this.isBase = sameRef(this.owner, stack.base)
    this.slot = this.own.layers.find((layer) => layer.slot && layer.edit)
  }

  canEdit(layer: Layer): boolean {
    return layer.edit !== undefined && sameRef(layer.owner, this.owner)
  }

  /** Where the slot keeps a path. */
  fieldOf(path: Path): Path {
    return [...(this.slot?.place.field ?? []), ...path]
  }

  /** The cause, marked with the other object's layer that holds the value at `path`, if one does. */
  following(cause: Cause, path: Path): Cause {
    const layer = winnerAt(this.own, path)
    return layer && !layer.edit ? { ...cause, from: layer.source } : cause
  }

  /** Replaces whatever the object's own layers hold at the path, and adds the value if none then has it. */
  put(path: Path, value: Value, cause: Cause, anchor = 0): void {
    const list = listRootOf(path)
    const home = list ? this.#listHome(list, cause) : this.slot
    let placed = false
    for (const layer of this.own.layers) {
      // Under the same index, a list that is replaced anyway holds another item.
      if (!layer.edit || (list && layer.edit === 'tree' && layer !== home)) continue
      const held = heldAt(layer.values, path, anchor)
      if (!held || (layer.target && !startsWith(layer.target, held.path) && !startsWith(held.path, layer.target)))
        continue
      const same = held.path.length === path.length && isEqual(held.value, value)
      placed = same || this.replaceIn(layer, path, value, cause) || placed
    }
    if (!placed && home) this.draft.set([...home.place.field, ...path], value, cause)
  }

  /** Returns false when the layer could not take the value, and lost its entry instead. */
  replaceIn({ edit, place, target }: Layer, path: Path, value: Value, cause: Cause): boolean {
    if (!edit) return false
    if (edit === 'tree') {
      this.draft.set([...place.field, ...path], value, cause)
      return true
    }
    const encoded = target?.length === path.length && startsWith(target, path) ? edit.encode(value) : undefined
    if (encoded === undefined) this.draft.remove(edit.entry, cause)
    else this.draft.set(place.field, encoded, cause)
    return encoded !== undefined
  }

  /** Changes the list at a path: `change` gets its items, and the field to write them under. */
  editList(path: Path, cause: Cause, change: (items: readonly Value[], field: Path) => void): void {
    const home = this.#listHome(listRootOf(path) ?? path, cause)
    if (!home) return
    const field = [...home.place.field, ...path]
    change(listAt(this.draft.peek(field)), field)
  }

  /** Helm replaces lists whole, so one that lives in another object is first copied into the slot. */
  #listHome(path: Path, cause: Cause): Layer | undefined {
    const holder = this.own.layers.findLast((layer) => !layer.assignment && heldAt(layer.values, path))
    if (holder?.edit === 'tree') return holder
    const { slot, own } = this
    if (!slot || (holder && own.layers.indexOf(holder) > own.layers.indexOf(slot)) || isSecretAt(own, path))
      return undefined
    const list = getAt(own.values, path)
    if (Array.isArray(list) && list.length > 0 && !Array.isArray(this.draft.peek(this.fieldOf(path)))) {
      this.draft.set(this.fieldOf(path), list, this.following({ by: cause.by, rule: 'copy' }, path))
    }
    return slot
  }
}
