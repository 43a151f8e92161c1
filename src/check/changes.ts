// What differs between two reviews of a tree.
import type { ReleaseName } from '../engine/model.ts'
import { formatPath } from '../values/pattern.ts'
import { childOf, type Path, type Step } from '../values/tree.ts'
import { isEqual, isMap, type Value } from '../values/value.ts'
import { findingsOf, identityOf, nameOf, type PlacedFinding } from './results.ts'
import type { ReviewedRelease } from './review-manifests.ts'

export interface Side {
  releases: readonly ReviewedRelease[]
  /** Names the part of the tree that a release is in, the same on both sides. */
  placeOf(release: ReviewedRelease): string
}

/** Either is absent where the thing is not there. */
export interface Pair<T> {
  old?: T | undefined
  new?: T | undefined
}

export interface Change extends ReleaseName {
  /** Tells apart the copies of a release that the tree defines more than once. */
  place?: string | undefined
  change: 'added' | 'removed' | 'changed'
  allowed: Pair<boolean>
  /** The chart with its version, such as `podinfo 6.7.1`. */
  installs: Pair<string>
  values: ({ path: string } & Pair<Value>)[]
  findings: { gone: PlacedFinding[]; new: PlacedFinding[] }
}

export function changesBetween(before: Side, after: Side): Change[] {
  const repeated = new Set([before, after].flatMap(repeatedNames))
  const pairs = new Map<string, Pair<ReviewedRelease> & { name: ReleaseName; place: string | undefined }>()
  for (const [key, side] of [
    ['new', after],
    ['old', before],
  ] as const) {
    for (const release of side.releases) {
      const place = repeated.has(nameOf(release.report)) ? side.placeOf(release) : undefined
      let id = `${nameOf(release.report)} ${place ?? ''}`
      while (pairs.get(id)?.[key]) id += '+'
      pairs.set(id, { name: identityOf(release.report), place, ...pairs.get(id), [key]: release })
    }
  }
  return [...pairs.values()].map(({ name, place, ...pair }) => ({ ...name, place, ...compare(pair) })).filter(matters)
}

function repeatedNames({ releases }: Side): string[] {
  const seen = new Set<string>()
  return releases.map(({ report }) => nameOf(report)).filter((name) => seen.has(name) || !seen.add(name))
}

function compare({ old, new: now }: Pair<ReviewedRelease>): Omit<Change, keyof ReleaseName> {
  const [was, is] = [old ? findingsOf(old) : [], now ? findingsOf(now) : []]
  const chartOf = (release?: ReviewedRelease): string | undefined =>
    release && [release.report.chart, release.report.chartVersion].filter(Boolean).join(' ')
  return {
    change: old && now ? 'changed' : now ? 'added' : 'removed',
    allowed: { old: old?.report.allowed, new: now?.report.allowed },
    installs: { old: chartOf(old), new: chartOf(now) },
    values: valueChanges(old?.report.values() ?? {}, now?.report.values() ?? {}, []),
    findings: { gone: without(was, is), new: without(is, was) },
  }
}

function matters({ change, allowed, installs, values, findings }: Change): boolean {
  const differs = allowed.old !== allowed.new || installs.old !== installs.new
  return change !== 'changed' || differs || values.length + findings.gone.length + findings.new.length > 0
}

/** Neither a moved line nor a generated ConfigMap's new name makes a finding new. */
function without(findings: PlacedFinding[], others: PlacedFinding[]): PlacedFinding[] {
  const keyOf = ({ rule, severity, policy, path, message }: PlacedFinding): string =>
    JSON.stringify([rule, severity, policy, path ?? message])
  const known = new Set(others.map(keyOf))
  return findings.filter((finding) => !known.has(keyOf(finding)))
}

function valueChanges(old: Value | undefined, now: Value | undefined, path: Path): Change['values'] {
  if (isEqual(old, now)) return []
  const steps = sharedSteps(old, now)
  if (steps.length === 0) return [{ path: formatPath(path), old, new: now }]
  return steps.flatMap((step) => valueChanges(childOf(old, step), childOf(now, step), [...path, step]))
}

/** None where the two are best shown whole. */
function sharedSteps(old: Value | undefined = {}, now: Value | undefined = {}): Step[] {
  if (isMap(old) && isMap(now)) return [...new Set([...Object.keys(old), ...Object.keys(now)])].sort()
  return Array.isArray(old) && Array.isArray(now) && old.length === now.length ? [...old.keys()] : []
}
