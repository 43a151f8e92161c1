// What policies, mirrors and profiles would write with no team input. Such a value is never a finding.
import { once } from '../base/once.ts'
import type { ImagePlan } from '../images/model.ts'
import type { Mirror } from '../policy/model.ts'
import { listAt } from '../values/fields.ts'
import { TreeEditor } from '../values/tree-editor.ts'
import { getAt, merge, type Path } from '../values/tree.ts'
import { isEqual, type Value, type ValueMap } from '../values/value.ts'
import { isSameItem, type Demand } from './priority.ts'
import { setsAnything } from './stack.ts'
import type { Subject } from './subjects.ts'

export interface Baseline {
  /** True when what `values` holds at the path is ours. */
  wouldWrite: (values: ValueMap, path: Path) => boolean
  /** True for the demand's value, as written or as mirrored. */
  meets(demand: Demand, value: Value | undefined): boolean
  /** The demand's value as it is stored. */
  stored(demand: Demand): Value
  /** Other values with all of ours that outranks a team on top: as written, and as mirrored. */
  imposedOn(values: ValueMap): ValueMap[]
}

export function baselineOf(
  { stack, images }: Subject,
  winners: readonly Demand[],
  mirrors: readonly Mirror[],
): Baseline {
  const written = once(() => treeOf(winners))
  const forms = once((): ValueMap[] => {
    if (mirrors.length === 0) return [written()]
    // Where an image goes can depend on the team's keys beside it, such as a `registry`.
    const beside = images(merge(stack.values, written()), mirrors)
    const moves = beside.edits.filter(({ path }) => getAt(written(), path) !== undefined)
    return [written(), applied(written(), images(written(), mirrors)), applied(written(), { ...beside, edits: moves })]
  })
  const formsOf = (demand: Demand): (Value | undefined)[] => {
    const index =
      demand.rule === 'ensure'
        ? [listAt(written(), ...demand.path).findIndex((item) => isEqual(item, demand.value))]
        : []
    return forms().map((tree) => getAt(tree, [...demand.path, ...index]))
  }
  return {
    wouldWrite: (values, path) => {
      const value = getAt(values, path)
      if (value === undefined || !setsAnything(value)) return false
      const ours = getAt(written(), path)
      if (ours !== undefined && stack.sameMeaning?.(path, ours, value)) return true
      return forms().some((tree) => holds(tree, values, path))
    },
    meets: (demand, value) =>
      isEqual(demand.value, value) ||
      (demand.rule !== 'ensure' && stack.sameMeaning?.(demand.path, demand.value, value) === true) ||
      (value !== undefined && formsOf(demand).some((form) => isEqual(form, value))),
    stored: (demand) => formsOf(demand).at(-1) ?? demand.value,
    imposedOn: (values) => {
      const tree = treeOf(
        winners.filter(({ rule }) => rule !== 'defaults'),
        values,
      )
      return mirrors.length === 0 ? [tree] : [tree, applied(tree, images(tree, mirrors))]
    },
  }
}

function treeOf(winners: readonly Demand[], start: ValueMap = {}): ValueMap {
  const editor = new TreeEditor(start)
  for (const { rule, path, value } of winners) if (rule !== 'ensure') editor.set(path, value)
  for (const demand of winners) {
    if (demand.rule !== 'ensure') continue
    const list = listAt(editor.peek(demand.path))
    const taken = list.findIndex((item) => isSameItem(demand, item))
    editor.set([...demand.path, taken < 0 ? list.length : taken], demand.value)
  }
  return editor.snapshot()
}

function applied(tree: ValueMap, plan: ImagePlan): ValueMap {
  const editor = new TreeEditor(tree)
  for (const { path, value } of plan.edits) editor.set(path, value)
  for (const { path, items } of plan.pullSecrets) {
    const list = listAt(editor.peek(path))
    editor.set(path, [...list, ...items.filter((item) => !list.some((other) => isEqual(item, other)))])
  }
  return editor.snapshot()
}

/** An item that we append is ours wherever it stands in the team's list. */
function holds(tree: ValueMap, values: ValueMap, path: Path): boolean {
  if (isEqual(getAt(tree, path), getAt(values, path))) return true
  return path.some((step, i) => {
    if (typeof step !== 'number') return false
    const item = getAt(values, path.slice(0, i + 1))
    return item !== null && listAt(tree, ...path.slice(0, i)).some((ours) => isEqual(ours, item))
  })
}
