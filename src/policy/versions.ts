// Helm's version ranges, as sets of intervals. npm's semver reads the operators, but its own comparisons leave
// prereleases out of every range, which would let one slip out of a policy.
import { LRUCache } from 'lru-cache'
import type { Comparator, SemVer } from 'semver'
import { semver } from '../base/libraries.ts'
import { ValuesError } from '../values/value.ts'

/** From `low`, up to but without `high`. */
interface Interval {
  low: SemVer
  high: SemVer
}

export interface VersionRange {
  /** False only when the version or range is known and shares no version with this range. */
  mayInclude(version: string | undefined): boolean
  /** True only when the version or range is known and lies wholly inside. */
  contains(version: string | undefined): boolean
}

const MAX_LENGTH = 256
const BUILD_METADATA = /[+_][0-9A-Za-z.-]+/g // An OCI tag writes its + as _.
const PRERELEASE = /[\dxX*]-[0-9A-Za-z]/
/** Helm reads these as any version, or as more versions than npm does. */
const READ_DIFFERENTLY = /~>?\s*0\.0\.0|[<>=^]\s*v?[*xX]|\^\s*0\.0\.\d|[*xX](?:\.\d|-\w)/
/** Beside a prerelease, Helm lets the prereleases of the next or the excluded version through these. */
const PARTIAL_BOUND = /(?:[<>]|!=)\s*v?\d+(?!\d|\.\d+\.\d)/
const ONE_VERSION = /^v?\d+(?:\.\d+){0,2}(?:[-+][\w.+-]+)?$/
const LOWEST = '0.0.0-0'
const HIGHEST = `${Number.MAX_SAFE_INTEGER}.0.0`

/** Keys are at most MAX_LENGTH long, so the count bounds the bytes. */
const releaseRanges = new LRUCache<string, Interval[]>({ max: 512 })

/** Reads a range from one of our kinds. Throws a ValuesError when it is not one, or when no version can meet it. */
export function parseVersionRange(text: string): VersionRange {
  const wide = intervalsOf(text, false)
  if (!wide) throw new ValuesError('is not a version range; write one such as 1.2.x, ^1.2.0 or ">=1.2.0, <2.0.0"')
  if (wide.length === 0) throw new ValuesError('no version can meet this range; write || between alternatives')
  const outside = complement(intervalsOf(text, true) ?? [])
  return {
    mayInclude(version) {
      const given = releaseIntervals(version)
      if (given.length === 0) return true
      // 1.2.0-rc.1 sorts before 1.2.0, but a rule for 1.2.0 and later is meant for it too.
      return hasInstallable(intersect(wide, [...given, ...given.map(firstFinal)]), version)
    },
    contains(version) {
      const given = releaseIntervals(version)
      return given.length > 0 && !hasInstallable(intersect(given, outside), version)
    },
  }
}

/**
 * The version that Helm installs for `wanted`: the one that is spelt the same, or else the highest in the range. Throws a
 * ValuesError when it takes a range and `wanted` is none.
 */
export function pickVersion(wanted: string, versions: readonly string[]): string | undefined {
  if (versions.includes(wanted)) return wanted
  const alternatives = wanted.length > MAX_LENGTH ? [''] : wanted.split('||')
  const ranges = alternatives.map((text) => {
    const intervals = intervalsOf(text.replace(/(?<=[*xX])-0\b/g, ''), false)
    if (!intervals) throw new ValuesError('is not a version range that valuesguard can resolve')
    return { intervals, prereleases: namesPrerelease(text) }
  })
  let best: { text: string; version: SemVer } | undefined
  for (const text of versions) {
    const version = ONE_VERSION.test(text) ? intervalsOf(text, false)?.[0]?.low : undefined
    if (!version || (best && !isBefore(best.version, version))) continue
    const fits = ranges
      .filter(({ prereleases }) => prereleases || version.prerelease.length === 0)
      .some(({ intervals }) => intervals.some(({ low, high }) => !isBefore(version, low) && isBefore(version, high)))
    if (fits) best = { text, version }
  }
  return best?.text
}

/** Where a version or a range starts. Undefined for anything else, such as a Git branch. */
export function lowestVersion(text: string | undefined): SemVer | undefined {
  return releaseIntervals(text)[0]?.low
}

export function isExactVersion(text: string | undefined): boolean {
  const [first, second] = releaseIntervals(text)
  return first !== undefined && !second && !isBefore(next(first.low), first.high)
}

