import { isRefusal, refusalMessage, warningsOf, type ReleaseFindings, type Verdict } from '../engine/index.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { textAt } from '../values/fields.ts'
import { denial, UNTOUCHED, type Answer, type Heading, type Request } from './protocol.ts'
import type { ClusterState, ReviewContext } from './state.ts'

/** Reviews one family of kinds in one phase. */
export interface Handler<Reviewed extends Request = Request> {
  /** False for a request that passes whatever the policies say. It is quick, and is also asked of a bare envelope. */
  concerns(request: Request, cluster: ClusterState): request is Reviewed
  review(request: Reviewed, context: ReviewContext): Answer | Promise<Answer>
  /** What happens to the write when we are not ready, or a read fails. */
  whenUnavailable: 'admit' | 'refuse'
  /** What happens to the write when `review` fails in any other way. */
  whenCrashed: 'admit' | 'refuse'
  /** True for a write that is admitted when its namespace has too much waiting. By default it is told to retry. */
  passesThrottled?(request: Heading, body: string, cluster: ClusterState): boolean
  /** True for a write that is admitted whatever keeps its review from a verdict. */
  isNeverRefused?(body: string): boolean
}

export type WriteRequest = Request & { object: KubeObject }

/** True for a create or an update of the object itself. */
export function isWrite(request: Request): request is WriteRequest {
  return request.subResource === undefined && (request.operation === 'CREATE' || request.operation === 'UPDATE')
}

export function answerOf(verdict: Verdict, reportOn: (refused: ReleaseFindings) => KubeObject | undefined): Answer {
  const { allowed, releases } = verdict
  if (allowed && releases.length === 0) return UNTOUCHED
  const findings = releases
    .flatMap((release) => release.findings)
    .map(({ rule, severity, policy, path }) => ({ rule, severity, policy, path }))
  if (allowed) return { findings, warnings: warningsOf(releases) }
  const refused = releases.filter((release) => release.findings.some(isRefusal))
  return {
    findings,
    warnings: warningsOf(releases),
    refusal: denial(refusalMessage(verdict)),
    reportOn: [...new Set(refused.flatMap((release) => reportOn(release) ?? []))].map(nameOnly),
  }
}

/** All that an Event needs of an object. */
export function nameOnly(object: KubeObject): KubeObject {
  const { kind, namespace, name } = refOf(object)
  const uid = textAt(object.metadata, 'uid') ?? ''
  return { apiVersion: object.apiVersion, kind, metadata: { namespace, name, uid } }
}
