import type { SchemaRule } from '../../policy/model.ts'
import { findAll } from '../../values/pattern.ts'
import { getAt, startsWith, type Leaf } from '../../values/tree.ts'
import type { ValueMap } from '../../values/value.ts'
import { subchartsWithGlobals } from '../conflicts.ts'
import { showPath } from '../findings.ts'
import { isComposed, winnerAt } from '../stack.ts'
import { hasBase } from '../write-target.ts'
import type { Check } from './check.ts'
import { notJudged } from './unknown.ts'

export function checkSchemas({ rules, required, report }: Check): void {
  const { stack } = required
  if (rules.validate.length === 0) return
  const incomplete =
    !hasBase(stack) ||
    stack.layers.some(({ unread }) => unread && (unread.state !== 'invalid' || stack.unknowns?.holds(unread.content)))
  for (const rule of rules.validate) {
    for (const subject of subjectsOf(rule, stack.values)) {
      const violations = rule.check(subject.value)
      // A key that must not be there is wrong whatever it holds.
      const forbidden = violations.filter(({ reason }) => reason === 'must not be set')
      const needed = (stack.unknowns?.readBy(subject.value, (copy) => rule.check(copy)) ?? []).filter(
        ({ path }) => rule.conditional || !forbidden.some((violation) => startsWith(path, violation.path)),
      )
      for (const { path, value } of needed) report(notJudged('validate', stack, [...subject.path, ...path], value))
      for (const violation of violations) {
        if (needed.some(({ path }) => rule.conditional || startsWith(path, violation.path))) continue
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
