import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client'
import type { Controller } from './controller.ts'
import { OUTCOMES } from './readmitter.ts'

const GAUGES: [name: string, help: string, read: (leader: Controller) => number][] = [
  ['leader', '1 on the replica that holds the Lease.', () => 1],
  ['queue_depth', 'Releases and chart sources waiting for a review or a re-admission.', (it) => it.queueDepth],
  ['violating_releases', 'Stored releases that break a policy, Audit aside.', (it) => it.violatingReleases],
  ['broken_policies', 'Stored policies that do not compile.', (it) => it.brokenPolicies],
]

export class Metrics {
  readonly registry = new Registry()

  readonly readmissions = new Counter({
    name: 'valuesguard_readmissions_total',
    help: 'Attempts to re-admit, by outcome: updated, unexpected, refused or error.',
    labelNames: ['outcome'],
    registers: [this.registry],
  })

  /** On a standby, `leader` gives nothing and every gauge is 0. */
  constructor(leader: () => Controller | undefined) {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 })
    for (const outcome of OUTCOMES) this.readmissions.inc({ outcome }, 0)
    for (const [name, help, read] of GAUGES) {
      const gauge: Gauge = new Gauge({
        name: `valuesguard_${name}`,
        help,
        registers: [this.registry],
        collect: () => {
          const controller = leader()
          gauge.set(controller ? read(controller) : 0)
        },
      })
    }
  }
}
