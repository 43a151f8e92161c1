// The webhook at full load while its API server stalls and restarts: no wrong verdict, and no growth in memory.
import { setTimeout as sleep } from 'node:timers/promises'
import { HELM_RELEASE } from '../../src/adapters/flux/resources.ts'
import { ApiError } from '../../src/cluster/api-error.ts'
import type { KubeObject } from '../../src/kube/object.ts'
import { CONFIG_MAP, SECRET } from '../../src/kube/resources.ts'
import type { ValueMap } from '../../src/values/value.ts'
import { MAIN_THREAD_LIMITS } from '../../src/webhook/size.ts'
import { ControlPlane } from '../../test/support/control-plane.ts'
import { eventually } from '../../test/support/eventually.ts'
import { call, register, Server } from '../../test/support/webhook.ts'
import { markdownTable, memoryMiB } from '../usage.ts'
import { review } from './client.ts'
import { helmChart, helmRelease, ours, reviewOf } from './objects.ts'
import { SMALL_HEAP } from './server.ts'

/** `retry` is our refusal that says so; `down` is the API server's own failure. */
type Outcome = 'right' | 'retry' | 'throttled' | 'down' | 'wrong'
type Probe = (bad: boolean, serial: number) => Promise<Outcome>

const PERIODS = 10
const SAMPLE_MS = 1000
/** Longer than a review's deadline. */
const STALL_MS = 12_000
const FILLER = Array.from({ length: 100 }, (_, i) => `key${i}: {port: ${i}, name: service-${i}}\n`).join('')
/** Just too much for the main thread. */
const HEAVY = { items: Array.from({ length: MAIN_THREAD_LIMITS.nodes }, () => 1) }

const valuesText = (bad: boolean, serial: number): string =>
  `${FILLER}serial: ${serial}\nhostNetwork${bad ? '' : 'ing'}: true\n`
const reading = (kind: string, name: string): KubeObject => helmRelease({ valuesFrom: [{ kind, name }] })

function outcomeOf(bad: boolean, refusal: string | undefined): Outcome {
  if (refusal?.includes('waiting for each other')) return 'throttled'
  if (refusal?.includes('retry the write')) return 'retry'
  if (bad ? refusal?.includes('is locked') : refusal === undefined) return 'right'
  console.error(`A ${bad ? 'bad' : 'good'} release got: ${refusal ?? 'admitted'}`)
  return 'wrong'
}

class Soak {
  readonly #plane: ControlPlane
  readonly #server: Server
  /** The newest lock that the webhook was seen to hold. It must never forget it. */
  #locked = 'hostNetwork'

  constructor(plane: ControlPlane, server: Server) {
    this.#plane = plane
    this.#server = server
  }

