// The warnings at a write to a policy, mirror or exception. story.test.ts has them through an API server.
import t from 'tap'
import { ApiError } from '../../src/cluster/api-error.ts'
import { mutate } from '../../src/engine/index.ts'
import { refOf } from '../../src/kube/object.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicyStore } from '../../src/policy/policy-store.ts'
import { specText } from '../../src/policy/rollout.ts'
import { bundledProfiles } from '../../src/repo/policies.ts'
import { throwawayCertificate } from '../../src/webhook/certificates/issue.ts'
import { LARGE_BODY } from '../../src/webhook/dispatcher.ts'
import { createServer } from '../../src/webhook/server.ts'
import { standalone } from '../../src/webhook/state.ts'
import { PARALLEL_COUNTS } from '../../src/webhook/withdrawals.ts'
import { config, FROM_SECRET, helmChart, MIRROR, secret, world } from '../engine/world.ts'
import { recordingLogger } from '../support/log.ts'
import { helmRelease, ours, policy, reviewOf } from './fixtures.ts'

const certificates = { current: await throwawayCertificate(), ready: true }
const withUid = (object) => ({ ...object, metadata: { ...object.metadata, uid: object.metadata.name } })
const releases = (count, spec = {}) => Array.from({ length: count }, (_, i) => helmRelease(`r${i}`, spec, 'apps'))
const BASE = { protect: true, match: [{ namespaces: ['apps'] }], enforce: { a: 1 } }
const exception = (spec) => ours('ValuesException', 'lab', { policy: 'base', ...spec })
const LIMITS = { match: [{ names: ['r1'] }], reason: 'A trial.' }

/** A webhook whose cluster holds `objects`, each as it was admitted under the `stored` policies and the `files`. */
function start(t, { stored = [policy('base', BASE)], files = [], objects = releases(5), pages, listed, ...more } = {}) {
  const store = new PolicyStore({ files: files.map(parseResource), bundledProfiles })
  for (const object of stored) store.update(refOf(object), withUid(object))
  const context = { ...world({ objects }), policies: store.policies }
  const admitted = objects.map((object) => mutate({ object }, context).object)
  const cluster = {
    ...standalone(store.policies),
    objects: () => world({ objects: admitted }).objects,
    stored: {
      policiesWith: (ref, object) => store.policiesWith(ref, object),
      refs: () => admitted.filter(({ kind }) => kind.startsWith('Helm')).map(refOf),
      labelsOf: () => ({}),
      async *pages(signal) {
        yield admitted.slice(0, listed)
        await pages?.(signal)
      },
    },
    ...more,
  }
  const app = createServer({ log: recordingLogger().log, certificates, cluster })
  t.teardown(() => app.close())
  const send = async (object, { remove = false, timeout = '30s', size = 0 } = {}) => {
    const oldObject = store.get(refOf(object))?.object
    const operation = remove ? 'DELETE' : oldObject ? 'UPDATE' : 'CREATE'
    const request = { name: object.metadata.name, operation, oldObject, ...(remove && { object: null }) }
    const payload = reviewOf(withUid(object), request).padEnd(size)
    const headers = { 'content-type': 'application/json' }
    return (await app.inject({ method: 'POST', url: `/validate?timeout=${timeout}`, payload, headers })).json().response
  }
  const warnings = async (...write) => {
    const response = await send(...write)
    t.equal(response.allowed, true, response.status?.message ?? 'admitted')
    return response.warnings ?? []
  }
  return { send, warnings, store, cluster, admitted }
}

const ALL_FIVE =
  'This takes values of ValuesPolicy/base out of 5 releases: HelmRelease apps/r0, HelmRelease apps/r1, HelmRelease apps/r2 and 2 more.'

t.test('a typo in match, a dropped enforce and an exception for all warn, unless the policy is sealed', async (t) => {
  const edits = [{ match: [{ namespaces: ['aps'] }] }, { enforce: undefined }]
  const open = start(t)
  for (const edit of edits) t.strictSame(await open.warnings(policy('base', { ...BASE, ...edit })), [ALL_FIVE])
  t.match(await open.warnings(exception()), [/covers every release/, ALL_FIVE])

  const spec = { ...BASE, sealed: true }
  const sealed = start(t, { stored: [policy('base', spec)] })
  for (const edit of edits)
    t.match(await sealed.send(policy('base', { ...spec, ...edit })), {
      allowed: false,
      status: { message: /is sealed/ },
    })
  t.strictSame(await sealed.warnings(exception(LIMITS)), [
    'ValuesPolicy base is sealed and takes no exceptions, so this one has no effect.',
  ])
  t.strictSame(await sealed.warnings(policy('base', BASE)), [], 'it can be unsealed')
})

