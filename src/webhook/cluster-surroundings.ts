import { setTimeout as sleep } from 'node:timers/promises'
import { RELEASE_RESOURCES } from '../adapters/registry.ts'
import { ClusterSource } from '../cluster/cluster-source.ts'
import type { ObjectSource } from '../cluster/object-source.ts'
import { PolicyStore, type PolicyStoreOptions } from '../cluster/policy-store.ts'
import { ReferenceIndex } from '../cluster/reference-index.ts'
import { watchIn, type Watch } from '../cluster/watch.ts'
import type { KubeObject } from '../kube/object.ts'
import type { ObjectRef } from '../kube/reference.ts'
import type { PolicySet } from '../policy/policy-set.ts'
import type { Deadline } from './deadline.ts'
import type { ClusterState } from './state.ts'

const POLL_MS = 20

/** Starts watching at once, until `stop`. */
export class ClusterSurroundings implements ClusterState {
  readonly selector: string | undefined
  readonly #store: PolicyStore
  readonly #source: ClusterSource
  readonly #releases: Watch[]
  readonly #index = new ReferenceIndex()
  readonly #namespaces: ReadonlySet<string> | undefined
  #ready = false

  constructor(options: Omit<PolicyStoreOptions, 'onChange' | 'onState'>) {
    const { client, log, namespaces } = options
    const onChange = (ref: ObjectRef, object?: KubeObject): void => {
      if (object) this.#index.update(object)
      else this.#index.remove(ref)
    }
    const onObject = (object: KubeObject): void => {
      this.#index.update(object)
    }
    const onState = (): void => {
      // The guard needs a first picture of the releases. After that, only policies decide: they alone must be current.
      const indexed = this.#source.started && this.#releases.every(({ state }) => state !== 'starting')
      const ready = indexed && this.#store.current
      if (ready !== this.#ready) log[ready ? 'info' : 'warn'](`policies are ${ready ? 'current' : 'out of date'}`)
      this.#ready = ready
    }
    this.selector = options.selector
    this.#namespaces = namespaces && new Set(namespaces)
    this.#store = new PolicyStore({ ...options, onState })
    this.#source = new ClusterSource({ client, log, namespaces, overlays: this.#store, onChange, onState })
    this.#releases = RELEASE_RESOURCES.flatMap((resource) =>
      watchIn(namespaces, { client, log, resource, onObject, onDelete: onChange, onState }),
    )
  }

  get ready(): boolean {
    return this.#ready
  }

  get policies(): PolicySet {
    return this.#store.policies
  }

  async awaitReady(deadline: Deadline): Promise<void> {
    // A review has arrived, so the API server is up, whatever our watches last saw.
    this.#store.retryNow()
    const giveUpAt = deadline.remainingMs / 2
    while (!this.#ready && deadline.remainingMs > giveUpAt) await sleep(POLL_MS)
  }

  objects(deadline: Deadline): ObjectSource {
    return {
      get: (ref) => this.#source.cached(ref) ?? this.#source.get(ref, deadline.signal),
      overlays: (kind, namespace, name) => this.#store.overlays(kind, namespace, name),
    }
  }

  dependents(ref: ObjectRef): readonly ObjectRef[] {
    return this.#index.dependents(ref)
  }

  looksAfter(namespace: string): boolean {
    return this.#namespaces?.has(namespace) ?? true
  }

  stop(): void {
    for (const watcher of [this.#store, this.#source, ...this.#releases]) watcher.stop()
  }
}
