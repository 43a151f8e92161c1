// What a cluster holds around one of Helm's records: its owners, and the revision that is deployed.
import { storageRef } from '../adapters/registry.ts'
import { recordLabelsOf } from '../charts/release-record.ts'
import type { RecordLabels } from '../engine/index.ts'
import { foundObject, namespaceOf, type KubeObject } from '../kube/object.ts'
import type { ObjectRef } from '../kube/reference.ts'
import { CONFIG_MAP, EVENT, SECRET, type Resource } from '../kube/resources.ts'
import { textAt } from '../values/fields.ts'
import type { ClusterCache } from './cache.ts'
import type { ClusterClient, ListOptions } from './client.ts'

/** The reason of the Event that remembers an uninstall, which itself deletes every record. */
export const UNINSTALLED = 'ReleaseUninstalled'

export interface Surroundings {
  owners: KubeObject[]
  /** The newest deployed revision before this one. Most reviews need not read it. */
  deployed?: ObjectRef | undefined
  /** The uids of the owners that have an `UNINSTALLED` Event. Looked up only for an install. */
  uninstalled: string[]
}

export class RecordStore {
  readonly #client: ClusterClient
  readonly #cache: ClusterCache

  constructor(client: ClusterClient, cache: ClusterCache) {
    this.#client = client
    this.#cache = cache
  }

  async around(record: RecordLabels, signal: AbortSignal): Promise<Surroundings> {
    const refs = this.#cache.dependents(storageRef(record.ref.namespace, record.release))
    const [lookups, deployed] = await Promise.all([
      Promise.all(refs.map(async (ref) => this.#cache.get(ref, signal))),
      this.#deployed(record, signal),
    ])
    const owners = lookups.flatMap((lookup) => foundObject(lookup) ?? [])
    const uninstalled: string[] = []
    for (const owner of record.status === 'pending-install' ? owners : []) {
      const uid = textAt(owner, 'metadata', 'uid') ?? ''
      const fieldSelector = `involvedObject.uid=${uid},reason=${UNINSTALLED}`
      const events = await this.#names(EVENT, { namespace: namespaceOf(owner), fieldSelector, signal })
      if (events.length > 0) uninstalled.push(uid)
    }
    return { owners, deployed, uninstalled }
  }

  async #deployed({ ref, release, revision }: RecordLabels, signal: AbortSignal): Promise<ObjectRef | undefined> {
    if (!(revision > 1) || !/^[\w.-]+$/.test(release)) return undefined
    const { namespace, kind } = ref
    const resource = kind === SECRET.kind ? SECRET : CONFIG_MAP
    const labelSelector = `owner=helm,status=deployed,name=${release}`
    const [newest] = (await this.#names(resource, { namespace, labelSelector, signal }))
      .map(recordLabelsOf)
      .filter((one) => one.revision < revision)
      .sort((a, b) => b.revision - a.revision)
    return newest?.ref
  }

  async #names(resource: Resource, options: ListOptions): Promise<KubeObject[]> {
    const found: KubeObject[] = []
    for await (const object of this.#client.list(resource, { ...options, metadataOnly: true })) found.push(object)
    return found
  }
}
