import { readFileSync } from 'node:fs'
import t from 'tap'
import { packagePath } from '../../src/package-root.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import { refOf } from '../../src/releases/object.ts'
import { LARGE_BODY } from '../../src/webhook/admission.ts'
import { Budget, BUDGET_MS, FREE_MS, WINDOW_MS } from '../../src/webhook/budget.ts'
import { throwawayCertificate } from '../../src/webhook/certificates/issue.ts'
import { createServer } from '../../src/webhook/server.ts'
import { standalone } from '../../src/webhook/surroundings.ts'
import { recordingLogger } from '../support/log.ts'
import { core, helmRelease, ours, policy, reviewOf } from './fixtures.ts'

const certificates = { current: await throwawayCertificate(), ready: true }
const POLICIES = new PolicySet(
  [
    policy('base', { lock: ['host'] }),
    ours('RegistryMirror', 'mirror', { mirrors: [{ from: '*', to: 'mirror.test' }], pods: { namespaceSelector: {} } }),
  ].map((object) => parseResource(object)),
)

/** A budget on clocks that only the test moves. */
function simulated() {
  const time = { now: 0, cpu: 0 }
  const budget = new Budget({ now: () => time.now, cpu: () => time.cpu })
  const pass = (ms, cpuMs = ms) => Object.assign(time, { now: time.now + ms, cpu: time.cpu + cpuMs })
  const spend = (namespace, ms, cpuMs = ms) => {
    const charge = budget.start()
    pass(ms, cpuMs)
    charge(namespace)
  }
  return { budget, pass, spend }
}

/** A webhook for which a release named `costly` takes a whole budget to review. */
function start(world = {}) {
  const clock = simulated()
  const overlays = (_kind, _namespace, name) => {
    if (name === 'costly') clock.pass(BUDGET_MS + FREE_MS)
    return []
  }
  const objects = () => ({ get: () => ({ state: 'missing' }), overlays })
  const { log } = recordingLogger()
  const app = createServer({
    log,
    certificates,
    budget: clock.budget,
    world: { ...standalone(POLICIES), objects, ...world },
  })
  const post = async (url, payload) =>
    (await app.inject({ method: 'POST', url, payload, headers: { 'content-type': 'application/json' } })).json()
      .response
  return { ...clock, app, post, review: (url, object, request) => post(url, reviewOf(object, request)) }
}

t.test('any amount of ordinary work is free, and so is time in which the process did not run', async (t) => {
  const { budget, spend } = simulated()
  const refusals = Array.from({ length: 20_000 }, (_, i) => {
    if (i % 2 === 0) spend('rollout', FREE_MS)
    else spend('rollout', 5000, 1)
    return budget.excess('rollout')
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
        if (budget.excess('noisy')) {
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

t.test('past its budget a namespace is told when to retry, and others are still judged', async (t) => {
  const { app, review, pass } = start()
  t.ok((await review('/mutate', helmRelease('costly'))).allowed)
  const { allowed, status } = await review('/validate', helmRelease('web'))
  t.has({ allowed, ...status }, { allowed: false, code: 429, reason: 'TooManyRequests' })
  t.match(status.message, /namespace default .* retry the write in \d+ s/)
  t.equal((await review('/mutate', helmRelease('web'))).status.code, 429)
  t.ok((await review('/validate', helmRelease('web', {}, 'quiet'))).allowed)
  t.equal((await review('/validate', helmRelease('web', { values: { host: 'a' } }, 'quiet'))).status.code, 403)
  t.match((await app.inject('/metrics')).body, 'phase="validate",kind="HelmRelease",outcome="throttled"} 1')

  pass((status.details.retryAfterSeconds - 1) * 1000)
  t.notOk((await review('/validate', helmRelease('web'))).allowed)
  pass(1000)
  t.ok((await review('/validate', helmRelease('web'))).allowed)
})

t.test('past its budget a namespace can still remove finalizers, start Pods and write unused ConfigMaps', async (t) => {
  const release = helmRelease('web')
  const { review, spend } = start({ dependents: ({ name }) => (name === 'used' ? [refOf(release)] : []) })
  spend('default', 2 * BUDGET_MS)
  const oldObject = { ...release, metadata: { ...release.metadata, finalizers: ['a'] } }
  for (const url of ['/mutate', '/validate'])
    t.ok((await review(url, release, { operation: 'UPDATE', oldObject })).allowed)
  t.ok((await review('/mutate', core('Pod', 'web', { spec: { containers: [{ name: 'a', image: 'nginx' }] } }))).patch)
  const data = { a: 'a'.repeat(LARGE_BODY) }
  t.ok((await review('/validate', core('ConfigMap', 'unused', { data }))).allowed)
  t.equal((await review('/validate', core('ConfigMap', 'used', { data }))).status.code, 429)
})

t.test('past its budget a large body is refused without being parsed', async (t) => {
  const { post, spend } = start()
  const kind = { group: 'helm.toolkit.fluxcd.io', kind: 'HelmRelease' }
  const request = {
    uid: 'u1',
    kind,
    name: 'web',
    namespace: 'default',
    operation: 'UPDATE',
    object: 'a'.repeat(LARGE_BODY),
  }
  const truncated = JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request }).slice(0, -5)
  t.equal(await post('/validate', truncated), undefined)
  spend('default', 2 * BUDGET_MS)
  t.has(await post('/validate', truncated), { uid: 'u1', allowed: false, status: { code: 429 } })
})

t.test('a source whose releases use up the budget is admitted with a warning, so that it can be edited', async (t) => {
  const release = helmRelease('web', { valuesFrom: [{ kind: 'ConfigMap', name: 'used' }] })
  const get = () => {
    spend('default', 2 * BUDGET_MS)
    return { state: 'found', object: release }
  }
  const { review, spend } = start({ dependents: () => [refOf(release)], objects: () => ({ get, overlays: () => [] }) })
  const { allowed, warnings } = await review(
    '/validate',
    core('ConfigMap', 'used', { data: { 'values.yaml': 'a: 1' } }),
  )
  t.ok(allowed)
  t.match(warnings, [/could not validate this ConfigMap/])
})

t.test('the manual states the budget', async (t) => {
  const page = readFileSync(packagePath('docs', 'webhook.md'), 'utf8').replace(/\s+/g, ' ')
  t.match(page, `${BUDGET_MS / 1000} s of CPU time in ${WINDOW_MS / 1000} s`)
  t.match(page, `first ${FREE_MS} ms`)
  t.match(page, `over ${LARGE_BODY / 2 ** 20} MiB is refused unread`)
})
