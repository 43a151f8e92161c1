import { readFileSync } from 'node:fs'
import t from 'tap'
import { parse } from 'yaml'
import { advance } from '../../src/controller/rollout/advance.ts'
import { progressOf } from '../../src/controller/rollout/progress.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { refKey } from '../../src/kube/reference.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { policy } from '../webhook/fixtures.ts'

const MINUTE = 60_000
const wave = (name) => ({ match: [{ names: [name] }] })

/** The releases dev1, dev2, stage1 and prod1, healthy under the completed spec A. Only the status lasts between steps. */
function cluster(settings = {}) {
  const rollout = {
    waves: [wave('dev'), wave('stage')],
    soakMs: 0,
    timeoutMs: 30 * MINUTE,
    maxFailures: 0,
    ...settings,
  }
  const states = Object.fromEntries(['dev1', 'dev2', 'stage1', 'prod1'].map((name) => [name, {}]))
  const world = {
    rollout,
    spec: 'B',
    status: { completed: 'A' },
    now: 0,
    doubt: undefined,
    /** Changes some releases, takes one step, and gives the reason and the open wave. */
    step(changes = {}) {
      const members = Object.entries(Object.assign(states, changes)).map(([name, state]) => ({
        name,
        isIn: (match) => match.some(({ names }) => !names || name.startsWith(names[0])),
        update: 'done',
        health: 'healthy',
        ...state,
      }))
      const { status, reason } = advance({ ...world, members })
      world.status = JSON.parse(JSON.stringify(status))
      return `${reason} ${status.wave ?? ''}`.trim()
    },
    held: () =>
      world.status.stages.map(({ spec, match }) => `${spec}: ${match.map(({ names = '*' }) => names).join()}`),
  }
  return world
}
const [failing, pending, queued] = [{ health: 'failing' }, { health: 'pending' }, { update: 'queued' }]

t.test('a spec with no status is recorded as completed', async (t) => {
  const world = Object.assign(cluster(), { status: {} })
  t.same([world.step({ dev1: queued }), world.step({ dev1: {} })], ['Updating', 'Complete'])
  t.strictSame(world.status, { completed: 'B' })
})

t.test('a wave opens once the one before is updated, healthy and soaked', async (t) => {
  const world = cluster({ soakMs: 10 * MINUTE })
  t.same([world.step(), world.held()], ['Progressing 1', ['B: dev']])
  t.equal(world.step({ dev1: queued }), 'Progressing 1', 'its health is that of the old values')
  t.equal(world.step({ dev1: pending }), 'Progressing 1')
  t.match(world.status, { releases: 2, updated: 2, healthy: 1, failing: 0 })
  world.now = 25 * MINUTE
  t.equal(world.step({ dev1: {} }), 'Soaking 1')
  world.now = 34 * MINUTE
  t.same([world.step({ dev1: pending }), world.step({ dev1: {} })], ['Progressing 1', 'Soaking 1'])
  world.now = 35 * MINUTE
  t.same([world.step(), world.held(), world.step()], ['Progressing 2', ['B: dev,stage'], 'Soaking 2'])
  world.now = 45 * MINUTE
  t.same([world.step(), world.step({ prod1: pending })], ['Progressing 3', 'Progressing 3'])
  t.same([world.step({ prod1: {} }), world.status], ['Complete', { completed: 'B' }])
})

t.test('more than maxFailures halt it, over all opened waves, until they recover', async (t) => {
  const world = cluster({ maxFailures: 1 })
  world.step()
  t.same([world.step({ dev1: failing }), world.step({ stage1: failing })], ['Progressing 2', 'Halted 2'])
  t.same(world.status.haltedBy, ['dev1', 'stage1'])
  t.equal(world.step({ dev1: pending, stage1: pending }), 'Halted 2', 'a retry is no recovery')
  t.same([world.step({ stage1: {} }), world.status.haltedBy], ['Progressing 3', undefined])
})

t.test('the timeout runs from the write, and a refused update fails at once', async (t) => {
  const world = cluster()
  world.step()
  t.equal(world.step({ dev1: { update: 'refused' } }), 'Halted 1')
  world.step({ dev1: {}, dev2: queued })
  world.now = 40 * MINUTE
  t.same([world.step(), world.step({ dev2: { ...pending, writtenAt: world.now } })], ['Progressing 1', 'Progressing 1'])
  t.equal(world.step({ dev1: { update: 'stuck' } }), 'Halted 1')
  world.now = 70 * MINUTE
  t.same([world.step(), world.status.haltedBy], ['Halted 1', ['dev1', 'dev2']])
})

t.test('a pause or a release that may be unread holds it', async (t) => {
  const world = cluster({ paused: true })
  t.same([world.step(), world.status.stages], ['Paused 0', undefined])
  world.rollout.paused = false
  world.step()
  world.doubt = 'Not read.'
  t.same([world.step(), world.status.note], ['Progressing 1', 'Not read.'])
  Object.assign(world, { doubt: undefined }).rollout.paused = true
  t.same([world.step(), world.held()], ['Paused 1', ['B: dev']])
})

