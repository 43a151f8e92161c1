import type { Layer } from '../../adapters/model.ts'
import { covers, type Pattern } from '../../values/pattern.ts'
import type { Leaf, Path } from '../../values/tree.ts'
import { findInCharts } from '../conflicts.ts'
import { showPath } from '../findings.ts'
import { claimOf } from '../stack.ts'
import type { Check } from './check.ts'
import { notJudged } from './unknown.ts'

export function checkSecretOnly({ rules, required: { stack }, report }: Check): void {
  if (rules.secretOnly.length === 0) return
  const remedy =
    "Move it into a Secret that the release takes values from, or use the chart's setting for an existing Secret."
  for (const layer of stack.layers.filter(({ secret }) => !secret)) {
    const problem = (path: Path, verb: string): string =>
      `${showPath(stack, path)} may only come from a Secret, but ${layer.source} ${verb}. ${remedy}`
    const claim = claimOf(layer)
    if (claim && rules.secretOnly.some((pattern) => covers(pattern, claim) && !covers(pattern, claim.slice(0, -1))))
      report({ rule: 'secretOnly', path: claim, layer, message: problem(claim, 'is aimed at it') })
    for (const { path, value } of rules.secretOnly.flatMap((pattern) => scalarsAt(layer, pattern))) {
      // A variable that is the whole value may be empty.
      if (stack.unknowns?.mayBeTree(value)) report({ ...notJudged('secretOnly', stack, path, value), layer })
      else report({ rule: 'secretOnly', path, value, layer, message: problem(path, 'sets it in plain text') })
    }
  }
}

/** A map is left alone, since that is how charts take a reference to a Secret. */
function scalarsAt({ values }: Layer, pattern: Pattern): Leaf[] {
  return findInCharts(values, pattern).filter(({ value }) => typeof value !== 'object' && value !== '')
}
