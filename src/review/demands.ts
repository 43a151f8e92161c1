// Turns every rule that writes into demands on concrete paths, and settles which policy wins each path.
import type { RuleSet } from '../policy/model.ts'
import { PathIndex } from '../values/path-index.ts'
import { covers, findAll, type Pattern } from '../values/pattern.ts'
import { childOf, getAt, type Leaf, type Path } from '../values/tree.ts'
import { isEqual, isMap, type Value, type ValueMap } from '../values/value.ts'
import type { Binding } from './governance.ts'
import type { Stack } from './stack.ts'

export interface Demand {
  rule: 'enforce' | 'defaults' | 'ensure'
  binding: Binding
  path: Path
  /** For `ensure`, one item of the list at `path`. */
  value: Value
  /** For `ensure`, the field that names an item. */
  key?: string
  /** For a rule with wildcards: how many steps of `path` lead to the team's map. */
  anchor?: number
}

export interface Tie {
  path: Path
  winner: string
  loser: string
}

export interface Settled {
  /** What is written: no two disagree. */
  winners: Demand[]
  /** Demands that repeat a winner's. Their policies are held to them too. */
  seconded: Demand[]
  ties: Tie[]
}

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
  const templates = bindings.flatMap((binding) => {
    const rules = stack.rulesOf(binding)
    return rules ? templatesOf(binding, rules).filter(({ demands }) => demands.length > 0) : []
  })
  const applies = (demand: Demand): boolean => !isExcepted(demand.binding, stack, demand.path)
  const fixed = templates.flatMap(({ pattern, demands }) => (pattern.length === 0 ? demands : [])).filter(applies)
  const plain = settle(fixed)
  const anchored = templates.filter(({ pattern }) => pattern.length > 0)
  if (anchored.length === 0) return plain

  const all = [...fixed, ...expand(stack, anchored, wouldWrite(plain.winners)).filter(applies)]
  const rank = new Map(bindings.map((binding, i) => [binding, i]))
  return settle(all.sort((a, b) => (rank.get(a.binding) ?? 0) - (rank.get(b.binding) ?? 0)))
}

function expand(stack: Stack, templates: Template[], isPlain: (values: ValueMap, path: Path) => boolean): Demand[] {
  const roots = [stack.values, ...stack.layers.map((layer) => layer.values)]
  const matches = templates
    .flatMap((template, id) =>
      roots.flatMap((root) => findAll(root, template.pattern).map((match) => ({ ...match, root, template, id }))),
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
    for (const demand of template.demands) {
      const placed = { ...demand, path: [...path, ...demand.path], anchor: path.length }
      expanded.push(placed)
      if (!outer.overlapping(placed.path)) outer.set(placed.path, placed)
    }
  }
  return expanded
}

export function isSameItem({ key, value }: Demand, item: Value): boolean {
  return key === undefined ? isEqual(value, item) : isEqual(childOf(value, key), childOf(item, key))
}

/** `demands` come strongest policy first. Whatever outranks the team also outranks every default. */
function settle(demands: readonly Demand[]): Settled {
  const settled: Settled = { winners: [], seconded: [], ties: [] }
  const claims = new PathIndex<Demand[]>()
  const defaultLists = new PathIndex<Demand[]>()
  const isDefault = (demand: Demand): boolean => demand.rule === 'defaults'
  for (const demand of [...demands.filter((one) => !isDefault(one)), ...demands.filter(isDefault)]) {
    const sharesList = (other: Demand | undefined): boolean =>
      other?.rule === 'ensure' && other.path.length === demand.path.length
    // Ensured items join a default list, and one another.
    const joins = sharesList(claims.overlapping(demand.path)?.[0])
    const index = joins && isDefault(demand) && Array.isArray(demand.value) ? defaultLists : claims
    const holders = index.overlapping(demand.path)
    const rival =
      joins && demand.rule === 'ensure' ? holders?.find((one) => isSameItem(one, demand.value)) : holders?.[0]
    if (!rival) {
      if (holders) holders.push(demand)
      else index.set(demand.path, [demand])
      settled.winners.push(demand)
    } else if (
      rival.rule === demand.rule &&
      rival.path.length === demand.path.length &&
      isEqual(rival.value, demand.value)
    ) {
      settled.seconded.push(demand)
    } else {
      const [winner, loser] = [rival.binding.policy, demand.binding.policy]
      if (winner !== loser && winner.priority === loser.priority && isDefault(rival) === isDefault(demand)) {
        settled.ties.push({ path: demand.path, winner: winner.name, loser: loser.name })
      }
    }
  }
  return settled
}
