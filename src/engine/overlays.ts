// Decides which keys of a release's overlays are written. One that breaks a rule is left out, and blocks nothing.
import type { Layer, Release } from '../adapters/model.ts'
import { releasesOf } from '../adapters/registry.ts'
import { refTo } from '../kube/reference.ts'
import { OVERLAY } from '../policy/kinds.ts'
import type { Overlay } from '../policy/model.ts'
import { PathIndex } from '../values/path-index.ts'
import { formatPath } from '../values/pattern.ts'
import { TreeEditor } from '../values/tree-editor.ts'
import { leavesOf, type Leaf } from '../values/tree.ts'
import { isRefusal, noteOf, type Note } from './findings.ts'
import { judge } from './judge.ts'
import type { Context } from './model.ts'
import { fingerprint } from './ratchet.ts'
import { winnerAt } from './stack.ts'
import { valuesOf } from './subjects.ts'
import type { Composition, Team } from './write/compose.ts'
import type { OverlayWrite } from './write/overlays.ts'
import { Writer } from './write/writer.ts'

/** For one release. Each overlay is tried on top of those before it, and each key takes room in the record. */
const MAX_OVERLAYS = 100
const MAX_KEYS = 2000

export interface OverlayDecision extends OverlayWrite {
  /** The findings that the overlay brings. */
  notes: Note[]
}

export function overlaysOf({ base, identity }: Release, { objects }: Context): readonly Overlay[] {
  return objects.overlays(identity.kind, base.namespace, base.name)
}

export function placeOfOverlay({ namespace, name }: Pick<Overlay, 'namespace' | 'name'>): Layer['place'] {
  return { object: refTo(OVERLAY, namespace, name), field: ['spec', 'values'] }
}

function layerOf(overlay: Overlay, leaves: readonly Leaf[]): Layer {
  const editor = new TreeEditor({})
  for (const { path, value } of leaves) editor.set(path, value)
  const place = placeOfOverlay(overlay)
  return { source: `${OVERLAY.kind}/${overlay.name}`, place, owner: place.object, values: editor.snapshot() }
}

interface Candidate extends OverlayDecision {
  overlay: Overlay
}

function refusal(overlay: Overlay, part: string | undefined, problem: string): Candidate {
  const layer = layerOf(overlay, [])
  const note = noteOf({ rule: 'overlay', layer, message: `${layer.source} ${problem}`, value: overlay.values }, [])
  return { overlay, name: overlay.name, part, leaves: [], notes: [{ ...note, severity: 'deny' }] }
}

/** The overlays in order, each with its release. One that has none, or is past a limit, is refused already. */
function candidatesFor(releases: readonly Release[], overlays: readonly Overlay[]): Candidate[] {
  let keys = 0
  return overlays
    .toSorted((a, b) => a.order - b.order || (a.name < b.name ? -1 : 1))
    .flatMap((overlay, rank): Candidate | Candidate[] => {
      const { chart } = overlay.release
      const [release, ...others] = releases.filter(
        ({ identity }) => chart === undefined || identity.charts.includes(chart),
      )
      if (!release || !others.every((other) => other.variant && other.chart.name === release.chart.name)) {
        const charts = [...new Set(releases.map(({ identity }) => identity.charts[0]))].join(', ')
        return refusal(
          overlay,
          releases[0]?.part,
          `must pick one chart of the release. Set release.chart to one of: ${charts}.`,
        )
      }
      const leaves = leavesOf(overlay.values)
      const written = leaves.length * (1 + others.length)
      if (rank >= MAX_OVERLAYS || keys + written > MAX_KEYS) {
        const limits = `${MAX_OVERLAYS} overlays, with ${MAX_KEYS} keys in all`
        return refusal(overlay, release.part, `is past the limit for one release: ${limits}. Merge or trim them.`)
      }
      keys += written
      return [release, ...others].map(({ part }) => ({ overlay, name: overlay.name, part, leaves, notes: [] }))
    })
}

