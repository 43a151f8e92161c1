// npm run fuzz -- [SECONDS [SEED [TARGET...]]]
import { once } from 'node:events'
import { isMainThread, Worker, workerData } from 'node:worker_threads'
import { Random } from '../test/generate/random.ts'
import { TARGETS } from './fuzz-targets.ts'

/** Longer than the product waits for kustomize. */
const HANG_MILLISECONDS = 180_000

interface Run {
  name: string
  seconds: number
  seed: number
  /** How many inputs have passed. Both threads see it. */
  passed: Int32Array
}

async function fuzz({ name, seconds, seed, passed }: Run): Promise<void> {
  const random = new Random(seed)
  for (const end = Date.now() + seconds * 1000; Date.now() < end; Atomics.add(passed, 0, 1)) {
    const made = TARGETS[name]?.(random)
    try {
      await made?.check()
    } catch (error) {
      console.error(JSON.stringify(made?.input).slice(0, 4000))
      throw error
    }
  }
}

/** Only another thread can interrupt a loop or a regular expression that never returns. */
async function watch(name: string, seconds: number, seed: number): Promise<void> {
  const passed = new Int32Array(new SharedArrayBuffer(4))
  const worker = new Worker(new URL(import.meta.url), { workerData: { name, seconds, seed, passed } })
  let seen = -1
  const watchdog = setInterval(() => {
    if (seen === Atomics.load(passed, 0)) void worker.terminate()
    seen = Atomics.load(passed, 0)
  }, HANG_MILLISECONDS)
  try {
    const [code] = (await once(worker, 'exit')) as [number]
    if (code !== 0) throw new Error('it never returned')
    console.log(`${name}: ${Atomics.load(passed, 0)} inputs in ${seconds} s, no fault`)
  } catch (error) {
    console.error(`${name}: input ${Atomics.load(passed, 0)} of seed ${seed} failed\n`, error)
    process.exitCode = 1
  }
  clearInterval(watchdog)
}

if (isMainThread) {
  const [seconds = '10', seed = '1', ...names] = process.argv.slice(2)
  if (!/^\d+ \d+$/.test(`${seconds} ${seed}`) || names.some((name) => !Object.hasOwn(TARGETS, name))) {
    console.error(`Usage: npm run fuzz -- [SECONDS [SEED [TARGET...]]]\nTargets: ${Object.keys(TARGETS).join(' ')}`)
    process.exit(2)
  }
  for (const name of names.length > 0 ? names : Object.keys(TARGETS)) await watch(name, Number(seconds), Number(seed))
} else await fuzz(workerData as Run)
