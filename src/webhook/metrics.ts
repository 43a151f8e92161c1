import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client'
import type { Answer, Phase } from './protocol.ts'

export interface Readings {
  brokenPolicies(): number
  certificateExpiry(): Date
}

export class Metrics {
  readonly registry = new Registry()

  readonly #reviews = new Counter({
    name: 'valuesguard_reviews_total',
    help: 'Admission reviews, by outcome: allowed, patched, denied, throttled, or error when no verdict was reached.',
    labelNames: ['phase', 'kind', 'outcome'],
    registers: [this.registry],
  })

  readonly #duration = new Histogram({
    name: 'valuesguard_review_duration_seconds',
    help: 'Time from a received request to its answer.',
    labelNames: ['phase', 'kind'],
    buckets: [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10],
    registers: [this.registry],
  })

  readonly #findings = new Counter({
    name: 'valuesguard_findings_total',
    help: 'Findings of validating reviews.',
    labelNames: ['policy', 'rule', 'severity'],
    registers: [this.registry],
  })

  readonly #heavy = new Counter({
    name: 'valuesguard_heavy_reviews_total',
    help: 'Reviews that were too large for the main thread.',
    registers: [this.registry],
  })

  constructor(readings: Readings) {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 })
    this.#gauge('valuesguard_broken_policies', 'Stored policies that do not compile.', () => readings.brokenPolicies())
    this.#gauge(
      'valuesguard_certificate_expiry_timestamp_seconds',
      'When the certificate that is being served expires.',
      () => readings.certificateExpiry().getTime() / 1000,
    )
  }

  countReview(phase: Phase, kind: string, outcome: string, ms: number, findings: Answer['findings'] = []): void {
    this.#reviews.inc({ phase, kind, outcome })
    this.#duration.observe({ phase, kind }, ms / 1000)
    for (const { policy = '', rule, severity } of findings) this.#findings.inc({ policy, rule, severity })
  }

  countHeavy(): void {
    this.#heavy.inc()
  }

  #gauge(name: string, help: string, read: () => number): void {
    new Gauge({
      name,
      help,
      registers: [this.registry],
      collect() {
        this.set(read())
      },
    })
  }
}
