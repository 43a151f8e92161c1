// Gets a chart's archive from wherever its release says that it is.
import { LRUCache } from 'lru-cache'
import { digestOf, inRegistry } from '../../adapters/archive-source.ts'
import type { ArchiveSource } from '../../adapters/model.ts'
import { shorten } from '../../base/text.ts'
import { entriesIn } from './chart-index.ts'
import { checkDigest, isDigest } from './digest.ts'
import { FetchError, shown, urlOf } from './fetch-error.ts'
import { bodyIn, ChartHttp, type Answer, type HttpOptions } from './http.ts'
import { OciRepository } from './registry.ts'
import { chooseVersion } from './version.ts'

export { readChartCredentials } from './credentials.ts'
export { FetchError } from './fetch-error.ts'

export interface FetcherOptions extends HttpOptions {
  /** Reads a repository's index once, for a command that ends before the index changes. */
  keepIndexes?: boolean
}

export interface ResolvedChart {
  /** The archive's SHA-256 digest, where it is known without a download. */
  digest?: string | undefined
  version?: string | undefined
  download(): Promise<{ archive: Buffer; digest: string }>
}

const MAX_ARCHIVE_MIB = 20
const MAX_INDEX_MIB = 50

export class ChartFetcher {
  readonly #http: ChartHttp
  readonly #indexes: LRUCache<string, Answer> | undefined

  constructor(options: FetcherOptions) {
    this.#http = new ChartHttp(options)
    if (options.keepIndexes) {
      this.#indexes = new LRUCache({ maxSize: 4 * MAX_INDEX_MIB * 2 ** 20, sizeCalculation: ({ body }) => body.length + 1 })
    }
  }

  /** Finds which archive a source means now. The signal also ends the download. Both throw a FetchError. */
  async resolve(source: ArchiveSource, signal: AbortSignal): Promise<ResolvedChart> {
    switch (source.type) {
      case 'none':
        throw new FetchError(source.reason)
      case 'embedded': {
        const archive = Buffer.from(source.base64, 'base64')
        const digest = digestOf(archive)
        return { digest, download: () => Promise.resolve({ archive, digest }) }
      }
      case 'apiServer':
        return this.#file(this.#http.staticChartUrl(source.path), signal)
      case 'artifact':
        return this.#file(urlOf(source.url, "the artifact's address"), signal, source.digest)
      case 'url':
        return this.#file(urlOf(source.url, "the chart's address"), signal)
      case 'repository':
        return this.#inRepository(source, signal)
      case 'oci': {
        const repository = new OciRepository(this.#http, source, signal)
        const { digest, version } = await repository.find()
        return { ...verified(() => repository.blob(digest, MAX_ARCHIVE_MIB), digest), version }
      }
    }
  }

  #file(url: URL, signal: AbortSignal, digest?: string): ResolvedChart {
    return verified(() => this.#http.get(url, { maxMiB: MAX_ARCHIVE_MIB, signal }), digest)
  }

  async #inRepository(source: Extract<ArchiveSource, { type: 'repository' }>, signal: AbortSignal): Promise<ResolvedChart> {
    const repository = urlOf(source.url, "the repository's address")
    const indexUrl = new URL(repository)
    indexUrl.pathname = `${repository.pathname.replace(/\/$/, '')}/index.yaml`
    const index = this.#indexes?.get(indexUrl.href) ?? (await this.#http.get(indexUrl, { maxMiB: MAX_INDEX_MIB, text: true, signal }))
    const entries = entriesIn(bodyIn(index), source.name, shown(indexUrl))
    this.#indexes?.set(indexUrl.href, index)
    const name = shorten(source.name)
    if (entries.length === 0) throw new FetchError(`${shown(repository)} has no chart ${name}`)
    const versions = entries.map(({ version }) => version)
    const version = chooseVersion(source.version, versions, `${name} in ${shown(repository)}`)
    const { url = '', digest } = entries[versions.indexOf(version)] ?? {}
    if (url.startsWith('oci://')) return this.resolve(inRegistry(url, version), signal)
    const archiveUrl = urlOf(url, `the address of ${name} in ${shown(indexUrl)}`, indexUrl)
    // As Helm does, for a repository whose query holds its token.
    if (!URL.canParse(url) && repository.search !== '') archiveUrl.search = repository.search
    return { ...this.#file(archiveUrl, signal, digest?.toLowerCase().replace(/^(?=[\da-f]+$)/, 'sha256:')), version }
  }
}

function verified(get: () => Promise<Answer>, expected: string | undefined): ResolvedChart {
  return {
    digest: expected?.startsWith('sha256:') && isDigest(expected) ? expected : undefined,
    async download() {
      const answer = await get()
      const archive = bodyIn(answer)
      if (expected !== undefined) checkDigest(archive, expected, shown(answer.url))
      // What is no archive goes no further, so that no later error can quote it.
      if (archive[0] !== 0x1f || archive[1] !== 0x8b) throw new FetchError(`${shown(answer.url)} is not a chart archive`)
      return { archive, digest: digestOf(archive) }
    },
  }
}
