// Replicas, certificates and outages, through a real API server and the shipped webhook configurations.
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { pipeline } from 'node:stream'
import t from 'tap'
import { HELM_RELEASE } from '../../src/adapters/flux/resources.ts'
import { SECRET } from '../../src/kube/resources.ts'
import { POLICY_KINDS } from '../../src/policy/kinds.ts'
import { specText } from '../../src/policy/rollout.ts'
import { WEBHOOK_CONFIGURATIONS } from '../../src/webhook/certificates/ca-bundle.ts'
import { logsOf } from '../support/cli.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { eventually } from '../support/eventually.ts'
import { freePort } from '../support/ports.ts'
import { call, configurationsFor, register, startReplica } from '../support/webhook.ts'
import { helmRelease, policy, reviewOf, through } from './fixtures.ts'

const [MUTATING] = WEBHOOK_CONFIGURATIONS
const real = needsControlPlane()
const plane = real.skip ? undefined : await ControlPlane.start({ crds: ['flux'] })
const { apply, get, patch, remove, refusal, setPolicy, policiesArrived } = through(plane)
const replicas = []

// Stands in for the Service: each new connection goes to the next endpoint.
let endpoints = []
let turn = 0
const service = createServer((socket) => {
  if (endpoints.length === 0) socket.destroy()
  else pipeline(socket, connect(endpoints[turn++ % endpoints.length].port, '127.0.0.1'), socket, () => {})
})
await once(service.listen(0, '127.0.0.1'), 'listening')
const url = `https://127.0.0.1:${service.address().port}`

t.teardown(async () => {
  await Promise.all([...replicas, plane].map((part) => part?.stop()))
  service.close()
})

const secret = () => plane.client.get(SECRET, 'valuesguard', 'valuesguard-tls')
const certificatesServed = (replica) =>
  logsOf(replica.process).filter(({ msg }) => msg.includes('new certificate')).length
/** Any change to a configuration makes the replicas look at their Secret at once. */
const nudge = () =>
  plane.client.patch(MUTATING, '', 'valuesguard', { metadata: { labels: { nudge: `${Date.now()}` } } })

async function bundles() {
  const configurations = await Promise.all(
    WEBHOOK_CONFIGURATIONS.map((kind) => plane.client.get(kind, '', 'valuesguard')),
  )
  return [
    ...new Set(configurations.flatMap(({ webhooks }) => webhooks.map(({ clientConfig }) => clientConfig.caBundle))),
  ]
}

/** Writes through both webhooks, three at a time, from before `during` until after it. */
async function underSteadyWrites(t, during) {
  const lost = []
  let written = 0
  let stopAt = Infinity
  const writer = async () => {
    while (written < stopAt) {
      const outcome = await plane.client
        .create(HELM_RELEASE, helmRelease('steady'), { dryRun: true })
        .catch((error) => error)
      if (outcome.spec?.values?.safe !== true) lost.push(outcome.message ?? 'not mutated')
      written++
    }
  }
  const writers = Promise.all([writer(), writer(), writer()])
  try {
    await during()
  } finally {
    stopAt = written + 30
    await writers
  }
  t.strictSame(lost, [], `none of ${written} writes is lost`)
}

t.test(
  'racing replicas agree on one Secret, and are ready before our CRDs and configurations exist',
  real,
  async (t) => {
    replicas.push(...(await Promise.all([1, 2].map(() => startReplica(plane, { args: ['--drain-seconds=2'] })))))
    endpoints = [...replicas]
    t.equal(
      replicas.flatMap(({ process }) => logsOf(process)).filter(({ msg }) => msg === 'certificates renewed').length,
      1,
    )
    await plane.installCrds('valuesguard')
    await register(plane, url)
    t.strictSame(await bundles(), [(await secret()).data['ca.crt']])
    await apply(policy('base', { match: [{ names: ['steady', 'web'] }], enforce: { safe: true } }))
    for (const replica of replicas) {
      const refuses = async () =>
        (await call(`${replica.url}/validate`, reviewOf(helmRelease('web')))).body.includes('"code":403')
      t.ok(await eventually('the replica has the policy', refuses))
    }
  },
)

t.test('under steady writes, a new leaf and then a new CA lose no request', real, async (t) => {
  const before = await secret()
  const rotate = (change, served) =>
    underSteadyWrites(t, async () => {
      await change()
      await nudge()
      await eventually('every replica has rotated', () =>
        replicas.every((replica) => certificatesServed(replica) === served),
      )
    })
  await rotate(() => patch(before, { data: { 'tls.crt': '' } }), 2)
  const { data } = await secret()
  t.not(data['tls.crt'], before.data['tls.crt'])
  t.equal(data['ca.crt'], before.data['ca.crt'])

  await rotate(() => remove(before), 3)
  t.not((await secret()).data['ca.key'], before.data['ca.key'])
  t.strictSame(await bundles(), [(await secret()).data['ca.crt']])
})

