// `valuesguard serve` behind the webhook configurations that we ship.
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import type { IncomingMessage } from 'node:http'
import { request } from 'node:https'
import { text } from 'node:stream/consumers'
import { hasStatus } from '../../src/cluster/api-error.ts'
import { packagePath } from '../../src/io/package-root.ts'
import type { KubeObject } from '../../src/kube/object.ts'
import { listAt, textAt } from '../../src/values/fields.ts'
import { withValue } from '../../src/values/tree.ts'
import type { ValueMap } from '../../src/values/value.ts'
import { WEBHOOK_CONFIGURATIONS } from '../../src/webhook/certificates/ca-bundle.ts'
import { logsOf, startCli } from './cli.ts'
import type { ControlPlane } from './control-plane.ts'
import { objectsIn } from './crds.ts'
import { eventually } from './eventually.ts'
import type { Process, RunOptions } from './process.ts'

export interface Reply {
  status: number
  body: string
}

/** One HTTPS request on a connection of its own, trusting any certificate. A body makes it a POST. */
export async function call(url: string, body?: string | Buffer): Promise<Reply> {
  const method = body === undefined ? 'GET' : 'POST'
  const headers = { 'content-type': 'application/json' }
  const sent = request(url, { method, headers, rejectUnauthorized: false, agent: false }).end(body)
  const [response] = (await once(sent, 'response')) as [IncomingMessage]
  sent.on('error', () => undefined)
  return { status: response.statusCode ?? 0, body: await text(response) }
}

/** One process of `valuesguard serve`. */
export class Server {
  readonly process: Process
  readonly url: string

  /** Resolves once it listens: on a free port, unless `args` name one. */
  static async start(args: readonly string[], options?: RunOptions): Promise<Server> {
    const child = startCli(['serve', '--port', '0', ...args], options)
    const line = await child.until('serve listens', () => logsOf(child).find(({ msg }) => msg === 'listening'))
    return new Server(child, String(line.url))
  }

  private constructor(child: Process, url: string) {
    this.process = child
    this.url = url
  }

  get port(): number {
    return Number(new URL(this.url).port)
  }

  async isReady(): Promise<boolean> {
    return (await call(`${this.url}/readyz`)).status === 200
  }

  async ready(): Promise<this> {
    await this.process.until('serve is ready', () => this.isReady())
    return this
  }

  async stop(): Promise<void> {
    await this.process.stop()
  }
}

/** The shipped configurations, or others rendered from the chart, with their Service swapped for a URL. */
export function configurationsFor(url: string, manifests?: string): KubeObject[] {
  const configurations = objectsIn(manifests ?? readFileSync(packagePath('deploy', 'webhooks.yaml'), 'utf8'))
  return configurations.map((configuration) => ({
    ...configuration,
    webhooks: listAt(configuration, 'webhooks').map((entry) => {
      const path = textAt(entry, 'clientConfig', 'service', 'path') ?? ''
      return withValue(entry as ValueMap, ['clientConfig'], { url: url + path })
    }),
  }))
}

/** Resolves once the API server calls the webhook. It needs our CRDs, and a server that manages certificates. */
export async function register(plane: ControlPlane, url: string, manifests?: string): Promise<void> {
  const configurations = configurationsFor(url, manifests)
  for (const resource of WEBHOOK_CONFIGURATIONS) {
    const configuration = configurations.find(({ kind }) => kind === resource.kind)
    if (configuration) await plane.client.apply(resource, configuration)
  }
  // The validating configuration gets its caBundle last, so a refusal shows that both work.
  const policies = { group: 'valuesguard.dev', versions: ['v1alpha1'], kind: 'ValuesPolicy', plural: 'valuespolicies' }
  const invalid = { metadata: { name: 'probe' }, spec: { lock: ['a[b'] } }
  await eventually('the API server calls the webhook', () =>
    plane.client.create(policies, invalid, { dryRun: true }).then(
      () => false,
      (error: unknown) => hasStatus(error, 400) && error.message.includes('denied the request'),
    ),
  )
}

export interface WebhookOptions {
  /** Added to `serve`'s. */
  args?: readonly string[]
  /** Defaults to the admin's. */
  kubeconfig?: string
  /** Webhook configurations as YAML. Defaults to deploy/webhooks.yaml. */
  manifests?: string
}

/** One more replica, ready but not registered. */
export async function startReplica(plane: ControlPlane, options: WebhookOptions = {}): Promise<Server> {
  const { args = [], kubeconfig = plane.kubeconfig } = options
  await plane.createNamespace('valuesguard')
  return (await Server.start(['--kubeconfig', kubeconfig, '--manage-certificates', ...args])).ready()
}

/** Resolves once writes go through it. Stop it in the test's teardown. */
export async function startWebhook(plane: ControlPlane, options: WebhookOptions = {}): Promise<Server> {
  const server = await startReplica(plane, options)
  await register(plane, server.url, options.manifests)
  return server
}
