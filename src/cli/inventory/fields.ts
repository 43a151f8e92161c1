// Reads what controllers and Helm write about a release. Any of it may be missing or malformed.
import { releasesOf } from '../../releases/adapters.ts'
import type { Release } from '../../releases/model.ts'
import { listAt, namespaceOf, textAt, type KubeObject, type ObjectView } from '../../releases/object.ts'
import { getAt, type Path } from '../../values/tree.ts'
import type { Value } from '../../values/value.ts'
import type { Owner } from './model.ts'

const NOTHING: ObjectView = { get: () => ({ state: 'missing' }), overlays: () => [] }

/** As far as the object alone tells. */
export function declaredReleases(object: KubeObject): Release[] {
  return releasesOf(object, NOTHING)
}

export function ownerOf(object: KubeObject, part?: string): Owner {
  return { kind: object.kind, namespace: namespaceOf(object), name: object.metadata.name, part }
}

export function conditionOf(object: KubeObject, type: string): Value | undefined {
  return listAt(object, 'status', 'conditions').find((condition) => textAt(condition, 'type') === type)
}

export function countAt(root: Value | undefined, ...path: Path): number | undefined {
  const value = getAt(root, path)
  return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0 ? value : undefined
}

/** In UTC, so that times compare as text. Go's zero time is absent. */
export function timeAt(root: Value | undefined, ...path: Path): string | undefined {
  const time = new Date(textAt(root, ...path) ?? '')
  return time.getTime() > 0 && time.getUTCFullYear() <= 9999 ? time.toISOString() : undefined
}
