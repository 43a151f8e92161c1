// Puts a value into one object's layers so that it takes effect there.
import type { Layer } from '../../adapters/model.ts'
import { refOf } from '../../kube/object.ts'
import { sameRef, type ObjectRef } from '../../kube/reference.ts'
import { listAt } from '../../values/fields.ts'
import { formatPath } from '../../values/pattern.ts'
import { getAt, startsWith, type Path } from '../../values/tree.ts'
import { isEqual, type Value } from '../../values/value.ts'
import type { Cause } from '../record.ts'
import { heldAt, isSecretAt, listRootOf, winnerAt, type Stack } from '../stack.ts'
import { WriteTarget } from '../write-target.ts'
import type { Draft } from './draft.ts'

/** Its stacks show the draft as it was when the writer was made. */
export class Writer {
  readonly draft: Draft
  readonly owner: ObjectRef
  readonly target: WriteTarget
  /** The layers that this object brings. */
  readonly own: Stack
  /** Absent when the slot cannot be edited. */
  readonly slot: Layer | undefined
  readonly #homes = new Map<string, Layer | undefined>()

  constructor(draft: Draft, stack: Stack) {
    this.draft = draft
    this.owner = refOf(draft.team)
    this.target = new WriteTarget(stack, this.owner)
    this.own = this.target.own
    this.slot = this.own.layers.find((layer) => layer.slot && layer.edit)
  }

  canEdit(layer: Layer): boolean {
    return layer.edit !== undefined && sameRef(layer.owner, this.owner)
  }

  /** Where the slot keeps a path. */
  fieldOf(path: Path): Path {
    return [...(this.slot?.place.field ?? []), ...path]
  }

  /** A policy's or an overlay's value as the object must spell it. A moved image is still the team's text. */
  spelt(value: Value, { rule }: Cause): Value {
    const escape = rule === 'mirror' ? undefined : this.own.layers.find((layer) => layer.escape)?.escape
    return escape ? escape(value) : value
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
      if (!layer.edit || (list && layer !== home && (layer.edit === 'tree' || startsWith(list, layer.target ?? path))))
        continue
      const held = heldAt(layer.values, path, anchor)
      if (!held || (layer.target && !startsWith(layer.target, held.path) && !startsWith(held.path, layer.target)))
        continue
      const same =
        held.path.length === path.length &&
        (this.own.sameMeaning?.(path, held.value, value) ?? isEqual(held.value, value))
      placed = same || this.replaceIn(layer, path, value, cause) || placed
    }
    if (!placed && home) this.draft.set([...home.place.field, ...path], this.spelt(value, cause), cause)
  }

  /** Returns false when the layer could not take the value, and lost its entry instead. */
  replaceIn({ edit, place, target }: Layer, path: Path, value: Value, cause: Cause): boolean {
    if (!edit) return false
    if (edit === 'tree') {
      this.draft.set([...place.field, ...path], this.spelt(value, cause), cause)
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

  /** Helm replaces lists whole, so one that lives in another object, or in a `--set`, is first copied. */
  #listHome(path: Path, cause: Cause): Layer | undefined {
    const key = formatPath(path)
    if (!this.#homes.has(key)) this.#homes.set(key, this.#settleList(path, cause))
    return this.#homes.get(key)
  }

  #settleList(path: Path, cause: Cause): Layer | undefined {
    const { slot, own, draft } = this
    const holder = own.layers.findLast((layer) => !layer.assignment && heldAt(layer.values, path))
    const whole = own.layers.filter(({ edit, target }) => edit && target && startsWith(path, target))
    if (holder?.edit === 'tree' && whole.length === 0) return holder
    const home = holder?.edit === 'tree' ? holder : slot
    if (!home || (holder && own.layers.indexOf(holder) > own.layers.indexOf(home)) || isSecretAt(own, path))
      return undefined
    const list = getAt(own.values, path)
    if (!Array.isArray(list) || list.length === 0) return home
    const copy = this.following({ by: cause.by, rule: 'copy' }, path)
    for (const { edit } of whole) if (typeof edit === 'object') draft.remove(edit.entry, copy)
    // As the object spells it, so that the team's templates stay templates and its escapes stay escapes.
    const original = holder?.escape && getAt(draft.team, [...holder.place.field, ...path])
    draft.set([...home.place.field, ...path], original ?? list, copy)
    return home
  }
}
