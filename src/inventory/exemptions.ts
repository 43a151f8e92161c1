// The records that the release gate leaves alone. Where the user may not read what would tell, none is exempt.
import { once } from '../base/once.ts'
import { readLive } from '../cluster/read-live.ts'
import { exemptionOf, isOwnRelease } from '../engine/index.ts'
import type { KubeObject, Lookup } from '../kube/object.ts'
import { refTo } from '../kube/reference.ts'
import { NAMESPACE, VALIDATING_WEBHOOKS } from '../kube/resources.ts'
import { listAt, textAt } from '../values/fields.ts'
import type { Reader } from '../cluster/reader.ts'
import type { Stored } from './storage.ts'

interface Installed {
  name: string
  namespace: string
}

export class Exemptions {
  readonly #reader: Reader
  readonly #namespaces = new Map<string, Lookup | Promise<Lookup>>()
  readonly #installed = once(async () => {
    const found: Installed[] = []
    await this.#reader.tryEach(VALIDATING_WEBHOOKS, {}, (object) => found.push(...installedBy(object)))
    return found[0]
  })

  constructor(reader: Reader) {
    this.#reader = reader
  }

  /** Why the gate does not judge a record, if it does not. */
  async of({ namespace, release }: Stored): Promise<string | undefined> {
    const installed = await this.#installed()
    if (installed && isOwnRelease({ ref: { namespace }, release }, installed)) return "It is valuesguard's own release."
    const reading = this.#namespaces.get(namespace) ?? readLive(this.#reader.client, refTo(NAMESPACE, '', namespace))
    this.#namespaces.set(namespace, reading)
    const lookup = await reading
    return exemptionOf(namespace, { get: () => lookup, overlays: () => [] }, installed?.namespace)
  }
}

/** Our configuration leaves out the namespace that we run in, unless that is kube-system. It may name no Service. */
function installedBy(configuration: KubeObject): Installed[] {
  const entry = listAt(configuration, 'webhooks').find((one) => textAt(one, 'name') === 'releases.valuesguard.dev')
  if (!entry) return []
  const leftOut = listAt(entry, 'namespaceSelector', 'matchExpressions').find(
    (one) => textAt(one, 'key') === 'kubernetes.io/metadata.name' && textAt(one, 'operator') === 'NotIn',
  )
  const [namespace] = leftOut ? listAt(leftOut, 'values') : []
  return [{ name: configuration.metadata.name, namespace: typeof namespace === 'string' ? namespace : 'kube-system' }]
}
