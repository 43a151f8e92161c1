import type { Resource } from './resources.ts'

export interface ObjectRef {
  /** Empty for the core group. */
  group: string
  kind: string
  /** Empty for a cluster-scoped object. */
  namespace: string
  name: string
}

export function refKey({ group, kind, namespace, name }: ObjectRef): string {
  return `${group}/${kind}/${namespace}/${name}`
}

/** The reverse of `refKey`, for an object that a cluster can hold: its name has no slash. */
export function refOfKey(key: string): ObjectRef {
  const [group = '', kind = '', namespace = '', name = ''] = key.split('/')
  return { group, kind, namespace, name }
}

export function sameRef(a: ObjectRef, b: ObjectRef): boolean {
  return a.name === b.name && a.kind === b.kind && a.namespace === b.namespace && a.group === b.group
}

export function refTo(
  resource: Pick<Resource, 'group' | 'kind' | 'scope'>,
  namespace: string,
  name: string,
): ObjectRef {
  return { group: resource.group, kind: resource.kind, namespace: resource.scope ? '' : namespace, name }
}

export function isOf(resource: Pick<Resource, 'group' | 'kind'>, ref: Pick<ObjectRef, 'group' | 'kind'>): boolean {
  return resource.kind === ref.kind && resource.group === ref.group
}
