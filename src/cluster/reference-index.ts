import { referencesOf, releaseResourceOf } from '../adapters/registry.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { refKey, type ObjectRef } from '../kube/reference.ts'

/** Which release objects use a ConfigMap, Secret or chart source. It holds names, never the objects. */
export class ReferenceIndex {
  readonly #targets = new Map<string, readonly string[]>()
  readonly #referrers = new Map<string, Map<string, ObjectRef>>()

  /** Takes a release object or a chart source. */
  update(object: KubeObject): void {
    const ref = refOf(object)
    const key = refKey(ref)
    const targets = referencesOf(object).map(refKey)
    this.remove(ref)
    if (targets.length > 0) this.#targets.set(key, targets)
    for (const target of targets) {
      this.#referrers.set(target, (this.#referrers.get(target) ?? new Map<string, ObjectRef>()).set(key, ref))
    }
  }

  remove(ref: ObjectRef): void {
    const key = refKey(ref)
    for (const target of this.#targets.get(key) ?? []) {
      const referrers = this.#referrers.get(target)
      referrers?.delete(key)
      if (referrers?.size === 0) this.#referrers.delete(target)
    }
    this.#targets.delete(key)
  }

  /** The release objects that refer to an object, directly or through chart sources. */
  dependents(ref: ObjectRef): ObjectRef[] {
    const direct = this.#referrers.get(refKey(ref))
    if (!direct) return []
    // A map's iterator also visits what is added meanwhile, and each key once.
    const reached = new Map(direct)
    for (const key of reached.keys()) {
      for (const [next, referrer] of this.#referrers.get(key) ?? []) reached.set(next, referrer)
    }
    return [...reached.values()].filter((referrer) => releaseResourceOf(referrer))
  }
}
