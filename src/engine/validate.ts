// The verdict on a write: to a release, to an object that releases refer to, or to an overlay.
import { membersOfNamed, RELEASE_KINDS, releaseKeyOf, releasesOf } from '../adapters/registry.ts'
import { once } from '../base/once.ts'
import { foundObject, refOf, type KubeObject } from '../kube/object.ts'
import { sameRef } from '../kube/reference.ts'
import type { Overlay } from '../policy/model.ts'
import { parseResource } from '../policy/parse.ts'
import { withValue } from '../values/tree.ts'
import { isEqual } from '../values/value.ts'
import { isRefusal, noteOf, publish, type Note } from './findings.ts'
import { governanceOf } from './governance.ts'
import { isInert } from './inert.ts'
import { judge, type Judgement } from './judge.ts'
import type { Context, Verdict, Write } from './model.ts'
import { mutate, readmit, rewrite } from './mutate.ts'
import { placeOfOverlay } from './overlays.ts'
import { spareVendor } from './ownership.ts'
import { ratchet } from './ratchet.ts'
import { RECORD_ANNOTATION, recordText } from './record.ts'
import { verdictOf } from './report.ts'
import { assuming, assumingAll, replacing } from './views.ts'

const ADMITTED: Verdict = { allowed: true, releases: [] }

export function validate(write: Write, context: Context): Verdict {
  if (isInert(write)) return ADMITTED
  const judgements = judgeWrite(write, context)
  return verdictOf(withRetryAdvice(write.oldObject ? judgements.map(withSplitAdvice) : judgements, write, context))
}

/**
 * The replica that mutated a write may have had other policies. What our own mutation would mend is not the team's
 * fault. That takes the record, so it changes only the wording.
 */
function withRetryAdvice(judgements: readonly Judgement[], write: Write, context: Context): readonly Judgement[] {
  const blames = (note: Note): boolean => isRefusal(note) && !note.pending
  if (recordText(write.object) === undefined || !judgements.some(({ notes }) => notes.some(blames))) return judgements
  const { object } = mutate(write, context)
  if (object === write.object) return judgements
  const lasting = new Set(
    judgeWrite({ ...write, object }, context).flatMap(({ notes }) => notes.filter(isRefusal).map(placeOf)),
  )
  const advised = (note: Note): Note => ({
    ...note,
    message: `${note.path ?? 'A value'} is not as valuesguard would write it, which happens for a moment after a policy changes. Retry the write.`,
  })
  return judgements.map((one) => ({
    ...one,
    notes: one.notes.map((note) => (blames(note) && !lasting.has(placeOf(note)) ? advised(note) : note)),
  }))
}

function placeOf({ policy, rule, path }: Note): string {
  return JSON.stringify([policy, rule, path])
}

/** A dry run sees the other objects as they are stored, so a value that one commit moves into them is missing. */
function withSplitAdvice(judgement: Judgement): Judgement {
  const { release, notes } = judgement
  const isMissing = (note: Note): boolean =>
    isRefusal(note) && (note.rule === 'validate' || note.rule === 'immutable') && note.value === undefined
  const isSpread = (): boolean => release.layers().some(({ place }) => !sameRef(place.object, release.base))
  if (!notes.some(isMissing) || !isSpread()) return judgement
  const advice = 'If this commit moves it to another object, split the commit: add it there first.'
  return {
    ...judgement,
    notes: notes.map((note) => (isMissing(note) ? { ...note, message: `${note.message} ${advice}` } : note)),
  }
}

/**
 * What a write to a release finds. `before` is what the stored release sees. It differs from `context` when other
 * objects change with this one.
 */
export function judgeWrite({ object, oldObject }: Write, context: Context, before = context): readonly Judgement[] {
  const after = judgeAsNew(object, replacing(context, { object, oldObject }, before))
  if (oldObject) return againstStored(after, oldObject, before, true)
  // A new object may join a release whose other object is stored already.
  const joined = after[0]?.release.members
    .flatMap((member) => (member === object ? [] : (foundObject(before.objects.get(refOf(member))) ?? [])))
    .at(0)
  return joined ? againstStored(after, joined, assuming(before, undefined, refOf(object))) : after
}

export function judgeAsNew(object: KubeObject, context: Context): readonly Judgement[] {
  const judgements = judge(object, context, { written: true })
  for (const one of judgements) one.notes = spareVendor(one.release, object, one.notes)
  return judgements
}

/**
 * Every comparison with the stored release comes through here, with the context in which it has its own sources.
 *
 * Our own writes can change an old violation, as when we append to a list that should not be there. So each stored
 * violation counts both as it is and with today's writes on top, made without the record, which may be forged.
 */
