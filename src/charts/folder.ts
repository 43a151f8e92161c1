// The folder of charts that `--charts` names.
import { existsSync, readdirSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { digestOf } from '../adapters/archive-source.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { accessing, readBytes } from '../io/read-file.ts'
import { pickVersion } from '../policy/versions.ts'
import { ValuesError } from '../values/value.ts'
import { readPulled, type PulledChart } from './pulled.ts'
import { withChart } from './with-chart.ts'

export interface StoredChart {
  path: string
  name: string
  version: string
  /** What `pull` fetched it for. Empty for a chart that someone else put there. */
  pulledAs: readonly PulledChart[]
}

export interface WantedChart {
  name: string
  /** A version, a range, or something else, such as a tag. */
  version: string | undefined
  /** The spellings of where it comes from. */
  origins: readonly string[]
  /** As `pull` records it. */
  requested: string
}

function pathsIn(folder: string): string[] {
  const isChart = (path: string): boolean => path.endsWith('.tgz') || existsSync(join(path, 'Chart.yaml'))
  if (isChart(folder)) return [folder]
  return accessing(folder, () => readdirSync(folder))
    .sort()
    .map((name) => join(folder, name))
    .filter(isChart)
}

/** The chart folders and archives directly in a folder, or the folder itself if it is a chart. */
export function chartPathsIn(folder: string): string[] {
  const paths = pathsIn(folder)
  if (paths.length === 0)
    throw new InputError('holds no chart: no folder with a Chart.yaml, and no .tgz archive', { file: folder })
  return paths
}

/** The newest first. It may be empty, since some releases bring their charts along. */
export async function readChartFolder(folder: string, diagnostics: Diagnostics): Promise<StoredChart[]> {
  const pulled = accessing(folder, () => statSync(folder)).isDirectory() ? readPulled(folder) : []
  const charts: StoredChart[] = []
  for (const path of pathsIn(folder)) {
    try {
      const records = pulled.filter(({ file }) => file === basename(path))
      const digest = records.length > 0 ? digestOf(readBytes(path)) : undefined
      const pulledAs = records.filter((record) => record.digest === digest)
      if (pulledAs.length < records.length) throw new InputError('has changed since pull fetched it; pull again', { file: path })
      const { name, version } = pulledAs[0] ?? (await withChart(path, '', ({ facts }) => facts))
      charts.push({ path, name, version, pulledAs })
    } catch (error) {
      diagnostics.keep(error)
    }
  }
  return charts.sort((a, b) =>
    b.version.replace(/^v/, '').localeCompare(a.version.replace(/^v/, ''), 'en', { numeric: true }),
  )
}

/** The chart that a release installs, or why there is none. One that was pulled from elsewhere is another chart. */
export function findChart(charts: readonly StoredChart[], wanted: WantedChart): StoredChart | string {
  const isOwn = ({ origin }: PulledChart): boolean => wanted.origins.includes(origin)
  const recorded = charts.find(({ pulledAs }) => pulledAs.some((one) => isOwn(one) && one.requested === wanted.requested))
  if (recorded) return recorded

  const named = charts.filter(({ name }) => name === wanted.name)
  const possible = named.filter(({ pulledAs }) => wanted.origins.length === 0 || pulledAs.length === 0 || pulledAs.some(isOwn))
  const fitting = withVersion(possible, wanted.version)
  const what = [wanted.name, wanted.version].filter(Boolean).join(' ')
  const [first] = fitting
  if (!first) {
    const others = named.map((chart) => (possible.includes(chart) ? chart.version : `${chart.version} from another repository`))
    return `--charts has no ${what}${others.length > 0 ? `, only ${others.join(', ')}` : ''}`
  }
  const pulled = fitting.filter(({ pulledAs }) => pulledAs.length > 0)
  if (pulled.length < 2 && fitting.every(({ version }) => version === first.version)) return pulled[0] ?? first
  return `--charts has several charts that could be ${what}: ${fitting.map(({ path }) => basename(path)).join(', ')}`
}

/** Those of the version that Helm would pick. Where the release names none, such as with a Git branch, all. */
function withVersion(charts: readonly StoredChart[], wanted: string | undefined): readonly StoredChart[] {
  if (wanted === undefined) return charts
  try {
    const picked = pickVersion(wanted, charts.map(({ version }) => version)) ?? (wanted === '*' ? charts[0]?.version : undefined)
    return charts.filter(({ version }) => version === picked)
  } catch (error) {
    if (error instanceof ValuesError) return charts
    throw error
  }
}
