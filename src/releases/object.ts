import type { Overlay } from '../policy/model.ts'
import { getAt, type Path } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'

/** A Kubernetes object. Only these fields are checked at the edge; adapters read the rest defensively. */
export type KubeObject = ValueMap & { apiVersion: string; kind: string; metadata: ValueMap & { name: string } }

export interface ObjectRef {
  /** Empty for the core group. */
  group: string
  kind: string
  /** Empty for a cluster-scoped object. */
  namespace: string
  name: string
}

export type Lookup =
  | { state: 'found'; object: KubeObject }
  | { state: 'missing' }
  /** For good, such as a lack of rights or encryption. A passing failure is an exception of the loader's. */
  | { state: 'unreadable'; reason: string }

/** The objects around a release, as they stand for one review. */
export interface ObjectView {
  get(ref: ObjectRef): Lookup
  /** The valid overlays in a namespace that name a release of this kind and name, in any order. */
  overlays(kind: string, namespace: string, name: string): readonly Overlay[]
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

export function refKey({ group, kind, namespace, name }: ObjectRef): string {
  return `${group}/${kind}/${namespace}/${name}`
}

export function sameRef(a: ObjectRef, b: ObjectRef): boolean {
  return a.name === b.name && a.kind === b.kind && a.namespace === b.namespace && a.group === b.group
}

export function foundObject(lookup: Lookup): KubeObject | undefined {
  return lookup.state === 'found' ? lookup.object : undefined
}

/** The string at a path. An empty one is absent, as it is to a Go controller. */
export function textAt(root: Value | undefined, ...path: Path): string | undefined {
  const value = getAt(root, path)
  return typeof value === 'string' && value !== '' ? value : undefined
}

export function listAt(root: Value | undefined, ...path: Path): readonly Value[] {
  const value = getAt(root, path)
  return Array.isArray(value) ? value : []
}

/** False for what a Go controller cannot tell from an absent field. */
export function isSet(value: Value | undefined): value is Value {
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value)
}
