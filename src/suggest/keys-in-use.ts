// Sums up the paths that the releases of one chart set, as the entries of an `allowOnly`.
import { groupBy } from '../base/group-by.ts'
import { MAX_ENTRIES } from '../policy/schema/common.ts'
import { ANY_KEY, formatPath, type Pattern } from '../values/pattern.ts'
import type { Path } from '../values/tree.ts'
import { nameablePart } from './names.ts'

export interface KeyInUse {
  pattern: Pattern
  /** How many releases set it, or something under it. */
  releases: number
  /** A path that it covers. */
  example: Path
}

interface Use {
  release: number
  path: Path
}

/** With fewer different keys in a map, nothing tells the teams' own names from the chart's. */
const FEWEST_OWN_NAMES = 10

/** Sorted by path. It stays above `depth` if there would be more entries than a policy may have. */
export function keysInUse(pathsByRelease: readonly (readonly Path[])[], depth: number): KeyInUse[] {
  const uses = pathsByRelease
    .flatMap((paths, release) => paths.map((path) => ({ release, path: nameablePart(path.slice(0, depth)) })))
    .filter(({ path }) => path.length > 0)
  for (let limit = depth; ; limit--) {
    const keys = keysBelow([], uses, limit)
    if (keys.length <= MAX_ENTRIES || limit === 1)
      return keys.sort((a, b) => (formatPath(a.pattern) < formatPath(b.pattern) ? -1 : 1)).slice(0, MAX_ENTRIES)
  }
}

function keysBelow(pattern: Pattern, uses: readonly Use[], depth: number): KeyInUse[] {
  const at = pattern.length
  if (at === depth || uses.some(({ path }) => typeof path[at] !== 'string')) {
    const releases = new Set(uses.map(({ release }) => release)).size
    return [{ pattern, releases, example: uses[0]?.path.slice(0, at) ?? [] }]
  }
  if (at > 0 && areOwnNames(uses, at)) return keysBelow([...pattern, ANY_KEY], uses, depth)
  return [...groupBy(uses, ({ path }) => path[at] ?? '')].flatMap(([key, own]) =>
    keysBelow([...pattern, key], own, depth),
  )
}

/** True for a map such as `controllers`, whose keys differ from release to release. */
function areOwnNames(uses: readonly Use[], at: number): boolean {
  const keysIn = (some: readonly Use[]): number => new Set(some.map(({ path }) => path[at])).size
  const all = keysIn(uses)
  const byRelease = [...groupBy(uses, ({ release }) => release).values()]
  return all >= FEWEST_OWN_NAMES && byRelease.every((own) => keysIn(own) * 3 < all)
}
