import { isMap } from '../values/value.ts'
import type { KubeObject } from './object.ts'

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration'

/** Drops, in place, the bookkeeping that triples an object's size. For an object that is about to be kept. */
export function trimmed(object: KubeObject): KubeObject {
  const { metadata } = object
  delete metadata.managedFields
  if (isMap(metadata.annotations)) Reflect.deleteProperty(metadata.annotations, LAST_APPLIED)
  return object
}
