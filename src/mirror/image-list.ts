// What to copy to the mirror for the releases in files, and what would stay outside it.
import { groupBy } from '../base/group-by.ts'
import { withShelf } from '../check/charts/chart-shelf.ts'
import { withoutMirrors } from '../check/charts/review-charts.ts'
import type { InputOptions } from '../check/input-options.ts'
import { nameOf, positionOfFinding } from '../check/results.ts'
import type { ReviewedRelease } from '../check/review-manifests.ts'
import { reviewPaths, type ReviewedPaths } from '../check/review-paths.ts'
import { chooseProfile } from '../images/choice.ts'
import {
  collisionsOf,
  copiesOf,
  operatorKeys,
  pulledByValues,
  pulledImage,
  type Copy,
  type Pulled,
} from '../images/copy-list.ts'
import { parseImage, splitVersion } from '../images/reference.ts'
import { imagesIn } from '../images/uses.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { InputError } from '../io/input-error.ts'
import { unknownsAmong } from '../repo/manifests.ts'
import { Repositories } from '../repo/repositories.ts'
import type { ValueMap } from '../values/value.ts'
import { movedCharts, pullsOf, type MovedChart } from './moved-charts.ts'

export type ImageListOptions = InputOptions

type Listed = Copy & { releases: string[] }

export interface ImageList {
  images: Listed[]
  collisions: ReturnType<typeof collisionsOf>
  charts: MovedChart[]
  releases: readonly ReviewedRelease[]
  /** Faults in the input. */
  diagnostics: Diagnostics
  /** Images that would stay outside the mirror, or collide in it. */
  problems: Diagnostics
}

export function listImages(paths: string[], options: ImageListOptions): Promise<ImageList> {
  const diagnostics = new Diagnostics()
  return withShelf(options, diagnostics, async (shelf) =>
    listOf(await reviewPaths(paths, options, { shelf, diagnostics, purpose: 'list' }), options),
  )
}

async function listOf(reviewed: ReviewedPaths, options: ImageListOptions): Promise<ImageList> {
  const { diagnostics, policies, manifests, releases } = reviewed
  if (policies.mirrors.length === 0) throw new InputError('name a RegistryMirror with -p')
  const charts = options.charts !== undefined
  const repositories = new Repositories(options.repo)
  const unmirrored = await withoutMirrors(manifests, { diagnostics, repositories, policies, now: Date.now() })
  const all = await Promise.all(releases.map((release) => copiesFor(release, unmirrored(release), reviewed)))
  const found = all.flat()

  const problems = new Diagnostics()
  for (const release of releases) reportFindings(release, reviewed.chartOf(release)?.objects !== undefined, problems)
  const [defaultJob, ...more] = releases.filter(({ objects }) => pullsOf(objects, 'jobImage').includes(undefined))
  if (defaultJob) {
    const who = nameOf(defaultJob.report) + (more.length > 0 ? ` and ${more.length} more` : '')
    const message = `${who}: the Helm job's image is the cluster's default, and is not listed; set jobImage`
    diagnostics.warn(message, defaultJob.manifest.locate())
  }
  const unprofiled = releases
    .filter(({ report: { matched } }) => !charts && matched.mirrors.length > 0 && matched.profiles.length === 0)
    .map(({ report }) => report.chart ?? report.name)
  if (unprofiled.length > 0) {
    const names = [...new Set(unprofiled)].join(', ')
    problems.warn(`no ChartProfile knows ${names}, so a chart's own images are not listed; give --charts`)
  }

  const listed = distinct(found)
  const collisions = collisionsOf(listed)
  for (const { source, state, incidental, releases: users } of listed) {
    const stays = `${source} stays outside the mirror (${users.join(', ')})`
    if (state === 'outside' && incidental)
      problems.warn(`${stays}; only a test pod, an embedded file or a default in a CRD names it`)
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
    releases,
    diagnostics,
    problems,
  }
}

function reportFindings(release: ReviewedRelease, rendered: boolean, problems: Diagnostics): void {
  for (const finding of release.report.findings) {
    const { rule, message, topic } = finding
    // A render shows for certain what the values only suggest, but it does not see into a Secret.
    if (rule !== 'mirror' || finding.skipped || (rendered && topic !== 'hiddenImage')) continue
    const isCaught =
      !finding.violation && topic === undefined && release.report.renderRequest().mirrorsForPods.length > 0
    const level = topic === 'pullSecret' || isCaught ? 'warn' : 'error'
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

async function copiesFor(
  release: ReviewedRelease,
  unmirrored: ReviewedRelease,
  reviewed: ReviewedPaths,
): Promise<(Copy & { release: string })[]> {
  const { policies, diagnostics } = reviewed
  const { report, manifest } = release
  const mirrors = policies.mirrors.filter(({ name }) => report.matched.mirrors.includes(name))
  const charted = reviewed.chartOf(release)
  const plain = charted?.objects && (await charted.render(unmirrored))
  for (const { message } of charted?.objects && !plain ? charted.gaps : [])
    diagnostics.error(message, manifest.locate())

  const learns = mirrors.some(({ learn }) => learn)
  const profile = chooseProfile(policies, [report.chart ?? report.name], report.chartVersion, learns)
  for (const key of operatorKeys(profile)) {
    const message = `the images that an operator pulls from ${key} are not all listed; copy them yourself`
    diagnostics.warn(`${nameOf(report)}: ${message}`, manifest.locate())
  }

  const pulledBy = ({ report: one, objects }: ReviewedRelease, rendered?: readonly ValueMap[]): Pulled[] => {
    const named = pulledByValues(one.values(), profile, one.chartVersion)
    return rendered ? imagesIn(rendered, named) : [...named, ...pullsOf(objects, 'image').flatMap(pulledImage)]
  }
  const [before, after] = [pulledBy(unmirrored, plain), pulledBy(release, plain && charted.objects)]
  const unknowns = unknownsAmong(reviewed.manifests)
  for (const { image } of before.filter((pulled) => !parseImage(pulled.image) && !unknowns?.holds(pulled.image))) {
    const advice = 'Fill in its placeholder, or move its value out of the Secret.'
    diagnostics.error(
      `${nameOf(report)}: the image ${image} is no reference, and is not listed. ${advice}`,
      manifest.locate(),
    )
  }
  if (!charted && hasPostRenderers(release)) {
    diagnostics.warn(`${nameOf(report)}: what its post-renderers add is not listed; give --charts`, manifest.locate())
  }

  const jobs = pullsOf(release.objects, 'jobImage')
  const offered = mirrors.find(({ jobImage }) => jobImage)?.jobImage
  const ownJobs = pullsOf(unmirrored.objects, 'jobImage').flatMap((image, at) =>
    pulledImage(image ?? (jobs[at] && offered)),
  )
  const readable = before.filter(({ image }) => parseImage(image))
  return [
    ...copiesOf(readable, after, mirrors, report.renderRequest().mirrorsForPods),
    ...copiesOf(ownJobs, jobs.flatMap(pulledImage), mirrors, []),
  ].map((copy) => ({ ...copy, release: nameOf(report) }))
}

function hasPostRenderers({ report }: ReviewedRelease): boolean {
  return Boolean(report.renderRequest().postRenderer?.kustomizations.length)
}
