import t from 'tap'
import { TARGETS } from '../../bench/fuzz-targets.ts'
import { Random } from '../generate/random.ts'

/** These write files, and trees start kustomize. */
const FEWER_INPUTS = { archives: 60, 'helm-records': 100, trees: 6 }

for (const [name, target] of Object.entries(TARGETS)) {
  t.test(`the fuzz target ${name} finds no fault in a short run`, async (t) => {
    const random = new Random(1)
    await t.resolves(async () => {
      for (let i = 0; i < (FEWER_INPUTS[name] ?? 300); i++) await target(random).check()
    })
  })
}
