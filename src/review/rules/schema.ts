import type { SchemaRule } from '../../policy/model.ts'
import { findAll } from '../../values/pattern.ts'
import { getAt, type Leaf } from '../../values/tree.ts'
import { isMap, type ValueMap } from '../../values/value.ts'
import { subchartsWithGlobals } from '../conflicts.ts'
import { isExcepted } from '../demands.ts'
import { showPath } from '../findings.ts'
import { hasBase, isComposed, winnerAt } from '../stack.ts'
import type { Check } from './check.ts'

export function checkSchemas({ binding, rules, plan, report }: Check): void {
  const { stack, baseline } = plan
  if (rules.validate.length === 0 || !isComposed(stack)) return
  const incomplete = !hasBase(stack) || stack.layers.some((layer) => layer.unread?.state === 'absent')
  for (const rule of rules.validate) {
    for (const subject of subjectsOf(rule, stack.values)) {
      for (const violation of rule.check(subject.value)) {
        const path = [...subject.path, ...violation.path]
        const value = getAt(stack.values, path)
        // An object that is yet to come may bring a missing value; it is judged when it arrives.
        if (value === undefined && incomplete) continue
        const layer = winnerAt(stack, path)
        // What is wrong with a map that only we wrote is what the team left out of it.
        if (!isMap(value) && (layer?.isVendors?.(path) || baseline.wouldWrite(stack.values, path))) continue
        if (isExcepted(binding, stack, path)) continue
        // A distribution's chart is never refused for what it sets, or leaves out, by itself.
        const mild = stack.layers.every((one) => one.isVendors?.([]) ?? false)
        const where = layer ? `Change it in ${layer.source}.` : 'Set it in the release.'
        const message = [`${showPath(stack, path)} ${violation.reason}.`, rule.message, where].filter(Boolean).join(' ')
        report({ rule: 'validate', path, value, layer, message, mild })
      }
    }
  }
}

function subjectsOf(rule: SchemaRule, values: ValueMap): Leaf[] {
  const subcharts = rule.path[0] === 'global' ? subchartsWithGlobals(values) : []
  return [[], ...subcharts].flatMap((at) => findAll(values, [...at, ...rule.path]))
}
