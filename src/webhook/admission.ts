// From an AdmissionReview to its response, also when no verdict can be reached.
import { Dispatcher, LARGE_BODY } from './dispatcher.ts'
import { gateRecord } from './gate.ts'
import type { Handler } from './handler.ts'
import type { Reviewed } from './heavy/messages.ts'
import { Throttled } from './heavy/queue.ts'
import { answerProbe } from './probe.ts'
import {
  formatResponse,
  headingOf,
  MalformedRequest,
  NoVerdict,
  parseEnvelope,
  parseRequest,
  UNTOUCHED,
  type Answer,
  type Call,
  type Heading,
} from './protocol.ts'
import { report, type Reporters } from './report.ts'
import { handlerOf, needsReview } from './routes.ts'
import { isPassing, type ClusterState } from './state.ts'

export interface AdmissionOptions extends Reporters {
  cluster: ClusterState
  dispatcher: Dispatcher
  /** The installation's. */
  name?: string
}

/** A smaller body is parsed about as quickly as its envelope. */
const SMALL_BODY = 16 * 1024
const RETRY_AFTER_SECONDS = 1

/** Fails only with a MalformedRequest, or with NoVerdict for a gate that fails closed. */
export function respond(call: Call, options: AdmissionOptions): string | Promise<string> {
  const { phase, body } = call
  const finish = ({ request, answer }: Reviewed): string => {
    report(options, call, request, answer)
    return formatResponse(request.uid, answer)
  }
  const envelope = body.length > SMALL_BODY ? parseEnvelope(body) : undefined
  const envelopeWillDo =
    envelope &&
    (body.length > LARGE_BODY || !needsReview(handlerOf(phase, envelope, options.cluster), envelope, options.cluster))
  const request = envelopeWillDo ? envelope : parseRequest(body)
  const probed = answerProbe(phase, request, options.cluster, options.name)
  // Not reported: it would count as a denial.
  if (probed) return formatResponse(request.uid, probed)
  const handler = handlerOf(phase, request, options.cluster)
  if (!needsReview(handler, request, options.cluster)) return finish({ request, answer: UNTOUCHED })

  const heading = headingOf(request)
  const fail = (error: unknown): string => {
    if (error instanceof MalformedRequest) throw error
    const answer = withoutVerdict(call, heading, handler, options.cluster, error)
    const response = finish({ request: heading, answer })
    if (handler === gateRecord && options.cluster.gate?.failsClosed && !answer.refusal)
      throw new NoVerdict(answer.warnings?.join(' '))
    return response
  }
  try {
    const reviewed = options.dispatcher.review(call, request, handler)
    return reviewed instanceof Promise ? reviewed.then(finish, fail) : finish(reviewed)
  } catch (error) {
    return fail(error)
  }
}

function withoutVerdict(
  { phase, body }: Call,
  request: Heading,
  handler: Handler,
  cluster: ClusterState,
  error: unknown,
): Answer {
  const { uid, ref } = request
  const passes = body.length <= LARGE_BODY && handler.isNeverRefused?.(body) === true
  if (error instanceof Throttled && !passes && !handler.passesThrottled?.(request, body, cluster)) {
    const message = `valuesguard did not review this ${ref.kind}: ${error.message}. Nothing was stored; retry the write in ${RETRY_AFTER_SECONDS} s.`
    // The API server turns this into a Retry-After header, on which its clients retry by themselves.
    const details = { retryAfterSeconds: RETRY_AFTER_SECONDS }
    return { refusal: { code: 429, reason: 'TooManyRequests', message, details } }
  }
  const failure = { error }
  const passing = isPassing(error)
  const cause = passing ? error.message : `an internal error, logged under request ${uid}`
  const message = `valuesguard could not ${phase} this ${ref.kind}: ${cause.replace(/\s+/g, ' ')}.`
  if (passes || (passing ? handler.whenUnavailable : handler.whenCrashed) === 'admit')
    return { failure, warnings: [message] }
  const status = passing ? { code: 503, reason: 'ServiceUnavailable' } : { code: 500, reason: 'InternalError' }
  return { failure, refusal: { ...status, message: `${message} Nothing was stored; retry the write.` } }
}
