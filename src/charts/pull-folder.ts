// The folder that `pull` fills. Each chart is whole and listed before the next begins, so a run can stop anywhere.
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { digestOf } from '../adapters/archive-source.ts'
import { chartInBytes } from '../adapters/chart-archive.ts'
import { chartAt } from '../adapters/chart-name.ts'
import type { ArchiveSource } from '../adapters/model.ts'
import { jsonText } from '../base/text.ts'
import { accessing, readBytes } from '../io/read-file.ts'
import { isDigest } from './fetch/digest.ts'
import { FetchError, type ChartFetcher } from './fetch/fetcher.ts'
import { PULLED_FILE, readPulled, requestedVersion, type PulledChart } from './pulled.ts'

const TIMEOUT_MS = 600_000

export class PullFolder {
  readonly #folder: string
  readonly #fetcher: ChartFetcher
  #charts: PulledChart[]

  constructor(folder: string, fetcher: ChartFetcher) {
    accessing(folder, () => mkdirSync(folder, { recursive: true }))
    this.#folder = folder
    this.#fetcher = fetcher
    this.#charts = readPulled(folder)
  }

  /** `fetched` is false for an archive that was there already. Throws a FetchError. */
  async pull(source: ArchiveSource, origin: string): Promise<PulledChart & { fetched: boolean }> {
    const requested = requestedVersion(source)
    const isThis = (chart: PulledChart): boolean => chart.origin === origin && chart.requested === requested
    const last = this.#charts.find((chart) => isThis(chart) && this.#holds(chart))
    if (last && isPinned(source, last)) return { ...last, fetched: false }
    const resolved = await this.#fetcher.resolve(source, AbortSignal.timeout(TIMEOUT_MS))
    const known = this.#charts.find((chart) => chart.digest === resolved.digest && this.#holds(chart))
    const { name, version, digest, file } = known ?? this.#store(await resolved.download())
    const chart = { origin, requested, name, version, digest, file }
    const charts = [...this.#charts.filter((other) => !isThis(other)), chart]
    // An archive that is no longer asked for stays, and so must its origin.
    if (last && !charts.some((other) => other.file === last.file)) charts.push({ ...last, requested: last.digest })
    const key = ({ origin, requested }: PulledChart): string => `${origin} ${requested}`
    this.#charts = charts.sort((a, b) => key(a).localeCompare(key(b), 'en'))
    this.#write(PULLED_FILE, jsonText({ version: 1, charts: this.#charts }))
    return { ...chart, fetched: !known && digest !== last?.digest }
  }

  #holds({ file, digest }: Pick<PulledChart, 'file' | 'digest'>): boolean {
    const path = join(this.#folder, file)
    return existsSync(path) && digestOf(readBytes(path)) === digest
  }

  #store({ archive, digest }: { archive: Buffer; digest: string }): Omit<PulledChart, 'origin' | 'requested'> {
    const chart = chartInBytes(archive)
    if (!chart) throw new FetchError('its archive is damaged or too large, or has no Chart.yaml with a name and a version')
    const stem = `${chart.name}-${chart.version}`.replace(/^\W|[^\w.+-]/g, '_').slice(0, 200)
    const plain = `${stem}.tgz`
    const isOurs = this.#charts.some((other) => other.file === plain && other.digest === digest)
    const isFree = isOurs || !existsSync(join(this.#folder, plain)) || this.#holds({ file: plain, digest })
    const file = isFree ? plain : `${stem}-${digest.slice(-12)}.tgz`
    this.#write(file, archive)
    return { ...chart, digest, file }
  }

  #write(file: string, content: Buffer | string): void {
    const path = join(this.#folder, file)
    accessing(path, () => {
      writeFileSync(`${path}.partial`, content)
      renameSync(`${path}.partial`, path)
    })
  }
}

/** A range, or a tag or URL such as latest, may mean another archive by now. */
function isPinned(source: ArchiveSource, { requested, version }: PulledChart): boolean {
  if (source.type === 'url') return chartAt(source.url).version === version
  return source.type === 'embedded' || isDigest(requested) || requested.replace(/^v/, '') === version.replace(/^v/, '')
}
