// From a request to its answer: picks the handler, contains its failures, and reports what happened.
import type { Logger } from 'pino'
import { ApiError } from '../cluster/api-error.ts'
import { POD } from '../cluster/client.ts'
import type { EventWriter } from '../cluster/events.ts'
import { OUR_RESOURCES } from '../cluster/policy-store.ts'
import { CHART_SOURCES } from '../load/cluster-source.ts'
import { RELEASE_RESOURCES } from '../releases/adapters.ts'
import type { Resource } from '../releases/model.ts'
import { CONFIG_MAP, SECRET } from '../releases/resources.ts'
import { Budget, OverBudget } from './budget.ts'
import type { Deadline } from './deadline.ts'
import { guardSource } from './guard.ts'
import { isWrite, tooManyRequests, type Handler, type Phase } from './handler.ts'
import type { Metrics } from './metrics.ts'
import { validateOverlayWrite, validatePolicy } from './our-kinds.ts'
import { mutatePod } from './pods.ts'
import { formatResponse, parseEnvelope, parseRequest, UNTOUCHED, type Answer, type Request } from './protocol.ts'
import { mutateRelease, validateRelease } from './releases.ts'
import { NotReady, type Surroundings } from './surroundings.ts'

export interface AdmissionOptions {
  world: Surroundings
  log: Logger
  metrics: Metrics
  /** Absent without a cluster. */
  events?: EventWriter
  budget?: Budget
}

type Route = [resources: readonly Resource[], handler: Handler]

const byKind = (...routes: Route[]): Map<string, Handler> =>
  new Map(routes.flatMap(([resources, handler]) => resources.map(({ group, kind }) => [`${group}/${kind}`, handler])))

const HANDLERS: Record<Phase, Map<string, Handler>> = {
  mutate: byKind([[...RELEASE_RESOURCES, ...CHART_SOURCES], mutateRelease], [[POD], mutatePod]),
  validate: byKind(
    [RELEASE_RESOURCES, validateRelease],
    [[CONFIG_MAP, SECRET, ...CHART_SOURCES], guardSource],
    [OUR_RESOURCES.filter(({ namespaced }) => namespaced), validateOverlayWrite],
    [OUR_RESOURCES.filter(({ namespaced }) => !namespaced), validatePolicy],
  ),
}

const LOGGED_FINDINGS = 20
/** Over budget, a larger body is not even parsed. The update of a release with 250 KB of values is smaller. */
export const LARGE_BODY = 1024 * 1024

export class Admission {
  readonly #options: AdmissionOptions
  readonly #budget: Budget

  constructor(options: AdmissionOptions) {
    this.#options = options
    this.#budget = options.budget ?? new Budget()
  }

  /** Rejects only with a MalformedRequest. */
  async respond(phase: Phase, body: unknown, deadline: Deadline): Promise<string> {
    const envelope = Buffer.isBuffer(body) && body.length > LARGE_BODY ? parseEnvelope(body) : undefined
    // A ConfigMap or Secret that no release uses passes, whatever its size.
    if (envelope && envelope.ref.group !== '' && isWrite(envelope) && handlerOf(phase, envelope)) {
      const excess = this.#budget.excess(envelope.ref.namespace)
      if (excess) return this.#finish(phase, envelope, tooManyRequests(envelope, excess), deadline)
    }
    const charge = this.#budget.start()
    const request = parseRequest(body)
    const { world } = this.#options
    const { namespace } = request.ref
    const handler = handlerOf(phase, request)
    let answer = UNTOUCHED
    if (handler && (namespace === '' || world.looksAfter(namespace))) {
      charge(namespace)
      if (!handler.unmetered) deadline.chargeTo(this.#budget, namespace)
      try {
        const pending = handler.review(request, world, deadline)
        answer = pending instanceof Promise ? await pending : pending
      } catch (error) {
        answer =
          error instanceof OverBudget ? tooManyRequests(request, error) : this.#failure(phase, request, handler, error)
      }
    }
    return this.#finish(phase, request, answer, deadline)
  }

  #finish(phase: Phase, request: Request, answer: Answer, deadline: Deadline): string {
    const kind = handlerOf(phase, request) ? request.ref.kind : 'other'
    const outcome = outcomeOf(answer)
    this.#options.metrics.countReview(phase, kind, outcome, deadline.elapsedMs, answer.releases)
    if (!answer.failed) this.#log(phase, request, outcome, answer)
    if (answer.refusal) this.#tellTeam(request, answer)
    return formatResponse(request.uid, answer)
  }

  #failure(phase: Phase, request: Request, handler: Handler, error: unknown): Answer {
    const isPassing = error instanceof NotReady || error instanceof ApiError
    const about = describe(phase, request)
    if (isPassing) this.#options.log.warn({ ...about, reason: error.message }, 'cannot review')
    else this.#options.log.error({ ...about, err: error }, 'review crashed')

    const cause = isPassing ? error.message : `an internal error, logged under request ${request.uid}`
    const message = `valuesguard could not ${phase} this ${request.ref.kind}: ${cause.replace(/\s+/g, ' ')}.`
    if ((isPassing ? handler.whenUnavailable : handler.whenCrashed) === 'admit') {
      return { failed: true, warnings: [message] }
    }
    const status = isPassing ? { code: 503, reason: 'ServiceUnavailable' } : { code: 500, reason: 'InternalError' }
    return { failed: true, refusal: { ...status, message: `${message} Nothing was stored; retry the write.` } }
  }

  /** Messages may quote values, so the log has only the rules, policies and paths. */
  #log(phase: Phase, request: Request, outcome: string, { refusal, releases = [] }: Answer): void {
    const { log } = this.#options
    const level = refusal ? 'info' : 'debug'
    if (!log.isLevelEnabled(level)) return
    const findings = releases
      .flatMap((release) => release.findings)
      .slice(0, LOGGED_FINDINGS)
      .map(({ rule, severity, policy, path }) => ({ rule, severity, policy, path }))
    log[level]({ ...describe(phase, request), outcome, findings }, 'reviewed')
  }

  /** A person sees a refusal; a controller's lands in a log. `sideEffects: NoneOnDryRun` promises none on a dry run. */
  #tellTeam({ user, dryRun, ref }: Request, { refusal, concerns = [] }: Answer): void {
    if (dryRun || !refusal || !user.startsWith('system:')) return
    const message = `${user} could not write ${ref.kind}/${ref.name}. ${refusal.message}`
    for (const object of concerns) void this.#options.events?.record(object, { reason: 'WriteRefused', message })
  }
}

function handlerOf(phase: Phase, { ref }: Request): Handler | undefined {
  return HANDLERS[phase].get(`${ref.group}/${ref.kind}`)
}

function outcomeOf({ failed, throttled, refusal, patch }: Answer): string {
  if (throttled) return 'throttled'
  if (failed) return 'error'
  if (refusal) return 'denied'
  return patch?.length ? 'patched' : 'allowed'
}

function describe(phase: Phase, { uid, ref, operation, user, dryRun }: Request): object {
  return { phase, uid, operation, kind: ref.kind, namespace: ref.namespace, name: ref.name, user, dryRun }
}
