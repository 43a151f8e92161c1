// Fetches the chart of every release in some files into a folder.
import { noArchive } from '../adapters/archive-source.ts'
import type { ArchiveSource, Release } from '../adapters/model.ts'
import { releasesOf } from '../adapters/registry.ts'
import { groupBy } from '../base/group-by.ts'
import { readChartCredentials } from '../charts/fetch/credentials.ts'
import { FetchError } from '../charts/fetch/fetch-error.ts'
import { ChartFetcher } from '../charts/fetch/fetcher.ts'
import { parseOrigins } from '../charts/fetch/origins.ts'
import { PullFolder } from '../charts/pull-folder.ts'
import { requestedVersion, type PulledChart } from '../charts/pulled.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import type { Position } from '../io/input-error.ts'
import { withObjects } from '../io/object-source.ts'
import { eachWithProgress } from '../io/progress.ts'
import { FileSource, type FileSourceOptions } from '../repo/file-source.ts'
import { unknownsAmong, type Manifest } from '../repo/manifests.ts'
import { Repositories } from '../repo/repositories.ts'
import type { InputOptions } from './input-options.ts'
import { nameOf } from './results.ts'
import { isRelease } from './review-manifests.ts'
import { reviewPaths } from './review-paths.ts'

export interface PullOptions extends Pick<InputOptions, 'namespace' | 'repo'> {
  to: string
  /** Comma-separated. Without it, every host that the files name is called. */
  chartOrigins?: string | undefined
  chartCredentials?: string | undefined
}

export interface PullOutcome {
  charts: (PulledChart & { source: ArchiveSource; releases: string[]; fetched: boolean })[]
  /** Faults in the input. */
  diagnostics: Diagnostics
  /** An error for each release whose chart was not got, and a warning where no file could say where it is. */
  problems: Diagnostics
}

interface Wanted {
  release: string
  position: Position
  chart: string
  source: ArchiveSource
  origin: string | undefined
  /** True when what is missing is nothing that the inputs could hold. */
  outOfReach: boolean
}

/** Takes each chart from where the files say, not from where a mirror would point them. */
export async function pullCharts(paths: readonly string[], options: PullOptions): Promise<PullOutcome> {
  const { namespace, repo } = options
  const fetcher = fetcherFor(options)
  const { manifests, diagnostics } = await reviewPaths(paths, { namespace, repo })
  const wanted = await chartsWantedBy(manifests, { diagnostics, repositories: new Repositories(repo) })
  const pulled: PullOutcome = { charts: [], diagnostics, problems: new Diagnostics() }
  if (wanted.length === 0) return pulled
  const folder = new PullFolder(options.to, fetcher)
  const groups = [
    ...groupBy(
      wanted,
      ({ origin, source }) => `${origin ?? JSON.stringify(source)} ${requestedVersion(source)}`,
    ).values(),
  ]
  await eachWithProgress(
    'Fetching charts',
    groups,
    ([{ chart }]) => chart,
    async (group) => {
      const [{ source, origin = '' }] = group
      try {
        pulled.charts.push({
          ...(await folder.pull(source, origin)),
          source,
          releases: group.map(({ release }) => release),
        })
      } catch (error) {
        if (!(error instanceof FetchError)) throw error
        for (const { release, chart, position, outOfReach } of group) {
          pulled.problems[outOfReach ? 'warn' : 'error'](
            `${release}: the chart ${chart} was not pulled: ${error.message}`,
            position,
          )
        }
      }
    },
  )
  return pulled
}

export function fetcherFor({ chartOrigins, chartCredentials }: Omit<PullOptions, 'to'>): ChartFetcher {
  return new ChartFetcher({
    origins: chartOrigins === undefined ? 'any' : parseOrigins(chartOrigins),
    credentials: chartCredentials === undefined ? undefined : readChartCredentials(chartCredentials),
    keepIndexes: true,
  })
}

export async function chartsWantedBy(manifests: readonly Manifest[], options: FileSourceOptions): Promise<Wanted[]> {
  const files = new FileSource(manifests, options)
  const unknowns = unknownsAmong(manifests)
  const describe = (release: Release, manifest: Manifest): Wanted => {
    const { identity, base, part, chart, members } = release
    const archive = chart.archive()
    const blocked = unknowns?.holds(archive) ? noArchive(unknowns.explain(archive), true) : undefined
    const source = blocked ?? archive
    const hasBase = members.some(({ kind }) => kind === base.kind)
    return {
      release: nameOf({ ...base, kind: identity.kind, part }),
      position: manifest.locate(),
      chart: chart.name ?? identity.charts[0] ?? base.name,
      source,
      origin: source.type === 'none' ? undefined : chart.origin(),
      outOfReach: source.type === 'apiServer' || (source.type === 'none' && !(source.pending && hasBase)),
    }
  }
  const wanted: Wanted[] = []
  for (const manifest of manifests.filter((one) => isRelease(one) && !one.partial)) {
    const { object } = manifest
    // A release of several objects is taken once, by the first.
    const isDue = ({ presumed, members }: Release): boolean => !presumed && members[0]?.kind === object.kind
    try {
      const { result } = await withObjects(files.around(manifest), (view) =>
        releasesOf(object, view)
          .filter(isDue)
          .map((release) => describe(release, manifest)),
      )
      wanted.push(...result)
    } catch (error) {
      options.diagnostics.keep(error)
    }
  }
  return wanted
}
