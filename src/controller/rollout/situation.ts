// Gathers what a step of a rollout goes by, from the stored object and the reviewed releases. Pure.
import type { Identity } from '../../adapters/model.ts'
import type { KubeObject } from '../../kube/object.ts'
import { refOfKey } from '../../kube/reference.ts'
import type { RolloutSpec, RolloutStatus, SelectorSpec } from '../../policy/kinds.ts'
import type { Labels } from '../../policy/label-selector.ts'
import type { LabelsOf } from '../../policy/model.ts'
import type { Parsed } from '../../policy/parse.ts'
import type { PolicyStore, StoredResource } from '../../policy/policy-store.ts'
import { Problems } from '../../policy/problems.ts'
import { hasRollout, specsInForce, specText } from '../../policy/rollout.ts'
import { anySurelyHolds } from '../../policy/scope-index.ts'
import { anyMayHold, isInWave, readScope, readSelectors, type Scope, type Selector } from '../../policy/selector.ts'
import { recordedVersions } from '../../policy/stages.ts'
import { getAt } from '../../values/tree.ts'
import { isEqual, isMap, type Value } from '../../values/value.ts'
import { isFault } from '../plan.ts'
import type { CachedReview } from '../review-cache.ts'
import type { Member, Situation } from './advance.ts'
import type { ReleaseHealth } from './health.ts'

export interface Survey extends Pick<Situation, 'doubt'> {
  entries: ReadonlyMap<string, CachedReview>
  health: Pick<ReleaseHealth, 'of'>
  labelsOf: (namespace: string) => Labels | undefined
}

export function rolloutStatusOf(object: KubeObject): RolloutStatus {
  const status = getAt(object, ['status', 'rollout'])
  return isMap(status) ? status : {}
}

/** True while time or a release's health can change an object's status. */
export function needsFollowing(object: KubeObject): boolean {
  if (!hasRollout(object)) return false
  return specsInForce(object) !== undefined || rolloutStatusOf(object).broken !== undefined
}

/** While nothing is withdrawn, a wave would pass without what a change takes out, and all would lose that at once later. */
export function withdrawalDoubt(store: PolicyStore): string | undefined {
  // A recorded spec that does not compile goes only when its rollout ends, so it must not hold one.
  const invalid = new Set(Array.from(store.all(), ({ parsed }) => (parsed.ok ? '' : `${parsed.kind}/${parsed.name}`)))
  const first = store.policies.broken.map(({ kind, name }) => `${kind}/${name}`).find((name) => invalid.has(name))
  return first && `${first} does not compile. No wave opens until it is fixed or deleted.`
}

/** Undefined while the reviews go by other stages than the object's: we wrote it, and the watch has yet to say so. */
export function situationOf({ object, parsed }: StoredResource, survey: Survey, now: number): Situation | undefined {
  if (!parsed.ok || !parsed.rollout) return undefined
  const [stored, reviewed] = [object, parsed.object].map((one) => (specsInForce(one) ?? null) as Value)
  if (!isEqual(stored, reviewed)) return undefined
  const { waves } = getAt(object, ['spec', 'rollout']) as RolloutSpec
  const status = rolloutStatusOf(object)
  const members = membersOf(parsed, status, survey)
  return { spec: specText(object), rollout: { ...parsed.rollout, waves }, status, members, doubt: survey.doubt, now }
}

function membersOf(parsed: Parsed, status: RolloutStatus, survey: Survey): Member[] {
  const labelsOf: LabelsOf = (namespace) => survey.labelsOf(namespace) ?? { 'kubernetes.io/metadata.name': namespace }
  const versions = recordedVersions(parsed)
  // A release that the new spec no longer selects loses its values, and may fail for that.
  const scopes = [parsed, ...(versions ?? []).map((version) => version.parsed)].map(scopeOf)
  const isInScope = (group: readonly Identity[]): boolean =>
    scopes.some(({ match, exclude }) => anyMayHold(match, group, labelsOf) && !anySurelyHolds(exclude, group, labelsOf))
  const compiled = new Map<readonly SelectorSpec[], Selector[]>()
  const selectorsOf = (match: readonly SelectorSpec[]): Selector[] => {
    const selectors = compiled.get(match) ?? readSelectors([], match, new Problems())
    compiled.set(match, selectors)
    return selectors
  }
  const [author, broken] = [`${parsed.kind}/${parsed.name}`, new Set(status.broken)]
  return [...survey.entries].flatMap(([key, entry]): Member[] => {
    const isOurs = entry.changedBy.includes(author)
    // Between rollouts, the reviews already say which releases it applies to.
    if (!versions && broken.size === 0 && !isOurs && !entry.matched.includes(author)) return []
    const ref = refOfKey(key)
    const name = `${ref.kind}/${ref.namespace}/${ref.name}`
    const groups = entry.identities.filter(isInScope)
    if (groups.length === 0 && !isOurs && !broken.has(name)) return []
    const { state, since, writtenAt } = survey.health.of(key, entry.generation)
    const isRelease = entry.identities.length > 0
    const { kind, namespace } = ref
    // A chart source is a member only until a mirror has rewritten it.
    const source = { kind, names: [ref.name], charts: [], namespace, targetNamespace: namespace }
    const selected = groups.length > 0 ? groups : isRelease ? entry.identities : [[source]]
    const isLeft = entry.obstacle ? !isFault(entry.obstacle) : false
    return [
      {
        name,
        isIn: (match) => selected.some((group) => isInWave(selectorsOf(match), group, labelsOf)),
        // Between rollouts, a release that waits for another policy's values is not this one's concern.
        update: versions && entry.unnamed ? 'stuck' : versions || isOurs || entry.stale ? updateOf(entry) : 'done',
        health: isLeft ? 'exempt' : !isRelease ? 'healthy' : state === 'suspended' ? 'exempt' : state,
        pendingSince: since === undefined ? undefined : Date.parse(since),
        writtenAt,
      },
    ]
  })
}

/** A spec that does not compile may be meant for any release. */
function scopeOf(parsed: Parsed): Scope {
  const isScoped = parsed.ok && (parsed.kind === 'ValuesPolicy' || parsed.kind === 'RegistryMirror')
  return isScoped ? parsed.resource.scope : readScope({}, new Problems())
}

function updateOf({ stale, outOfDate, learning, obstacle }: CachedReview): Member['update'] {
  if (stale) return 'stuck'
  if (obstacle) return obstacle.reason === 'ReadmissionRefused' ? 'refused' : 'stuck'
  return outOfDate ? 'queued' : learning ? 'stuck' : 'done'
}
