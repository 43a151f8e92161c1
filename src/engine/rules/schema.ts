import type { Layer } from '../../adapters/model.ts'
import type { ValidationRule } from '../../policy/model.ts'
import { getAt, overlaps, startsWith, type Path } from '../../values/tree.ts'
import { findInCharts } from '../conflicts.ts'
import { showPath } from '../findings.ts'
import { isComposed, winnerAt, type Stack } from '../stack.ts'
import { hasBase } from '../write-target.ts'
import type { Check } from './check.ts'
import { notJudged } from './unknown.ts'

export function checkSchemas({ rules, required, report }: Check): void {
  const { stack } = required
  for (const rule of rules.validate) {
    if ('expression' in rule) continue
    for (const subject of findInCharts(stack.values, rule.path)) {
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
        if (value === undefined && mayLackValues(stack, [subject.path])) continue
        const layer = winnerAt(stack, path)
        const where = layer ? `Change it in ${layer.source}.` : 'Set it in the release.'
        const message = validationMessage(rule, `${showPath(stack, path)} ${violation.reason}. ${where}`)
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

/** True when a layer that we cannot see, or that is yet to come, may bring a missing value at one of the paths. */
export function mayLackValues(stack: Stack, paths: readonly Path[]): boolean {
  const reaches = ({ confined, target = [] }: Layer): boolean =>
    !confined || paths.some((path) => overlaps(path, target))
  return (
    !hasBase(stack) ||
    stack.layers
      .filter(reaches)
      .some(({ unread }) => unread && (unread.state !== 'invalid' || stack.unknowns?.holds(unread.content)))
  )
}

/** The author's words come first: they say what the rule is for. */
export function validationMessage({ message }: ValidationRule, detail: string): string {
  const lead = message?.trim()
  return lead ? `${lead}${/[.!?:]$/.test(lead) ? '' : '.'} ${detail}` : detail
}
