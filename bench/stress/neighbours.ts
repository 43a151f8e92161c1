// A quiet namespace's latency while another sends as much as it can.
import { setTimeout as sleep } from 'node:timers/promises'
import { markdownTable } from '../usage.ts'
import { WIDE_TEXT } from './cases.ts'
import { review } from './client.ts'
import { helmRelease, reviewOf } from './objects.ts'
import { withServer } from './server.ts'

const SECONDS = 30
const CONNECTIONS = 4
/** The quiet namespace does not wait for its answers, so a stall counts for as long as it lasts. */
const QUIET_EVERY_MS = 50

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

async function beside(url: string, noise: ((serial: number) => string) | undefined): Promise<string[]> {
  const quiet = ordinary('quiet')
  for (let i = 0; i < 500; i++) await review(url, 'mutate', quiet)
  const end = performance.now() + SECONDS * 1000
  let [sent, throttled] = [0, 0]
  const noisy = Array.from({ length: CONNECTIONS }, async () => {
    while (noise && performance.now() < end) {
      if ((await review(url, 'mutate', noise(sent++))).status?.code === 429) throttled++
    }
  })
  const timed = async (): Promise<number> => {
    const started = performance.now()
    if (!(await review(url, 'mutate', quiet)).patch) throw new Error('The quiet namespace got no patch.')
    return performance.now() - started
  }
  const pending: Promise<number>[] = []
  while (performance.now() < end) {
    pending.push(timed())
    await sleep(QUIET_EVERY_MS)
  }
  const [latencies] = await Promise.all([Promise.all(pending), ...noisy])
  latencies.sort((a, b) => a - b)
  const quantiles = [0.5, 0.9, 0.99].map((share) => latencies[Math.floor(latencies.length * share)] ?? NaN)
  return [String(sent), String(throttled), ...quantiles.map((ms) => ms.toFixed(1))]
}

export async function measureNeighbours(): Promise<string> {
  const rows: string[][] = []
  for (const [name, noise] of Object.entries(noises())) {
    rows.push([name, ...(await withServer(({ url }) => beside(url, noise)))])
    console.error(rows.at(-1)?.join('  '))
  }
  return markdownTable(['The neighbour sends', 'Sent', 'Throttled', 'Quiet p50, ms', 'p90', 'p99'], rows)
}
