// Our own kinds as they stand in a cluster, with policy files laid over them.
import type { Logger } from 'pino'
import { refOf, type KubeObject } from '../kube/object.ts'
import { refKey, type ObjectRef } from '../kube/reference.ts'
import { OUR_RESOURCES } from '../policy/kinds.ts'
import type { Overlay } from '../policy/model.ts'
import { parseResource, type Parsed } from '../policy/parse.ts'
import { PolicySet } from '../policy/policy-set.ts'
import { isEqual } from '../values/value.ts'
import type { ClusterClient } from './client.ts'
import { trimmed } from './trim.ts'
import { watchIn, type Watch } from './watch.ts'

export interface StoredResource {
  object: KubeObject
  parsed: Parsed
  /** The newest version that compiled, if this process has seen one. It stays in force while `parsed` fails. */
  lastGood?: Parsed
  /** True when a policy file has the same kind and name, and counts instead. */
  replaced: boolean
}

export interface PolicyStoreOptions {
  client: ClusterClient
  log: Logger
  files?: readonly Parsed[]
  bundledProfiles?: ConstructorParameters<typeof PolicySet>[1]
  /** A label selector on the cluster-scoped kinds. */
  selector?: string
  /** Where overlays are watched. Absent: everywhere. */
  namespaces?: readonly string[]
  /** After an object came, went or changed its spec; not for its status or metadata. */
  onChange?: (ref: ObjectRef, before: StoredResource | undefined, after: StoredResource | undefined) => void
  /** After `current` may have changed. */
  onState?: () => void
}

/** Starts watching at once, until `stop`. */
export class PolicyStore {
  readonly #options: PolicyStoreOptions
  readonly #watches: Watch[]
  readonly #stored = new Map<string, StoredResource>()
  readonly #overlays = new Map<string, readonly Overlay[]>()
  #policies: PolicySet | undefined

  constructor(options: PolicyStoreOptions) {
    const { client, log, onState } = options
    this.#options = options
    this.#watches = OUR_RESOURCES.flatMap((resource) =>
      watchIn(resource.namespaced ? options.namespaces : undefined, {
        client,
        log,
        resource,
        labelSelector: resource.namespaced ? undefined : options.selector,
        onState,
        onObject: (object) => {
          this.#put(trimmed(object))
        },
        onDelete: (ref) => {
          this.#change(ref, undefined)
        },
      }),
    )
  }

  /** False while a verdict could rest on policies or overlays that are out of date. */
  get current(): boolean {
    return this.#watches.every((watch) => watch.current)
  }

  /** The same object until something in it changes. */
  get policies(): PolicySet {
    return (this.#policies ??= this.#build())
  }

  overlays(kind: string, namespace: string, name: string): readonly Overlay[] {
    return (this.#overlays.size > 0 ? this.#overlays.get(`${kind}/${namespace}/${name}`) : undefined) ?? []
  }

  get(ref: ObjectRef): StoredResource | undefined {
    return this.#stored.get(refKey(ref))
  }

  /** Every object in the cluster, overlays included, with its latest status. */
  all(): Iterable<StoredResource> {
    return this.#stored.values()
  }

  retryNow(): void {
    for (const watch of this.#watches) if (!watch.current) watch.retryNow()
  }

  stop(): void {
    for (const watch of this.#watches) watch.stop()
  }

  #put(object: KubeObject): void {
    const ref = refOf(object)
    const known = this.get(ref)
    const before = known?.object.metadata.uid === object.metadata.uid ? known : undefined
    if (before && isEqual(before.object.spec, object.spec)) {
      before.object = object
      return
    }
    const parsed = parseResource(object)
    const lastGood = parsed.ok ? parsed : before?.lastGood
    if (!parsed.ok) {
      const outcome = lastGood ? 'its last good version stays in force' : 'it is not in force'
      const fields = parsed.errors.map(({ field }) => field.join('.'))
      this.#options.log.error({ ...ref, fields }, `stored object does not compile; ${outcome}`)
    }
    const replaced = this.#options.files?.some(({ kind, name }) => kind === ref.kind && name === ref.name) ?? false
    this.#change(ref, { object, parsed, lastGood, replaced })
  }

  #change(ref: ObjectRef, after: StoredResource | undefined): void {
    const before = this.get(ref)
    if (after) this.#stored.set(refKey(ref), after)
    else this.#stored.delete(refKey(ref))
    if (ref.kind === 'ValuesOverlay') this.#moveOverlay(overlayOf(before), overlayOf(after))
    else this.#policies = undefined
    this.#options.onChange?.(ref, before, after)
  }

  #moveOverlay(before: Overlay | undefined, after: Overlay | undefined): void {
    for (const overlay of [before, after]) {
      if (!overlay) continue
      const key = `${overlay.release.kind}/${overlay.namespace}/${overlay.release.name}`
      const overlays = (this.#overlays.get(key) ?? []).filter(({ name }) => name !== overlay.name)
      if (overlay === after) overlays.push(overlay)
      if (overlays.length > 0) this.#overlays.set(key, overlays)
      else this.#overlays.delete(key)
    }
  }

  #build(): PolicySet {
    const all = [...(this.#options.files ?? [])]
    for (const { object, parsed, lastGood, replaced } of this.#stored.values()) {
      if (replaced || object.kind === 'ValuesOverlay') continue
      if (lastGood) all.push(lastGood)
      if (!parsed.ok) all.push(parsed)
    }
    return new PolicySet(all, this.#options.bundledProfiles)
  }
}

/** The overlay that is in force for a stored object. */
export function overlayOf(stored: StoredResource | undefined): Overlay | undefined {
  const parsed = stored?.lastGood
  return parsed?.ok && parsed.kind === 'ValuesOverlay' ? parsed.resource : undefined
}
