import t from 'tap'
import { Budget, FREE_MS, WINDOW_MS } from '../../src/webhook/budget.ts'
import { BUDGET_MS } from '../../src/webhook/heavy/lane.ts'
import { simulatedClocks } from './fixtures.ts'

function simulated() {
  const { clocks, pass } = simulatedClocks()
  const budget = new Budget(BUDGET_MS, clocks)
  const spend = (namespace, ms, cpuMs = ms) => {
    const start = budget.start()
    pass(ms, cpuMs)
    budget.charge(namespace, start)
  }
  return { budget, pass, spend }
}

t.test('any amount of ordinary work is free, and so is time in which the process did not run', async (t) => {
  const { budget, spend } = simulated()
  const refusals = Array.from({ length: 20_000 }, (_, i) => {
    if (i % 2 === 0) spend('rollout', FREE_MS)
    else spend('rollout', 5000, 1)
    return budget.waitMs('rollout')
  })
  t.equal(refusals.filter(Boolean).length, 0)
})

t.test(
  'a namespace that keeps sending costly work gets its share of the time, also on a node that is short of CPU',
  async (t) => {
    for (const [ms, cpuMs] of [[500], [1900], [7000], [3000, 600]]) {
      const { budget, pass, spend } = simulated()
      let [worked, waited] = [0, 0]
      while (worked + waited < 100 * WINDOW_MS) {
        if (budget.waitMs('noisy')) {
          pass(100, 0)
          waited += 100
        } else {
          spend('noisy', ms, cpuMs)
          worked += ms
        }
      }
      t.equal((worked / (worked + waited)).toFixed(1), (BUDGET_MS / WINDOW_MS).toFixed(1))
    }
  },
)
