// Provokes the messages that docs/troubleshooting.md quotes. Those of an API server or a busy webhook have their own tests.
import { readdirSync, readFileSync } from 'node:fs'
import t from 'tap'
import { openRecord } from '../src/charts/release-record.ts'
import { refusalMessage, validate, validateRecord } from '../src/engine/index.ts'
import { packagePath } from '../src/io/package-root.ts'
import { parseResource } from '../src/policy/parse.ts'
import { PolicySet } from '../src/policy/policy-set.ts'
import { throwawayCertificate } from '../src/webhook/certificates/issue.ts'
import { createServer } from '../src/webhook/server.ts'
import { standalone } from '../src/webhook/state.ts'
import { helmRelease, policy as policyText, tree } from './cli/tree.ts'
import { admit, flux, FROM_CONFIG_MAP, FROM_SECRET, helmChart, MIRROR, overlay, secret, world } from './engine/world.ts'
import { recordingLogger } from './support/log.ts'
import { MESSAGES, PAGE, quoted } from './support/troubleshooting.ts'
import { policy, reviewOf } from './webhook/fixtures.ts'
import { pod, record } from './webhook/records.ts'

const sourcesIn = (folder) =>
  readdirSync(packagePath(folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => readFileSync(packagePath(folder, name), 'utf8'))
    .join('\n')

t.test('a test provokes each quoted message', async (t) => {
  const held = [...sourcesIn('test').matchAll(/\bquoted\('([^']+)'\)/g)].map(([, words]) => words)
  t.ok(MESSAGES.length > 0)
  t.same(
    MESSAGES.filter((message) => !held.some((words) => message.includes(words))),
    [],
  )
})

t.test('the code has each reason and condition that the tables name', async (t) => {
  const code = sourcesIn('src')
  const named = PAGE.match(/^\|.*?\|/gm).flatMap((cell) => cell.match(/(?<=`)[A-Z]\w+(?=`)/g) ?? [])
  t.ok(named.length > 0)
  t.same(
    named.filter((name) => !code.includes(`'${name}'`)),
    [],
  )
})

t.test('findings', async (t) => {
  const said = (object, setting, stored?) =>
    admit(object, world(setting), stored)
      .findings.map(({ message }) => message)
      .join('\n')
  const release = flux({ values: { a: 1 } })
  const locked = { policy: { lock: ['a'] } }
  const refusal = refusalMessage(validate({ object: release }, world(locked)))
  t.match(refusal, quoted('breaks policy'))
  t.match(refusal, quoted('For help'))
  t.match(said(flux({ values: { a: 1, b: 1 } }), locked, release), quoted('there before'))
  t.match(said(release, { policy: { enforce: { a: 2 }, onConflict: 'Override' } }), quoted('by the enforced'))
  t.match(said(release, { objects: [overlay('o', { a: 2 })] }), quoted('by ValuesOverlay'))
  t.match(said(release, { broken: true }), quoted('does not compile'))
  t.match(said(release, { mirror: MIRROR }), quoted('has no profile'))
  const hidden = { mirror: MIRROR, objects: [secret('image: quay.io/acme/web:1')] }
  t.match(said(flux({ valuesFrom: FROM_SECRET }), hidden), quoted('depends on a Secret'))

  const { stored } = admit(flux(), world({ policy: { enforce: { a: 1 } } }))
  const byAnotherReplica = validate({ object: stored }, world({ policy: { enforce: { a: 2 } } }))
  t.match(refusalMessage(byAnotherReplica), quoted('Retry the write'))
})

t.test("the gate's refusals", async (t) => {
  const manifest = pod({ containers: [{ name: 'web', image: 'quay.io/acme/web:1' }] })
  const context = world({ mirror: { ...MIRROR, action: 'Deny', learn: true } })
  const said = (owners) => refusalMessage(validateRecord({ record: openRecord(record({ manifest })), owners }, context))
  t.match(said([]), quoted('Give Helm'))
  t.match(said([helmChart({}, { name: 'web', namespace: 'default' })]), quoted('being learnt'))
})

t.test("the webhook's own refusals", async (t) => {
  const certificates = { current: await throwawayCertificate(), ready: true }
  const policies = new PolicySet([parseResource(policy('base', { lock: ['a'] }))])
  const said = async (object, request = {}, state = {}) => {
    const app = createServer({
      log: recordingLogger().log,
      certificates,
      cluster: { ...standalone(policies), ...state },
    })
    t.teardown(() => app.close())
    const payload = reviewOf(object, { name: object.metadata.name, ...request })
    const headers = { 'content-type': 'application/json' }
    return (await app.inject({ method: 'POST', url: '/validate', payload, headers })).json().response.status?.message
  }
  const deleting = (spec) => {
    const oldObject = policy('p', spec)
    return said(oldObject, { operation: 'DELETE', object: null, oldObject })
  }
  t.match(await said(policy('p', { lok: [] })), quoted('is not valid'))
  t.match(await deleting({ protect: true }), quoted('is protected'))
  t.match(await deleting({ sealed: true }), quoted('is sealed'))
  const paced = policy('p', { lock: ['b'], rollout: { waves: [{ match: [{ namespaces: ['dev'] }] }] } })
  t.match(await said(paced, { operation: 'UPDATE', oldObject: policy('p', { lock: ['a'] }) }), quoted('spec.rollout'))

  const release = flux({ valuesFrom: FROM_CONFIG_MAP })
  t.match(await said(release, {}, { ready: false }), quoted('are not loaded'))
  const objects = () => ({ ...world().objects, get: () => Promise.reject(new TypeError('broken')) })
  t.match(await said(release, {}, { objects }), quoted('internal error'))
})

t.test("the command line's summary", async (t) => {
  const { run } = tree(t, { 'p.yaml': policyText('immutable: [a]'), 'web.yaml': helmRelease('web') })
  t.match((await run('check -p p.yaml web.yaml')).stdout, quoted('denied;'))
  t.match((await run('check .')).stdout, quoted('no policy or mirror'))
})
