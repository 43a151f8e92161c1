// The few calls that we make to the API server, on plain JSON.
//
// We do not use @kubernetes/client-node for them. Its informer keeps every object
// whole and takes a list as one answer, where our memory must stay small on a large cluster: we list in pages, ask for
// metadata alone, and keep little. It also makes a new agent for each request, so that a review would pay a TLS
// handshake for every object that it reads.
import type { IncomingMessage } from 'node:http'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { isKubeObject, type KubeObject } from '../kube/object.ts'
import { POD, resourceName, type Resource } from '../kube/resources.ts'
import { listAt, textAt } from '../values/fields.ts'
import { isMap, parseJson, type Value, type ValueMap } from '../values/value.ts'
import { ApiError, hasStatus, KindNotServedError } from './api-error.ts'
import { Connection } from './connection.ts'
import type { ConnectOptions } from './kubeconfig.ts'

export interface CallOptions {
  /** Replaces the default deadline of 30 s. */
  signal?: AbortSignal
}

export interface ListOptions extends CallOptions {
  /** Absent or empty: all namespaces. */
  namespace?: string
  labelSelector?: string
  fieldSelector?: string
  /** The objects come with `apiVersion`, `kind` and `metadata` alone. */
  metadataOnly?: boolean
  pageSize?: number
}

export interface WriteOptions extends CallOptions {
  subresource?: 'status'
  dryRun?: boolean
}

export interface PatchOptions extends WriteOptions {
  /** Defaults to `merge`. */
  type?: 'merge' | 'json' | 'strategic-merge'
}

export interface LogOptions extends CallOptions {
  container?: string
  previous?: boolean
  tailLines?: number
  limitBytes?: number
}

export interface Page {
  items: KubeObject[]
  resourceVersion: string
}

export interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'
  /** A bookmark's object has an empty name, and only a `resourceVersion`. */
  object: KubeObject
}

interface Call extends CallOptions {
  method?: string
  namespace?: string
  name?: string
  subresource?: string
  query?: Record<string, string | number | boolean | undefined>
  accept?: string
  contentType?: string
  body?: Value
}

interface Answer {
  response: IncomingMessage
  apiVersion: string
  signal: AbortSignal
}

const DEADLINE_MS = 30_000
const PAGE_SIZE = 100
const LONGEST_NAME = 253
const JSON_TYPE = 'application/json'

/** Every method rejects with an ApiError. A `namespace` is empty for a cluster-scoped kind. */
export class ClusterClient {
  readonly #connection: Connection
  readonly #versions = new Map<string, string>()

  /** Reads the kubeconfig and sends nothing. Rejects with a KubeconfigError. */
  static async connect(options: ConnectOptions = {}): Promise<ClusterClient> {
    return new ClusterClient(await Connection.open(options))
  }

  private constructor(connection: Connection) {
    this.#connection = connection
  }

  /** The context's namespace; in a pod, the service account's. */
  get namespace(): string | undefined {
    return this.#connection.namespace
  }

