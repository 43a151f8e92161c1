// Reviews releases with their charts: learns those, renders them, and hands both to the engine.
// A review is pure and quick beside Helm, so it simply runs again whenever there is more to tell it.
import type { Release } from '../../adapters/model.ts'
import { groupBy } from '../../base/group-by.ts'
import type { Context } from '../../engine/index.ts'
import { Diagnostics } from '../../io/diagnostics.ts'
import { allWithProgress } from '../../io/progress.ts'
import type { Profile } from '../../policy/kinds.ts'
import { parseResource } from '../../policy/parse.ts'
import { PolicySet } from '../../policy/policy-set.ts'
import { unknownsAmong, type Manifest } from '../../repo/manifests.ts'
import { nameOf } from '../results.ts'
import { reviewManifests, type Review, type ReviewedRelease, type ReviewOptions } from '../review-manifests.ts'
import { ChartShelf, type FoundChart } from './chart-shelf.ts'
import { ChartedRelease, unjudgedRules } from './charted-release.ts'

export interface ChartReviewOptions extends ReviewOptions {
  shelf?: ChartShelf | undefined
  /** The review of `base`. */
  deployed?: ChartReview | undefined
  /**
   * `judge` renders what mirrors or `rendered` rules govern, and names what it cannot as not judged. `list` renders every release, and
   * fails without its chart. `store` only works out what would be stored.
   */
  purpose?: 'judge' | 'list' | 'store' | undefined
}

export interface ChartReview extends Review {
  /** Nothing for a release whose chart was not looked for. */
  chartOf(release: ReviewedRelease): ChartedRelease | undefined
}

/** Tells the same release in several reviews of the same manifests. */
class ByRelease<T> {
  readonly #entries = new Map<Manifest, Map<string | undefined, T>>()

  get({ manifest, report }: ReviewedRelease): T | undefined {
    return this.at(manifest, report.part)
  }

  at(manifest: Manifest, part: string | undefined): T | undefined {
    return this.#entries.get(manifest)?.get(part)
  }

  set({ manifest, report }: ReviewedRelease, value: T): void {
    this.#entries.set(manifest, (this.#entries.get(manifest) ?? new Map<string | undefined, T>()).set(report.part, value))
  }
}

/** Finds a release as it would be stored if there were no mirror. */
export async function withoutMirrors(
  manifests: readonly Manifest[],
  options: ReviewOptions,
): Promise<(release: ReviewedRelease) => ReviewedRelease> {
  const parsed = options.policies.sources.objects.map(parseResource).filter(({ kind }) => kind !== 'RegistryMirror')
  const cluster = options.cluster && {
    ...options.cluster,
    coverage: options.cluster.coverage.without(({ kind }) => kind === 'RegistryMirror'),
  }
  const quiet = { ...options, cluster, diagnostics: new Diagnostics(), base: undefined, charts: () => ({}) }
  const found = new ByRelease<ReviewedRelease>()
  const { releases } = await reviewManifests(manifests, { ...quiet, policies: new PolicySet(parsed) })
  for (const release of releases) found.set(release, release)
  return (release) => found.get(release) ?? release
}

