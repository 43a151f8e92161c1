// Of a release whose template could not be filled in, only what is written there can be judged, and absence never.
import type { Finding, ReleaseReport } from '../engine/index.ts'

/** The releases that break a rule whatever the rest turns out to be. The others are neither admitted nor denied. */
export function literalViolations(reports: readonly ReleaseReport[]): ReleaseReport[] {
  return reports.flatMap((report) => {
    const findings = report.findings.filter(isLiteral)
    const allowed = !findings.some(({ severity }) => severity === 'deny')
    return findings.length > 0 ? { ...report, findings, allowed } : []
  })
}

function isLiteral({ rule, violation, topic, path = '' }: Finding): boolean {
  if (!violation || topic === 'missing') return false
  return rule === 'lock' || rule === 'enforce' || (rule === 'allowOnly' && !path.includes('${'))
}
