import type { KubeObject } from '../releases/object.ts'
import { refusalMessage, warningsOf } from '../review/messages.ts'
import type { ReleaseFindings, Verdict } from '../review/model.ts'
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
}

/** True for a create or an update of the object itself. */
export function isWrite(request: Request): request is Request & { object: KubeObject } {
  return request.subResource === undefined && (request.operation === 'CREATE' || request.operation === 'UPDATE')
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
