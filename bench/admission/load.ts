import { cpuMilliseconds, memoryMiB } from '../usage.ts'
import { CONNECTIONS, type Server } from './servers.ts'

export interface Measure {
  /** The server's CPU time for one request: the median over the rounds. */
  cpuMs: number
  p99Ms: number
  peakMiB: number
}

/** Counted in the server's CPU time, so that a busy machine changes how long the run takes and not what it does. */
const WARM_UP_CPU_MS = 4000
const ROUND_CPU_MS = 150
const ROUNDS = 31
const MAX_REQUESTS = 200_000

async function drive(server: Server, body: () => Buffer, cpuMs: number, latencies: number[] = []): Promise<number> {
  const [started, first] = [cpuMilliseconds(server.pid), latencies.length]
  const connection = async (): Promise<void> => {
    for (let i = 0; i < 5; i++) {
      const sent = performance.now()
      if (!(await server.review(body())).allowed) throw new Error('A good object was refused.')
      latencies.push(performance.now() - sent)
    }
  }
  let used = 0
  while (used < cpuMs && latencies.length - first < MAX_REQUESTS) {
    await Promise.all(Array.from({ length: CONNECTIONS }, connection))
    used = cpuMilliseconds(server.pid) - started
  }
  return used / (latencies.length - first)
}

function quantile(samples: readonly number[], fraction: number): number {
  return samples.toSorted((a, b) => a - b)[Math.floor((samples.length - 1) * fraction)] ?? NaN
}

/** The servers take turns, so that a change in the machine's speed hits them alike. */
export async function measure(servers: readonly Server[], body: () => Buffer): Promise<Measure[]> {
  for (const server of servers) await drive(server, body, WARM_UP_CPU_MS)
  const runs = servers.map((server) => ({ server, costs: [] as number[], latencies: [] as number[] }))
  for (let round = 0; round < ROUNDS; round++) {
    for (const { server, costs, latencies } of runs) costs.push(await drive(server, body, ROUND_CPU_MS, latencies))
  }
  return runs.map(({ server, costs, latencies }) => ({
    cpuMs: quantile(costs, 0.5),
    p99Ms: quantile(latencies, 0.99),
    peakMiB: memoryMiB(server.pid),
  }))
}
