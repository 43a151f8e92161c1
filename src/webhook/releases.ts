// Writes to release objects, and to the chart sources that a mirror moves.
import { isInert, mutate, validate, type Write } from '../review/index.ts'
import { warningsOf } from '../review/messages.ts'
import { patchBetween } from '../review/patch.ts'
import type { Deadline } from './deadline.ts'
import { answerOf, isWrite, type Handler } from './handler.ts'
import { UNTOUCHED } from './protocol.ts'
import { judge, type Surroundings } from './surroundings.ts'

/** A finalizer must come off even when nothing can be judged. */
function passesUnjudged(write: Write, world: Surroundings, deadline: Deadline): boolean {
  return (!world.ready || deadline.overBudget !== undefined) && isInert(write)
}

export const mutateRelease: Handler = {
  // Validation follows, and refuses what lacks an enforced value.
  whenUnavailable: 'admit',
  whenCrashed: 'refuse',
  review(request, world, deadline) {
    if (!isWrite(request) || passesUnjudged(request, world, deadline)) return UNTOUCHED
    return judge(world, deadline, (context) => {
      const { object, releases } = mutate(request, context)
      return {
        patch: object === request.object ? [] : patchBetween(request.object, object),
        warnings: warningsOf(releases),
      }
    })
  },
}

export const validateRelease: Handler = {
  whenUnavailable: 'refuse',
  whenCrashed: 'refuse',
  async review(request, world, deadline) {
    if (!isWrite(request) || passesUnjudged(request, world, deadline)) return UNTOUCHED
    const { object, oldObject } = request
    const verdict = await judge(world, deadline, (context) => validate(request, context))
    // A refused create has a new uid on each attempt, which no object will ever have.
    return answerOf(verdict, () => oldObject ?? { ...object, metadata: { ...object.metadata, uid: '' } })
  },
}
