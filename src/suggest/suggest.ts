// Gathers the releases, from files or a cluster, for either kind of suggestion.
import { withShelf } from '../check/charts/chart-shelf.ts'
import { reviewWithCharts } from '../check/charts/review-charts.ts'
import type { InputOptions } from '../check/input-options.ts'
import { policySourceOf, wantsCluster, withCluster } from '../check/policy-source.ts'
import { nameOf, skippedIn } from '../check/results.ts'
import { isRelease, reviewManifests, type ReviewOptions } from '../check/review-manifests.ts'
import { Diagnostics, type Diagnostic } from '../io/diagnostics.ts'
import { stdinAmong } from '../io/read-file.ts'
import { namespaceOf } from '../kube/object.ts'
import type { LiveCluster } from '../live/live-cluster.ts'
import { listStoredReleases } from '../live/stored-releases.ts'
import { PolicySet } from '../policy/policy-set.ts'
import { loadInputs } from '../repo/inputs.ts'
import type { Manifest } from '../repo/manifests.ts'
import { readPolicyFiles } from '../repo/policies.ts'
import { Repositories } from '../repo/repositories.ts'
import { suggestExceptions, type Exceptions } from './exceptions.ts'
import type { Review } from './review.ts'
import { suggestStarters, type Starters } from './starters.ts'

export type Suggested<T> = T & { diagnostics: readonly Diagnostic[] }

interface Gathered {
  manifests: Manifest[]
  cluster: LiveCluster | undefined
  context: Pick<ReviewOptions, 'repositories' | 'now' | 'live'>
  diagnostics: Diagnostics
}

/** A cluster's own policies play no part, and what they wrote does not count as a team's. */
export function startersFor(paths: string[], options: InputOptions, depth: number): Promise<Suggested<Starters>> {
  return withReleases(paths, options, async ({ manifests, cluster, context, diagnostics }) => {
    for (const { object } of manifests.filter(isRelease)) await cluster?.loadOverlays(namespaceOf(object))
    const review: Review = async (parsed, own = new Diagnostics()) => {
      const policies = new PolicySet(parsed)
      return (await reviewManifests(manifests, { ...context, policies, fallback: cluster, diagnostics: own })).releases
    }
    return suggestStarters(review, depth, diagnostics)
  })
}

export async function exceptionsFor(paths: string[], options: InputOptions): Promise<Suggested<Exceptions>> {
  const files = readPolicyFiles(options.policies ?? [], await stdinAmong(options.policies))
  return withReleases(paths, options, ({ manifests, cluster, context, diagnostics }) =>
    withShelf(options, diagnostics, async (shelf) => {
      const review: Review = async (parsed, own = new Diagnostics()) => {
        const source = await policySourceOf({ ...files, parsed: [...parsed] }, cluster, own)
        return (await reviewWithCharts(manifests, { ...context, ...source, shelf, diagnostics: own })).releases
      }
      const stored = cluster?.coverage.policies.exceptions.map(({ name }) => name) ?? []
      const found = await suggestExceptions(review, files.parsed, stored, diagnostics)
      for (const { reason, message, file, line } of skippedIn({ releases: found.releases, diagnostics: [] }))
        diagnostics.skip(reason, message, file === undefined ? undefined : { file, line })
      for (const { report } of found.releases.filter(({ unknown }) => unknown))
        diagnostics.skip('unreadable', `${nameOf(report)} may need exceptions: not all that decides it could be read`)
      return found
    }),
  )
}

async function withReleases<T extends { releases: readonly unknown[] }>(
  paths: string[],
  options: InputOptions,
  suggest: (gathered: Gathered) => Promise<T>,
): Promise<Suggested<T>> {
  const diagnostics = new Diagnostics()
  const repositories = new Repositories(options.repo)
  const run = async (cluster?: LiveCluster): Promise<Suggested<T>> => {
    const stored = cluster && paths.length === 0 ? await listStoredReleases(cluster, options.namespace) : undefined
    const inputs = await loadInputs(paths, { diagnostics, repositories, namespace: options.namespace })
    for (const [file, { manifests, appliedElsewhere }] of inputs.byPath)
      if (manifests.length === 0 && !appliedElsewhere) diagnostics.warn('no release found', { file })
    const context = { repositories, now: Date.now(), live: stored && ('readmitted' as const) }
    const found = await suggest({ manifests: (stored ?? inputs).manifests, cluster, context, diagnostics })
    const rights = cluster?.reader.missingRights
    if (rights) diagnostics.skip('unreadable', `releases or their values may be missing: you may not ${rights}`)
    for (const url of repositories.unused) diagnostics.warn(`nothing refers to the repository ${url}`)
    if (found.releases.length + diagnostics.errors.length === 0) diagnostics.error('there is no release to go by')
    return { ...found, diagnostics: diagnostics.all }
  }
  return wantsCluster(options) ? withCluster(options, diagnostics, run) : run()
}
