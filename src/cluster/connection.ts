// HTTP to the API server: credentials from a kubeconfig, over connections that stay open.
import type { KubeConfig } from '@kubernetes/client-node'
import http from 'node:http'
import https from 'node:https'
import { urlToHttpOptions } from 'node:url'
import { messageOf } from '../base/errors.ts'
import { ApiError, KubeconfigError } from './api-error.ts'

export interface ConnectOptions {
  /** Defaults to `KUBECONFIG`, then `~/.kube/config`, then the pod's service account. */
  kubeconfig?: string
  context?: string
}

export interface HttpRequest {
  method: string
  path: string
  headers: Record<string, string>
  body?: string
  signal: AbortSignal
}

/**
 * The API server drops an idle connection after 90 s, and a write that is sent into it just then cannot be repeated. So
 * we go first. The timeout ends only connections that no request is using.
 */
const KEEP_ALIVE = { keepAlive: true, maxFreeSockets: 16, timeout: 60_000 }

export class Connection {
  /** The context's namespace; in a pod, the service account's. */
  readonly namespace: string | undefined
  readonly server: string
  readonly #config: KubeConfig
  readonly #transport: typeof http | typeof https
  /** Absent behind a proxy, where the library's agent is needed. */
  readonly #agent: http.Agent | undefined

  static async open({ kubeconfig, context }: ConnectOptions): Promise<Connection> {
    const { KubeConfig } = await import('@kubernetes/client-node')
    const config = new KubeConfig()
    try {
      if (kubeconfig === undefined) config.loadFromDefault(undefined, true)
      else config.loadFromFile(kubeconfig)
    } catch (error) {
      // Further lines of a parser's message quote the file, which holds credentials.
      throw new KubeconfigError(`Cannot read the kubeconfig: ${messageOf(error).replace(/\n[^]*/, '')}`)
    }
    if (context !== undefined) config.setCurrentContext(context)
    return new Connection(config)
  }

  private constructor(config: KubeConfig) {
    const context = config.getCurrentContext()
    const cluster = config.getCurrentCluster()
    // With no configuration at all, the library makes up a context that points at localhost:8080.
    if (!context || context === 'loaded-context') {
      throw new KubeconfigError('No cluster is configured. Pass --kubeconfig and --context, or set KUBECONFIG.')
    }
    if (!cluster || !URL.canParse(cluster.server)) {
      throw new KubeconfigError(`The kubeconfig has no context "${context}" with a server's URL.`)
    }
    this.#config = config
    this.server = cluster.server
    this.namespace = config.getContextObject(context)?.namespace?.trim()
    this.#transport = cluster.server.startsWith('http:') ? http : https
    if (!cluster.proxyUrl) this.#agent = new this.#transport.Agent(KEEP_ALIVE)
  }

  /** Resolves once the answer's headers are in. The signal also ends its body. */
  async send(request: HttpRequest): Promise<http.IncomingMessage> {
    const url = new URL(this.server)
    const options: https.RequestOptions = {
      ...urlToHttpOptions(url),
      method: request.method,
      path: url.pathname.replace(/\/$/, '') + request.path,
      headers: { 'user-agent': 'valuesguard', ...request.headers },
      signal: request.signal,
    }
    try {
      // Each time, since tokens and client certificates expire.
      await this.#config.applyToHTTPSOptions(options)
      return await this.#exchange({ ...options, agent: this.#agent ?? options.agent }, request.body)
    } catch (error) {
      throw this.noAnswer(error, request.signal)
    }
  }

  noAnswer(error: unknown, signal: AbortSignal): ApiError {
    return new ApiError(0, `no answer from ${this.server}: ${signal.aborted ? 'timed out' : messageOf(error)}`)
  }

  close(): void {
    this.#agent?.destroy()
  }

  #exchange(options: https.RequestOptions, body: string | undefined): Promise<http.IncomingMessage> {
    return new Promise((resolve, reject) => {
      let answered = false
      const request = this.#transport.request(options, (response) => {
        answered = true
        resolve(response)
      })
      request.on('error', (error: NodeJS.ErrnoException) => {
        // The server may close an idle connection just as we reuse it.
        const repeat = !answered && request.reusedSocket && error.code === 'ECONNRESET' && options.method === 'GET'
        if (repeat) resolve(this.#exchange(options, body))
        else reject(error)
      })
      request.end(body)
    })
  }
}
