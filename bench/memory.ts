// The webhook's memory while it watches a real API server, beside that of a server that only parses. Linux only.
import jsonPatch, { type Operation } from 'fast-json-patch'
import { setTimeout as sleep } from 'node:timers/promises'
import { throwawayCertificate } from '../src/webhook/certificates/issue.ts'
import { ControlPlane } from '../test/support/control-plane.ts'
import { withCapture, type Bodies } from './admission/bodies.ts'
import { asValuesPolicies, BASE_AND_MIRROR, lockPolicies } from './admission/policies.ts'
import { CONNECTIONS, startFloor, startWatching, type Server } from './admission/servers.ts'
import { populate } from './releases.ts'
import { markdownTable, memoryMiB } from './usage.ts'

const TARGET = 1.3
const RELEASES = 100
/** V8 gives back what the start left behind after about ten quiet seconds. */
const IDLE_SECONDS = 30
const LOADS = [
  { bytes: 5_000, writes: 10_000 },
  { bytes: 100_000, writes: 1_000 },
]

type Reviews = Record<'/mutate' | '/validate', Buffer>

async function write(server: Server, reviews: Reviews, writes: number): Promise<void> {
  const connection = async (): Promise<void> => {
    for (let i = 0; i < writes; i += CONNECTIONS) {
      for (const [path, body] of Object.entries(reviews)) {
        if (!(await server.review(body, path)).allowed) throw new Error('A good object was refused.')
      }
    }
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, connection))
}

/** An API server sends a write twice, and has applied our patch by the second time. */
async function reviewsOf(server: Server, { good, bad }: Bodies): Promise<Reviews> {
  const { patch } = await server.review(good, '/mutate')
  if (patch === undefined) throw new Error('valuesguard sends no patch.')
  if ((await server.review(bad, '/validate')).allowed) throw new Error('valuesguard admits a bad object.')
  const review = JSON.parse(good.toString()) as { request: { object: unknown } }
  jsonPatch.applyPatch(review.request.object, JSON.parse(atob(patch)) as Operation[])
  return { '/mutate': good, '/validate': Buffer.from(JSON.stringify(review)) }
}

function row(state: string, ours: number, floor: number): string[] {
  const ratio = ours / floor
  return [
    state,
    String(ours),
    String(floor),
    ratio.toFixed(2),
    `${TARGET.toFixed(2)}${ratio <= TARGET ? '' : ' MISSED'}`,
  ]
}

export async function benchMemory(): Promise<string> {
  const pair = await throwawayCertificate()
  const loads = await withCapture(pair, async (capture) => {
    const captured = []
    for (const load of LOADS) captured.push({ ...load, bodies: await capture('HelmRelease', load.bytes) })
    return captured
  })
  const plane = await ControlPlane.start({ crds: ['valuesguard', 'flux', 'k3s'] })
  const servers: Server[] = []
  try {
    await populate(plane, RELEASES)
    for (const policy of [...asValuesPolicies(lockPolicies(1, 1)), ...BASE_AND_MIRROR]) await plane.apply(policy)
    const ours = await startWatching(plane)
    servers.push(ours)
    const floor = await startFloor(pair)
    servers.push(floor)
    await sleep(IDLE_SECONDS * 1000)
    const idle = memoryMiB(ours.pid, 'VmRSS')
    const rows: string[][] = []
    for (const { bytes, writes, bodies } of loads) {
      const reviews = await reviewsOf(ours, bodies)
      await Promise.all(servers.map((server) => write(server, reviews, writes)))
      if (rows.length === 0) rows.push(row('Idle', idle, memoryMiB(floor.pid)))
      rows.push(row(`Peak, reviews of ${bytes / 1000} KB`, memoryMiB(ours.pid), memoryMiB(floor.pid)))
    }
    return markdownTable(['The webhook', 'Its MiB', "The floor's peak MiB", 'Ratio', 'Target'], rows)
  } finally {
    await Promise.all(servers.map((server) => server.stop()))
    await plane.stop()
  }
}
