// The CEL that tells the API server whether a write changes anything that an adapter reads.
// On a fail-closed entry a CEL error refuses the write, so every access is guarded and every loop bounded.
import type { ReleaseResource } from '../../src/releases/model.ts'
import { BUILT_IN_MANAGER, MANAGED_BY } from '../../src/releases/resources.ts'
import { specStructOf, type Struct } from './round-trip.ts'

export interface MatchCondition {
  name: string
  expression: string
}

const EMPTY = "[dyn(false), dyn(''), dyn([]), dyn({})]"
/** Few enough digits that `duration()` cannot overflow. */
const DURATION = "'^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$'"
/** CEL has no index loop before Kubernetes 1.32. A longer list is compared exactly. */
const INDICES = Array.from({ length: 16 }, (_, index) => index)

const strings = (items: readonly string[]): string => `[${items.map((item) => `'${item}'`).join(', ')}]`
const allOf = (terms: readonly string[]): string => terms.join(' &&\n')
const indented = (text: string): string => `\n${text}`.replaceAll('\n', '\n  ')

/** Names the old and the new value `oN` and `nN`, as CEL has no variables here, and holds if they are equal. */
function withPair(before: string, after: string, depth: number, alike: (o: string, n: string) => string): string {
  const [o, n] = [`o${depth}`, `n${depth}`]
  return `[${before}].all(${o}, [${after}].all(${n}, ${o} == ${n} ||${indented(alike(o, n))}))`
}

function sameDuration(o: string, n: string): string {
  const readable = `[${o}, ${n}].all(d, type(d) == string && size(d) < 64 && d.matches(${DURATION}))`
  return `${readable} && duration(${o}) == duration(${n})`
}

function sameList(o: string, n: string, item: Struct, depth: number): string {
  const sameItem = withPair(`${o}[i${depth}]`, `${n}[i${depth}]`, depth, (a, b) => sameStruct(a, b, item, depth + 1))
  return allOf([
    `type(${o}) == list && type(${n}) == list && size(${o}) == size(${n}) && size(${o}) <= ${INDICES.length}`,
    `[${INDICES.join(',')}].all(i${depth}, i${depth} >= size(${o}) || ${sameItem})`,
  ])
}

/** Compares `fields`, or all fields, of two maps. */
function sameStruct(o: string, n: string, struct: Struct, depth: number, fields?: readonly string[]): string {
  const { kept = [], durations = [], structs = {}, lists = {}, values } = struct
  const apart = [...durations, ...Object.keys(structs), ...Object.keys(lists), ...(values ? [values] : [])]
  const field = (name: string, absent: string, alike: (o: string, n: string) => string): string =>
    withPair(`${o}.?${name}.orValue(${absent})`, `${n}.?${name}.orValue(${absent})`, depth, alike)

  const samePlain = `${o}[?k] == ${n}[?k] || [${o}, ${n}].all(m, m[?k].orValue(false) in ${EMPTY})`
  const skipApart = apart.length > 0 ? `k in ${strings(apart)} || ` : ''
  return allOf([
    `type(${o}) == map && type(${n}) == map`,
    fields
      ? `${strings(fields.filter((name) => !apart.includes(name)))}.all(k,${indented(samePlain)})`
      : `[${o}, ${n}].all(s, size(s) <= 32 && s.all(k, ${skipApart}${samePlain}))`,
    ...kept.map((name) =>
      apart.includes(name) ? `has(${o}.${name}) == has(${n}.${name})` : `${o}.?${name} == ${n}.?${name}`,
    ),
    ...(values ? [`${o}.?${values}.orValue({}) == ${n}.?${values}.orValue({})`] : []),
    ...durations.map((name) => field(name, "''", sameDuration)),
    ...Object.entries(structs).map(([name, inner]) => field(name, '{}', (a, b) => sameStruct(a, b, inner, depth + 1))),
    ...Object.entries(lists).map(([name, item]) => field(name, '[]', (a, b) => sameList(a, b, item, depth + 1))),
  ])
}

function sameMetadata(section: 'annotations' | 'labels', key: string): string {
  const fallback = key === MANAGED_BY ? `.orValue('${BUILT_IN_MANAGER}')` : ''
  return ['oldObject', 'object'].map((root) => `${root}.metadata.?${section}[?'${key}']${fallback}`).join(' == ')
}

/** Holds for a write to another resource, for a create, and for an update that changes what the adapter reads. */
export function changeCondition(resource: ReleaseResource): MatchCondition {
  const { group, plural, specFields, otherFields = [], annotations = [], labels = [] } = resource
  const unchanged = allOf([
    ...annotations.map((key) => sameMetadata('annotations', key)),
    ...labels.map((key) => sameMetadata('labels', key)),
    // Clearing one passes: that is how Argo CD ends an operation.
    ...otherFields.map((name) => `(!has(object.${name}) || oldObject.?${name} == object.?${name})`),
    withPair('oldObject.?spec.orValue({})', 'object.?spec.orValue({})', 0, (o, n) =>
      sameStruct(o, n, specStructOf(resource), 1, specFields),
    ),
  ])
  const other = `request.resource.group != '${group}' || request.resource.resource != '${plural}'`
  return {
    name: `${group}/${plural}-changed`,
    expression: `${other} || request.operation != 'UPDATE' || !(${indented(unchanged)})`,
  }
}
