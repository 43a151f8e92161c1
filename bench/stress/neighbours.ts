// A quiet namespace's latency while another sends as much as it can.
import { setTimeout as sleep } from 'node:timers/promises'
import { MAIN_THREAD_LIMITS } from '../../src/webhook/size.ts'
import type { Server } from '../../test/support/webhook.ts'
import { markdownTable, memoryMiB, threadCpuMilliseconds } from '../usage.ts'
import { IMAGES_IN_TEXT } from './cases.ts'
import { review } from './client.ts'
import { helmRelease, reviewOf } from './objects.ts'
import { withServer } from './server.ts'

const SECONDS = 30
const CONNECTIONS = 4
/** The quiet namespace does not wait for its answers, so a stall counts for as long as it lasts. */
const QUIET_EVERY_MS = 50

/** What a line of `IMAGES_IN_TEXT` counts towards the main thread's limit. */
const NODES_PER_IMAGE = 5

interface Wait {
  ms: number
  /** What the server's main thread worked meanwhile. Other programs on the machine change this far less. */
  cpuMs: number
}

const ordinary = (namespace: string): string => {
  const env = Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`SETTING_${i}`, `value-${i}`]))
  return reviewOf(helmRelease({ values: { env } }, namespace))
}

function noises(): Record<string, ((serial: number) => string) | undefined> {
  const rollout = ordinary('team')
  const neverSeen = (images: number): ((serial: number) => string) => {
    const body = reviewOf(IMAGES_IN_TEXT.object(images))
    return (serial) => body.replace('/b0:1', `/b0:${serial}`)
  }
  const worst = neverSeen(IMAGES_IN_TEXT.most)
  return {
    Nothing: undefined,
    'Ordinary releases': () => rollout,
    'The costliest text that stays on the main thread': neverSeen(
      Math.floor(MAIN_THREAD_LIMITS.nodes / NODES_PER_IMAGE) - 10,
    ),
    'The costliest text under the limits': worst,
    'The same, each from a new namespace': (serial) => worst(serial).replaceAll('"team"', `"team-${serial}"`),
  }
}

async function beside(
  { url, process: { pid = 0 } }: Server,
  noise: ((serial: number) => string) | undefined,
): Promise<string[]> {
  const quiet = ordinary('quiet')
  for (let i = 0; i < 500; i++) await review(url, 'mutate', quiet)
  const end = performance.now() + SECONDS * 1000
  let [sent, throttled] = [0, 0]
  const noisy = Array.from({ length: CONNECTIONS }, async () => {
    while (noise && performance.now() < end) {
      if ((await review(url, 'mutate', noise(sent++))).status?.code === 429) throttled++
    }
  })
  const timed = async (): Promise<Wait> => {
    const [started, cpuBefore] = [performance.now(), threadCpuMilliseconds(pid)]
    if (!(await review(url, 'mutate', quiet)).patch) throw new Error('The quiet namespace got no patch.')
    return { ms: performance.now() - started, cpuMs: threadCpuMilliseconds(pid) - cpuBefore }
  }
  const pending: Promise<Wait>[] = []
  while (performance.now() < end) {
    pending.push(timed())
    await sleep(QUIET_EVERY_MS)
  }
  const [waits] = await Promise.all([Promise.all(pending), ...noisy])
  const spreads = [quantiles(waits.map(({ ms }) => ms)), quantiles(waits.map(({ cpuMs }) => cpuMs))]
  return [String(sent), String(throttled), ...spreads, String(memoryMiB(pid))]
}

function quantiles(samples: number[]): string {
  samples.sort((a, b) => a - b)
  return [0.5, 0.99, 1].map((share) => samples[Math.floor((samples.length - 1) * share)]?.toFixed(0)).join(' / ')
}

export async function measureNeighbours(): Promise<string> {
  const rows: string[][] = []
  for (const [name, noise] of Object.entries(noises())) {
    rows.push([name, ...(await withServer((server) => beside(server, noise)))])
    console.error(rows.at(-1)?.join('  '))
  }
  return markdownTable(
    [
      'The neighbour sends',
      'Sent',
      'Throttled',
      'Quiet wait, ms: p50 / p99 / most',
      "The same in the main thread's CPU time",
      'Peak MiB',
    ],
    rows,
  )
}
