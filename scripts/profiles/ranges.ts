// Shares out a chart's versions among its profiles, from the versions on which each was verified.
import { Range, SemVer } from 'semver'
import type { ChartProfileSpec } from '../../src/policy/kinds.ts'

type Evidence = Pick<ChartProfileSpec, 'versions' | 'learnedFrom' | 'verifiedOn'>

/** Loosely, since RKE2 writes 1.47.003. */
function parse(version: string): SemVer {
  return new SemVer(version, { loose: true })
}

export function compareVersions(a: string, b: string): number {
  return parse(a).compare(parse(b))
}

/**
 * A range for each profile. Several leave no version out, or a future one could get the oldest profile. The versions
 * between two that were tried go to the first profile, which served them before any split, or else to the older one.
 */
export function rangesOf(profiles: readonly Evidence[]): (string | undefined)[] {
  const tried = profiles
    .flatMap(({ learnedFrom, verifiedOn = [] }, owner) =>
      [...verifiedOn, ...(learnedFrom === undefined ? [] : [learnedFrom])].map((text) => ({ owner, at: parse(text) })),
    )
    .sort((a, b) => a.at.compare(b.at))
  if (profiles.length === 1) return [widened(profiles[0]?.versions, tried[0]?.at, tried.at(-1)?.at)]

  const runs = tried.flatMap(({ owner, at }, i) => {
    const before = tried[i - 1]
    if (before?.owner === owner) return []
    return [{ owner, from: before && boundary(before.at, at, owner === 0) }]
  })
  const ranges = runs.map(({ owner, from }, i) => {
    const until = runs[i + 1]?.from
    return { owner, text: [from && `>=${from}`, until && `<${until}`].filter(Boolean).join(' ') }
  })
  return profiles.map((_, index) => ranges.flatMap(({ owner, text }) => (owner === index ? [text] : [])).join(' || '))
}

/** Later patches of the older minor version stay with it. */
function boundary(older: SemVer, newer: SemVer, favourNewer: boolean): string {
  if (older.major === newer.major && older.minor === newer.minor) {
    const isPlain = older.prerelease.length + newer.prerelease.length === 0
    return favourNewer && isPlain ? `${older.major}.${older.minor}.${older.patch + 1}` : newer.version
  }
  return favourNewer ? startOf(older.major, older.minor + 1, newer) : startOf(newer.major, newer.minor, newer)
}

/** Some charts publish nothing but prereleases, such as v3.30.0-build2025050900, which sorts before 3.30.0. */
function startOf(major: number, minor: number, like: SemVer): string {
  return `${major}.${minor}.0${like.prerelease.length > 0 ? '-0' : ''}`
}

/** From the oldest version tried, to where the newest one's chart may rename its keys. */
function widened(stated: string | undefined, oldest?: SemVer, newest?: SemVer): string | undefined {
  if (!oldest || !newest) return stated
  const covers = new Range(stated ?? '<0.0.0-0', { loose: true })
  if (covers.test(oldest) && covers.test(newest)) return stated
  const end = newest.major > 0 ? startOf(newest.major + 1, 0, newest) : startOf(0, newest.minor + 1, newest)
  return `>=${startOf(oldest.major, oldest.minor, oldest)} <${end}`
}
