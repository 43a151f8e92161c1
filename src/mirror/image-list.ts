// What to copy to the mirror for the releases in files, and what would stay outside it.
import type { Pull } from '../adapters/adapter.ts'
import { adapterOf } from '../adapters/registry.ts'
import { groupBy } from '../base/group-by.ts'
import { fitsVersion, readChartFolder, type StoredChart } from '../charts/folder.ts'
import type { Capabilities } from '../charts/helm.ts'
import { withChart } from '../charts/with-chart.ts'
import type { InputOptions } from '../check/input-options.ts'
import { nameOf, positionOfFinding } from '../check/results.ts'
import { reviewManifests, type ReviewedRelease } from '../check/review-manifests.ts'
import { reviewPaths, type ReviewedPaths } from '../check/review-paths.ts'
import {
  collisionsOf,
  copiesOf,
  pulledByRender,
  pulledByValues,
  pulledImage,
  unreadableImages,
  type Copy,
  type Pulled,
} from '../images/copy-list.ts'
import { formatImage, parseImage, splitVersion } from '../images/reference.ts'
import { unknownImageParts } from '../images/unknown-images.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import type { KubeObject } from '../kube/object.ts'
import { PolicySet } from '../policy/policy-set.ts'
import { unknownsAmong } from '../repo/manifests.ts'
import { Repositories } from '../repo/repositories.ts'
import { textAt } from '../values/fields.ts'
import { Unknowns } from '../values/unknowns.ts'

export interface ImageListOptions extends InputOptions, Capabilities {
  charts?: string
}

type Listed = Copy & { releases: string[] }

export interface ImageList {
  images: Listed[]
  collisions: ReturnType<typeof collisionsOf>
  charts: { source: string; mirror: string }[]
  releases: readonly ReviewedRelease[]
  /** Faults in the input. */
  diagnostics: Diagnostics
  /** Images that would stay outside the mirror, or collide in it. */
  problems: Diagnostics
}

const HINT = 'Check that the release renders with helm template. A value from a Secret is passed as "<secret>".'

export async function listImages(paths: string[], options: ImageListOptions): Promise<ImageList> {
  const reviewed = await reviewPaths(paths, options)
  const { diagnostics, policies } = reviewed
  if (policies.mirrors.length === 0) throw new InputError('name a RegistryMirror with -p')
  const charts = options.charts === undefined ? undefined : await readChartFolder(options.charts, diagnostics)
  const unmirrored = await withoutMirrors(reviewed, options)

  const found: (Copy & { release: string })[] = []
  const problems = new Diagnostics()
  const unprofiled = new Set<string>()
  const unknowns = unknownsAmong(reviewed.manifests)
  for (const [i, release] of reviewed.releases.entries()) {
    const { report, manifest } = release
    const mirrors = policies.mirrors.filter(({ name }) => report.matched.mirrors.includes(name))
    const chart =
      charts && canRender(release, unknowns, diagnostics) ? chartFor(release, charts, diagnostics) : undefined
    try {
      const [before = [], after = []] = await pulledBy(
        [unmirrored[i] ?? release, release],
        chart,
        { ...reviewed, unknowns },
        options,
      )
      const ownJob = pullsOf(unmirrored[i]?.objects ?? [], 'jobImage')
      const jobs = pullsOf(release.objects, 'jobImage')
      const offered = mirrors.find(({ jobImage }) => jobImage)?.jobImage
      before.push(...ownJob.flatMap((image, at) => pulledImage(image ?? (jobs[at] && offered))))
      after.push(...jobs.flatMap(pulledImage))
      if (jobs.includes(undefined)) {
        diagnostics.warn(
          `${nameOf(report)}: the Helm job's image is the cluster's default, and is not listed; set jobImage`,
          manifest.locate(),
        )
      }
      found.push(...copiesOf(before, after, mirrors).map((copy) => ({ ...copy, release: nameOf(report) })))
    } catch (error) {
      diagnostics.keep(error)
    }
    reportFindings(release, chart !== undefined, problems)
    if (!charts && mirrors.length > 0 && report.matched.profiles.length === 0) {
      unprofiled.add(report.chart ?? report.name)
    }
  }
  if (unprofiled.size > 0) {
    problems.warn(
      `no ChartProfile knows ${[...unprofiled].join(', ')}, so a chart's own images are not listed; give --charts`,
    )
  }

  const listed = distinct(found)
  const collisions = collisionsOf(listed)
  for (const { source, state, incidental, releases } of listed) {
    const stays = `${source} stays outside the mirror (${releases.join(', ')})`
    if (state === 'outside' && incidental) problems.warn(`${stays}; only a test pod or an embedded file names it`)
    else if (state === 'outside') problems.error(stays)
    else if (state === 'moved' && splitVersion(source)[1] === '' && !charts) {
      problems.warn(`the tag of ${source} is not known from the values; give --charts to learn it`)
    }
  }
  for (const { mirror, sources } of collisions) problems.error(`${sources.join(' and ')} would both be ${mirror}`)
  return {
    images: listed,
    collisions,
    charts: movedCharts(reviewed),
    releases: reviewed.releases,
    diagnostics,
    problems,
  }
}

function reportFindings(release: ReviewedRelease, rendered: boolean, problems: Diagnostics): void {
  for (const finding of release.report.findings) {
    const { rule, message, topic } = finding
    // A render shows for certain what the values only suggest, but it does not see into a Secret.
    if (rule !== 'mirror' || finding.skipped || (rendered && topic !== 'hiddenImage')) continue
    const level = topic === 'pullSecret' ? 'warn' : 'error'
    problems[level](`${nameOf(release.report)}: ${message}`, positionOfFinding(release, finding))
  }
}

