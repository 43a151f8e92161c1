// A real OCI registry on loopback: the CNCF Distribution server, which Debian packages as docker-registry.
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import http, { type IncomingMessage } from 'node:http'
import https from 'node:https'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { throwawayCertificate } from '../../src/webhook/certificates/issue.ts'
import { freePort } from './ports.ts'
import { Process } from './process.ts'
import { needs, tool } from './tools.ts'

export const LOGIN = { username: 'courier', password: 'open-sesame' }
const PASSWORD_HASH = '$2b$04$Jj7yyHWxeXrm7WQ5vcqDVuiRFdLKgI6KhjavxuRWy3boK4JlrCMIS'
export const OCI_MANIFEST = 'application/vnd.oci.image.manifest.v1+json'

export interface Descriptor {
  mediaType: string
  digest: string
  size: number
}

export interface RegistryOptions {
  /** It then takes only `LOGIN`. */
  login?: boolean
  tls?: boolean
  port?: number
}

export const needsRegistry = (): ReturnType<typeof needs> => needs('docker-registry')

export class Registry {
  /** Such as `127.0.0.1:12345`. */
  readonly host: string
  /** In PEM. Absent without TLS. */
  readonly ca: string | undefined
  readonly process: Process
  readonly #folder: string

  constructor(host: string, ca: string | undefined, folder: string) {
    this.host = host
    this.ca = ca
    this.#folder = folder
    this.process = new Process(tool('docker-registry'), ['serve', join(folder, 'config.yml')])
  }

  get url(): string {
    return `${this.ca ? 'https' : 'http'}://${this.host}`
  }

  async call(method: string, path: string, body?: Buffer, type = '*/*'): Promise<IncomingMessage & { body: Buffer }> {
    const auth = `${LOGIN.username}:${LOGIN.password}`
    const options = { method, auth, ca: this.ca, agent: false, headers: { accept: type, 'content-type': type } }
    const sent = (this.ca ? https : http).request(new URL(path, this.url), options).end(body)
    const [response] = (await once(sent, 'response')) as [IncomingMessage]
    return Object.assign(response, { body: await buffer(response) })
  }

  async pushBlob(repository: string, mediaType: string, content: Buffer): Promise<Descriptor> {
    const descriptor = describe(mediaType, content)
    const { headers } = await this.call('POST', `/v2/${repository}/blobs/uploads/`)
    await this.#put(`${headers.location ?? ''}&digest=${descriptor.digest}`, content, 'application/octet-stream')
    return descriptor
  }

  /** Under its digest, unless a tag is given. */
  async pushManifest(repository: string, manifest: { mediaType: string }, tag?: string): Promise<Descriptor> {
    const content = Buffer.from(JSON.stringify({ schemaVersion: 2, ...manifest }))
    const descriptor = describe(manifest.mediaType, content)
    await this.#put(`/v2/${repository}/manifests/${tag ?? descriptor.digest}`, content, manifest.mediaType)
    return descriptor
  }

  /** As `helm push` does. `repository` ends in the chart's name. */
  async pushChart(repository: string, version: string, archive: Buffer): Promise<Descriptor> {
    const metadata = Buffer.from(JSON.stringify({ apiVersion: 'v2', name: repository.split('/').at(-1), version }))
    const config = await this.pushBlob(repository, 'application/vnd.cncf.helm.config.v1+json', metadata)
    const layer = await this.pushBlob(repository, 'application/vnd.cncf.helm.chart.content.v1.tar+gzip', archive)
    const manifest = { mediaType: OCI_MANIFEST, config, layers: [layer] }
    return this.pushManifest(repository, manifest, version.replace('+', '_'))
  }

  async stop(): Promise<void> {
    await this.process.stop()
    rmSync(this.#folder, { recursive: true, force: true })
  }

  async #put(path: string, content: Buffer, type: string): Promise<void> {
    const { statusCode, body } = await this.call('PUT', path, content, type)
    if (statusCode !== 201) throw new Error(`The registry refused ${path}: ${body.toString()}`)
  }
}

function describe(mediaType: string, content: Buffer): Descriptor {
  return { mediaType, digest: `sha256:${createHash('sha256').update(content).digest('hex')}`, size: content.length }
}

/** Stop it in the test's teardown. */
export async function startRegistry({ login, tls, port }: RegistryOptions = {}): Promise<Registry> {
  const folder = mkdtempSync(join(tmpdir(), 'valuesguard-registry-'))
  const write = (name: string, content: string): string => {
    writeFileSync(join(folder, name), content)
    return join(folder, name)
  }
  const addr = `127.0.0.1:${port ?? (await freePort())}`
  const pair = tls ? await throwawayCertificate() : undefined
  const htpasswd = { realm: 'test', path: write('htpasswd', `${LOGIN.username}:${PASSWORD_HASH}\n`) }
  const config = {
    version: '0.1',
    storage: { filesystem: { rootdirectory: join(folder, 'data') }, delete: { enabled: true } },
    http: { addr, tls: pair && { certificate: write('tls.crt', pair.cert), key: write('tls.key', pair.key) } },
    auth: login ? { htpasswd } : undefined,
  }
  write('config.yml', JSON.stringify(config))
  const registry = new Registry(addr, pair?.cert, folder)
  await registry.process.until('the registry answers', () => registry.call('GET', '/v2/').catch(() => undefined))
  return registry
}
