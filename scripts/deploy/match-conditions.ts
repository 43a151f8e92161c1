// The CEL that tells the API server whether a write changes anything that an adapter reads.
// On a fail-closed entry a CEL error refuses the write, so every access is guarded and every loop bounded.
import type { ReleaseResource } from '../../src/adapters/model.ts'
import { BUILT_IN_MANAGER, HELM_CHART, MANAGED_BY } from '../../src/adapters/resources.ts'

export interface MatchCondition {
  name: string
  expression: string
}

// Below, `o` is the old spec and `n` the new one.

const exactly = (field: string): [string, string] => [field, `o.?${field} == n.?${field}`]

/** The fields whose false or empty value is not the same as none. */
const STRICT = new Map([
  ['values', 'o.?values.orValue({}) == n.?values.orValue({})'],
  ...['persistentClient', 'podSecurityContext', 'securityContext', 'projectNamespaceSelector'].map(exactly),
])

/**
 * k3s sets its finalizer by sending the whole object back through a Go struct, which respells `5m` as `5m0s` and drops
 * `ignoreUpdates: false`. The pattern has too few digits for `duration()` to overflow.
 */
const GO_ROUND_TRIP = new Map([
  [
    'timeout',
    `(o.?timeout == n.?timeout ||
  [o.?timeout.orValue(''), n.?timeout.orValue('')].all(d, type(d) == string && size(d) < 64 &&
    d.matches('^([0-9]{1,5}(ms|s|m|h)){1,4}$')) && duration(o.timeout) == duration(n.timeout))`,
  ],
  [
    'valuesSecrets',
    `[[o, n].map(m, m.?valuesSecrets.orValue([]))].all(p, p[0] == p[1] ||
  p.all(l, type(l) == list && size(l) <= 64 && l.all(s, type(s) == map)) &&
  ['name', 'keys', 'ignoreUpdates'].all(k, p[0].map(s, s[?k].orValue(false)) == p[1].map(s, s[?k].orValue(false))))`,
  ],
])

const allOf = (terms: readonly string[]): string => `\n${terms.join(' &&\n')}`.replaceAll('\n', '\n  ')

function sameSpec({ group, specFields }: ReleaseResource): string {
  const special = new Map([...STRICT, ...(group === HELM_CHART.group ? GO_ROUND_TRIP : [])])
  const plain = specFields.filter((field) => !special.has(field)).map((field) => `'${field}'`)
  const terms = [
    'type(o) == map && type(n) == map',
    `[${plain.join(', ').replace(/(.{80,}?,) /g, '$1\n  ')}].all(k,
  o[?k] == n[?k] || [o, n].all(m, m[?k].orValue(false) in [dyn(false), dyn(''), dyn([]), dyn({})]))`,
    ...specFields.flatMap((field) => special.get(field) ?? []),
  ]
  // CEL has no variables here; a loop over one item names it.
  return `[oldObject.?spec.orValue({})].all(o, [object.?spec.orValue({})].all(n, o == n ||${allOf(terms)}))`
}

function sameMetadata(section: 'annotations' | 'labels', key: string): string {
  const fallback = key === MANAGED_BY ? `.orValue('${BUILT_IN_MANAGER}')` : ''
  return ['oldObject', 'object'].map((root) => `${root}.metadata.?${section}[?'${key}']${fallback}`).join(' ==\n  ')
}

/** Holds for a write to another resource, for a create, and for an update that changes what the adapter reads. */
export function changeCondition(resource: ReleaseResource): MatchCondition {
  const { group, plural, otherFields = [], annotations = [], labels = [] } = resource
  const unchanged = allOf([
    ...annotations.map((key) => sameMetadata('annotations', key)),
    ...labels.map((key) => sameMetadata('labels', key)),
    // Clearing one passes: that is how Argo CD ends an operation.
    ...otherFields.map((name) => `(!has(object.${name}) || oldObject.?${name} == object.?${name})`),
    sameSpec(resource),
  ])
  const other = `request.resource.group != '${group}' || request.resource.resource != '${plural}'`
  return {
    name: `${group}/${plural}-changed`,
    expression: `${other} ||\nrequest.operation != 'UPDATE' || !(${unchanged})`,
  }
}
