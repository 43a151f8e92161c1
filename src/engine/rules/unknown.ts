// Where a rule's outcome depends on a value that is not known, it is named as not judged: no refusal, and no pass.
import { hidesImageName } from '../../images/unknown-images.ts'
import { patternsOf } from '../../policy/expression-rule.ts'
import { parseGlob } from '../../policy/glob.ts'
import type { ChartRule } from '../../policy/model.ts'
import { listAt } from '../../values/fields.ts'
import { reachesBelow } from '../../values/pattern.ts'
import { childOf, type Path } from '../../values/tree.ts'
import type { Value } from '../../values/value.ts'
import { showPath, type Observation } from '../findings.ts'
import type { Binding } from '../governance.ts'
import type { RuleName } from '../model.ts'
import { winnerAt, type Stack } from '../stack.ts'
import type { Check } from './check.ts'

/** What a rule reports when it needs the unknown `value` at `path`. */
export function notJudged(rule: RuleName, stack: Stack, path: Path, value: Value | undefined): Observation {
  const message = `${showPath(stack, path)} is not judged: ${stack.unknowns?.explain(value) ?? ''}.`
  return { rule, path, value, layer: winnerAt(stack, path), message, skipped: 'variable' }
}

/** For the rules that compare a value with what they want. A lock is broken whatever the value. */
export function unlessUnknown(seen: Observation, stack: Stack, binding?: Binding): Observation {
  const { unknowns } = stack
  const { rule, path = [], value, layer, location, advisory, skipped } = seen
  if (!unknowns || skipped) return seen
  if (rule === 'input' && layer && unknowns.holds(value)) {
    return {
      ...seen,
      advisory: true,
      message: `${layer.source} is not judged: ${unknowns.explain(value)}.`,
      skipped: 'variable',
    }
  }
  const unread = stack.layers.map((one) => one.unread?.content ?? null)
  // What follows from a layer that is unknown as a whole is no more certain than the layer.
  if (seen.consequent && unknowns.holds(unread)) return { ...notJudged(rule, stack, path, unread), location }
  if (rule === 'allowCharts' && Array.isArray(value) && unknowns.holds(value)) {
    const [chart] = value
    const isListed = ({ name = '*' }: ChartRule): boolean => typeof chart === 'string' && parseGlob(name).test(chart)
    if (!unknowns.holds(chart) && !binding?.rules.allowCharts?.some(isListed)) return seen
    return {
      ...seen,
      advisory: true,
      message: `The chart is not judged: ${unknowns.explain(value)}.`,
      skipped: 'variable',
    }
  }
  const depends =
    rule === 'mirror'
      ? hidesImageName(value, unknowns)
      : (rule === 'enforce' || rule === 'ensure') && !advisory && unknowns.holds(value)
  return depends ? { ...notJudged(rule, stack, path, value), layer, location } : seen
}

/** A variable can also hide the very key or item that a rule looks for. */
export function checkHiddenPaths({ rules, required: { stack }, demands, stored, report }: Check): void {
  const { unknowns } = stack
  if (!unknowns) return
  const wanted = [
    ...rules.lock.map((pattern) => ({ rule: 'lock' as const, pattern })),
    ...rules.validate.flatMap(patternsOf).map((pattern) => ({ rule: 'validate' as const, pattern })),
    ...rules.secretOnly.map((pattern) => ({ rule: 'secretOnly' as const, pattern })),
    ...rules.immutable.flatMap((pattern) => (stored?.() ? { rule: 'immutable' as const, pattern } : [])),
    ...demands.flatMap(({ rule, path }) => (rule === 'enforce' ? { rule, pattern: path } : [])),
  ]
  for (const layer of stack.layers) {
    for (const { path, value, inKey } of unknowns.within(layer.values)) {
      if (!inKey && !unknowns.mayBeTree(value)) continue
      const holder = inKey ? path.slice(0, -1) : path
      const inSubchart = holder.slice(Math.max(0, holder.indexOf('global')))
      for (const { rule, pattern } of wanted) {
        if (rule === 'enforce' && !inKey) continue
        if (reachesBelow(pattern, holder) || reachesBelow(pattern, inSubchart))
          report({ ...notJudged(rule, stack, path, value), layer })
      }
    }
  }
  for (const { rule, path, key } of demands) {
    if (rule !== 'ensure' || key === undefined) continue
    const names = listAt(stack.values, ...path).map((item) => childOf(item, key) ?? item)
    if (unknowns.holds(names)) report(notJudged(rule, stack, path, names))
  }
}
