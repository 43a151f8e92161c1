// Writes the accepted keys of a release's overlays, and names the team's values that they replace.
import { OVERLAY } from '../../policy/kinds.ts'
import { formatPath } from '../../values/pattern.ts'
import type { Leaf } from '../../values/tree.ts'
import { isEqual } from '../../values/value.ts'
import { noteOf, showPath, type Note } from '../findings.ts'
import { heldAt, setsAnything } from '../stack.ts'
import type { History } from './job.ts'
import type { Writer } from './writer.ts'

/** The keys of an overlay that go into one release. */
export interface OverlayWrite {
  name: string
  part: string | undefined
  leaves: readonly Leaf[]
}

export function writeOverlays(overlays: readonly OverlayWrite[], writer: Writer, history: History): Note[] {
  const { slot: layer, draft, own } = writer
  if (!layer) return []
  const last = new Map<string, Leaf & { by: string }>()
  for (const { name, leaves } of overlays) {
    const cause = { by: `${OVERLAY.kind}/${name}`, rule: 'overlay' }
    for (const { path, value } of leaves) {
      draft.set(writer.fieldOf(path), writer.spelt(value, cause), cause)
      last.set(formatPath(path), { path, value, by: cause.by })
    }
  }
  return [...last.values()].flatMap(({ by, ...leaf }) => {
    const held = heldAt(layer.values, leaf.path)
    if (!held || !setsAnything(held.value)) return []
    const { path, value } = held
    // A bare `key:` above the overlay's path holds nothing to lose.
    if (path.length < leaf.path.length ? value === null : isEqual(value, leaf.value)) return []
    // A value that only our record remembers is not in this write.
    if (layer.isVendorValue?.(path) || history.restored(layer, path)) return []
    const message = `${showPath(own, path)} in ${layer.source} was replaced by ${by}. Change it in that overlay.`
    return noteOf({ rule: 'overlay', path, layer, message, advisory: true }, own.prefix)
  })
}