function distinct(found: readonly (Copy & { release: string })[]): Listed[] {
  return [...groupBy(found, ({ source, mirror, state }) => `${source} ${mirror ?? state}`)]
    .sort(([a], [b]) => Number(a > b) - Number(a < b))
    .map(([, same]): Listed => {
      const { source, mirror, state } = same[0]
      const releases = [...new Set(same.map(({ release }) => release))]
      return { source, mirror, state, incidental: same.every(({ incidental }) => incidental), releases }
    })
}

/** The same releases, in the same order, as they would be stored if there were no mirror. */
async function withoutMirrors(
  { manifests, policyFiles }: ReviewedPaths,
  options: InputOptions,
): Promise<ReviewedRelease[]> {
  const policies = new PolicySet(policyFiles.parsed.filter(({ kind }) => kind !== 'RegistryMirror'))
  const context = { diagnostics: new Diagnostics(), repositories: new Repositories(options.repo), now: Date.now() }
  return (await reviewManifests(manifests, { ...context, policies })).releases
}

/** Helm would take an unknown value for text. It can be left out, unless the chart would then name another image. */
function canRender(
  { report, manifest }: ReviewedRelease,
  unknowns: Unknowns | undefined,
  diagnostics: Diagnostics,
): boolean {
  if (!unknowns) return true
  const values = report.values()
  const decisive = [
    report.chart ?? '',
    report.chartVersion ?? '',
    ...unknownImageParts(values, unknowns).map(({ value }) => value),
  ]
  const blocked = unknowns.holds(decisive)
  if (blocked || unknowns.holds(values)) {
    const what = blocked ? 'the chart is not rendered' : 'the chart is rendered without some values'
    const message = `${nameOf(report)}: ${what}, so its list may be short: ${unknowns.explain(blocked ? decisive : values)}`
    diagnostics.skip('variable', message, manifest.locate())
  }
  return !blocked
}

function chartFor(
  { report, manifest }: ReviewedRelease,
  charts: readonly StoredChart[],
  diagnostics: Diagnostics,
): StoredChart | undefined {
  const named = charts.filter(({ name }) => name === (report.chart ?? report.name))
  const chart = named.find((one) => fitsVersion(one, report.chartVersion))
  const wanted = [report.chart ?? report.name, report.chartVersion].filter(Boolean).join(' ')
  const others = named.length > 0 ? `, only ${named.map(({ version }) => version).join(', ')}` : ''
  if (!chart)
    diagnostics.error(
      `${nameOf(report)}: --charts has no ${wanted}${others}, so its list may be short and lack tags`,
      manifest.locate(),
    )
  return chart
}

async function pulledBy(
  versions: readonly ReviewedRelease[],
  chart: StoredChart | undefined,
  { policies, diagnostics, unknowns }: ReviewedPaths & { unknowns?: Unknowns },
  { kubeVersion, apiVersions }: Capabilities,
): Promise<Pulled[][]> {
  const named = versions.map(({ report }) =>
    pulledByValues({
      values: report.values(),
      charts: [report.chart ?? report.name],
      chartVersion: report.chartVersion,
      policies,
    }),
  )
  if (!chart) return named
  return withChart(chart.path, HINT, async (local) => {
    const pulled: Pulled[][] = []
    for (const [i, { report, manifest }] of versions.entries()) {
      const known = (name: string): string => (unknowns?.holds(name) ? 'unknown' : name)
      const settings = {
        releaseName: known(report.releaseName),
        namespace: known(report.targetNamespace),
        kubeVersion,
        apiVersions,
      }
      const { manifests } = await local.render(unknowns?.without(report.values()) ?? report.values(), settings)
      for (const image of i === 0 ? unreadableImages(manifests) : []) {
        const advice = 'Fill in its placeholder, or move its value out of the Secret.'
        diagnostics.error(
          `${nameOf(report)}: the image ${image} is no reference, and is not listed. ${advice}`,
          manifest.locate(),
        )
      }
      pulled.push(pulledByRender(manifests, named[i] ?? []))
    }
    return pulled
  }).catch((error: unknown) => {
    const [release] = versions
    if (!(error instanceof InputError) || !release || !unknowns?.holds(release.report.values())) throw error
    const message = `${nameOf(release.report)}: the chart's own images are not listed, since it does not render without the unknown values`
    diagnostics.skip('variable', message, release.manifest.locate())
    return named
  })
}

function pullsOf(objects: readonly KubeObject[], ...kinds: Pull['kind'][]): (string | undefined)[] {
  return objects.flatMap((object) =>
    (adapterOf(object)?.pulls?.(object) ?? [])
      .filter(({ kind }) => kinds.includes(kind))
      .map(({ field }) => textAt(object, ...field)),
  )
}

function movedCharts({ stored }: ReviewedPaths): ImageList['charts'] {
  const moves = [...stored].flatMap(([{ object }, after]) => {
    const targets = pullsOf([after], 'chart', 'ociChart')
    return pullsOf([object], 'chart', 'ociChart').flatMap((source, i) => {
      const mirror = targets[i]
      return source !== undefined && mirror !== undefined && mirror !== source ? [{ source, mirror }] : []
    })
  })
  return [...new Map(moves.map((move) => [move.source, move])).values()]
}

/** skopeo refuses a reference with both a tag and a digest, so it is read by digest and written by tag. */
export function copyLine(source: string, mirror: string): string {
  const [from, to] = [parseImage(source), parseImage(mirror)]
  if (!from?.digest || !to?.tag) return `${source} ${mirror}`
  return `${formatImage({ ...from, tag: undefined })} ${formatImage({ ...to, digest: undefined })}`
}
