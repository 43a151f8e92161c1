// Builds layers from what a release object holds itself.
import { refOf, type KubeObject } from '../kube/object.ts'
import { inlineProblem } from '../values/inline.ts'
import { limitProblem } from '../values/limits.ts'
import { formatPath } from '../values/pattern.ts'
import { readValues, type ReadBudget, type Reading, type ReadOptions } from '../values/read.ts'
import { applySet, type SetBudget, type SetMode } from '../values/set.ts'
import { getAt, mergeAll, withValue, type Path } from '../values/tree.ts'
import { isMap, ValuesError, type Value, type ValueMap } from '../values/value.ts'
import type { Layer } from './model.ts'

/** Where a layer is, before its content is read. */
export type Site = Omit<Layer, 'values'>

/** Each `--set` entry is a layer, and every rule visits every layer. */
const MAX_ASSIGNMENTS = 500

/** Marks a working copy of an object whose text fields hold their parsed values. */
export const OPENED = Symbol('opened')

export function siteIn(object: KubeObject, field: Path): Site {
  const owner = refOf(object)
  return { source: `${owner.kind}/${owner.name} ${formatPath(field)}`, place: { object: owner, field }, owner }
}

/** For a layer that was just built. */
export function asSlot(layer: Layer): Layer {
  layer.slot = true
  return layer
}

export function invalidLayer(site: Site, problem: ValuesError | string, content?: Value): Layer {
  const { message: reason, line } = typeof problem === 'string' ? new ValuesError(problem) : problem
  return { ...site, values: {}, edit: undefined, unread: { state: 'invalid', reason, line, content } }
}

/** A layer that refuses the map or list at `field`, if it is past the limit. */
export function tooManyEntries(object: KubeObject, field: Path, limit = MAX_ASSIGNMENTS): Layer | undefined {
  const entries = getAt(object, field)
  if (typeof entries !== 'object' || Object.keys(entries ?? {}).length <= limit) return undefined
  return invalidLayer(siteIn(object, field), `it has more than ${limit} entries`, entries)
}

export function parsedLayer(site: Site, text: string, { values, problem }: Reading): Layer {
  return problem ? { ...invalidLayer(site, problem, text), values } : { ...site, values }
}

/** A field that holds values as YAML text. */
export function textLayer(object: KubeObject, field: Path, budget?: ReadBudget, reader?: ReadOptions['reader']): Layer {
  const site: Site = { ...siteIn(object, field), edit: 'tree' }
  const content = getAt(object, field) ?? ''
  // In a working copy, text is what could not be opened, and an edit would overwrite it.
  if (content !== '' && OPENED in object && !isMap(content)) site.edit = undefined
  if (typeof content === 'string') return parsedLayer(site, content, readValues(content, { budget, reader }))
  if (isMap(content) && OPENED in object) return { ...site, values: content }
  return invalidLayer(site, 'it must be text; put | after its name', content)
}

/** A field that holds values as JSON. `problemIn` knows what its controller would misread. */
export function treeLayer(
  object: KubeObject,
  field: Path,
  problemIn: (values: ValueMap) => ValuesError | undefined = () => undefined,
): Layer {
  const site = siteIn(object, field)
  const values = getAt(object, field) ?? {}
  const tooBig = limitProblem(values)
  if (tooBig) return invalidLayer(site, tooBig, asText(values))
  if (!isMap(values)) return invalidLayer(site, 'it must be a map', values)
  const problem = problemIn(values)
  return problem
    ? invalidLayer(site, problem, values)
    : { source: site.source, place: site.place, owner: site.owner, edit: 'tree', values }
}

/** A tree of any size and depth as text, so that the ratchet can compare it without recursion. */
function asText(root: Value): string {
  try {
    return JSON.stringify(root)
  } catch {
    return byLevel(root)
  }
}

function byLevel(root: Value): string {
  const nodes = [root]
  const parts: Value[] = []
  for (const node of nodes) {
    const isContainer = typeof node === 'object' && node !== null
    parts.push(isContainer ? [Array.isArray(node), ...Object.keys(node)] : node)
    if (isContainer) for (const child of Object.values(node)) nodes.push(child)
  }
  return JSON.stringify(parts)
}

/** For a controller that turns JSON values into a YAML file, where the key `<<` starts to merge. */
export function problemAsFile(values: ValueMap): ValuesError | undefined {
  return hasMergeKey(values) ? new ValuesError('a key named << would become a YAML merge key') : inlineProblem(values)
}

function hasMergeKey(value: Value): boolean {
  if (Array.isArray(value)) return value.some(hasMergeKey)
  return isMap(value) && (Object.hasOwn(value, '<<') || Object.values(value).some(hasMergeKey))
}

/**
 * One `--set` argument. It has a `target`, and can be edited, only if it makes exactly one assignment. The arguments of
 * one object share a budget, since each can ask for a list of 65,537 items.
 */
export function assignmentLayer(site: Site, expression: string, mode: SetMode, budget: SetBudget): Layer {
  let values: ValueMap = {}
  let paths: Path[]
  try {
    paths = applySet(values, expression, mode, budget)
    // Alone, a final `a[0].b=` leaves no trace, though it does set `b` on an item that exists.
    if (expression.endsWith('=')) paths = applySet({}, `${expression}x`, mode, budget)
    const last = paths.at(-1)
    if (last && getAt(values, last) === undefined) values = withValue(values, last, '')
  } catch (error) {
    if (!(error instanceof ValuesError)) throw error
    return invalidLayer(site, error, expression)
  }
  const [target, ...others] = paths
  // Further keys would be pieces of the Secret's value, which findings and reports would then show.
  if (site.secret && others.length > 0) {
    return invalidLayer(site, 'a comma or brace in its content sets further keys; escape it with \\', expression)
  }
  const layer = { ...site, values, assignment: { expression, mode } }
  return others.length === 0 ? { ...layer, target } : { ...layer, edit: undefined }
}

/** Text as the value of a `--set-string` argument. */
export function escapeForSet(text: string): string {
  return text.replace(/[\\,]|^\{/g, '\\$&')
}

/** Helm's own order: files merge, then each `--set` argument edits the result. */
export function composeAsHelm(layers: readonly Layer[]): ValueMap {
  const files = layers.filter((layer) => !layer.assignment)
  const merged = mergeAll(files.map((layer) => layer.values))
  if (files.length === layers.length) return merged
  const values = structuredClone(merged)
  for (const { assignment } of layers) if (assignment) applySet(values, assignment.expression, assignment.mode)
  return values
}
