// Finds a chart in an OCI registry: https://github.com/opencontainers/distribution-spec/blob/main/spec.md
import type { ArchiveSource } from '../../adapters/model.ts'
import { re2js } from '../../base/libraries.ts'
import type { Regex } from '../../policy/regex.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { parseJson, type Value } from '../../values/value.ts'
import { authorizationOf } from './credentials.ts'
import { checkDigest, isDigest } from './digest.ts'
import { FetchError, shown, urlOf } from './fetch-error.ts'
import { bodyIn, NoTlsError, type Answer, type ChartHttp, type Request } from './http.ts'
import { isLoopback, originOfUrl } from './origins.ts'
import { chooseVersion } from './version.ts'

type OciSource = Extract<ArchiveSource, { type: 'oci' }>

const MANIFEST = 'application/vnd.oci.image.manifest.v1+json'
/** The second is what Helm wrote before 3.7. */
const CHART_LAYERS = ['application/vnd.cncf.helm.chart.content.v1.tar+gzip', 'application/tar+gzip']
const REPOSITORY = /^(?:\/[a-z\d][a-z\d._-]*)+$/
const TAG = /^\w[\w.-]{0,127}$/
const DOCUMENT = { maxMiB: 4, text: true }
const MAX_TAGS = 50_000
const MAX_FILTER_SIZE = 256
const MAX_TAG_PAGES = 200

/** One repository, with the token that its registry gave for it. */
export class OciRepository {
  readonly #http: ChartHttp
  readonly #source: OciSource
  readonly #signal: AbortSignal
  readonly #url: URL
  /** The first is in use. On loopback, a registry may turn out to speak plain HTTP. */
  readonly #bases: [URL, ...URL[]]
  #authorization: string | undefined

