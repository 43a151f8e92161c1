import { releaseResourceOf } from '../releases/adapters.ts'
import { isSet, refOf, type KubeObject } from '../releases/object.ts'
import { getKey, isEqual, isMap, type Value } from '../values/value.ts'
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
  const inert = { '': ['status', ...cleared], metadata: ['finalizers'], spec: ['suspend'] }
  const parts = (of: KubeObject): Record<keyof typeof inert, Value | undefined> => ({
    '': of,
    metadata: of.metadata,
    spec: of.spec,
  })
  const [before, after] = [parts(oldObject), parts(object)]
  const sections = ['spec', 'metadata', ''] as const
  if (sections.every((name) => inert[name].every((key) => isSame(before[name], after[name], key)))) return false

  const ignored = {
    '': [...inert[''], 'metadata', 'spec'],
    metadata: [...inert.metadata, ...BOOKKEEPING],
    spec: inert.spec,
  }
  return sections.every((name) =>
    [...keysOf(before[name]), ...keysOf(after[name])].every(
      (key) => ignored[name].includes(key) || isSame(before[name], after[name], key),
    ),
  )
}

function keysOf(value: Value | undefined): string[] {
  return isMap(value) ? Object.keys(value) : []
}

/** A controller's update goes through a Go struct, which drops what is false or empty. */
function isSame(a: Value | undefined, b: Value | undefined, key: string): boolean {
  const [left, right] = [a, b].map((map) => (isMap(map) ? getKey(map, key) : undefined))
  return isEqual(left, right) || (!isSet(left) && !isSet(right))
}
