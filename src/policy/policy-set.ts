import { LRUCache } from 'lru-cache'
import type { Identity } from '../adapters/model.ts'
import { groupBy } from '../base/group-by.ts'
import type { Value, ValueMap } from '../values/value.ts'
import { presumedScope } from './broken.ts'
import type { KindName, Profile } from './kinds.ts'
import type { AppliedPolicy, LabelsOf, Mirror, Policy, Selection } from './model.ts'
import type { Broken, Exception, Parsed, Resources } from './parse.ts'
import type { ScopedMirror } from './read-mirror.ts'
import { anySurelyHolds, ScopeIndex } from './scope-index.ts'
import { sealRank } from './seal.ts'
import { isInWave, type Scope } from './selector.ts'
import { recordedVersions, type Holds, type Version } from './stages.ts'

/** Gives at least the profiles of that chart. */
type BundledProfiles = (chart: string) => readonly Profile[]

const MAX_CHART_NAME = 250

const byName = (a: { name: string }, b: { name: string }): number => Number(a.name > b.name) - Number(a.name < b.name)
export const strongestFirst = (a: Policy | Mirror, b: Policy | Mirror): number =>
  sealRank(b) - sealRank(a) || b.priority - a.priority || byName(a, b)

/**
 * All our cluster-scoped objects at one moment. Of two with one kind and name, the later counts; a broken one is
 * listed beside its last good version, which stays in force. A policy or mirror that is being rolled out counts once
 * for each spec that its status records, and a release gets one of them.
 */
