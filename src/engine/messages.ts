// Findings as people read them from kubectl or a GitOps tool's status.
import { oneLine, shorten } from '../base/text.ts'
import { isRefusal } from './findings.ts'
import type { Finding, ReleaseFindings, ReleaseName, Verdict } from './model.ts'

const MAX_LISTED = 100
const MAX_LINE = 2000
/** Past 4,096 characters in all, the API server cuts every warning short and drops the rest. */
const WARNING_BUDGET = 3900

export function describeFinding({ message, policy, rule }: Finding): string {
  const kind = rule === 'mirror' || rule === 'profile' ? 'mirror' : 'policy'
  return policy === undefined ? message : `${message} [${kind} ${policy}]`
}

export function describeRelease({ kind, namespace, name, part }: ReleaseName): string {
  return oneLine(`${kind} ${namespace}/${name}${part === undefined ? '' : ` (${part})`}`)
}

/** The line that leads from findings to the manual. Empty without any. */
export function helpFor(findings: readonly Pick<Finding, 'rule'>[]): string[] {
  const rules = [...new Set(findings.map(({ rule }) => rule))].sort()
  return rules.length > 0 ? [`For help, run: valuesguard rules ${rules.join(' ')}`] : []
}

export function refusalMessage({ releases }: Verdict): string {
  const lines: string[] = []
  let unlisted = 0
  for (const release of releases) {
    const refusals = [...new Set(release.findings.filter(isRefusal).map(describeFinding))]
    const listed = refusals.slice(0, Math.max(0, MAX_LISTED - lines.length))
    unlisted += refusals.length - listed.length
    if (listed.length === 0) continue
    lines.push(`${describeRelease(release)} breaks policy:`, ...listed.map((line) => `  - ${shorten(line, MAX_LINE)}`))
  }
  const help = helpFor(releases.flatMap(({ findings }) => findings.filter(isRefusal)))
  return [...lines, ...(unlisted > 0 ? [`  and ${unlisted} more.`] : []), ...help].join('\n')
}

export function warningsOf(releases: readonly ReleaseFindings[]): string[] {
  const all = new Set(
    releases.flatMap((release) =>
      release.findings
        .filter(({ severity }) => severity === 'warn')
        .map((finding) => shorten(`${describeRelease(release)}: ${describeFinding(finding)}`, MAX_LINE / 2)),
    ),
  )
  let left = WARNING_BUDGET
  const fitting = [...all].filter((warning) => (left -= warning.length) >= 0)
  const surplus = all.size - fitting.length
  return surplus > 0 ? [...fitting, `${surplus} more warnings; "valuesguard check" lists them all.`] : fitting
}