export async function reviewWithCharts(manifests: readonly Manifest[], options: ChartReviewOptions): Promise<ChartReview> {
  const { shelf, purpose = 'judge', repositories, diagnostics } = options
  if (!shelf) {
    const review = await reviewManifests(manifests, options)
    for (const { report, manifest } of purpose === 'judge' ? review.releases : []) {
      const unjudged = unjudgedRules(report)
      if (unjudged) diagnostics.skip('chart', `${nameOf(report)}: ${unjudged} without --charts`, manifest.locate())
    }
    return { ...review, chartOf: () => undefined }
  }

  const charted = new ByRelease<ChartedRelease>()
  const earlier = new ByRelease<Deployed>()
  const charts = (manifest: Manifest): Pick<Context, 'learnt' | 'rendered'> => ({
    learnt: (release) => profileFor(release, charted.at(manifest, release.part), earlier.at(manifest, release.part)),
    rendered({ part }) {
      const { objects, causes } = charted.at(manifest, part) ?? {}
      return objects && { objects, causes, deployed: earlier.at(manifest, part)?.charted.objects }
    },
  })
  const draft = async (): Promise<ReviewedRelease[]> =>
    (await reviewManifests(manifests, { ...options, charts, diagnostics: new Diagnostics() })).releases
  const withChart = (releases: readonly ReviewedRelease[]): [ReviewedRelease, ChartedRelease][] =>
    releases.flatMap((release): [ReviewedRelease, ChartedRelease][] => {
      const one = charted.get(release)
      return one ? [[release, one]] : []
    })
  /** Gives the releases as they are judged with what they render. */
  const render = async (): Promise<ReviewedRelease[]> => {
    await allWithProgress('Rendering charts', withChart(await draft()), async ([release, one]) => {
      if (purpose !== 'store' || wantsLearning(release)) one.objects = await one.render(release)
    })
    return draft()
  }

  const unmirrored = await withoutMirrors(manifests, options)
  const unknowns = unknownsAmong(manifests)
  const first = await draft()
  for (const release of first.filter(({ report }) => purpose === 'list' || report.rendered !== undefined || report.matched.mirrors.length > 0)) {
    // A mirror may have moved the chart's address, before `pull` saw it or after.
    const origins = [unmirrored(release), release].flatMap(({ report }) => report.renderRequest().origin ?? [])
    const find = (): FoundChart => shelf.find(unmirrored(release), origins, repositories)
    charted.set(release, new ChartedRelease(unmirrored(release), find, unknowns))
    const deployed = options.deployed && deployedAs(release, options.deployed)
    if (deployed) earlier.set(release, deployed)
  }

  // One release teaches its chart. The others do only if that leaves them an image outside.
  const learners = withChart(first.filter(wantsLearning)).map(([, one]) => one)
  await learn(learners, (same) => same.slice(0, 1))
  let latest = await render()
  const unserved = withChart(latest.filter(wantsLearning)).filter(([release, one]) => !one.objects || hasStrays(release))
  if (unserved.length > 0) {
    await learn(unserved.map(([, one]) => one), (same) => same)
    latest = await render()
  }

  const faulty = latest.filter((release) => hasStrays(release) || hasBreaches(release))
  await allWithProgress('Tracing findings to values', withChart(faulty), ([release, one]) => one.trace(release))
  await Promise.all(
    faulty.map(async (release) => {
      const old = earlier.get(release)
      if (!old) return
      old.charted.objects = await old.charted.render(old.release)
      for (const { message } of old.charted.objects ? [] : old.charted.gaps)
        diagnostics.warn(`what this release renders counts as new, since in the base ${message}`, release.manifest.locate())
    }),
  )

  const review = await reviewManifests(manifests, { ...options, charts })
  for (const [{ manifest, report }, { gaps, objects }] of purpose === 'store' ? [] : withChart(review.releases)) {
    const unjudged = purpose === 'judge' && report.rendered && !objects ? 'chart' : undefined
    for (const { reason, message } of gaps) {
      if (reason === 'fault' || (reason === 'chart' && purpose === 'list')) diagnostics.error(message, manifest.locate(), unjudged)
      else diagnostics.skip(reason, message, manifest.locate())
    }
  }
  return { ...review, chartOf: (release) => charted.get(release) }
}

interface Deployed {
  release: ReviewedRelease
  charted: ChartedRelease
}

function deployedAs({ report, deployed }: ReviewedRelease, base: ChartReview): Deployed | undefined {
  const same = base.releases.filter((old) => deployed.includes(old.manifest) && old.report.chart === report.chart)
  const release = same.find((old) => old.report.part === report.part) ?? same[0]
  const charted = release && base.chartOf(release)
  return release && charted && { release, charted }
}

/** The engine asks for the deployed version of a release too. */
function profileFor({ chart }: Release, own?: ChartedRelease, deployed?: Deployed): Profile | undefined {
  const isOld = chart.version !== own?.unmirrored.report.chartVersion && chart.version === deployed?.release.report.chartVersion
  return (isOld ? deployed?.charted : own)?.chart?.profile
}

function wantsLearning({ report: { learning } }: ReviewedRelease): boolean {
  return learning !== undefined && learning.state !== 'own'
}

function hasStrays({ report }: ReviewedRelease): boolean {
  return report.findings.some(({ topic, violation }) => topic === 'renderedImage' && violation)
}

function hasBreaches({ report }: ReviewedRelease): boolean {
  return report.findings.some(({ rule, skipped }) => rule === 'rendered' && !skipped)
}

async function learn(releases: readonly ChartedRelease[], teachers: (same: ChartedRelease[]) => ChartedRelease[]): Promise<void> {
  const byChart = groupBy(releases.filter(({ chart }) => chart), ({ chart }) => chart)
  await allWithProgress('Learning charts', [...byChart.values()], (same) => same[0].learnWith(teachers(same)))
}
