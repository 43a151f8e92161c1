// The records that the release gate leaves alone. Where the user may not read what would tell, none is exempt.
import { exemptionOf, isOwnRelease } from '../engine/index.ts'
import { refTo } from '../kube/reference.ts'
import { NAMESPACE } from '../kube/resources.ts'
import { readLive } from '../cluster/read-live.ts'
import type { Lookup } from '../kube/object.ts'
import type { LiveCluster } from '../live/live-cluster.ts'
import type { Stored } from './storage.ts'

export class Exemptions {
  readonly #cluster: LiveCluster
  readonly #namespaces = new Map<string, Lookup | Promise<Lookup>>()

  constructor(cluster: LiveCluster) {
    this.#cluster = cluster
  }

  /** Why the gate does not judge a record, if it does not. */
  async of({ namespace, release }: Stored): Promise<string | undefined> {
    const { installations, coverage, reader } = this.#cluster
    if (installations.some((one) => isOwnRelease({ ref: { namespace }, release }, one)))
      return "It is valuesguard's own release."
    const reading = this.#namespaces.get(namespace) ?? readLive(reader.client, refTo(NAMESPACE, '', namespace))
    this.#namespaces.set(namespace, reading)
    const lookup = await reading
    return coverage.exemptionOf(namespace) ?? exemptionOf(namespace, { get: () => lookup, overlays: () => [] })
  }
}
