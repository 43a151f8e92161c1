// Rollouts on a real API server. The test plays the GitOps tool, Flux's helm-controller and the Jobs of k3s.
import { setTimeout as sleep } from 'node:timers/promises'
import t from 'tap'
import { HELM_RELEASE } from '../../src/adapters/flux/resources.ts'
import { Watch } from '../../src/cluster/watch.ts'
import { JOB } from '../../src/kube/resources.ts'
import { needsControlPlane } from '../support/control-plane.ts'
import { eventually } from '../support/eventually.ts'
import { succeeded } from '../support/process.ts'
import { startReplica } from '../support/webhook.ts'
import { helmRelease, ours, policy, resourceOf } from '../webhook/fixtures.ts'
import { setStage } from './stage.ts'

const LEASE = { group: 'coordination.k8s.io', versions: ['v1'], kind: 'Lease', plural: 'leases' }
const NAMES = Array.from({ length: 300 }, (_, i) => (i < 10 ? `app-canary-${i}` : `app-${i}`))
const CANARIES = NAMES.slice(0, 10)
const manifest = (name) => helmRelease(name, { values: { team: name } })
const base = (tier) =>
  policy('base', {
    match: [{ names: ['app-*'] }],
    enforce: { tier },
    rollout: { waves: [{ match: [{ names: ['app-canary-*'] }] }, { match: [{ names: ['nobody'] }] }] },
  })

/** Reports on each new generation as Flux does. The tier `bad` fails. */
function playFlux(client) {
  const onObject = ({ metadata: { name, generation: observedGeneration }, spec, status }) => {
    if (status?.observedGeneration === observedGeneration) return
    const [holds, reason] = spec.values?.tier === 'bad' ? ['False', 'UpgradeFailed'] : ['True', 'UpgradeSucceeded']
    const lastTransitionTime = new Date().toISOString()
    const conditions = [{ type: 'Ready', status: holds, reason, message: '', observedGeneration, lastTransitionTime }]
    const patch = { status: { observedGeneration, conditions } }
    client.patch(HELM_RELEASE, 'default', name, patch, { subresource: 'status' }).catch(() => undefined)
  }
  const log = { debug() {}, info() {}, warn() {}, error() {} }
  return new Watch({ client, log, resource: HELM_RELEASE, onObject, onDelete() {} })
}

