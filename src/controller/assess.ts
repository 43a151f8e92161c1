// One review of a stored subject, and the little of it that is remembered. Pure.
import type { Identity } from '../adapters/model.ts'
import { releasesOf } from '../adapters/registry.ts'
import { clip } from '../base/text.ts'
import {
  describeFinding,
  exemptionOf,
  inspect,
  isUnnamed,
  recordText,
  type Context,
  type Finding,
  type OverlayOutcome,
  type ReleaseReport,
} from '../engine/index.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { textAt } from '../values/fields.ts'
import { chartUsesOf, type ChartUse } from './charts/use.ts'
import { isUnjudged, violationsIn, type Violations } from './compliance.ts'
import type { DeployedRecords } from './deployed-records.ts'
import { passesOf, type Pass } from './passes.ts'
import { planReadmission, type Obstacle, type ReadmissionPlan } from './plan.ts'

/** Policies, mirrors, exceptions, profiles and overlays are named as `Kind/name`. */
export interface Summary {
  /** What selectors see. Each inner list is selected as one. Empty for a chart source. */
  identities: Identity[][]
  matched: string[]
  violations: Violations
  /** True when the lack of a violation proves nothing. */
  unjudged: boolean
  changedBy: string[]
  ties: ReleaseReport['ties']
  overlays: (Omit<OverlayOutcome, 'findings'> & { rejected: { path?: string; message: string }[] })[]
  /** True when it holds edits of ours. */
  edited: boolean
  /** True while its chart's name is unknown, so that it keeps values which a rollout would change. */
  unnamed: boolean
}

export type PartFinding = Finding & { part?: string }

export interface Assessment {
  /** Enough of the principal object to refer to it. */
  owner: KubeObject
  summary: Summary
  findings: PartFinding[]
  /** The findings that a re-admission would not mend. */
  lasting: PartFinding[]
  /** What has nothing to say of it, before its chart is examined. */
  passes: () => Pass[]
  /** Present when the stored form would change. */
  goal?: string
  obstacle?: Obstacle
  charts: ChartUse[]
}

const MAX_LISTED = 50

export function assess(
  principal: KubeObject,
  context: Context,
  ownNamespace: string,
  records?: Pick<DeployedRecords, 'findingsOn'>,
): Assessment {
  const plan = planReadmission(principal, context, ownNamespace)
  const due = plan.changes.length > 0
  const stored = inspect(principal, context)
  const missing = stored.flatMap((report) => report.missingPullSecrets().map((one) => ({ ...one, part: report.part })))
  const isGoverned = stored.some(({ matched }) => matched.policies.length + matched.mirrors.length > 0)
  const ofRecord = isGoverned ? records?.findingsOn(principal, context) : undefined
  const deployed = ofRecord ?? []
  const withheld = findingsOf(plan.preview.releases).filter(({ rule }) => rule === 'withheld')
  const findings = [...findingsOf(stored), ...withheld, ...missing, ...deployed]
  const afterwards = new Set([...findingsOf(plan.preview.releases), ...missing, ...deployed].map(placeOf))
  const { apiVersion, kind } = principal
  const { namespace, name } = refOf(principal)
  const exempt = exemptionOf(namespace, context.objects, ownNamespace) !== undefined
  return {
    owner: { apiVersion, kind, metadata: { namespace, name, uid: textAt(principal, 'metadata', 'uid') ?? '' } },
    summary: summarize(principal, stored, deployed, plan, context),
    findings,
    lasting: findings.filter((finding) => afterwards.has(placeOf(finding))),
    passes: () =>
      passesOf(stored, findings, {
        changedBy: plan.preview.changedBy,
        exceptions: context.policies.exceptions,
        recordJudged: ofRecord !== undefined,
      }),
    goal: due ? plan.goal : undefined,
    obstacle: plan.obstacle,
    charts: exempt ? [] : chartUsesOf(principal, stored, context, !due || plan.obstacle !== undefined),
  }
}

export function namesOf(matched: Partial<ReleaseReport['matched']>): string[] {
  const of = (kind: string, names: readonly string[] = []): string[] => names.map((name) => `${kind}/${name}`)
  return [
    ...of('ValuesPolicy', matched.policies),
    ...of('RegistryMirror', matched.mirrors),
    ...of('ValuesException', matched.exceptions),
    ...of('ChartProfile', matched.profiles),
  ]
}

function findingsOf(releases: readonly ReleaseReport[]): PartFinding[] {
  return releases.flatMap(({ findings, part }) => findings.map((finding) => ({ ...finding, part })))
}

function placeOf({ part, policy, rule, path, violation }: PartFinding): string {
  return JSON.stringify([part, policy, rule, path, violation])
}

function summarize(
  principal: KubeObject,
  stored: readonly ReleaseReport[],
  deployed: readonly Finding[],
  plan: ReadmissionPlan,
  context: Context,
): Summary {
  const releases = releasesOf(principal, context.objects)
  const findings = [...findingsOf(stored), ...deployed]
  const summary: Summary = {
    unnamed: releases.some(isUnnamed),
    identities: releases.flatMap(({ identity, parent, alias }) => [
      parent ? [identity, parent] : [identity],
      ...(alias ? [[alias]] : []),
    ]),
    matched: [...new Set(stored.flatMap(({ matched }) => namesOf(matched)))],
    violations: violationsIn(findings),
    unjudged: isUnjudged(findings, context.policies.broken),
    changedBy: [...plan.preview.changedBy],
    ties: stored.flatMap(({ ties }) => ties).slice(0, MAX_LISTED),
    overlays: stored.flatMap(({ overlays }) => overlays).map(summarizeOverlay),
    edited: plan.preview.objects.some(({ before }) => recordText(before) !== undefined),
  }
  // A string cut from a longer one keeps that alive, and it may be the text of a Secret.
  return JSON.parse(JSON.stringify(summary)) as Summary
}

function summarizeOverlay({ name, inForce, shadowed, findings }: OverlayOutcome): Summary['overlays'][number] {
  const rejected = findings
    .slice(0, MAX_LISTED)
    .map((finding) => ({ path: finding.path, message: clip(describeFinding(finding)) }))
  return { name, inForce, shadowed: shadowed.slice(0, MAX_LISTED), rejected }
}
