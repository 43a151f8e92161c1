// Words what `rendered` rules hold against objects, with its cause where a command has traced one.
import { shorten } from '../../base/text.ts'
import type { ValueMap } from '../../values/value.ts'
import { noteOf, type Note, type Observation } from '../findings.ts'
import type { Judgement } from '../judge.ts'
import type { Cause, Context, Rendered } from '../model.ts'
import { breachesOf } from '../rendered/breaches.ts'

/** A note's value stands for its object, check and field. `objects` hold no lists. */
export function judgeRenderedObjects(
  objects: readonly ValueMap[],
  { release, governance }: Pick<Judgement, 'release' | 'governance'>,
  { unknowns }: Context,
): Note[] {
  return governance.bindings.flatMap((binding) =>
    breachesOf(objects, binding, release, unknowns).map(({ id, object, message, skipped }) => {
      const advisory = skipped !== undefined || release.vendored === true
      const seen: Observation = { rule: 'rendered', object, message, value: id, skipped, advisory }
      return noteOf({ ...seen, location: release.chart.place }, [], binding.policy, binding.rules.message)
    }),
  )
}

/** Comes after the ratchet, to which a finding is the same whatever causes it. */
export function withCause(note: Note, causes: Rendered['causes']): Note {
  const cause = note.rule === 'rendered' && typeof note.value === 'string' ? causes?.get(note.value) : undefined
  if (!cause) return note
  const message = `${note.message} ${describe(cause)}`
  if (cause.by === 'value')
    return { ...note, message, path: cause.path, source: cause.source, location: cause.location ?? note.location }
  if (cause.by !== 'unseen') return { ...note, message }
  const severity = note.severity === 'deny' ? 'warn' : note.severity
  return { ...note, message, severity, violation: false, skipped: cause.reason }
}

function describe(cause: Cause): string {
  switch (cause.by) {
    case 'value':
      return `The value ${shorten(cause.path)} in ${cause.source} causes it.`
    case 'chart':
      return 'The chart does this by default.'
    case 'postRenderer':
      return 'A post-renderer causes it.'
    case 'untraced':
      return 'It could not be traced to one value.'
    case 'unseen':
      return 'This is not judged, since a value that is not known here may decide it.'
  }
}
