// What a rollout shows of itself: a status, a condition and Events. Pure.
import type { Notice } from '../../cluster/events.ts'
import { conditionOf, type KubeObject } from '../../kube/object.ts'
import type { Condition } from '../../policy/kinds.ts'
import type { StoredResource } from '../../policy/policy-store.ts'
import { hasRollout } from '../../policy/rollout.ts'
import { countAt, textAt } from '../../values/fields.ts'
import type { ValueMap } from '../../values/value.ts'
import { advance } from './advance.ts'
import { rolloutStatusOf, situationOf, type Survey } from './situation.ts'

const ROLLED_OUT = 'RolledOut'

export interface Progress {
  claims: Pick<Condition, 'type' | 'status' | 'reason' | 'message'>[]
  /** `rollout`, unless it is to stay as it is. */
  fields: ValueMap
}

/** Undefined when nothing can be said until the watch has caught up with our last write. */
export function progressOf(stored: StoredResource, survey: Survey, now: number): Progress | undefined {
  const claims = (reason: string, message: string): Progress['claims'] => [
    { type: ROLLED_OUT, status: reason === 'Complete' ? 'True' : 'False', reason, message },
  ]
  if (!hasRollout(stored.object)) {
    return { claims: [], fields: Object.keys(rolloutStatusOf(stored.object)).length > 0 ? { rollout: null } : {} }
  }
  if (stored.replaced || !stored.parsed.ok) {
    return { claims: claims('NotInForce', 'This spec reaches no release. The condition Ready says why.'), fields: {} }
  }
  const situation = situationOf(stored, survey, now)
  if (!situation) return undefined
  const { status, reason, message } = advance(situation)
  return { claims: claims(reason, message), fields: { rollout: status } }
}

/** The Event for a write of the status, if that moved a rollout on. */
export function rolloutNotice(before: KubeObject, after: KubeObject): Notice | undefined {
  const [was, is] = [before, after].map((object) => conditionOf(object, ROLLED_OUT))
  const [old, fresh] = [rolloutStatusOf(before), rolloutStatusOf(after)]
  const [reason, message = ''] = [textAt(is, 'reason'), textAt(is, 'message')]
  const notice = (reason: string, type: Notice['type'] = 'Normal', text = message): Notice => ({
    reason,
    type,
    message: text,
    occurrence: String(countAt(after, 'metadata', 'generation')),
  })
  if (old.completed === undefined || fresh.completed === undefined) return undefined
  if (old.completed !== fresh.completed) return notice('RolloutCompleted')
  if (old.stages && !fresh.stages) return notice('RolloutReverted', 'Normal', 'The last completed spec is back.')
  if (fresh.stages && old.openedAt !== fresh.openedAt) return notice('WaveOpened')
  if (reason === textAt(was, 'reason')) return undefined
  if (reason === 'Halted') return notice('RolloutHalted', 'Warning')
  return reason === 'Paused' ? notice('RolloutPaused') : undefined
}