function againstStored(
  after: readonly Judgement[],
  stored: KubeObject,
  before: Context,
  written = false,
): readonly Judgement[] {
  // A rule that fails even where nothing changes is an old violation.
  const context = replacing(before, { object: stored, oldObject: stored })
  const asStored = once(() => judge(stored, context, { written }))
  const withOurWrites = (): Judgement[] => {
    const refusals = asStored().flatMap(({ notes }) => notes.filter(isRefusal))
    const violated = new Set(refusals.map(placeOf))
    const inEffect = new Set(refusals.filter(({ dormant }) => !dormant).map(placeOf))
    if (violated.size === 0) return []
    const members = releasesOf(stored, context.objects)[0]?.members ?? []
    const bare = members.map(
      (member) => withValue(member, ['metadata', 'annotations', RECORD_ANNOTATION], undefined) as KubeObject,
    )
    const readmitted = bare[0] && readmit(bare[0], assumingAll(context, bare))
    const judgements = readmitted ? judge(readmitted.object, readmitted.context) : []
    return judgements.map((one) => ({
      ...one,
      notes: one.notes
        .filter((note) => !note.pending && violated.has(placeOf(note)))
        .map((note) => (inEffect.has(placeOf(note)) ? note : { ...note, dormant: true })),
    }))
  }
  return ratchet(ratchet(after, asStored), withOurWrites)
}

export function validateSource(write: Write, dependents: readonly KubeObject[], context: Context): Verdict {
  return verdictOf(judgeSource(write, dependents, context))
}

/**
 * A release is judged as it is stored and as it will be once re-admitted. What re-admission adds is not held against
 * the source, or one that arrives after its release could never be created.
 */
export function judgeSource(write: Write, dependents: readonly KubeObject[], context: Context): Judgement[] {
  if (isInert(write)) return []
  const ref = refOf(write.object)
  const before = assuming(context, write.oldObject, ref)
  const distinct = new Map(dependents.map((object) => [releaseKeyOf(refOf(object)), object]))
  return [...distinct.values()].flatMap((object) => {
    const after = replacing(assuming(context, write.object, ref), { object, oldObject: object }, before)
    const readmitted = readmit(object, after)
    const later = judge(readmitted.object, readmitted.context)
    const both = judge(object, after).map((judgement) => {
      const coming = later.find(({ release }) => release.part === judgement.release.part)?.notes ?? []
      return { ...judgement, notes: [...judgement.notes.map(deferPending), ...coming.filter(isRefusal)] }
    })
    return againstStored(both, object, before)
  })
}

function deferPending(note: Note): Note {
  if (!note.pending || note.severity === 'audit') return note
  return {
    ...note,
    severity: 'warn',
    message: `${note.path ?? 'A value'} will be written when the release is next admitted.`,
  }
}

export function validateOverlay({ object, oldObject }: Write, context: Context): Verdict {
  const overlay = overlayIn(object)
  if (!overlay || (oldObject && isEqual(object.spec, oldObject.spec))) return ADMITTED
  const judgements = judgeOverlay(overlay, oldObject && overlayIn(oldObject), context)
  if (judgements) return verdictOf(judgements)
  const message = RELEASE_KINDS.includes(overlay.release.kind)
    ? 'The release does not exist yet. The overlay will be judged when it arrives.'
    : 'The overlay counts only in the file that "valuesguard values" prints, and is judged there.'
  const finding = publish(noteOf({ rule: 'overlay', advisory: true, message, location: placeOfOverlay(overlay) }, []))
  const { kind, name } = overlay.release
  return { allowed: true, releases: [{ kind, namespace: overlay.namespace, name, findings: [finding] }] }
}

/** Nothing when its release does not exist. */
export function judgeOverlay(
  overlay: Overlay,
  old: Overlay | undefined,
  context: Context,
): readonly Judgement[] | undefined {
  const { namespace, release: wanted } = overlay
  const members = membersOfNamed(wanted, namespace).map((ref) => foundObject(context.objects.get(ref)))
  const member = members.findLast((one) => one !== undefined)
  if (!member) return undefined

  const judged = (version: Overlay): Judgement[] => {
    const { objects } = context
    const overlays: typeof objects.overlays = (...release) => [
      ...objects.overlays(...release).filter(({ name }) => name !== overlay.name),
      version,
    ]
    const view: typeof objects = { get: (ref) => objects.get(ref), overlays }
    const outcome = rewrite({ object: member }, { ...context, objects: view, stored: context.stored ?? objects })
    const decisions = outcome.overlays.filter(({ name }) => name === overlay.name)
    return releasesOf(member, objects).flatMap((release) => {
      const decision = decisions.find(({ part }) => part === release.part)
      if (!decision && (decisions.length > 0 || release.part !== undefined)) return []
      return { release, governance: governanceOf(release, context), notes: decision?.notes ?? [] }
    })
  }
  return ratchet(judged(overlay), () => (old && isEqual(old.release, wanted) ? judged(old) : []))
}

function overlayIn(object: KubeObject): Overlay | undefined {
  const parsed = parseResource(object)
  return parsed.ok && parsed.kind === 'ValuesOverlay' ? parsed.resource : undefined
}
