// What is worth saying of one policy or exception in the light of the other policies.
import { shorten } from '../base/text.ts'
import { listAt, textAt } from '../values/fields.ts'
import { PathIndex } from '../values/path-index.ts'
import { formatPath } from '../values/pattern.ts'
import { getAt, leavesOf, type Leaf } from '../values/tree.ts'
import { isEqual, isMap, type Value, type ValueMap } from '../values/value.ts'
import type { Policy } from './model.ts'
import type { Parsed } from './parse.ts'
import { strongestFirst, type PolicySet } from './policy-set.ts'
import { isProtected } from './protect.ts'
import { SUBJECTS } from './selector.ts'

const MAX_RIVALS = 3

/** Why an exception for this policy does nothing, if the policy is sealed. */
export function sealedAgainst(policy: string, { policies }: PolicySet): string | undefined {
  if (!policies.some(({ name, seal }) => name === policy && seal)) return undefined
  return `ValuesPolicy ${policy} is sealed and takes no exceptions, so this one has no effect.`
}

export function rivalWarnings(written: Parsed, set: PolicySet): string[] {
  if (!written.ok) return []
  if (written.kind === 'ValuesException') return [sealedAgainst(written.resource.policy, set) ?? []].flat()
  return written.kind === 'ValuesPolicy' ? outranked(written.resource, written.object, set) : []
}

/** The protected policies whose enforced values would give way, whether or not a release has them yet. */
function outranked(policy: Policy, object: ValueMap, { policies, sources }: PolicySet): string[] {
  if (policy.action === 'Audit') return []
  const enforced = new PathIndex<Leaf>()
  for (const leaf of enforcedBy(object)) enforced.set(leaf.path, leaf)
  const weaker = new Set(
    policies.filter((other) => other.action !== 'Audit' && strongestFirst(policy, other) < 0).map(({ name }) => name),
  )
  weaker.delete(policy.name)
  return sources.objects
    .flatMap((other) => {
      const name = textAt(other, 'metadata', 'name') ?? ''
      if (other.kind !== 'ValuesPolicy' || !weaker.has(name) || !isProtected(other) || !mayMeet(object, other))
        return []
      const lost = enforcedBy(other).find((leaf) => {
        const rival = enforced.overlapping(leaf.path)
        return rival && !(rival.path.length === leaf.path.length && isEqual(rival.value, leaf.value))
      })
      if (!lost) return []
      const path = shorten(formatPath(lost.path.slice(lost.path[0] === 'values' ? 1 : 0)))
      return `This outranks the protected ValuesPolicy ${name} at ${path}, in every release that both match.`
    })
    .slice(0, MAX_RIVALS)
}

function enforcedBy(object: ValueMap): Leaf[] {
  const trees = { values: getAt(object, ['spec', 'enforce']), spec: getAt(object, ['spec', 'object', 'enforce']) }
  return Object.entries(trees).flatMap(([root, tree]) =>
    isMap(tree) && Object.keys(tree).length > 0 ? leavesOf(tree, [root]) : [],
  )
}

/** False when the two policies' selectors list different names outright. */
function mayMeet(a: ValueMap, b: ValueMap): boolean {
  const selectorsOf = (object: ValueMap): readonly Value[] => {
    const match = listAt(object, 'spec', 'match')
    return match.length > 0 ? match : [{}]
  }
  const isOpen = (names: readonly Value[]): boolean =>
    names.length === 0 || names.some((name) => typeof name === 'string' && /[*?]/.test(name))
  const meet = (one: Value, other: Value): boolean =>
    Object.keys(SUBJECTS).every((list) => {
      const [ours, theirs] = [listAt(one, list), listAt(other, list)]
      return isOpen(ours) || isOpen(theirs) || ours.some((name) => theirs.includes(name))
    })
  return selectorsOf(a).some((one) => selectorsOf(b).some((other) => meet(one, other)))
}
