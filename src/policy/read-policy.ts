import { LRUCache } from 'lru-cache'
import { once } from '../base/once.ts'
import { isMap, type ValueMap } from '../values/value.ts'
import { readChartRule } from './chart-rule.ts'
import type { ValuesPolicySpec } from './kinds.ts'
import type { Policy, Rules } from './model.ts'
import { objectPathProblem } from './object-rules.ts'
import type { Problems } from './problems.ts'
import { readRenderedRules } from './rendered-rules.ts'
import { readRuleSet } from './rule-set.ts'
import type { Seal } from './seal.ts'
import { readScope, type Scope } from './selector.ts'
import { Expansion, readable, readVariables, type Template } from './variables.ts'

export type ScopedPolicy = Policy & { scope: Scope }

const CACHE_BYTES = 16 * 2 ** 20
/** Rough costs in memory: of a character of a policy once parsed, and of a compiled schema. */
const BYTES_PER_CHARACTER = 16
const BYTES_PER_SCHEMA = 32 * 2 ** 10

/** Shared by all policies, so that the bound holds however many there are. */
const expansions = new LRUCache<string, Rules>({ maxSize: CACHE_BYTES })
let policiesRead = 0

export function readPolicy(
  name: string,
  spec: ValuesPolicySpec,
  seal: Seal | undefined,
  problems: Problems,
): ScopedPolicy {
  const names = isMap(spec.vars) ? Object.keys(spec.vars) : []
  const declared = new Expansion(names)
  const scope = readScope(spec, problems)
  const template = readRules(spec, declared, problems)
  return {
    name,
    scope,
    seal,
    priority: spec.priority ?? 0,
    action: spec.action ?? 'Deny',
    onConflict: spec.onConflict ?? 'Reject',
    allowChannels: new Set(Array.isArray(spec.allowChannels) ? spec.allowChannels : []),
    variables: readVariables(spec.vars, problems),
    rules: names.length === 0 ? once(() => template(declared)) : cached(template, names, spec),
  }
}

function readRules(spec: ValuesPolicySpec, declared: Expansion, problems: Problems): Template<Rules> {
  const values = readRuleSet(spec, ['spec'], { problems, declared })
  const object = isMap(spec.object) ? readObjectRules(spec.object, declared, problems) : undefined
  const rendered = isMap(spec.rendered) ? readRenderedRules(spec.rendered, declared, problems) : undefined
  const charts =
    spec.allowCharts &&
    problems.readEach(['spec', 'allowCharts'], spec.allowCharts, (rule, at) =>
      readChartRule(rule, at, declared, problems),
    )
  return (expansion) => ({
    values: values(expansion),
    object: object?.(expansion),
    rendered: rendered?.(expansion),
    allowCharts: charts?.map((rule) => rule(expansion)),
    message: spec.message && readable(expansion.text(spec.message)),
  })
}

function readObjectRules(
  { defaults, enforce, lock, ensure }: NonNullable<ValuesPolicySpec['object']>,
  declared: Expansion,
  problems: Problems,
): ReturnType<typeof readRuleSet> {
  return readRuleSet({ defaults, enforce, lock, ensure }, ['spec', 'object'], {
    problems,
    declared,
    pathProblem: (path, use) => objectPathProblem(path, use, declared),
  })
}

function cached(template: Template<Rules>, names: readonly string[], spec: ValuesPolicySpec): Policy['rules'] {
  const id = policiesRead++
  const weigh = once(() => ({
    fixed: JSON.stringify(spec).length * BYTES_PER_CHARACTER + (spec.validate?.length ?? 0) * BYTES_PER_SCHEMA,
    uses: new Expansion(names).uses(spec as ValueMap),
  }))
  return (values) => {
    const key = JSON.stringify([id, ...names.map((name) => values.get(name))])
    let rules = expansions.get(key)
    if (!rules) {
      rules = template(new Expansion(names, values))
      const { fixed, uses } = weigh()
      expansions.set(key, rules, { size: fixed + 2 * key.length * (uses + 1) })
    }
    return rules
  }
}
