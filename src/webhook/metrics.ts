import { Histogram } from 'prom-client'
import { MetricsRegistry } from '../io/metrics.ts'
import type { Answer, Phase } from './protocol.ts'

export class Metrics {
  readonly registry = new MetricsRegistry()

  readonly #reviews = this.registry.counter(
    'reviews_total',
    'Admission reviews, by outcome: allowed, patched, denied, throttled, or error when no verdict was reached.',
    ['phase', 'kind', 'outcome'],
  )

  readonly #duration = new Histogram({
    name: 'valuesguard_review_duration_seconds',
    help: 'Time from a received request to its answer.',
    labelNames: ['phase', 'kind'],
    buckets: [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10],
    registers: [this.registry],
  })

  readonly #findings = this.registry.counter('findings_total', 'Findings of validating reviews.', [
    'policy',
    'rule',
    'severity',
  ])

  readonly #heavy = this.registry.counter('heavy_reviews_total', 'Reviews that were too large for the main thread.')

  constructor(brokenPolicies: () => number, certificateExpiry: () => Date) {
    this.registry.gauge('broken_policies', 'Stored policies that do not compile.', brokenPolicies)
    this.registry.gauge(
      'certificate_expiry_timestamp_seconds',
      'When the certificate that is being served expires.',
      () => certificateExpiry().getTime() / 1000,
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
}
