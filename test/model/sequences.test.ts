// Seeded sequences of writes through a real API server and the webhook. After each step no value of the team's is lost,
// and the stored release equals a fresh admission of the team's manifest. The second check waits while the release is
// suspended or not yet re-admitted, while a source is missing or a policy does not compile, and while a fresh admission
// would be refused.
import t from 'tap'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { startWebhook } from '../support/webhook.ts'
import { Cluster, configurations, watchBarrier } from './cluster.ts'
import { Model } from './model.ts'
import { restoresABackup } from './restore.ts'
import { describeStep, sequenceOf } from './steps.ts'

const CASES = Number(process.env.VALUESGUARD_CASES ?? 9)
const SEED = Number(process.env.VALUESGUARD_SEED ?? 1)
const STEPS = 25

const real = needsControlPlane()
const plane = real.skip ? undefined : await ControlPlane.start({ crds: ['valuesguard', 'flux', 'k3s', 'argo'] })
let webhook = plane && (await startWebhook(plane, { manifests: configurations() }))
t.teardown(() => Promise.all([webhook?.stop(), plane?.stop()]))
const arrived = plane && (await watchBarrier(plane))

/** With a failure, `steps` are those that led to it. */
async function play(kind, steps) {
  const cluster = new Cluster(plane, arrived)
  const model = new Model(cluster, kind)
  const outcome = { steps: [], compared: 0, failure: undefined }
  try {
    await model.start()
    for (const step of steps) {
      outcome.steps.push(step)
      if (await model.take(step)) outcome.compared++
    }
    await model.finish()
  } catch (error) {
    outcome.failure = error.message
  }
  await cluster.clear()
  return outcome
}

/** Leaves out each step that the failure does not need. */
async function shrink(kind, outcome) {
  let shortest = outcome
  for (let at = outcome.steps.length - 1; at >= 0; at = Math.min(at, shortest.steps.length) - 1) {
    const shorter = await play(kind, shortest.steps.toSpliced(at, 1))
    if (shorter.failure?.split(':')[0] === outcome.failure.split(':')[0]) shortest = shorter
  }
  return shortest
}

t.test("no sequence loses a team's value, or stores anything but a fresh admission", real, async (t) => {
  t.setTimeout(0)
  let [taken, compared] = [0, 0]
  for (let seed = SEED; seed < SEED + CASES; seed++) {
    const { kind, steps } = sequenceOf(seed, STEPS)
    const outcome = await play(kind, steps)
    taken += outcome.steps.length
    compared += outcome.compared
    if (outcome.failure === undefined) continue
    const { steps: needed, failure } = t.passing() ? await shrink(kind, outcome) : outcome
    t.comment([kind, ...needed.map(describeStep), failure].join('\n'))
    t.fail(`replay with VALUESGUARD_SEED=${seed} VALUESGUARD_CASES=1`, { diagnostic: false })
  }
  // A single sequence may be in doubt throughout.
  t.ok(compared > (CASES < 9 ? 0 : taken / 3), `${taken} steps, ${compared} of them compared with a fresh admission`)
})

t.test('a backup that is restored in the documented order comes back unchanged', real, (t) =>
  restoresABackup(t, plane, arrived, {
    stop: () => webhook.stop(),
    start: async () => (webhook = await startWebhook(plane)),
  }),
)