export class PolicySet {
  /** Strongest first: by seal, by priority, then by name. */
  readonly policies: readonly Resources['ValuesPolicy'][]
  readonly mirrors: readonly ScopedMirror[]
  readonly exceptions: readonly Exception[]
  readonly broken: readonly Broken[]
  /** Plain data, from which another thread can build an equal set. */
  readonly sources: { objects: readonly ValueMap[]; bundledProfiles: BundledProfiles }
  readonly #policyIndex: ScopeIndex<{ scope: Scope; whole: AppliedPolicy }>
  readonly #mirrorIndex: ScopeIndex<ScopedMirror>
  readonly #brokenIndex: ScopeIndex<{ scope: Scope; broken: Broken }>
  /** By policy, mirror or broken object. */
  readonly #versions: ReadonlyMap<object, Version>
  readonly #isRollingOut: boolean
  readonly #exceptionsByPolicy: ReadonlyMap<string, ScopeIndex<{ scope: Scope; exception: Exception }>>
  readonly #profiles: ReadonlyMap<string, readonly Profile[]>
  readonly #learntProfiles: ReadonlyMap<string | undefined, readonly Profile[]>
  readonly #bundledProfiles = new LRUCache<string, readonly Profile[]>({
    max: 1024,
    memoMethod: (chart) => this.sources.bundledProfiles(chart).filter((profile) => profile.chart === chart),
  })

  constructor(parsed: readonly Parsed[], bundledProfiles: BundledProfiles = () => []) {
    // Nobody wrote a learnt profile, and only its own chart's releases miss it.
    const counted = parsed.filter((item) => item.ok || !item.learnt)
    const latest = [
      ...new Map(counted.map((item) => [`${item.kind}/${item.name}/${String(item.ok)}`, item])).values(),
    ].sort(byName)
    const versions = latest.flatMap((item): readonly Version[] => recordedVersions(item) ?? [{ parsed: item }])
    const all = <K extends KindName>(kind: K): Resources[K][] =>
      versions.flatMap(({ parsed: item }) => (item.ok && item.kind === kind ? [item.resource as Resources[K]] : []))
    const policies = all('ValuesPolicy').sort(strongestFirst)
    const mirrors = all('RegistryMirror').sort(strongestFirst)

    this.sources = { objects: latest.map(({ object }) => object), bundledProfiles }
    this.policies = policies
    this.mirrors = mirrors
    this.exceptions = all('ValuesException')
    const broken = [...versions.map((version) => version.parsed), ...latest].filter((item) => !item.ok)
    const distinct = new Map(broken.map((item) => [`${item.kind}/${item.name}`, item]))
    this.broken = [...distinct.values()].filter(({ kind }) => kind !== 'ValuesOverlay')
    this.#versions = new Map(versions.map((one) => [one.parsed.ok ? one.parsed.resource : one.parsed, one]))
    this.#isRollingOut = versions.some(({ reaches }) => reaches)
    const good = new Set(latest.flatMap(({ ok, kind, name }) => (ok ? `${kind}/${name}` : [])))
    this.#brokenIndex = new ScopeIndex(
      versions.flatMap(({ parsed: item, reaches }) => {
        if (item.ok || (item.kind !== 'ValuesPolicy' && item.kind !== 'RegistryMirror')) return []
        const hasLastGood = !reaches && good.has(`${item.kind}/${item.name}`)
        return hasLastGood ? [] : { scope: presumedScope(item.object), broken: item }
      }),
    )
    this.#policyIndex = new ScopeIndex(
      policies.map((policy) => ({ scope: policy.scope, whole: { policy, excepted: [] } })),
    )
    this.#mirrorIndex = new ScopeIndex(mirrors)
    this.#exceptionsByPolicy = new Map(
      Array.from(
        groupBy(this.exceptions, ({ policy }) => policy),
        ([policy, exceptions]) => [
          policy,
          new ScopeIndex(
            exceptions.map((exception) => ({ scope: { match: exception.match, exclude: [] }, exception })),
          ),
        ],
      ),
    )
    const profiles = all('ChartProfile')
    this.#profiles = groupBy(
      profiles.filter(({ digest }) => digest === undefined),
      ({ chart }) => chart,
    )
    this.#learntProfiles = groupBy(
      profiles.filter(({ digest }) => digest !== undefined),
      ({ origin, digest }) => origin ?? digest,
    )
  }

  /** What applies to a release. One that another object generates has that object's identity too. */
  select(identities: readonly Identity[], labelsOf: LabelsOf, now: number): Selection {
    const policies: AppliedPolicy[] = []
    const exceptions: string[] = []
    const holds: Holds = (selectors) => isInWave(selectors, identities, labelsOf)
    for (const { whole } of this.#policyIndex.find(identities, labelsOf)) {
      if (!this.#reaches(whole.policy, holds)) continue
      const granted = whole.policy.seal ? undefined : this.#exceptionsByPolicy.get(whole.policy.name)
      const covering = granted
        ?.find(identities, labelsOf)
        .map(({ exception }) => exception)
        .filter(({ expires = Infinity, match }) => now < expires && anySurelyHolds(match, identities, labelsOf))
      if (!covering?.length) {
        policies.push(whole)
        continue
      }
      exceptions.push(...covering.map(({ name }) => name))
      if (covering.every(({ paths, objects }) => paths ?? objects)) {
        const exceptedObjects = covering.flatMap(({ objects = [] }) => objects)
        const excepted = covering.flatMap(({ paths = [] }) => paths)
        policies.push({ policy: whole.policy, excepted, ...(exceptedObjects.length > 0 && { exceptedObjects }) })
      }
    }
    const mirrors = this.#mirrorIndex.find(identities, labelsOf).filter((mirror) => this.#reaches(mirror, holds))
    return { policies, mirrors, exceptions }
  }

  /** The policies and mirrors that may be meant for a release, but have no version that compiles for it. */
  brokenFor(identities: readonly Identity[], labelsOf: LabelsOf): Broken[] {
    const holds: Holds = (selectors) => isInWave(selectors, identities, labelsOf)
    const found = this.#brokenIndex.find(identities, labelsOf)
    return found.map(({ broken }) => broken).filter((broken) => this.#reaches(broken, holds))
  }

  /** The mirrors that cover a namespace's Pods. A Pod is in a wave only by a selector that asks for namespaces alone. */
  mirrorsForPods(namespace: string, labelsOf: LabelsOf): ScopedMirror[] {
    const pod: Identity = { kind: 'Pod', names: [], charts: [], namespace, targetNamespace: namespace }
    const holds: Holds = (selectors) => anySurelyHolds(selectors, [pod], labelsOf)
    return this.mirrors.filter((mirror) => mirror.coversPodsIn?.(labelsOf(namespace)) && this.#reaches(mirror, holds))
  }

  /** The spec from which a policy or mirror of this set was compiled. */
  specOf(resource: Policy | Mirror): Value | undefined {
    return this.#versions.get(resource)?.parsed.object.spec
  }

  #reaches(item: Policy | Mirror | Broken, holds: Holds): boolean {
    return !this.#isRollingOut || (this.#versions.get(item)?.reaches?.(holds) ?? true)
  }

  /** The users' own profiles of a chart or, when they have none, the bundled ones. */
  profilesFor(chart: string, learns = false): readonly Profile[] {
    const counts = ({ learnOnly }: Profile): boolean => learns || !learnOnly
    const own = this.#profiles.get(chart)?.filter(counts)
    return own?.length ? own : this.#bundledProfiles.memo(chart.slice(0, MAX_CHART_NAME)).filter(counts)
  }

  hasOwnProfile(chart: string): boolean {
    return this.#profiles.has(chart)
  }

  /** The profiles that were learnt from an archive, or from a chart in a repository. */
  learntFrom(origin: string): readonly Profile[] {
    return this.#learntProfiles.get(origin) ?? []
  }

  /** When the next exception ends, in milliseconds since the epoch. */
  nextExpiry(now: number): number | undefined {
    const next = this.exceptions.reduce(
      (soonest, { expires = now }) => (expires > now ? Math.min(soonest, expires) : soonest),
      Infinity,
    )
    return next === Infinity ? undefined : next
  }
}
