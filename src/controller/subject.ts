// A subject is what the controller reviews as one: a release with all its objects, or a chart source.
import { createHash } from 'node:crypto'
import { membersOf, releaseKeyOf, releaseResourceOf } from '../adapters/registry.ts'
import { ClusterCache } from '../cluster/cache.ts'
import { ClusterClient } from '../cluster/client.ts'
import { readLive } from '../cluster/read-live.ts'
import type { Context, ObjectView } from '../engine/index.ts'
import { withObjects, type Loaded, type ObjectSource } from '../io/object-source.ts'
import { foundObject, refOf, type KubeObject } from '../kube/object.ts'
import { refOfKey, type ObjectRef } from '../kube/reference.ts'
import { textAt } from '../values/fields.ts'
import { canonicalJson, type Value } from '../values/value.ts'

/** Runs a pure review of a subject. Its own objects are read from the API server, never from the cache. */
export async function reviewAfresh<T>(
  key: string,
  { client, cache }: { client: ClusterClient; cache: ClusterCache },
  review: (context: Context) => T,
  onOtherRead?: (ref: ObjectRef) => void,
): Promise<Loaded<T>> {
  const [{ policies, overlays }, now] = [cache, Date.now()]
  const get: ObjectSource['get'] = (ref) => {
    if (releaseKeyOf(ref) === key) return readLive(client, ref)
    onOtherRead?.(ref)
    return cache.get(ref)
  }
  return withObjects({ get, overlays }, (objects) => review({ policies, objects, now }))
}

/** Equal for two versions of a release object that differ only in status and bookkeeping. */
export function digestOfRelease(object: KubeObject): string {
  const { uid, labels, annotations, deletionTimestamp } = object.metadata
  const fields = ['spec', ...(releaseResourceOf(refOf(object))?.otherFields ?? [])].map((field) => object[field])
  return digestOf(uid, labels, annotations, deletionTimestamp, ...fields)
}

/** The object that stands for a subject. One that is being deleted counts as gone. */
export function principalOf(key: string, view: ObjectView): KubeObject | undefined {
  const principal = membersOf(refOfKey(key)).flatMap((member) => foundObject(view.get(member)) ?? [])[0]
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
