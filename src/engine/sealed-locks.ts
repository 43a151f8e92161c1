// A value that a policy writes is never a finding, so a weaker policy could write what a sealed one locks.
import { sealRank } from '../policy/seal.ts'
import { covers, findAll, type Pattern } from '../values/pattern.ts'
import { withValue, type Path } from '../values/tree.ts'
import type { Binding } from './governance.ts'
import type { Demand } from './priority.ts'
import type { Stack } from './stack.ts'

/** Tells the demands that touch a path which a policy with a stronger seal locks. */
export function lockedBySeal(stack: Stack, bindings: readonly Binding[]): (demand: Demand) => boolean {
  const sealed = bindings.filter(({ policy }) => policy.seal && policy.action !== 'Audit')
  return (demand) =>
    sealed.some(
      (binding) =>
        sealRank(binding.policy) > sealRank(demand.binding.policy) &&
        stack.rulesOf(binding)?.lock.some((lock) => touches(demand, lock)),
    )
}

function touches({ rule, path, value }: Demand, lock: Pattern): boolean {
  const written = rule === 'ensure' ? [value] : value
  const replacesParent = (own: Path): boolean =>
    typeof lock[own.length] === 'string' && own.every((step, i) => step === lock[i])
  const holdsInList = (own: Path): boolean =>
    Array.isArray(written) && findAll(withValue({}, own.map(String), written), lock).length > 0
  const hits = (own: Path): boolean => covers(lock, own) || replacesParent(own) || holdsInList(own)
  const nested = lock[0] === 'global' ? path.indexOf('global', 1) : -1
  return hits(path) || (nested > 0 && hits(path.slice(nested)))
}