const options = { timeout: 400_000 }
t.setTimeout(900_000)
void t.test('rollouts in waves', { ...needsControlPlane('helm'), timeout: 900_000 }, async (t) => {
  const stage = await setStage(t, { crds: ['valuesguard', 'flux', 'k3s'] })
  const { client } = stage.plane
  const start = await stage.install()
  await stage.apply(base('one'))
  await stage.policiesArrived()
  const applyAll = async () => {
    for (let i = 0; i < NAMES.length; i += 10)
      await Promise.all(NAMES.slice(i, i + 10).map((name) => stage.apply(manifest(name))))
  }
  const flux = playFlux(client)
  await applyAll()
  let leader = start()

  let applying = true
  const gitOps = (async () => {
    for (let i = 0; applying; i = (i + 7) % NAMES.length) {
      await stage.refusal(manifest(NAMES[i]))
      await sleep(25)
    }
  })()
  let webhook
  const stopActors = async () => {
    applying = false
    flux.stop()
    await gitOps
  }
  t.teardown(() => Promise.all([stopActors(), webhook?.stop()]))

  const apps = () => stage.list(HELM_RELEASE)
  const namesOf = (releases) => releases.map(({ metadata }) => metadata.name)
  const holding = async (tier) => namesOf((await apps()).filter(({ spec }) => spec.values.tier === tier))
  const everChanged = async () => namesOf((await apps()).filter(({ metadata }) => metadata.generation > 1))
  const rolledOut = (object) => stage.statusOf(object, ({ RolledOut }) => RolledOut?.status === 'True')
  const halted = () => stage.statusOf(base('bad'), ({ rollout }) => rollout.haltedBy?.length === 10)
  const wait = (seconds) =>
    stage.plane.kubectl(['wait', '--for', 'condition=RolledOut', 'valuespolicy/base', `--timeout=${seconds}s`])
  const reasons = async (name) => [...new Set((await stage.eventsAbout(name)).map(({ reason }) => reason))].sort()
  await rolledOut(base('one'))

  await t.test('a change that fails its first wave reaches no other', options, async (t) => {
    leader.process.signal('SIGSTOP')
    await stage.apply(base('bad'))
    t.not((await wait(0)).status, 0, "the last generation's condition does not count")
    leader.process.signal('SIGCONT')
    await stage.statusOf(base('bad'), ({ rollout }) => rollout.wave === 1)

    await Promise.all([leader.process.stop('SIGKILL'), stage.webhook.stop()])
    // Spares the wait for it to expire.
    for (const { metadata } of await stage.list(LEASE, { fieldSelector: 'metadata.name=valuesguard' })) {
      await client.delete(LEASE, metadata.namespace, metadata.name)
    }
    leader = start()
    webhook = await startReplica(stage.plane, { args: ['--port', String(stage.webhook.port)] })
    await eventually('the webhook answers', () => stage.apply(manifest(NAMES[0])))
    await applyAll()

    const { rollout, RolledOut } = await halted()
    t.same([await holding('bad'), await everChanged()], [CANARIES, CANARIES])
    t.match(rollout, { wave: 1, waves: 2, releases: 10, updated: 10, healthy: 0, failing: 10 })
    t.match(RolledOut, { status: 'False', reason: 'Halted', message: 'HelmRelease/default/app-canary-0' })
    t.match(succeeded(await stage.plane.kubectl(['get', 'valuespolicy', 'base', '-o', 'wide'])), /app-canary-0/)
    const labels = 'kind="ValuesPolicy",name="base"'
    const metrics = ['halted_rollouts', `rollout_wave{${labels}}`, `rollout_releases{${labels},count="failing"}`]
    metrics.push(`rollout_halted_by{${labels},release="HelmRelease/default/app-canary-3"}`)
    await eventually(
      'the metrics show it',
      async () => (await Promise.all(metrics.map(leader.metric))).join() === '1,1,10,1',
    )
    await eventually('an Event tells of it', async () => (await reasons('base')).includes('RolloutHalted'))
  })

  await t.test('putting the last completed spec back restores the ten', options, async (t) => {
    await stage.apply(base('one'))
    succeeded(await wait(120))
    t.same([(await holding('one')).length, await everChanged()], [NAMES.length, CANARIES])
    const { rollout } = await stage.statusOf(base('one'), ({ rollout }) => !rollout.broken)
    t.same(Object.keys(rollout), ['completed'])
  })

  await t.test('a healthy change goes through every wave', options, async (t) => {
    await stage.apply(base('two'))
    const { rollout } = await rolledOut(base('two'))
    t.equal((await holding('two')).length, NAMES.length)
    t.same([JSON.parse(rollout.completed).enforce, rollout.stages], [{ tier: 'two' }, undefined])
    t.equal(rollout.note, 'Wave 2 matched no release.')
    await eventually('an Event tells of it', async () => (await reasons('base')).includes('RolloutCompleted'))
    t.same(
      (await reasons('base')).filter((reason) => reason !== 'WaveOpened'),
      ['RolloutCompleted', 'RolloutHalted', 'RolloutReverted'],
    )
  })

  await t.test("a mirror's change waits for the Job that follows our write", options, async (t) => {
    await stopActors()
    const chart = (name) => ({
      apiVersion: 'helm.cattle.io/v1',
      kind: 'HelmChart',
      metadata: { name, namespace: 'default' },
      spec: { chart: 'oci://ghcr.io/acme/web' },
    })
    const runJob = async (name) => {
      const metadata = {
        name: `helm-install-${name}`,
        namespace: 'default',
        labels: { 'helmcharts.helm.cattle.io/chart': name },
      }
      const template = { spec: { restartPolicy: 'OnFailure', containers: [{ name: 'helm', image: 'helm' }] } }
      await client.create(JOB, { metadata, spec: { template } })
      await client.patch(JOB, 'default', metadata.name, { status: { succeeded: 1 } }, { subresource: 'status' })
    }
    const mirror = (action) =>
      ours('RegistryMirror', 'charts', {
        action,
        match: [{ kinds: ['HelmChart'] }],
        mirrors: [{ from: 'ghcr.io', to: 'mirror.example.com' }],
        charts: true,
        rollout: { waves: [{ match: [{ names: ['first'] }] }] },
      })
    const isMoved = ({ spec }) => spec.chart === 'oci://mirror.example.com/acme/web'
    for (const name of ['first', 'second']) {
      await stage.create(chart(name))
      const status = { jobName: `helm-install-${name}` }
      await client.patch(resourceOf(chart(name)), 'default', name, { status }, { subresource: 'status' })
    }
    await stage.apply(mirror('Audit'))
    await rolledOut(mirror('Audit'))
    await stage.apply(mirror('Warn'))
    const { rollout } = await stage.statusOf(mirror('Warn'), ({ rollout }) => rollout.updated === 1)
    t.match(rollout, { wave: 1, releases: 1, healthy: 0 })
    t.same([isMoved(await stage.get(chart('first'))), isMoved(await stage.get(chart('second')))], [true, false])
    await runJob('first')
    await stage.stored(chart('second'), isMoved)
    await runJob('second')
    t.match((await rolledOut(mirror('Warn'))).rollout.completed, '"action":"Warn"')
  })
})
