// Writes to a policy or mirror that would get around its rollout.
import type { KubeObject } from '../kube/object.ts'
import { parseResource } from '../policy/parse.ts'
import { hasRollout, recordedSpecs, specsInForce, specText } from '../policy/rollout.ts'
import { textAt } from '../values/fields.ts'
import { denial, UNTOUCHED, type Answer } from './protocol.ts'

const AT_ONCE = 'applies to every release at once'

/** For an `object` that compiles. */
export function reviewRolloutWrite(object: KubeObject, oldObject: KubeObject | undefined): Answer {
  if (!hasRollout(object) && !(oldObject && hasRollout(oldObject))) return UNTOUCHED
  const { kind, metadata } = object
  const named = `${kind.toLowerCase()}/${metadata.name}`
  const warn = (message: string): Answer => ({ warnings: [message] })
  const refuse = (message: string): Answer => ({ refusal: denial(`${kind} ${metadata.name}: ${message}`) })
  const wait = `Wait for the controller (kubectl wait --for condition=RolledOut ${named}), and write it again.`

  if (!oldObject) {
    if (textAt(object, 'spec', 'action') === 'Audit') return UNTOUCHED
    return warn(`A new ${kind} ${AT_ONCE}. To bring it in by waves, create it with action: Audit.`)
  }
  const changes = specText(object) !== specText(oldObject)
  if (!hasRollout(object)) {
    return changes || specsInForce(oldObject) ? warn(`Without spec.rollout, this spec ${AT_ONCE}.`) : UNTOUCHED
  }
  // The status stays as it is stored, whatever the write says of it.
  const written = { ...oldObject, spec: object.spec ?? {} }
  if (!hasRollout(oldObject)) {
    if (changes) return refuse(`add spec.rollout in a write of its own, since the other change ${AT_ONCE}.`)
    if (!specsInForce(written)) return UNTOUCHED
    return refuse(
      'its status is left from an earlier rollout, and would send releases back to an older spec. The controller ' +
        `clears it, or you can: kubectl patch ${named} --subresource status --type merge -p '{"status":{"rollout":null}}'`,
    )
  }
  if (!changes) return UNTOUCHED
  const recorded = recordedSpecs(oldObject)
  if (!recorded) {
    // A spec that does not compile is never recorded, and it must be possible to mend it.
    if (!parseResource(oldObject).ok) return warn(`No earlier spec is recorded, so this one ${AT_ONCE}.`)
    return refuse(
      `its present spec is not recorded yet, so this change would reach every release at once. ${wait} ` +
        'If no controller runs, or a policy file replaces this object, remove spec.rollout instead.',
    )
  }
  if (specsInForce(oldObject) || recorded.stages.length === 0) return UNTOUCHED
  return refuse(`its status still lists the change that was undone, which this write would bring back. ${wait}`)
}
