// A change to several objects of a release at once, as a commit makes it, judged as the writes that carry it out.
import { membersOf, referencesOf } from '../adapters/registry.ts'
import { foundObject, refOf, type KubeObject } from '../kube/object.ts'
import { refKey, type ObjectRef } from '../kube/reference.ts'
import { isEqual } from '../values/value.ts'
import { exemptionOf } from './exemption.ts'
import { isRefusal, type Note } from './findings.ts'
import { isInert } from './inert.ts'
import type { Judgement } from './judge.ts'
import type { Context, ObjectView, Write } from './model.ts'
import { mutate } from './mutate.ts'
import { overlaysOf, placeOfOverlay } from './overlays.ts'
import { judgeOverlay, judgeSource, judgeWrite } from './validate.ts'
import { changing } from './views.ts'

/**
 * The verdict on the result of a change. `after` sees the objects as they would be stored, and `stored` as they are.
 * If the result is fine, each write is also tried by itself against `stored`: a GitOps controller may dry-run all of
 * them before it makes any, and then one refusal holds the change for good.
 */
export function judgeUpdate(object: KubeObject, team: ObjectView, after: Context, stored: Context): Judgement[] {
  const result = judgeResult(object, after, stored)
  const release = result[0]?.release
  if (!release) return []
  const earlierOverlays = overlaysOf(release, stored)
  const overlays = overlaysOf(release, after).map((overlay) => ({
    overlay,
    old: earlierOverlays.find(({ name }) => name === overlay.name),
  }))
  const fromOverlays = overlays.flatMap(({ overlay, old }) => judgeOverlay(overlay, old, after) ?? [])
  const judgements = result.map((one) => ({ ...one, notes: [...one.notes, ...notesOn(one, fromOverlays)] }))
  if (judgements.some(({ notes }) => notes.some(isRefusal))) return judgements

  const members = membersOf(refOf(object))
  const storedMembers = members.flatMap((ref) => foundObject(stored.objects.get(ref)) ?? [])
  const alone = [
    ...writesTo(members, team, stored, after).flatMap((write) => {
      const mutated = { ...write, object: mutate(write, stored).object }
      return isInert(mutated) ? [] : refusedAlone(refOf(write.object), judgeWrite(mutated, stored))
    }),
    ...writesTo(sourcesOf(storedMembers, stored.objects), after.objects, stored, after).flatMap((write) =>
      refusedAlone(refOf(write.object), judgeSource(write, storedMembers, stored)),
    ),
    ...overlays.flatMap(({ overlay, old }) =>
      refusedAlone(placeOfOverlay(overlay).object, judgeOverlay(overlay, old, stored) ?? []),
    ),
  ]
  // A refused write may concern a part that the result no longer has.
  const parts = new Set(judgements.map((one) => one.release.part))
  const homeless = alone.flatMap((one) => (parts.has(one.release.part) ? [] : one.notes))
  return judgements.map((one, i) => ({
    ...one,
    notes: [...one.notes, ...notesOn(one, alone), ...(i === 0 ? homeless : [])],
  }))
}

/** Objects are deleted last, and a delete is never refused. So what only the deletes bring about is a warning. */
function judgeResult(object: KubeObject, after: Context, stored: Context): readonly Judgement[] {
  const write = { object, oldObject: foundObject(stored.objects.get(refOf(object))) }
  const refuses = ({ notes }: Judgement): boolean => notes.some(isRefusal)
  const result = judgeWrite(write, after, stored)
  if (!result.some(refuses)) return result
  const beforeDeletes = changing(after, (ref) =>
    after.objects.get(ref).state === 'missing' ? stored.objects.get(ref) : undefined,
  )
  if (judgeWrite(write, beforeDeletes, stored).some(refuses)) return result
  const soften = (note: Note): Note => ({
    ...note,
    severity: 'warn',
    message: `${note.message} (It comes from deleting an object, which is never refused.)`,
  })
  return result.map((one) => ({ ...one, notes: one.notes.map((note) => (isRefusal(note) ? soften(note) : note)) }))
}

function notesOn({ release }: Judgement, others: readonly Judgement[]): Note[] {
  return others.flatMap((other) => (other.release.part === release.part ? other.notes : []))
}

/** The creates and updates among `refs`, with the objects as `sent` has them. */
function writesTo(refs: readonly ObjectRef[], sent: ObjectView, stored: Context, after: Context): Write[] {
  return refs.flatMap((ref) => {
    const [object, oldObject, result] = [sent, stored.objects, after.objects].map((view) => foundObject(view.get(ref)))
    const seen = object && !isEqual(result, oldObject) && !exemptionOf(ref.namespace, stored.objects)
    return seen ? { object, oldObject } : []
  })
}

/** What the objects refer to, directly or through chart sources. */
function sourcesOf(members: readonly KubeObject[], objects: ObjectView): ObjectRef[] {
  const reached = new Map(members.flatMap(referencesOf).map((ref) => [refKey(ref), ref]))
  for (const ref of reached.values()) {
    const source = foundObject(objects.get(ref))
    for (const next of source ? referencesOf(source) : []) reached.set(refKey(next), next)
  }
  return [...reached.values()]
}

function refusedAlone(written: ObjectRef, judgements: readonly Judgement[]): Judgement[] {
  const cause =
    `The change as a whole is fine, but ${written.kind}/${written.name} is refused while the other objects are as ` +
    'deployed, which is how a dry run sees it. Split the commit, and change this object in the later one. The refusal:'
  return judgements.map((one) => ({
    ...one,
    notes: one.notes
      .filter(isRefusal)
      .map((note) => ({ ...note, message: `${cause} ${note.message}`, location: { object: written, field: [] } })),
  }))
}