t.test('a sealed policy that does not compile can be unsealed', async (t) => {
  const spec = { match: [{ names: ['{a,b}'] }] }
  await start(t, { stored: [policy('base', { ...spec, sealed: true })] }).warnings(policy('base', spec))
})

t.test('a policy that outranks a baked, protected one is a warning, and never outranks a sealed one', async (t) => {
  const rival = policy('a-owner', { enforce: { a: 2 } })
  const baked = (spec, more) => start(t, { stored: [], files: [policy('base', spec)], ...more })
  const outranks = 'This outranks the protected ValuesPolicy base at a, in every release that both match.'
  t.strictSame(await baked(BASE).warnings(rival), [outranks, ALL_FIVE])
  t.strictSame(await baked(BASE, { objects: [] }).warnings(rival), [outranks])
  t.strictSame(await baked(BASE).warnings(policy('a-owner', { ...rival.spec, match: [{ namespaces: ['lab'] }] })), [])
  t.strictSame(await baked(BASE).warnings(policy('a-owner', { enforce: { a: 1 } })), [])
  t.strictSame(await baked(BASE).warnings(policy('base', { enforce: { b: 1 } })), [], 'the file counts instead')
  for (const spec of [rival.spec, { ...rival.spec, sealed: true, priority: 9 }])
    t.strictSame(await baked({ ...BASE, sealed: true }).warnings(policy('a-owner', spec)), [])
})

t.test('the worker thread ranks a baked seal above a stored one', async (t) => {
  const { cluster } = start(t, {
    files: [policy('z', { sealed: true, enforce: { a: 'baked' } })],
    stored: [policy('a', { sealed: true, priority: 9, enforce: { a: 'stored' } })],
  })
  const app = createServer({ log: recordingLogger().log, certificates, cluster })
  t.teardown(() => app.close())
  const payload = reviewOf(helmRelease('web'), { name: 'web', namespace: 'default' }).padEnd(LARGE_BODY + 1)
  const reply = await app.inject({
    method: 'POST',
    url: '/mutate',
    payload,
    headers: { 'content-type': 'application/json' },
  })
  t.match(atob(reply.json().response.patch), '{"a":"baked"}')
})

t.test('an exception without limits is a warning', async (t) => {
  const { warnings } = start(t, { objects: [] })
  t.match(await warnings(exception()), [/no match .* no paths.* no expires.* no reason$/])
  t.match(await warnings(exception({ match: LIMITS.match })), [/^spec: this exception has no paths/])
  t.match(await warnings(exception({ ...LIMITS, match: [{}] })), [/covers every release/])
  t.strictSame(await warnings(exception(LIMITS)), [])
})

t.test('only what a write takes out is counted', async (t) => {
  const spec = { enforce: { a: 1 }, defaults: { b: 1 } }
  const objects = [...releases(2), helmRelease('own', { values: { b: 2 } }), helmChart(), config()]
  const { warnings } = start(t, { stored: [policy('base', spec)], objects })
  t.strictSame(await warnings(policy('base', { enforce: { a: 2, c: 1 }, defaults: { b: 3 } })), [])
  t.match(await warnings(policy('base', { enforce: spec.enforce })), ['out of 3 releases: HelmChart apps/app, '])
  t.match(await warnings(policy('base', { ...spec, action: 'Audit' })), ['out of 4 releases'])
  t.match(await warnings(policy('base', spec), { remove: true }), ['out of 4 releases'])
  t.match(await warnings(exception({ ...LIMITS, paths: ['a'] })), ['out of 1 release: HelmRelease apps/r1.'])
  t.strictSame(await warnings(exception({ ...LIMITS, paths: ['other'] })), [])
})

