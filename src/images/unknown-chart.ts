// What to say of a chart that has no profile, or none that is known to fit its version.
import type { ProfileChoice } from './choice.ts'
import type { Concern } from './named-image.ts'

const NOT_YET = 'Its RegistryMirror has learn, so the controller learns it; offline, pass --charts.'
const REMEDY = 'Set learn: true on the RegistryMirror, or add a ChartProfile.'

export function unknownChart(
  { profile, learning }: ProfileChoice,
  chart: string,
  version: string | undefined,
): Concern[] {
  if (learning === 'learnt') return []
  const advice = learning === 'wanted' ? NOT_YET : REMEDY
  if (!profile) {
    const message = `The chart ${chart} has no profile, so the images that only the chart names stay outside the mirror. ${advice}`
    return [{ kind: 'noProfile', chart, message, inputs: [] }]
  }
  const { name, versions, digest } = profile.source
  const about = (message: string): Concern[] => [
    { kind: 'version', chart: `${chart} ${version ?? ''}`, message, inputs: [] },
  ]
  if (digest !== undefined) {
    return about(
      `Version ${version ?? ''} of the chart ${chart} is not learnt yet, so some of its images may stay outside the mirror. ${advice}`,
    )
  }
  const remedy =
    learning === 'own' ? 'Run valuesguard profile for this version, or delete it so that learn applies.' : advice
  if (profile.versions && !profile.versions.mayInclude(version)) {
    return about(
      `ChartProfile/${name} is for chart versions ${versions ?? ''}, not ${version ?? ''}, so images may be missed or misnamed. ${remedy}`,
    )
  }
  if (profile.mayBeVerifiedOn(version)) return []
  return about(
    `ChartProfile/${name} was not verified on version ${version ?? ''}, so images may be missed or misnamed. ${remedy}`,
  )
}
