// Where a review takes its policies from, and the objects that its inputs lack: files, an export, or a cluster.
import type { Diagnostics } from '../io/diagnostics.ts'
import type { ClusterView } from '../live/cluster-view.ts'
import type { LiveCluster } from '../live/live-cluster.ts'
import type { Parsed } from '../policy/parse.ts'
import { PolicySet } from '../policy/policy-set.ts'
import { bundledProfiles, type PolicyFiles } from '../repo/policies.ts'
import type { InputOptions } from './input-options.ts'
import type { ReviewedRelease, ReviewOptions } from './review-manifests.ts'

export function wantsCluster({ kubeconfig, context }: InputOptions): boolean {
  return kubeconfig !== undefined || context !== undefined
}

export async function withCluster<T>(
  options: InputOptions,
  diagnostics: Diagnostics,
  work: (cluster: LiveCluster) => Promise<T>,
): Promise<T> {
  return (await import('../live/live-cluster.ts')).withLiveCluster(options, diagnostics, work)
}

/** `deleted` are taken out of a cluster's policies before the files are laid over them. */
export async function policySourceOf(
  files: PolicyFiles,
  cluster: ClusterView | undefined,
  diagnostics: Diagnostics,
  deleted: readonly Parsed[] = [],
): Promise<Pick<ReviewOptions, 'policies' | 'fallback' | 'cluster'>> {
  const view =
    cluster ??
    (files.exported.length > 0 ? (await import('../live/export-format.ts')).readExport(files, diagnostics) : undefined)
  if (!view) return { policies: new PolicySet(files.parsed, bundledProfiles) }
  const coverage = view.coverage
    .without((policy) => deleted.some(({ kind, name }) => kind === policy.kind && name === policy.name))
    .with(files.parsed)
  const loadOverlays = (namespace: string): Promise<boolean> => view.loadOverlays(namespace)
  return { policies: coverage.policies, fallback: view, cluster: { coverage, loadOverlays } }
}

/** Names the rights that were missing. That is an error when it keeps a release from passing, or leaves one unseen. */
export function noteUnread(
  releases: readonly ReviewedRelease[],
  cluster: LiveCluster | undefined,
  diagnostics: Diagnostics,
  sawAllReleases = true,
): void {
  const rights = cluster?.reader.missingRights
  const matters = !sawAllReleases || releases.some(({ unknown, report }) => unknown && !report.allowed)
  if (!matters) {
    if (releases.some(({ unknown }) => unknown))
      diagnostics.skip(
        'unreadable',
        `not judged by baked policies or objects that are hidden: you may not ${rights ?? 'read them'}`,
      )
    else if (rights) diagnostics.warn(`details may be missing: you may not ${rights}`)
    return
  }
  const reason = rights
    ? `cannot read the cluster: you are forbidden to ${rights}`
    : "a verdict is unknown, since not all of the cluster's policies and objects are at hand"
  diagnostics.error(reason, undefined, 'unreadable')
}
