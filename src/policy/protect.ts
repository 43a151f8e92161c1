import { getAt } from '../values/tree.ts'
import type { ValueMap } from '../values/value.ts'

/** Why a stored object may not be replaced by `newObject` or, without one, deleted. */
export function protectionProblem(oldObject: ValueMap, newObject: ValueMap | undefined): string | undefined {
  const { kind } = oldObject
  if (kind !== 'ValuesPolicy' && kind !== 'RegistryMirror') return undefined
  if (getAt(oldObject, ['spec', 'protect']) !== true) return undefined
  const isAudit = (object: ValueMap): boolean => getAt(object, ['spec', 'action']) === 'Audit'
  if (newObject && (!isAudit(newObject) || isAudit(oldObject))) return undefined

  const name = getAt(oldObject, ['metadata', 'name']) as string
  const change = newObject ? 'setting it to Audit' : 'deleting it'
  const command = `kubectl patch ${kind.toLowerCase()} ${name} --type merge -p '{"spec":{"protect":false}}'`
  return (
    `${kind} ${name} is protected: ${change} would take its values out of every release that it matches. ` +
    `If that is what you want, first set spec.protect to false in a write of its own: ${command}`
  )
}
