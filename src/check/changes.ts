// What differs between two reviews of a tree.
import { existsSync, realpathSync } from 'node:fs'
import { sep } from 'node:path'
import type { ReleaseName } from '../engine/index.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { STDIN, stdinAmong } from '../io/read-file.ts'
import type { LiveCluster } from '../live/live-cluster.ts'
import { readPolicyFiles } from '../repo/policies.ts'
import { formatPath } from '../values/pattern.ts'
import { childOf, type Path, type Step } from '../values/tree.ts'
import { isEqual, isMap, type Value } from '../values/value.ts'
import { withShelf } from './charts/chart-shelf.ts'
import type { InputOptions } from './input-options.ts'
import { noteUnread, wantsCluster, withCluster } from './policy-source.ts'
import { findingsOf, identityOf, nameOf, type PlacedFinding, type Results } from './results.ts'
import type { ReviewedRelease } from './review-manifests.ts'
import { reviewPaths, type ReviewedPaths } from './review-paths.ts'

export interface DiffOptions extends InputOptions {
  oldPolicies?: string[]
  oldRepo?: string[]
}

interface Side {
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
  /** Present when the verdict of a side is unknown. `allowed` is false for that side. */
  unknown?: Pair<boolean>
  /** The chart with its version, such as `podinfo 6.7.1`. */
  installs: Pair<string>
  values: ({ path: string } & Pair<Value>)[]
  findings: { gone: PlacedFinding[]; new: PlacedFinding[] }
}

export interface Diff {
  /** The new side's, with the faults in the input of both. */
  results: Results
  /** Absent when a file cannot be read, whose releases would show as added or removed. */
  changes: Change[] | undefined
}

/** Compares two trees or, under two sets of policies, one tree or the releases in a cluster. */
export async function diffPaths(paths: readonly string[], options: DiffOptions): Promise<Diff> {
  if (paths[0] === STDIN && paths.at(-1) === STDIN)
    throw new InputError('standard input can be only one of the two trees')
  const diagnostics = new Diagnostics()
  const run = (cluster?: LiveCluster): Promise<Diff> => diffSides(paths, options, diagnostics, cluster)
  return wantsCluster(options) ? withCluster(options, diagnostics, run) : run()
}

async function diffSides(
  paths: readonly string[],
  options: DiffOptions,
  diagnostics: Diagnostics,
  cluster: LiveCluster | undefined,
): Promise<Diff> {
  const [oldPath, newPath = oldPath] = paths
  const { policies, repo, oldRepo = repo } = options
  // With one tree or none, it is the policies that change, and the cluster has the old ones.
  const oldOptions = { ...options, policies: options.oldPolicies ?? (paths.length > 1 ? policies : []), repo: oldRepo }
  const listed =
    cluster && oldPath === undefined
      ? await (await import('../live/stored-releases.ts')).listStoredReleases(cluster, options.namespace)
      : undefined
  const { before, after } = await withShelf(options, diagnostics, async (shelf) => {
    const common = { shelf, cluster, stored: listed?.manifests, live: listed && ('readmitted' as const) }
    const old = await reviewPaths(paths.slice(0, 1), oldOptions, { ...common, needsRelease: false })
    const kept = cluster ? readPolicyFiles(policies ?? [], await stdinAmong(policies)).parsed : []
    const deleted = cluster
      ? old.policyFiles.parsed.filter((one) => !kept.some((it) => it.kind === one.kind && it.name === one.name))
      : []
    const needsRelease = old.releases.length === 0
    return {
      before: old,
      after: await reviewPaths(paths.slice(-1), options, { ...common, diagnostics, needsRelease, deleted }),
    }
  })
  const { releases } = after
  // What the old side does not show would pass for a change.
  for (const { skipped, reason, position } of before.diagnostics.all)
    if (skipped === 'chart') diagnostics.skip(skipped, reason, position)
  for (const { reason, position, skipped } of before.diagnostics.errors)
    diagnostics.error(reason, position, skipped === 'unreadable' ? skipped : undefined)
  if (before.releases.length === 0) diagnostics.warn('no release found', { file: oldPath ?? 'cluster' })
  const isReadable = diagnostics.errors.every(({ skipped, position }) => skipped === 'unreadable' && !position)
  const changes = isReadable ? changesBetween(sideOf(before, oldPath), sideOf(after, newPath)) : undefined
  if (cluster) noteUnread([...before.releases, ...releases], cluster, diagnostics, listed?.complete)
  return { results: { releases, diagnostics: diagnostics.all }, changes }
}

function sideOf({ releases }: ReviewedPaths, path: string | undefined): Side {
  const depth = path !== undefined && existsSync(path) ? realpathSync(path).split(sep).length : 1
  return { releases, placeOf: ({ manifest }) => manifest.scope.slice(depth).join('/') }
}

function changesBetween(before: Side, after: Side): Change[] {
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
    ...([old, now].some((one) => one?.unknown) && { unknown: { old: old?.unknown, new: now?.unknown } }),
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
