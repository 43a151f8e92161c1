// Where each effective value comes from. This is the one place that shows values, so it is where Secrets are hidden.
import type { Layer } from '../adapters/model.ts'
import { releaseResourceOf } from '../adapters/registry.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { refKey } from '../kube/reference.ts'
import { PathIndex } from '../values/path-index.ts'
import { covers, formatPath, parsePattern } from '../values/pattern.ts'
import { TreeEditor } from '../values/tree-editor.ts'
import { getAt, leavesOf, overlaps, startsWith, type Path } from '../values/tree.ts'
import { isEqual, type Value, type ValueMap } from '../values/value.ts'
import type { Judgement } from './judge.ts'
import type { Context, Explanation, Origin } from './model.ts'
import { overlaysOf, placeOfOverlay } from './overlays.ts'
import { readRecord, type RecordedEdit } from './record.ts'
import { unitOf } from './rules/defaults.ts'
import { isImmutable } from './rules/immutable.ts'
import { isSecretAt, locate, winnerAt, type Stack } from './stack.ts'
import { valuesOf } from './subjects.ts'
import { editsIn, withParsedText } from './undo/held.ts'

export const SECRET = '<secret>'

export function redactedValues(stack: Stack): ValueMap {
  if (!stack.layers.some((layer) => layer.secret)) return stack.values
  const editor = new TreeEditor(stack.values)
  for (const { path } of leavesOf(stack.values)) if (isSecretAt(stack, path)) editor.set(path, SECRET)
  return editor.snapshot()
}

type Held = ReturnType<typeof editsIn>[number]

function heldEdits(object: KubeObject): Held[] {
  const record = readRecord(object)
  return record ? editsIn(withParsedText(object), record) : []
}

