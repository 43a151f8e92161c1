// Puts the webhook together, and runs it until a signal ends it.
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { ClusterCache } from '../cluster/cache.ts'
import type { ClusterClient } from '../cluster/client.ts'
import { EventWriter } from '../cluster/events.ts'
import type { Installation } from '../cluster/installation.ts'
import { RecordStore } from '../cluster/record-store.ts'
import { listen } from '../io/http.ts'
import type { Parsed } from '../policy/parse.ts'
import { PolicySet } from '../policy/policy-set.ts'
import { bundledProfiles } from '../repo/policies.ts'
import { CertificateFiles } from './certificates/files.ts'
import { throwawayCertificate } from './certificates/issue.ts'
import type { Certificates, KeyPair } from './certificates/key-pair.ts'
import { ManagedCertificates } from './certificates/managed.ts'
import { LONGEST_MS } from './deadline.ts'
import { sampleCommand } from './sample-command.ts'
import { createServer } from './server.ts'
import { standalone, Unavailable, type ClusterState, type Gate, type StoredReleases } from './state.ts'
import { warmUp } from './warm-up.ts'

export interface ServeOptions extends Pick<Installation, 'log' | 'name' | 'namespace' | 'adapters'> {
  /** Absent: standalone. */
  client: ClusterClient | undefined
  files: readonly Parsed[]
  watchNamespaces?: readonly string[]
  secretNamespaces?: readonly string[]
  policySelector?: string
  /** The paths of a certificate and its key, or a way to make them. */
  tls: KeyPair | 'managed' | 'throwaway'
  host: string
  port: number
  drainSeconds: number
  releaseGate?: boolean
  releaseGateFailsClosed?: boolean
}

export async function serve(options: ServeOptions): Promise<void> {
  const { log, client, files, name, host, port, watchNamespaces: namespaces, policySelector: selector } = options
  const certificates = await openCertificates(options)
  const onReady = (ready: boolean): void => {
    log[ready ? 'info' : 'warn'](`policies are ${ready ? 'current' : 'out of date'}`)
  }
  const scope = { namespaces, secretNamespaces: options.secretNamespaces, adapters: options.adapters, selector }
  const cluster = client && new ClusterCache({ ...scope, client, log, files, bundledProfiles, onReady })
  const draining = new AbortController()
  const state: ClusterState = cluster ?? standalone(new PolicySet([...files], bundledProfiles))
  const gate = options.releaseGate ? openGate(options, cluster) : undefined
  const stored: StoredReleases | undefined = cluster && {
    refs: () => cluster.releaseRefs(),
    labelsOf: (namespace) => cluster.labelsOf(namespace) ?? {},
    pages: (signal) => cluster.releasePages(signal),
    policiesWith: (ref, object) => cluster.store.policiesWith(ref, object),
  }
  const app = createServer({
    log,
    name,
    certificates,
    cluster: Object.assign(state, { gate, stored }),
    events: client && new EventWriter({ client, log, component: name }),
    draining: draining.signal,
  })
  const signalled = Promise.race(['SIGTERM', 'SIGINT'].map((signal) => once(process, signal).then(() => signal)))
  try {
    warmUp(options.adapters)
    const url = await listen(app, host, port)
    log.info({ url, standalone: !client, policyFiles: files.length }, 'listening')
    if (options.tls === 'throwaway') showThrowaway(url, options)

    if ((await signalled) === 'SIGINT') return
    // Callers keep arriving until every API server has heard that this pod is going.
    log.info({ seconds: options.drainSeconds }, 'draining')
    draining.abort()
    await sleep(options.drainSeconds * 1000)
  } finally {
    const giveUp = setTimeout(() => {
      app.server.closeAllConnections()
    }, LONGEST_MS)
    await app.close()
    clearTimeout(giveUp)
    certificates.stop?.()
    cluster?.stop()
  }
}

function openGate(options: ServeOptions, cache: ClusterCache | undefined): Gate {
  const { client, name, namespace, releaseGateFailsClosed: failsClosed = false } = options
  const settings = { failsClosed, installation: { name, namespace } }
  if (!client || !cache) return { ...settings, around: () => ({ owners: [], uninstalled: [] }) }
  const { log, secretNamespaces } = options
  if (secretNamespaces) log.warn({ secretNamespaces }, 'the gate judges no record in a Secret of another namespace')
  const records = new RecordStore(client, cache)
  return {
    ...settings,
    async around(record, deadline) {
      if (!cache.ready) await cache.awaitReady(deadline)
      // A packaged chart would pass for plain Helm, and be held.
      if (!cache.seesReleases) throw new Unavailable('it does not know yet which objects own releases')
      return records.around(record, deadline.signal)
    },
  }
}

async function openCertificates({ tls, client, log, name, namespace }: ServeOptions): Promise<Certificates> {
  if (typeof tls === 'object') return new CertificateFiles(tls, log)
  const placeholder = await throwawayCertificate()
  if (tls === 'managed' && client) return new ManagedCertificates({ client, log, name, namespace, placeholder })
  return { current: placeholder, ready: true }
}

function showThrowaway(url: string, { host, log }: ServeOptions): void {
  log.warn('serving a throwaway certificate; a cluster needs --manage-certificates, or --tls-cert and --tls-key')
  if (/^(localhost|127\.[\d.]+|::1)$/.test(host)) {
    process.stdout.write(`\nTo see a review, paste this into another terminal:\n\n${sampleCommand(url)}\n\n`)
  }
}