t.test("a mirror's images are counted, and no value is shown", async (t) => {
  const mirror = ours('RegistryMirror', 'm', MIRROR)
  const values = { image: 'ghcr.io/a/b:1' }
  const objects = [...releases(2, { values, valuesFrom: FROM_SECRET }), secret('password: hunter2')]
  const { warnings } = start(t, { stored: [mirror], objects })
  t.strictSame(await warnings(mirror, { remove: true }), [
    'This takes values of RegistryMirror/m out of 2 releases: HelmRelease apps/r0, HelmRelease apps/r1.',
  ])
  t.strictSame(await warnings(ours('RegistryMirror', 'm', { mirrors: [{ from: '*', to: 'n.example.com' }] })), [])
  const unmirrored = start(t, { stored: [policy('base', { enforce: values })] })
  t.strictSame(await unmirrored.warnings(mirror), [], 'an image that moves is not taken out')
})

t.test('under a rollout, it counts what the change takes out in the end', async (t) => {
  const spec = { enforce: { a: 1 }, rollout: { waves: [{ match: [{ names: ['r0'] }] }] } }
  const status = { rollout: { completed: specText(policy('base', spec)) } }
  const dropped = { ...policy('base', { ...spec, enforce: { b: 1 } }), status }
  t.match(await start(t, { stored: [{ ...policy('base', spec), status }] }).warnings(dropped), [
    /^Once its rollout has reached all releases, this takes values of ValuesPolicy\/base out of 5 releases/,
  ])
  const { warnings } = start(t, { stored: [dropped] })
  t.strictSame(
    await warnings({ ...dropped, spec: { ...dropped.spec, rollout: { ...spec.rollout, paused: true } } }),
    [],
  )
  t.ok((await warnings(policy('base', { enforce: { b: 1 } }))).includes(ALL_FIVE), 'taking the rollout off')
})

t.test('a revert is said to take values out at once', async (t) => {
  const rollout = { waves: [{ match: [{}] }] }
  const [old, changed] = [{ a: 1 }, { a: 1, b: 1 }].map((enforce) => policy('base', { enforce, rollout }))
  const status = { rollout: { completed: specText(old), stages: [{ match: [{}], spec: specText(changed) }] } }
  t.strictSame(await start(t, { stored: [{ ...changed, status }] }).warnings({ ...old, status }), [ALL_FIVE])
})

t.test('the releases that a write selects are counted, though the list never gets to them', async (t) => {
  const pages = () => Promise.reject(new ApiError(504, 'timeout'))
  const objects = [...releases(5), helmRelease('late', {}, 'lab')]
  const { warnings } = start(t, { stored: [policy('base', { enforce: { a: 1 } })], objects, listed: 2, pages })
  const lab = [{ namespaces: ['lab'] }]
  for (const write of [exception({ ...LIMITS, match: lab }), policy('base', { enforce: { a: 1 }, exclude: lab })])
    t.match(await warnings(write), ['at least 1 release: HelmRelease lab/late.', 'could not count all'])
})

t.test('a count that cannot be finished says so, and the write is admitted', async (t) => {
  const typo = policy('base', { ...BASE, match: [{ names: ['none'] }] })
  const fails = () => Promise.reject(new ApiError(403, 'forbidden'))
  t.match(await start(t, { pages: fails }).warnings(typo), ['at least 5 releases', /not count all .* not read them\.$/])
  t.match(await start(t, { ready: false }).warnings(typo), [/not count all .* not loaded/])
  t.match(await start(t).warnings(typo, { size: LARGE_BODY + 1 }), [/not count all .* the object is too large/])
  const wide = Object.fromEntries(Array.from({ length: 5000 }, (_, i) => [`k${i}`, 1]))
  const objects = [...releases(1), helmRelease('wide', { values: wide }, 'apps')]
  t.match(await start(t, { objects }).warnings(typo), ['at least 1 release', /some are too large/])
  t.match(await start(t, { objects }).warnings(exception({ ...LIMITS, match: [{ names: ['r0'] }] })), {
    0: 'out of 1 release',
    length: 1,
  })

  const { warnings } = start(t, { pages: () => new Promise(() => undefined) })
  const writes = Array.from({ length: PARALLEL_COUNTS + 1 }, () => warnings(typo, { timeout: '2s' }))
  // A deadline's timer does not keep a process alive.
  const alive = setInterval(() => undefined, 1000)
  const reasons = (await Promise.all(writes)).map((all) => all.at(-1).replace(/.*: /, ''))
  clearInterval(alive)
  t.strictSame(reasons.toSorted(), [
    'it is counting for other writes.',
    ...Array(PARALLEL_COUNTS).fill('time ran out.'),
  ])
})
