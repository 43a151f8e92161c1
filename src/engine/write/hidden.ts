// What ranks below the team stays when a layer that we cannot read arrives, and may then hide a value in it.
import type { Path } from '../../values/tree.ts'
import { noteOf, showPath, type Author } from '../findings.ts'
import type { RuleName } from '../model.ts'
import type { Job } from './job.ts'

export function noteHidden(
  { required: { stack }, writer, notes }: Job,
  rule: RuleName,
  path: Path,
  author: Author,
): void {
  const below = stack.layers.slice(0, writer.slot ? stack.layers.indexOf(writer.slot) : 0)
  const layer = below.find(({ unread, confined }) => unread?.state === 'opaque' && !confined)
  if (!layer) return
  const message = `${showPath(stack, path)} keeps the value that valuesguard wrote, which outranks any in ${layer.source}. That cannot be read (${layer.unread?.reason ?? ''}). If it sets this key, set the key in ${writer.slot?.source ?? 'the release'} too.`
  notes.push(
    noteOf({ rule, path, source: layer.source, location: layer.place, message, advisory: true }, stack.prefix, author),
  )
}
