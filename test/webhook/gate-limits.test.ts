// The gate's answers where it cannot judge a record in full.
import t from 'tap'
import { refOf } from '../../src/kube/object.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import { MAX_DEPTH } from '../../src/values/limits.ts'
import { respond } from '../../src/webhook/admission.ts'
import { Deadline } from '../../src/webhook/deadline.ts'
import { Dispatcher } from '../../src/webhook/dispatcher.ts'
import { NAMESPACE_WAITING_BYTES } from '../../src/webhook/heavy/queue.ts'
import { Metrics } from '../../src/webhook/metrics.ts'
import { standalone } from '../../src/webhook/state.ts'
import { recordingLogger } from '../support/log.ts'
import { helmRelease, ours, reviewOf } from './fixtures.ts'
import { pod, record } from './records.ts'

async function answer(
  object,
  {
    action = 'Deny',
    deployed = undefined,
    read = () => ({ state: 'found', object: deployed }),
    size = 0,
    ...request
  } = {},
) {
  const mirror = ours('RegistryMirror', 'site', { action, mirrors: [{ from: '*', to: 'm.example/{registry}' }] })
  const cluster = {
    ...standalone(new PolicySet([parseResource(mirror)])),
    objects: () => ({
      get: (ref) => (ref.kind === 'Secret' ? Promise.resolve(read()) : { state: 'missing' }),
      overlays: () => [],
    }),
    dependents: ({ name }) => (name === 'values' ? [refOf(helmRelease('web'))] : []),
    gate: {
      failsClosed: false,
      installation: { name: 'valuesguard', namespace: 'valuesguard' },
      around: () => ({ owners: [], uninstalled: [], deployed: deployed && refOf(deployed) }),
    },
  }
  const metrics = new Metrics(
    () => 0,
    () => 0,
  )
  const { name, namespace } = object.metadata
  const body = reviewOf(object, { name, namespace, ...request }).padEnd(size)
  const options = { cluster, metrics, log: recordingLogger().log, dispatcher: new Dispatcher(cluster, metrics) }
  return JSON.parse(await respond({ phase: 'validate', body, deadline: new Deadline('30s') }, options)).response
}

t.test('a throttled namespace can still roll back and uninstall', async (t) => {
  const size = NAMESPACE_WAITING_BYTES
  const passed = { allowed: true, warnings: [/could not validate/] }
  t.match(await answer(record(), { size }), { allowed: false, status: { code: 429 } }, 'an install waits')
  t.match(await answer(record({ version: 3, status: 'pending-rollback' }), { size }), passed)
  const uninstalling = record({ status: 'uninstalling' })
  t.match(await answer(uninstalling, { size, operation: 'UPDATE' }), passed)
  const source = { ...uninstalling, type: 'Opaque', metadata: { ...uninstalling.metadata, name: 'values' } }
  t.match(await answer(source, { size, operation: 'UPDATE' }), { status: { code: 429 } }, 'a source of values waits')
})

t.test('a document that cannot be read does not pass a mirror in silence', async (t) => {
  const deep = JSON.parse(`${'['.repeat(MAX_DEPTH)}"hunter2"${']'.repeat(MAX_DEPTH)}`)
  const holding = (image, version = 1) =>
    record({ version, manifest: `# Source: web/pod.yaml\n${pod({ deep }, image)}` })
  const deployed = holding('quay.io/acme/web:1')
  const refused = await answer(deployed)
  t.match(refused, { allowed: false, status: { message: 'Document/web/pod.yaml cannot be read' } })
  t.notMatch(JSON.stringify(refused), 'hunter2')
  t.match(await answer(deployed, { action: 'Warn' }), { allowed: true, warnings: [/cannot be read/] })
  t.ok((await answer(holding('quay.io/acme/web:1', 2), { deployed })).allowed, 'an old finding')
  t.notOk((await answer(holding('quay.io/acme/other:1', 2), { deployed })).allowed)
})

t.test('the deployed revision is read only to excuse a finding', async (t) => {
  const deployed = record({ manifest: pod() })
  const upgrade = (image) => record({ version: 2, manifest: pod({}, image) })
  const read = t.captureFn(() => ({ state: 'found', object: deployed }))
  t.match(await answer(upgrade('m.example/quay.io/acme/web:1'), { deployed, read }), { allowed: true })
  t.equal(read.calls.length, 0)
  t.match(await answer(upgrade(), { deployed, read }), { allowed: true, warnings: [/It was there before/] })
  t.equal(read.calls.length, 1)
  t.match(await answer(upgrade(), { deployed, read: () => ({ state: 'missing' }) }), { allowed: false })
  t.match(await answer(upgrade(), { deployed, read: () => ({ state: 'unreadable', reason: 'no' }) }), {
    allowed: true,
    warnings: [/could not validate.*deployed revision/],
  })
})
