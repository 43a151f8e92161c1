// The status that each of our objects should have. Pure.
import { membersOfNamed, RELEASE_KINDS } from '../adapters/registry.ts'
import { switchedOffMessage, switchOf } from '../adapters/switches.ts'
import { clip, firstFew } from '../base/text.ts'
import type { KubeObject } from '../kube/object.ts'
import { refKey, refOfKey } from '../kube/reference.ts'
import type { Condition } from '../policy/kinds.ts'
import type { Overlay } from '../policy/model.ts'
import { describeError, type Exception } from '../policy/parse.ts'
import type { PolicySet } from '../policy/policy-set.ts'
import { overlayOf, type StoredResource } from '../policy/policy-store.ts'
import { recordedSpecs } from '../policy/rollout.ts'
import { sealedAgainst } from '../policy/rivals.ts'
import { listAt, textAt } from '../values/fields.ts'
import type { Value, ValueMap } from '../values/value.ts'
import { violatedIn } from './compliance.ts'
import { isFault } from './plan.ts'
import type { CachedReview } from './review-cache.ts'

type Claim = Pick<Condition, 'type' | 'status' | 'reason' | 'message'>

interface Tally {
  matched: number
  violating: number
  wouldChange: number
  /** Keys of the subjects that cannot be re-admitted. */
  stalled: string[]
  ties: Set<string>
  unknownPaths: Set<string>
  /** True while the chart of one of its releases has yet to be examined. */
  unread: boolean
}

export const UNKNOWN_PATHS = 'UnknownPaths'
const MAX_NAMED = 5

const emptyTally = (): Tally => ({
  matched: 0,
  violating: 0,
  wouldChange: 0,
  stalled: [],
  ties: new Set(),
  unknownPaths: new Set(),
  unread: false,
})

const ready = (holds: boolean, reason: string, message: string): Claim => ({
  type: 'Ready',
  status: holds ? 'True' : 'False',
  reason,
  message,
})

export function releaseKeyOfOverlay({ namespace, release }: Overlay): string | undefined {
  const [base] = membersOfNamed(release, namespace)
  return base && refKey(base)
}

export function unknownPathsIn(status: Value | undefined): string | undefined {
  const condition = listAt(status, 'conditions').find((one) => textAt(one, 'type') === UNKNOWN_PATHS)
  return textAt(condition, 'message')
}

export class Statuses {
  readonly #entries: ReadonlyMap<string, CachedReview>
  readonly #policies: PolicySet
  readonly #policyNames: ReadonlySet<string>
  readonly #now: number
  /** By `Kind/name`. */
  readonly #tallies = new Map<string, Tally>()

  constructor(entries: ReadonlyMap<string, CachedReview>, set: PolicySet, now: number) {
    const { policies, broken } = set
    this.#policies = set
    this.#entries = entries
    this.#now = now
    const all = [...policies, ...broken.filter(({ kind }) => kind === 'ValuesPolicy')]
    this.#policyNames = new Set(all.map(({ name }) => name))
    for (const [key, entry] of entries) this.#count(key, entry)
  }

  /** The fields of `status`; null for one that it should not have. */
  of(stored: StoredResource, further: readonly Claim[] = []): ValueMap {
    const { object } = stored
    const overlay = overlayOf(stored)
    const { claims, fields } = object.kind === 'ValuesOverlay' ? this.#ofOverlay(overlay) : this.#ofPolicy(stored)
    const fault = faultOf(stored)
    const conditions = [...(fault ? [fault] : []), ...claims.filter(({ type }) => !fault || type !== 'Ready')]
    return {
      ...fields,
      observedGeneration: object.metadata.generation ?? 0,
      conditions: [...conditions, ...further].map((claim) => this.#condition(claim, object)),
    }
  }

  #count(
    key: string,
    { identities, matched, violations, changedBy, ties, obstacle, unknownPaths }: CachedReview,
  ): void {
    const tally = (name: string): Tally => {
      const known = this.#tallies.get(name) ?? emptyTally()
      this.#tallies.set(name, known)
      return known
    }
    if (obstacle && isFault(obstacle)) for (const name of changedBy) tally(name).stalled.push(key)
    // A chart source is no release.
    if (identities.length === 0) return
    for (const name of matched) tally(name).matched++
    for (const name of violatedIn(violations)) tally(name).violating++
    for (const name of changedBy) tally(name).wouldChange++
    if (!unknownPaths) for (const name of matched) tally(name).unread = true
    for (const { policy, message } of unknownPaths ?? []) tally(`ValuesPolicy/${policy}`).unknownPaths.add(message)
    for (const { path, winner, loser } of ties) {
      for (const name of [winner, loser]) tally(`ValuesPolicy/${name}`).ties.add(`${path} (${winner} beats ${loser})`)
    }
  }

