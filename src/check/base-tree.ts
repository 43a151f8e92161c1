// The tree as it is deployed, standing in for the objects that a cluster has stored.
import { membersOf } from '../adapters/registry.ts'
import type { ObjectSource } from '../io/object-source.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { isOf, sameRef, type ObjectRef } from '../kube/reference.ts'
import { NAMESPACE } from '../kube/resources.ts'
import { FileSource, type FileSourceOptions } from '../repo/file-source.ts'
import type { Manifest } from '../repo/manifests.ts'

export class BaseTree {
  readonly #source: FileSource

  /** `stored` holds the manifests that admission changes, as it would store them. */
  constructor(manifests: readonly Manifest[], stored: ReadonlyMap<Manifest, KubeObject>, options: FileSourceOptions) {
    this.#source = new FileSource(manifests, options)
    for (const [manifest, object] of stored) this.#source.stored.set(manifest, object)
  }

  /** The manifests that hold the release in `from`, a manifest of `inputs`, as it is deployed. */
  membersOf(from: Manifest, inputs: FileSource): Manifest[] {
    return membersOf(refOf(from.object)).flatMap((ref) => this.#deployedAs(ref, from, inputs) ?? [])
  }

  /** What the cluster of the release in `from`, a manifest of `inputs`, holds today. */
  around(from: Manifest, inputs: FileSource): ObjectSource {
    const members = membersOf(refOf(from.object))
    const [release] = this.membersOf(from, inputs)
    return {
      get: (ref, signal) => {
        const given = inputs.index.all(ref).length > 0
        // Namespaces are applied before all else, so both sides of a write are judged under the new labels.
        if (isOf(NAMESPACE, ref) || (!given && !release)) return inputs.around(from).get(ref, signal)
        const isMember = members.some((member) => sameRef(member, ref))
        const near = release && !(given && isMember) ? release : this.#deployedAs(ref, from, inputs)
        return near ? this.#source.around(near).get(ref, signal) : { state: 'missing' }
      },
      overlays: (...named) => this.#source.around(release ?? from).overlays(...named),
    }
  }

  #deployedAs(ref: ObjectRef, from: Manifest, inputs: FileSource): Manifest | undefined {
    const manifest = inputs.index.nearest(ref, from)
    return manifest && pair(inputs.index.all(ref), this.#source.index.all(ref)).get(manifest)
  }
}

/** A tree may define an object once for each cluster. The definitions whose places are most alike belong together. */
function pair(proposed: readonly Manifest[], deployed: readonly Manifest[]): Map<Manifest, Manifest> {
  const candidates = proposed
    .flatMap((now) => deployed.map((old) => ({ now, old, ...likeness(now.scope, old.scope) })))
    .sort((a, b) => b.ending - a.ending || b.shared - a.shared)
  const pairs = new Map<Manifest, Manifest>()
  const taken = new Set<Manifest>()
  for (const { now, old } of candidates) {
    if (pairs.has(now) || taken.has(old)) continue
    pairs.set(now, old)
    taken.add(old)
  }
  return pairs
}

/** The two trees start in different folders, so places are compared from their ends. */
function likeness(a: readonly string[], b: readonly string[]): { ending: number; shared: number } {
  const differs = a.toReversed().findIndex((part, i) => part !== b.at(-1 - i))
  return { ending: differs < 0 ? a.length : differs, shared: a.filter((part) => b.includes(part)).length }
}
