// Finds each release's chart, and keeps one open copy of it for all the releases that share it.
import { existsSync, realpathSync, writeFileSync } from 'node:fs'
import { dirname, join, posix, resolve } from 'node:path'
import type { ChartFiles } from '../../adapters/installation.ts'
import { VALUE_FILE } from '../../adapters/sources.ts'
import { copyChart } from '../../charts/chart-copy.ts'
import { findChart, readChartFolder, type StoredChart } from '../../charts/folder.ts'
import { RenderError, type Capabilities } from '../../charts/helm.ts'
import { LocalChart } from '../../charts/local-chart.ts'
import { requestedVersion } from '../../charts/pulled.ts'
import { Diagnostics } from '../../io/diagnostics.ts'
import { isInside, readText } from '../../io/read-file.ts'
import { makeScratch, removeScratch } from '../../io/scratch.ts'
import { foundObject } from '../../kube/object.ts'
import { refTo } from '../../kube/reference.ts'
import { Repositories } from '../../repo/repositories.ts'
import { readValueFiles } from '../../repo/value-files.ts'
import { textAt } from '../../values/fields.ts'
import { readValues } from '../../values/read.ts'
import { merge } from '../../values/tree.ts'
import { canonicalJson, type ValueMap } from '../../values/value.ts'
import type { ReviewedRelease } from '../review-manifests.ts'
import { ReleaseChart } from './release-chart.ts'

export interface ChartOptions extends Capabilities {
  /** A folder of charts. Without it, nothing is learnt or rendered. */
  charts?: string | undefined
}

export interface FoundChart {
  chart: ReleaseChart
  /** What the chart's own values files hold. Nothing for a file that is not at hand. */
  read(files: ChartFiles): ValueMap | undefined
}

interface Located {
  source: string | Buffer
  /** The same for one archive or folder. */
  key: string
  /** The root of the Git repository that it is in. */
  checkout?: string
}

export class ChartShelf {
  readonly #stored: readonly StoredChart[]
  readonly #capabilities: Capabilities
  readonly #open = new Map<string, ReleaseChart>()

  constructor(stored: readonly StoredChart[], capabilities: Capabilities) {
    this.#stored = stored
    this.#capabilities = capabilities
  }

  /**
   * `origins` are the spellings of where the chart comes from. Throws a RenderError that says why no chart is at hand,
   * and a HelmError for one that cannot be read.
   */
  find(release: ReviewedRelease, origins: readonly string[], repositories: Repositories): FoundChart {
    const request = release.report.renderRequest()
    const { source, key, checkout } = this.#locate(release, origins, repositories)
    const plain = this.#opened(key, () => new LocalChart(source))
    const read = (files: ChartFiles): ValueMap | undefined =>
      valuesIn(files, request.folder?.path ?? '', plain.local, checkout)
    if (!request.defaults) return { chart: plain, read }
    const defaults = read(request.defaults)
    if (!defaults) throw new RenderError(`the values files ${request.defaults.paths.join(', ')} are not all at hand`)
    return { chart: this.#opened(`${key} ${canonicalJson(defaults)}`, () => withDefaults(source, defaults)), read }
  }

  close(): void {
    for (const { local } of this.#open.values()) local.close()
  }

  #opened(key: string, open: () => LocalChart): ReleaseChart {
    const chart = this.#open.get(key) ?? new ReleaseChart(open(), this.#capabilities)
    this.#open.set(key, chart)
    return chart
  }

  #locate({ report, manifest }: ReviewedRelease, origins: readonly string[], repositories: Repositories): Located {
    const { archive, folder } = report.renderRequest()
    if (archive.type === 'embedded') return { source: Buffer.from(archive.base64, 'base64'), key: archive.base64 }
    const wanted = { name: report.chart ?? report.name, version: report.chartVersion, origins }
    const stored = findChart(this.#stored, { ...wanted, requested: requestedVersion(archive) })

    const here = dirname(resolve(manifest.locate().file))
    const checkout = folder?.repository && existsSync(here) ? repositories.checkoutOf(folder.repository, here) : undefined
    const path = folder && checkout !== undefined ? chartFolderIn(checkout, folder.path) : undefined
    if (path !== undefined && (typeof stored === 'string' || !lacksSubcharts(path))) return { source: path, key: path, checkout }
    if (typeof stored === 'string') throw new RenderError(stored)
    return { source: stored.path, key: stored.path, checkout }
  }
}

/** Runs `use` with the charts of `--charts`, if that is given. */
export async function withShelf<T>(
  { charts, kubeVersion, apiVersions }: ChartOptions,
  diagnostics: Diagnostics,
  use: (shelf: ChartShelf | undefined) => Promise<T>,
): Promise<T> {
  if (charts === undefined) return use(undefined)
  const shelf = new ChartShelf(await readChartFolder(charts, diagnostics), { kubeVersion, apiVersions })
  try {
    return await use(shelf)
  } finally {
    shelf.close()
  }
}

function chartFolderIn(checkout: string, folder: string): string | undefined {
  const path = join(checkout, folder)
  const isChart = existsSync(path) && (path.endsWith('.tgz') || existsSync(join(path, 'Chart.yaml')))
  return isChart && isInside(checkout, realpathSync(path)) ? path : undefined
}

/** A controller downloads them, which we never do. */
function lacksSubcharts(path: string): boolean {
  const file = join(path, 'Chart.yaml')
  return existsSync(file) && /^dependencies:/m.test(readText(file)) && !existsSync(join(path, 'charts'))
}

function valuesIn(
  { paths, optional }: ChartFiles,
  folder: string,
  chart: LocalChart,
  checkout: string | undefined,
): ValueMap | undefined {
  let merged: ValueMap = {}
  for (const path of paths) {
    const home = posix.resolve('/', folder)
    const fromRoot = posix.resolve(home, path)
    const inChart = posix.relative(home, fromRoot)
    if (checkout === undefined && inChart.startsWith('..')) return undefined
    const text =
      checkout === undefined
        ? chart.files(/\.(?:ya?ml|json)$/).get(inChart)
        : textAt(foundObject(readValueFiles(checkout, refTo(VALUE_FILE, '', fromRoot.slice(1)))), 'files', 0, 'content')
    if (text === undefined && !optional) throw new RenderError(`the values file ${inChart} does not exist`)
    const { values, problem } = readValues(text ?? '')
    if (problem) throw new RenderError(`the values file ${inChart} cannot be read: ${problem.message}`)
    merged = merge(merged, values)
  }
  return merged
}

function withDefaults(source: string | Buffer, defaults: ValueMap): LocalChart {
  const folder = makeScratch()
  try {
    copyChart(source, join(folder, 'chart'))
    writeFileSync(join(folder, 'chart', 'values.yaml'), JSON.stringify(defaults))
    return new LocalChart(join(folder, 'chart'))
  } finally {
    removeScratch(folder)
  }
}