/** Empty when unknown: absent, or something else than a version, such as a Git branch. */
function releaseIntervals(text: string | undefined): Interval[] {
  if (text === undefined || text.length > MAX_LENGTH) return []
  if (namesPrerelease(text) && PARTIAL_BOUND.test(text)) return []
  let intervals = releaseRanges.get(text)
  if (!intervals) releaseRanges.set(text, (intervals = intervalsOf(text, false) ?? []))
  return intervals
}

function namesPrerelease(range: string): boolean {
  return PRERELEASE.test(range.replace(BUILD_METADATA, ''))
}

/** Helm picks a prerelease only for a range that names one. */
function hasInstallable(intervals: readonly Interval[], range = ''): boolean {
  if (namesPrerelease(range)) return intervals.length > 0
  return intervals.some((interval) => isBefore(firstFinal(interval).low, interval.high))
}

function firstFinal({ low }: Interval): Interval {
  const final = version(`${low.major}.${low.minor}.${low.patch}`)
  return { low: final, high: next(final) }
}

/** With `narrow`, `<2.0.0` stops short of 2.0.0's prereleases, unless the range names a prerelease. */
function intervalsOf(text: string, narrow: boolean): Interval[] | undefined {
  if (text.length > MAX_LENGTH) return undefined
  try {
    return union(text.split('||').flatMap((alternative) => alternativeOf(alternative, narrow)))
  } catch {
    return undefined
  }
}

function alternativeOf(text: string, narrow: boolean): Interval[] {
  const plain = text
    .replace(BUILD_METADATA, '')
    .replace(/(?<![-\w.])v?([\d.]+)/gi, (_all, core: string) => core.replace(/\b0+(?=\d)/g, ''))
    .replaceAll(',', ' ')
    .replaceAll('=>', '>=')
    .replaceAll('=<', '<=')
  if (plain.trim() === '' || READ_DIFFERENTLY.test(plain)) throw new TypeError('Not a plain range')
  const excluded: Interval[] = []
  const rest = plain.replace(/!=\s*(\S+)/g, (_all, range: string) => {
    excluded.push(...npmIntervals(range, false))
    return ''
  })
  return intersect(npmIntervals(rest, narrow && !namesPrerelease(plain)), complement(union(excluded)))
}

function npmIntervals(text: string, narrow: boolean): Interval[] {
  const [comparators = []] = new (semver().Range)(text).set
  return comparators.reduce(
    (met, comparator) => intersect(met, [intervalOf(comparator, narrow)]),
    [{ low: version(LOWEST), high: version(HIGHEST) }],
  )
}

function intervalOf({ operator, semver: bound, value }: Comparator, narrow: boolean): Interval {
  const all = { low: version(LOWEST), high: version(HIGHEST) }
  if (value === '') return all
  if (operator === '>=') return { ...all, low: bound }
  if (operator === '>') return { ...all, low: next(bound) }
  if (operator === '<=') return { ...all, high: next(bound) }
  if (operator !== '<') return { low: bound, high: next(bound) }
  return { ...all, high: narrow && bound.prerelease.length === 0 ? version(`${bound.version}-0`) : bound }
}

function version(text: string): SemVer {
  return new (semver().SemVer)(text)
}

function next({ major, minor, patch, prerelease, version: text }: SemVer): SemVer {
  return version(prerelease.length > 0 ? `${text}.0` : `${major}.${minor}.${patch + 1}-0`)
}

const isBefore = (a: SemVer, b: SemVer): boolean => a.compare(b) < 0
const hasVersions = ({ low, high }: Interval): boolean => isBefore(low, high)

function intersect(these: readonly Interval[], those: readonly Interval[]): Interval[] {
  return these
    .flatMap((a) =>
      those.map((b) => ({
        low: isBefore(a.low, b.low) ? b.low : a.low,
        high: isBefore(a.high, b.high) ? a.high : b.high,
      })),
    )
    .filter(hasVersions)
}

/** Sorted, with no two that touch. */
function union(intervals: readonly Interval[]): Interval[] {
  const joined: Interval[] = []
  for (const interval of intervals.toSorted((a, b) => a.low.compare(b.low))) {
    const last = joined.at(-1)
    if (!last || isBefore(last.high, interval.low)) joined.push({ ...interval })
    else if (isBefore(last.high, interval.high)) last.high = interval.high
  }
  return joined
}

/** The gaps in a union. */
function complement(intervals: readonly Interval[]): Interval[] {
  return [...intervals.map(({ low }) => low), version(HIGHEST)]
    .map((high, i) => ({ low: intervals[i - 1]?.high ?? version(LOWEST), high }))
    .filter(hasVersions)
}
