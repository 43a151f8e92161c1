// A real etcd and kube-apiserver on loopback. No controller and no kubelet runs.
import { generateKeyPairSync, randomUUID } from 'node:crypto'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ClusterClient } from '../../src/cluster/client.ts'
import type { KubeObject } from '../../src/kube/object.ts'
import { NAMESPACE } from '../../src/kube/resources.ts'
import { textAt } from '../../src/values/fields.ts'
import type { ValueMap } from '../../src/values/value.ts'
import { CRD, crdsOf, RELEASE_CRDS, type CrdGroup } from './crds.ts'
import { eventually } from './eventually.ts'
import { freePort } from './ports.ts'
import { Process, run, succeeded, type Result } from './process.ts'
import { needs, tool, type ToolName } from './tools.ts'

/** `tenant` has no rights until a test binds some. `supervisor` is who RKE2 applies its manifests as. */
const USERS = {
  admin: { name: 'admin', group: 'system:masters' },
  tenant: { name: 'tenant', group: 'tenants' },
  supervisor: { name: 'system:rke2-supervisor', group: 'system:masters' },
}

export type User = keyof typeof USERS
/** YAML text, an object, or several. */
export type Manifest = string | ValueMap | readonly ValueMap[]

export interface ControlPlaneOptions {
  /** Defaults to ours and those of every kind of release. */
  crds?: readonly CrdGroup[]
  /** Added to kube-apiserver's. */
  flags?: readonly string[]
}

/** Options for a tap test that starts a control plane. */
export function needsControlPlane(...others: ToolName[]): { skip: string | false } {
  return needs('etcd', 'kube-apiserver', 'kubectl', ...others)
}

export class ControlPlane {
  /** A temporary folder, removed by `stop`. */
  readonly folder = mkdtempSync(join(tmpdir(), 'valuesguard-'))
  /** The admin's. Much quicker than kubectl. */
  client!: ClusterClient
  #port = 0
  #flags: string[] = []
  #etcd: Process | undefined
  #apiServer: Process | undefined

  static async start({
    crds = ['valuesguard', ...RELEASE_CRDS],
    flags = [],
  }: ControlPlaneOptions = {}): Promise<ControlPlane> {
    const plane = new ControlPlane()
    try {
      await plane.#start(flags)
      await plane.installCrds(...crds)
      return plane
    } catch (error) {
      await plane.stop()
      throw error
    }
  }

  /** The admin's kubeconfig file. */
  get kubeconfig(): string {
    return this.kubeconfigOf('admin')
  }

  get apiServer(): Process | undefined {
    return this.#apiServer
  }

  kubeconfigOf(user: User): string {
    return this.#path(`${user}.kubeconfig`)
  }

  /** A kubeconfig file with a token of a ServiceAccount that exists. */
  async serviceAccountKubeconfig(namespace: string, name: string): Promise<string> {
    const token = succeeded(await this.kubectl(['create', 'token', name, '--namespace', namespace]))
    return this.#writeKubeconfig(`${namespace}.${name}`, token.trim(), namespace)
  }

