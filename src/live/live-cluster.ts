// A cluster's policies and objects, for a command that runs once. It only reads.
import { LRUCache } from 'lru-cache'
import type { SwitchedOn } from '../adapters/switches.ts'
import { asInputError } from '../cluster/api-error.ts'
import { ClusterClient } from '../cluster/client.ts'
import { adaptersIn, findInstallations, type Installations, type Installed } from '../cluster/installed.ts'
import type { ConnectOptions } from '../cluster/kubeconfig.ts'
import { readableResourceOf, readLive } from '../cluster/read-live.ts'
import { placeOf, Reader } from '../cluster/reader.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { formatPosition } from '../io/input-error.ts'
import { FORBIDDEN, type Lookup } from '../kube/object.ts'
import { refKey, type ObjectRef } from '../kube/reference.ts'
import { resourceName } from '../kube/resources.ts'
import { trimmed } from '../kube/trim.ts'
import { OVERLAY } from '../policy/kinds.ts'
import type { Parsed } from '../policy/parse.ts'
import { baked, PolicyStore } from '../policy/policy-store.ts'
import { readPolicyTexts } from '../repo/policies.ts'
import type { ClusterView } from './cluster-view.ts'
import { clashAmong, Coverage, type Territory } from './coverage.ts'

const CACHE_BYTES = 16 * 2 ** 20

export class LiveCluster implements ClusterView {
  readonly reader: Reader
  readonly installations: readonly Installed[]
  readonly adapters: SwitchedOn
  readonly coverage: Coverage
  readonly #store = new PolicyStore({})
  readonly overlays = this.#store.overlays
  readonly #overlaysRead = new Map<string, Promise<boolean>>()
  readonly #lookups = new LRUCache<string, Lookup>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (lookup, key) => key.length + JSON.stringify(lookup).length,
  })

  /** Reads the stored and baked policies of every installation. The rights that were missing are noted in `reader`. */
  static async read(reader: Reader, diagnostics: Diagnostics): Promise<LiveCluster> {
    const { installations, complete } = await findInstallations(reader)
    const territories = await Promise.all(installations.map((one) => territoryOf(reader, one, diagnostics)))
    if (territories.length === 0)
      territories.push(await territoryOf(reader, { baked: [], problems: [], complete }, diagnostics))
    const coverage = new Coverage(territories)
    const clash = clashAmong(territories.flatMap(({ policies }) => policies))
    if (clash) diagnostics.warn(`two installations differ on ${clash}, so no verdict is sure in a namespace of both`)
    return new LiveCluster(reader, { installations, complete }, coverage)
  }

  private constructor(reader: Reader, found: Installations, coverage: Coverage) {
    this.reader = reader
    this.installations = found.installations
    this.adapters = adaptersIn(found)
    this.coverage = coverage
  }

  async get(ref: ObjectRef): Promise<Lookup> {
    const lookup =
      this.#lookups.get(refKey(ref)) ?? (await Promise.resolve(readLive(this.reader.client, ref)).catch(asInputError))
    if (lookup.state === 'found') trimmed(lookup.object)
    this.#lookups.set(refKey(ref), lookup)
    const resource = readableResourceOf(ref)
    if (resource && lookup === FORBIDDEN) this.reader.refused(resourceName(resource), placeOf(ref.namespace), 'get')
    return lookup
  }

  loadOverlays(namespace: string): Promise<boolean> {
    const read = this.#overlaysRead.get(namespace) ?? this.#store.load('Namespaced', this.reader.listerIn(namespace))
    this.#overlaysRead.set(namespace, read)
    return read
  }
}

export async function withLiveCluster<T>(
  options: ConnectOptions,
  diagnostics: Diagnostics,
  work: (cluster: LiveCluster) => Promise<T>,
): Promise<T> {
  const client = await ClusterClient.connect(options).catch(asInputError)
  try {
    const cluster = await LiveCluster.read(new Reader(client), diagnostics)
    for (const { kind, name } of cluster.coverage.policies.broken)
      diagnostics.skip('leftOut', `${kind}/${name} in the cluster does not compile`)
    if (cluster.installations.length === 0 && !(await client.servedVersion(OVERLAY)))
      diagnostics.warn('the cluster has no policies: valuesguard is not installed there')
    return await work(cluster)
  } catch (error) {
    return asInputError(error)
  } finally {
    client.close()
  }
}

type Source = Partial<Installed> & Pick<Installed, 'baked' | 'problems' | 'complete'>

/** Fills a store as the installation's servers do. */
async function territoryOf(reader: Reader, source: Source, diagnostics: Diagnostics): Promise<Territory> {
  const { name, namespace, watchNamespaces, adapters, policySelector } = source
  const faults = new Diagnostics()
  const files: Parsed[] = faults.attempt(() => readPolicyTexts(source.baked).parsed.map(baked)) ?? []
  for (const problem of source.problems) diagnostics.warn(problem)
  for (const { reason, position } of faults.errors)
    diagnostics.warn(`the baked policies cannot be read: ${position ? `${formatPosition(position)}: ` : ''}${reason}`)
  const store = new PolicyStore({ files })
  const listed = await store.load('Cluster', reader.listerIn(undefined, policySelector))
  const isRead = listed && faults.errors.length === 0
  const bakes = (source.webhook ?? source.controller)?.flags.has('policies') ?? false
  const [complete, noKnownGap] = [isRead && source.complete, isRead && (source.complete || !bakes)]
  return { name, namespace, watchNamespaces, adapters, policies: store.parsed, complete, noKnownGap }
}
