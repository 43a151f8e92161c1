// The CEL rules under `validate`.
import type { Release } from '../../adapters/model.ts'
import { shorten } from '../../base/text.ts'
import { Budget } from '../../policy/cel/budget.ts'
import type { Outcome } from '../../policy/cel/expression.ts'
import { pathsNamedBy, releaseVariable } from '../../policy/expression-rule.ts'
import type { ExpressionRule } from '../../policy/model.ts'
import { getAt, overlaps, startsWith, type Leaf, type Path } from '../../values/tree.ts'
import { isEqual, type Value, type ValueMap } from '../../values/value.ts'
import { findInCharts } from '../conflicts.ts'
import { isExcepted } from '../demands.ts'
import { showPath, type Observation } from '../findings.ts'
import { exempt } from '../ownership.ts'
import { heldAt, isComposed, winnerAt, type Stack } from '../stack.ts'
import type { Check } from './check.ts'
import { mayLackValues, validationMessage } from './schema.ts'
import { notJudged } from './unknown.ts'

type Scope = Record<'self' | 'values' | 'vars', Value> & Partial<Record<'oldSelf' | 'release', Value>>

/** What a rule reads through `values`. It can be large, and is the same for each of the rule's findings. */
interface Basis {
  inputs: Value[]
  /** For a rule that names `oldSelf`. */
  isUnchanged: boolean
}

export function checkExpressions(check: Check, release: Release): void {
  const { binding, rules, required, report } = check
  const { stack } = required
  for (const rule of rules.validate) {
    if (!('expression' in rule)) continue
    const { expression, vars } = rule
    const stored = expression.variables.has('oldSelf') ? (check.stored?.()?.values ?? null) : undefined
    if (stored === null) continue
    const about = expression.variables.has('release') ? releaseVariable(release) : undefined
    const budget = new Budget()
    let basis: Basis | undefined
    for (const { path, value } of findInCharts(stack.values, rule.path)) {
      const oldSelf = stored && getAt(stored, path)
      if ((stored && oldSelf === undefined) || isExcepted(binding, stack, path)) continue
      const scope: Scope = { self: value, oldSelf, values: stack.values, vars, release: about }
      const unknown = stack.unknowns ? unknownsRead(rule, path, scope, stack) : []
      for (const leaf of unknown) report(notJudged('validate', stack, leaf.path, leaf.value))
      if (unknown.length > 0) continue
      const outcome = expression.evaluate(scope, budget)
      if (outcome.holds) continue
      if (!budget.failure) {
        basis ??= basisOf(rule, scope, stored)
        report(violation(check, rule, path, scope, outcome, basis))
        continue
      }
      // The rest went unseen, so no exception covers this, and the ratchet must take any change for a new finding.
      const message = validationMessage(rule, `${showPath(stack, path)} ${reasonOf(rule, outcome)}.`)
      report({ rule: 'validate', value: [expression.text, stack.values], message })
      break
    }
  }
}

function basisOf(rule: ExpressionRule, scope: Scope, stored: ValueMap | undefined): Basis {
  const inputs = inputsOf(rule, scope, ['values'])
  return {
    inputs,
    isUnchanged: stored !== undefined && isEqual(inputs, inputsOf(rule, { ...scope, values: stored }, ['values'])),
  }
}

function violation(
  { required }: Check,
  rule: ExpressionRule,
  subject: Path,
  scope: Scope,
  outcome: Outcome,
  basis: Basis,
): Observation {
  const { stack } = required
  const named = pathsNamedBy(rule, subject)
  const own = subject.length > 0 ? subject : commonStart(named)
  // Where the value itself is ours, the team answers for another that the rule names.
  const theirs = [own, ...named].find((at) => exempt({ rule: 'validate', path: at, message: '' }, required))
  const path = theirs ?? own
  const layer = winnerAt(stack, path)
  const { self, oldSelf } = scope
  const selves = (value: Value): Value[] =>
    inputsOf(rule, { ...scope, self: value, oldSelf: value }, ['self', 'oldSelf'])
  const isSame = oldSelf !== undefined && isEqual(selves(oldSelf), selves(self))
  const isUnchanged = isSame && basis.isUnchanged && !scope.release
  const problem = `${showPath(stack, own)} ${reasonOf(rule, outcome)}.`
  // A team that falls back on a default cannot be told from a default that changed, which must not be refused.
  if (!theirs && oldSelf !== undefined && !isSame) {
    const message = validationMessage(
      rule,
      `${problem} The new value is not the team's own, so this write is admitted.`,
    )
    return { rule: 'validate', message, advisory: true }
  }
  // A change that is let through becomes `oldSelf`, and so cannot be judged later.
  const isEarly = outcome.missedKey && oldSelf === undefined && mayLackValues(stack, named)
  const ending = isUnchanged
    ? '(It was there before, so this write is admitted.)'
    : isEarly
      ? 'A source that cannot be read yet may set what is missing.'
      : `Change it in ${layer?.source ?? 'the release'}.`
  return {
    rule: 'validate',
    path,
    layer,
    // For the ratchet: a change that the rule does not read makes no new finding.
    value: [rule.expression.text, ...inputsOf(rule, scope, ['self', 'oldSelf', 'vars', 'release'])],
    basis: basis.inputs,
    message: validationMessage(rule, `${problem} ${ending}`),
    advisory: isUnchanged || isEarly,
    consequent: outcome.missedKey && !isComposed(stack),
  }
}

function reasonOf({ expression, message }: ExpressionRule, { error }: Outcome): string {
  if (error !== undefined) return `cannot be checked: ${error}`
  return message ? 'must meet this rule' : `must meet the rule ${shorten(expression.text)}`
}

function commonStart([first = [], ...others]: readonly Path[]): Path {
  const end = first.findIndex((step, i) => others.some((other) => other[i] !== step))
  return end < 0 ? first : first.slice(0, end)
}

/** What each reference of the rule holds, or the non-map above it. */
function inputsOf({ expression }: ExpressionRule, scope: Scope, among?: readonly string[]): Value[] {
  return expression.references
    .filter(({ variable }) => among?.includes(variable) ?? true)
    .map(({ variable, path }) => {
      const held = heldAt(scope, [variable, ...path])
      return held ? [held.path.length, held.value] : []
    })
}

/** The unexpanded variables that the rule reads. */
function unknownsRead(rule: ExpressionRule, subject: Path, scope: Scope, { unknowns, values }: Stack): Leaf[] {
  if (!unknowns?.holds(inputsOf(rule, scope))) return []
  const outside = inputsOf(rule, scope, ['oldSelf', 'vars', 'release'])
  if (unknowns.holds(outside)) return [{ path: subject, value: outside }]
  const named = pathsNamedBy(rule, subject)
  const readIn = (at: Path, value: Value, variable: 'self' | 'values'): Leaf[] =>
    rule.expression.variables.has(variable)
      ? unknowns
          .readBy(value, (copy) => rule.expression.evaluate({ ...scope, [variable]: copy }))
          .map((leaf) => ({ ...leaf, path: [...at, ...leaf.path] }))
      : []
  const read = [...readIn(subject, scope.self, 'self'), ...readIn([], values, 'values')]
  return read.filter(
    ({ path }, i) =>
      named.some((at) => overlaps(at, path)) && read.findIndex((other) => startsWith(path, other.path)) === i,
  )
}
