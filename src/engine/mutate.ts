// Undoes our earlier edits to an object and makes today's.
import type { Release } from '../adapters/model.ts'
import { adapterOf, releaseResourceOf, releasesOf } from '../adapters/registry.ts'
import { foundObject, refOf, type KubeObject, type ObjectReader } from '../kube/object.ts'
import { refKey } from '../kube/reference.ts'
import { isEqual, ValuesError } from '../values/value.ts'
import { isRefusal, noteOf, type Note } from './findings.ts'
import { governanceOf, isGoverned } from './governance.ts'
import { isInert } from './inert.ts'
import type { Context, Mutation, Write } from './model.ts'
import { decideOverlays, overlaysOf, type OverlayDecision } from './overlays.ts'
import { recordText } from './record.ts'
import { findingsOf } from './report.ts'
import { inOurSpelling, inStoredSpelling } from './spelling.ts'
import { close } from './undo/close.ts'
import { open, type Opened } from './undo/open.ts'
import { assumingAll, changing, replacing } from './views.ts'
import { compose, governanceOfSource, teamOf, type Composition } from './write/compose.ts'
import { historyOf } from './write/history.ts'
import { immutableKeeper } from './write/immutable.ts'
import { imageKeeper } from './write/kept-images.ts'
import { retention } from './write/retention.ts'
import { withheldFrom } from './write/withheld.ts'

export interface Rewrite {
  object: KubeObject
  /** By the `part` of the release that they concern. */
  notes: Composition['notes']
  overlays: readonly OverlayDecision[]
  /** Absent when there was nothing to do. */
  work?: { composition: Composition; context: Context }
}

export function mutate(write: Write, context: Context): Mutation {
  if (isInert(write)) return { object: write.object, releases: [] }
  const { object, notes, overlays } = rewrite(write, replacing(context, write))
  if (notes.size === 0 && overlays.length === 0) return { object, releases: [] }
  const leftOut = (release: Release): Note[] =>
    overlays
      .flatMap((overlay) => (overlay.part === release.part ? overlay.notes.filter(isRefusal) : []))
      .map((note) => ({ ...note, severity: 'warn', message: `${note.message} (Left out of the release.)` }))
  const releases = releasesOf(object, context.objects).map((release) => ({
    release,
    notes: [...(notes.get(release.part) ?? []), ...leftOut(release)],
  }))
  return { object, releases: findingsOf(releases) }
}

export function rewrite({ object, oldObject }: Write, context: Context): Rewrite {
  const outcome = undoAndWrite(
    { object: inOurSpelling(object), oldObject: oldObject && inOurSpelling(oldObject) },
    context,
  )
  const output = inStoredSpelling(outcome.object, oldObject ?? object)
  // Callers tell by reference that there is nothing to write.
  return { ...outcome, object: output !== outcome.object && isEqual(output, object) ? object : output }
}

function undoAndWrite({ object, oldObject }: Write, outer: Context): Rewrite {
  const unchanged: Rewrite = { object, notes: new Map(), overlays: [] }
  const opened = hasWork(object, oldObject, outer) ? open(object, oldObject, outer.policies.mirrors) : undefined
  if (!opened) return unchanged

  // The release's other objects are seen without our edits too.
  const members = new Map<string, Opened | undefined>([[refKey(refOf(object)), opened]])
  const context = changing(outer, (ref) => {
    if (releaseResourceOf(ref)?.group !== refOf(object).group || ref.name !== object.metadata.name) return undefined
    const lookup = outer.objects.get(ref)
    if (lookup.state !== 'found') return lookup
    if (!members.has(refKey(ref))) members.set(refKey(ref), open(lookup.object))
    return { state: 'found', object: members.get(refKey(ref))?.team ?? lookup.object }
  })
  const history = historyOf(opened, () => members.values(), {
    keepImages: imageKeeper(opened, oldObject, context),
    keepImmutable: immutableKeeper(opened, oldObject),
  })

  const team = teamOf(opened.team, context)
  const overlays = decideOverlays(team, context, (accepted) => compose(team, accepted, history, context))
  let composition = compose(team, overlays, history, context)
  const keepEarlier = retention(opened, oldObject, team.releases, context)
  keepEarlier(composition.draft)
  const withheld = withheldFrom(opened, composition.draft, context)
  if (withheld.length > 0) {
    composition = compose(team, overlays, history, context, withheld)
    keepEarlier(composition.draft)
  }

  try {
    return {
      object: close(opened, composition.draft),
      notes: composition.notes,
      overlays,
      work: { composition, context },
    }
  } catch (error) {
    if (!(error instanceof ValuesError)) throw error
    const note = noteOf({ rule: 'input', advisory: true, message: `Nothing was written: ${error.message}.` }, [])
    return { ...unchanged, notes: new Map([[releasesOf(object, outer.objects)[0]?.part, [note]]]) }
  }
}

function hasWork(object: KubeObject, oldObject: KubeObject | undefined, context: Context): boolean {
  const isRelease = releaseResourceOf(refOf(object)) !== undefined
  if (!isRelease && !adapterOf(object)?.pulls?.(object).length) return false
  if (recordText(object) !== undefined) return true
  const releases = releasesOf(object, context.objects)
  // Even if the stored one has a record: a generator may take over an object that we wrote to.
  if (releases.length > 0 && releases.every(({ readOnly }) => readOnly)) return false
  if (recordText(oldObject) !== undefined) return true
  if (!isRelease) return isGoverned(governanceOfSource(object, context))
  return releases.some(
    (release) =>
      !release.surplus &&
      !release.readOnly &&
      (isGoverned(governanceOf(release, context)) || overlaysOf(release, context).length > 0),
  )
}

export interface Readmission {
  /** The given object as it would be stored, and the context in which its peer is too. */
  object: KubeObject
  context: Context
  /** In the order of writing. */
  steps: { before: KubeObject; outcome: Rewrite }[]
}

/** Mutates every object of a release, the base last: that one starts the Helm job. `stored` holds what they replace. */
export function readmit(object: KubeObject, outer: Context, stored?: ObjectReader): Readmission {
  const members = releasesOf(object, outer.objects)[0]?.members ?? [object]
  const result: Readmission = { object, context: outer, steps: [] }
  for (const before of members.toReversed()) {
    const outcome = rewrite(
      { object: before, oldObject: stored && foundObject(stored.get(refOf(before))) },
      result.context,
    )
    result.steps.push({ before, outcome })
    result.context = assumingAll(result.context, [outcome.object])
    if (before === object) result.object = outcome.object
  }
  return result
}
