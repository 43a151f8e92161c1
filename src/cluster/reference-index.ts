import { referencesOf, releaseResourceOf, storageOf, storageRef } from '../adapters/registry.ts'
import { ReverseIndex } from '../base/reverse-index.ts'
import { NO_OBJECTS, type KubeObject } from '../kube/object.ts'
import { refKey, refOfKey, type ObjectRef } from '../kube/reference.ts'

/** Which release objects use a ConfigMap, Secret or chart source, or own Helm's records. It holds names, never the objects. */
export class ReferenceIndex extends ReverseIndex<string> {
  /** Takes a release object or a chart source. `object` is absent when it was deleted. */
  update(ref: ObjectRef, object?: KubeObject): void {
    const storage = object && storageOf(object, NO_OBJECTS)
    const records = storage ? [storageRef(storage.namespace, storage.name)] : []
    this.set(refKey(ref), object ? [...referencesOf(object), ...records].map(refKey) : [])
  }

  /** The release objects that refer to an object, directly or through chart sources. */
  dependents(ref: ObjectRef): ObjectRef[] {
    // A set's iterator also visits what is added meanwhile, and each key once.
    const reached = new Set(this.get(refKey(ref)))
    for (const key of reached) for (const next of this.get(key)) reached.add(next)
    return Array.from(reached, refOfKey).filter((referrer) => releaseResourceOf(referrer))
  }
}
