import { getAt, startsWith } from '../../values/tree.ts'
import { isMap } from '../../values/value.ts'
import { conflictsWith, obstaclesIn, subchartsWithGlobals, type Conflict } from '../conflicts.ts'
import { showPath, showValue } from '../findings.ts'
import { isOverridden, isTeamValue } from '../ownership.ts'
import type { Demand } from '../priority.ts'
import type { Requirements } from '../requirements.ts'
import { claimOf, type Stack } from '../stack.ts'
import { ownStack } from '../write-target.ts'
import type { Check } from './check.ts'
import { reportMissing } from './missing.ts'

export function checkEnforced(check: Check): void {
  const { required, written } = check
  if (check.demands.length === 0) return
  const own = written && ownStack(required.stack, written)
  for (const demand of check.demands) {
    if (demand.rule !== 'enforce') continue
    const met = isMetIn(required.stack, demand, required)
    const conflicts = conflictsWith(demand, required)
    const standing = conflicts.filter((conflict) => reportConflict(check, demand, conflict, met))
    for (const conflict of nestedConflicts(demand, required)) {
      const effective = getAt(required.stack.values, conflict.path)
      const dormant = isOverridden(conflict, required) || required.baseline.meets(demand, effective)
      reportConflict(check, demand, conflict, false, dormant)
    }

    if (standing.length > 0) continue
    if (!met) reportMissing(check, demand, getAt(required.stack.values, demand.path))
    // The written object must hold the value by itself; see write-target.ts.
    else if (own && demand.anchor === undefined && !isMetIn(own, demand, required))
      reportMissing(check, demand, { in: written.kind })
  }
}

/** A demand under a map that a higher layer replaced asks for nothing. */
export function isWaived({ values }: Stack, { path, anchor }: Demand): boolean {
  return anchor !== undefined && !isMap(getAt(values, path.slice(0, anchor)))
}

/** Nor does one for an item of a replaced list, when an item that we ensure now has that index. */
export function isDisplaced({ values }: Stack, { path, anchor }: Demand, { baseline, winners }: Requirements): boolean {
  if (anchor === undefined || !baseline.wouldWrite(values, path.slice(0, anchor))) return false
  return winners.some(
    (other) =>
      other.rule === 'ensure' &&
      other.path.length < anchor &&
      startsWith(path, other.path) &&
      baseline.meets(other, getAt(values, path.slice(0, other.path.length + 1))),
  )
}

function isMetIn(stack: Stack, demand: Demand, required: Requirements): boolean {
  return (
    isWaived(stack, demand) ||
    required.baseline.meets(demand, getAt(stack.values, demand.path)) ||
    isDisplaced(stack, demand, required)
  )
}

function nestedConflicts(demand: Demand, required: Requirements): Conflict[] {
  if (demand.path[0] !== 'global') return []
  return required.stack.layers.flatMap((layer) => {
    const claim = claimOf(layer) ?? []
    const depth = claim.indexOf('global', 1)
    return (depth > 0 ? [claim.slice(0, depth)] : subchartsWithGlobals(layer.values))
      .flatMap((at) => obstaclesIn(layer, { ...demand, path: [...at, ...demand.path], anchor: at.length }, required))
      .filter(({ path, value }) => isTeamValue(layer, path, required) && !required.baseline.meets(demand, value))
  })
}

/** Returns whether the conflict breaks the rule. One that we may outrank, and do, is only a warning. */
export function reportConflict(
  { binding, required, report }: Check,
  demand: Demand,
  conflict: Conflict,
  met: boolean,
  dormant = met,
): boolean {
  const { layer, path, value, loose = false } = conflict
  // Whether such a layer or the slot wins is an accident of their order.
  const overridden = binding.policy.onConflict === 'Override' && !layer.mayOutrank && value !== undefined
  const advisory = met && (loose || overridden)
  const [target, wanted] = [showPath(required.stack, demand.path), showValue(demand.value)]
  const rule = demand.rule === 'ensure' ? `${target} must hold ${wanted}` : `${target} is enforced as ${wanted}`
  const what =
    conflict.item !== undefined
      ? `has another item with that ${demand.key ?? 'content'}`
      : path.length !== demand.path.length
        ? `${path.length < demand.path.length ? 'replaces' : 'sets'} ${showPath(required.stack, path)}`
        : value === undefined
          ? 'is aimed at it'
          : loose
            ? 'gives it another type'
            : 'sets it to something else'
  const mustBeList = demand.rule === 'ensure' && conflict.item === undefined && path.length === demand.path.length
  const advice = advisory
    ? 'That has no effect; remove it there.'
    : mustBeList
      ? 'Write it as a list.'
      : (required.stack.prefix.length > 0 || required.stack.readOnly || layer.recorded) && demand.rule === 'enforce'
        ? `Set it to ${wanted}.`
        : 'Remove it there.'
  report({
    rule: demand.rule,
    path,
    value,
    layer,
    advisory,
    dormant,
    message: `${rule}, but ${layer.source} ${what}. ${advice}`,
  })
  return !advisory
}
