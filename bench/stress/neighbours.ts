// A quiet namespace's latency while another sends as much as it can.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Server } from '../../test/support/webhook.ts'
import { cpuMilliseconds, markdownTable } from '../usage.ts'
import { WIDE_TEXT } from './cases.ts'
import { review } from './client.ts'
import { helmRelease, reviewOf } from './objects.ts'
import { withServer } from './server.ts'

const SECONDS = 30
const CONNECTIONS = 4
/** The quiet namespace does not wait for its answers, so a stall counts for as long as it lasts. */
const QUIET_EVERY_MS = 50

interface Wait {
  ms: number
  cpuMs: number
}

const ordinary = (namespace: string): string => {
  const env = Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`SETTING_${i}`, `value-${i}`]))
  return reviewOf(helmRelease({ values: { env } }, namespace))
}

function noises(): Record<string, ((serial: number) => string) | undefined> {
  const object = WIDE_TEXT.object(WIDE_TEXT.most)
  const [rollout, create] = [ordinary('team'), reviewOf(object)]
  const worst = (serial: number): string => create.replace('k0: 1', `k0: ${serial}`)
  return {
    Nothing: undefined,
    'Ordinary releases': () => rollout,
    'Texts at the limit': worst,
    'The same, each from a new namespace, so that no budget applies': (serial) =>
      worst(serial).replaceAll('"team"', `"team-${serial}"`),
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
  // The server's CPU time during the wait is what the wait would be on a machine that is otherwise idle.
  const timed = async (): Promise<Wait> => {
    const [started, cpuBefore] = [performance.now(), cpuMilliseconds(pid)]
    if (!(await review(url, 'mutate', quiet)).patch) throw new Error('The quiet namespace got no patch.')
    return { ms: performance.now() - started, cpuMs: cpuMilliseconds(pid) - cpuBefore }
  }
  const pending: Promise<Wait>[] = []
  while (performance.now() < end) {
    pending.push(timed())
    await sleep(QUIET_EVERY_MS)
  }
  const [waits] = await Promise.all([Promise.all(pending), ...noisy])
  return [
    String(sent),
    String(throttled),
    quantiles(waits.map(({ ms }) => ms)),
    quantiles(waits.map(({ cpuMs }) => cpuMs)),
  ]
}

function quantiles(samples: number[]): string {
  samples.sort((a, b) => a - b)
  return [0.5, 0.9, 0.99].map((share) => samples[Math.floor(samples.length * share)]?.toFixed(0)).join(' / ')
}

export async function measureNeighbours(): Promise<string> {
  const rows: string[][] = []
  for (const [name, noise] of Object.entries(noises())) {
    rows.push([name, ...(await withServer((server) => beside(server, noise)))])
    console.error(rows.at(-1)?.join('  '))
  }
  return markdownTable(
    ['The neighbour sends', 'Sent', 'Throttled', 'Quiet wait, ms: p50 / p90 / p99', 'Server CPU in that wait, ms'],
    rows,
  )
}
