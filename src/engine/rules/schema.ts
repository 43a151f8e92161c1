import type { SchemaRule } from '../../policy/model.ts'
import { findAll } from '../../values/pattern.ts'
import { getAt, type Leaf, type Path } from '../../values/tree.ts'
import { isMap, type ValueMap } from '../../values/value.ts'
import { subchartsWithGlobals } from '../conflicts.ts'
import { isExcepted } from '../demands.ts'
import { showPath } from '../findings.ts'
import type { Requirements } from '../requirements.ts'
import { hasBase, isComposed, winnerAt } from '../stack.ts'
import type { Check } from './check.ts'

export function checkSchemas({ binding, rules, plan, report }: Check): void {
  const { stack } = plan
  if (rules.validate.length === 0) return
  const incomplete = !hasBase(stack) || stack.layers.some(({ unread }) => unread && unread.state !== 'invalid')
  // A distribution's chart is never refused for what it leaves out by itself.
  const advisory = stack.layers.every((layer) => layer.isVendorValue?.([]) ?? false)
  for (const rule of rules.validate) {
    for (const subject of subjectsOf(rule, stack.values)) {
      for (const violation of rule.check(subject.value)) {
        const path = [...subject.path, ...violation.path]
        const value = getAt(stack.values, path)
        // A layer that we cannot see, or that is yet to come, may bring a missing value.
        const excused =
          value === undefined ? incomplete || isAllVendors(plan, path.slice(0, -1)) : isNotTeams(plan, path)
        if (excused || isExcepted(binding, stack, path)) continue
        const layer = winnerAt(stack, path)
        const where = layer ? `Change it in ${layer.source}.` : 'Set it in the release.'
        const message = [`${showPath(stack, path)} ${violation.reason}.`, rule.message, where].filter(Boolean).join(' ')
        report({
          rule: 'validate',
          path,
          value,
          layer,
          message,
          advisory,
          consequent: value === undefined && !isComposed(stack),
        })
      }
    }
  }
}

/** True when the value is ours or a vendor's throughout. The whole values are always the team's to get right. */
function isNotTeams(plan: Requirements, path: Path): boolean {
  const { stack, baseline } = plan
  if (path.length === 0) return false
  if (baseline.wouldWrite(stack.values, path)) return true
  const value = getAt(stack.values, path)
  const keys = isMap(value) ? Object.keys(value) : []
  return keys.length > 0
    ? keys.every((key) => isNotTeams(plan, [...path, key]))
    : winnerAt(stack, path)?.isVendorValue?.(path) === true
}

function isAllVendors(plan: Requirements, path: Path): boolean {
  return isNotTeams(plan, path) && !plan.baseline.wouldWrite(plan.stack.values, path)
}

function subjectsOf(rule: SchemaRule, values: ValueMap): Leaf[] {
  const subcharts = rule.path[0] === 'global' ? subchartsWithGlobals(values) : []
  return [[], ...subcharts].flatMap((at) => findAll(values, [...at, ...rule.path]))
}
