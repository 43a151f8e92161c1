import type { KubeObject } from '../releases/object.ts'
import { refusalMessage, warningsOf } from '../review/messages.ts'
import type { ReleaseFindings, Verdict } from '../review/model.ts'
import type { OverBudget } from './budget.ts'
import type { Deadline } from './deadline.ts'
import { denial, UNTOUCHED, type Answer, type Request } from './protocol.ts'
import type { Surroundings } from './surroundings.ts'

export type Phase = 'mutate' | 'validate'

/** Reviews one family of kinds in one phase. */
export interface Handler {
  review(request: Request, world: Surroundings, deadline: Deadline): Answer | Promise<Answer>
  /** What happens to the write when we are not ready, or a read fails. */
  whenUnavailable: 'admit' | 'refuse'
  /** What happens to the write when `review` fails in any other way. */
  whenCrashed: 'admit' | 'refuse'
  /** Reviewed even in a namespace that is over its budget. */
  unmetered?: true
}

/** True for a create or an update of the object itself. */
export function isWrite(request: Request): request is Request & { object: KubeObject } {
  return request.subResource === undefined && (request.operation === 'CREATE' || request.operation === 'UPDATE')
}

/** The API server turns `retryAfterSeconds` into a Retry-After header, on which its clients retry by themselves. */
export function tooManyRequests({ ref }: Request, { message: cause, retryAfterSeconds }: OverBudget): Answer {
  const message = `valuesguard did not review this ${ref.kind}: ${cause}. Nothing was stored; retry the write in ${retryAfterSeconds} s.`
  return { throttled: true, refusal: { code: 429, reason: 'TooManyRequests', message, details: { retryAfterSeconds } } }
}

export function answerOf(verdict: Verdict, concerns: (refused: ReleaseFindings) => KubeObject | undefined): Answer {
  const { allowed, releases } = verdict
  if (allowed) return releases.length > 0 ? { releases, warnings: warningsOf(releases) } : UNTOUCHED
  const refused = releases.filter(({ findings }) => findings.some(({ severity }) => severity === 'deny'))
  return {
    releases,
    warnings: warningsOf(releases),
    refusal: denial(refusalMessage(verdict)),
    concerns: [...new Set(refused.flatMap((release) => concerns(release) ?? []))],
  }
}
