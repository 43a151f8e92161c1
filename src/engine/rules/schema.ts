import type { SchemaRule } from '../../policy/model.ts'
import { findAll } from '../../values/pattern.ts'
import { getAt, type Leaf } from '../../values/tree.ts'
import type { ValueMap } from '../../values/value.ts'
import { subchartsWithGlobals } from '../conflicts.ts'
import { showPath } from '../findings.ts'
import { isComposed, winnerAt } from '../stack.ts'
import { hasBase } from '../write-target.ts'
import type { Check } from './check.ts'

export function checkSchemas({ rules, required, report }: Check): void {
  const { stack } = required
  if (rules.validate.length === 0) return
  const incomplete = !hasBase(stack) || stack.layers.some(({ unread }) => unread && unread.state !== 'invalid')
  for (const rule of rules.validate) {
    for (const subject of subjectsOf(rule, stack.values)) {
      for (const violation of rule.check(subject.value)) {
        const path = [...subject.path, ...violation.path]
        const value = getAt(stack.values, path)
        // A layer that we cannot see, or that is yet to come, may bring a missing value.
        if (value === undefined && incomplete) continue
        const layer = winnerAt(stack, path)
        const where = layer ? `Change it in ${layer.source}.` : 'Set it in the release.'
        const message = [`${showPath(stack, path)} ${violation.reason}.`, rule.message, where].filter(Boolean).join(' ')
        report({
          rule: 'validate',
          path,
          value,
          layer,
          message,
          consequent: value === undefined && !isComposed(stack),
        })
      }
    }
  }
}

function subjectsOf(rule: SchemaRule, values: ValueMap): Leaf[] {
  const subcharts = rule.path[0] === 'global' ? subchartsWithGlobals(values) : []
  return [[], ...subcharts].flatMap((at) => findAll(values, [...at, ...rule.path]))
}
