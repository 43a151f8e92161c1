// Reads what controllers and Helm write about a release. Any of it may be missing or malformed.
import { namespaceOf, type KubeObject, type ObjectReader } from '../kube/object.ts'
import type { Release } from './model.ts'
import { releasesOf } from './registry.ts'
import type { Owner } from './status.ts'

const NOTHING: ObjectReader = { get: () => ({ state: 'missing' }) }

/** As far as the object alone tells. */
export function declaredReleases(object: KubeObject): Release[] {
  return releasesOf(object, NOTHING)
}

export function ownerOf(object: KubeObject, part?: string): Owner {
  return { kind: object.kind, namespace: namespaceOf(object), name: object.metadata.name, part }
}
