// A subject is what the controller reviews as one: a release with all its objects, or a Flux chart source.
import { createHash } from 'node:crypto'
import { CHART_SOURCES, membersOf, RELEASE_RESOURCES, releaseResourceOf } from '../adapters/registry.ts'
import type { ObjectView } from '../engine/model.ts'
import { foundObject, refOf, type KubeObject } from '../kube/object.ts'
import { isOf, type ObjectRef } from '../kube/reference.ts'
import type { Resource } from '../kube/resources.ts'
import { textAt } from '../values/fields.ts'
import { canonicalJson, type Value } from '../values/value.ts'

/** The reverse of `releaseKeyOf`, which names subjects. */
export function refOfKey(key: string): ObjectRef {
  const [group = '', kind = '', namespace = '', name = ''] = key.split('/')
  return { group, kind, namespace, name }
}

export function resourceOf(object: KubeObject): Resource {
  const resource = [...RELEASE_RESOURCES, ...CHART_SOURCES].find((one) => isOf(one, refOf(object)))
  if (!resource) throw new Error(`${object.kind} is neither a release nor a chart source`)
  return resource
}

/** The object that stands for a subject. One that is being deleted counts as gone. */
export function principalOf(key: string, view: ObjectView): KubeObject | undefined {
  const ref = refOfKey(key)
  const members = (releaseResourceOf(ref) ? membersOf(ref) : [ref]).map((member) => foundObject(view.get(member)))
  const principal = members.find((member) => member !== undefined)
  return principal && !isTerminating(principal) ? principal : undefined
}

export function isTerminating(object: KubeObject): boolean {
  return textAt(object, 'metadata', 'deletionTimestamp') !== undefined
}

/** Stands in for a value that is compared later but not kept. */
export function digestOf(...values: (Value | undefined)[]): string {
  const text = canonicalJson(values.map((value) => value ?? null))
  return createHash('sha256').update(text).digest().toString('hex', 0, 8)
}
