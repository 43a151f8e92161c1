// A team's value that undo would bring back, and that a rule refuses, waits in the record.
import type { Layer } from '../../adapters/model.ts'
import { releasesOf } from '../../adapters/registry.ts'
import { refOf } from '../../kube/object.ts'
import { sameRef } from '../../kube/reference.ts'
import { getAt, overlaps, startsWith, type Path } from '../../values/tree.ts'
import { authorOf, isRefusal, type Note } from '../findings.ts'
import { judge } from '../judge.ts'
import type { Context } from '../model.ts'
import type { Opened } from '../undo/open.ts'
import type { Draft, Edit } from './draft.ts'

export interface Withheld extends Edit {
  part: string | undefined
  note: Note
}

/** What must stay out of the team's object, given the draft in which it is all back. */
export function withheldFrom({ team, restored }: Opened, draft: Draft, context: Context): Withheld[] {
  const isBack = (path: Path): boolean => {
    const edit = draft.editAt(path)
    return !edit || (edit.path.length > path.length && Array.isArray(getAt(team, path)))
  }
  const back = restored.filter(isBack)
  if (back.length === 0) return []
  const layers = releasesOf(team, context.objects).flatMap((release) => release.layers())
  return judge(draft.snapshot(), context).flatMap(({ release: { part }, notes }) =>
    notes.flatMap((note) => {
      const { location, pending, rule } = note
      if (!isRefusal(note) || pending || rule === 'mirror' || rule === 'immutable') return []
      if (!location || !sameRef(location.object, refOf(team))) return []
      const place = [...location.field, ...(location.path ?? [])]
      const cause = { by: authorOf(note) ?? '', rule: 'withheld' }
      return back
        .filter((path) => overlaps(place, path))
        .map((path) => ({ path: unitOf(path, place, layers), cause, part, note: reportOf(note) }))
    }),
  )
}

/** A `--set` entry goes whole, since one without a value would still set its path. Any other item takes its list. */
function unitOf(path: Path, place: Path, layers: readonly Layer[]): Path {
  const inner = place.length > path.length ? place : path
  const { edit } = layers.find((layer) => layer.assignment && startsWith(inner, layer.place.field)) ?? {}
  return typeof edit === 'object'
    ? edit.entry
    : path.slice(0, path.findLastIndex((step) => typeof step === 'string') + 1)
}

function reportOf(refusal: Note): Note {
  const message = `${refusal.path ?? 'A value'}: the team's value is left out, and comes back once the rules allow it. ${refusal.message}`
  return { ...refusal, rule: 'withheld', severity: 'warn', violation: false, message }
}
