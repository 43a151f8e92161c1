import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { accessing } from '../io/read-file.ts'
import { parseVersionRange } from '../policy/versions.ts'
import { ValuesError } from '../values/value.ts'
import { withChart } from './with-chart.ts'

export interface StoredChart {
  path: string
  name: string
  version: string
}

/** The chart folders and archives directly in a folder, or the folder itself if it is a chart. */
export function chartPathsIn(folder: string): string[] {
  const isChart = (path: string): boolean => path.endsWith('.tgz') || existsSync(join(path, 'Chart.yaml'))
  if (isChart(folder)) return [folder]
  const paths = accessing(folder, () => readdirSync(folder))
    .sort()
    .map((name) => join(folder, name))
    .filter(isChart)
  if (paths.length === 0)
    throw new InputError('holds no chart: no folder with a Chart.yaml, and no .tgz archive', { file: folder })
  return paths
}

/** The newest first. */
export async function readChartFolder(folder: string, diagnostics: Diagnostics): Promise<StoredChart[]> {
  const charts: StoredChart[] = []
  for (const path of chartPathsIn(folder)) {
    try {
      charts.push(await withChart(path, '', ({ facts: { name, version } }) => ({ path, name, version })))
    } catch (error) {
      diagnostics.keep(error)
    }
  }
  return charts.sort((a, b) =>
    b.version.replace(/^v/, '').localeCompare(a.version.replace(/^v/, ''), 'en', { numeric: true }),
  )
}

/** A release's version may be absent, a range, or a Git branch, which any version fits. */
export function fitsVersion(chart: StoredChart, wanted: string | undefined): boolean {
  try {
    return parseVersionRange(chart.version).mayInclude(wanted)
  } catch (error) {
    if (error instanceof ValuesError) return false
    throw error
  }
}
