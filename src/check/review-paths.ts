// What every command that reads manifests does first.
import { RELEASE_RESOURCES } from '../adapters/registry.ts'
import { nearest, quote } from '../base/nearest.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { isInside, STDIN, STDIN_NAME, stdinAmong } from '../io/read-file.ts'
import type { LiveCluster } from '../live/live-cluster.ts'
import { isPolicyKind } from '../policy/kinds.ts'
import { describeError, type Parsed } from '../policy/parse.ts'
import type { PolicySet } from '../policy/policy-set.ts'
import { sealedAgainst } from '../policy/rivals.ts'
import { warningsAbout } from '../policy/warnings.ts'
import type { Document } from '../repo/documents.ts'
import { isGenerator } from '../repo/generators/kinds.ts'
import { loadInputs, type Inputs } from '../repo/inputs.ts'
import type { Manifest } from '../repo/manifests.ts'
import { exportedAs, readPolicyFiles, type PolicyFiles } from '../repo/policies.ts'
import { positionOf } from '../repo/positions.ts'
import { Repositories } from '../repo/repositories.ts'
import { textAt } from '../values/fields.ts'
import { withShelf } from './charts/chart-shelf.ts'
import { reviewWithCharts, type ChartReview, type ChartReviewOptions } from './charts/review-charts.ts'
import type { InputOptions } from './input-options.ts'
import { noteUnread, policySourceOf, wantsCluster, withCluster } from './policy-source.ts'
import { reviewBase } from './review-base.ts'
import type { Review } from './review-manifests.ts'

export interface ReviewedPaths extends ChartReview {
  manifests: Manifest[]
  policies: PolicySet
  policyFiles: PolicyFiles
  diagnostics: Diagnostics
}

interface Settings extends Pick<ChartReviewOptions, 'shelf' | 'purpose' | 'live'> {
  needsRelease?: boolean
  diagnostics?: Diagnostics
  /** One that is open already. The caller then names the rights that were missing. */
  cluster?: LiveCluster | undefined
  /** Reviewed in place of the paths. */
  stored?: Manifest[] | undefined
  /** Policies of the cluster to leave out. */
  deleted?: readonly Parsed[]
}

/**
 * Reads the paths and previews their releases. A fault in a policy throws an InputError; one in an input is kept in
 * `diagnostics`. Having no release is such a fault unless `needsRelease` is false.
 */
export async function reviewPaths(
  paths: readonly string[],
  options: InputOptions,
  settings: Settings = {},
): Promise<ReviewedPaths> {
  const { diagnostics = new Diagnostics(), needsRelease = true, shelf, purpose, cluster, stored, live } = settings
  if (options.charts !== undefined && !shelf)
    return withShelf(options, diagnostics, (own) =>
      reviewPaths(paths, options, { ...settings, diagnostics, shelf: own }),
    )
  if (wantsCluster(options) && !cluster)
    return withCluster(options, diagnostics, async (own) => {
      const reviewed = await reviewPaths(paths, options, { ...settings, diagnostics, cluster: own })
      noteUnread(reviewed.releases, own, diagnostics)
      return reviewed
    })
  const policyFiles = readPolicyFiles(options.policies ?? [], await stdinAmong(options.policies))
  const repositories = new Repositories(options.repo)
  const inputs = await loadInputs(paths, { diagnostics, repositories, namespace: options.namespace })
  const source = await policySourceOf(policyFiles, cluster, diagnostics, settings.deleted)
  const { policies } = source
  // The export may be kept in the very tree that it judges.
  if (policyFiles.exported.length > 0) inputs.manifests = inputs.manifests.filter(({ object }) => !exportedAs(object))
  const manifests = stored ?? inputs.manifests
  const context = { ...source, diagnostics, repositories, now: Date.now(), shelf, purpose, live }
  const { base, deployed } = options.base ? await reviewBase(options.base, options, manifests, context) : {}
  const review = await reviewWithCharts(manifests, { ...context, base, deployed })
  // A change may remove the last release.
  noteIdlePaths(inputs, review, diagnostics, needsRelease && !deployed?.releases.length)
  notePolicies(inputs, policyFiles, diagnostics)
  const written = policyFiles.documents.filter(({ value }) => !exportedAs(value))
  notePolicyWarnings(written, diagnostics)
  noteIdleExceptions(written, policies, diagnostics)
  for (const url of repositories.unused) diagnostics.warn(`nothing refers to the repository ${url}`)
  if (!cluster) noteUnread(review.releases, undefined, diagnostics)
  return { ...review, manifests, policies, policyFiles, diagnostics }
}

/**
 * A wrong path must not pass in silence. One that only lends sources to the releases of another is in order, and so is
 * one whose releases may be in what was named as not judged, or that holds a generator with none to make yet.
 */
function noteIdlePaths({ byPath }: Inputs, review: Review, diagnostics: Diagnostics, needsRelease: boolean): void {
  if (diagnostics.errors.length > 0) return
  const skips = diagnostics.all.filter(({ skipped }) => skipped)
  for (const [path, { manifests, appliedElsewhere }] of byPath) {
    const helps = appliedElsewhere || manifests.some((manifest) => manifest.lendsVariables ?? review.used.has(manifest))
    if (helps && review.releases.length > 0) continue
    const position = { file: path === STDIN ? STDIN_NAME : path }
    const reason = `no release found (a ${RELEASE_RESOURCES.map(({ kind }) => kind).join(', ')})`
    // What a path builds may lie outside it, but a path with no object is not excused by another path's skips.
    const isOwn = (file?: string): boolean => byPath.size === 1 || (file !== undefined && isInside(position.file, file))
    const isWrong =
      manifests.length === 0
        ? !skips.some((skip) => isOwn(skip.position?.file))
        : review.releases.length + skips.length === 0 && !manifests.some(isGenerator)
    if (needsRelease && isWrong) diagnostics.error(reason, position)
    else diagnostics.warn(reason, position)
  }
}

function notePolicies({ manifests }: Inputs, { parsed }: PolicyFiles, diagnostics: Diagnostics): void {
  const ignored = manifests.find(
    ({ object: { kind, metadata } }) =>
      isPolicyKind(kind) && !parsed.some((given) => given.kind === kind && given.name === metadata.name),
  )
  if (ignored) diagnostics.warn(`a ${ignored.object.kind} counts only when -p names it`, ignored.locate())
}

function notePolicyWarnings(documents: readonly Document[], diagnostics: Diagnostics): void {
  for (const document of documents) {
    for (const warning of warningsAbout(document.value))
      diagnostics.warn(describeError(warning), positionOf(document, warning.field))
  }
}

function noteIdleExceptions(documents: readonly Document[], set: PolicySet, diagnostics: Diagnostics): void {
  const names = set.policies.map(({ name }) => name)
  for (const document of documents.filter(({ value }) => value.kind === 'ValuesException')) {
    const policy = textAt(document.value, 'spec', 'policy') ?? ''
    const sealed = sealedAgainst(policy, set)
    if (sealed) diagnostics.warn(sealed, positionOf(document, ['spec', 'policy']))
    if (names.includes(policy)) continue
    const meant = nearest(policy, names)
    const advice = meant === undefined ? '' : `; did you mean ${quote(meant)}?`
    diagnostics.warn(`no ValuesPolicy is called ${quote(policy)}${advice}`, positionOf(document, ['spec', 'policy']))
  }
}
