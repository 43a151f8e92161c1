// Decides which keys of a release's overlays are written. One that breaks a rule is left out, and blocks nothing.
import type { Overlay } from '../policy/model.ts'
import { releasesOf } from '../releases/adapters.ts'
import type { Layer, Release } from '../releases/model.ts'
import type { KubeObject } from '../releases/object.ts'
import { PathIndex } from '../values/path-index.ts'
import { formatPath } from '../values/pattern.ts'
import { TreeEditor } from '../values/tree-editor.ts'
import { leavesOf, type Leaf } from '../values/tree.ts'
import { noteOf, type Note } from './findings.ts'
import { judge } from './judge.ts'
import type { Context } from './model.ts'
import { fingerprint, isRefusal } from './ratchet.ts'
import { valuesOf } from './scopes.ts'
import { winnerAt } from './stack.ts'
import type { Composition, OverlayWrite } from './write/compose.ts'
import { Writer } from './write/writer.ts'

export const OVERLAY = { group: 'valuesguard.dev', kind: 'ValuesOverlay' }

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
  return { object: { ...OVERLAY, namespace, name }, field: ['spec', 'values'] }
}

function layerOf(overlay: Overlay, leaves: readonly Leaf[]): Layer {
  const editor = new TreeEditor({})
  for (const { path, value } of leaves) editor.set(path, value)
  const place = placeOfOverlay(overlay)
  return { source: `${OVERLAY.kind}/${overlay.name}`, place, owner: place.object, values: editor.snapshot() }
}

/** Tries the overlays in order, each on top of what was accepted before it. */
export function decideOverlays(
  team: KubeObject,
  context: Context,
  write: (overlays: readonly OverlayWrite[]) => Composition,
): OverlayDecision[] {
  const releases = releasesOf(team, context.objects).filter(({ transient }) => !transient)
  const overlays = releases[0] ? overlaysOf(releases[0], context) : []
  const decisions: OverlayDecision[] = []
  if (overlays.length === 0) return decisions

  const without = judge(write([]).draft.snapshot(), context)
  const known = new Set(without.flatMap((one) => one.notes.map((note) => fingerprint(note, one))))

  let keys = 0
  for (const overlay of overlays.toSorted((a, b) => a.order - b.order || (a.name < b.name ? -1 : 1))) {
    const { name, release: wanted } = overlay
    const layer = layerOf(overlay, [])
    const refuse = (part: string | undefined, message: string): OverlayDecision => {
      const note = noteOf({ rule: 'overlay', layer, message, value: overlay.values }, [])
      return { name, part, leaves: [], notes: [{ ...note, severity: 'deny' }] }
    }
    const [release, ...others] = releases.filter(
      ({ identity }) => wanted.chart === undefined || identity.charts.includes(wanted.chart),
    )
    if (!release || others.length > 0) {
      const charts = releases.map(({ identity }) => identity.charts[0]).join(', ')
      decisions.push(
        refuse(
          releases[0]?.part,
          `${layer.source} must pick one chart of the release. Set release.chart to one of: ${charts}.`,
        ),
      )
      continue
    }

    const { part } = release
    const attempt = (leaves: readonly Leaf[]): { brought: Note[]; broken?: string } => {
      const object = write([...decisions, { name, part, leaves }]).draft.snapshot()
      const extra = layerOf(overlay, leaves)
      const judgements = judge(object, context, { extraLayer: (one) => (one.part === part ? extra : undefined) })
      const own = judgements.find((one) => one.release.part === part)
      if (!own) return { brought: [] }
      const brought = new Map<string, Note>()
      // The same value is found in the slot and in the overlay. The overlay's finding comes last, and is kept.
      for (const note of own.notes) {
        const key = fingerprint(note, own)
        if (!known.has(key) && (isRefusal(note) || note.source === extra.source)) brought.set(key, note)
      }
      const { layers, failure } = valuesOf(own.release, context).stack
      const broken = layers.find((one) => one.slot && one.unread)?.unread?.reason ?? failure?.message
      return { brought: [...brought.values()], broken }
    }

    let leaves = leavesOf(overlay.values)
    if (decisions.length >= MAX_OVERLAYS || keys + leaves.length > MAX_KEYS) {
      const limits = `${MAX_OVERLAYS} overlays, with ${MAX_KEYS} keys in all`
      decisions.push(refuse(part, `${layer.source} is past the limit for one release: ${limits}. Merge or trim them.`))
      continue
    }
    keys += leaves.length
    let result = attempt(leaves)
    const notes = result.brought
    if (result.broken !== undefined) {
      decisions.push(refuse(part, `${layer.source} cannot be merged into the release: ${result.broken}.`))
      continue
    }
    if (notes.some(isRefusal)) {
      const offending = new PathIndex<true>()
      for (const { steps = [] } of notes.filter(isRefusal)) if (!offending.covering(steps)) offending.set(steps, true)
      leaves = leaves.filter(({ path }) => !offending.overlapping(path))
      result = attempt(leaves)
    }
    if (result.brought.some(isRefusal)) leaves = []
    decisions.push({ name, part, leaves, notes })
  }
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
