import { refOf, type KubeObject, type Lookup } from '../kube/object.ts'
import { sameRef, type ObjectRef } from '../kube/reference.ts'
import type { Context } from './model.ts'

/** The context with some lookups answered differently. */
export function changing(context: Context, change: (ref: ObjectRef) => Lookup | undefined): Context {
  const { objects } = context
  return {
    ...context,
    objects: { get: (ref) => change(ref) ?? objects.get(ref), overlays: (...release) => objects.overlays(...release) },
  }
}

/** The context as if `object` were stored at `ref`, or nothing were. */
export function assuming(context: Context, object: KubeObject | undefined, ref: ObjectRef): Context {
  const lookup: Lookup = object ? { state: 'found', object } : { state: 'missing' }
  return changing(context, (asked) => (sameRef(asked, ref) ? lookup : undefined))
}

export function assumingAll(context: Context, objects: readonly KubeObject[]): Context {
  return objects.reduce((assumed, object) => assuming(assumed, object, refOf(object)), context)
}
