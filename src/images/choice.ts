// Which profile a release gets: the user's own, then a learnt one, then a bundled one.
import type { Profile } from '../policy/kinds.ts'
import { isExactVersion, lowestVersion } from '../policy/versions.ts'
import { prepare, type ReadyProfile } from './profile.ts'

export interface ProfileSource {
  /** The user's own profiles of a chart or, when there are none, the bundled ones. */
  profilesFor(chart: string, learns?: boolean): readonly Profile[]
}

/** What can be known of a release's chart under a mirror with `learn`. */
export interface LearntSource {
  /** The user has a profile of this name, which beats what is learnt. */
  hasOwn: (chart: string) => boolean
  /** Learnt from the very archive that the release installs. */
  exact?: Profile
  /** Learnt from the same repository, in any version. */
  related: readonly Profile[]
  /** The digest of the archive that the release's controller has fetched. */
  fetched: () => string | undefined
}

export interface ProfileChoice {
  profile?: ReadyProfile
  /** Present under `learn`. */
  learning?: 'learnt' | 'own' | 'wanted'
  /** The profile may not be that of the chart that is installed, so it withdraws nothing that we wrote. */
  inDoubt: boolean
}

export function choiceFor(
  source: ProfileSource,
  charts: readonly string[],
  version: string | undefined,
  learnt?: LearntSource,
): ProfileChoice {
  const own = learnt && charts.find(learnt.hasOwn)
  if (learnt && own === undefined) {
    const fitting = learnt.exact ? prepare(learnt.exact) : learntFor(learnt, version)
    if (fitting) return { profile: fitting, learning: 'learnt', inDoubt: false }
    const other = nearest(learnt.related.map(prepare), version)
    if (other) return { profile: other, learning: 'wanted', inDoubt: true }
  }
  const candidates = candidatesFor(source, own === undefined ? charts : [own], learnt !== undefined)
  const profile = bestOf(candidates, version)
  if (learnt && own === undefined) return { profile, learning: 'wanted', inDoubt: !profile?.isVerifiedOn(version) }
  // With no version to go by, each of several profiles may be the one.
  const isGuess = candidates.length > 1 && !lowestVersion(version)
  return { profile, learning: learnt && 'own', inDoubt: !profile || isGuess }
}

export function chooseProfile(
  source: ProfileSource,
  charts: readonly string[],
  version: string | undefined,
  learns = false,
): ReadyProfile | undefined {
  return bestOf(candidatesFor(source, charts, learns), version)
}

function candidatesFor(source: ProfileSource, charts: readonly string[], learns: boolean): ReadyProfile[] {
  for (const chart of charts) {
    const profiles = source.profilesFor(chart, learns)
    if (profiles.length > 0) return profiles.map(prepare)
  }
  return []
}

/** A range installs its newest version. A profile that does not fit at all is still better than none. */
function bestOf(candidates: readonly ReadyProfile[], version: string | undefined): ReadyProfile | undefined {
  if (candidates.length < 2) return candidates[0]
  const isDated = candidates.every(({ source }) => source.verifiedOn)
  const general = candidates.filter(({ source }) => !source.learnOnly)
  const usual = isDated && general.length > 0 ? general : candidates
  // A distribution may build a chart under the same name, in versions that may differ from the chart's own only after the +.
  const named = candidates.find(({ source }) => source.verifiedOn?.includes(version ?? ''))
  if (named) return named
  // A split by version must not change what is written for a release whose version is unknown.
  const unsplit = usual.find(({ source }) => source.name === source.chart)
  if (unsplit && isDated && !lowestVersion(version)) return unsplit
  const profiles = isDated ? newestFirst(usual) : usual
  return (
    profiles.find((one) => one.isVerifiedOn(version) || one.learnedFrom?.contains(version)) ??
    profiles.find(({ versions }) => versions?.contains(version)) ??
    profiles.find(({ versions }) => versions?.mayInclude(version) ?? true) ??
    (isDated ? nearest(profiles, version) : profiles.at(-1))
  )
}

function learntFor({ related, fetched }: LearntSource, version: string | undefined): ReadyProfile | undefined {
  const isExact = isExactVersion(version)
  const fitting = newestFirst(related.map(prepare)).filter((one) =>
    isExact ? one.isVerifiedOn(version) || one.learnedFrom?.contains(version) : one.learnedFrom?.mayInclude(version),
  )
  if (fitting.length < 2) return fitting[0]
  const digest = fetched()
  return (
    fitting.find(({ source }) => source.digest === digest) ??
    fitting.find(({ source }) => source.learnedFrom === version) ??
    fitting[0]
  )
}

/** The newest that is not newer than the version or, if all are, the oldest. */
function nearest(profiles: readonly ReadyProfile[], version: string | undefined): ReadyProfile | undefined {
  if (profiles.length < 2) return profiles[0]
  const wanted = lowestVersion(version)
  const sorted = newestFirst(profiles)
  return sorted.find(({ oldest }) => !wanted || !oldest || oldest.compare(wanted) <= 0) ?? sorted.at(-1)
}

function newestFirst(profiles: readonly ReadyProfile[]): ReadyProfile[] {
  return profiles.toSorted((a, b) => (a.newest && b.newest?.compare(a.newest)) ?? 0)
}
