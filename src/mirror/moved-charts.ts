// The charts whose address a mirror moves.
import type { Pull } from '../adapters/adapter.ts'
import type { ArchiveSource } from '../adapters/model.ts'
import { adapterOf } from '../adapters/registry.ts'
import type { ChartReview } from '../check/charts/review-charts.ts'
import { splitVersion } from '../images/reference.ts'
import type { KubeObject } from '../kube/object.ts'
import { textAt } from '../values/fields.ts'

export interface MovedChart {
  source: string
  mirror: string
  /** Present when `source` is a repository of several charts. */
  name?: string
  /** That of the chart in `--charts`, or else the version or range that the release asks for. */
  version?: string
}

/** The fields of these kinds, with nothing for one that is not set. */
export function pullsOf(objects: readonly KubeObject[], ...kinds: Pull['kind'][]): (string | undefined)[] {
  return objects.flatMap((object) =>
    (adapterOf(object)?.pulls?.(object) ?? [])
      .filter(({ kind }) => kinds.includes(kind))
      .map(({ field }) => textAt(object, ...field)),
  )
}

/** One entry for each chart and version that a release takes from a moved address, or for the address alone. */
export function movedCharts(review: ChartReview): MovedChart[] {
  const moves = [...review.stored].flatMap(([{ object }, after]) => {
    const targets = pullsOf([after], 'chart', 'ociChart')
    return pullsOf([object], 'chart', 'ociChart').flatMap((source, i) => {
      const mirror = targets[i]
      return source !== undefined && mirror !== undefined && mirror !== source ? [{ source, mirror }] : []
    })
  })
  const charts = moves.flatMap((move) => {
    const used = review.releases.flatMap((release) => {
      const chart = takenFrom(move.mirror, release.report.renderRequest().archive)
      const version = review.chartOf(release)?.chart?.local.facts.version ?? release.report.chartVersion ?? '*'
      return chart ? { ...move, ...chart, ...(version !== '*' && { version }) } : []
    })
    return used.length > 0 ? used : move
  })
  return [...new Map(charts.map((chart) => [JSON.stringify(chart), chart])).values()]
}

/** Nothing when the archive is not at that address. */
function takenFrom(address: string, archive: ArchiveSource): Pick<MovedChart, 'name'> | undefined {
  if (!('url' in archive)) return undefined
  const plain = (url: string): string => url.replace(/^\w+:\/\//, '').replace(/\/+$/, '')
  const [place, url] = [plain(address), plain(archive.url)]
  if (archive.type === 'repository') return place === url ? { name: archive.name } : undefined
  if (place === url || (archive.type === 'oci' && splitVersion(place)[0] === url)) return {}
  const name = url.slice(url.lastIndexOf('/') + 1)
  return archive.type === 'oci' && `${place}/${name}` === url ? { name } : undefined
}
