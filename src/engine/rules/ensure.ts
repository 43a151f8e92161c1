import { listAt } from '../../values/fields.ts'
import { conflictsWith } from '../conflicts.ts'
import { isSameItem } from '../priority.ts'
import { heldAt } from '../stack.ts'
import { hasBase } from '../write-target.ts'
import type { Check } from './check.ts'
import { isDisplaced, isWaived, reportConflict } from './enforce.ts'
import { reportMissing } from './missing.ts'

export function checkEnsured(check: Check): void {
  const { required } = check
  const { stack, baseline } = required
  for (const demand of check.demands) {
    if (demand.rule !== 'ensure') continue
    const list = listAt(stack.values, ...demand.path)
    const named = list.filter((item) => isSameItem(demand, item) || baseline.meets(demand, item))
    const isHeld = named.length > 0 && named.every((item) => baseline.meets(demand, item))
    const met = isHeld || isWaived(stack, demand) || isDisplaced(stack, demand, required)
    const standing = conflictsWith(demand, required).filter((conflict) => reportConflict(check, demand, conflict, met))
    // A list that no layer has yet goes into the base object, and until that exists Helm does not run.
    const due = hasBase(stack) || heldAt(stack.values, demand.path) !== undefined
    if (!met && standing.length === 0 && due) reportMissing(check, demand, [demand.value, ...named])
  }
}
