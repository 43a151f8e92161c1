// Keeps our own writes from changing an immutable value, as when a default changes or an overlay is deleted.
import type { Layer, Release } from '../../adapters/model.ts'
import { once } from '../../base/once.ts'
import { refOf, type KubeObject } from '../../kube/object.ts'
import { sameRef } from '../../kube/reference.ts'
import { getAt, overlaps, type Path } from '../../values/tree.ts'
import { isEqual } from '../../values/value.ts'
import { isExcepted } from '../demands.ts'
import { noteOf, showPath, type Note } from '../findings.ts'
import type { Governance } from '../governance.ts'
import type { Context } from '../model.ts'
import { yieldsToDefault } from '../ownership.ts'
import type { Demand } from '../priority.ts'
import type { EditRecord, RecordedEdit } from '../record.ts'
import { requirementsOf, type Requirements } from '../requirements.ts'
import { changesTo, fixedValuesOf } from '../rules/immutable.ts'
import { touches, type Stack } from '../stack.ts'
import { storedValuesOf } from '../stored.ts'
import type { Opened } from '../undo/open.ts'
import type { History } from './job.ts'
import { heldEdits, indexOf, retain } from './history.ts'

/** The stored values, if any of them can be immutable. */
export function storedIfImmutable(release: Release, { bindings }: Governance, context: Context): Stack | undefined {
  return bindings.some(({ rules }) => rules.values.immutable.length > 0) ? storedValuesOf(release, context) : undefined
}

/** The demands without the defaults that would change an immutable value. */
export function sparingImmutable(
  { winners, baseline }: Requirements,
  { bindings }: Governance,
  stored: Stack,
): Demand[] {
  const fixed = bindings.flatMap((binding) => fixedValuesOf(binding, stored).map(({ path }) => ({ binding, path })))
  const changesOne = (demand: Demand): boolean =>
    fixed.some(({ binding, path }) => overlaps(path, demand.path) && !isExcepted(binding, stored, demand.path)) &&
    !baseline.meets(demand, getAt(stored.values, demand.path))
  return winners.filter((demand) => demand.rule !== 'defaults' || !changesOne(demand))
}

/** Writes again those of our earlier edits without which an immutable value would change. */
export function immutableKeeper(opened: Opened, oldObject: KubeObject | undefined): History['keepImmutable'] {
  const earlier = once(() => heldEdits(opened, oldObject))
  const written = once(() => indexOf(earlier().map(({ path }) => path)))
  return (draft, subject, governance, stored) => {
    const { record } = opened
    if (!record) return []
    const required = requirementsOf(subject(), governance)
    const { stack } = required
    const own = [...stack.layers, ...stored.layers].filter(
      ({ edit, owner }) => edit && sameRef(owner, refOf(draft.team)),
    )
    const kept = new Set<RecordedEdit>()
    const hidden: Note[] = []
    for (const binding of governance.bindings) {
      for (const path of changesTo(fixedValuesOf(binding, stored), binding, stored, required)) {
        const fields = own.flatMap((layer) => fieldsOf(layer, path))
        if (!fields.some((field) => written().overlapping(field))) continue
        if (fields.some((field) => draft.editAt(field)?.cause.rule === 'overlay')) continue
        const theirs = stack.layers.findLast((layer) => !yieldsToDefault(layer, path) && touches(layer, path))
        // A default never outranks a team's value, so that one is judged as a change.
        const edits = earlier()
          .filter((one) => fields.some((field) => overlaps(field, one.path)))
          .flatMap(({ edit }) => (theirs && isDefault(edit) && !isInPlaceOf(theirs, edit, record) ? [] : edit))
        for (const edit of edits) kept.add(edit)
        if (!theirs || edits.length === 0) continue
        const message = `${showPath(stack, path)} is immutable, so it keeps its stored value in place of the one in ${theirs.source}.`
        hidden.push(noteOf({ rule: 'immutable', path, layer: theirs, message, advisory: true }, [], binding.policy))
      }
    }
    retain(
      draft,
      { ...opened, team: draft.team },
      oldObject,
      (edit) => kept.has(edit),
      ({ rule }) => rule === 'mirror',
    )
    return hidden.filter(({ steps = [] }) => isEqual(getAt(subject().stack.values, steps), getAt(stored.values, steps)))
  }
}

/** The record does not tell the defaults of `each` from what it enforces. What is added to a list hides nothing. */
function isDefault({ rule, at, was }: RecordedEdit): boolean {
  return (rule === 'defaults' || rule === 'each') && was === undefined && at.every((step) => typeof step === 'string')
}

/** True for an edit inside a map that an overlay or an enforced value put in place of a value of this layer. */
function isInPlaceOf({ edit, place }: Layer, { at }: RecordedEdit, { made }: EditRecord): boolean {
  return (
    edit !== undefined &&
    made.some(
      (map) =>
        map.was !== undefined &&
        map.at.length >= place.field.length &&
        JSON.stringify(map.at) === JSON.stringify(at.slice(0, map.at.length)),
    )
  )
}

/** Where in its object a layer holds a path. */
function fieldsOf({ edit, place, target }: Layer, path: Path): Path[] {
  if (typeof edit !== 'object') return [[...place.field, ...path]]
  return target && overlaps(target, path) ? [edit.entry] : []
}
