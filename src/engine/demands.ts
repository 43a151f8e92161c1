// Turns every rule that writes into demands on concrete paths.
import type { RuleSet } from '../policy/model.ts'
import { PathIndex } from '../values/path-index.ts'
import { covers, findAll, type Pattern } from '../values/pattern.ts'
import { getAt, type Leaf, type Path } from '../values/tree.ts'
import { isEqual, isMap, type ValueMap } from '../values/value.ts'
import type { Binding } from './governance.ts'
import { settle, type Demand, type Settled } from './priority.ts'
import { lockedBySeal } from './sealed-locks.ts'
import type { Stack } from './stack.ts'

/** A rule that applies under each map that a pattern matches. */
interface Template {
  pattern: Pattern
  demands: Demand[]
}

export function isExcepted({ excepted }: Binding, stack: Stack, path: Path): boolean {
  return excepted.length > 0 && excepted.some((pattern) => covers(pattern, [...stack.prefix, ...path]))
}

function leafDemands(binding: Binding, rules: { enforce: readonly Leaf[]; defaults: readonly Leaf[] }): Demand[] {
  return [
    ...rules.enforce.map(({ path, value }): Demand => ({ rule: 'enforce', binding, path, value })),
    ...rules.defaults.map(({ path, value }): Demand => ({ rule: 'defaults', binding, path, value })),
  ]
}

function templatesOf(binding: Binding, rules: RuleSet): Template[] {
  const ensured = rules.ensure.map(({ path: pattern, key, items }) => {
    const split = pattern.findLastIndex((step) => typeof step !== 'string') + 1
    const path = pattern.slice(split).filter((step) => typeof step === 'string')
    const demands = items.map((value): Demand => ({ rule: 'ensure', binding, path, value, key }))
    return { pattern: pattern.slice(0, split), demands }
  })
  const each = rules.each.map((rule) => ({ pattern: rule.path, demands: leafDemands(binding, rule) }))
  return [{ pattern: [], demands: leafDemands(binding, rules) }, ...ensured, ...each]
}

/**
 * `wouldWrite` tells the values that the given demands produce with no team input. A map made of those alone is not
 * the team's, so a release gets the same demands before and after our writes.
 */
export function demandsOn(
  stack: Stack,
  bindings: readonly Binding[],
  wouldWrite: (winners: readonly Demand[]) => (values: ValueMap, path: Path) => boolean,
): Settled {
  let fixed: Demand[] = []
  const anchored: Template[] = []
  const applies = (demand: Demand): boolean => !isExcepted(demand.binding, stack, demand.path)
  for (const binding of bindings) {
    const rules = stack.rulesOf(binding)
    if (!rules || rules.enforce.length + rules.defaults.length + rules.ensure.length + rules.each.length === 0) continue
    for (const template of templatesOf(binding, rules)) {
      if (template.pattern.length === 0) fixed = fixed.concat(template.demands.filter(applies))
      else if (template.demands.length > 0) anchored.push(template)
    }
  }
  if (fixed.length + anchored.length === 0) return { winners: [], seconded: [], ties: [], outsealed: [] }
  const isBarred = lockedBySeal(stack, bindings)
  const plain = settle(fixed, isBarred)
  if (anchored.length === 0) return plain

  const all = [...fixed, ...expand(stack, anchored, wouldWrite(plain.winners)).filter(applies)]
  const rank = new Map(bindings.map((binding, i) => [binding, i]))
  return settle(
    all.sort((a, b) => (rank.get(a.binding) ?? 0) - (rank.get(b.binding) ?? 0)),
    isBarred,
  )
}

function expand(stack: Stack, templates: Template[], isPlain: (values: ValueMap, path: Path) => boolean): Demand[] {
  const roots = [...new Set([stack.values, ...stack.layers.map((layer) => layer.values)])]
  const matches = templates
    .flatMap((template, id) =>
      roots.flatMap((root) =>
        findAll(root, template.pattern).map(({ path, value }) => ({ path, value, root, template, id })),
      ),
    )
    .sort((a, b) => a.path.length - b.path.length)

  const expanded: Demand[] = []
  const outer = new PathIndex<Demand>()
  const isOurs = (root: ValueMap, path: Path, depth: number): boolean => {
    const demand = outer.covering(path)
    const value = getAt(root, path)
    if (demand && (demand.anchor ?? 0) < depth) {
      const held = getAt(root, demand.path.slice(0, path.length))
      const item = getAt(root, path.slice(0, demand.path.length + 1))
      if (isEqual(demand.value, demand.rule === 'ensure' && path.length > demand.path.length ? item : held)) return true
    }
    if (isPlain(root, path)) return true
    const keys = isMap(value) ? Object.keys(value) : []
    return keys.length > 0 && keys.every((key) => isOurs(root, [...path, key], depth))
  }
  const seen = new Set<string>()
  for (const { root, path, value, template, id } of matches) {
    const name = `${id}${JSON.stringify(path)}`
    if (!isMap(value) || seen.has(name) || isOurs(root, path, path.length)) continue
    seen.add(name)
    for (const { rule, binding, path: below, value: wanted, key } of template.demands) {
      const placed = { rule, binding, path: [...path, ...below], value: wanted, key, anchor: path.length }
      expanded.push(placed)
      if (!outer.overlapping(placed.path)) outer.set(placed.path, placed)
    }
  }
  return expanded
}
