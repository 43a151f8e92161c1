import { refOf, type KubeObject, type Lookup } from '../kube/object.ts'
import { sameRef, type ObjectRef } from '../kube/reference.ts'
import type { Context, Write } from './model.ts'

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

/** The context of a write to `object`, which replaces `oldObject` among what `before` sees. */
export function replacing(context: Context, { object, oldObject }: Write, before = context): Context {
  // Adding a key to a spread is many times slower.
  return Object.assign({}, context, { stored: assuming(before, oldObject, refOf(object)).objects })
}
