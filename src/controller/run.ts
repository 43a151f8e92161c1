// Puts the controller together, and runs it whenever it holds the Lease, until a signal ends it.
import { fastify } from 'fastify'
import { addProbes, listen } from '../io/http.ts'
import { Controller, type ControllerOptions } from './controller.ts'
import { Lease, type LeaseOptions } from './lease.ts'
import { Metrics } from './metrics.ts'
import { rendererAnnotations } from './renderer-state.ts'

export interface RunOptions extends Omit<ControllerOptions, 'isLeader' | 'onOutcome' | 'onLearning'> {
  lease: Pick<LeaseOptions, 'namespace' | 'fallbackNamespace'>
  host: string
  /** Absent: nothing is served. */
  port?: number
}

export async function runController(options: RunOptions): Promise<void> {
  const { client, log, name, host, port } = options
  const lease = new Lease({
    client,
    log,
    name,
    ...options.lease,
    annotations: rendererAnnotations(options.charts.renderer),
  })
  const ending = new AbortController()
  let controller: Controller | undefined
  const metrics = new Metrics(() => (lease.held ? controller : undefined))
  const app = fastify({ forceCloseConnections: true })
  addProbes(app, metrics.registry, () => {
    if (ending.signal.aborted) return 'shutting down'
    if (controller) return controller.working ? undefined : 'waiting for policies'
    return lease.reachable ? undefined : 'waiting for the Lease'
  })
  if (port !== undefined) log.info({ url: await listen(app, host, port) }, 'listening')
  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.once(signal, () => {
      log.info({ signal }, 'draining')
      ending.abort()
    })
  }

  try {
    for (;;) {
      await lease.acquire(ending.signal)
      if (ending.signal.aborted) break
      log.info({ identity: lease.identity }, 'leading')
      controller = new Controller({
        ...options,
        isLeader: () => lease.held,
        onOutcome: (outcome) => {
          metrics.readmissions.inc({ outcome })
        },
        onLearning: (outcome, seconds) => {
          metrics.learnings.inc({ outcome })
          metrics.learningSeconds.inc(seconds)
        },
      })
      await lease.keep(ending.signal)
      if (!lease.held) log.warn('lost the Lease; standing by')
      await controller.stop()
      controller = undefined
    }
    await lease.release()
  } finally {
    await app.close()
    client.close()
  }
}
