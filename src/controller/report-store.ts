// Keeps this installation's reports, in whichever report API the cluster serves.
import { releaseKeyOf } from '../adapters/registry.ts'
import { hasStatus } from '../cluster/api-error.ts'
import type { Installation } from '../cluster/installation.ts'
import { watchIn, type Watch } from '../cluster/watch.ts'
import { groupOf, refOf, type KubeObject } from '../kube/object.ts'
import { refOfKey, type ObjectRef } from '../kube/reference.ts'
import type { Resource } from '../kube/resources.ts'
import { textAt } from '../values/fields.ts'
import { getAt } from '../values/tree.ts'
import type { ValueMap } from '../values/value.ts'
import { digestOfNotice, isStalled, noticesIn, SOURCE } from './report.ts'
import { digestOf } from './subject.ts'

/** The preferred one first. */
export const REPORT_RESOURCES: readonly Resource[] = [
  { group: 'openreports.io', versions: ['v1alpha1'], kind: 'Report', plural: 'reports' },
  { group: 'wgpolicyk8s.io', versions: ['v1alpha2'], kind: 'PolicyReport', plural: 'policyreports' },
]

export interface ReportStoreOptions extends Installation {
  /** Somebody else changed or deleted a subject's report, or it was found at the start. */
  onChange: (key: string) => void
  /** Reports now belong in another API. */
  onMove: () => void
  onState: () => void
}

export interface StoredReport {
  key: string
  uid: string | undefined
  generation: number
  digest: string
  announced: string[]
  /** True when it says that re-admission failed. */
  stalled: boolean
}

interface Api {
  resource: Resource
  installed: boolean
  /** By `namespace/name`. */
  stored: Map<string, StoredReport>
}

const LONGEST_STEM = 200

/** Starts watching at once, until `stop`. */
export class ReportStore {
  readonly #options: ReportStoreOptions
  readonly #apis: Api[] = REPORT_RESOURCES.map((resource) => ({ resource, installed: false, stored: new Map() }))
  readonly #labels: Record<string, string>
  readonly #watches: Watch[]
  /** The reports that we are writing, and of which no watch has told since. A watch's word is the newer one. */
  readonly #writing = new Set<string>()

  constructor(options: ReportStoreOptions) {
    this.#options = options
    this.#labels = { 'app.kubernetes.io/managed-by': SOURCE, 'app.kubernetes.io/instance': options.name }
    this.#watches = this.#apis.flatMap((api) => this.#watch(api))
  }

  get started(): boolean {
    return this.#watches.every(({ state }) => state !== 'starting')
  }

  get(key: string): StoredReport | undefined {
    const { id } = this.#addressOf(key)
    return this.#apis.map(({ stored }) => stored.get(id)).find((report) => report !== undefined)
  }

  /** Makes the stored report equal to the given one, or absent. It writes only what differs. */
  async put(key: string, report: ValueMap | undefined): Promise<void> {
    const { client } = this.#options
    const { id, namespace, name } = this.#addressOf(key)
    const target = this.#target()
    if (report && target) {
      const [apiVersion, kind, ownerName, uid] = ['apiVersion', 'kind', 'name', 'uid'].map(
        (field) => textAt(report, 'scope', field) ?? '',
      ) as [string, string, string, string]
      const ownerReferences = [{ apiVersion, kind, name: ownerName, uid }]
      const object = { ...report, metadata: { namespace, name, labels: this.#labels, ownerReferences } }
      if (target.stored.get(id)?.digest !== digestOfReport(object)) {
        this.#writing.add(id)
        const written = storedOf(key, await client.apply(target.resource, object))
        if (this.#writing.delete(id)) target.stored.set(id, written)
      }
    }
    for (const api of this.#apis) {
      if (!api.stored.has(id) || (report && api === target)) continue
      await client.delete(api.resource, namespace, name).catch((error: unknown) => {
        if (!hasStatus(error, 404)) throw error
      })
      api.stored.delete(id)
    }
  }

  stop(): void {
    for (const watch of this.#watches) watch.stop()
  }

  #target(): Api | undefined {
    return this.#apis.find(({ installed }) => installed)
  }

  #addressOf(key: string): { id: string; namespace: string; name: string } {
    const { kind, namespace, name: release } = refOfKey(key)
    const stem = `${kind.toLowerCase()}-${release}`.slice(0, LONGEST_STEM).replace(/[.-]+$/, '')
    const name = `${stem}-${digestOf(this.#options.name, key).slice(0, 8)}`
    return { id: `${namespace}/${name}`, namespace, name }
  }

  #watch(api: Api): Watch[] {
    const { client, log, namespaces, onChange, onMove, onState } = this.#options
    return watchIn(namespaces, {
      client,
      log,
      resource: api.resource,
      labelSelector: Object.entries(this.#labels)
        .map((label) => label.join('='))
        .join(),
      onObject: (object) => {
        const id = idOf(refOf(object))
        const known = api.stored.get(id)
        const key = known?.key ?? subjectOf(object)
        if (this.#addressOf(key).id !== id) return
        const seen = storedOf(key, object)
        // The watch may still be telling of a version older than our last write.
        if (known && known.uid === seen.uid && (seen.generation < known.generation || seen.digest === known.digest))
          return
        this.#writing.delete(id)
        api.stored.set(id, seen)
        onChange(key)
      },
      onDelete: (ref) => {
        const known = api.stored.get(idOf(ref))
        api.stored.delete(idOf(ref))
        if (known) onChange(known.key)
      },
      onState: (state) => {
        const before = this.#target()
        // An outage says nothing about what is installed.
        if (state === 'current' || state === 'absent') api.installed = state === 'current'
        if (this.#target() !== before) onMove()
        onState()
      },
    })
  }
}

function idOf({ namespace, name }: ObjectRef): string {
  return `${namespace}/${name}`
}

function subjectOf(report: KubeObject): string {
  const owner = getAt(report, ['metadata', 'ownerReferences', 0]) ?? report.scope
  return releaseKeyOf({
    group: groupOf(textAt(owner, 'apiVersion') ?? ''),
    kind: textAt(owner, 'kind') ?? '',
    namespace: refOf(report).namespace,
    name: textAt(owner, 'name') ?? '',
  })
}

function digestOfReport(report: ValueMap): string {
  const owner = textAt(report, 'metadata', 'ownerReferences', 0, 'uid')
  return digestOf(owner, report.scope, report.summary, report.results)
}

function storedOf(key: string, report: KubeObject): StoredReport {
  return {
    key,
    uid: textAt(report, 'metadata', 'uid'),
    generation: Number(report.metadata.generation),
    digest: digestOfReport(report),
    announced: noticesIn(report).map((notice) => digestOfNotice(textAt(report, 'scope', 'uid'), notice)),
    stalled: isStalled(report),
  }
}
