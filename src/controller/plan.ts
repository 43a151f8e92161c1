// Whether a subject is to be re-admitted. Pure.
import {
  assuming,
  describeFinding,
  exemptionOf,
  isRefusal,
  previewReadmission,
  recordText,
  validate,
  type Context,
  type Preview,
} from '../engine/index.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { getAt } from '../values/tree.ts'
import { isEqual } from '../values/value.ts'
import { digestOf, isTerminating } from './subject.ts'

/** Why a subject is not as it should be stored. The first three are somebody's choice; the others are faults. */
export interface Obstacle {
  reason: 'Suspended' | 'Terminating' | 'NotGoverned' | 'ReadmissionRefused' | 'ReadmissionFailed'
  message: string
}

export interface ReadmissionPlan {
  preview: Preview
  /** The objects whose stored form would change, in the order to write them. */
  changes: Preview['objects']
  /** Equal for two plans with the same result. */
  goal: string
  obstacle?: Obstacle
}

export function isFault({ reason }: Obstacle): boolean {
  return reason === 'ReadmissionRefused' || reason === 'ReadmissionFailed'
}

export function planReadmission(principal: KubeObject, context: Context, ownNamespace: string): ReadmissionPlan {
  const expected = previewReadmission(principal, context)
  const changes = expected.objects.filter(({ before, after }) => !isEqual(before, after))
  if (changes.length === 0) return { preview: expected, changes, goal: '' }
  return {
    preview: expected,
    changes,
    goal: digestOf(...changes.flatMap(({ after }) => [after.spec, recordText(after)])),
    obstacle:
      pauseOf(principal, expected) ?? exclusionOf(principal, context, ownNamespace) ?? refusalOf(changes, context),
  }
}

function pauseOf(principal: KubeObject, { objects, releases }: Preview): Obstacle | undefined {
  if (objects.some(({ before }) => isTerminating(before))) {
    return { reason: 'Terminating', message: 'One of its objects is being deleted.' }
  }
  const suspended =
    releases.length > 0 ? releases.some((one) => one.suspended) : getAt(principal, ['spec', 'suspend']) === true
  return suspended ? { reason: 'Suspended', message: 'It is suspended, and is updated when it resumes.' } : undefined
}

function exclusionOf(principal: KubeObject, { objects }: Context, ownNamespace: string): Obstacle | undefined {
  const message = exemptionOf(refOf(principal).namespace, objects, ownNamespace)
  return message === undefined ? undefined : { reason: 'NotGoverned', message }
}

function refusalOf(changes: ReadmissionPlan['changes'], stored: Context): Obstacle | undefined {
  let context = stored
  for (const { before, after } of changes) {
    const { releases } = validate({ object: after, oldObject: before }, context)
    const refusal = releases.flatMap(({ findings }) => findings).find(isRefusal)
    if (refusal) {
      return { reason: 'ReadmissionRefused', message: `The update would be refused: ${describeFinding(refusal)}` }
    }
    context = assuming(context, after, refOf(after))
  }
  return undefined
}