  kubectl(args: readonly string[], { as = 'admin', input }: { as?: User; input?: Manifest } = {}): Promise<Result> {
    const flags = ['--kubeconfig', this.kubeconfigOf(as), '--cache-dir', this.#path('kubectl-cache')]
    return run(tool('kubectl'), [...flags, ...args], { input: input === undefined ? undefined : manifestText(input) })
  }

  /** A server-side apply as the admin, which must succeed. */
  async apply(input: Manifest): Promise<void> {
    succeeded(await this.kubectl(['apply', '--server-side', '--force-conflicts', '--filename', '-'], { input }))
  }

  async createNamespace(name: string, labels: Record<string, string> = {}): Promise<void> {
    await this.client.apply(NAMESPACE, { metadata: { name, labels } })
  }

  /** Resolves once the kinds are served. */
  async installCrds(...groups: CrdGroup[]): Promise<void> {
    await Promise.all(groups.flatMap(crdsOf).map((crd) => this.installCrd(crd)))
    rmSync(this.#path('kubectl-cache'), { recursive: true, force: true })
  }

  async installCrd(crd: KubeObject): Promise<void> {
    await this.client.apply(CRD, crd)
    const spec = (...path: (string | number)[]): string => textAt(crd, 'spec', ...path) ?? ''
    const names = { group: spec('group'), kind: spec('names', 'kind'), plural: spec('names', 'plural') }
    const resource = { ...names, versions: [spec('versions', 0, 'name')] }
    await eventually(`${crd.metadata.name} is served`, async () => {
      await this.client.pages(resource).next()
      return this.client.servedVersion(resource)
    })
  }

  async stopApiServer(): Promise<void> {
    await this.#apiServer?.stop()
  }

  /** On the same port, with the same data. */
  async startApiServer(): Promise<void> {
    const server = (this.#apiServer = new Process(tool('kube-apiserver'), this.#flags))
    const isReady = async (): Promise<boolean> =>
      (await this.client.find(NAMESPACE, '', 'default')) !== undefined &&
      (await this.kubectl(['get', '--raw', '/readyz'])).status === 0
    await server.until('kube-apiserver is ready', isReady, 180)
  }

  async restart(): Promise<void> {
    await this.stopApiServer()
    await this.startApiServer()
  }

  async stop(): Promise<void> {
    await Promise.all([this.#apiServer?.stop(), this.#etcd?.stop()])
    rmSync(this.folder, { recursive: true, force: true })
  }

  async #start(extraFlags: readonly string[]): Promise<void> {
    const etcd = `http://127.0.0.1:${await freePort()}`
    this.#etcd = new Process(tool('etcd'), [
      `--data-dir=${this.#path('etcd')}`,
      `--listen-client-urls=${etcd}`,
      `--advertise-client-urls=${etcd}`,
      `--listen-peer-urls=http://127.0.0.1:${await freePort()}`,
      '--unsafe-no-fsync',
    ])
    this.#port = await freePort()
    const tokens = Object.entries(USERS).map(([user, { name, group }]) => {
      const token = randomUUID()
      this.#writeKubeconfig(user, token)
      return `${token},${name},${name},${group}\n`
    })
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
    const accountKey = this.#write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }))
    this.#flags = [
      `--etcd-servers=${etcd}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      `--secure-port=${this.#port}`,
      '--endpoint-reconciler-type=none',
      `--cert-dir=${this.#path('certificates')}`,
      '--authorization-mode=RBAC',
      `--token-auth-file=${this.#write('tokens.csv', tokens.join(''))}`,
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${accountKey}`,
      `--service-account-signing-key-file=${accountKey}`,
      // A Service's address is then on loopback too, so a test can listen on it.
      '--service-cluster-ip-range=127.96.0.0/16',
      // No controller makes the default ServiceAccount, which this plugin wants for every Pod.
      '--disable-admission-plugins=ServiceAccount',
      ...extraFlags,
    ]
    this.client = await ClusterClient.connect({ kubeconfig: this.kubeconfig })
    await this.startApiServer()
  }

  #writeKubeconfig(user: string, token: string, namespace?: string): string {
    const cluster = {
      server: `https://127.0.0.1:${this.#port}`,
      'certificate-authority': this.#path('certificates/apiserver.crt'),
    }
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': user,
      clusters: [{ name: 'test', cluster }],
      users: [{ name: user, user: { token } }],
      contexts: [{ name: user, context: { cluster: 'test', user, namespace } }],
    }
    return this.#write(`${user}.kubeconfig`, JSON.stringify(config))
  }

  #write(name: string, content: string | Buffer): string {
    writeFileSync(this.#path(name), content, { mode: 0o600 })
    return this.#path(name)
  }

  #path(name: string): string {
    return join(this.folder, name)
  }
}

function manifestText(manifest: Manifest): string {
  if (typeof manifest === 'string') return manifest
  return JSON.stringify(Array.isArray(manifest) ? { apiVersion: 'v1', kind: 'List', items: manifest } : manifest)
}
