// What every command that reads manifests does first.
import { RELEASE_RESOURCES } from '../adapters/registry.ts'
import { nearest, quote } from '../base/nearest.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { isInside, STDIN, STDIN_NAME, stdinAmong } from '../io/read-file.ts'
import { isPolicyKind } from '../policy/kinds.ts'
import { describeError } from '../policy/parse.ts'
import type { PolicySet } from '../policy/policy-set.ts'
import { PolicyStore } from '../policy/policy-store.ts'
import { sealedAgainst } from '../policy/rivals.ts'
import { warningsAbout } from '../policy/warnings.ts'
import { loadInputs, type Inputs } from '../repo/inputs.ts'
import type { Manifest } from '../repo/manifests.ts'
import { bundledProfiles, readPolicyFiles, type PolicyFiles } from '../repo/policies.ts'
import { positionOf } from '../repo/positions.ts'
import { Repositories } from '../repo/repositories.ts'
import { textAt } from '../values/fields.ts'
import { withShelf } from './charts/chart-shelf.ts'
import { reviewWithCharts, type ChartReview, type ChartReviewOptions } from './charts/review-charts.ts'
import type { InputOptions } from './input-options.ts'
import { reviewBase } from './review-base.ts'
import type { Review } from './review-manifests.ts'

export interface ReviewedPaths extends ChartReview {
  manifests: Manifest[]
  policies: PolicySet
  policyFiles: PolicyFiles
  diagnostics: Diagnostics
}

interface Settings extends Pick<ChartReviewOptions, 'shelf' | 'purpose'> {
  needsRelease?: boolean
  diagnostics?: Diagnostics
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
  const { diagnostics = new Diagnostics(), needsRelease = true, shelf, purpose } = settings
  if (options.charts !== undefined && !shelf)
    return withShelf(options, diagnostics, (own) =>
      reviewPaths(paths, options, { ...settings, diagnostics, shelf: own }),
    )
  const policyFiles = readPolicyFiles(options.policies ?? [], await stdinAmong(options.policies))
  const repositories = new Repositories(options.repo)
  const inputs = await loadInputs(paths, { diagnostics, repositories, namespace: options.namespace })
  const store = new PolicyStore({ files: policyFiles.parsed, bundledProfiles })
  const wantsCluster = options.kubeconfig !== undefined || options.context !== undefined
  const cluster = wantsCluster
    ? await (await import('./live-cluster.ts')).openCluster(options, inputs.manifests, store, diagnostics)
    : undefined
  try {
    const { policies } = store
    const context = { diagnostics, repositories, policies, fallback: cluster, now: Date.now(), shelf, purpose }
    const { base, deployed } = options.base ? await reviewBase(options.base, options, inputs.manifests, context) : {}
    const review = await reviewWithCharts(inputs.manifests, { ...context, base, deployed })
    // A change may remove the last release.
    noteIdlePaths(inputs, review, diagnostics, needsRelease && !deployed?.releases.length)
    notePolicies(inputs, policyFiles, diagnostics)
    notePolicyWarnings(policyFiles, diagnostics)
    noteIdleExceptions(policyFiles, policies, diagnostics)
    for (const url of repositories.unused) diagnostics.warn(`nothing refers to the repository ${url}`)
    return { ...review, manifests: inputs.manifests, policies, policyFiles, diagnostics }
  } finally {
    cluster?.close()
  }
}

/**
 * A wrong path must not pass in silence. One that only lends sources to the releases of another is in order, and so is
 * one whose releases may be in what was named as not judged.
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
        : review.releases.length + skips.length === 0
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

function notePolicyWarnings({ documents }: PolicyFiles, diagnostics: Diagnostics): void {
  for (const document of documents) {
    for (const warning of warningsAbout(document.value))
      diagnostics.warn(describeError(warning), positionOf(document, warning.field))
  }
}

function noteIdleExceptions({ documents }: PolicyFiles, set: PolicySet, diagnostics: Diagnostics): void {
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
