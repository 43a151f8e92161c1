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
  /** By the definitions of one object among the inputs. */
  readonly #pairs = new WeakMap<readonly Manifest[], Map<Manifest, Manifest>>()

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
    if (!manifest) return undefined
    const proposed = inputs.index.all(ref)
    const pairs = this.#pairs.get(proposed) ?? pair(proposed, this.#source.index.all(ref))
    this.#pairs.set(proposed, pairs)
    return pairs.get(manifest)
  }
}

/** A tree may define an object once for each cluster. The definitions whose places are most alike belong together. */
function pair(proposed: readonly Manifest[], deployed: readonly Manifest[]): Map<Manifest, Manifest> {
  const olds = byPlace(deployed)
  const candidates = byPlace(proposed)
    .flatMap((now) =>
      olds
        // A name that is not known is no identity, so one set never inherits the violations of another.
        .filter((old) => now.set === undefined || old.set === undefined || now.set === old.set)
        .map((old) => ({ now, old, ...likeness(now.scope, old.scope) })),
    )
    .sort((a, b) => b.ending - a.ending || b.shared - a.shared)
  const pairs = new Map<Manifest, Manifest>()
  for (const { now, old } of candidates) {
    for (const manifest of now.unpaired.splice(0, old.unpaired.length)) {
      const partner = old.unpaired.shift()
      if (partner) pairs.set(manifest, partner)
    }
  }
  return pairs
}

interface Place {
  scope: readonly string[]
  /** The set whose template these come from, if it could not be filled in. */
  set: string | undefined
  unpaired: Manifest[]
}

/** One set may give thousands of objects the same name, too many to compare each with each. */
function byPlace(manifests: readonly Manifest[]): Place[] {
  const places = new Map<string, Place>()
  for (const manifest of manifests) {
    const { scope, partial, generatedBy } = manifest
    const set = partial ? generatedBy : undefined
    const key = JSON.stringify([scope, set])
    const place = places.get(key) ?? { scope, set, unpaired: [] }
    place.unpaired.push(manifest)
    places.set(key, place)
  }
  return [...places.values()]
}

/** The two trees start in different folders, so places are compared from their ends. */
function likeness(a: readonly string[], b: readonly string[]): { ending: number; shared: number } {
  const differs = a.toReversed().findIndex((part, i) => part !== b.at(-1 - i))
  return { ending: differs < 0 ? a.length : differs, shared: a.filter((part) => b.includes(part)).length }
}
