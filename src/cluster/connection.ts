// HTTP to the API server: credentials from a kubeconfig, over connections that stay open.
import { setTimeout as sleep } from 'node:timers/promises'
import http from 'node:http'
import https from 'node:https'
import { urlToHttpOptions } from 'node:url'
import { messageOf } from '../base/errors.ts'
import { agentFor, proxyFor } from '../io/proxy.ts'
import { textAt } from '../values/fields.ts'
import type { ValueMap } from '../values/value.ts'
import { ApiError, KubeconfigError } from './api-error.ts'
import { Credentials, impersonationOf } from './credentials.ts'
import { loadContext, pemOf, type ConnectOptions, type KubeContext } from './kubeconfig.ts'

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

/** As often as kubectl repeats a request that was told to wait. */
const MAX_RETRIES = 10

export class Connection {
  /** The context's namespace; in a pod, the service account's. */
  readonly namespace: string | undefined
  readonly server: string
  readonly #cluster: ValueMap
  readonly #url: URL
  readonly #credentials: Credentials
  readonly #impersonation: http.OutgoingHttpHeaders
  readonly #agent: http.Agent

  static async open(options: ConnectOptions): Promise<Connection> {
    const context = loadContext(options)
    const url = new URL(context.server)
    // A pod's proxy is for the way out of the cluster.
    const proxy = textAt(context.cluster, 'proxy-url') ?? (context.inCluster ? undefined : proxyFor(url))
    if (proxy !== undefined && !URL.canParse(proxy)) throw new KubeconfigError("The proxy's address is not a URL.")
    return new Connection(context, await agentFor(url, proxy, KEEP_ALIVE))
  }

  private constructor(context: KubeContext, agent: http.Agent) {
    this.server = context.server
    this.namespace = context.namespace
    this.#cluster = context.cluster
    this.#url = new URL(context.server)
    this.#credentials = new Credentials(context)
    this.#impersonation = impersonationOf(context)
    this.#agent = agent
  }

  get ca(): Buffer | undefined {
    return pemOf(this.#cluster, 'certificate-authority')
  }

  /** Resolves once the answer's headers are in. The signal also ends its body, and any wait that the server asks for. */
  async send(request: HttpRequest): Promise<http.IncomingMessage> {
    try {
      for (let retries = 0; ; retries++) {
        const response = await this.#exchange(await this.#optionsFor(request), request.body)
        if (response.statusCode === 401) this.#credentials.forget()
        const seconds = response.statusCode === 429 ? Number(response.headers['retry-after']) : NaN
        if (!(seconds >= 0) || retries === MAX_RETRIES) return response
        response.resume()
        await sleep(seconds * 1000, undefined, { signal: request.signal })
      }
    } catch (error) {
      throw this.noAnswer(error, request.signal)
    }
  }

  async #optionsFor({ method, path, headers, signal }: HttpRequest): Promise<https.RequestOptions> {
    const url = this.#url
    // As with kubectl, credentials never travel in the clear.
    const credentials = url.protocol === 'https:' ? await this.#credentials.current() : undefined
    return {
      ...urlToHttpOptions(url),
      ...credentials,
      method,
      path: url.pathname.replace(/\/$/, '') + path,
      headers: { 'user-agent': 'valuesguard', ...headers, ...this.#impersonation, ...credentials?.headers },
      agent: this.#agent,
      signal,
    }
  }

  noAnswer(error: unknown, signal: AbortSignal): ApiError {
    return new ApiError(0, `no answer from ${this.server}: ${signal.aborted ? 'timed out' : messageOf(error)}`)
  }

  close(): void {
    this.#agent.destroy()
  }

  #exchange(options: https.RequestOptions, body: string | undefined): Promise<http.IncomingMessage> {
    return new Promise((resolve, reject) => {
      let answered = false
      const request = (options.protocol === 'https:' ? https : http).request(options, (response) => {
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
