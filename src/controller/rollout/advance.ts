// One step of a rollout: from the stored status, the releases and the time to the next status. Pure.
import { groupBy } from '../../base/group-by.ts'
import type { Condition, RolloutSpec, RolloutStatus, SelectorSpec } from '../../policy/kinds.ts'
import type { Rollout } from '../../policy/rollout.ts'
import { MATCH } from '../../policy/schema/common.ts'
import { isEqual } from '../../values/value.ts'

/** A release that the new spec or a recorded one applies to. */
export interface Member {
  /** `Kind/namespace/name`. */
  name: string
  isIn: (match: readonly SelectorSpec[]) => boolean
  /** Whether it holds what its stage writes. `queued`: it waits for its re-admission, and nothing is in the way. */
  update: 'done' | 'queued' | 'stuck' | 'refused'
  /** Of what it holds now. `exempt`: it is suspended, or otherwise left as it is on purpose. */
  health: 'healthy' | 'pending' | 'failing' | 'exempt'
  pendingSince?: number
  /** When its spec last changed, if this leader saw that. */
  writtenAt?: number
}

export interface Situation {
  /** The object's spec, as a status records it. */
  spec: string
  rollout: Omit<Rollout, 'waves'> & Pick<RolloutSpec, 'waves'>
  status: RolloutStatus
  members: readonly Member[]
  /** Why `members` may be incomplete, or lack a part of the change. No wave opens meanwhile. */
  doubt?: string
  now: number
}

export interface Step extends Pick<Condition, 'message'> {
  status: RolloutStatus
  reason: 'Complete' | 'Updating' | 'Progressing' | 'Soaking' | 'Paused' | 'Halted'
}

type Stage = NonNullable<RolloutStatus['stages']>[number]
type Match = SelectorSpec[]

const ALL_OTHERS: Match = [{}]
const MAX_NAMED = 10
/** Keeps the status far below the size of an object. A release that does not fit in `failingBefore` is not excused. */
const MAX_REMEMBERED = 2000

const namesOf = (members: readonly Member[]): string[] => members.map(({ name }) => name).sort()
const isHealthy = ({ update, health }: Member): boolean => update === 'done' && health === 'healthy'
const isFailing = ({ update, health }: Member): boolean =>
  update === 'refused' || (update === 'done' && health === 'failing')
const lists = (match: Match, selector: SelectorSpec): boolean => match.some((one) => isEqual(one, selector))
const covers = (match: Match, other: Match): boolean => other.every((selector) => lists(match, selector))

export function advance(situation: Situation): Step {
  const { spec, status } = situation
  const current = { ...situation, status: { ...status, ...withoutRecovered(situation) } }
  const step = (status.completed ?? spec) === spec ? rest(current) : proceed(current)
  const fields = Object.entries(step.status as Record<string, unknown>).filter(
    ([, value]) => value !== undefined && value !== '' && !(Array.isArray(value) && value.length === 0),
  )
  return { ...step, status: Object.fromEntries(fields) }
}

/** A release is remembered as failing until it has been healthy, or is gone. */
function withoutRecovered({ status, members, doubt }: Situation): RolloutStatus {
  if (doubt !== undefined) return {}
  const unwell = new Set(namesOf(members.filter((member) => !isHealthy(member))))
  const [failingBefore, broken] = [status.failingBefore, status.broken].map((names) =>
    names?.filter((name) => unwell.has(name)),
  )
  return { failingBefore, broken }
}

/** The spec applies to every release: it is new, has completed, or was put back. */
function rest({ spec, status: { wave, note, failingBefore, broken }, members }: Situation): Step {
  const status = { completed: spec, note: wave === undefined ? note : undefined, failingBefore, broken }
  const left = members.filter(({ update, health }) => update !== 'done' && health !== 'exempt').length
  if (left === 0) return { status, reason: 'Complete', message: completion(status.note) }
  return { status, reason: 'Updating', message: `This spec applies to all at once. Releases left to update: ${left}.` }
}

function completion(note = ''): string {
  return `This spec has reached every release. ${note}`.trim()
}

