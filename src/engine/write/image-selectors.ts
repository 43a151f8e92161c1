// A post-renderer picks the images that it changes by name, so those names follow the images that we move.
import { adapterOf } from '../../adapters/registry.ts'
import { placeImage } from '../../images/mirror.ts'
import type { ImageEdit } from '../../images/model.ts'
import { splitVersion } from '../../images/reference.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { formatPath } from '../../values/pattern.ts'
import type { Path } from '../../values/tree.ts'
import { isMap } from '../../values/value.ts'
import { noteOf, type Note } from '../findings.ts'
import type { Governance } from '../governance.ts'
import type { Cause } from '../record.ts'
import type { Draft } from './draft.ts'

export interface MadeEdit {
  edit: Pick<ImageEdit, 'value' | 'mirror'>
  cause: Cause
}

/**
 * A name changes when an edit spells it out. Where we moved only a registry, the image may or may not be under it,
 * so the entry stays and gets a twin. A name whose image we did not move stays as it is.
 */
export function followImages(draft: Draft, made: readonly MadeEdit[], governance: Governance, notes: Note[]): void {
  const object = draft.snapshot()
  const fields = adapterOf(object)?.imageSelectors?.(object) ?? []
  if (fields.length === 0) return
  const starts = made.flatMap(({ edit: { value, mirror }, cause }) =>
    typeof value === 'string' && value !== '' ? { start: splitVersion(value)[0], mirror, cause } : [],
  )
  for (const field of fields) {
    const placed = placeImage(textAt(object, ...field) ?? '', governance.mirrors)
    if (placed.state !== 'moved') continue
    const { reference } = placed
    const [key, list] = [String(field.at(-1)), field.slice(0, -2)]
    const entries = listAt(draft.peek(list))
    const exact = starts.find(({ start }) => start === splitVersion(reference)[0])
    const moved = exact ?? starts.find(({ start }) => reference.startsWith(start))
    const entry = draft.peek(field.slice(0, -1))
    if (!moved || !isMap(entry) || entries.some((other) => textAt(other, key) === reference)) continue
    if (isDemanded(field, governance)) {
      const message = `${formatPath(field)} comes from a policy, and no longer matches its image in the mirror. Name ${reference} in that policy.`
      notes.push(noteOf({ rule: 'mirror', path: field, message, advisory: true }, [], moved.mirror))
    } else if (exact) draft.set(field, reference, moved.cause)
    else draft.set([...list, entries.length], { ...entry, [key]: reference }, moved.cause)
  }
}

/** Changing what an `object` rule demands would break that rule. */
function isDemanded(field: Path, { bindings }: Governance): boolean {
  return bindings.some(({ rules: { object } }) =>
    [...(object?.enforce ?? []), ...(object?.defaults ?? []), ...(object?.ensure ?? [])].some(
      ({ path }) => path[0] === field[1],
    ),
  )
}
