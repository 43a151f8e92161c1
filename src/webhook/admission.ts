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
import type { Deadline } from './deadline.ts'
import { guardSource } from './guard.ts'
import type { Handler, Phase } from './handler.ts'
import type { Metrics } from './metrics.ts'
import { validateOverlayWrite, validatePolicy } from './our-kinds.ts'
import { mutatePod } from './pods.ts'
import { UNTOUCHED, type Answer, type Request } from './protocol.ts'
import { mutateRelease, validateRelease } from './releases.ts'
import { NotReady, type Surroundings } from './surroundings.ts'

export interface AdmissionOptions {
  world: Surroundings
  log: Logger
  metrics: Metrics
  /** Absent without a cluster. */
  events?: EventWriter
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

export class Admission {
  readonly #options: AdmissionOptions

  constructor(options: AdmissionOptions) {
    this.#options = options
  }

  /** Never rejects. */
  async answer(phase: Phase, request: Request, deadline: Deadline): Promise<Answer> {
    const { world, metrics } = this.#options
    const { group, kind, namespace } = request.ref
    const handler = HANDLERS[phase].get(`${group}/${kind}`)
    let answer = UNTOUCHED
    if (handler && (namespace === '' || world.looksAfter(namespace))) {
      try {
        const pending = handler.review(request, world, deadline)
        answer = pending instanceof Promise ? await pending : pending
      } catch (error) {
        answer = this.#failure(phase, request, handler, error)
      }
    }
    const outcome = outcomeOf(answer)
    metrics.countReview(phase, handler ? kind : 'other', outcome, deadline.elapsedMs, answer.releases)
    if (!answer.failed) this.#log(phase, request, outcome, answer)
    if (answer.refusal) this.#tellTeam(request, answer)
    return answer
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

function outcomeOf({ failed, refusal, patch }: Answer): string {
  if (failed) return 'error'
  if (refusal) return 'denied'
  return patch?.length ? 'patched' : 'allowed'
}

function describe(phase: Phase, { uid, ref, operation, user, dryRun }: Request): object {
  return { phase, uid, operation, kind: ref.kind, namespace: ref.namespace, name: ref.name, user, dryRun }
}
