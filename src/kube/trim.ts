import { isMap } from '../values/value.ts'
import type { KubeObject } from './object.ts'

/** Drops, in place, the bookkeeping that triples an object's size. For an object that is about to be kept. */
export function trimmed(object: KubeObject): KubeObject {
  const { metadata } = object
  delete metadata.managedFields
  if (isMap(metadata.annotations)) delete metadata.annotations['kubectl.kubernetes.io/last-applied-configuration']
  return object
}
