// How the stored releases fare, counted by policy, namespace and action. Pure.
import { authorOf, type Finding } from '../engine/index.ts'
import { folded, type Sample } from '../io/fold-series.ts'
import { refOfKey } from '../kube/reference.ts'

/** Strictest first. */
const ACTIONS = ['deny', 'warn', 'audit'] as const

/** Of each gauge. */
export const MAX_SERIES = 2000

/** The policies and mirrors that a release violates, as `Kind/name`. An empty name stands for no policy's finding. */
export type Violations = Partial<Record<Finding['severity'], string[]>>

interface Standing {
  /** Empty for a chart source, which is no release. */
  identities: readonly unknown[]
  matched: readonly string[]
  violations: Violations
  unjudged: boolean
}

/** True when a finding says that a part of the release, or a policy that does not compile, was left out. */
export function isUnjudged(findings: readonly Finding[], broken: readonly { kind: string; name: string }[]): boolean {
  return findings.some(
    (finding) =>
      finding.skipped !== undefined || broken.some(({ kind, name }) => authorOf(finding) === `${kind}/${name}`),
  )
}

export function violationsIn(findings: readonly Finding[], earlier: Violations = {}): Violations {
  const violations = { ...earlier }
  for (const finding of findings) {
    const [known, author] = [violations[finding.severity] ?? [], authorOf(finding) ?? '']
    if (finding.violation && !known.includes(author)) violations[finding.severity] = [...known, author]
  }
  return violations
}

export function violatedIn(violations: Violations): Set<string> {
  return new Set(Object.values(violations).flat())
}

/** A violation under `Audit` does not count. */
export function isViolating({ violations }: Standing): boolean {
  return (violations.deny ?? violations.warn) !== undefined
}

interface ComplianceGauge {
  name: string
  help: string
  /** Beside `namespace`. */
  labels: string[]
  /** The series in which a release counts. */
  seriesOf: (release: Standing) => Record<string, string>[]
}

export const COMPLIANCE_GAUGES: readonly ComplianceGauge[] = [
  {
    name: 'releases',
    help: 'Stored releases, by the strictest action that they violate: deny, warn, audit, unjudged, none, or unmatched.',
    labels: ['violation'],
    seriesOf: ({ matched, violations, unjudged }) => {
      const otherwise = matched.some(isPolicy) ? 'none' : 'unmatched'
      return [{ violation: ACTIONS.find((action) => violations[action]) ?? (unjudged ? 'unjudged' : otherwise) }]
    },
  },
  {
    name: 'policy_matched_releases',
    help: 'Stored releases that a policy or mirror applies to.',
    labels: ['kind', 'policy'],
    seriesOf: ({ matched }) => matched.filter(isPolicy).map(labelsOf),
  },
  {
    name: 'policy_violating_releases',
    help: 'Stored releases that violate a policy or mirror, by action: deny, warn or audit.',
    labels: ['kind', 'policy', 'action'],
    seriesOf: ({ violations }) =>
      ACTIONS.flatMap((action) => (violations[action] ?? []).map((name) => ({ ...labelsOf(name), action }))),
  },
]

export function samplesOf({ labels, seriesOf }: ComplianceGauge, reviews: ReadonlyMap<string, Standing>): Sample[] {
  const samples = [...reviews].flatMap(([key, review]) => {
    const { namespace } = refOfKey(key)
    return review.identities.length === 0 ? [] : seriesOf(review).map((own): Sample => [{ ...own, namespace }, 1])
  })
  return folded(samples, MAX_SERIES, ['namespace', ...labels.filter((label) => label === 'policy')])
}

function isPolicy(name: string): boolean {
  return name.startsWith('ValuesPolicy/') || name.startsWith('RegistryMirror/')
}

function labelsOf(name: string): Record<string, string> {
  const [kind = '', policy = ''] = name.split('/')
  return { kind, policy }
}
