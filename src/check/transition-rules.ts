// Rules that compare a release with its stored self, of which `check` knows nothing without `--base`.
import type { Policy } from '../policy/model.ts'
import { positionOf } from '../repo/positions.ts'
import { textAt } from '../values/fields.ts'
import type { ReviewedPaths } from './review-paths.ts'

/** Names each policy once, and only if it applies to a release. */
export function noteTransitionRules({ releases, policies, policyFiles, diagnostics }: ReviewedPaths): void {
  const applied = new Set(releases.flatMap(({ report }) => report.matched.policies))
  for (const policy of policies.policies.filter(({ name }) => applied.has(name))) {
    const rules = transitionRulesOf(policy)
    if (rules.length === 0) continue
    const document = policyFiles.documents.find(
      ({ value }) => value.kind === 'ValuesPolicy' && textAt(value, 'metadata', 'name') === policy.name,
    )
    const message = `the ${rules.join(' and ')} rules of ${policy.name} are not judged without --base`
    diagnostics.skip('base', message, document && positionOf(document, ['metadata', 'name']))
  }
}

function transitionRulesOf(policy: Policy): string[] {
  const { immutable, validate } = policy.rules(new Map()).values
  const usesOldSelf = validate.some((rule) => 'expression' in rule && rule.expression.variables.has('oldSelf'))
  return [...(immutable.length > 0 ? ['immutable'] : []), ...(usesOldSelf ? ['oldSelf'] : [])]
}
