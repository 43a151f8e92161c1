// `--manage-certificates`. Every replica does the same; the API server's conflicts decide whose write counts.
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../base/errors.ts'
import { hasStatus } from '../../cluster/api-error.ts'
import type { Installation } from '../../cluster/installation.ts'
import { Watch } from '../../cluster/watch.ts'
import type { KubeObject } from '../../kube/object.ts'
import { SECRET } from '../../kube/resources.ts'
import { textAt } from '../../values/fields.ts'
import { isEqual } from '../../values/value.ts'
import { publishCaBundle, WEBHOOK_CONFIGURATIONS } from './ca-bundle.ts'
import { LOOPBACK_NAMES } from './issue.ts'
import { expiryOf, type Certificates, type KeyPair } from './key-pair.ts'
import { certificatesIn, renew, type Material } from './renew.ts'

export interface ManagedOptions extends Installation {
  /** Served until the Secret has been read, so that probes are answered meanwhile. */
  placeholder: KeyPair
}

const POLL_MS = 10_000
const RETRY_MS = 1000
/** How long a new CA is in `caBundle` before we depend on it. */
const TRUST_MS = 2000

/** Starts at once, until `stop`. */
export class ManagedCertificates implements Certificates {
  ready = false
  current: KeyPair
  onChange?: (pair: KeyPair) => void
  readonly #options: ManagedOptions
  readonly #watches: Watch[]
  /** The CA that signed `current`. */
  #issuer: string | undefined
  #wake = new AbortController()
  #stopped = false

  constructor(options: ManagedOptions) {
    const { client, log, name, placeholder } = options
    this.#options = options
    this.current = placeholder
    const wake = (): void => {
      this.#wake.abort()
    }
    const scope = { fieldSelector: `metadata.name=${name}`, metadataOnly: true }
    this.#watches = WEBHOOK_CONFIGURATIONS.map(
      (resource) => new Watch({ client, log, resource, ...scope, onObject: wake, onDelete: wake }),
    )
    void this.#run()
  }

  stop(): void {
    this.#stopped = true
    this.#wake.abort()
    for (const watch of this.#watches) watch.stop()
  }

  async #run(): Promise<void> {
    let problem: string | undefined
    while (!this.#stopped) {
      const wake = (this.#wake = new AbortController())
      try {
        await this.#reconcile()
        problem = undefined
        await sleep(POLL_MS, undefined, { signal: wake.signal }).catch(() => undefined)
      } catch (error) {
        const lostRace = hasStatus(error, 409)
        const reason = messageOf(error)
        if (!lostRace && reason !== problem) this.#options.log.error({ reason }, 'cannot manage certificates; retrying')
        problem = reason
        await sleep(lostRace ? RETRY_MS / 10 : RETRY_MS)
      }
    }
  }

  async #reconcile(): Promise<void> {
    const { client, log, name } = this.#options
    const material = await this.#ensureSecret()
    const trusted = certificatesIn(material['ca.crt'])
    // While the CA that signed our certificate stays trusted, there is time to publish its successor first.
    const canWait = this.#issuer !== undefined && trusted.indexOf(this.#issuer) > 0
    if (!canWait) this.#serve(material)
    if (await publishCaBundle(client, name, material['ca.crt'])) log.info({ name }, 'caBundle patched')
    if (canWait) await sleep(TRUST_MS)
    this.#serve(material)
    this.ready = true
  }

  #serve(material: Material): void {
    if (material['tls.crt'] === this.current.cert) return
    const pair = { cert: material['tls.crt'], key: material['tls.key'] }
    this.onChange?.(pair)
    this.current = pair
    this.#issuer = certificatesIn(material['ca.crt'])[0]
    this.#options.log.info({ expires: expiryOf(pair) }, 'serving a new certificate')
  }

  async #ensureSecret(): Promise<Material> {
    const { client, log, name, namespace } = this.#options
    const metadata = { namespace, name: `${name}-tls`, labels: { 'app.kubernetes.io/name': 'valuesguard' } }
    const secret = await client.find(SECRET, namespace, metadata.name)
    const stored = materialOf(secret)
    // If the Secret was deleted, the other replicas still serve what our CA signed.
    const known = { ...stored, 'ca.crt': stored['ca.crt'] || (this.#issuer ?? '') }
    const material = await renew(known, [`${name}.${namespace}.svc`, ...LOOPBACK_NAMES])
    if (isEqual(material, stored)) return material
    if (secret) await client.replace(SECRET, { ...secret, stringData: material })
    else await client.create(SECRET, { metadata, type: 'kubernetes.io/tls', stringData: material })
    log.info({ secret: metadata.name }, 'certificates renewed')
    return material
  }
}

function materialOf(secret: KubeObject | undefined): Material {
  const read = (key: keyof Material): string => Buffer.from(textAt(secret, 'data', key) ?? '', 'base64').toString()
  return { 'ca.crt': read('ca.crt'), 'ca.key': read('ca.key'), 'tls.crt': read('tls.crt'), 'tls.key': read('tls.key') }
}
