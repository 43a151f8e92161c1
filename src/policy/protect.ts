import { getAt } from '../values/tree.ts'
import type { ValueMap } from '../values/value.ts'
import { sealOf, undoingOf } from './seal.ts'

export function isProtected(object: ValueMap): boolean {
  const { kind } = object
  if (kind !== 'ValuesPolicy' && kind !== 'RegistryMirror') return false
  return getAt(object, ['spec', 'protect']) === true || sealOf(object) !== undefined
}

/** Why a stored object may not be replaced by `newObject` or, without one, deleted. */
export function protectionProblem(oldObject: ValueMap, newObject: ValueMap | undefined): string | undefined {
  if (!isProtected(oldObject)) return undefined
  const effect = 'would take its values out of every release that it matches'
  if (!newObject) return protectionMessage(oldObject, `deleting it ${effect}`)
  if (sealOf(oldObject)) {
    const change = undoingOf(oldObject, newObject)
    return change && protectionMessage(oldObject, `${change} could undo it`)
  }
  const isAudit = (object: ValueMap): boolean => getAt(object, ['spec', 'action']) === 'Audit'
  if (!isAudit(newObject) || isAudit(oldObject)) return undefined
  return protectionMessage(oldObject, `setting it to Audit ${effect}`)
}

/** The refusal of a change to a protected object, with the way to make it on purpose. */
export function protectionMessage(object: ValueMap, danger: string): string {
  const kind = object.kind as string
  const name = getAt(object, ['metadata', 'name']) as string
  const [state, field] = sealOf(object) ? ['sealed', 'sealed'] : ['protected', 'protect']
  const command = `kubectl patch ${kind.toLowerCase()} ${name} --type merge -p '{"spec":{"${field}":false}}'`
  return (
    `${kind} ${name} is ${state}: ${danger}. ` +
    `If that is what you want, first set spec.${field} to false in a write of its own: ${command}`
  )
}
