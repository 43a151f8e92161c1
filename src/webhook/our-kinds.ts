// Writes to our own kinds.
import { membersOfNamed } from '../adapters/registry.ts'
import { oneLine } from '../base/text.ts'
import { validateOverlay, type Write } from '../engine/index.ts'
import { foundObject, type KubeObject } from '../kube/object.ts'
import { describeError, parseResource, type Parsed } from '../policy/parse.ts'
import type { PolicySet } from '../policy/policy-set.ts'
import { isProtected, protectionMessage, protectionProblem } from '../policy/protect.ts'
import { rivalWarnings } from '../policy/rivals.ts'
import { onlyUnseals } from '../policy/seal.ts'
import { warningsAbout } from '../policy/warnings.ts'
import { getAt } from '../values/tree.ts'
import { isEqual, type Value } from '../values/value.ts'
import { answerOf, isWrite, type Handler, type WriteRequest } from './handler.ts'
import { denial, UNTOUCHED, type Answer, type Request } from './protocol.ts'
import { reviewRolloutWrite } from './rollout-write.ts'
import { judge } from './state.ts'
import { withdrawalWarnings } from './withdrawals.ts'

/** The cluster-scoped kinds. They are judged by themselves, so also while we are not ready. */
export const validatePolicy: Handler = {
  whenUnavailable: 'refuse',
  whenCrashed: 'refuse',
  concerns: (request): request is Request =>
    isWrite(request) || (request.operation === 'DELETE' && request.subResource === undefined),
  async review(request, review) {
    const { ref, oldObject } = request
    const { cluster } = review
    const write = isWrite(request) ? request : undefined
    const label = write && deselectingLabel(write, cluster.selector)
    const answer = write ? reviewWrite(write, label, cluster.policies) : unprotected(oldObject, undefined)
    if (answer.refusal) return answer
    const object = label === undefined ? write?.object : undefined
    const withdrawals = await withdrawalWarnings({ ref, object, oldObject }, review)
    return { ...answer, warnings: [...(answer.warnings ?? []), ...withdrawals] }
  },
}

function reviewWrite(write: Write, changedLabel: string | undefined, policies: PolicySet): Answer {
  const { object, oldObject } = write
  if (changedLabel !== undefined && oldObject && isProtected(oldObject)) {
    const danger = `changing its label ${changedLabel} could take its values out of every release that it matches`
    return { refusal: denial(protectionMessage(oldObject, danger)) }
  }
  // One that does not compile may have to be unsealed before it can be mended.
  if (keepsSpec(write) || (oldObject && onlyUnseals(oldObject, object))) return UNTOUCHED
  const parsed = parseResource(object)
  const { refusal } = invalidity(parsed) ?? unprotected(oldObject, object)
  if (refusal) return { refusal }
  const rollout = reviewRolloutWrite(object, oldObject)
  const warnings = [...warningsAbout(object).map(describeError), ...rivalWarnings(parsed, policies)].map(oneLine)
  return { ...rollout, warnings: [...warnings, ...(rollout.warnings ?? [])] }
}

export const validateOverlayWrite: Handler<WriteRequest> = {
  whenUnavailable: 'refuse',
  whenCrashed: 'refuse',
  concerns: (request): request is WriteRequest => isWrite(request) && !keepsSpec(request),
  review(request, review) {
    return (
      invalidity(parseResource(request.object)) ??
      judge(review, (context) =>
        answerOf(validateOverlay(request, context), (release) =>
          membersOfNamed(release, release.namespace)
            .map((member) => foundObject(context.objects.get(member)))
            .find(Boolean),
        ),
      )
    )
  },
}

/** Labels and finalizers of an object that does not compile can still be edited. */
function keepsSpec({ object, oldObject }: Write): boolean {
  return oldObject !== undefined && isEqual(object.spec, oldObject.spec)
}

/** To this installation, a policy that stops meeting its selector is deleted. */
function deselectingLabel({ object, oldObject }: Write, selector = ''): string | undefined {
  const labelOf = (of: KubeObject | undefined, key: string): Value | undefined => getAt(of, ['metadata', 'labels', key])
  return selector.match(/[\w./-]+/g)?.find((key) => {
    const before = labelOf(oldObject, key)
    return before !== undefined && before !== labelOf(object, key)
  })
}

function invalidity(parsed: Parsed): Answer | undefined {
  if (parsed.ok) return undefined
  const lines = parsed.errors.map((error) => `\n  ${describeError(error)}`)
  const message = `${parsed.kind} ${parsed.name} is not valid:${lines.join('')}`
  return { refusal: { code: 400, reason: 'BadRequest', message } }
}

function unprotected(oldObject: KubeObject | undefined, object: KubeObject | undefined): Answer {
  const problem = oldObject && protectionProblem(oldObject, object)
  return problem ? { refusal: denial(problem) } : UNTOUCHED
}
