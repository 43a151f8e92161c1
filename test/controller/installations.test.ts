import { once } from 'node:events'
import { createServer } from 'node:https'
import t from 'tap'
import { Lease } from '../../src/controller/lease.ts'
import { LEASE, POD } from '../../src/kube/resources.ts'
import { throwawayCertificate } from '../../src/webhook/certificates/issue.ts'
import { logsOf, startCli } from '../support/cli.ts'
import { needsControlPlane } from '../support/control-plane.ts'
import { eventually } from '../support/eventually.ts'
import { recordingLogger } from '../support/log.ts'
import { helmRelease, ours } from '../webhook/fixtures.ts'
import { helmChart } from './fixtures.ts'
import { setStage } from './stage.ts'

const NODE = { group: '', versions: ['v1'], kind: 'Node', plural: 'nodes' }

/** Stands in for the kubelet, to which the API server passes requests for logs. */
async function serveLogs(t, plane) {
  const logs = new Map()
  const server = createServer(await throwawayCertificate(), (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'https://127.0.0.1')
    response.end(logs.get(`${pathname.split('/')[3]}${searchParams.get('previous') ? ' previous' : ''}`) ?? '')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  const status = {
    addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
    daemonEndpoints: { kubeletEndpoint: { Port: server.address().port } },
  }
  const node = await plane.client.create(NODE, { metadata: { name: 'node' }, status })
  if (node.status.daemonEndpoints.kubeletEndpoint.Port !== server.address().port) throw new Error('The port was lost.')
  return logs
}

t.setTimeout(900_000)
void t.test('two installations in one cluster', { ...needsControlPlane('helm'), timeout: 900_000 }, async (t) => {
  const stage = await setStage(t, { crds: ['valuesguard', 'flux', 'k3s', 'rancher', 'openreports'] })
  const { plane, apply, reportOn, statusOf, eventsAbout } = stage
  await Promise.all(['blue', 'project', 'green'].map((name) => plane.createNamespace(name)))
  const install = async (name, watchNamespaces, ...flags) => {
    const controller = { jobLogs: flags.includes('--job-logs') }
    const start = await stage.install(name, { fullnameOverride: name, watchNamespaces, controller })
    return () => start('--watch-namespaces', watchNamespaces.join(), '--policy-selector', `for=${name}`, ...flags)
  }
  const startBlue = await install('blue', ['blue', 'project'], '--job-logs')
  const green = (await install('green', ['green']))()
  let blue = startBlue()
  const options = { timeout: 300_000 }

  await t.test('each has its own Lease, policies and reports', options, async (t) => {
    const policies = ['blue', 'green'].map((name) =>
      ours('ValuesPolicy', name, { match: [{ names: ['web'] }], lock: ['x'] }, { labels: { for: name } }),
    )
    for (const namespace of ['blue', 'green', 'default'])
      await apply(helmRelease('web', { values: { x: 1 } }, namespace))
    for (const one of policies) await apply(one)
    for (const one of policies) {
      const { name } = one.metadata
      t.match(await statusOf(one, ({ matched }) => matched), { matched: 1, violating: 1 })
      const { metadata, results } = await reportOn('web', name)
      t.same([metadata.labels['app.kubernetes.io/instance'], results.map(({ policy }) => policy)], [name, [name]])
      t.ok((await plane.client.get(LEASE, 'valuesguard', name)).spec.holderIdentity)
    }
    t.equal(await reportOn('web', 'default'), undefined)
  })

  await t.test('Secrets that may not be read are said once, and keep nobody unready', options, async (t) => {
    t.same(
      green.said('not allowed').map(({ resource }) => resource),
      ['secrets'],
    )
    t.equal((await green.get('/readyz')).status, 200)
  })

  await t.test('one that sees every namespace leaves the reports of the others alone', options, async (t) => {
    const before = await Promise.all([reportOn('web', 'blue'), reportOn('web', 'green')])
    const flags = ['--name', 'third', '--policy-selector', 'for=third']
    const third = startCli(['controller', '--kubeconfig', plane.kubeconfig, ...flags])
    t.teardown(() => third.stop())
    await third.until('it has reviewed everything', () => logsOf(third).some(({ subjects }) => subjects === 3), 120)
    t.equal((await third.stop('SIGTERM')).status, 0)
    t.same(await Promise.all([reportOn('web', 'blue'), reportOn('web', 'green')]), before)
    t.equal((await plane.client.get(LEASE, 'valuesguard', 'third')).spec.holderIdentity, undefined)
  })

  await t.test('a Lease has one holder, and a place even without our namespace', options, async (t) => {
    const place = { name: 'contested', namespace: 'absent', fallbackNamespace: 'default' }
    const leases = [1, 2, 3].map(() => new Lease({ client: plane.client, log: recordingLogger().log, ...place }))
    const ending = new AbortController()
    t.teardown(() => ending.abort())
    const first = await Promise.race(leases.map((lease) => lease.acquire(ending.signal).then(() => lease)))
    await eventually('all have seen it', () => leases.every(({ reachable }) => reachable))
    t.equal(leases.filter(({ held }) => held).length, 1)
    await first.release()
    const second = await eventually('another holds it', () => leases.find(({ held }) => held))
    t.match((await plane.client.get(LEASE, 'default', 'contested')).spec, { holderIdentity: second.identity })
  })

  await t.test("a failed Helm job's error line reaches the chart and its project, once", options, async (t) => {
    const logs = await serveLogs(t, plane)
    const startJob = (chart) =>
      plane.client.create(POD, {
        metadata: {
          namespace: 'blue',
          name: `helm-install-${chart}-x`,
          labels: { 'helmcharts.helm.cattle.io/chart': chart },
          ownerReferences: [{ apiVersion: 'batch/v1', kind: 'Job', name: `helm-install-${chart}`, uid: chart }],
        },
        spec: { nodeName: 'node', restartPolicy: 'OnFailure', containers: [{ name: 'helm', image: 'klipper-helm' }] },
      })
    const crash = (chart, restartCount, line) => {
      const pod = `helm-install-${chart}-x`
      logs.set(`${pod} previous`, `+ helm repo add --password hunter2\nError: no repositories\n${line}\n+ exit\n`)
      const states = { state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState: { terminated: { exitCode: 1 } } }
      const status = {
        containerStatuses: [{ name: 'helm', image: 'x', imageID: 'x', ready: false, restartCount, ...states }],
      }
      return plane.client.patch(POD, 'blue', pod, { status }, { subresource: 'status' })
    }
    const messages = (count, name, namespace) =>
      eventually(`${name} has ${count} Events`, async () => {
        const events = await eventsAbout(name, namespace)
        return events.length >= count && events.map(({ reason, message }) => `${reason}: ${message}`).sort()
      })

    await apply({
      apiVersion: 'helm.cattle.io/v1alpha1',
      kind: 'ProjectHelmChart',
      metadata: { name: 'monitoring', namespace: 'project' },
      spec: { helmApiVersion: 'monitoring.cattle.io/v1alpha1', values: {} },
    })
    const child = helmChart('child', {}, 'blue')
    child.metadata.annotations = {
      'objectset.rio.cattle.io/owner-gvk': 'helm.cattle.io/v1alpha1, Kind=ProjectHelmChart',
      'objectset.rio.cattle.io/owner-name': 'monitoring',
      'objectset.rio.cattle.io/owner-namespace': 'project',
    }
    await apply(child)
    await apply(helmChart('private', { valuesSecrets: [{ name: 'values', keys: ['a'] }] }, 'blue'))
    await Promise.all(['child', 'private'].map(startJob))
    const requests = stage.record()
    const said = (line) => `HelmJobFailed: The Helm job failed in pod blue/helm-install-child-x. ${line}`
    const [first, second] = ['Error: INSTALLATION FAILED: no room', 'Error: UPGRADE FAILED: still no room']
    await crash('child', 0, first)
    t.same(await messages(1, 'child', 'blue'), [said(first)])
    t.same(await messages(1, 'monitoring', 'project'), [said(first)])
    await crash('child', 1, first)
    await eventually('the log is read again', () => requests.reads().filter((one) => one.subresource === 'log')[1])

    await blue.process.stop('SIGTERM')
    blue = startBlue()
    await eventually(
      'the new leader reads it',
      () => requests.reads().filter((one) => one.subresource === 'log')[2],
      120,
    )
    await crash('child', 2, second)
    t.same(await messages(2, 'monitoring', 'project'), [said(first), said(second)])
    await crash('private', 0, 'Error: INSTALLATION FAILED: bad password "hunter2"')
    t.match(await messages(1, 'private', 'blue'), [/Error: INSTALLATION FAILED: \(the rest may quote a Secret/])
    await eventually('the log has the writes', () => requests.writes('events').length >= 5)
    t.equal(requests.writes('events').length, 5)
    t.notMatch(JSON.stringify(await eventsAbout('private', 'blue')) + blue.process.stdout, 'hunter2')
  })
})
