// Writes to our own kinds.
import { membersOfNamed } from '../adapters/registry.ts'
import { oneLine } from '../base/text.ts'
import { validateOverlay, type Write } from '../engine/index.ts'
import { foundObject, type KubeObject } from '../kube/object.ts'
import { describeError, parseResource } from '../policy/parse.ts'
import { protectionProblem } from '../policy/protect.ts'
import { warningsAbout } from '../policy/warnings.ts'
import { getAt } from '../values/tree.ts'
import { isEqual, type Value } from '../values/value.ts'
import { answerOf, isWrite, type Handler, type WriteRequest } from './handler.ts'
import { denial, UNTOUCHED, type Answer, type Request } from './protocol.ts'
import { reviewRolloutWrite } from './rollout-write.ts'
import { judge } from './state.ts'

/** The cluster-scoped kinds. They are judged by themselves, so also while we are not ready. */
export const validatePolicy: Handler = {
  whenUnavailable: 'refuse',
  whenCrashed: 'refuse',
  concerns: (request): request is Request =>
    isWrite(request) || (request.operation === 'DELETE' && request.subResource === undefined),
  review(request, { cluster }) {
    const { oldObject } = request
    if (!isWrite(request)) return unprotected(oldObject, undefined)
    const deselected = deselection(request, cluster.selector)
    if (deselected || keepsSpec(request)) return deselected ?? UNTOUCHED
    const invalid = invalidity(request.object)
    if (invalid) return invalid
    const rollout = reviewRolloutWrite(request.object, oldObject)
    const warnings = warningsAbout(request.object).map((warning) => oneLine(describeError(warning)))
    return {
      ...rollout,
      ...unprotected(oldObject, request.object),
      warnings: [...warnings, ...(rollout.warnings ?? [])],
    }
  },
}

export const validateOverlayWrite: Handler<WriteRequest> = {
  whenUnavailable: 'refuse',
  whenCrashed: 'refuse',
  concerns: (request): request is WriteRequest => isWrite(request) && !keepsSpec(request),
  review(request, review) {
    return (
      invalidity(request.object) ??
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
function deselection({ object, oldObject }: Write, selector = ''): Answer | undefined {
  if (!oldObject || !protectionProblem(oldObject, undefined)) return undefined
  const labelOf = (of: KubeObject, key: string): Value | undefined => getAt(of, ['metadata', 'labels', key])
  const changed = selector.match(/[\w./-]+/g)?.find((key) => {
    const before = labelOf(oldObject, key)
    return before !== undefined && before !== labelOf(object, key)
  })
  if (changed === undefined) return undefined
  const message =
    `${object.kind} ${object.metadata.name} is protected: changing its label ${changed} could take its values out of ` +
    'every release that it matches. If that is what you want, first set spec.protect to false in a write of its own.'
  return { refusal: denial(message) }
}

function invalidity(object: KubeObject): Answer | undefined {
  const parsed = parseResource(object)
  if (parsed.ok) return undefined
  const lines = parsed.errors.map((error) => `\n  ${describeError(error)}`)
  const message = `${object.kind} ${object.metadata.name} is not valid:${lines.join('')}`
  return { refusal: { code: 400, reason: 'BadRequest', message } }
}

function unprotected(oldObject: KubeObject | undefined, object: KubeObject | undefined): Answer {
  const problem = oldObject && protectionProblem(oldObject, object)
  return problem ? { refusal: denial(problem) } : UNTOUCHED
}
