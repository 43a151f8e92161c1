// What a check found, with each finding placed in its file.
import type { SkipReason, Finding, ReleaseName } from '../engine/index.ts'
import type { Diagnostic } from '../io/diagnostics.ts'
import type { Position } from '../io/input-error.ts'
import type { ReviewedRelease } from './review-manifests.ts'

export type PlacedFinding = Omit<Finding, 'location' | 'violation' | 'topic' | 'skipped'> & Position

export interface Results {
  releases: readonly ReviewedRelease[]
  diagnostics: readonly Diagnostic[]
}

/** An entry of `skipped` in JSON output. */
export interface Skipped extends Partial<Position> {
  reason: SkipReason
  message: string
}

/** All that was not judged: in the inputs, then in each release. */
export function skippedIn({ releases, diagnostics }: Results): Skipped[] {
  const inInputs = diagnostics.flatMap(({ skipped, reason, position }) =>
    skipped ? { reason: skipped, message: reason, ...position } : [],
  )
  const inReleases = releases.flatMap((release) =>
    release.report.findings.flatMap((finding) => {
      if (!finding.skipped) return []
      const message = `${nameOf(release.report)}: ${finding.message}`
      return { reason: finding.skipped, message, ...positionOfFinding(release, finding) }
    }),
  )
  return [...inInputs, ...inReleases]
}

export function findingsOf(release: ReviewedRelease): PlacedFinding[] {
  return release.report.findings.map((finding) => {
    const { rule, severity, policy, path, source, object, message } = finding
    return { rule, severity, policy, path, source, object, message, ...positionOfFinding(release, finding) }
  })
}

export function positionOfFinding(release: ReviewedRelease, { location }: Finding): Position {
  const { file, line } = (location && release.find(location)) ?? release.manifest.locate()
  return { file, line }
}

export function nameOf({ kind, namespace, name, part }: ReleaseName): string {
  return `${kind} ${namespace}/${name}${part === undefined ? '' : ` ${part}`}`
}

export function identityOf({ kind, namespace, name, part, chart }: ReleaseName): ReleaseName {
  return { kind, namespace, name, part, chart }
}

export function isGoverned({ report: { matched } }: ReviewedRelease): boolean {
  return matched.policies.length + matched.mirrors.length + matched.exceptions.length > 0
}
