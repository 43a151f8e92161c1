import { covers } from '../../values/pattern.ts'
import { getAt, type Path } from '../../values/tree.ts'
import { showPath, showValue } from '../findings.ts'
import { yieldsToDefault } from '../ownership.ts'
import type { Demand } from '../priority.ts'
import type { Requirements } from '../requirements.ts'
import { blindSpot, heldAt, setsAnything, touches, winnerAt, type Stack } from '../stack.ts'
import { hasBase } from '../write-target.ts'
import type { Check } from './check.ts'
import { isWaived } from './enforce.ts'

/** The path that must be free of the team's values: the default's own, or an `atomic` one above it. */
export function unitOf(demand: Demand, stack: Stack): Path {
  const { path, anchor = 0, binding } = demand
  const atomic = stack.rulesOf(binding)?.atomic ?? []
  for (let end = 1; atomic.length > 0 && end < path.length; end++) {
    const unit = path.slice(0, end)
    // Under `each`, the path may be written from the matched map.
    if (atomic.some((pattern) => covers(pattern, unit) || (end > anchor && covers(pattern, unit.slice(anchor)))))
      return unit
  }
  return path
}

/** True when a team layer sets the path, so that nothing of a lower rank may be written there. */
export function isTaken(stack: Stack, demand: Demand): boolean {
  const [path, { anchor }] = [unitOf(demand, stack), demand]
  // Items of a list that a higher layer replaced are other items.
  if (path.some((step) => typeof step === 'number')) {
    const held = heldAt(stack.values, path, anchor)
    return held !== undefined && setsAnything(held.value)
  }
  // Not even a vendor's unit is filled in: a limit below the vendor's request breaks the pod too.
  const isUnit = path !== demand.path
  return stack.layers.some((layer) => (isUnit || !yieldsToDefault(layer, path)) && touches(layer, path, anchor))
}

/** True when the slot holds another policy's default there. A team's own copy of that value looks the same. */
function replacesDefault({ stack, baseline }: Requirements, demand: Demand): boolean {
  const { path } = demand
  const isOurs = winnerAt(stack, path)?.slot === true && baseline.wouldWrite(stack.values, path)
  return isOurs && !baseline.meets(demand, getAt(stack.values, path))
}

/** A missing default is no finding, but a policy in Audit says what it would write, and any says what it cannot. */
export function previewDefaults({ binding, required, demands, report }: Check): void {
  const { stack } = required
  if ((binding.policy.action !== 'Audit' && !stack.readOnly) || blindSpot(stack) || !hasBase(stack)) return
  for (const demand of demands) {
    if (demand.rule !== 'defaults' || isWaived(stack, demand)) continue
    if (isTaken(stack, demand) && (stack.readOnly || !replacesDefault(required, demand))) continue
    const change = `${showPath(stack, demand.path)} to ${showValue(demand.value)}`
    const message = stack.readOnly
      ? `No default can be written into this release. Set ${change} yourself.`
      : `Would set ${change} by default.`
    report({ rule: 'defaults', path: demand.path, message, advisory: true, pending: !stack.readOnly })
  }
}
