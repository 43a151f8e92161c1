import type { ReleaseResource } from '../adapters/adapter.ts'
import { releaseResourceOf } from '../adapters/registry.ts'
import { isUnchanged } from '../adapters/unchanged.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { childOf, getAt } from '../values/tree.ts'
import { isEqual, isMap, type Value } from '../values/value.ts'
import type { Write } from './model.ts'

const BOOKKEEPING = ['resourceVersion', 'generation', 'managedFields']

/**
 * True for a write that changes only finalizers, status or `suspend`. One that changes nothing at all is not inert:
 * that is how a release is re-admitted.
 */
export function isInert({ object, oldObject }: Write): boolean {
  if (!oldObject) return false
  const { otherFields = [], comparisons, annotations } = releaseResourceOf(refOf(object)) ?? {}
  // A finished operation is cleared along with the status.
  const cleared = otherFields.filter((field) => object[field] === undefined)
  const differs = (...path: string[]): boolean => !isUnchanged(getAt(oldObject, path), getAt(object, path))
  return (
    (differs('spec', 'suspend') ||
      differs('metadata', 'finalizers') ||
      ['status', ...cleared].some((key) => differs(key))) &&
    isSameBut(oldObject.spec, object.spec, ['suspend'], comparisons) &&
    isSameBut(oldObject.metadata, object.metadata, ['finalizers', 'annotations', ...BOOKKEEPING]) &&
    isEqual(annotationsOf(oldObject, annotations), annotationsOf(object, annotations)) &&
    otherFields.every((field) => cleared.includes(field) || isEqual(oldObject[field], object[field])) &&
    isSameBut(oldObject, object, ['status', 'metadata', 'spec', ...otherFields])
  )
}

/** True for an inert write that ends a release's suspension. */
export function isResume(write: Write): boolean {
  const [was, is] = [write.oldObject, write.object].map((one) => getAt(one, ['spec', 'suspend']) === true)
  return was === true && !is && releaseResourceOf(refOf(write.object)) !== undefined && isInert(write)
}

function isSameBut(
  a: Value | undefined = {},
  b: Value | undefined = {},
  ignored: readonly string[],
  comparisons: ReleaseResource['comparisons'] = {},
): boolean {
  if (!isMap(a) || !isMap(b)) return isEqual(a, b)
  return Object.keys({ ...a, ...b }).every(
    (key) =>
      ignored.includes(key) ||
      isUnchanged(childOf(a, key), childOf(b, key), Object.hasOwn(comparisons, key) ? comparisons[key] : undefined),
  )
}

/** Without those whose value counts as absent. */
function annotationsOf(object: KubeObject, asAbsent: ReleaseResource['annotations'] = {}): Value {
  const all = getAt(object, ['metadata', 'annotations']) ?? {}
  return isMap(all) ? Object.fromEntries(Object.entries(all).filter(([key, value]) => value !== asAbsent[key])) : all
}
