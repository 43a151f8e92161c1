// What a team is told about a release: the content of its report, and its Events. Pure.
import { clip } from '../base/text.ts'
import type { Notice } from '../cluster/events.ts'
import { describeFinding } from '../engine/index.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { listAt, textAt } from '../values/fields.ts'
import type { Value, ValueMap } from '../values/value.ts'
import type { PartFinding } from './assess.ts'
import type { ChartFault } from './charts/examiner.ts'
import type { Pass } from './passes.ts'
import { isFault, type Obstacle } from './plan.ts'
import { digestOf } from './subject.ts'

export const SOURCE = 'valuesguard'
const READMISSION = 'readmission'
const MAX_RESULTS = 100
const MAX_EVENTS = 20
const SEVERITIES = { deny: 'high', warn: 'medium', audit: 'low' }

export interface Account {
  /** A report's fields, which both report APIs share. Absent when there is nothing to say. */
  report?: ValueMap
  notices: Notice[]
}

export function accountOf(
  owner: KubeObject,
  findings: readonly PartFinding[],
  obstacle?: Obstacle,
  chartFaults: readonly (ChartFault & { part?: string })[] = [],
  passes: readonly Pass[] = [],
): Account {
  const all = [
    ...(obstacle ? [resultOfObstacle(obstacle)] : []),
    ...chartFaults.map(resultOfChartFault),
    ...findings.toSorted((a, b) => Number(b.violation) - Number(a.violation)).map(resultOf),
    ...passes.map(resultOfPass),
  ]
  if (all.length === 0) return { notices: [] }
  const count = (result: string): number => all.filter((one) => one.result === result).length
  const { apiVersion, kind, metadata } = owner
  const { namespace, name } = refOf(owner)
  const report = {
    scope: { apiVersion, kind, namespace, name, uid: metadata.uid ?? '' },
    summary: Object.fromEntries(['pass', 'fail', 'warn', 'error', 'skip'].map((result) => [result, count(result)])),
    results: all.slice(0, MAX_RESULTS),
  }
  return { report, notices: noticesIn(report) }
}

/** Events follow from a report alone, so a stored one tells a new leader what was announced. */
export function noticesIn(report: ValueMap): Notice[] {
  return listAt(report, 'results')
    .flatMap((result) => {
      const reason = textAt(result, 'result') === 'fail' ? 'PolicyViolation' : faultIn(result)
      return reason === undefined ? [] : [{ reason, message: textAt(result, 'message') ?? '' }]
    })
    .slice(0, MAX_EVENTS)
}

function faultIn(result: Value): string | undefined {
  return textAt(result, 'result') === 'error' ? textAt(result, 'properties', 'reason') : undefined
}

export function isStalled(report: ValueMap): boolean {
  return listAt(report, 'results').some((one) => textAt(one, 'rule') === READMISSION && faultIn(one) !== undefined)
}

export function digestOfNotice(uid: Value | undefined, { reason, message }: Notice): string {
  return digestOf(uid, reason, message)
}

function resultOf(finding: PartFinding): ValueMap {
  const { rule, severity, policy = SOURCE, path, source, part, violation } = finding
  const properties = Object.entries({ action: severity, path, source, part }).flatMap(([key, text]) =>
    text === undefined ? [] : [[key, clip(text)] as const],
  )
  const prefix = `${severity === 'audit' ? 'Audit: ' : ''}${part === undefined ? '' : `${part}: `}`
  return {
    source: SOURCE,
    policy,
    rule,
    result: violation ? 'fail' : 'warn',
    severity: violation ? SEVERITIES[severity] : 'info',
    message: clip(prefix + describeFinding(finding)),
    properties: Object.fromEntries(properties),
  }
}

function resultOfPass({ kind, name, exceptions }: Pass): ValueMap {
  const apart = exceptions.length > 0 ? `, apart from what is excepted by ${exceptions.join(', ')}` : ''
  return {
    source: SOURCE,
    policy: name,
    rule: 'all',
    result: 'pass',
    severity: 'info',
    message: clip(`It meets ${kind}/${name}${apart}.`),
    properties: { kind },
  }
}

function resultOfChartFault({ reason, message, part }: ChartFault & { part?: string }): ValueMap {
  return {
    source: SOURCE,
    policy: SOURCE,
    rule: 'chart',
    result: 'error',
    severity: 'medium',
    message: part === undefined ? message : clip(`${part}: ${message}`),
    properties: { reason, ...(part !== undefined && { part }) },
  }
}

function resultOfObstacle(obstacle: Obstacle): ValueMap {
  return {
    source: SOURCE,
    policy: SOURCE,
    rule: READMISSION,
    result: isFault(obstacle) ? 'error' : 'skip',
    severity: isFault(obstacle) ? 'high' : 'info',
    message: clip(`Its stored values are out of date. ${obstacle.message}`),
    properties: { reason: obstacle.reason },
  }
}
