// A policy's or mirror's `rollout`, and the specs that its status records.
import { listAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import { isMap, ValuesError, withSortedKeys, type ValueMap } from '../values/value.ts'
import type { RolloutSpec, RolloutStatus } from './kinds.ts'
import type { Problems } from './problems.ts'
import { readSelectors, type Selector } from './selector.ts'

export interface Rollout {
  /** Each wave's selectors. */
  waves: readonly (readonly Selector[])[]
  soakMs: number
  timeoutMs: number
  maxFailures: number
  paused: boolean
}

/** The part of `status.rollout` that decides what releases get. */
export type RecordedSpecs = Required<Pick<RolloutStatus, 'completed' | 'stages'>>

const DEFAULT_TIMEOUT_MS = 30 * 60_000

export function readRollout(spec: RolloutSpec, problems: Problems): Rollout {
  const field = ['spec', 'rollout']
  return {
    waves: problems.readEach([...field, 'waves'], spec.waves, ({ match }, at) =>
      readSelectors([...at, 'match'], match, problems),
    ),
    soakMs: problems.read([...field, 'soak'], spec.soak, readDuration) ?? 0,
    timeoutMs: problems.read([...field, 'timeout'], spec.timeout, readDuration) ?? DEFAULT_TIMEOUT_MS,
    maxFailures: spec.maxFailures ?? 0,
    paused: spec.paused ?? false,
  }
}

function readDuration(text: string): number {
  const parts = /^(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/.exec(text)
  if (!parts || text === '') throw new ValuesError('must be a duration in h, m and s, such as 10m or 1h30m')
  const [, hours = 0, minutes = 0, seconds = 0] = parts
  return ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000
}

export function hasRollout(object: ValueMap): boolean {
  return isMap(getAt(object, ['spec', 'rollout']))
}

/** An object's spec as a status records it. Equal specs give equal text, and an edit under `rollout` changes none. */
export function specText({ spec }: ValueMap): string {
  const fields = Object.entries(isMap(spec) ? spec : {}).filter(([key, value]) => key !== 'rollout' && value !== null)
  return JSON.stringify(withSortedKeys(Object.fromEntries(fields)))
}

/** Absent when the object has no `rollout`, or its status no completed spec. */
export function recordedSpecs(object: ValueMap): RecordedSpecs | undefined {
  const status = hasRollout(object) ? getAt(object, ['status', 'rollout']) : undefined
  if (!isMap(status) || typeof status.completed !== 'string') return undefined
  return { completed: status.completed, stages: listAt(status, 'stages') as RecordedSpecs['stages'] }
}

/** The recorded specs while they hold releases back. Absent when the object's own spec applies to every release. */
export function specsInForce(object: ValueMap): RecordedSpecs | undefined {
  const recorded = recordedSpecs(object)
  return recorded && recorded.completed !== specText(object) ? recorded : undefined
}
