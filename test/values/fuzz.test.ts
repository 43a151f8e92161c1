import t from 'tap'
import { TARGETS } from '../../bench/fuzz-targets.ts'
import { Random } from '../generate/random.ts'

for (const [name, target] of Object.entries(TARGETS)) {
  t.test(`the fuzz target ${name} finds no fault in a short run`, async (t) => {
    const random = new Random(1)
    t.doesNotThrow(() => {
      for (let i = 0; i < 300; i++) target(random).check()
    })
  })
}
