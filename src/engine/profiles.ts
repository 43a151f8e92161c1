// The choice of a profile, for a release as the engine sees it.
import type { Release } from '../adapters/model.ts'
import { choiceFor, type LearntSource, type ProfileChoice } from '../images/choice.ts'
import type { Mirror } from '../policy/model.ts'
import type { Context } from './model.ts'

export function profileOf(release: Release, mirrors: readonly Mirror[], context: Context): ProfileChoice {
  const { charts, chartVersion } = release.identity
  const learnt = mirrors.some(({ learn }) => learn) ? learntOf(release, context) : undefined
  const choice = choiceFor(context.policies, charts, chartVersion, learnt)
  return isUnnamed(release) && choice.learning !== 'learnt' ? { ...choice, inDoubt: true } : choice
}

/** True while the object that would name the chart is not there. */
export function isUnnamed({ chart }: Release): boolean {
  return chart.name === undefined && chart.repositories() === 'pending'
}

function learntOf(release: Release, { policies, learnt }: Context): LearntSource {
  const { chart } = release
  const given = learnt?.(release)
  const origin = given ? undefined : chart.origin()
  const related = origin === undefined ? [] : policies.learntFrom(origin)
  return {
    hasOwn: (name) => policies.hasOwnProfile(name),
    exact: given ?? related.find(({ digest }) => digest === origin),
    related,
    fetched: () => {
      const artifact = chart.artifact?.()
      return artifact?.type === 'artifact' ? artifact.digest : undefined
    },
  }
}
