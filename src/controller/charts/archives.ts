// Which archive each source holds, and the few archives that were needed last.
import { LRUCache } from 'lru-cache'
import type { ArchiveSource } from '../../adapters/model.ts'
import { FetchError, type ChartFetcher } from '../../charts/fetch/fetcher.ts'
import { backoffMs } from '../queue.ts'

export interface Archive {
  digest: string
  bytes(): Promise<Buffer>
}

export interface ArchivesOptions {
  fetcher: () => ChartFetcher
  /** How often a repository or a URL is asked for a new version. */
  refreshMs: number
  /** For all the requests that one archive takes. */
  fetchMs?: number
  signal: AbortSignal
}

interface Resolution {
  digest: string
  /** The digest that the source gave beforehand. An index can be wrong about it. */
  announced?: string
  /** Absent for a source whose content cannot change. */
  refresh?: { source: ArchiveSource; at: number }
}

const KEPT_BYTES = 32 * 2 ** 20
const FETCH_MS = 120_000

/** Calls for one source must not overlap. */
export class Archives {
  readonly #options: ArchivesOptions
  readonly #bytes = new LRUCache<string, Buffer>({ maxSize: KEPT_BYTES, sizeCalculation: ({ length }) => length || 1 })
  readonly #resolutions = new Map<string, Resolution>()
  /** So that the releases of a failing source share one attempt. */
  readonly #failures = new Map<string, { error: unknown; count: number; until: number }>()

  constructor(options: ArchivesOptions) {
    this.#options = options
  }

  async get(key: string, source: ArchiveSource): Promise<Archive> {
    const { digest } = this.#resolutions.get(key) ?? (await this.#fetch(key, source, true))
    const bytes = async (): Promise<Buffer> => {
      if (!this.#bytes.has(digest)) await this.#fetch(key, source, true)
      const archive = this.#bytes.get(digest)
      if (!archive) throw new FetchError('it changed while it was being read')
      return archive
    }
    return { digest, bytes }
  }

  /** Asks the source again if that is due. */
  async hasMoved(key: string): Promise<boolean> {
    const known = this.#resolutions.get(key)
    if (!known?.refresh || known.refresh.at > performance.now()) return false
    known.refresh.at = performance.now() + this.#options.refreshMs
    try {
      return (await this.#fetch(key, known.refresh.source, false)).digest !== known.digest
    } catch {
      // The next examination asks again, and reports the cause.
      this.#resolutions.delete(key)
      return true
    }
  }

  refreshAt(key: string): number {
    return this.#resolutions.get(key)?.refresh?.at ?? Infinity
  }

  forget(key: string): void {
    this.#resolutions.delete(key)
    this.#failures.delete(key)
  }

  async #fetch(key: string, source: ArchiveSource, needsBytes: boolean): Promise<Resolution> {
    const failure = this.#failures.get(key)
    if (failure && failure.until > performance.now()) throw failure.error
    // Not AbortSignal.timeout, which never fires inside AbortSignal.any once Node 20 has collected it.
    const late = new AbortController()
    const timer = setTimeout(() => { late.abort() }, this.#options.fetchMs ?? FETCH_MS)
    try {
      const signal = AbortSignal.any([this.#options.signal, late.signal])
      const resolution = await this.#resolve(source, needsBytes ? undefined : this.#resolutions.get(key), signal)
      this.#resolutions.set(key, resolution)
      this.#failures.delete(key)
      return resolution
    } catch (error) {
      const count = (failure?.count ?? 0) + 1
      this.#failures.set(key, { error, count, until: performance.now() + backoffMs(count + 1) })
      throw error
    } finally {
      clearTimeout(timer)
    }
  }

  async #resolve(source: ArchiveSource, known: Resolution | undefined, signal: AbortSignal): Promise<Resolution> {
    const { fetcher, refreshMs } = this.#options
    const resolved = await fetcher().resolve(source, signal)
    const announced = resolved.digest
    const isFixed = source.type === 'embedded' || source.type === 'artifact'
    const refresh = isFixed ? undefined : { source, at: performance.now() + refreshMs }
    if (known && announced !== undefined && announced === known.announced) return { ...known, refresh }
    if (announced !== undefined && this.#bytes.has(announced)) return { digest: announced, announced, refresh }
    const { archive, digest } = await resolved.download()
    this.#bytes.set(digest, archive)
    return { digest, announced, refresh }
  }
}
