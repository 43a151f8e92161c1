// From a request to its answer: picks the handler and the thread, contains failures, and reports what happened.
import type { Logger } from 'pino'
import type { EventWriter } from '../cluster/events.ts'
import { Budget, type Clocks } from './budget.ts'
import type { Deadline } from './deadline.ts'
import type { Handler, Phase } from './handler.ts'
import { Lane, Throttled } from './heavy/lane.ts'
import { isLarge, Meter, SHARE_MS, TooHeavy } from './meter.ts'
import type { Metrics } from './metrics.ts'
import {
  formatResponse,
  headingOf,
  MalformedRequest,
  parseEnvelope,
  parseRequest,
  UNTOUCHED,
  type Answer,
  type Heading,
  type Request,
} from './protocol.ts'
import { handlerOf, needsReview } from './routes.ts'
import { isPassing, type ClusterState } from './state.ts'

export interface AdmissionOptions {
  world: ClusterState
  log: Logger
  metrics: Metrics
  /** Absent without a cluster. */
  events?: EventWriter
  clocks?: Clocks
}

/** One call from the API server. */
interface Call {
  phase: Phase
  body: string
  deadline: Deadline
}

const LOGGED_FINDINGS = 20
/** A smaller body is parsed about as quickly as its envelope. */
const SMALL_BODY = 16 * 1024
/** A larger body is never parsed on the main thread. The update of a release with 250 KB of values is smaller. */
export const LARGE_BODY = 1024 * 1024

export class Admission {
  readonly #options: AdmissionOptions
  readonly #share: Budget
  readonly #lane: Lane

  constructor(options: AdmissionOptions) {
    this.#options = options
    this.#share = new Budget(SHARE_MS, options.clocks)
    this.#lane = new Lane(options.world, options.clocks)
  }

  /** Fails only with a MalformedRequest. */
  respond(call: Call): string | Promise<string> {
    const envelope = call.body.length > SMALL_BODY ? parseEnvelope(call.body) : undefined
    if (!envelope) return this.#respondHere(call)
    const handler = handlerOf(call.phase, envelope)
    if (!needsReview(handler, envelope, this.#options.world)) return this.#finish(call, envelope, UNTOUCHED)
    return call.body.length > LARGE_BODY ? this.#respondInLane(call, envelope, handler) : this.#respondHere(call)
  }

  close(): Promise<void> {
    return this.#lane.close()
  }

  #respondHere(call: Call): string | Promise<string> {
    const { phase, body, deadline } = call
    const { world } = this.#options
    const start = this.#share.start()
    const request = parseRequest(body)
    const handler = handlerOf(phase, request)
    const meter = new Meter(this.#share, request.ref.namespace, start)
    try {
      if (!needsReview(handler, request, world)) return this.#finish(call, request, UNTOUCHED)
      if (isLarge(body, request)) return this.#respondInLane(call, headingOf(request), handler)
      if (!handler.unmetered) deadline.meter = meter
      return this.#review(call, request, handler)
    } finally {
      meter.endStep()
    }
  }

  /** Most reviews wait for nothing, and are answered without a promise. */
  #review(call: Call, request: Request, handler: Handler): string | Promise<string> {
    const finish = (answer: Answer): string => this.#finish(call, request, answer)
    const recover = (error: unknown): string | Promise<string> =>
      error instanceof TooHeavy
        ? this.#respondInLane(call, headingOf(request), handler)
        : finish(this.#failure(call.phase, request, handler, error))
    try {
      const answer = handler.review(request, this.#options.world, call.deadline)
      return answer instanceof Promise ? answer.then(finish, recover) : finish(answer)
    } catch (error) {
      return recover(error)
    }
  }

  async #respondInLane(call: Call, heading: Heading, handler: Handler): Promise<string> {
    this.#options.metrics.countHeavy()
    try {
      const { request, answer } = await this.#lane.review({ ...call, handler, namespace: heading.ref.namespace })
      return this.#finish(call, request, answer)
    } catch (error) {
      if (error instanceof MalformedRequest) throw error
      const throttled = error instanceof Throttled && !handler.unmetered
      const answer = throttled ? tooManyRequests(heading, error) : this.#failure(call.phase, heading, handler, error)
      return this.#finish(call, heading, answer)
    }
  }

  #finish({ phase, deadline }: Call, request: Heading, answer: Answer): string {
    const kind = handlerOf(phase, request) ? request.ref.kind : 'other'
    const outcome = outcomeOf(answer)
    this.#options.metrics.countReview(phase, kind, outcome, deadline.elapsedMs, answer.findings)
    if (!answer.failed) this.#log(phase, request, outcome, answer)
    if (answer.refusal) this.#tellTeam(request, answer)
    return formatResponse(request.uid, answer)
  }

  #failure(phase: Phase, request: Heading, handler: Handler, error: unknown): Answer {
    const passing = isPassing(error)
    const about = describe(phase, request)
    if (passing) this.#options.log.warn({ ...about, reason: error.message }, 'cannot review')
    else this.#options.log.error({ ...about, err: error }, 'review crashed')

    const cause = passing ? error.message : `an internal error, logged under request ${request.uid}`
    const message = `valuesguard could not ${phase} this ${request.ref.kind}: ${cause.replace(/\s+/g, ' ')}.`
    if ((passing ? handler.whenUnavailable : handler.whenCrashed) === 'admit') {
      return { failed: true, warnings: [message] }
    }
    const status = passing ? { code: 503, reason: 'ServiceUnavailable' } : { code: 500, reason: 'InternalError' }
    return { failed: true, refusal: { ...status, message: `${message} Nothing was stored; retry the write.` } }
  }

  #log(phase: Phase, request: Heading, outcome: string, { refusal, findings = [] }: Answer): void {
    const { log } = this.#options
    const level = refusal ? 'info' : 'debug'
    if (!log.isLevelEnabled(level)) return
    log[level]({ ...describe(phase, request), outcome, findings: findings.slice(0, LOGGED_FINDINGS) }, 'reviewed')
  }

  /** A person sees a refusal; a controller's lands in a log. `sideEffects: NoneOnDryRun` promises none on a dry run. */
  #tellTeam({ user, dryRun, ref }: Heading, { refusal, reportOn = [] }: Answer): void {
    if (dryRun || !refusal || !user.startsWith('system:')) return
    const message = `${user} could not write ${ref.kind}/${ref.name}. ${refusal.message}`
    for (const object of reportOn) void this.#options.events?.record(object, { reason: 'WriteRefused', message })
  }
}

/** The API server turns `retryAfterSeconds` into a Retry-After header, on which its clients retry by themselves. */
function tooManyRequests({ ref }: Heading, { message: cause, retryAfterSeconds }: Throttled): Answer {
  const message = `valuesguard did not review this ${ref.kind}: ${cause}. Nothing was stored; retry the write in ${retryAfterSeconds} s.`
  return { throttled: true, refusal: { code: 429, reason: 'TooManyRequests', message, details: { retryAfterSeconds } } }
}

function outcomeOf({ failed, throttled, refusal, patch }: Answer): string {
  if (throttled) return 'throttled'
  if (failed) return 'error'
  if (refusal) return 'denied'
  return patch === undefined ? 'allowed' : 'patched'
}

function describe(phase: Phase, { uid, ref, operation, user, dryRun }: Heading): object {
  return { phase, uid, operation, kind: ref.kind, namespace: ref.namespace, name: ref.name, user, dryRun }
}
