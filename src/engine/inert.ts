import { releaseResourceOf } from '../adapters/registry.ts'
import { refOf } from '../kube/object.ts'
import { isSet } from '../values/fields.ts'
import { childOf } from '../values/tree.ts'
import { isEqual, isMap, type Value } from '../values/value.ts'
import type { Write } from './model.ts'

const BOOKKEEPING = ['resourceVersion', 'generation', 'managedFields']

/**
 * True for a write that changes only finalizers, status or `suspend`. One that changes nothing at all is not inert:
 * that is how a release is re-admitted.
 */
export function isInert({ object, oldObject }: Write): boolean {
  if (!oldObject) return false
  // A finished operation is cleared along with the status.
  const cleared = (releaseResourceOf(refOf(object))?.otherFields ?? []).filter((field) => !isSet(object[field]))
  const inertChanged =
    !isSame(oldObject.spec, object.spec, 'suspend') ||
    !isSame(oldObject.metadata, object.metadata, 'finalizers') ||
    ['status', ...cleared].some((key) => !isSame(oldObject, object, key))
  return (
    inertChanged &&
    isSameBut(oldObject.spec, object.spec, ['suspend']) &&
    isSameBut(oldObject.metadata, object.metadata, ['finalizers', ...BOOKKEEPING]) &&
    isSameBut(oldObject, object, ['status', 'metadata', 'spec', ...cleared])
  )
}

function isSameBut(a: Value | undefined, b: Value | undefined, ignored: readonly string[]): boolean {
  return [...keysOf(a), ...keysOf(b)].every((key) => ignored.includes(key) || isSame(a, b, key))
}

function keysOf(value: Value | undefined): string[] {
  return isMap(value) ? Object.keys(value) : []
}

/** A controller's update goes through a Go struct, which drops what is false or empty. */
function isSame(a: Value | undefined, b: Value | undefined, key: string): boolean {
  const left = childOf(a, key)
  const right = childOf(b, key)
  return isEqual(left, right) || (!isSet(left) && !isSet(right))
}
