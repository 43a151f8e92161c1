// Reads and mutates the tree that `--base` names.
import { statSync } from 'node:fs'
import { Diagnostics } from '../io/diagnostics.ts'
import { accessing, isInside, STDIN } from '../io/read-file.ts'
import { loadInputs } from '../repo/inputs.ts'
import type { Manifest } from '../repo/manifests.ts'
import { Repositories } from '../repo/repositories.ts'
import { BaseTree } from './base-tree.ts'
import { reviewWithCharts, type ChartReview, type ChartReviewOptions } from './charts/review-charts.ts'
import type { InputOptions } from './input-options.ts'

/** A fault in the base is only a warning, or the change that mends it could never pass. */
export async function reviewBase(
  paths: readonly string[],
  { baseRepo, repo = [], namespace }: InputOptions,
  proposed: readonly Manifest[],
  options: ChartReviewOptions,
): Promise<{ base: BaseTree; deployed: ChartReview }> {
  const { diagnostics } = options
  for (const path of paths) if (path !== STDIN) accessing(path, () => statSync(path))
  const own = { ...options, diagnostics: new Diagnostics(), repositories: new Repositories(baseRepo) }
  const inputs = await loadInputs(paths, { ...own, namespace })
  const manifests = withoutProposed(inputs.manifests, paths, proposed, diagnostics)
  const deployed = await reviewWithCharts(manifests, { ...own, purpose: 'store' })
  const { stored, releases } = deployed

  for (const { reason, position } of own.diagnostics.errors) {
    diagnostics.warn(`what this part of the base holds counts as new: ${reason}`, position)
  }
  if (releases.length === 0) diagnostics.warn('the base has no release, so every release counts as new')
  for (const url of new Repositories(repo).unused) {
    if (own.repositories.folderOf(url) === undefined)
      diagnostics.warn(`no --base-repo names ${url}, so what comes from there counts as new`)
  }
  return { base: new BaseTree(manifests, stored, own), deployed }
}

/**
 * A base that is a plain folder in the repository under review has the paths that its objects name lead back into
 * that repository. Those files would excuse their own violations.
 */
function withoutProposed(
  manifests: readonly Manifest[],
  paths: readonly string[],
  proposed: readonly Manifest[],
  diagnostics: Diagnostics,
): Manifest[] {
  const files = new Set(proposed.map((manifest) => manifest.locate().file))
  return manifests.filter((manifest) => {
    const { file } = manifest.locate()
    if (!files.has(file) || paths.some((path) => isInside(path, file))) return true
    diagnostics.warn('the base leads to files under review, which count as new; make it a checkout of its own')
    return false
  })
}
