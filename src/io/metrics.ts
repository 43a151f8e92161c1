import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client'

/** A process's metrics: Node's own, and ours under the prefix `valuesguard_`. */
export class MetricsRegistry extends Registry {
  constructor() {
    super()
    collectDefaultMetrics({ register: this, eventLoopMonitoringPrecision: 100 })
  }

  counter(name: string, help: string, labelNames: string[] = []): Counter {
    return new Counter({ name: `valuesguard_${name}`, help, labelNames, registers: [this] })
  }

  /** A gauge with one series for each sample that `read` gives at the time. */
  gauges(name: string, help: string, labelNames: string[], read: () => [Record<string, string>, number][]): void {
    const collect = (): void => {
      gauge.reset()
      for (const [labels, value] of read()) gauge.set(labels, value)
    }
    const gauge: Gauge = new Gauge({ name: `valuesguard_${name}`, help, labelNames, registers: [this], collect })
  }

  gauge(name: string, help: string, read: () => number): void {
    this.gauges(name, help, [], () => [[{}, read()]])
  }
}