/** Tries the overlays together and, only if that brings a finding, each on top of what was accepted before it. */
export function decideOverlays(
  team: Team,
  context: Context,
  write: (overlays: readonly OverlayWrite[]) => Composition,
): OverlayDecision[] {
  const releases = team.releases.filter(({ transient, surplus, presumed }) => !transient && !surplus && !presumed)
  const overlays = releases[0] ? overlaysOf(releases[0], context) : []
  if (overlays.length === 0) return []
  const candidates = candidatesFor(releases, overlays)
  const without = judge(write([]).draft.snapshot(), context)
  const known = new Set(without.flatMap((one) => one.notes.map((note) => fingerprint(note, one))))

  const attempt = (
    accepted: readonly Candidate[],
    tried: readonly Candidate[],
  ): { brought: Note[]; broken?: string } => {
    const triedOn = ({ part }: Release): Candidate[] => tried.filter((one) => one.part === part)
    const extraLayers = (release: Release): Layer[] =>
      triedOn(release).map(({ overlay, leaves }) => layerOf(overlay, leaves))
    const brought = new Map<string, Note>()
    let broken: string | undefined
    for (const judgement of judge(write([...accepted, ...tried]).draft.snapshot(), context, { extraLayers })) {
      if (triedOn(judgement.release).length === 0) continue
      // The same value is found in the slot and in the overlay. The overlay's finding comes last, and is kept.
      for (const note of judgement.notes) {
        const key = fingerprint(note, judgement)
        if (!known.has(key) && (isRefusal(note) || note.location?.object.kind === OVERLAY.kind)) brought.set(key, note)
      }
      const { layers, failure } = valuesOf(judgement.release, context).stack
      broken ??= layers.find((one) => one.slot && one.unread)?.unread?.reason ?? failure?.message
    }
    return { brought: [...brought.values()], broken }
  }
  const together = attempt([], candidates)
  if (together.brought.length === 0 && together.broken === undefined) return candidates

  const decide = (accepted: readonly Candidate[], candidate: Candidate): Candidate => {
    if (candidate.leaves.length === 0) return candidate
    const { brought: notes, broken } = attempt(accepted, [candidate])
    if (broken !== undefined)
      return refusal(candidate.overlay, candidate.part, `cannot be merged into the release: ${broken}.`)
    if (!notes.some(isRefusal)) return { ...candidate, notes }
    const offending = new PathIndex<true>()
    for (const { steps = [] } of notes.filter(isRefusal)) if (!offending.covering(steps)) offending.set(steps, true)
    const rest = { ...candidate, notes, leaves: candidate.leaves.filter(({ path }) => !offending.overlapping(path)) }
    return attempt(accepted, [rest]).brought.some(isRefusal) ? { ...rest, leaves: [] } : rest
  }
  const decisions: Candidate[] = []
  for (const candidate of candidates) decisions.push(decide(decisions, candidate))
  return decisions
}

/** The accepted keys of an overlay that something else outranks in the composed object. */
export function shadowedKeys(
  { name, part, leaves }: OverlayWrite,
  { draft }: Composition,
  context: Context,
): { path: string; by: string }[] {
  const release = releasesOf(draft.snapshot(), context.objects).find((one) => one.part === part)
  if (!release) return []
  const { stack } = valuesOf(release, context)
  const writer = new Writer(draft, stack)
  return leaves.flatMap(({ path }) => {
    const cause = draft.editAt(writer.fieldOf(path))?.cause
    const winner = winnerAt(stack, path)
    const replaced = cause && cause.by !== `${OVERLAY.kind}/${name}` && cause.rule !== 'mirror'
    const by = replaced ? cause.by : winner === writer.slot ? undefined : (winner ?? stack.layers.at(-1))?.source
    return by === undefined ? [] : [{ path: formatPath(path), by }]
  })
}
