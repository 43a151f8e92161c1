// Reads the verbs of a policy, over values or over the release object's spec.
import { quote } from '../base/nearest.ts'
import { formatPath, parsePattern, type Pattern } from '../values/pattern.ts'
import { childOf, leavesOf, startsWith, type Leaf, type Path } from '../values/tree.ts'
import { canonicalJson, isMap, ValuesError, withSortedKeys, type Value, type ValueMap } from '../values/value.ts'
import { readValidationRule } from './expression-rule.ts'
import type { ValuesPolicySpec } from './kinds.ts'
import type { EnsureRule, RuleSet } from './model.ts'
import type { Problems } from './problems.ts'
import type { Expansion, Template } from './variables.ts'

type RuleSetSpec = Pick<ValuesPolicySpec, keyof RuleSet>
type EnsureSpec = NonNullable<ValuesPolicySpec['ensure']>[number]

export interface Reading {
  problems: Problems
  /** The policy's variables, with no values. */
  declared: Expansion
  /** Why the rules may not write or lock a path. */
  pathProblem?: (path: Pattern, use: 'write' | 'lock') => string | undefined
}

export function readRuleSet(spec: RuleSetSpec, field: Path, reading: Reading): Template<RuleSet> {
  const { problems, declared } = reading
  const defaults = readLeaves(spec.defaults, [...field, 'defaults'], reading)
  const enforce = readLeaves(spec.enforce, [...field, 'enforce'], reading)
  const lock = problems.readEach([...field, 'lock'], spec.lock, (text) => readPath(text, 'lock', reading))
  const ensure = problems.readEach([...field, 'ensure'], spec.ensure, (rule, at) => readEnsure(rule, at, reading))
  const each = problems.readEach([...field, 'each'], spec.each, (rule, at) => ({
    path: problems.read([...at, 'path'], rule.path, parsePattern) ?? [],
    defaults: readLeaves(rule.defaults, [...at, 'defaults'], reading),
    enforce: readLeaves(rule.enforce, [...at, 'enforce'], reading),
  }))
  const atomic = problems.readPaths([...field, 'atomic'], spec.atomic)
  const allowOnly = spec.allowOnly && problems.readPaths([...field, 'allowOnly'], spec.allowOnly)
  const immutable = problems.readPaths([...field, 'immutable'], spec.immutable)
  const secretOnly = problems.readPaths([...field, 'secretOnly'], spec.secretOnly)
  const validate = problems.readEach([...field, 'validate'], spec.validate, (rule, at) =>
    readValidationRule(rule, at, declared, problems),
  )

  return (expansion) => {
    const paths = (patterns: readonly Pattern[]): Pattern[] =>
      patterns.filter((path) => expansion.isComplete(path)).map((path) => expansion.path(path))
    const unwritable = [{ path: [], enforce }, ...each].flatMap((rule) =>
      rule.enforce.filter(({ value }) => !expansion.isComplete(value)).map(({ path }) => [...rule.path, ...path]),
    )
    return {
      defaults: expandLeaves(defaults, expansion),
      enforce: expandLeaves(enforce, expansion),
      lock: paths([...lock, ...unwritable]),
      ensure: ensure.flatMap((rule) => expandEnsure(rule, expansion)),
      each: each
        .filter(({ path }) => expansion.isComplete(path))
        .map((rule) => ({
          path: expansion.path(rule.path),
          defaults: expandLeaves(rule.defaults, expansion),
          enforce: expandLeaves(rule.enforce, expansion),
        })),
      atomic: paths(atomic),
      allowOnly: allowOnly && paths(allowOnly),
      immutable: paths(immutable),
      secretOnly: paths(secretOnly),
      validate: validate.map((rule) => rule(expansion)),
    }
  }
}

function readPath(text: string, use: 'write' | 'lock', { pathProblem }: Reading): Pattern {
  const path = parsePattern(text)
  const problem = pathProblem?.(path, use)
  if (problem) throw new ValuesError(problem)
  return path
}

function readLeaves(tree: object | undefined, field: Path, { problems, pathProblem }: Reading): Leaf[] {
  if (!isMap(tree)) return []
  const findWildcards = (map: ValueMap, at: Path): void => {
    for (const [key, value] of Object.entries(map)) {
      if (key === '*' || key === '**') {
        problems.add(
          [...at, key],
          'a wildcard is not a key here; to write under every key, put it in the path of an "each" rule',
        )
      } else if (isMap(value)) findWildcards(value, [...at, key])
    }
  }
  findWildcards(tree, field)
  const leaves = leavesOf(tree)
  const reported = new Set<string>()
  for (const { path } of leaves) {
    const problem = pathProblem?.(path, 'write')
    if (problem === undefined || reported.has(problem)) continue
    reported.add(problem)
    problems.add([...field, ...path], problem)
  }
  return leaves.map(({ path, value }) => ({ path, value: withSortedKeys(value) })).sort(byPath)
}

function byPath({ path: a }: Leaf, { path: b }: Leaf): number {
  const at = a.findIndex((step, i) => step !== b[i])
  if (at < 0 || at >= b.length) return a.length - b.length
  return String(a[at]) < String(b[at]) ? -1 : 1
}

/** Where a variable makes one leaf's path reach another's, the shorter or earlier one stays. */
function expandLeaves(leaves: readonly Leaf[], expansion: Expansion): Leaf[] {
  let last: Path | undefined
  return leaves
    .filter(({ path, value }) => expansion.isComplete(path) && expansion.isComplete(value))
    .map(({ path, value }) => ({ path: expansion.path(path), value: expansion.value(value) }))
    .sort(byPath)
    .filter(({ path }) => {
      if (last && startsWith(path, last)) return false
      last = path
      return true
    })
}

function identityOf(item: Value, key: string | undefined): string {
  return canonicalJson(key === undefined ? item : (childOf(item, key) ?? null))
}

function readEnsure(spec: EnsureSpec, field: Path, reading: Reading): EnsureRule {
  const { problems } = reading
  const { key } = spec
  const path = problems.read([...field, 'path'], spec.path, (text) => {
    const pattern = readPath(text, 'write', reading)
    if (typeof pattern.at(-1) === 'string') return pattern
    throw new ValuesError("must end in the list's own key, not in a wildcard or an index")
  })
  const seen = new Map<string, Path>()
  const items = problems.readEach([...field, 'items'], spec.items as Value[], (item, at) => {
    const id = key === undefined ? undefined : childOf(item, key)
    if (key !== undefined && (id === undefined || typeof id === 'object')) {
      throw new ValuesError(`must be a map with a string, number or boolean at its key ${quote(key)}`)
    }
    const first = seen.get(identityOf(item, key))
    if (first)
      throw new ValuesError(
        `${key === undefined ? 'is the same' : `has the same ${quote(key)}`} as ${formatPath(first.slice(-2))}`,
      )
    seen.set(identityOf(item, key), at)
    return withSortedKeys(item)
  })
  return { path: path ?? [], key, items }
}

function expandEnsure(rule: EnsureRule, expansion: Expansion): EnsureRule[] {
  if (!expansion.isComplete(rule.path)) return []
  const key = rule.key && expansion.text(rule.key)
  const items = new Map<string, Value>()
  for (const written of rule.items.filter((item) => expansion.isComplete(item))) {
    const item = expansion.value(written)
    if (!items.has(identityOf(item, key))) items.set(identityOf(item, key), item)
  }
  return items.size > 0 ? [{ path: expansion.path(rule.path), key, items: [...items.values()] }] : []
}
