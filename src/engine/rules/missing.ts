import { sameRef } from '../../kube/reference.ts'
import { getAt } from '../../values/tree.ts'
import type { Value } from '../../values/value.ts'
import { showPath, showValue } from '../findings.ts'
import type { Demand } from '../priority.ts'
import { blindSpot, isComposed, isSecretAt, listRootOf, locate, winnerAt } from '../stack.ts'
import type { Check } from './check.ts'

/** Reports a value that mutation should have written. `instead` tells this finding from others at the path. */
export function reportMissing({ binding, required, written, report }: Check, demand: Demand, instead?: Value): void {
  const { stack } = required
  const { rule, path } = demand
  const [target, wanted] = [showPath(stack, path), showValue(required.baseline.stored(demand))]
  const slots = stack.layers.filter((layer) => layer.slot)
  const slot = slots.find((layer) => sameRef(layer.owner, written ?? stack.base)) ?? slots[0]
  const list = listRootOf(path) ?? (rule === 'ensure' ? path : undefined)
  const blind = blindSpot(stack)
  const winner = winnerAt(stack, list ?? path)
  const isOutranked =
    winner !== undefined &&
    slot !== undefined &&
    !winner.edit &&
    (winner.mayOutrank
      ? getAt(slot.values, list ?? path) !== undefined
      : stack.layers.indexOf(winner) > stack.layers.indexOf(slot))
  const holder = winner ?? (demand.anchor ? winnerAt(stack, path.slice(0, demand.anchor)) : undefined)

  let message =
    rule === 'ensure'
      ? `${target} must hold ${wanted}, and does not.`
      : `${target} is enforced as ${wanted}, and is missing.`
  let pending = false
  if (slot?.recorded) {
    const isPlain = rule === 'enforce' && path.every((step) => typeof step === 'string' && /^[\w-]+$/.test(step))
    const flag = isPlain && /^[^']{1,60}$/.test(wanted) ? `--set-json '${target}=${wanted}', or ` : ''
    message += ` Pass ${flag}the file that "valuesguard values" prints.`
  } else if (stack.readOnly) {
    message += ` Nothing can write it into this release. Add it to ${slot?.source ?? 'the release'}.`
  } else if (list && isSecretAt(stack, list)) {
    message += ' The list comes from a Secret, which is never copied. Add it in the Secret.'
  } else if (rule === 'ensure' && blind?.unread?.state === 'opaque') {
    message += ` Writing the list could hide one in ${blind.source}. Put the whole list in ${slot?.source ?? 'the release'}.`
  } else if (isOutranked) {
    message += ` ${winner.source} outranks what valuesguard can write. Change it there.`
  } else if (!slot?.edit || stack.isWritable?.(path) === false) {
    message += ` It cannot be written to ${slot?.source ?? 'the release'}. Set it there yourself.`
  } else if (binding.policy.action === 'Audit') {
    message = `Would ${rule === 'ensure' ? `add ${wanted} to ${target}` : `set ${target} to ${wanted}`}.`
    pending = true
  } else if (written && holder?.edit && !sameRef(holder.owner, written)) {
    message += ` It goes into ${holder.source}, which this write cannot change. Set it there, or create that object after this one.`
    pending = true
  } else {
    message += ' valuesguard adds it when the release is written: retry, or set it yourself.'
    pending = true
  }
  // A policy in Audit that only has values to add finds nothing wrong with the release.
  const advisory = pending && binding.policy.action === 'Audit'
  report({
    rule,
    path,
    value: instead,
    message,
    topic: 'missing',
    pending,
    advisory,
    consequent: !isComposed(stack),
    source: (isOutranked ? winner : slot)?.source,
    location: isOutranked ? locate(winner, path) : slot && locate(slot, path),
  })
}