export function explain(
  { release, governance, required }: Judgement,
  context: Context,
): { values: Explanation[]; object: Explanation[] } {
  const { stack } = valuesOf(release, context)
  const edits = new Map(release.members.map((member) => [refKey(refOf(member)), heldEdits(member)]))
  const indices = new Map([...edits].map(([key, held]) => [key, indexByLeaf(held, stack.layers)]))
  const editsAt = (layer: Layer, path: Path): Held[] =>
    indices
      .get(refKey(layer.place.object))
      ?.covering(layer.assignment ? layer.place.field : [...layer.place.field, ...path]) ?? []

  const ours = ({ by, rule }: RecordedEdit, value: Value, path: Path = []): Origin => {
    const binding = governance.bindings.find(({ policy }) => by === `ValuesPolicy/${policy.name}`)
    const variables = binding?.policy.variables.map(({ name }) => name) ?? []
    const demand = rule === 'defaults' ? defaults.covering(path) : undefined
    const atomic = demand !== undefined && unitOf(demand, stack) !== demand.path
    const isDue = demand !== undefined && required?.baseline.meets(demand, value) === true
    const isKept = rule === 'defaults' && !isDue && governance.bindings.some((one) => isImmutable(one, stack, path))
    return {
      source: by,
      rule: isKept ? 'immutable' : atomic ? 'atomic' : rule,
      value,
      ...(variables.length > 0 ? { variables } : {}),
      ...(binding?.policy.seal && { sealed: true }),
    }
  }
  const defaults = new PathIndex<NonNullable<typeof required>['winners'][number]>()
  for (const demand of required?.winners ?? []) if (demand.rule === 'defaults') defaults.set(demand.path, demand)

  /** What one layer says at a path: our edits there, then what they replaced. */
  const originsIn = (layer: Layer, path: Path): Origin[] => {
    const value = getAt(layer.values, path)
    if (value === undefined) return []
    const theirs = (held: Value): Origin => ({
      source: layer.source,
      value: layer.secret ? SECRET : held,
      location: locate(layer, path),
    })
    const here = editsAt(layer, path)
    const [first] = here
    if (!first) return [theirs(value)]
    const whole = first.path.length <= layer.place.field.length + path.length
    if (whole) return [ours(first.edit, value, path), ...(first.edit.was === undefined ? [] : [theirs(first.edit.was)])]
    // A list of the team's that we added to, or edited inside.
    const editor = new TreeEditor<ValueMap>({ list: value })
    for (const held of here.toSorted((a, b) => Number(b.path.at(-1)) - Number(a.path.at(-1)) || 0)) {
      const inner = ['list', ...held.path.slice(layer.place.field.length + path.length)]
      if (held.edit.was === undefined) editor.remove(inner)
      else editor.set(inner, held.edit.was)
    }
    const before = editor.snapshot().list ?? []
    const causes = new Map(here.map(({ edit }) => [`${edit.by} ${edit.rule}`, ours(edit, value)]))
    return [...causes.values(), ...(isEqual(before, []) ? [] : [theirs(before)])]
  }

  const overlays = overlaysOf(release, context).toSorted((a, b) => b.order - a.order || (a.name < b.name ? 1 : -1))
  const values = leavesOf(stack.values).flatMap(({ path, value }): Explanation[] => {
    const winner = winnerAt(stack, path)
    if (!winner) return []
    const layers = [winner, ...stack.layers.toReversed().filter((layer) => layer !== winner)]
    const [origin, ...shadows] = layers.flatMap((layer) => originsIn(layer, path))
    if (!origin) return []
    for (const overlay of overlays) {
      const held = getAt(overlay.values, path)
      const location = { ...placeOfOverlay(overlay), path }
      if (held !== undefined)
        shadows.push({ source: `ValuesOverlay/${overlay.name}`, rule: 'overlay', value: held, location })
    }
    for (const { binding, rule, value: wanted } of required?.outsealed.filter((one) => overlaps(one.path, path)) ??
      []) {
      const { name, seal } = binding.policy
      const lostBecause = seal ? 'it is stored, and a baked sealed policy outranks it' : 'a sealed policy outranks it'
      shadows.push({ source: `ValuesPolicy/${name}`, rule, value: wanted, lostBecause })
    }
    const skipped = defaults.covering(path)
    if (skipped)
      shadows.push({ source: `ValuesPolicy/${skipped.binding.policy.name}`, rule: 'defaults', value: skipped.value })
    const distinct = new Map(shadows.filter(({ source }) => source !== origin.source).map((one) => [one.source, one]))
    return [
      {
        ...origin,
        path: formatPath(path),
        value: isSecretAt(stack, path) ? SECRET : value,
        shadows: [...distinct.values()],
      },
    ]
  })

  const object = release.members.flatMap((member) => {
    const valueFields = releaseResourceOf(refOf(member))?.valuePaths.map(parsePattern) ?? []
    return (edits.get(refKey(refOf(member))) ?? [])
      .filter(({ path }) => !valueFields.some((field) => covers(field, path.slice(1))))
      .map(({ edit, path, value = null }): Explanation => {
        const shadows =
          edit.was === undefined ? [] : [{ source: `${member.kind}/${member.metadata.name}`, value: edit.was }]
        return { ...ours(edit, value), path: formatPath(path), shadows }
      })
  })
  return { values, object }
}

/** In values, a list is one leaf, so the edits inside one are filed under it. */
function indexByLeaf(all: readonly Held[], layers: readonly Layer[]): PathIndex<Held[]> {
  const index = new PathIndex<Held[]>()
  const fields = layers.filter(({ edit }) => edit === 'tree').map(({ place }) => place.field)
  for (const held of all) {
    const start = fields.find((field) => startsWith(held.path, field))?.length ?? Infinity
    const item = held.path.findIndex((step, i) => i >= start && typeof step === 'number')
    const leaf = item < 0 ? held.path : held.path.slice(0, item)
    const known = index.covering(leaf)
    if (known) known.push(held)
    else index.set(leaf, [held])
  }
  return index
}
