// The optional adapters on one API server, with the chart's own rules and rights: first off, then switched on.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { OPTIONAL_ADAPTERS } from '../../src/adapters/switches.ts'
import { listReleases } from '../../src/inventory/releases.ts'
import { exportCluster } from '../../src/live/export.ts'
import { adapters, NAMESPACE, render } from '../chart/chart.ts'
import { runCli, startCli } from '../support/cli.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { OPTIONAL_CRDS } from '../support/crds.ts'
import { eventually } from '../support/eventually.ts'
import { startWebhook } from '../support/webhook.ts'
import { fleetKinds } from './optional/fleet.ts'
import { k0sChart } from './optional/k0s.ts'
import { rancherCluster } from './optional/rancher-cluster.ts'

const ROWS = [k0sChart, rancherCluster, ...fleetKinds]

const options = needsControlPlane('helm')
const plane = options.skip ? undefined : await ControlPlane.start({ crds: ['valuesguard', ...OPTIONAL_CRDS] })
const running = []
const stopServers = () => Promise.all(running.splice(0).map((server) => server.stop()))
t.teardown(async () => {
  await stopServers()
  await plane?.stop()
})

const setPolicy = (enforce) =>
  plane.apply({
    apiVersion: 'valuesguard.dev/v1alpha1',
    kind: 'ValuesPolicy',
    metadata: { name: 'base' },
    spec: { match: [{ charts: ['web'] }], enforce, lock: ['debug'] },
  })

/** Both servers, as the chart would run them with these values. */
async function install(values, args) {
  await stopServers()
  const objects = await render(values)
  await plane.apply(objects.filter(({ kind }) => /Role|ServiceAccount/.test(kind)))
  const [kubeconfig, ofController] = await Promise.all(
    ['webhook', 'controller'].map((name) => plane.serviceAccountKubeconfig(NAMESPACE, `valuesguard-${name}`)),
  )
  const manifests = objects
    .filter(({ kind }) => kind.endsWith('WebhookConfiguration'))
    .map((one) => JSON.stringify(one))
    .join('\n---\n')
  const webhook = await startWebhook(plane, { kubeconfig, manifests, args: [...args, '--drain-seconds', '0'] })
  const controller = startCli(['controller', '--kubeconfig', ofController, '--rate', '100', ...args])
  running.push(webhook, controller)
  return [webhook.process, controller]
}

function objectOf({ resource, namespace = 'default', spec }, name, values) {
  const type = { apiVersion: `${resource.group}/${resource.versions[0]}`, kind: resource.kind }
  return { ...type, metadata: { namespace, name: `${name}-${resource.plural}` }, spec: spec(values) }
}

const create = (row, name, values) => plane.client.create(row.resource, objectOf(row, name, values))

async function storedValues(row, name) {
  const { metadata } = objectOf(row, name, {})
  return row.valuesIn((await plane.client.get(row.resource, metadata.namespace, metadata.name)).spec)
}

const releases = async () => (await listReleases({ kubeconfig: plane.kubeconfig, allNamespaces: true })).releases

t.test('every optional adapter has a row', async (t) => {
  t.same([...new Set(ROWS.map(({ adapter }) => adapter))].sort(), [...OPTIONAL_ADAPTERS].sort())
})

t.test('by default, their kinds are neither watched, written, refused nor listed', options, async (t) => {
  for (const name of new Set([NAMESPACE, ...ROWS.flatMap(({ namespace }) => namespace ?? [])]))
    await plane.createNamespace(name)
  await setPolicy({ tls: true })
  const servers = await install({}, [])
  for (const row of ROWS) {
    await create(row, 'old', { debug: true })
    t.strictSame(await storedValues(row, 'old'), { debug: true }, row.resource.kind)
  }
  await eventually('the controller has seen all that it watches', async () =>
    (await plane.kubectl(['get', 'valuespolicy', 'base', '-o', 'jsonpath={.status}'])).stdout.includes('Ready'),
  )
  for (const { stdout } of servers) t.notMatch(stdout, new RegExp(ROWS.map(({ resource }) => resource.group).join('|')))
  t.same(await releases(), [])

  const file = join(plane.folder, 'objects.yaml')
  writeFileSync(file, ROWS.map((row) => JSON.stringify(objectOf(row, 'new', { debug: true }))).join('\n---\n'))
  const { status, stdout } = await runCli(['check', '-o', 'json', '--kubeconfig', plane.kubeconfig, file])
  t.equal(status, 0, "check gives the cluster's verdict")
  t.match(
    JSON.parse(stdout).skipped,
    ROWS.map(({ adapter }) => ({ reason: 'otherKind', message: `only with the chart value adapters.${adapter}.` })),
  )
})

t.test('switched on, each kind is mutated, refused, re-admitted and listed', options, async (t) => {
  await install({ adapters }, ['--adapters', OPTIONAL_ADAPTERS.join()])
  for (const row of ROWS) {
    const { kind } = row.resource
    await eventually(`the ${kind} that was there is re-admitted`, async () => (await storedValues(row, 'old')).tls)
    await create(row, 'new', { replicas: 2 })
    t.strictSame(await storedValues(row, 'new'), { replicas: 2, tls: true }, `${kind} is mutated`)
    await t.rejects(create(row, 'bad', { debug: true }), /debug is locked/, `${kind} is refused`)
  }

  await setPolicy({ audit: true })
  for (const row of ROWS) {
    await eventually(`the ${row.resource.kind} follows the policy`, async () => (await storedValues(row, 'new')).audit)
    t.strictSame(await storedValues(row, 'new'), { replicas: 2, audit: true }, `${row.resource.kind} is re-admitted`)
  }

  const { objects } = await exportCluster({ kubeconfig: plane.kubeconfig })
  t.match(JSON.parse(objects[0].data['summary.json']).installations, [{ adapters: OPTIONAL_ADAPTERS }])

  const listed = await releases()
  for (const { adapter, resource } of ROWS) {
    const find = (name) => listed.find(({ owner }) => owner?.name === `${name}-${resource.plural}`)
    t.match(find('new'), { controller: adapter, chart: 'web', verdict: 'admitted' }, `${resource.kind} is listed`)
    t.match(find('old'), { verdict: 'denied' })
  }
})
