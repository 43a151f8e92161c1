// Adds what ApplicationSets and ResourceSets generate to the inputs, and names what could not be worked out.
import { releaseResourceOf } from '../../adapters/registry.ts'
import { Diagnostics } from '../../io/diagnostics.ts'
import { InputError, type Position } from '../../io/input-error.ts'
import { refOf } from '../../kube/object.ts'
import { limitProblem } from '../../values/limits.ts'
import { noteHiddenValues } from '../hidden-values.ts'
import type { Manifest } from '../manifests.ts'
import type { LoadOptions } from '../units.ts'
import { expandApplicationSet } from './application-set.ts'
import { Budget, OverBudget } from './budget.ts'
import { nameOfSet, type Generated } from './generated.ts'
import type { Expansion } from './parameter-sets.ts'
import { expandResourceSet } from './resource-set.ts'

/** The objects that each set generates. A set among those is not expanded in turn. */
export function expandSets(sets: readonly Manifest[], options: LoadOptions): Map<Manifest, Manifest[]> {
  const expansion: Expansion = { ...options, budget: new Budget(), checkouts: new Map() }
  return new Map(sets.map((set) => [set, expand(set, expansion)]))
}

function expand(set: Manifest, expansion: Expansion): Manifest[] {
  const { diagnostics } = expansion
  try {
    const { manifests, gaps, position = set.locate() } = asFarAsPossible(set, expansion)
    const problem = manifests.map(({ object }) => limitProblem(object)).find(Boolean)
    if (problem) throw new InputError(problem.message)
    const [gap] = gaps
    const what = gap === undefined ? undefined : unjudgedIn(set)
    const exact = manifests.filter((one) => !one.partial && releaseResourceOf(refOf(one.object))).length
    const besides = exact > 0 ? `, but for ${exact}` : ''
    if (what) diagnostics.skip('generator', `${what}${besides}, since ${gap ?? ''}`, position)
    return manifests
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    diagnostics.error(`${nameOfSet(set)} is not expanded: ${error.reason}`, error.position ?? set.locate(), 'generator')
    return []
  }
}

/** Of a set that its controller could not expand either, what the template spells out is left to judge. */
function asFarAsPossible(set: Manifest, expansion: Expansion): Generated & { position?: Position | undefined } {
  const expandKind = set.object.kind === 'ApplicationSet' ? expandApplicationSet : expandResourceSet
  try {
    return expandKind(set, expansion)
  } catch (error) {
    if (!(error instanceof InputError) || error instanceof OverBudget) throw error
    const gap = `it has a fault: ${error.reason}`
    return { ...expandKind(set, expansion, { values: {}, gap }), gaps: [gap], position: error.position }
  }
}

/** Nothing for a ResourceSet that cannot lead to Helm. */
function unjudgedIn(set: Manifest): string | undefined {
  const notes = new Diagnostics()
  noteHiddenValues(set.object, () => set.locate(), notes)
  const hidesKind = /\bkind\W{1,5}<</.test(JSON.stringify(set.object.spec))
  return notes.all[0]?.reason ?? (hidesKind ? `not judged: the objects inside ${nameOfSet(set)}` : undefined)
}
