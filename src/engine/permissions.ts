// What the policies let a release's team set.
import type { RuleSet } from '../policy/model.ts'
import { readable } from '../policy/variables.ts'
import { covers, formatPath, isConcrete, type Pattern } from '../values/pattern.ts'
import type { Binding, Governance } from './governance.ts'
import type { Permission } from './model.ts'

export function permissionsOf({ bindings }: Governance): Permission[] {
  return bindings.flatMap((binding) => {
    const { policy, rules, excepted } = binding
    const bound = (pattern: Pattern): boolean => !isExcepted(binding, pattern)
    const [values, object] = [rules.values, rules.object]
    const paths = (pick: (set: RuleSet) => readonly Pattern[]): Pattern[] =>
      [...pick(values), ...(object ? pick(object).map((path) => ['spec', ...path]) : [])].filter(bound)
    const written = (verb: 'defaults' | 'enforce'): Pattern[] =>
      paths((set) => [
        ...set[verb].map(({ path }) => path),
        ...set.each.flatMap((each) => each[verb].map(({ path }) => [...each.path, ...path])),
      ])
    const entry = (may: Permission['may'], rule: Permission['rule'], patterns: readonly Pattern[]): Permission => ({
      may,
      rule,
      policy: policy.name,
      action: policy.action,
      paths: [...new Set(patterns.map((pattern) => readable(formatPath(pattern)) || '**'))],
    })
    const listed = [
      entry('yes', 'defaults', written('defaults')),
      entry('yes', 'exception', excepted),
      entry(
        'limited',
        'validate',
        paths((set) => set.validate.map(({ path }) => path)),
      ),
      entry(
        'limited',
        'ensure',
        paths((set) => set.ensure.map(({ path }) => path)),
      ),
      entry(
        'limited',
        'immutable',
        paths((set) => set.immutable),
      ),
      entry(
        'limited',
        'secretOnly',
        paths((set) => set.secretOnly),
      ),
      entry(
        'no',
        'lock',
        paths((set) => set.lock),
      ),
      entry('no', 'enforce', written('enforce')),
    ].filter((one) => one.paths.length > 0)
    // An empty allowOnly allows nothing, which is worth saying.
    return values.allowOnly ? [entry('only', 'allowOnly', [...values.allowOnly, ...excepted]), ...listed] : listed
  })
}

function isExcepted({ excepted }: Binding, pattern: Pattern): boolean {
  return excepted.some((freed) =>
    isConcrete(pattern) ? covers(freed, pattern) : freed.every((step, i) => step === pattern[i]),
  )
}
