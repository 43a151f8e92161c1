// Sends one change through `check --base`, and through a real API server behind the chart's webhook configurations.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { stringify } from 'yaml'
import { RELEASE_RESOURCES, SOURCE_RESOURCES } from '../../src/adapters/registry.ts'
import { reviewPaths } from '../../src/check/review-paths.ts'
import { hasStatus } from '../../src/cluster/api-error.ts'
import { recordText } from '../../src/engine/index.ts'
import { KINDS } from '../../src/policy/kinds.ts'
import { render } from '../chart/chart.ts'
import { ControlPlane } from '../support/control-plane.ts'
import { eventually } from '../support/eventually.ts'
import { startWebhook } from '../support/webhook.ts'
import { helmRelease, ours, policy, through } from '../webhook/fixtures.ts'

/** In the order of applying. */
const RESOURCES = [...SOURCE_RESOURCES, ...RELEASE_RESOURCES, ...KINDS]

const isKind = (object) => (resource) => resource.kind === object.kind && object.apiVersion.startsWith(resource.group)
const resourceOf = (object) => RESOURCES.find(isKind(object))
const isRelease = (object) => RELEASE_RESOURCES.some(isKind(object))
const addressOf = (object) => [resourceOf(object), object.metadata.namespace ?? '', object.metadata.name]
const keyOf = (object) => [object.apiVersion, object.kind, object.metadata.namespace, object.metadata.name].join(' ')
const inOrder = (objects) => RESOURCES.flatMap((resource) => objects.filter((one) => resourceOf(one) === resource))

/** What is compared of stored objects, less the one default that the API server adds. */
function storedForm(objects) {
  const formOf = (object) => {
    const { failurePolicy, ...spec } = object.spec ?? {}
    return { spec, failurePolicy: failurePolicy ?? 'reinstall', record: recordText(object) }
  }
  return JSON.parse(JSON.stringify(Object.fromEntries(objects.map((object) => [keyOf(object), formOf(object)]))))
}

async function inFiles(folder, { policies, before, after }) {
  const write = (name, objects) => {
    writeFileSync(join(folder, name), objects.map((object) => `---\n${JSON.stringify(object)}\n`).join(''))
    return [join(folder, name)]
  }
  const { releases, manifests, stored, diagnostics } = await reviewPaths(write('after.yaml', after), {
    policies: policies.length > 0 ? write('policies.yaml', policies) : [],
    base: write('before.yaml', before),
  })
  diagnostics.throwErrors()
  if (!releases.every(({ report }) => report.allowed)) return { allowed: false }
  const objects = manifests.map((manifest) => stored.get(manifest) ?? manifest.object)
  return { allowed: true, stored: storedForm(inOrder(objects)) }
}

export async function startBothWays(t) {
  const plane = await ControlPlane.start()
  t.teardown(() => plane.stop())
  const configurations = (await render({ readSecrets: true })).filter(({ kind }) =>
    kind.endsWith('WebhookConfiguration'),
  )
  const manifests = configurations.map((one) => stringify(one)).join('---\n')
  const server = await startWebhook(plane, { manifests })
  t.teardown(() => server.stop())
  const { client } = plane
  const { apply, refusal: refusalOf } = through(plane)

  const find = (object) =>
    client.get(...addressOf(object)).catch((error) => {
      if (!hasStatus(error, 404)) throw error
    })

  let stamp = 0
  // The probe waits for a refusal, since a case's policies may refuse it too.
  async function policiesArrived() {
    const key = `stamp${++stamp}x`
    await apply(policy('stamp', { match: [{ names: ['stamp'] }], validate: [{ schema: { required: [key] } }] }))
    await eventually('the webhook has the policies', async () =>
      (await refusalOf(helmRelease('stamp'), { dryRun: true }))?.includes(key),
    )
  }

  async function overlaysArrived() {
    const release = { kind: 'HelmRelease', name: 'overlaid' }
    await apply(ours('ValuesOverlay', 'stamp', { release, values: { stamp: ++stamp } }, { namespace: 'default' }))
    await eventually('the webhook has the overlays', async () => {
      // Where a case's policies refuse the probe, it shows nothing.
      const probe = apply(helmRelease('overlaid'), { dryRun: true })
      return probe.then(({ spec }) => spec.values?.stamp === stamp, denial)
    })
  }

  /** As a team that sends its whole manifest. */
  async function put(object, options?) {
    const old = await find(object)
    if (!old) return client.create(resourceOf(object), object, options)
    const metadata = { ...object.metadata, resourceVersion: old.metadata.resourceVersion }
    return client.replace(resourceOf(object), { ...object, metadata }, options)
  }

  /** As the controller: chart sources, then the objects of a release from the highest down. */
  async function readmit(objects) {
    if (objects.some(({ kind }) => kind === 'ValuesOverlay')) await overlaysArrived()
    const sources = objects.filter((object) => object.spec && SOURCE_RESOURCES.some(isKind(object)))
    for (const object of [...sources, ...objects.filter(isRelease).reverse()]) {
      await client.patch(...addressOf(object), {}).catch(denial)
    }
  }

  async function inCluster({ policies, before, after }) {
    const [old, fresh] = [inOrder(before), inOrder(after)]
    const labels = new Map(fresh.map(({ metadata }) => [metadata.namespace, {}]))
    for (const { kind, metadata } of after) if (kind === 'Namespace') labels.set(metadata.name, metadata.labels)
    try {
      for (const [name, set] of labels) await plane.createNamespace(name, set)
      // Under no policy, so that it may hold violations.
      if (old.length > 0) await policiesArrived()
      for (const object of old) await put(object)
      for (const object of policies) await put(object)
      await policiesArrived()
      await readmit(old)
      const changed = fresh.filter((object) => !old.some((one) => isDeepStrictEqual(one, object)))
      // As Flux: every object is dry-run before any is applied.
      for (const options of [{ dryRun: true }, {}]) {
        for (const object of changed) {
          const refusal = await put(object, options).then(() => undefined, denial)
          if (refusal) return { allowed: false, refusal }
        }
      }
      for (const object of old.filter((one) => !fresh.some((kept) => keyOf(kept) === keyOf(one)))) await remove(object)
      if (old.some(({ kind }) => kind === 'ValuesOverlay')) await overlaysArrived()
      await readmit(fresh)
      const stored = await Promise.all(fresh.map((object) => client.get(...addressOf(object))))
      return { allowed: true, stored: storedForm(stored) }
    } finally {
      for (const object of policies.filter(({ spec }) => spec.protect)) {
        await client.patch(...addressOf(object), { spec: { protect: false } })
      }
      const all = [...policies, ...old, ...fresh]
      await Promise.all([...new Map(all.map((object) => [keyOf(object), object])).values()].map(remove))
      if (all.some(({ kind }) => kind === 'ValuesOverlay')) await overlaysArrived()
    }
  }

  async function remove(object) {
    if (await find(object)) await client.delete(...addressOf(object))
  }

  /** `before` is deployed and `after` replaces it. Each answer has `allowed` and, if so, `stored`. */
  return async (change) => {
    const { refusal, ...cluster } = await inCluster(change)
    return { cluster, refusal, files: await inFiles(plane.folder, change) }
  }
}

function denial(error) {
  if (!error.message.includes('denied the request')) throw error
  return error.message
}