t.test('under steady writes, a SIGTERM loses no request', real, async (t) => {
  const [leaving, staying] = replicas
  await underSteadyWrites(t, async () => {
    leaving.process.signal('SIGTERM')
    await eventually('it is not ready', async () => !(await leaving.isReady()))
    endpoints = [staying]
    t.equal((await leaving.process.exited).status, 0)
  })
})

t.test('with the mutating entry unreachable, a write that lacks an enforced value is refused', real, async (t) => {
  const configure = (target) => plane.client.apply(MUTATING, configurationsFor(target)[0])
  await configure(`https://127.0.0.1:${await freePort()}`)
  t.match(await eventually('the write is refused', () => refusal(helmRelease('web'), { dryRun: true })), /safe.*retry/i)
  t.equal(await refusal(helmRelease('web', { values: { safe: true } }), { dryRun: true }), undefined)

  await plane.client.delete(MUTATING, '', 'valuesguard')
  await configure(url)
  await policiesArrived()
  t.strictSame(await bundles(), [(await secret()).data['ca.crt']], 'a replaced configuration gets its caBundle back')
})

t.test('a replica is not ready while the API server is away, and judges rightly once it is back', real, async (t) => {
  const [replica] = endpoints
  await plane.stopApiServer()
  await eventually('it is not ready', async () => !(await replica.isReady()))
  t.match((await call(`${replica.url}/validate?timeout=1s`, reviewOf(helmRelease('web')))).body, /"code":503.*retry/)
  await plane.startApiServer()
  const stored = await eventually('a write is admitted', () => apply(helmRelease('web')))
  t.strictSame(stored.spec.values, { safe: true })
  await setPolicy('after', { match: [{ names: ['web'] }], lock: ['host'] })
  t.match(await refusal(helmRelease('web', { values: { host: 'a' } })), 'host')
})

t.test('with the webhook dead, a change to values is refused, and finalizers and policies pass', real, async (t) => {
  const release = await patch(helmRelease('web'), { metadata: { finalizers: ['example.com/hold'] } })
  await endpoints.pop().stop()
  await t.rejects(patch(release, { spec: { values: { more: 1 } } }), { message: /failed calling webhook/ })
  await t.resolves(apply(policy('broken', { match: [{ names: ['other'] }], lock: ['a[b'] })))
  await remove(release)
  await patch(release, { metadata: { finalizers: null } })
  await t.rejects(get(release), { status: 404 })
})

t.test('a policy that was stored broken is counted, and its metadata can still be edited', real, async (t) => {
  const replica = await startReplica(plane, { args: ['--watch-namespaces=default'] })
  replicas.push(replica)
  endpoints = [replica]
  t.match((await call(`${replica.url}/metrics`)).body, /^valuesguard_broken_policies 1$/m)
  await t.resolves(patch(policy('broken'), { metadata: { labels: { seen: 'yes' } } }))
  await t.rejects(patch(policy('broken'), { spec: { priority: 1 } }), { message: /spec\.lock\[0]/ })
})

t.test('a replica that looks after one namespace leaves the others alone', real, async (t) => {
  t.strictSame((await apply(helmRelease('web'))).spec.values, { safe: true })
  t.equal((await apply(helmRelease('web', {}, 'kube-public'))).spec.values, undefined)
})

t.test('a change is held from the moment that it is stored, and follows the status', real, async (t) => {
  const first = [{ names: ['wave-first'] }]
  const spec = (version) => ({
    match: [{ names: ['wave-*'] }],
    enforce: { version },
    rollout: { waves: [{ match: first }] },
  })
  const text = (version) => specText({ spec: spec(version) })
  const record = (rollout) =>
    plane.client.patch(POLICY_KINDS[0], '', 'waves', { status: { rollout } }, { subresource: 'status' })
  async function versions() {
    await policiesArrived()
    const stored = await Promise.all(['wave-first', 'wave-last'].map((name) => apply(helmRelease(name))))
    return stored.map((release) => release.spec.values.version)
  }
  await apply(policy('waves', spec(1)))
  t.same(await versions(), [1, 1])
  t.match(await refusal(policy('waves', spec(2))), 'not recorded yet')
  await record({ completed: text(1) })
  await apply(policy('waves', spec(2)))
  t.same(await versions(), [1, 1])
  await record({ stages: [{ match: first, spec: text(2) }] })
  t.same(await versions(), [2, 1])
  await apply(policy('waves', spec(1)))
  t.same(await versions(), [1, 1])
})
