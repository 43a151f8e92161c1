// Writes to release objects, and to the chart sources that a mirror moves.
import { isInert, isResume, mutate, validate, warningsOf } from '../engine/index.ts'
import { answerOf, isWrite, type Handler, type WriteRequest } from './handler.ts'
import { encodePatch, parseRequest, type Request } from './protocol.ts'
import { judge } from './state.ts'

/** A finalizer must come off even when nothing can be judged. */
function concerns(request: Request): request is WriteRequest {
  return isWrite(request) && !isInert(request)
}

function resumes(request: Request): request is WriteRequest {
  return isWrite(request) && isResume(request)
}

export const mutateRelease: Handler<WriteRequest> = {
  // Validation follows, and refuses what lacks an enforced value.
  whenUnavailable: 'admit',
  whenCrashed: 'refuse',
  concerns: (request) => resumes(request) || concerns(request),
  isNeverRefused: (body) => resumes(parseRequest(body)),
  review: (request, review) =>
    judge(review, (context) => {
      const { object, releases } = mutate(request, context)
      return { patch: encodePatch(request.object, object), warnings: warningsOf(releases) }
    }),
}

export const validateRelease: Handler<WriteRequest> = {
  whenUnavailable: 'refuse',
  whenCrashed: 'refuse',
  concerns,
  review(request, review) {
    const { object, oldObject } = request
    // A refused create has a new uid on each attempt, which no object will ever have.
    const reportOn = (): typeof object => oldObject ?? { ...object, metadata: { ...object.metadata, uid: '' } }
    return judge(review, (context) => answerOf(validate(request, context), reportOn))
  },
}