  #ofPolicy({ object, parsed, replaced }: StoredResource): { claims: Claim[]; fields: ValueMap } {
    const tally = replaced ? undefined : this.#tallies.get(`${object.kind}/${object.metadata.name}`)
    const { stalled, ties, unknownPaths, unread, ...fields } = tally ?? emptyTally()
    const claims = [
      (parsed.ok && parsed.kind === 'ValuesException' ? this.#lapseOf(parsed.resource) : undefined) ??
        (textAt(object, 'spec', 'action') === 'Audit'
          ? ready(true, 'Auditing', 'It only reports, and writes nothing.')
          : ready(true, 'InForce', 'It is in force.')),
    ]
    if (ties.size > 0) {
      const message = `Policies of equal priority write different values at ${some([...ties])}. Give one a higher priority.`
      claims.push({ type: 'Conflict', status: 'True', reason: 'EqualPriority', message })
    }
    if (stalled.length > 0) {
      const names = stalled.map(refOfKey).map(({ kind, namespace, name }) => `${kind} ${namespace}/${name}`)
      const message = `Its values cannot be written to ${some(names)}. The Events there say why.`
      claims.push({ type: 'Stalled', status: 'True', reason: 'ReadmissionFailed', message })
    }
    // After a restart, what an earlier leader found stands until the charts have been examined again.
    const earlier = unread ? unknownPathsIn(object.status) : undefined
    const message = earlier ?? (unknownPaths.size > 0 ? some([...unknownPaths], ' | ') : undefined)
    if (message !== undefined) claims.push({ type: UNKNOWN_PATHS, status: 'True', reason: 'NotInChart', message })
    return { claims, fields }
  }

  #lapseOf({ policy, expires = Infinity }: Exception): Claim | undefined {
    if (expires <= this.#now) return ready(false, 'Expired', `It expired at ${timestamp(expires)}.`)
    const sealed = sealedAgainst(policy, this.#policies)
    if (sealed) return ready(false, 'PolicySealed', sealed)
    if (this.#policyNames.has(policy)) return undefined
    return ready(false, 'PolicyNotFound', `No ValuesPolicy is called ${policy}.`)
  }

  #ofOverlay(overlay: Overlay | undefined): { claims: Claim[]; fields: ValueMap } {
    const entry = overlay && this.#entries.get(releaseKeyOfOverlay(overlay) ?? '')
    const outcome = entry?.overlays.find(({ name }) => name === overlay?.name)
    const { inForce = false, shadowed = [], rejected = [] } = outcome ?? {}
    const fields = {
      inForce,
      shadowed: shadowed.length > 0 ? shadowed.map(({ path, by }) => ({ path, by })) : null,
      rejected: rejected.length > 0 ? rejected : null,
      matched: Number(entry !== undefined),
      violating: Number(rejected.length > 0),
      wouldChange: Number(entry?.changedBy.includes(`ValuesOverlay/${overlay?.name ?? ''}`) ?? false),
    }
    return { claims: overlay ? [readinessOf(overlay, entry, outcome)] : [], fields }
  }

  #condition(claim: Claim, object: KubeObject): ValueMap {
    const before = listAt(object, 'status', 'conditions').find(
      (one) => textAt(one, 'type') === claim.type && textAt(one, 'status') === claim.status,
    )
    return {
      ...claim,
      message: clip(claim.message),
      lastTransitionTime: textAt(before, 'lastTransitionTime') ?? timestamp(this.#now),
      observedGeneration: object.metadata.generation ?? 0,
    }
  }
}

function faultOf({ object, parsed, lastGood, replaced }: StoredResource): Claim | undefined {
  if (replaced) return ready(false, 'ReplacedByFile', 'A policy file of the same kind and name counts instead.')
  if (parsed.ok) return undefined
  const otherwise = recordedSpecs(object) ? 'The specs that its rollout recorded stay in force.' : 'It is not in force.'
  const effect = lastGood ? 'Its last good version stays in force until a restart.' : otherwise
  return ready(false, 'Invalid', `${effect} ${parsed.errors.map(describeError).join('; ')}`)
}

function readinessOf(
  { release }: Overlay,
  entry: CachedReview | undefined,
  outcome?: CachedReview['overlays'][number],
): Claim {
  const name = `${release.kind} ${release.name}`
  if (!RELEASE_KINDS.includes(release.kind))
    return ready(false, 'NotApplicable', `No object holds the values of ${name}. "valuesguard values" prints these.`)
  if (!entry) {
    const [base] = membersOfNamed(release, '')
    const hint = base && switchOf(base) ? ` ${switchedOffMessage(base)}` : ''
    return ready(false, 'ReleaseNotFound', `There is no ${name} in this namespace.${hint}`)
  }
  if (!outcome) return ready(false, 'NotApplicable', `${name} has no Helm values that valuesguard can write.`)
  const { inForce, rejected, shadowed } = outcome
  if (rejected[0]) return ready(false, 'Rejected', `What breaks a rule is left out. ${rejected[0].message}`)
  if (!inForce) {
    const { reason = 'Pending', message = 'It is waiting for its turn.' } = entry.obstacle ?? {}
    return ready(false, reason, `${name} does not hold these values yet. ${message}`)
  }
  if (shadowed.length === 0) return ready(true, 'InForce', `${name} holds these values.`)
  return ready(true, 'Shadowed', `Other layers win at ${some(shadowed.map(({ path, by }) => `${path} (${by})`))}.`)
}

/** Sorted, so that the text does not depend on the order of reviews. */
function some(names: readonly string[], separator = ', '): string {
  return firstFew(names.toSorted(), MAX_NAMED, separator)
}

function timestamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z')
}
