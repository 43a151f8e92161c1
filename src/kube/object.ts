import { listAt, textAt } from '../values/fields.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'
import type { ObjectRef } from './reference.ts'

/** A Kubernetes object. Only these fields are checked at the edge; adapters read the rest defensively. */
export type KubeObject = ValueMap & { apiVersion: string; kind: string; metadata: ValueMap & { name: string } }

export type Lookup =
  | { state: 'found'; object: KubeObject }
  | { state: 'missing' }
  /** For good, such as a lack of rights or encryption. A passing failure is an exception of the loader's. */
  | { state: 'unreadable'; reason: string }

/** Objects by reference, as they stand for one review. */
export interface ObjectReader {
  get(ref: ObjectRef): Lookup
}

export function isKubeObject(value: unknown): value is KubeObject {
  return (
    isMap(value) &&
    typeof value.apiVersion === 'string' &&
    typeof value.kind === 'string' &&
    isMap(value.metadata) &&
    typeof value.metadata.name === 'string'
  )
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')))
}

export function namespaceOf({ metadata }: KubeObject): string {
  return typeof metadata.namespace === 'string' ? metadata.namespace : ''
}

export function refOf(object: KubeObject): ObjectRef {
  const { apiVersion, kind, metadata } = object
  return { group: groupOf(apiVersion), kind, namespace: namespaceOf(object), name: metadata.name }
}

export function foundObject(lookup: Lookup): KubeObject | undefined {
  return lookup.state === 'found' ? lookup.object : undefined
}

export function conditionOf(object: KubeObject, type: string): Value | undefined {
  return listAt(object, 'status', 'conditions').find((condition) => textAt(condition, 'type') === type)
}

export const NO_OBJECTS: ObjectReader = { get: () => ({ state: 'missing' }) }

/** The API server's refusal. Commands tell it from other unreadable objects by identity. */
export const FORBIDDEN: Lookup = { state: 'unreadable', reason: 'valuesguard is not allowed to read it' }