t.test('a second change starts again and sends no wave back, and a revert drops every stage', async (t) => {
  const world = cluster()
  t.same([world.step(), world.step()], ['Progressing 1', 'Progressing 2'])
  world.spec = 'C'
  t.same([world.step(), world.held()], ['Progressing 1', ['C: dev', 'B: dev,stage']])
  t.same([world.step(), world.held()], ['Progressing 2', ['C: dev,stage']])
  Object.assign(world, { spec: 'A' }).rollout.paused = true
  t.same([world.step({ dev1: queued }), world.status], ['Updating', { completed: 'A' }])
})

t.test('an edit to the waves neither lifts a halt nor sends a release back', async (t) => {
  const world = cluster()
  world.step()
  world.rollout.waves = [wave('stage')]
  t.same([world.step({ dev1: failing }), world.held()], ['Halted 0', ['B: dev']])
  t.same([world.step({ dev1: {} }), world.held()], ['Progressing 1', ['B: dev,stage']])
})

t.test('a wave with nothing to watch is passed with a note, and no soak', async (t) => {
  const world = cluster({ waves: [wave('none'), wave('dev')], soakMs: MINUTE })
  const steps = [world.step({ dev1: failing, dev2: { update: 'stuck', health: 'exempt' } }), world.step()]
  t.same([...steps, world.step({ dev1: pending })], ['Progressing 1', 'Progressing 2', 'Progressing 3'])
  t.equal(world.step({ dev1: failing }), 'Complete')
  t.equal(world.status.note, 'Wave 1 matched no release. Wave 2 had only suspended or already failing releases.')
})

t.test('a wave is awaited even if the next one only repeats its selectors', async (t) => {
  const world = cluster({ waves: [wave('dev'), wave('dev'), wave('stage')] })
  t.same([world.step(), world.step({ dev1: queued }), world.held()], ['Progressing 1', 'Progressing 1', ['B: dev']])
  t.same([world.step({ dev1: {} }), world.status.note], ['Progressing 3', 'Wave 2 matched no release.'])
})

t.test('a listed wave of all releases is awaited', async (t) => {
  const world = cluster({ waves: [wave('dev'), { match: [{}] }] })
  t.same(
    [world.step(), world.step(), world.step({ prod1: queued })],
    ['Progressing 1', 'Progressing 2', 'Progressing 2'],
  )
  t.same([world.step({ prod1: failing }), world.step({ prod1: {} })], ['Halted 2', 'Complete'])
})

for (const update of ['queued', 'stuck']) {
  t.test(`a release that was already failing is excused, also while its update is ${update}`, async (t) => {
    const world = cluster()
    t.same([world.step({ dev1: { ...failing, update } }), world.step()], ['Progressing 1', 'Progressing 2'])
  })
}

t.test('a release is excused if it had been pending for longer than the timeout, until it is healthy', async (t) => {
  const world = Object.assign(cluster(), { now: 31 * MINUTE })
  world.step({ dev1: { ...pending, pendingSince: 0 }, dev2: { ...pending, pendingSince: 2 * MINUTE } })
  t.same(world.status.failingBefore, ['dev1'])
  t.same([world.step({ dev1: {} }), world.step({ dev1: failing })], ['Progressing 1', 'Halted 1'])
})

for (const reverted of [false, true]) {
  t.test(`what one change broke halts the next${reverted ? ', after a revert too' : ''}`, async (t) => {
    const world = cluster()
    world.step({ dev2: failing })
    t.equal(world.step({ dev1: failing }), 'Halted 1')
    if (reverted) Object.assign(world, { spec: 'A' }).step()
    world.spec = 'C'
    t.same([world.step(), world.step({ dev1: pending })], ['Progressing 1', 'Progressing 1'])
    t.same([world.step({ dev1: failing }), world.status.haltedBy], ['Halted 1', ['dev1']])
  })
}

t.test('a release that the new spec no longer selects is watched, and a stale review is no update', async (t) => {
  const old = JSON.stringify({ enforce: { a: 1 }, match: [{ names: ['cni'] }] })
  const spec = { enforce: { a: 1 }, match: [{ names: ['typo'] }] }
  const stages = [{ ...wave('*'), spec: JSON.stringify(spec) }]
  const status = { rollout: { completed: old, stages, openedAt: new Date(0).toISOString() } }
  const object = { ...policy('base', { ...spec, rollout: { waves: [wave('*')] } }), status }
  const progress = (state, more = {}) => {
    const entries = ['cni', 'other'].map((name) => {
      const identity = { kind: 'HelmRelease', names: [name], charts: [], namespace: 'a', targetNamespace: 'a' }
      const key = refKey({ group: 'g', kind: 'HelmRelease', namespace: 'a', name })
      return [key, { identities: [[identity]], changedBy: [], ...more }]
    })
    const view = { entries: new Map(entries), health: { of: () => ({ state }) }, labelsOf: () => ({}) }
    return progressOf({ object, parsed: parseResource(object) }, view, 0).fields.rollout
  }
  t.same(progress('failing').haltedBy, ['HelmRelease/a/cni'])
  t.match(progress('healthy', { stale: true }), { wave: 1, updated: 0 })
  t.match(progress('healthy', { unnamed: true }), { wave: 1, updated: 0 }, 'it keeps its old values')
  t.equal(progress('healthy').wave, 2)
})

t.test("the runbook's policy is valid", async (t) => {
  const [, text] = /```yaml\n([^`]+)```/.exec(readFileSync(packagePath('docs/rollouts.md'), 'utf8'))
  t.match(parseResource(parse(text)), { ok: true, rollout: { soakMs: 10 * MINUTE } })
})
