// A ChartProfile with its paths parsed and its entries joined up.
import { LRUCache } from 'lru-cache'
import type { SemVer } from 'semver'
import { groupBy } from '../base/group-by.ts'
import type { ChartProfileSpec, Profile } from '../policy/kinds.ts'
import { lowestVersion, parseVersionRange, type VersionRange } from '../policy/versions.ts'
import { isConcrete, parsePattern, type Pattern } from '../values/pattern.ts'
import { startsWith, type Path } from '../values/tree.ts'
import { pathKey } from './named-image.ts'
import { hasHost } from './reference.ts'

export type ImageSpec = NonNullable<ChartProfileSpec['images']>[number]
export type PullSecretSpec = NonNullable<ChartProfileSpec['pullSecrets']>

export interface Part {
  /** Strongest first; the last holds the default. Empty when the template spells the part out. */
  paths: readonly Path[]
  default: string | undefined
  wholeWithHost?: boolean
}

export interface ProfileImage {
  spec: ImageSpec
  /** Present when the entry stands for every value that matches; `head.paths` is then empty. */
  wildcard?: Pattern
  head: Part
  rest: readonly Part[]
  prefixedBy: readonly Path[]
  replacedBy: readonly Path[]
}

export interface ReadyProfile {
  source: Profile
  versions?: VersionRange
  learnedFrom?: VersionRange
  /** The lowest and highest versions that it is known to describe. Another profile may have some in between. */
  oldest: SemVer | undefined
  newest: SemVer | undefined
  /** True only for an exact version among `verifiedOn`. */
  isVerifiedOn(version: string | undefined): boolean
  /** False only when there is a `verifiedOn`, and the version or range is known and shares nothing with it. */
  mayBeVerifiedOn(version: string | undefined): boolean
  entries: readonly ProfileImage[]
  /** The values that can hold the start of a name, by `pathKey`, once for each entry that has them. */
  keys: ReadonlyMap<string, readonly Path[]>
  switches: readonly Path[]
  pullSecrets: readonly { path: Path; shape: PullSecretSpec['shape'] }[]
}

const MAX_VERSION_LENGTH = 300

const ready = new WeakMap<Profile, ReadyProfile>()

export function prepare(source: Profile): ReadyProfile {
  let profile = ready.get(source)
  if (!profile) {
    const secrets = [...(source.pullSecrets ? [source.pullSecrets] : []), ...(source.otherPullSecrets ?? [])]
    const entries = joined((source.images ?? []).map(entryOf))
    profile = {
      source,
      versions: source.versions === undefined ? undefined : parseVersionRange(source.versions),
      learnedFrom: source.learnedFrom === undefined ? undefined : parseVersionRange(source.learnedFrom),
      ...verification(source),
      entries,
      keys: groupBy(
        entries.flatMap(({ head }) => head.paths),
        pathKey,
      ),
      switches: pathsOf(source.switches),
      pullSecrets: secrets.flatMap(({ path, shape }) => pathsOf([path]).map((parsed) => ({ path: parsed, shape }))),
    }
    ready.set(source, profile)
  }
  return profile
}

function verification({
  verifiedOn,
  learnedFrom,
  versions,
}: Profile): Pick<ReadyProfile, 'oldest' | 'newest' | 'isVerifiedOn' | 'mayBeVerifiedOn'> {
  const verified = (verifiedOn ?? []).map(parseVersionRange)
  // The list is long, and most releases of a chart ask about the same few versions.
  const anyMeets = (test: keyof VersionRange): ((version: string | undefined) => boolean) => {
    const answers = new LRUCache<string, boolean>({
      max: 32,
      memoMethod: (version) => verified.some((one) => one[test](version)),
    })
    return (version = '') => answers.memo(version.slice(0, MAX_VERSION_LENGTH))
  }
  const known = (verifiedOn ?? [learnedFrom ?? versions]).flatMap((text) => lowestVersion(text) ?? [])
  known.sort((a, b) => a.compare(b))
  return {
    oldest: known[0],
    newest: known.at(-1),
    isVerifiedOn: anyMeets('contains'),
    mayBeVerifiedOn: verifiedOn ? anyMeets('mayInclude') : () => true,
  }
}

function pathsOf(texts: readonly string[] = []): Path[] {
  return texts.map(parsePattern).filter(isConcrete)
}

function partOf(spec: NonNullable<ImageSpec['rest']>[number]): Part {
  const paths = pathsOf([...(spec.outrankedBy ?? []), ...(spec.path === undefined ? [] : [spec.path])])
  return { paths, default: spec.default, wholeWithHost: spec.wholeWithHost }
}

function entryOf(spec: ImageSpec): ProfileImage {
  const pattern = parsePattern(spec.path)
  return {
    spec,
    wildcard: isConcrete(pattern) ? undefined : pattern,
    head: partOf(spec),
    rest: (spec.rest ?? []).map(partOf),
    prefixedBy: pathsOf(spec.prefixedBy),
    replacedBy: pathsOf(spec.replacedBy),
  }
}

export function holdsWholeName({ spec }: ProfileImage): boolean {
  return spec.role === 'repository' || spec.role === 'reference'
}

/**
 * People list a registry and its repository as two entries. Moving both would double the host, so a registry or
 * prefix with no `rest` goes in front of the repositories beside it or, with none there, of all the others.
 */
function joined(entries: readonly ProfileImage[]): ProfileImage[] {
  const fronts = entries.filter((entry) => !holdsWholeName(entry) && !entry.spec.rest && !entry.wildcard)
  const names = entries.filter(holdsWholeName)
  const isBeside = (a: ProfileImage, b: ProfileImage): boolean => {
    const [here = [], there = []] = [a.head.paths.at(-1), b.head.paths.at(-1)]
    return here.length === there.length && startsWith(there, here.slice(0, -1))
  }
  const chartWide = fronts.find((front) => !names.some((name) => isBeside(front, name)))
  const used = new Set<ProfileImage>()
  const combined = entries.map((entry) => {
    const front = holdsWholeName(entry) && (fronts.find((other) => isBeside(other, entry)) ?? chartWide)
    if (!front) return entry
    used.add(front)
    if (!front.head.default || entry.wildcard || hasHost(entry.head.default ?? '')) {
      return { ...entry, prefixedBy: [...entry.prefixedBy, ...front.head.paths] }
    }
    return { ...entry, spec: { ...entry.spec, role: front.spec.role }, head: front.head, rest: [entry.head] }
  })
  return combined.filter((entry) => !used.has(entry))
}
