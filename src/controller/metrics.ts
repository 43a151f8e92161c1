import type { Sample } from '../io/fold-series.ts'
import { MetricsRegistry } from '../io/metrics.ts'
import type { KubeObject } from '../kube/object.ts'
import type { RolloutStatus } from '../policy/kinds.ts'
import { LEARNING_OUTCOMES } from './charts/examiner.ts'
import { COMPLIANCE_GAUGES, samplesOf } from './compliance.ts'
import type { Controller } from './controller.ts'
import { OUTCOMES } from './readmitter.ts'
import { rolloutStatusOf } from './rollout/situation.ts'

const GAUGES: [name: string, help: string, read: (leader: Controller) => number][] = [
  ['leader', '1 on the replica that holds the Lease.', () => 1],
  ['queue_depth', 'Releases and chart sources waiting for a review or a re-admission.', (it) => it.queueDepth],
  ['violating_releases', 'Stored releases that break a policy, Audit aside.', (it) => it.violatingReleases],
  ['chart_queue_depth', 'Chart sources waiting to be fetched, learnt or rendered.', (it) => it.chartQueueDepth],
  ['chart_failures', 'Releases whose chart cannot be fetched, learnt or rendered.', (it) => it.releasesWithChartFaults],
  ['broken_policies', 'Stored policies that do not compile.', (it) => it.brokenPolicies],
  ['halted_rollouts', 'Rollouts that failing releases have halted.', (it) => it.rollouts.filter(isHalted).length],
]

const COUNTS = ['releases', 'updated', 'healthy', 'failing'] as const

/** Each has the labels `kind` and `name` too, and series only while a rollout is under way. */
const ROLLOUT_GAUGES: [name: string, help: string, labels: string[], read: (status: RolloutStatus) => Sample[]][] = [
  ['rollout_wave', 'The open wave of a rollout.', [], ({ wave = 0 }) => [[{}, wave]]],
  [
    'rollout_releases',
    "The counts in a rollout's status: releases, updated, healthy and failing.",
    ['count'],
    (status) => COUNTS.map((count) => [{ count }, status[count] ?? 0]),
  ],
  [
    'rollout_halted_by',
    '1 for each of the first releases that halted a rollout.',
    ['release'],
    ({ haltedBy = [] }) => haltedBy.map((release) => [{ release }, 1]),
  ],
]

function isHalted(object: KubeObject): boolean {
  return rolloutStatusOf(object).haltedBy !== undefined
}

export class Metrics {
  readonly registry = new MetricsRegistry()

  readonly readmissions = this.registry.counter(
    'readmissions_total',
    'Attempts to re-admit, by outcome: updated, unexpected, refused or error.',
    ['outcome'],
  )

  readonly learnings = this.registry.counter(
    'chart_learnings_total',
    'Attempts to learn a chart, by outcome: learnt, merged or failed.',
    ['outcome'],
  )

  readonly learningSeconds = this.registry.counter('chart_learning_seconds_total', 'The time that those attempts took.')

  /** On a standby, `leader` gives nothing and every gauge is 0 or has no series. */
  constructor(leader: () => Controller | undefined) {
    for (const outcome of OUTCOMES) this.readmissions.inc({ outcome }, 0)
    for (const outcome of LEARNING_OUTCOMES) this.learnings.inc({ outcome }, 0)
    for (const [name, help, labels, read] of ROLLOUT_GAUGES) {
      this.registry.gauges(name, help, ['kind', 'name', ...labels], () =>
        (leader()?.rollouts ?? []).flatMap((object) => {
          const status = rolloutStatusOf(object)
          const samples = status.wave === undefined ? [] : read(status)
          return samples.map(([own, value]): Sample => [
            { kind: object.kind, name: object.metadata.name, ...own },
            value,
          ])
        }),
      )
    }
    for (const gauge of COMPLIANCE_GAUGES) {
      this.registry.gauges(gauge.name, gauge.help, [...gauge.labels, 'namespace'], () => {
        const controller = leader()
        return controller ? samplesOf(gauge, controller.reviews) : []
      })
    }
    for (const [name, help, read] of GAUGES) {
      this.registry.gauge(name, help, () => {
        const controller = leader()
        return controller ? read(controller) : 0
      })
    }
  }
}
