// The cost of a review over HTTPS, beside a server that only parses and beside OPA, in one run.
import { throwawayCertificate } from '../../src/webhook/certificates/issue.ts'
import type { KeyPair } from '../../src/webhook/certificates/key-pair.ts'
import { markdownTable } from '../usage.ts'
import { SERIAL, withCapture, type Bodies, type Kind } from './bodies.ts'
import { measure, type Measure } from './load.ts'
import { asValuesPolicies, BASE_AND_MIRROR, CHART, lockPolicies, type Locks } from './policies.ts'
import { RULES } from './rules.ts'
import { startFloor, startOpa, startValuesguard, type Server } from './servers.ts'

type Rival = 'floor' | 'OPA' | 'one policy'

interface Work {
  name: string
  kind: Kind
  /** Absent for a mutation, which has a base and a mirror instead. */
  locks?: Locks[]
  neverSeen?: boolean
  /** The most that our CPU time may be, as a multiple of the rival's. */
  targets: Partial<Record<Rival, number>>
}

const ONE = lockPolicies(1, 1)
const SIZES = [5_000, 100_000]
const WORK: Work[] = [
  { name: 'Validate a HelmRelease, 20 locks', kind: 'HelmRelease', locks: ONE, targets: { floor: 1.5, OPA: 1 / 3 } },
  {
    name: 'Validate a HelmRelease, 20 CEL rules',
    kind: 'HelmRelease',
    locks: [{ name: 'rules', chart: CHART, lock: [], rules: RULES }],
    targets: { floor: 1.7, OPA: 1 / 3 },
  },
  { name: 'Validate `valuesContent`, never seen', kind: 'HelmChart', locks: ONE, neverSeen: true, targets: { OPA: 1 } },
  { name: 'Validate `valuesContent`, seen before', kind: 'HelmChart', locks: ONE, targets: { OPA: 0.25 } },
  { name: 'Mutate a HelmRelease, base and mirror', kind: 'HelmRelease', targets: { floor: 2 } },
  {
    name: '1,000 policies, one matches',
    kind: 'HelmRelease',
    locks: lockPolicies(1000, 1),
    targets: { 'one policy': 1.2 },
  },
  { name: '200 policies, all match', kind: 'HelmRelease', locks: lockPolicies(200, 200), targets: { OPA: 0.1 } },
  { name: 'A ConfigMap that no release uses', kind: 'ConfigMap', locks: ONE, targets: { floor: 1.2 } },
]

function startRival(rival: Rival, { locks = [] }: Work, pair: KeyPair): Promise<Server> {
  if (rival === 'floor') return startFloor(pair)
  return rival === 'OPA' ? startOpa(pair, locks) : startValuesguard(pair, '/validate', asValuesPolicies(ONE))
}

/** A server that does not do the work would win. */
async function checkWorks(name: string, server: Server, { locks, kind }: Work, { good, bad }: Bodies): Promise<void> {
  if (name === 'floor' || kind === 'ConfigMap') return
  const works = locks ? !(await server.review(bad)).allowed : (await server.review(good)).patch !== undefined
  if (!works) throw new Error(`${name} ${locks ? 'admits a bad object' : 'sends no patch'}.`)
}

function bodySource({ neverSeen }: Work, body: Buffer): () => Buffer {
  let serial = 0
  const end = body.indexOf(SERIAL) + SERIAL.length
  if (!neverSeen) return () => body
  return () => {
    const fresh = Buffer.from(body)
    fresh.write(String(++serial).padStart(8, '0'), end - 8)
    return fresh
  }
}

const show = ({ cpuMs, p99Ms, peakMiB }: Measure): string => `${cpuMs.toFixed(2)} / ${p99Ms.toFixed(1)} / ${peakMiB}`

async function compare(work: Work, bodies: Bodies, pair: KeyPair): Promise<string[][]> {
  const rivals = Object.keys(work.targets) as Rival[]
  const servers: Server[] = []
  try {
    const [path, policies] = work.locks ? ['/validate', asValuesPolicies(work.locks)] : ['/mutate', BASE_AND_MIRROR]
    servers.push(await startValuesguard(pair, path, policies))
    for (const rival of rivals) servers.push(await startRival(rival, work, pair))
    for (const [i, server] of servers.entries()) await checkWorks(rivals[i - 1] ?? 'valuesguard', server, work, bodies)
    const [ours, ...theirs] = await measure(servers, bodySource(work, bodies.good))
    return rivals.flatMap((rival, i) => {
      const [other, target = NaN] = [theirs[i], work.targets[rival]]
      if (!ours || !other) return []
      const ratio = ours.cpuMs / other.cpuMs
      const verdict = `${target.toFixed(2)}${ratio <= target ? '' : ' MISSED'}`
      return [
        [
          work.name,
          `${Math.round(bodies.good.length / 1000)} KB`,
          show(ours),
          rival,
          show(other),
          ratio.toFixed(2),
          verdict,
        ],
      ]
    })
  } finally {
    await Promise.all(servers.map((server) => server.stop()))
  }
}

/** `only` picks the work whose name holds it. */
export async function benchAdmission(only = ''): Promise<string> {
  const pair = await throwawayCertificate()
  const chosen = WORK.filter(({ name }) => name.includes(only))
  const samples = await withCapture(pair, async (capture) => {
    const captured = new Map<string, Bodies>()
    for (const kind of new Set(chosen.map((work) => work.kind))) {
      for (const size of SIZES) captured.set(`${kind} ${size}`, await capture(kind, size))
    }
    return captured
  })
  const rows: string[][] = []
  for (const work of chosen) {
    for (const bodies of SIZES.flatMap((size) => samples.get(`${work.kind} ${size}`) ?? [])) {
      const measured = await compare(work, bodies, pair)
      for (const row of measured) console.error(row.join('  '))
      rows.push(...measured)
    }
  }
  const cost = 'CPU ms / p99 ms / MiB'
  return markdownTable(['Work', 'Body', `Ours: ${cost}`, 'Against', `Theirs: ${cost}`, 'CPU ratio', 'Target'], rows)
}
