// What `sealed` means: a rank above priorities, and edits that are refused.
import { listAt, textAt } from '../values/fields.ts'
import { formatPath } from '../values/pattern.ts'
import { getAt, leavesOf, type Path } from '../values/tree.ts'
import { canonicalJson, isEqual, isMap, type Value, type ValueMap } from '../values/value.ts'

/** A baked policy comes from a file. Only the API server gives an object a uid, so a copy of it keeps its rank. */
export type Seal = 'baked' | 'stored'

export function sealOf(object: ValueMap): Seal | undefined {
  if (object.kind !== 'ValuesPolicy' || getAt(object, ['spec', 'sealed']) !== true) return undefined
  return textAt(object, 'metadata', 'uid') === undefined ? 'baked' : 'stored'
}

/** The higher wins, whatever the priorities. */
export function sealRank(policy: { name: string; seal?: Seal }): number {
  return policy.seal === 'baked' ? 2 : Number(policy.seal === 'stored')
}

/** True for a write that takes the seal off, and changes no rule. */
export function onlyUnseals(oldObject: ValueMap, newObject: ValueMap): boolean {
  const rest = ({ spec }: ValueMap): Value => ({ ...(isMap(spec) ? spec : {}), sealed: null, protect: null })
  return sealOf(oldObject) !== undefined && !sealOf(newObject) && isEqual(rest(oldObject), rest(newObject))
}

const ACTIONS = ['Audit', 'Warn', 'Deny']
const CHECK_LISTS: Path[] = [['lock'], ['immutable'], ['secretOnly'], ['object', 'lock']]
const ALLOW_LISTS = ['allowOnly', 'allowCharts', 'allowChannels']

/** How replacing a sealed policy by `newObject` would undo it, such as "changing spec.match". */
export function undoingOf(oldObject: ValueMap, newObject: ValueMap): string | undefined {
  if (onlyUnseals(oldObject, newObject)) return undefined
  if (!sealOf(newObject)) return 'unsealing it together with another change'
  const [before = {}, after = {}] = [oldObject.spec, newObject.spec].map((spec) => (isMap(spec) ? spec : {}))
  const selectors = ['match', 'exclude'].find((field) => !isEqual(before[field] ?? null, after[field] ?? null))
  if (selectors) return `changing spec.${selectors}`
  const [was = 'Deny', action = 'Deny'] = [before, after].map((spec) => textAt(spec, 'action'))
  if (ACTIONS.indexOf(action) < ACTIONS.indexOf(was)) return `setting it to ${action}`
  const kept = guaranteesOf(after)
  const [, dropped] = [...guaranteesOf(before)].find(([guarantee]) => !kept.has(guarantee)) ?? []
  if (dropped) return `dropping ${dropped}`
  const widened = ALLOW_LISTS.find((field) => {
    // An absent list of channels allows none. The others then allow everything.
    const limits = (spec: ValueMap): boolean => field === 'allowChannels' || Array.isArray(spec[field])
    const allowed = new Set(listAt(before, field).map((entry) => canonicalJson(entry)))
    return limits(before) && (!limits(after) || listAt(after, field).some((one) => !allowed.has(canonicalJson(one))))
  })
  return widened && `widening spec.${widened}`
}

/** What a spec holds releases to, each with words for it. An enforced value may change, so only its path counts. */
function guaranteesOf(spec: ValueMap): Map<string, string> {
  const guarantees = new Map<string, string>()
  const add = (field: Path, content: Value, words = `an entry of ${formatPath(['spec', ...field])}`): void => {
    guarantees.set(canonicalJson([[...field], content]), words)
  }
  const addEnforced = (field: Path, values: Value | undefined, under = ''): void => {
    for (const { path, value } of isMap(values) ? leavesOf(values) : []) {
      const words = `the enforced ${under}${formatPath(path)}`
      if (path.length > 0) add(field, [under, formatPath(path)], words)
      // Helm takes a null for a removal.
      if (path.length > 0 && value !== null) add(field, [under, formatPath(path), 'set'], words)
    }
  }
  for (const at of [[], ['object']]) {
    addEnforced(at, getAt(spec, [...at, 'enforce']), at.length > 0 ? 'spec.' : '')
    for (const rule of listAt(spec, ...at, 'ensure')) {
      const [path = '', key] = [textAt(rule, 'path'), textAt(rule, 'key')]
      for (const item of listAt(rule, 'items'))
        add([...at, 'ensure'], [path, key === undefined ? item : (getAt(item, [key]) ?? null)])
    }
  }
  for (const rule of listAt(spec, 'each'))
    addEnforced(['each'], getAt(rule, ['enforce']), `${textAt(rule, 'path') ?? ''}.`)
  for (const field of CHECK_LISTS) for (const entry of listAt(spec, ...field)) add(field, entry)
  for (const field of [['validate'], ['rendered', 'validate']])
    for (const entry of listAt(spec, ...field)) add(field, isMap(entry) ? { ...entry, message: null } : entry)
  for (const [key, value] of Object.entries(isMap(spec.rendered) ? spec.rendered : {}))
    if (key !== 'validate') add(['rendered', key], value, `what spec.rendered.${key} says`)
  return guarantees
}