  constructor(http: ChartHttp, source: OciSource, signal: AbortSignal) {
    this.#http = http
    this.#source = source
    this.#signal = signal
    this.#url = urlOf(source.url, "the registry's address")
    if (!REPOSITORY.test(this.#url.pathname)) throw new FetchError(`${shown(this.#url)} names no repository`)
    const origin = originOfUrl(this.#url)
    const baseFor = (scheme: string): URL =>
      urlOf(`${origin.replace('oci', scheme)}/v2${this.#url.pathname}/`, "the registry's address")
    const [secure, plain] = [baseFor('https'), baseFor('http')]
    // A release may ask for plain HTTP, but only the list of origins can permit it.
    const candidates = source.plainHttp ? [plain, secure] : http.allowsAny && !isLoopback(plain) ? [secure] : [secure, plain]
    const [first, ...others] = candidates.filter((base) => http.allows(base, true))
    if (!first) throw new FetchError(`${origin} is not in --chart-origins`)
    this.#bases = [first, ...others]
  }

  /** The digest is that of the chart's archive. */
  async find(): Promise<{ digest: string; version: string | undefined }> {
    const { reference, answer } = await this.#manifest()
    if (isDigest(reference)) checkDigest(bodyIn(answer), reference, shown(answer.url))
    const manifest = jsonIn(answer)
    const layers = listAt(manifest, 'layers')
    const digest = textAt(layers.find((layer) => CHART_LAYERS.includes(textAt(layer, 'mediaType') ?? '')), 'digest')
    if (digest === undefined || !isDigest(digest)) throw new FetchError(`${shown(this.#url)} at ${reference} is not a Helm chart`)
    const tagged = isDigest(reference) ? undefined : versionOfTag(reference)
    return { digest, version: textAt(manifest, 'annotations', 'org.opencontainers.image.version') ?? tagged }
  }

  blob(digest: string, maxMiB: number): Promise<Answer> {
    return this.#get(`blobs/${digest}`, { maxMiB })
  }

  /** What can be a tag is tried as one first, which needs no right to list tags. */
  async #manifest(): Promise<{ reference: string; answer: Answer }> {
    const { version } = this.#source
    const read = async (reference: string): Promise<{ reference: string; answer: Answer }> => ({
      reference,
      answer: await this.#get(`manifests/${reference}`, { maxMiB: DOCUMENT.maxMiB, accept: MANIFEST }),
    })
    if (isDigest(version)) return read(version)
    const direct = TAG.test(tagOfVersion(version)) ? await read(tagOfVersion(version)) : undefined
    if (direct && direct.answer.status !== 404) return direct
    return read(tagOfVersion(chooseVersion(version, (await this.#tags()).map(versionOfTag), shown(this.#url))))
  }

  async #tags(): Promise<string[]> {
    const tags: string[] = []
    let next: string | undefined = 'tags/list'
    for (let page = 0; next !== undefined; page++) {
      const answer: Answer = await this.#get(next, DOCUMENT)
      for (const tag of listAt(jsonIn(answer), 'tags')) if (typeof tag === 'string' && TAG.test(tag)) tags.push(tag)
      if (tags.length > MAX_TAGS || page === MAX_TAG_PAGES) {
        throw new FetchError(`${shown(this.#url)} has more than ${MAX_TAGS} tags, or ${MAX_TAG_PAGES} pages of them; name one version`)
      }
      // Only the link's query is used, so that it cannot lead the token elsewhere.
      next = /^<[^?>]*(\?[^>]*)>;\s*rel="?next/.exec(String(answer.headers.link))?.[1]?.replace('?', 'tags/list?')
    }
    return filterTags(tags, this.#source.tagFilter)
  }

  async #get(path: string, request: Omit<Request, 'signal'>): Promise<Answer> {
    const send = (): Promise<Answer> =>
      this.#http.get(new URL(path, this.#bases[0]), { ...request, signal: this.#signal, registry: { authorization: this.#authorization } })
    const answer = await send().catch((error: unknown) => {
      if (!(error instanceof NoTlsError) || this.#bases.length === 1) throw error
      this.#bases.shift()
      return send()
    })
    if (answer.status !== 401 || originOfUrl(answer.url) !== originOfUrl(this.#bases[0])) return answer
    this.#authorization = await this.#logIn(answer.headers['www-authenticate'] ?? '')
    return this.#authorization === undefined ? answer : send()
  }

  async #logIn(challenge: string): Promise<string | undefined> {
    const parameter = (name: string): string | undefined => new RegExp(`\\b${name}="([^"]*)"`, 'i').exec(challenge)?.[1]
    const own = this.#http.credentialFor(this.#bases[0], true)
    if (!/^Bearer\s/i.test(challenge) || own.token !== undefined) return authorizationOf(own)
    const realm = urlOf(parameter('realm') ?? '', `the token service of ${shown(this.#url)}`)
    const service = parameter('service')
    if (service !== undefined) realm.searchParams.set('service', service)
    realm.searchParams.set('scope', `repository:${this.#url.pathname.slice(1)}:pull`)
    // A token service at another origin gets that origin's login, not the registry's.
    const registry = { authorization: authorizationOf(this.#http.credentialFor(realm, true)) }
    try {
      const granted = jsonIn(await this.#http.get(realm, { ...DOCUMENT, signal: this.#signal, registry }))
      const token = textAt(granted, 'token') ?? textAt(granted, 'access_token')
      if (token === undefined) throw new FetchError(`${shown(realm)} gave no token`)
      return `Bearer ${token}`
    } catch (error) {
      throw error instanceof FetchError ? new FetchError(`${shown(this.#url)} needs a token, but ${error.message}`) : error
    }
  }
}

/** A tag cannot hold a plus sign. */
const tagOfVersion = (version: string): string => version.replaceAll('+', '_')
const versionOfTag = (tag: string): string => tag.replaceAll('_', '+')

function jsonIn(answer: Answer): Value | undefined {
  return parseJson(bodyIn(answer).toString())
}

function filterTags(tags: string[], filter: string | undefined): string[] {
  if (filter === undefined) return tags
  const pattern = smallRegex(filter)
  if (!pattern) throw new FetchError('the filter for its tags is no regular expression, or too large a one')
  return tags.filter((tag) => pattern.test(tag))
}

function smallRegex(source: string): Regex | undefined {
  try {
    const pattern = source.length > MAX_FILTER_SIZE ? undefined : re2js().RE2JS.compile(source)
    return pattern && pattern.programSize() <= MAX_FILTER_SIZE ? pattern : undefined
  } catch {
    return undefined
  }
}
