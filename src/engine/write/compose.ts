// One pass over a team's object: its own fields, then overlays, the policies' values, and images.
import { chartAt } from '../../adapters/chart-name.ts'
import type { Release } from '../../adapters/model.ts'
import { adapterOf, releasesOf } from '../../adapters/registry.ts'
import { refOf, type KubeObject } from '../../kube/object.ts'
import { textAt } from '../../values/fields.ts'
import type { Note } from '../findings.ts'
import { govern, governanceOf, inForce, isGoverned, unite, type Governance } from '../governance.ts'
import type { Context } from '../model.ts'
import { requirementsOf } from '../requirements.ts'
import type { Stack } from '../stack.ts'
import { governsSpec, specOf, valuesOf, type Subject } from '../subjects.ts'
import { writeItems, writeValues } from './demands.ts'
import type { History, Job } from './job.ts'
import { Draft } from './draft.ts'
import { followImages, type MadeEdit } from './image-selectors.ts'
import { writeImages } from './images.ts'
import { sparingImmutable, storedIfImmutable } from './immutable.ts'
import { writeOverlays, type OverlayWrite } from './overlays.ts'
import type { Withheld } from './withheld.ts'
import { Writer } from './writer.ts'

/** An object without our edits. */
export interface Team {
  object: KubeObject
  releases: readonly Release[]
}

export function teamOf(object: KubeObject, context: Context): Team {
  return { object, releases: releasesOf(object, context.objects) }
}

export interface Composition {
  draft: Draft
  /** By the `part` of the release that they concern. */
  notes: Map<string | undefined, Note[]>
}

/** A chart source is no release, but mirrors select it as they would one. */
export function governanceOfSource(source: KubeObject, context: Context): Governance {
  const { kind, name, namespace } = refOf(source)
  const [pull] = adapterOf(source)?.pulls?.(source) ?? []
  const charts = [chartAt((pull && textAt(source, ...pull.field)) ?? '').name ?? name]
  return { ...govern([{ kind, names: [name], namespace, targetNamespace: namespace, charts }], context), bindings: [] }
}

export function compose(
  team: Team,
  overlays: readonly OverlayWrite[],
  history: History,
  context: Context,
  withheld: readonly Withheld[] = [],
): Composition {
  const draft = new Draft(team.object)
  const notes = new Map<string | undefined, Note[]>()
  let current = team
  const releases = (): readonly Release[] => {
    const object = draft.snapshot()
    if (object !== current.object) current = teamOf(object, context)
    return current.releases
  }
  const notesOf = (part: string | undefined): Note[] => notes.get(part) ?? notes.set(part, []).get(part) ?? []
  for (const { path, cause, part, note } of withheld) {
    draft.remove(path, cause)
    notesOf(part).push(note)
  }

  const [first] = releases()
  const governing = new Map(releases().map((one) => [one, governanceOf(one, context)]))
  const shared = inForce(first ? unite([...governing.values()]) : governanceOfSource(team.object, context))
  const moved = governsSpec(team.object, shared)
    ? carryOut(draft, () => specOf(draft.snapshot(), first), shared, history, notesOf(first?.part))
    : []

  // A release that `object` rules changed is selected afresh.
  for (const [index, release] of releases().entries()) {
    if (release.surplus || release.presumed) continue
    const subject = (): Subject => valuesOf(releases()[index] ?? release, context)
    const own = overlays.filter(({ part }) => part === release.part)
    const governance = inForce(governing.get(release) ?? governanceOf(release, context))
    if (own.length > 0) notesOf(release.part).push(...writeOverlays(own, new Writer(draft, subject().stack), history))
    const keepImages = (): MadeEdit[] => history.keepImages(draft, release, governance.mirrors)
    const stored = storedIfImmutable(release, governance, context)
    moved.push(
      ...(isGoverned(governance)
        ? carryOut(draft, subject, governance, history, notesOf(release.part), keepImages, stored)
        : keepImages()),
    )
    if (stored) notesOf(release.part).push(...history.keepImmutable(draft, subject, governance, stored))
  }
  if (moved.length > 0) followImages(draft, moved, shared, notesOf(first?.part))
  return { draft, notes }
}

/** Each step sees what the one before it wrote, but the demands are those on the team's values. */
function carryOut(
  draft: Draft,
  subject: () => Subject,
  governance: Governance,
  history: History,
  notes: Note[],
  keepImages?: () => MadeEdit[],
  stored?: Stack,
): MadeEdit[] {
  const required = requirementsOf(subject(), governance)
  const { isWritable } = required.stack
  if (isWritable) required.winners = required.winners.filter(({ path }) => isWritable(path))
  if (stored) required.winners = sparingImmutable(required, governance, stored)
  const job = ({ stack }: Subject): Job => ({
    required: { ...required, stack },
    writer: new Writer(draft, stack),
    history,
    notes,
  })
  writeValues({ required, writer: new Writer(draft, required.stack), history, notes })
  // Layers that Helm could not merge gave no true picture of the team's maps. Our writes may have mended that.
  if (required.stack.failure && !subject().stack.failure) {
    return carryOut(draft, subject, governance, history, notes, keepImages, stored)
  }
  if (required.winners.some(({ rule }) => rule === 'ensure')) writeItems(job(subject()))
  // What stays goes first, so that today's moves build on it as validation will.
  const kept = keepImages?.() ?? []
  return required.mirrors.length > 0 ? [...kept, ...writeImages(job(subject()), kept.length > 0)] : kept
}
