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

  gauge(name: string, help: string, read: () => number): void {
    const collect = (): void => {
      gauge.set(read())
    }
    const gauge: Gauge = new Gauge({ name: `valuesguard_${name}`, help, registers: [this], collect })
  }
}
