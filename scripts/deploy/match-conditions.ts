// The CEL that tells the API server whether a write changes anything that an adapter reads.
// On a fail-closed entry a CEL error refuses the write, so every access is guarded and every loop bounded.
import type { Comparison, ReleaseResource } from '../../src/adapters/adapter.ts'
import { DURATION, MAX_COMPARED_ITEMS, OMITTED } from '../../src/adapters/unchanged.ts'
import { RECORD_ANNOTATION } from '../../src/engine/index.ts'
import type { Resource } from '../../src/kube/resources.ts'

export interface MatchCondition {
  name: string
  expression: string
}

// `isUnchanged` is the engine's form of these comparisons. Below, `o` is the old spec and `n` the new one.

function sameField(field: string, comparison: Comparison): string {
  const [before, after] = [`o.?${field}`, `n.?${field}`]
  if (comparison === 'exact') return `${before} == ${after}`
  if (comparison === 'map') return `${before}.orValue({}) == ${after}.orValue({})`
  if (comparison === 'duration') {
    return `(${before} == ${after} ||
  [${before}.orValue(''), ${after}.orValue('')].all(d, type(d) == string && size(d) < 64 &&
    d.matches('${DURATION.source}')) && duration(o.${field}) == duration(n.${field}))`
  }
  return `[[o, n].map(m, m.?${field}.orValue([]))].all(p, p[0] == p[1] ||
  p.all(l, type(l) == list && size(l) <= ${MAX_COMPARED_ITEMS} && l.all(s, type(s) == map)) &&
  ['${comparison.itemFields.join("', '")}'].all(k, p[0].map(s, s[?k].orValue(false)) == p[1].map(s, s[?k].orValue(false))))`
}

const allOf = (terms: readonly string[]): string => `\n${terms.join(' &&\n')}`.replaceAll('\n', '\n  ')

function sameSpec({ specFields, comparisons = {} }: ReleaseResource): string {
  const plain = specFields.filter((field) => !comparisons[field]).map((field) => `'${field}'`)
  const omitted = OMITTED.map((value) => `dyn(${JSON.stringify(value).replaceAll('"', "'")})`)
  const terms = [
    'type(o) == map && type(n) == map',
    `[${plain.join(', ').replace(/(.{80,}?,) /g, '$1\n  ')}].all(k,
  o[?k] == n[?k] || [o, n].all(m, m[?k].orValue(false) in [${omitted.join(', ')}]))`,
    ...specFields.flatMap((field) => (comparisons[field] ? sameField(field, comparisons[field]) : [])),
  ]
  // CEL has no variables here; a loop over one item names it.
  return `[oldObject.?spec.orValue({})].all(o, [object.?spec.orValue({})].all(n, o == n ||${allOf(terms)}))`
}

/** Go's types send an unset text or map back as null, as empty, or not at all. */
function samePath(path: string): string {
  const [before, after] = ['oldObject', 'object'].map((root) => `${root}.?spec.?${path.replaceAll('.', '.?')}`)
  return `[[${before},
  ${after}]].all(p,
  p[0] == p[1] || p.all(v, v.orValue('') in [dyn(null), dyn(''), dyn({})]))`
}

function sameMetadata(section: 'annotations' | 'labels', key: string, asAbsent?: string): string {
  const fallback = asAbsent === undefined ? '' : `.orValue('${asAbsent}')`
  return ['oldObject', 'object'].map((root) => `${root}.metadata.?${section}[?'${key}']${fallback}`).join(' ==\n  ')
}

/** Holds for a write to another resource, for a create, and for an update that changes what the adapter reads. */
export function changeCondition(resource: ReleaseResource): MatchCondition {
  const { group, plural, otherFields = [], annotations = {}, labels = [] } = resource
  const unchanged = allOf([
    ...Object.entries(annotations).map(([key, asAbsent]) => sameMetadata('annotations', key, asAbsent)),
    ...labels.map((key) => sameMetadata('labels', key)),
    // Clearing one passes: that is how Argo CD ends an operation.
    ...otherFields.map((name) => `(!has(object.${name}) || oldObject.?${name} == object.?${name})`),
    ...(resource.releasePaths?.map(samePath) ?? [sameSpec(resource)]),
  ])
  return {
    name: `${group}/${plural}-changed`,
    expression: `!(${isFor(resource)}) ||\nrequest.operation != 'UPDATE' || !(${unchanged})`,
  }
}

export function isFor({ group, plural }: Resource): string {
  return `request.resource.group == '${group}' && request.resource.resource == '${plural}'`
}

/** Holds for a write to an object that installs the Helm release `<name>` in `<namespace>`. */
export function installsCondition(resource: ReleaseResource): Pick<MatchCondition, 'expression'> {
  return { expression: `${isFor(resource)} &&\n${resource.installs ?? 'false'}` }
}

/** Fails for an update that only writes the status of a kind with no status subresource. */
export function notStatusCondition(resource: ReleaseResource): MatchCondition {
  const started = (resource.otherFields ?? []).map(
    (name) => `has(object.${name}) && oldObject.?${name} != object.?${name}`,
  )
  const terms = [
    `!(${isFor(resource)})`,
    "request.operation != 'UPDATE'",
    'oldObject.?status == object.?status',
    'oldObject.?spec != object.?spec',
    ...started,
  ]
  return { name: `${resource.group}/${resource.plural}-not-a-status-write`, expression: terms.join(' ||\n') }
}

/**
 * For a kind with `releasePaths`: fails for an update that changes only other things. One that changes nothing is a
 * re-admission, and one that changes our record needs it put back.
 */
export function concernsReleasesCondition(resource: ReleaseResource): MatchCondition {
  const terms = [
    changeCondition(resource).expression,
    `!(${sameMetadata('annotations', RECORD_ANNOTATION)})`,
    `oldObject.?spec == object.?spec &&
['labels', 'annotations', 'finalizers', 'ownerReferences'].all(k, oldObject.metadata[?k] == object.metadata[?k])`,
  ]
  return { name: `${resource.group}/${resource.plural}-concerns-releases`, expression: terms.join(' ||\n') }
}
