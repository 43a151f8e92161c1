// Undoes our earlier edits to an object and makes today's.
import type { Release } from '../adapters/model.ts'
import { adapterOf, releaseResourceOf, releasesOf } from '../adapters/registry.ts'
import { foundObject, refOf, type KubeObject, type ObjectReader } from '../kube/object.ts'
import { refKey } from '../kube/reference.ts'
import { TreeEditor } from '../values/tree-editor.ts'
import { overlaps, startsWith, type Path } from '../values/tree.ts'
import { ValuesError } from '../values/value.ts'
import { isRefusal, noteOf, type Note } from './findings.ts'
import { governanceOf, isGoverned } from './governance.ts'
import { isInert } from './inert.ts'
import { judge } from './judge.ts'
import type { Context, Mutation, Write } from './model.ts'
import { decideOverlays, overlaysOf, type OverlayDecision } from './overlays.ts'
import { recordText, type RecordedEdit } from './record.ts'
import { findingsOf } from './report.ts'
import { close } from './undo/close.ts'
import { open, type Opened } from './undo/open.ts'
import { assumingAll, changing, replacing } from './views.ts'
import { compose, governanceOfSource, teamOf, type Composition } from './write/compose.ts'
import { historyOf, retain } from './write/history.ts'
import { immutableKeeper } from './write/immutable.ts'
import { imageKeeper } from './write/kept-images.ts'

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

export function rewrite({ object, oldObject }: Write, outer: Context): Rewrite {
  const unchanged: Rewrite = { object, notes: new Map(), overlays: [] }
  const opened = hasWork(object, oldObject, outer) ? open(object, oldObject) : undefined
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
  const keeps = retention(opened, team.releases, context)
  retain(composition.draft, opened, oldObject, keeps)
  const cleaned = withoutRestoredViolations(opened, composition, context)
  if (cleaned) {
    composition = compose(teamOf(cleaned, context), overlays, history, context)
    retain(composition.draft, { ...opened, team: cleaned }, oldObject, keeps)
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
  if (recordText(object) !== undefined || recordText(oldObject) !== undefined) return true
  if (!isRelease) return isGoverned(governanceOfSource(object, context))
  return releasesOf(object, context.objects).some(
    (release) =>
      !release.surplus && (isGoverned(governanceOf(release, context)) || overlaysOf(release, context).length > 0),
  )
}

/** Which earlier edits stay although today's rules do not ask for them. */
function retention(
  { record }: Opened,
  releases: readonly Release[],
  context: Context,
): (edit: RecordedEdit) => boolean {
  if (!record || context.policies.broken.length > 0) return () => true
  const inForce = new Set<string>()
  const unsure = new Set<string>()
  const unread = new Set<string>()
  const derived = record.edits.some(({ from }) => from !== undefined)
  for (const release of releases) {
    const { bindings, mirrors } = governanceOf(release, context)
    for (const { name, action } of mirrors) if (action !== 'Audit') inForce.add(`RegistryMirror/${name}`)
    for (const { policy, unresolved } of bindings.filter((one) => one.policy.action !== 'Audit')) {
      inForce.add(`ValuesPolicy/${policy.name}`)
      if (unresolved.length > 0) unsure.add(`ValuesPolicy/${policy.name}`)
    }
    for (const layer of derived ? release.layers() : []) if (layer.unread) unread.add(layer.source)
  }
  return ({ by, from }) => unsure.has(by) || (from !== undefined && unread.has(from) && inForce.has(by))
}

/** The team's object without the values that undo brought back and that a rule now refuses, if there are any. */
function withoutRestoredViolations(
  { team, restored }: Opened,
  { draft }: Composition,
  context: Context,
): KubeObject | undefined {
  const back = restored.filter((path) => !draft.editAt(path))
  if (back.length === 0) return undefined
  const own = refKey(refOf(team))
  const refused = judge(draft.snapshot(), context)
    .flatMap(({ notes }) => notes)
    .filter((note) => isRefusal(note) && !note.pending && note.rule !== 'mirror' && note.rule !== 'immutable')
    .flatMap(({ location }): Path[] =>
      location && refKey(location.object) === own ? [[...location.field, ...(location.path ?? [])]] : [],
    )
  const offending = back.filter((path) => refused.some((place) => overlaps(place, path)))
  if (offending.length === 0) return undefined
  const editor = new TreeEditor(team)
  const layers = releasesOf(team, context.objects).flatMap((release) => release.layers())
  for (const path of offending.reverse()) {
    // A `--set` entry goes whole, since one without a value would still set its path.
    const { edit } = layers.find(({ place, assignment }) => assignment && startsWith(path, place.field)) ?? {}
    editor.remove(typeof edit === 'object' ? edit.entry : path)
  }
  return editor.snapshot()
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
