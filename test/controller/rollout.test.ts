import { setTimeout as sleep } from 'node:timers/promises'
import t from 'tap'
import { HELM_RELEASE } from '../../src/adapters/flux/resources.ts'
import { needsControlPlane } from '../support/control-plane.ts'
import { eventually } from '../support/eventually.ts'
import { helmRelease, policy } from '../webhook/fixtures.ts'
import { setStage } from './stage.ts'

const COUNT = 200
const QUIET_SECONDS = Number(process.env.VALUESGUARD_QUIET_SECONDS ?? 3)
const own = (i) => (i % 2 ? { id: i } : { id: i, tier: 'mine' })
const base = (tier) => policy('base', { match: [{ names: ['app-*'] }], onConflict: 'Override', enforce: { tier } })

t.setTimeout(900_000)
void t.test('a rollout over 200 releases', { ...needsControlPlane('helm'), timeout: 900_000 }, async (t) => {
  const stage = await setStage(t, { crds: ['valuesguard', 'flux', 'openreports'] })
  const start = await stage.install()
  for (let i = 0; i < COUNT; i += 10) {
    const batch = Array.from({ length: 10 }, (_, j) => helmRelease(`app-${i + j}`, { values: own(i + j) }))
    await Promise.all(batch.map(stage.create))
  }
  await stage.create(helmRelease('bystander'))
  const apps = async () => (await stage.list(HELM_RELEASE)).filter(({ metadata }) => metadata.name !== 'bystander')
  const holding = async (tier) => (await apps()).filter(({ spec }) => spec.values.tier === tier).length
  const generations = async () => [...new Set((await apps()).map(({ metadata }) => metadata.generation))]
  const reaches = async (tier) => {
    await stage.statusOf(base(tier), ({ matched, wouldChange }) => matched === COUNT && wouldChange === 0, 300)
    return holding(tier)
  }
  const costsOneWriteEach = async (t, requests, generation) => {
    await eventually('the log has the writes', () => requests.writes('helmreleases').length >= COUNT)
    const names = requests.writes('helmreleases').map(({ name }) => name)
    t.same([names.length, new Set(names).size], [COUNT, COUNT])
    t.same(await generations(), [generation])
    t.same(
      requests.writes().filter(({ resource }) => resource !== 'helmreleases' && resource !== 'valuespolicies'),
      [],
      'no Event and no report for what a rollout mends',
    )
    t.notOk(
      requests.reads().some(({ name }) => name === 'bystander'),
      'a release that is not concerned is not even read',
    )
    t.comment(`${requests.trials().length} dry runs, ${requests.writes('valuespolicies').length} status writes`)
  }
  const options = { timeout: 400_000 }
  let leader = start()
  await leader.says('reviewed everything')

  await t.test('a new policy reaches every release with one write each', options, async (t) => {
    const requests = stage.record()
    await stage.apply(base('one'))
    t.equal(await reaches('one'), COUNT)
    await costsOneWriteEach(t, requests, 2)
    t.equal(await leader.metric('readmissions_total{outcome="updated"}'), COUNT)
  })

  await t.test('a changed policy updates them with one write each', options, async (t) => {
    const requests = stage.record()
    await stage.apply(base('two'))
    t.equal(await reaches('two'), COUNT)
    await costsOneWriteEach(t, requests, 3)
  })

  await t.test('a quiet period costs nothing but the Lease', options, async (t) => {
    const requests = stage.record()
    await sleep(QUIET_SECONDS * 1000)
    t.same([requests.writes(), requests.trials(), requests.reads()], [[], [], []])
    t.equal(await leader.metric('queue_depth'), 0)
  })

  await t.test("a deleted policy gives back each team's values with one write each", options, async (t) => {
    const requests = stage.record()
    await stage.remove(base('two'))
    await eventually('the values are gone', async () => (await holding('two')) === 0, 300)
    await costsOneWriteEach(t, requests, 4)
    const all = await apps()
    t.strictSame(
      all.map(({ spec, metadata }) => [spec.values, metadata.annotations]),
      all.map(({ metadata }) => [own(Number(metadata.name.slice(4))), undefined]),
    )
  })

  await t.test('a standby finishes the rollout of a leader that is killed, at its own rate', options, async (t) => {
    const standby = start('--rate', '40')
    await standby.says('standing by')
    await eventually('the standby is ready', async () => (await standby.get('/readyz')).ok)
    t.same([await leader.metric('leader'), await standby.metric('leader')], [1, 0])
    await stage.apply(base('three'))
    await leader.process.until('the rollout is under way', () => leader.said('re-admitted').length > 3 * COUNT + 10)
    await leader.process.stop('SIGKILL')
    const requests = stage.record()
    t.ok((await holding('three')) < COUNT)
    t.equal(await reaches('three'), COUNT)
    t.same(await generations(), [5])
    const times = requests.writes('helmreleases').map(({ at }) => at)
    t.ok(times.at(-1) - times[2] >= ((times.length - 10) / 40) * 1000)
    leader = standby
  })

  await t.test('a rollout finishes across a restart of the API server', options, async (t) => {
    const before = leader.said('re-admitted').length
    await stage.apply(base('four'))
    await leader.process.until('the rollout is under way', () => leader.said('re-admitted').length > before + 10)
    await stage.plane.stopApiServer()
    t.ok(leader.said('re-admitted').length < before + COUNT)
    await eventually('the controller is not ready', async () => (await leader.get('/readyz')).status === 503)
    await stage.plane.startApiServer()
    t.equal(await reaches('four'), COUNT)
    t.same(await generations(), [6])
  })
})
