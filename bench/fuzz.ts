// npm run fuzz -- [SECONDS [SEED [TARGET...]]]
import { runInNewContext } from 'node:vm'
import type { Value } from '../src/values/value.ts'
import { Random } from '../test/generate/random.ts'
import { TARGETS, type Target } from './fuzz-targets.ts'

const BATCH = 20
const HANG_MILLISECONDS = 60_000

function fuzz(name: string, target: Target, seconds: number, seed: number): void {
  const random = new Random(seed)
  let input: Value = null
  let runs = 0
  const batch = (): void => {
    for (let i = 0; i < BATCH; i++, runs++) {
      const made = target(random)
      input = made.input
      made.check()
    }
  }
  try {
    // Only a script's timeout can interrupt a loop or a regular expression that never returns.
    for (const end = Date.now() + seconds * 1000; Date.now() < end;) {
      runInNewContext('batch()', { batch }, { timeout: HANG_MILLISECONDS })
    }
    console.log(`${name}: ${runs} inputs in ${seconds} s, no fault`)
  } catch (error) {
    console.error(`${name}: input ${runs} of seed ${seed} failed\n${JSON.stringify(input).slice(0, 4000)}\n`, error)
    process.exitCode = 1
  }
}

const [seconds = '10', seed = '1', ...names] = process.argv.slice(2)
if (!/^\d+ \d+$/.test(`${seconds} ${seed}`) || names.some((name) => !Object.hasOwn(TARGETS, name))) {
  console.error(`Usage: npm run fuzz -- [SECONDS [SEED [TARGET...]]]\nTargets: ${Object.keys(TARGETS).join(' ')}`)
  process.exit(2)
}
for (const [name, target] of Object.entries(TARGETS)) {
  if (names.length === 0 || names.includes(name)) fuzz(name, target, Number(seconds), Number(seed))
}