  /** Each has a connection of its own, so that those which wait for the API server hold up no other. */
  probes(): Probe[] {
    const inline = (bad: boolean): ValueMap => ({ values: { [bad ? this.#locked : 'replicas']: 2 } })
    const stored = (bad: boolean): string => (bad ? 'bad' : 'good')
    return [
      (bad) => this.#admit(bad, helmRelease(inline(bad))),
      (bad, serial) => this.#admit(bad, helmChart({ valuesContent: valuesText(bad, serial) })),
      (bad) => this.#admit(bad, reading('ConfigMap', stored(bad))),
      (bad) => this.#admit(bad, reading('Secret', stored(bad))),
      (bad) => this.#admit(bad, helmRelease({ values: HEAVY, valuesFrom: [{ kind: 'Secret', name: stored(bad) }] })),
      (bad, serial) => this.#admitJustWritten(bad, serial),
      (bad) => this.#create(bad, helmRelease(inline(bad))),
      (bad) => this.#create(bad, reading('Secret', stored(bad))),
    ]
  }

  async stall(): Promise<void> {
    for (const ms of [STALL_MS, 1000, 1000, 1000]) {
      this.#plane.apiServer?.signal('SIGSTOP')
      await sleep(ms)
      this.#plane.apiServer?.signal('SIGCONT')
      await sleep(200)
    }
  }

  /** Fails unless the webhook's watch has recovered. */
  async lock(key: string): Promise<void> {
    await this.#plane.apply(ours('ValuesPolicy', key, { lock: [key] }))
    const body = reviewOf(helmRelease({ values: { [key]: 2 } }))
    await eventually(`${key} is locked`, async () => {
      return (await review(this.#server.url, 'validate', body)).status?.message.includes('is locked')
    })
    this.#locked = key
  }

  /** Both phases, without the API server between. The patch only adds a default, so validation does not need it. */
  async #admit(bad: boolean, object: KubeObject): Promise<Outcome> {
    const body = reviewOf(object)
    const mutated = await review(this.#server.url, 'mutate', body)
    const { status } = mutated.allowed ? await review(this.#server.url, 'validate', body) : mutated
    return outcomeOf(bad, status?.message)
  }

  async #admitJustWritten(bad: boolean, serial: number): Promise<Outcome> {
    const metadata = { namespace: 'team', name: 'changing' }
    await this.#plane.client.apply(CONFIG_MAP, { metadata, data: { 'values.yaml': valuesText(bad, serial) } })
    return this.#admit(bad, reading('ConfigMap', metadata.name))
  }

  async #create(bad: boolean, object: KubeObject): Promise<Outcome> {
    try {
      await this.#plane.client.create(HELM_RELEASE, object, { dryRun: true })
      return outcomeOf(bad, undefined)
    } catch (error) {
      if (error instanceof ApiError && error.message.includes('denied the request'))
        return outcomeOf(bad, error.message)
      throw error
    }
  }
}

async function populate(plane: ControlPlane): Promise<void> {
  for (const name of ['valuesguard', 'team']) await plane.createNamespace(name)
  await plane.apply(ours('ValuesPolicy', 'base', { lock: ['hostNetwork'], defaults: { tier: 'base' } }))
  for (const name of ['good', 'bad']) {
    const [metadata, data] = [{ namespace: 'team', name }, { 'values.yaml': valuesText(name === 'bad', 0) }]
    await plane.client.create(CONFIG_MAP, { metadata, data })
    await plane.client.create(SECRET, { metadata, stringData: data })
  }
}

async function heapMiB({ url }: Server): Promise<number> {
  const { body } = await call(`${url}/metrics`)
  return Math.round(Number(/^nodejs_heap_size_used_bytes (\d+)/m.exec(body)?.[1]) / 2 ** 20)
}

export async function benchSoak(seconds = '600'): Promise<string> {
  const plane = await ControlPlane.start({ crds: ['valuesguard', 'flux', 'k3s'] })
  let server: Server | undefined
  try {
    await populate(plane)
    const args = ['--kubeconfig', plane.kubeconfig, '--manage-certificates']
    server = await Server.start(args, { env: { NODE_OPTIONS: SMALL_HEAP } })
    await register(plane, (await server.ready()).url)
    const rows = await run(plane, server, (Number(seconds) * 1000) / PERIODS)
    const header = ['Until, s', 'API server', 'Right', 'Told to retry', 'Throttled', 'API server down', 'Wrong']
    return markdownTable([...header, 'Most RSS, MiB', 'Least heap, MiB'], rows)
  } finally {
    await server?.stop()
    await plane.stop()
  }
}

async function run(plane: ControlPlane, server: Server, periodMs: number): Promise<string[][]> {
  const soak = new Soak(plane, server)
  const events = [
    { name: 'steady', happen: () => Promise.resolve() },
    { name: 'stalls', happen: () => soak.stall() },
    { name: 'restarts', happen: () => plane.restart() },
  ]
  const nothing = (): Record<Outcome, number> => ({ right: 0, retry: 0, throttled: 0, down: 0, wrong: 0 })
  let counts = nothing()
  const done = new AbortController()
  const load = soak.probes().map(async (probe) => {
    for (let serial = 0; !done.signal.aborted; serial++) {
      const outcome = await probe(serial % 2 === 1, serial).catch((error: unknown) => {
        if (error instanceof ApiError) return sleep<Outcome>(100, 'down')
        console.error(error)
        return sleep<Outcome>(100, 'wrong')
      })
      counts[outcome]++
    }
  })
  const started = performance.now()
  const rows: string[][] = []
  try {
    for (let period = 0; period < PERIODS; period++) {
      const event = events[period % events.length]
      await event?.happen()
      await soak.lock(`period${period}`)
      let [rss, heap] = [0, Infinity]
      do {
        await sleep(SAMPLE_MS)
        rss = Math.max(rss, memoryMiB(server.process.pid ?? 0, 'VmRSS'))
        heap = Math.min(heap, await heapMiB(server))
      } while (performance.now() - started < (period + 1) * periodMs)
      const row = [Math.round((performance.now() - started) / 1000), event?.name, ...Object.values(counts), rss, heap]
      counts = nothing()
      console.error(row.join('  '))
      rows.push(row.map(String))
    }
  } finally {
    done.abort()
    await Promise.all(load)
  }
  return rows
}
