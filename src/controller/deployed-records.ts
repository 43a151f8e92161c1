// Which of Helm's records is the deployed one of each release. It follows their labels, and holds no content.
import { storageOf, storageRef } from '../adapters/registry.ts'
import { ReverseIndex } from '../base/reverse-index.ts'
import { openRecord, recordLabelsOf } from '../charts/release-record.ts'
import { secretScopeOf, type Installation } from '../cluster/installation.ts'
import { watchIn, type Watch } from '../cluster/watch.ts'
import { inspectDeployed, type Context, type Finding } from '../engine/index.ts'
import { foundObject, type KubeObject } from '../kube/object.ts'
import { refKey, refOfKey, type ObjectRef } from '../kube/reference.ts'
import { CONFIG_MAP, SECRET } from '../kube/resources.ts'

const DEPLOYED = { labelSelector: 'owner=helm,status=deployed', metadataOnly: true, optional: true }

export interface DeployedRecordsOptions extends Installation {
  pageSize: number
  /** Takes the `storageRef` of a release whose deployed record came, went or changed. */
  onChange: (storage: ObjectRef) => void
  onState: () => void
}

/** Starts watching at once, until `stop`. */
export class DeployedRecords {
  readonly #watches: Watch[]
  /** By the `refKey` of a record. */
  readonly #records = new Map<string, { storage: ObjectRef; revision: number }>()
  readonly #byStorage = new ReverseIndex<string>()

  constructor(options: DeployedRecordsOptions) {
    const { client, log, namespaces, pageSize, onChange, onState } = options
    const onDelete = (ref: ObjectRef): void => {
      const known = this.#records.get(refKey(ref))
      this.#records.delete(refKey(ref))
      this.#byStorage.set(refKey(ref), [])
      if (known) onChange(known.storage)
    }
    const onObject = (object: KubeObject): void => {
      const { ref, release, revision } = recordLabelsOf(object)
      const storage = storageRef(ref.namespace, release)
      onDelete(ref)
      this.#records.set(refKey(ref), { storage, revision: revision || 0 })
      this.#byStorage.set(refKey(ref), [refKey(storage)])
      onChange(storage)
    }
    const common = { ...DEPLOYED, client, log, pageSize, onObject, onDelete, onState }
    this.#watches = [
      ...watchIn(secretScopeOf(options), { ...common, resource: SECRET }),
      ...watchIn(namespaces, { ...common, resource: CONFIG_MAP }),
    ]
  }

  /** True once every watch has had its first answer, or failed to get one. */
  get started(): boolean {
    return this.#watches.every(({ state }) => state !== 'starting')
  }

  /** The findings on what an object's release has deployed, if it has a record. That is read through the context. */
  findingsOn(owner: KubeObject, context: Context): Finding[] | undefined {
    const storage = storageOf(owner, context.objects)
    if (!storage) return undefined
    const revisionOf = (ref: ObjectRef): number => this.#records.get(refKey(ref))?.revision ?? 0
    const [newest] = Array.from(this.#byStorage.get(refKey(storageRef(storage.namespace, storage.name))), refOfKey)
      .filter(({ kind }) => kind === storage.kind)
      .sort((a, b) => revisionOf(b) - revisionOf(a))
    const record = newest && foundObject(context.objects.get(newest))
    return record ? inspectDeployed(openRecord(record), owner, context).findings : undefined
  }

  stop(): void {
    for (const watch of this.#watches) watch.stop()
  }
}
