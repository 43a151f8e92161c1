// The one place where a chart's server is called. Every request passes the same check, whoever named its URL.
import { once } from 'node:events'
import http from 'node:http'
import https from 'node:https'
import { isIP } from 'node:net'
import { unescape } from 'node:querystring'
import { addAbortSignal, pipeline, type Readable } from 'node:stream'
import { rootCertificates } from 'node:tls'
import { urlToHttpOptions } from 'node:url'
import { createGunzip } from 'node:zlib'
import { agentFor, proxyFor } from '../../io/proxy.ts'
import { authorizationOf, type ChartCredentials, type Credential } from './credentials.ts'
import { FetchError, shown, urlOf } from './fetch-error.ts'
import { originOfUrl, originsCovering, parseOrigins } from './origins.ts'

export interface HttpOptions {
  origins: readonly string[] | 'any'
  credentials?: ChartCredentials | undefined
  apiServer?: { url: string; ca?: string | Buffer | undefined } | undefined
  /** A Service's cluster address, for a pod on the host network, which cannot resolve the Service's name. */
  serviceAddress?: (namespace: string, name: string, signal: AbortSignal) => Promise<string | undefined>
  /** For one answer, with its redirects. */
  timeoutMs?: number
}

export interface Request {
  maxMiB: number
  signal: AbortSignal
  accept?: string
  /** The answer is text, which the server may compress. */
  text?: boolean
  /** A registry's request. The first origin gets this `authorization` or none, since a registry asks for its login. */
  registry?: { authorization: string | undefined }
}

export interface Answer {
  /** After redirects. */
  url: URL
  status: number
  headers: http.IncomingHttpHeaders
  /** Empty unless the status is 200. */
  body: Buffer
}

/** The server answered an HTTPS request in plain text. */
export class NoTlsError extends FetchError {}

const TIMEOUT_MS = 120_000
const MAX_REDIRECTS = 10
const REDIRECTS = [301, 302, 303, 307, 308]
/** No segment starts with a dot, and nothing is escaped, so no server can read it as another path. */
const STATIC_CHART = /^\/static\/charts(?:\/\w[\w.+~-]*)+$/
const SERVICE = /^([a-z\d-]+)\.([a-z\d-]+)\.svc(?:\.cluster\.local)?\.?$/

export class ChartHttp {
  readonly #options: HttpOptions
  readonly #origins: ReadonlySet<string> | undefined

  constructor(options: HttpOptions) {
    this.#options = options
    this.#origins = options.origins === 'any' ? undefined : new Set(parseOrigins(options.origins.join()))
  }

  get allowsAny(): boolean {
    return this.#origins === undefined
  }

  allows(url: URL, forRegistry: boolean): boolean {
    return originsCovering(url, forRegistry).some((origin) => this.#origins?.has(origin) ?? true)
  }

  credentialFor(url: URL, forRegistry: boolean): Credential {
    const given = originsCovering(url, forRegistry).map((origin) => this.#options.credentials?.get(origin))
    const inUrl = url.username === '' ? {} : { username: unescape(url.username), password: unescape(url.password) }
    return { ...inUrl, ...given.find(Boolean) }
  }

  staticChartUrl(path: string): URL {
    const { apiServer } = this.#options
    if (!STATIC_CHART.test(path)) throw new FetchError('the API server is called only for a file under /static/charts/')
    if (!apiServer) throw new FetchError(`only a cluster's API server has ${path}`)
    return new URL(path, apiServer.url)
  }

  async get(first: URL, request: Request): Promise<Answer> {
    const { timeoutMs = TIMEOUT_MS } = this.#options
    const timeout = AbortSignal.timeout(timeoutMs)
    const signal = AbortSignal.any([request.signal, timeout])
    let url = first
    try {
      for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        const answer = await this.#exchange(url, this.#accessTo(url, first, request), { ...request, signal })
        if (!REDIRECTS.includes(answer.status) || answer.headers.location === undefined) return answer
        url = urlOf(answer.headers.location, `the redirect from ${shown(url)}`, url)
      }
    } catch (error) {
      if (error instanceof FetchError) throw error
      if (timeout.aborted) throw new FetchError(`${shown(url)} took longer than ${timeoutMs / 1000} s`)
      throw failure(url, signal.aborted ? { code: 'out of time' } : (error as NodeJS.ErrnoException))
    }
    throw new FetchError(`${shown(first)} redirects more than ${MAX_REDIRECTS} times`)
  }

  /** What may be sent to a URL. Throws if it may not be called. */
  #accessTo(url: URL, first: URL, { registry }: Request): Access {
    const { apiServer } = this.#options
    const origin = originOfUrl(url)
    const via = url === first ? '' : `, to which ${shown(first)} redirects,`
    if (!['http:', 'https:'].includes(url.protocol)) throw new FetchError(`${shown(url)}${via} is not an HTTP URL`)
    if (apiServer && origin === originOfUrl(new URL(apiServer.url))) {
      this.staticChartUrl(url.pathname + url.search)
      return { ca: apiServer.ca, direct: true }
    }
    if (!this.allows(url, registry !== undefined)) throw new FetchError(`${origin}${via} is not in --chart-origins`)
    const credential = this.credentialFor(url, registry !== undefined)
    return {
      authorization: registry && origin === originOfUrl(first) ? registry.authorization : authorizationOf(credential),
      ca: credential.ca && [credential.ca, ...rootCertificates],
      cert: credential.cert,
      key: credential.key,
      direct: SERVICE.test(url.hostname),
    }
  }