function proceed(situation: Situation): Step {
  const { spec, rollout, status, members, doubt, now } = situation
  const { stages = [] } = status
  const waves = [...rollout.waves.map(({ match }) => match), ALL_OTHERS]
  const firstOlder = stages.findIndex((stage) => stage.spec !== spec)
  const opened = stages.slice(0, firstOlder < 0 ? undefined : firstOlder).flatMap(({ match }) => match)
  // The number follows from the selectors, so that an edit to the waves skips none.
  const firstClosed = waves.findIndex((match) => !covers(opened, match))
  const openWaves = waves.slice(0, firstClosed < 0 ? undefined : firstClosed)
  // A wave that only repeats earlier selectors opens with them, and must not end the wait for their releases.
  const wave = openWaves.findLastIndex((match, index) => !covers(waves.slice(0, index).flat(), match)) + 1

  const excused = new Set(status.failingBefore)
  const counts = ({ name, health }: Member): boolean => health !== 'exempt' && !excused.has(name)
  const reached = members.filter((member) => member.isIn(opened))
  const byWave = groupBy(reached, (member) => waves.findIndex((match) => member.isIn(match)) + 1)
  const inWave = new Set([...byWave].flatMap(([number, own]) => (number >= wave ? own : [])))
  const failing = new Set(
    reached.filter((member) => counts(member) && hasFailed(member, inWave.has(member), situation)),
  )
  const watched = [...inWave].filter(counts)
  const awaited = watched.filter((member) => !isHealthy(member) && !failing.has(member))
  const halted = failing.size > rollout.maxFailures
  const settled = !halted && awaited.length === 0 && doubt === undefined
  const healthyAt = halted || opened.length === 0 ? undefined : (status.healthyAt ?? (settled ? iso(now) : undefined))

  const notes = openWaves.slice(0, rollout.waves.length).flatMap((_, index) => {
    const own = byWave.get(index + 1) ?? []
    if (own.length === 0) return `Wave ${index + 1} matched no release.`
    return own.some(counts) ? [] : `Wave ${index + 1} had only suspended or already failing releases.`
  })
  const next: RolloutStatus = {
    ...status,
    wave,
    waves: rollout.waves.length,
    healthyAt,
    releases: inWave.size,
    updated: [...inWave].filter(({ update }) => update === 'done').length,
    healthy: [...inWave].filter(isHealthy).length,
    failing: failing.size,
    haltedBy: halted ? namesOf([...failing]).slice(0, MAX_NAMED) : undefined,
    broken: remembered(status.broken, [...failing]),
    note: [...notes, doubt ?? ''].join(' ').trim(),
  }
  const stay = (reason: Step['reason'], message: string): Step => ({ status: next, reason, message })
  const title = titleOf(wave, rollout)
  if (halted) {
    const more = failing.size > MAX_NAMED ? ` and ${failing.size - MAX_NAMED} more` : ''
    return stay('Halted', `${title} is halted. Newly failing: ${next.haltedBy?.join(', ') ?? ''}${more}.`)
  }
  if (rollout.paused) return stay('Paused', wave === 0 ? 'Paused before the first wave.' : `${title} is paused.`)
  if (!settled) return stay('Progressing', doubt ?? `${title} is open. Releases not yet healthy: ${awaited.length}.`)

  const following = waves[openWaves.length]
  if (!following) {
    const done = { completed: spec, note: next.note }
    return { status: done, reason: 'Complete', message: completion(done.note) }
  }
  const soakEnds = Date.parse(healthyAt ?? '') + rollout.soakMs
  if (watched.length > 0 && now < soakEnds)
    return stay('Soaking', `${title} is healthy, and soaks until ${iso(soakEnds)}.`)

  const joining = members.filter((member) => member.isIn(following) && !member.isIn(opened))
  const added = following.filter((selector) => !lists(opened, selector))
  return {
    status: {
      ...next,
      stages: staged(spec, [...opened, ...added], stages),
      wave: openWaves.length + 1,
      openedAt: iso(now),
      healthyAt: undefined,
      releases: joining.length,
      updated: 0,
      healthy: 0,
      failingBefore: remembered(status.failingBefore, alreadyFailing(joining, situation)),
    },
    reason: 'Progressing',
    message: `${titleOf(openWaves.length + 1, rollout)} is open. Releases in it: ${joining.length}.`,
  }
}

function hasFailed(member: Member, inOpenWave: boolean, { status, rollout, now }: Situation): boolean {
  if (isFailing(member)) return true
  if (isHealthy(member)) return false
  // A controller that retries calls the release pending again, which is no recovery.
  if ((inOpenWave ? status.haltedBy : status.broken)?.includes(member.name)) return true
  // The wait for our own rate limit is not the release's fault.
  if (!inOpenWave || member.update === 'queued') return false
  const start = status.healthyAt ? Date.parse(status.healthyAt) + rollout.soakMs : Date.parse(status.openedAt ?? '')
  return now >= Math.max(start, member.writtenAt ?? 0) + rollout.timeoutMs
}

/** Those that fail under the last completed spec, and not because of a change that never completed. */
function alreadyFailing(joining: readonly Member[], { status, rollout, now }: Situation): Member[] {
  const broken = new Set(status.broken)
  const isOverdue = ({ health, pendingSince = now }: Member): boolean =>
    health === 'pending' && now > pendingSince + rollout.timeoutMs
  return joining.filter(
    (member) =>
      (member.health === 'failing' || member.update === 'refused' || isOverdue(member)) &&
      !broken.has(member.name) &&
      !status.stages?.some(({ match }) => member.isIn(match)),
  )
}

/** Puts a spec's stage in front, and keeps the older ones that may still hold a release. */
function staged(spec: string, match: Match, older: readonly Stage[]): Stage[] {
  const stages: Stage[] = []
  for (let start = 0; start < match.length; start += MATCH.maxItems) {
    stages.push({ match: match.slice(start, start + MATCH.maxItems), spec })
  }
  if (covers(match, ALL_OTHERS)) return stages
  for (const stage of older) {
    const newer = stages.flatMap((one) => one.match)
    if (!covers(newer, stage.match)) stages.push(stage)
  }
  return stages
}

function remembered(names: readonly string[] = [], more: readonly Member[]): string[] {
  return [...new Set([...names, ...namesOf(more)])].slice(0, MAX_REMEMBERED)
}

function titleOf(wave: number, { waves }: Situation['rollout']): string {
  return wave > waves.length ? 'The last wave, of all other releases,' : `Wave ${wave} of ${waves.length}`
}

function iso(ms: number): string {
  return new Date(ms).toISOString()
}
