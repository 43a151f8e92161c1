// Which policies and mirrors bind a release, with their variables filled in.
import type { Identity, Release } from '../adapters/model.ts'
import { entryOf } from '../kube/entries.ts'
import { foundObject } from '../kube/object.ts'
import { refTo } from '../kube/reference.ts'
import { CONFIG_MAP, NAMESPACE } from '../kube/resources.ts'
import type { Labels } from '../policy/label-selector.ts'
import type { AppliedPolicy, Mirror, Rules, RuleSet, Selection } from '../policy/model.ts'
import { strongestFirst } from '../policy/policy-set.ts'
import type { Variable } from '../policy/variables.ts'
import { textAt } from '../values/fields.ts'
import { isMap } from '../values/value.ts'
import type { Context, ObjectView } from './model.ts'

/** A policy as it applies to one release. */
export interface Binding extends AppliedPolicy {
  rules: Rules
  /** The variables that have no value here. */
  unresolved: readonly Variable[]
}

/** Strongest first. */
export interface Governance {
  bindings: readonly Binding[]
  mirrors: readonly Mirror[]
  exceptions: readonly string[]
}

const NO_VALUES: ReadonlyMap<string, string> = new Map()
const NO_RULES: RuleSet = {
  defaults: [],
  enforce: [],
  lock: [],
  ensure: [],
  each: [],
  atomic: [],
  immutable: [],
  secretOnly: [],
  validate: [],
}

export function governanceOf({ identity, alias, parent, presumed }: Release, context: Context): Governance {
  if (presumed) return governPresumed(identity, context)
  const own = govern(parent ? [identity, parent] : [identity], context)
  return alias ? unite([own, govern([alias], context)]) : own
}

/** A policy for every release says nothing of what may be plain manifests, unless it limits the charts. */
function governPresumed(identity: Identity, context: Context): Governance {
  const { bindings, exceptions } = govern([identity], context)
  const general = new Set(govern([{ ...identity, charts: [] }], context).bindings.map(({ policy }) => policy))
  const concerned = bindings.flatMap((binding): Binding[] => {
    const rules = { ...binding.rules, object: undefined }
    if (!general.has(binding.policy)) return [{ ...binding, rules }]
    return rules.allowCharts ? [{ ...binding, rules: { ...rules, values: NO_RULES, rendered: undefined } }] : []
  })
  return { bindings: concerned, mirrors: [], exceptions }
}

/** Variables are read for the last identity: a generated release has its parent's. */
export function govern(identities: readonly [Identity, ...Identity[]], context: Context): Governance {
  const { objects, policies, now } = context
  const selection: Selection = policies.select(identities, (namespace) => labelsOf(namespace, objects), now)
  const identity = identities.at(-1) ?? identities[0]
  const bindings = selection.policies.map(({ policy, excepted, exceptedObjects }): Binding => {
    // Spelt out, since adding keys to a spread is many times slower.
    if (policy.variables.length === 0)
      return { policy, excepted, exceptedObjects, rules: policy.rules(NO_VALUES), unresolved: [] }
    const values = new Map<string, string>()
    for (const variable of policy.variables) {
      const value = valueOf(variable, identity, objects)
      if (value !== undefined) values.set(variable.name, value)
    }
    const unresolved = policy.variables.filter(({ name }) => !values.has(name))
    return { policy, excepted, exceptedObjects, rules: policy.rules(values), unresolved }
  })
  return { bindings, mirrors: selection.mirrors, exceptions: selection.exceptions }
}

/** What binds any of several releases, for the object that they share. Of a policy in two stages, one version counts. */
export function unite(all: readonly Governance[]): Governance {
  if (all.length === 1 && all[0]) return all[0]
  const bindings = new Map<string, Binding>()
  for (const binding of all.flatMap((one) => one.bindings)) {
    const isWhole = binding.excepted.length === 0 && !binding.exceptedObjects
    if (!bindings.has(binding.policy.name) || isWhole) bindings.set(binding.policy.name, binding)
  }
  return {
    bindings: [...bindings.values()].sort((a, b) => strongestFirst(a.policy, b.policy)),
    mirrors: [...new Map(all.flatMap((one) => one.mirrors).map((mirror) => [mirror.name, mirror])).values()].sort(
      strongestFirst,
    ),
    exceptions: [...new Set(all.flatMap((one) => one.exceptions))],
  }
}

export function isGoverned({ bindings, mirrors }: Governance): boolean {
  return bindings.length > 0 || mirrors.length > 0
}

/** Without what only audits: what writes. */
export function inForce(governance: Governance): Governance {
  const bindings = governance.bindings.filter(({ policy }) => policy.action !== 'Audit')
  const mirrors = governance.mirrors.filter(({ action }) => action !== 'Audit')
  const same = bindings.length === governance.bindings.length && mirrors.length === governance.mirrors.length
  return same ? governance : { ...governance, bindings, mirrors }
}

export function labelsOf(namespace: string, objects: ObjectView): Labels {
  const labels = foundObject(objects.get(refTo(NAMESPACE, '', namespace)))?.metadata.labels
  const texts = Object.entries(isMap(labels) ? labels : {}).filter(
    (entry): entry is [string, string] => typeof entry[1] === 'string',
  )
  // The API server adds this label; a manifest in Git does not have it.
  return { ...Object.fromEntries(texts), 'kubernetes.io/metadata.name': namespace }
}

function valueOf(variable: Variable, identity: Identity, objects: ObjectView): string | undefined {
  if ('configMap' in variable) {
    const { namespace, name, key } = variable.configMap
    const configMap = foundObject(objects.get(refTo(CONFIG_MAP, namespace, name)))
    return configMap && entryOf(configMap, key)?.text
  }
  const labelOf = (namespace: string): string | undefined =>
    textAt(labelsOf(namespace, objects), variable.namespaceLabel)
  return labelOf(identity.namespace) ?? labelOf(identity.targetNamespace)
}