  async #exchange(url: URL, { authorization, direct, ...tls }: Access, request: Request): Promise<Answer> {
    const { signal, accept = '*/*', text } = request
    const [, name, namespace] = SERVICE.exec(url.hostname) ?? []
    const address = name && namespace ? await this.#options.serviceAddress?.(namespace, name, signal) : undefined
    const agent = await agentFor(url, direct ? undefined : proxyFor(url), { timeout: TIMEOUT_MS })
    const options: https.RequestOptions = {
      ...urlToHttpOptions(url),
      ...tls,
      ...(address !== undefined && isIP(address) > 0 && { hostname: address }),
      auth: undefined,
      headers: {
        host: url.host,
        'user-agent': 'valuesguard',
        accept,
        ...(text && { 'accept-encoding': 'gzip' }),
        ...(authorization !== undefined && { authorization }),
      },
      agent,
      signal,
    }
    try {
      signal.throwIfAborted()
      const sent = (url.protocol === 'https:' ? https : http).get(options).on('error', () => undefined)
      const [response] = (await once(sent, 'response', { signal })) as [http.IncomingMessage]
      const { statusCode: status = 0, headers } = response
      return { url, status, headers, body: status === 200 ? await bodyOf(response, url, request) : Buffer.alloc(0) }
    } finally {
      agent.destroy()
    }
  }
}

interface Access extends Pick<https.RequestOptions, 'ca' | 'cert' | 'key'> {
  authorization?: string | undefined
  /** Inside the cluster, where no proxy leads. */
  direct: boolean
}

async function bodyOf(response: http.IncomingMessage, url: URL, { maxMiB, text, signal }: Request): Promise<Buffer> {
  const check = (bytes: number): void => {
    if (bytes > maxMiB * 2 ** 20) throw new FetchError(`${shown(url)} is larger than the limit of ${maxMiB} MiB`)
  }
  check(Number(response.headers['content-length']))
  // Some servers declare an archive's own compression as an encoding.
  const isCompressed = text === true && response.headers['content-encoding'] === 'gzip'
  const stream: Readable = isCompressed ? pipeline(response, createGunzip(), () => undefined) : response
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of addAbortSignal(signal, stream) as AsyncIterable<Buffer>) {
    check((size += chunk.length))
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

function failure(url: URL, { code, message }: { code?: string | undefined; message?: string }): FetchError {
  if (code === 'EPROTO' || code === 'ERR_SSL_WRONG_VERSION_NUMBER') return new NoTlsError(`${shown(url)} does not speak TLS`)
  const hint = /SELF_SIGNED|UNABLE_TO_(?:VERIFY|GET_ISSUER)/.test(code ?? '') ? '; give its ca in --chart-credentials' : ''
  return new FetchError(`cannot get ${shown(url)}: ${code ?? message ?? 'no answer'}${hint}`)
}

/** The body of an answer that succeeded. */
export function bodyIn({ url, status, body }: Answer): Buffer {
  if (status === 200) return body
  const hint = status === 401 || status === 403 ? `; check the login for ${originOfUrl(url)} in --chart-credentials` : ''
  throw new FetchError(`${shown(url)} answered ${status} ${http.STATUS_CODES[status] ?? ''}${hint}`, status)
}
