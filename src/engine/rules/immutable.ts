import { once } from '../../base/once.ts'
import { covers } from '../../values/pattern.ts'
import { childOf, getAt, type Leaf, type Path } from '../../values/tree.ts'
import { isEqual, isMap, type Value } from '../../values/value.ts'
import { findInCharts } from '../conflicts.ts'
import { isExcepted } from '../demands.ts'
import { showPath } from '../findings.ts'
import type { Binding } from '../governance.ts'
import type { Requirements } from '../requirements.ts'
import { heldAt, isComposed, setsAnything, winnerAt, type Stack } from '../stack.ts'
import type { Check } from './check.ts'
import { notJudged } from './unknown.ts'

export function checkImmutable({ binding, rules, required, stored, report }: Check): void {
  const before = rules.immutable.length > 0 ? stored?.() : undefined
  if (!before) return
  const { stack } = required
  const { unknowns } = stack
  const fixed = fixedValuesOf(binding, before)
  // The same variable may hold something else by now.
  for (const { path, value } of fixed) {
    if (unknowns?.holds(value) && isEqual(value, getAt(stack.values, path)))
      report(notJudged('immutable', stack, path, value))
  }
  for (const path of changesTo(fixed, binding, before, required)) {
    const [old, value] = [getAt(before.values, path), getAt(stack.values, path)]
    const [oldLayer, layer] = [winnerAt(before, path), winnerAt(stack, path)]
    if ([oldLayer, layer].every((one) => !one || one.isVendorValue?.(path))) continue
    const inPlace = heldAt(stack.values, path)
    if (inPlace && unknowns?.mayBeTree(inPlace.value))
      report(notJudged('immutable', stack, inPlace.path, inPlace.value))
    else if (value !== undefined && unknowns?.holds([old ?? null, value]))
      report(notJudged('immutable', stack, path, [old ?? null, value]))
    else {
      const culprit = layer ?? (inPlace && winnerAt(stack, inPlace.path))
      const problem = layer
        ? `${layer.source} ${old === undefined ? 'adds' : 'changes'} it. Undo that`
        : `this write removes it. Put it back in ${oldLayer?.source ?? 'the release'}`
      report({
        rule: 'immutable',
        path,
        value,
        layer: culprit,
        location: culprit ? undefined : { object: stack.base, field: [] },
        message: `${showPath(stack, path)} is immutable, but ${problem}, or ask for a ValuesException.`,
        consequent: !isComposed(stack),
      })
    }
  }
}

/** The stored values that a policy makes immutable. Helm never received those of a release that does not merge. */
export function fixedValuesOf(binding: Binding, stored: Stack): Leaf[] {
  if (!isComposed(stored)) return []
  const patterns = stored.rulesOf(binding)?.immutable ?? []
  return patterns
    .flatMap((pattern) => findInCharts(stored.values, pattern))
    .filter(({ path, value }) => setsAnything(value) && !isExcepted(binding, stored, path))
}

/** The leaves that differ from the stored ones, other than by what policies enforce and mirrors move. */
export function changesTo(fixed: readonly Leaf[], binding: Binding, stored: Stack, required: Requirements): Path[] {
  const { stack, baseline } = required
  const imposed = once(() => baseline.imposedOn(stored.values))
  return fixed
    .flatMap(({ path, value }) => differences(value, getAt(stack.values, path), path))
    .filter((path) => !isExcepted(binding, stack, path))
    .filter((path) => !imposed().some((values) => isEqual(getAt(values, path), getAt(stack.values, path))))
}

function differences(old: Value | undefined, now: Value | undefined, path: Path): Path[] {
  if (isEqual(old, now)) return []
  if (![old, now].every((one) => one === undefined || isMap(one))) return [path]
  const keys = new Set([old, now].flatMap((one) => (isMap(one) ? Object.keys(one) : [])))
  return [...keys].flatMap((key) => differences(childOf(old, key), childOf(now, key), [...path, key]))
}

export function isImmutable(binding: Binding, stack: Stack, path: Path): boolean {
  const patterns = stack.rulesOf(binding)?.immutable ?? []
  return patterns.some((pattern) => covers(pattern, path)) && !isExcepted(binding, stack, path)
}
