import { LRUCache } from 'lru-cache'
import type { Identity } from '../adapters/model.ts'
import { groupBy } from '../base/group-by.ts'
import type { ValueMap } from '../values/value.ts'
import type { KindName, Profile } from './kinds.ts'
import type { AppliedPolicy, LabelsOf, Mirror, Policy, Selection } from './model.ts'
import type { Broken, Exception, Parsed, Resources } from './parse.ts'
import type { ScopedMirror } from './read-mirror.ts'
import { anySurelyHolds, ScopeIndex } from './scope-index.ts'
import type { Scope } from './selector.ts'

/** Gives at least the profiles of that chart. */
type BundledProfiles = (chart: string) => readonly Profile[]

const MAX_CHART_NAME = 250

const byName = (a: { name: string }, b: { name: string }): number => Number(a.name > b.name) - Number(a.name < b.name)
export const strongestFirst = (a: Policy | Mirror, b: Policy | Mirror): number =>
  b.priority - a.priority || byName(a, b)

/** A broken object counts only by its name, and may be too deep to copy. */
const brokenStandIn = ({ kind, name }: Broken): ValueMap => ({ kind, metadata: { name }, spec: 'broken' })

/**
 * All our cluster-scoped objects at one moment. Of two with one kind and name, the later counts; a broken one is
 * listed beside its last good version, which stays in force.
 */
export class PolicySet {
  /** Strongest first: by priority, then by name. */
  readonly policies: readonly Resources['ValuesPolicy'][]
  readonly mirrors: readonly ScopedMirror[]
  readonly exceptions: readonly Exception[]
  readonly broken: readonly Broken[]
  /** Plain data, from which another thread can build an equal set. */
  readonly sources: { objects: readonly ValueMap[]; bundledProfiles: BundledProfiles }
  readonly #policyIndex: ScopeIndex<{ scope: Scope; whole: AppliedPolicy }>
  readonly #mirrorIndex: ScopeIndex<ScopedMirror>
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
    const all = <K extends KindName>(kind: K): Resources[K][] =>
      latest.flatMap((item) => (item.ok && item.kind === kind ? [item.resource as Resources[K]] : []))
    const policies = all('ValuesPolicy').sort(strongestFirst)
    const mirrors = all('RegistryMirror').sort(strongestFirst)

    this.sources = { objects: latest.map((item) => (item.ok ? item.object : brokenStandIn(item))), bundledProfiles }
    this.policies = policies
    this.mirrors = mirrors
    this.exceptions = all('ValuesException')
    this.broken = latest.filter((item) => !item.ok).filter(({ kind }) => kind !== 'ValuesOverlay')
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
    for (const { whole } of this.#policyIndex.find(identities, labelsOf)) {
      const covering = this.#exceptionsByPolicy
        .get(whole.policy.name)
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
    return { policies, mirrors: this.#mirrorIndex.find(identities, labelsOf), exceptions }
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
