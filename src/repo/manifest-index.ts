// Finds objects among the inputs. A repository often defines one object several times, once for each cluster.
import { append } from '../base/group-by.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import { formatPosition } from '../io/input-error.ts'
import { entryOf } from '../kube/entries.ts'
import { refOf } from '../kube/object.ts'
import { refKey, type ObjectRef } from '../kube/reference.ts'
import { getAt } from '../values/tree.ts'
import { isEqual, isMap } from '../values/value.ts'
import type { Manifest } from './manifests.ts'

export function closeness(a: Manifest, b: Manifest): number {
  const differs = a.scope.findIndex((part, i) => part !== b.scope[i])
  return differs < 0 ? a.scope.length : differs
}

/** True when SOPS has encrypted the object, or a file that it was generated from. */
export function isEncrypted({ object }: Manifest): boolean {
  return isMap(object.sops) || keysOf({ object }).some((key) => entryOf(object, key)?.text.includes('ENC[AES256_GCM,'))
}

export function keysOf({ object }: Pick<Manifest, 'object'>): string[] {
  return ['data', 'stringData'].flatMap((field) => {
    const entries = getAt(object, [field])
    return isMap(entries) ? Object.keys(entries) : []
  })
}

export class ManifestIndex {
  readonly #byRef = new Map<string, Manifest[]>()
  readonly #byKind = new Map<string, Manifest[]>()
  readonly #diagnostics: Diagnostics

  constructor(diagnostics: Diagnostics, manifests: Iterable<Manifest> = []) {
    this.#diagnostics = diagnostics
    for (const manifest of manifests) this.add(manifest)
  }

  add(manifest: Manifest): void {
    append(this.#byRef, refKey(refOf(manifest.object)), manifest)
    append(this.#byKind, manifest.object.kind, manifest)
  }

  ofKind({ group, kind }: Pick<ObjectRef, 'group' | 'kind'>): Manifest[] {
    return (this.#byKind.get(kind) ?? []).filter(({ object }) => refOf(object).group === group)
  }

  all(ref: ObjectRef): readonly Manifest[] {
    return this.#byRef.get(refKey(ref)) ?? []
  }

  /** The definition nearest to `from`. Of equally near ones it is the last, as when all are applied in order. */
  nearest(ref: ObjectRef, from: Manifest): Manifest | undefined {
    const all = this.all(ref)
    if (all.length < 2) return all[0]
    if (all.includes(from)) return from
    const best = all.reduce((most, manifest) => Math.max(most, closeness(from, manifest)), 0)
    const tied = all.filter((manifest) => closeness(from, manifest) === best)
    const chosen = tied.at(-1)
    const rival = tied.find(({ object }) => !isEqual(object, chosen?.object))
    if (chosen && rival) {
      const later = formatPosition(chosen.locate())
      this.#diagnostics.warn(
        `${ref.kind}/${ref.name} is defined again at ${later}, and that one is used`,
        rival.locate(),
      )
    }
    return chosen
  }
}