  /** Where it is and whom to trust, for a caller that must send no credentials. */
  get apiServer(): { url: string; ca: Buffer | undefined } {
    return { url: this.#connection.server, ca: this.#connection.ca }
  }

  /** The first of the resource's versions that the cluster serves now. */
  async servedVersion(resource: Resource, options: CallOptions = {}): Promise<string | undefined> {
    const signal = options.signal ?? AbortSignal.timeout(DEADLINE_MS)
    for (const version of resource.versions) {
      const path = basePath(resource.group, version)
      const response = await this.#connection.send({ method: 'GET', path, headers: { accept: JSON_TYPE }, signal })
      const body = parseJson(await this.#read(response, signal))
      if (response.statusCode === 404) continue
      if (response.statusCode !== 200) throw refusal(response.statusCode, body)
      if (listAt(body, 'resources').some((entry) => textAt(entry, 'name') === resource.plural)) return version
    }
    return undefined
  }

  /** The cluster's version and APIs, spelt as Helm gives them to a chart. Before Kubernetes 1.30, without the kinds. */
  async capabilities(): Promise<{ kubeVersion: string | undefined; apiVersions: string[] }> {
    const signal = AbortSignal.timeout(DEADLINE_MS)
    const read = async (path: string, accept: string): Promise<Value | undefined> => {
      const response = await this.#connection.send({ method: 'GET', path, headers: { accept }, signal })
      const body = parseJson(await this.#read(response, signal))
      if (response.statusCode !== 200) throw refusal(response.statusCode, body)
      return body
    }
    const kubeVersion = textAt(await read('/version', JSON_TYPE), 'gitVersion')
    const apis = await read('/apis', `${JSON_TYPE};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,${JSON_TYPE}`)
    const apiVersions = [...listAt(apis, 'items'), ...listAt(apis, 'groups')].flatMap((group) =>
      listAt(group, 'versions').flatMap((version) => {
        const name = `${textAt(group, 'metadata', 'name') ?? textAt(group, 'name') ?? ''}/${textAt(version, 'version') ?? ''}`
        const kinds = listAt(version, 'resources').flatMap((one) => textAt(one, 'responseKind', 'kind') ?? [])
        return [name, ...kinds.map((kind) => `${name}/${kind}`)]
      }),
    )
    return { kubeVersion, apiVersions }
  }

  get(resource: Resource, namespace: string, name: string, options: CallOptions = {}): Promise<KubeObject> {
    return this.#object(resource, { ...options, namespace, name })
  }

  /** As `get`, but a missing object or kind is undefined. */
  async find(...query: Parameters<ClusterClient['get']>): Promise<KubeObject | undefined> {
    try {
      return await this.get(...query)
    } catch (error) {
      if (hasStatus(error, 404)) return undefined
      throw error
    }
  }

  async *pages(resource: Resource, options: ListOptions = {}): AsyncGenerator<Page> {
    const { namespace, labelSelector, fieldSelector, signal, pageSize = PAGE_SIZE } = options
    const accept = options.metadataOnly ? metadataType('PartialObjectMetadataList') : JSON_TYPE
    let token: string | undefined
    do {
      const query = { labelSelector, fieldSelector, limit: pageSize, continue: token }
      const answer = await this.#call(resource, { namespace, query, accept, signal })
      const page = parseJson(await this.#read(answer.response, answer.signal))
      const resourceVersion = textAt(page, 'metadata', 'resourceVersion')
      if (resourceVersion === undefined) throw unexpectedAnswer()
      token = textAt(page, 'metadata', 'continue')
      yield { resourceVersion, items: listAt(page, 'items').map((item) => typed(item, resource, answer.apiVersion)) }
    } while (token !== undefined)
  }

  /** Holds one page in memory at a time. */
  async *list(resource: Resource, options: ListOptions = {}): AsyncGenerator<KubeObject> {
    for await (const page of this.pages(resource, options)) yield* page.items
  }

  /** One watch request, which the server ends after `seconds`. For a lasting watch, see `Watch`. */
  async *watch(
    resource: Resource,
    options: ListOptions & { resourceVersion: string; seconds: number; signal: AbortSignal },
  ): AsyncGenerator<WatchEvent> {
    const { namespace, labelSelector, fieldSelector, resourceVersion, signal } = options
    const { response, apiVersion } = await this.#call(resource, {
      namespace,
      signal,
      accept: options.metadataOnly ? metadataType('PartialObjectMetadata') : JSON_TYPE,
      query: {
        watch: true,
        allowWatchBookmarks: true,
        timeoutSeconds: options.seconds,
        labelSelector,
        fieldSelector,
        resourceVersion,
      },
    })
    try {
      for await (const line of createInterface({ input: response })) {
        const event = parseJson(line)
        if (!isMap(event) || !isMap(event.object)) throw unexpectedAnswer()
        if (event.type === 'ERROR') throw refusal(Number(event.object.code), event.object)
        if (event.type === 'BOOKMARK' && isMap(event.object.metadata)) event.object.metadata.name = ''
        yield { type: event.type as WatchEvent['type'], object: typed(event.object, resource, apiVersion) }
      }
    } catch (error) {
      throw error instanceof ApiError ? error : this.#connection.noAnswer(error, signal)
    } finally {
      response.destroy()
    }
  }

  /** `apiVersion` and `kind` are filled in, here and in `replace` and `apply`. */
  create(resource: Resource, object: ValueMap, options: WriteOptions = {}): Promise<KubeObject> {
    const { namespace } = addressOf(object)
    return this.#object(resource, { ...writing(options), method: 'POST', namespace, body: object })
  }

  /** For a kind that is a question and is never stored, such as SubjectAccessReview. Resolves with its `status`. */
  async ask(resource: Resource, spec: ValueMap, options: CallOptions = {}): Promise<Value | undefined> {
    const { response, signal } = await this.#call(resource, { ...options, method: 'POST', body: { spec } })
    const answer = parseJson(await this.#read(response, signal))
    return isMap(answer) ? answer.status : undefined
  }

  /** Fails with 409 when the object's `resourceVersion` is no longer the stored one. */
  replace(resource: Resource, object: ValueMap, options: WriteOptions = {}): Promise<KubeObject> {
    return this.#object(resource, { ...writing(options), ...addressOf(object), method: 'PUT', body: object })
  }

  /** Server-side apply, taking over the fields that it sets. */
  apply(resource: Resource, object: ValueMap, options: WriteOptions = {}): Promise<KubeObject> {
    const call = { ...writing(options, { force: true }), ...addressOf(object), method: 'PATCH', body: object }
    return this.#object(resource, { ...call, contentType: 'application/apply-patch+yaml' })
  }

  patch(
    resource: Resource,
    namespace: string,
    name: string,
    patch: Value,
    options: PatchOptions = {},
  ): Promise<KubeObject> {
    const contentType = `application/${options.type ?? 'merge'}-patch+json`
    return this.#object(resource, { ...writing(options), method: 'PATCH', namespace, name, contentType, body: patch })
  }

  async delete(resource: Resource, namespace: string, name: string, options: CallOptions = {}): Promise<void> {
    const { response, signal } = await this.#call(resource, { ...options, method: 'DELETE', namespace, name })
    await this.#read(response, signal)
  }

  async logs(namespace: string, pod: string, { signal, ...query }: LogOptions = {}): Promise<string> {
    const answer = await this.#call(POD, { namespace, name: pod, subresource: 'log', query, signal, accept: '*/*' })
    return this.#read(answer.response, answer.signal)
  }

  close(): void {
    this.#connection.close()
  }

  async #object(resource: Resource, call: Call): Promise<KubeObject> {
    const { response, apiVersion, signal } = await this.#call(resource, call)
    return typed(parseJson(await this.#read(response, signal)), resource, apiVersion)
  }

  async #call(resource: Resource, call: Call): Promise<Answer> {
    const signal = call.signal ?? AbortSignal.timeout(DEADLINE_MS)
    const name = resourceName(resource)
    const remembered = this.#versions.get(name)
    const version =
      resource.versions.length === 1
        ? resource.versions[0]
        : (remembered ?? (await this.servedVersion(resource, { signal })))
    if (version === undefined) throw new KindNotServedError(name)
    if (resource.versions.length > 1) this.#versions.set(name, version)

    const apiVersion = resource.group ? `${resource.group}/${version}` : version
    const { contentType = JSON_TYPE, body } = call
    const isWhole = isMap(body) && !contentType.endsWith('+json')
    const response = await this.#connection.send({
      method: call.method ?? 'GET',
      path: pathOf(resource, version, call),
      headers: { accept: call.accept ?? JSON_TYPE, 'content-type': contentType },
      body: JSON.stringify(isWhole ? { apiVersion, kind: resource.kind, ...body } : body),
      signal,
    })
    if (response.statusCode !== undefined && response.statusCode < 300) return { response, apiVersion, signal }

    const status = parseJson(await this.#read(response, signal))
    if (response.statusCode !== 404 || textAt(status, 'details', 'name')) throw refusal(response.statusCode, status)
    // An upgrade of the CRD may have retired the version that we remembered.
    this.#versions.delete(name)
    if (remembered !== undefined) return this.#call(resource, { ...call, signal })
    throw new KindNotServedError(name)
  }

  async #read(response: IncomingMessage, signal: AbortSignal): Promise<string> {
    try {
      return await text(response)
    } catch (error) {
      throw this.#connection.noAnswer(error, signal)
    }
  }
}

function basePath(group: string, version: string): string {
  return group ? `/apis/${group}/${version}` : `/api/${version}`
}

function pathOf(resource: Resource, version: string, { namespace, name, subresource, query = {} }: Call): string {
  const segments = [basePath(resource.group, version)]
  if (namespace) segments.push('namespaces', escapeName(namespace))
  segments.push(resource.plural)
  if (name !== undefined) segments.push(escapeName(name))
  if (subresource) segments.push(subresource)
  const search = new URLSearchParams()
  for (const [key, value] of Object.entries(query)) if (value !== undefined) search.set(key, String(value))
  return segments.join('/') + (search.size > 0 ? `?${search.toString()}` : '')
}

/** Names come from users' objects. One that no object can have is not found; it must never address something else. */
function escapeName(name: string): string {
  if (name.length > LONGEST_NAME || /^\.{0,2}$|[/%\p{Cc}\p{Cs}]/u.test(name)) {
    throw new ApiError(404, 'no object can have this name')
  }
  return encodeURIComponent(name)
}

function addressOf(object: ValueMap): { namespace: string | undefined; name: string } {
  return { namespace: textAt(object, 'metadata', 'namespace'), name: textAt(object, 'metadata', 'name') ?? '' }
}

function writing({ signal, subresource, dryRun }: WriteOptions, query: Call['query'] = {}): Call {
  return { signal, subresource, query: { fieldManager: 'valuesguard', dryRun: dryRun ? 'All' : undefined, ...query } }
}

function metadataType(kind: string): string {
  return `${JSON_TYPE};as=${kind};g=meta.k8s.io;v=v1`
}

/** Items of built-in lists and metadata-only objects do not carry their own kind. */
function typed(value: Value | undefined, { kind }: Resource, apiVersion: string): KubeObject {
  const object = isMap(value) ? Object.assign(value, { apiVersion, kind }) : undefined
  if (!isKubeObject(object)) throw unexpectedAnswer()
  return object
}

function refusal(code = 0, status: Value | undefined): ApiError {
  return new ApiError(code, textAt(status, 'message') ?? `the API server answered with status ${code}`)
}

function unexpectedAnswer(): ApiError {
  return new ApiError(0, 'the answer is not a Kubernetes object')
}
