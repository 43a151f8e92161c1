// Tells operators and teams what became of a review: metrics, logs and Events.
import type { Logger } from 'pino'
import type { EventWriter } from '../cluster/events.ts'
import type { Metrics } from './metrics.ts'
import type { Answer, Call, Heading } from './protocol.ts'
import { handlerOf } from './routes.ts'
import { isPassing } from './state.ts'

export interface Reporters {
  log: Logger
  metrics: Metrics
  /** Absent without a cluster. */
  events?: EventWriter
}

const LOGGED_FINDINGS = 20

export function report(
  { log, metrics, events }: Reporters,
  { phase, deadline }: Call,
  request: Heading,
  answer: Answer,
): void {
  const { ref, user, dryRun } = request
  const { failure, refusal, findings = [], reportOn = [], notices = [] } = answer
  const outcome = outcomeOf(answer)
  metrics.countReview(phase, handlerOf(phase, request) ? ref.kind : 'other', outcome, deadline.elapsedMs, findings)

  const { uid, operation } = request
  const about = { phase, uid, operation, kind: ref.kind, namespace: ref.namespace, name: ref.name, user, dryRun }
  const level = refusal ? 'info' : 'debug'
  if (isPassing(failure?.error)) log.warn({ ...about, reason: failure.error.message }, 'cannot review')
  else if (failure) log.error({ ...about, err: failure.error }, 'review crashed')
  else if (log.isLevelEnabled(level))
    log[level]({ ...about, outcome, findings: findings.slice(0, LOGGED_FINDINGS) }, 'reviewed')

  // `sideEffects: NoneOnDryRun` promises none on a dry run.
  if (dryRun) return
  for (const notice of notices) void events?.record(notice.about, notice.notice)
  // A person sees a refusal, and a controller's lands in a log. A record's owner hears of it whoever ran Helm.
  if (!refusal || !(user.startsWith('system:') || request.ownedByHelm)) return
  const message = `${user} could not write ${ref.kind}/${ref.name}. ${refusal.message}`
  for (const object of reportOn) void events?.record(object, { reason: 'WriteRefused', message })
}

function outcomeOf({ failure, refusal, patch }: Answer): string {
  if (failure) return 'error'
  if (refusal) return refusal.code === 429 ? 'throttled' : 'denied'
  return patch === undefined ? 'allowed' : 'patched'
}
