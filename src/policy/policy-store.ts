// Our own kinds as they stand in a cluster, with policy files laid over them.
import { ReverseIndex } from '../base/reverse-index.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { refKey, type ObjectRef } from '../kube/reference.ts'
import type { Resource } from '../kube/resources.ts'
import { trimmed } from '../kube/trim.ts'
import { withValue } from '../values/tree.ts'
import { isEqual, type Value } from '../values/value.ts'
import { OVERLAY, POLICY_KINDS } from './kinds.ts'
import type { Overlay } from './model.ts'
import { parseResource, type Parsed } from './parse.ts'
import { PolicySet } from './policy-set.ts'
import { recordedSpecs } from './rollout.ts'
import { sealOf } from './seal.ts'

export interface StoredResource {
  object: KubeObject
  parsed: Parsed
  /**
   * The newest version that compiled, if this process has seen one. It stays in force while `parsed` fails,
   * unless a rollout's status says what does.
   */
  lastGood?: Parsed
  /** True when a policy file has the same kind and name, and counts instead. */
  replaced: boolean
}

export interface PolicyStoreOptions {
  files?: readonly Parsed[]
  bundledProfiles?: ConstructorParameters<typeof PolicySet>[1]
  /** After an object came, went or changed its spec or the specs that its rollout records; not for anything else. */
  onPolicy?: (ref: ObjectRef, before: StoredResource | undefined, after: StoredResource | undefined) => void
}

/** Lists one kind. Resolves with false when that is forbidden. */
export type Lister = (resource: Resource, visit: (object: KubeObject) => unknown) => Promise<boolean>

/**
 * Watches feed it through `update`, and a command that runs once through `load`. Either way, a policy that
 * does not compile is listed in `policies.broken`, and only its last good version is in force.
 */
export class PolicyStore {
  readonly #options: PolicyStoreOptions
  readonly #stored = new Map<string, StoredResource>()
  readonly #overlays = new ReverseIndex<Overlay>()
  #policies: PolicySet | undefined

  constructor(options: PolicyStoreOptions) {
    this.#options = options
  }

  /** The same object until something in it changes. */
  get policies(): PolicySet {
    return (this.#policies ??= this.#build(this.#stored.values()))
  }

  /** What `policies` is made of. */
  get parsed(): Parsed[] {
    return this.#counted(this.#stored.values())
  }

  readonly overlays = (kind: string, namespace: string, name: string): readonly Overlay[] =>
    this.#overlays.get(overlayKey({ namespace, release: { kind, name } }))

  get(ref: ObjectRef): StoredResource | undefined {
    return this.#stored.get(refKey(ref))
  }

  /** Every object in the cluster, overlays included, with its latest status. */
  all(): Iterable<StoredResource> {
    return this.#stored.values()
  }

  /** The policies as they would be with `object` stored or, without one, deleted. Nothing when a file counts instead. */
  policiesWith(ref: ObjectRef, object: KubeObject | undefined): PolicySet | undefined {
    const before = this.get(ref)
    const after = object && this.#compile(object, before?.lastGood)
    if ((after ?? before)?.replaced) return undefined
    return this.#build([...[...this.all()].filter((one) => one !== before), ...(after ? [after] : [])])
  }

  /** Takes all kinds of a scope or, if one is forbidden, none: a policy without its exceptions would deny too much. */
  async load(scope: 'Cluster' | 'Namespaced', list: Lister): Promise<boolean> {
    const objects: KubeObject[] = []
    let complete = true
    for (const resource of scope === 'Cluster' ? POLICY_KINDS : [OVERLAY]) {
      if (!(await list(resource, (object) => objects.push(object)))) complete = false
    }
    if (complete) for (const object of objects) this.update(refOf(object), object)
    return complete
  }

  /** `object` is absent when it was deleted. */
  update(ref: ObjectRef, object?: KubeObject): void {
    const before = this.get(ref)
    const earlier = before?.object.metadata.uid === object?.metadata.uid ? before : undefined
    if (object && earlier && decidesAlike(earlier.object, object)) {
      earlier.object = trimmed(object)
      return
    }
    const after = object && this.#compile(trimmed(object), earlier?.lastGood)
    if (after) this.#stored.set(refKey(ref), after)
    else this.#stored.delete(refKey(ref))
    const [oldOverlay, overlay] = [before, after].map(overlayOf)
    if (oldOverlay) this.#overlays.set(oldOverlay, [])
    if (overlay) this.#overlays.add(overlay, overlayKey(overlay))
    if (ref.kind !== 'ValuesOverlay') this.#policies = undefined
    this.#options.onPolicy?.(ref, before, after)
  }

  #compile(object: KubeObject, lastGood: Parsed | undefined): StoredResource {
    const parsed = parseResource(object)
    const replaced = (this.#options.files ?? []).some(({ kind, name }) => kind === parsed.kind && name === parsed.name)
    // What a status records is the same for every replica, whatever this one has seen.
    const fallback = recordedSpecs(object) ? undefined : lastGood
    return { object, parsed, lastGood: parsed.ok ? parsed : fallback, replaced }
  }

  #build(stored: Iterable<StoredResource>): PolicySet {
    return new PolicySet(this.#counted(stored), this.#options.bundledProfiles)
  }

  #counted(stored: Iterable<StoredResource>): Parsed[] {
    const all = [...(this.#options.files ?? [])]
    for (const { object, parsed, lastGood, replaced } of stored) {
      if (replaced || object.kind === 'ValuesOverlay') continue
      if (lastGood) all.push(lastGood)
      if (!parsed.ok) all.push(parsed)
    }
    return all
  }
}

/** A server's file may be a copy of a stored object, whose uid would cost it the rank of a baked one. */
export function baked(file: Parsed): Parsed {
  const isCopy = file.ok && sealOf(file.object) === 'stored'
  return isCopy ? parseResource(withValue(file.object, ['metadata', 'uid'], undefined)) : file
}

function decidesAlike(a: KubeObject, b: KubeObject): boolean {
  const [one, other] = [a, b].map((object) => recordedSpecs(object) as Value | undefined)
  return isEqual(a.spec, b.spec) && isEqual(one, other)
}

/** Names the release that an overlay is for. */
export function overlayKey({ namespace, release }: Pick<Overlay, 'namespace' | 'release'>): string {
  return `${release.kind}/${namespace}/${release.name}`
}

/** The overlay that is in force for a stored object. */
export function overlayOf(stored: StoredResource | undefined): Overlay | undefined {
  const parsed = stored?.lastGood
  return parsed?.ok && parsed.kind === 'ValuesOverlay' ? parsed.resource : undefined
}
