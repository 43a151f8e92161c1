import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { parse } from 'yaml'
import { EVENT } from '../../src/kube/resources.ts'
import { needsControlPlane } from '../support/control-plane.ts'
import { CRD, objectsIn } from '../support/crds.ts'
import { eventually } from '../support/eventually.ts'
import { core, helmRelease, ours, policy } from '../webhook/fixtures.ts'
import { blocksOfPage, helmChart } from './fixtures.ts'
import { POLICY_REPORT, REPORT, setStage } from './stage.ts'

const only = (name, spec) => policy(name, { match: [{ names: [name] }], ...spec })
const overlay = (name, release, spec) => {
  const { kind, metadata } = release
  return ours(
    'ValuesOverlay',
    name,
    { release: { kind, name: metadata.name }, ...spec },
    { namespace: metadata.namespace },
  )
}
const violating = (name, action, namespace = 'default') =>
  `policy_violating_releases{kind="ValuesPolicy",policy="${name}",action="${action}",namespace="${namespace}"}`
const BYPASS = 'valuesguard.dev/bypass'

t.setTimeout(900_000)
void t.test('the controller', { ...needsControlPlane('helm'), timeout: 900_000 }, async (t) => {
  const stage = await setStage(t, { crds: ['valuesguard', 'flux', 'k3s'] })
  const { plane, apply, patch, remove, stored, statusOf, eventsAbout, reportOn } = stage
  const start = await stage.install('valuesguard', { readSecrets: true })
  let controller = start()
  await controller.says('reviewed everything')
  const until = (what, name, holds, namespace?) =>
    eventually(`${name} ${what}`, async () => {
      const report = await reportOn(name, namespace)
      return holds(report) && (report ?? true)
    })
  const reported = (name, namespace?) => until('has a report', name, Boolean, namespace)
  const cleared = (name) => until('has no report', name, (report) => !report)
  const restart = async (meanwhile = async () => {}, ...flags) => {
    t.equal((await controller.process.stop('SIGTERM')).status, 0)
    await meanwhile()
    controller = start(...flags)
    await controller.says('reviewed everything')
  }
  const options = { timeout: 300_000 }
  const step = (title, run) => t.test(title, options, run)

  await step('a team with one namespace sees why, whichever report API comes and whenever', async (t) => {
    await plane.createNamespace('shop')
    await apply(helmRelease('web', { values: { hostNetwork: true } }, 'shop'))
    await apply(only('web', { lock: ['hostNetwork'], message: 'Ask the platform team.' }))
    await plane.kubectl('create rolebinding team -n shop --clusterrole valuesguard-viewer --user tenant'.split(' '))
    const asTenant = (kind, namespace = 'shop') =>
      plane.kubectl(['get', kind, '--namespace', namespace, '--output', 'yaml'], { as: 'tenant' })
    const shown = (kind) =>
      eventually(`the team sees ${kind}`, async () => parse((await asTenant(kind)).stdout).items[0])
    t.match(await shown('events'), {
      reason: 'PolicyViolation',
      involvedObject: { kind: 'HelmRelease', name: 'web' },
      message: /hostNetwork.*Ask the platform team\. \[policy web\]/,
    })
    t.match((await asTenant('valuespolicies')).stderr, /Forbidden/)
    t.match(await statusOf(policy('web')), { matched: 1, violating: 1, wouldChange: 0, Ready: { status: 'True' } })
    t.equal(await controller.metric('violating_releases'), 1)
    t.equal(await controller.metric(violating('web', 'deny', 'shop')), 1)

    const requests = stage.record()
    await restart()
    t.same(requests.writes(), [], 'with no report to remember it by, the Event is not repeated')

    await plane.installCrds('policyreports')
    const result = { policy: 'web', rule: 'lock', result: 'fail', properties: { path: 'hostNetwork' } }
    t.match(await shown('policyreports'), { summary: { fail: 1 }, results: [result] })
    await plane.installCrds('openreports')
    const { uid } = (await stage.get(helmRelease('web', {}, 'shop'))).metadata
    t.match(await shown('reports'), { metadata: { ownerReferences: [{ name: 'web', uid }] }, results: [result] })
    await eventually('the older report goes', async () => (await stage.list(POLICY_REPORT)).length === 0)
    t.equal((await eventsAbout('web', 'shop')).length, 1)
  })

  // These touch different releases, and each mostly waits.
  t.jobs = 6
  const together = []
  const beside = (title, run) => together.push(t.test(title, { ...options, buffered: true }, run))

  beside('a report clears when its release is fixed, stops matching or goes, and is mended', async (t) => {
    const [fixed, unmatched, gone] = ['fixed', 'unmatched', 'gone'].map((n) => helmRelease(n, { values: { x: 1 } }))
    await Promise.all([fixed, unmatched, gone].map((one) => apply(one)))
    const rule = (names) => policy('clearing', { match: [{ names }], lock: ['x'] })
    await apply(rule(['fixed', 'unmatched', 'gone']))
    const [{ metadata }] = await Promise.all(['fixed', 'unmatched', 'gone'].map((name) => reported(name)))
    await plane.client.patch(REPORT, 'default', metadata.name, { results: [] })
    await until('has its results again', 'fixed', (report) => report.results.length === 1)
    t.equal(await controller.metric(violating('clearing', 'deny')), 3)
    await patch(fixed, { spec: { values: null } })
    await remove(gone)
    await apply(rule(['fixed', 'gone']))
    await Promise.all(['fixed', 'unmatched', 'gone'].map(cleared))
    t.match(await statusOf(policy('clearing'), ({ violating }) => violating === 0), { matched: 1 })
    t.notMatch(await (await controller.get('/metrics')).text(), /policy_violating_releases.*"clearing"/)
  })

  beside('three overlays land in order on one HelmChart, its HelmChartConfig first', async (t) => {
    const chart = helmChart('cni', { valuesContent: '# ours\nwho: chart\n', set: { pinned: 'set' } })
    const config = { ...chart, kind: 'HelmChartConfig', spec: { valuesContent: 'who: config\n' } }
    await apply(chart)
    await apply(config)
    const overlays = [
      overlay('a-last', chart, { order: 30, values: { who: 'last' } }),
      overlay('b-first', chart, { order: 10, values: { who: 'first', second: 'first', first: 1, pinned: 'no' } }),
      overlay('c-second', chart, { order: 20, values: { who: 'second', second: 'second' } }),
    ]
    const requests = stage.record()
    for (const one of overlays) await apply(one)
    const [last, first] = await Promise.all(overlays.map((one) => statusOf(one, ({ inForce }) => inForce)))
    for (const object of [chart, config]) {
      const values = parse((await stage.get(object)).spec.valuesContent)
      t.match(values, { who: 'last', second: 'second', first: 1 })
    }
    t.match(last.Ready, { status: 'True', reason: 'InForce' })
    t.match(first.Ready, { status: 'True', reason: 'Shadowed' })
    t.same(Object.fromEntries(first.shadowed.map(({ path, by }) => [path, by])), {
      pinned: 'HelmChart/cni spec.set',
      second: 'ValuesOverlay/c-second',
      who: 'ValuesOverlay/a-last',
    })
    const order = requests.writes().filter(({ name, resource }) => name === 'cni' && resource.startsWith('helmchart'))
    t.same(
      order.slice(0, 2).map(({ resource }) => resource),
      ['helmchartconfigs', 'helmcharts'],
    )
    await Promise.all(overlays.map(remove))
    await stored(chart, ({ spec }) => spec.valuesContent === chart.spec.valuesContent)
    await stored(config, ({ spec }) => spec.valuesContent === config.spec.valuesContent)
  })

  beside("the manual's overlay waits for its release, and loses a key that a later policy locks", async (t) => {
    const [example] = objectsIn(blocksOfPage('policies.md').find((block) => block.includes('kind: ValuesOverlay')))
    await apply(example)
    t.match(await statusOf(example), { inForce: false, Ready: { status: 'False', reason: 'ReleaseNotFound' } })
    const chart = helmChart('rke2-cilium', {}, 'kube-system')
    await apply(chart)
    await statusOf(example, ({ inForce }) => inForce)
    await apply(only('rke2-cilium', { lock: ['hubble.ui'] }))
    const status = await statusOf(example, ({ rejected, wouldChange }) => rejected && wouldChange === 0)
    t.match(status, { rejected: [{ path: 'hubble.ui.enabled' }], Ready: { reason: 'Rejected' } })
    t.same(parse((await stage.get(chart)).spec.valuesContent), { hubble: { enabled: true } })
  })

  beside('Audit previews a rollout, and policies that tie say so', async (t) => {
    const release = await apply(helmRelease('audit'))
    await apply(only('audit', { action: 'Audit', enforce: { a: 1 } }))
    t.match(await statusOf(policy('audit')), { matched: 1, wouldChange: 1, Ready: { reason: 'Auditing' } })
    t.match((await reported('audit')).results, [{ message: /^Audit: /, properties: { path: 'a' } }])
    t.equal((await stage.get(release)).metadata.generation, 1)
    await apply(only('audit', { enforce: { a: 1 } }))
    await apply(policy('rival', { match: [{ names: ['audit'] }], enforce: { a: 2 } }))
    for (const name of ['audit', 'rival']) {
      t.match((await statusOf(policy(name), ({ Conflict }) => Conflict)).Conflict.message, 'a (audit beats rival)')
    }
    await remove(policy('rival'))
    await statusOf(policy('audit'), ({ Conflict, wouldChange }) => !Conflict && wouldChange === 0)
    await cleared('audit')
  })

  beside('an exception holds until it expires, and says when it has or names no policy', async (t) => {
    const release = await apply(helmRelease('excepted'))
    const exception = (expires?) =>
      ours('ValuesException', 'excepted', { policy: 'excepted', match: [{ names: ['excepted'] }], expires })
    await apply(exception())
    t.match((await statusOf(exception())).Ready, { status: 'False', reason: 'PolicyNotFound' })
    await apply(only('excepted', { enforce: { a: 1 } }))
    await statusOf(exception(), ({ Ready, matched }) => Ready.status === 'True' && matched === 1)
    t.equal((await stage.get(release)).spec.values, undefined)
    await apply(exception(new Date(Date.now() + 3000).toISOString()))
    await stored(release, ({ spec }) => spec.values?.a === 1)
    t.match(await statusOf(exception(), ({ Ready }) => Ready.reason === 'Expired'), { matched: 0 })
    await apply(only('excepted', { enforce: { a: 1 }, sealed: true }))
    await apply(exception())
    t.match(await statusOf(exception(), ({ Ready }) => Ready.reason === 'PolicySealed'), {
      Ready: { status: 'False', message: /is sealed/ },
      matched: 0,
    })
  })

  beside('a label or ConfigMap that a variable or selector reads moves its releases', async (t) => {
    await plane.createNamespace('tenant')
    const release = await apply(helmRelease('vars', {}, 'tenant'))
    await apply(core('ConfigMap', 'cluster', { data: { api: 'one' } }, 'valuesguard'))
    const vars = {
      tenant: { namespaceLabel: 'tenant' },
      api: { configMap: { namespace: 'valuesguard', name: 'cluster', key: 'api' } },
    }
    const match = [{ namespaceSelector: { matchExpressions: [{ key: 'tenant', operator: 'Exists' }] } }]
    await apply(policy('vars', { match, vars, enforce: { host: '{tenant}.{api}' } }))
    t.match(await statusOf(policy('vars')), { matched: 0 })
    await plane.createNamespace('tenant', { tenant: 'red' })
    await stored(release, ({ spec }) => spec.values?.host === 'red.one')
    await plane.createNamespace('tenant', { tenant: 'blue' })
    await stored(release, ({ spec }) => spec.values.host === 'blue.one')
    await apply(core('ConfigMap', 'cluster', { data: { api: 'two' } }, 'valuesguard'))
    t.match(await stored(release, ({ spec }) => spec.values.host === 'blue.two'), { metadata: { generation: 4 } })
  })

  beside('a Secret that changes is reviewed, and its values go nowhere', async (t) => {
    const secret = (text) => core('Secret', 'hidden', { stringData: { 'values.yaml': text } })
    await apply(secret('password: hunter2\nreplicas: 1'))
    const release = await apply(helmRelease('hidden', { valuesFrom: [{ kind: 'Secret', name: 'hidden' }] }))
    await apply(only('hidden', { lock: ['password'], defaults: { replicas: 2 } }))
    const told = [await reported('hidden'), await eventsAbout('hidden'), await statusOf(policy('hidden'))]
    t.match(told[0].results, [{ properties: { path: 'password', source: 'Secret/hidden' } }])
    t.notMatch(JSON.stringify(told) + controller.process.stdout, 'hunter2')
    await apply(secret('other: 1'))
    await stored(release, ({ spec }) => spec.values?.replicas === 2)
    await cleared('hidden')
  })

  beside("a mirror's charts field moves Flux chart sources, there and back", async (t) => {
    await plane.createNamespace('mirrored')
    const url = 'oci://ghcr.io/acme/charts/web'
    const source = await apply({
      apiVersion: 'source.toolkit.fluxcd.io/v1',
      kind: 'OCIRepository',
      metadata: { name: 'web', namespace: 'mirrored' },
      spec: { interval: '1h', url },
    })
    const rules = { match: [{ namespaces: ['mirrored'] }], mirrors: [{ from: 'ghcr.io', to: 'mirror.example.com' }] }
    await apply(ours('RegistryMirror', 'charts', { ...rules, charts: true }))
    await stored(source, ({ spec }) => spec.url === 'oci://mirror.example.com/acme/charts/web')
    await apply(ours('RegistryMirror', 'charts', rules))
    t.equal((await stored(source, ({ spec }) => spec.url === url)).metadata.generation, 3)
  })

  beside('Argo CD and Rancher are picked up when their CRDs arrive', async (t) => {
    t.ok(controller.said('not installed').some(({ resource }) => resource === 'applications.argoproj.io'))
    await plane.installCrds('argo', 'rancher')
    const application = await apply({
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name: 'late', namespace: 'default' },
      spec: {
        project: 'default',
        destination: { name: 'in-cluster', namespace: 'default' },
        source: { repoURL: 'https://charts.example.com', chart: 'web', targetRevision: '1.0.0' },
      },
    })
    const project = await apply({
      apiVersion: 'helm.cattle.io/v1alpha1',
      kind: 'ProjectHelmChart',
      metadata: { name: 'late', namespace: 'default' },
      spec: { helmApiVersion: 'monitoring.cattle.io/v1alpha1', values: {} },
    })
    await apply(only('late', { enforce: { a: 1 } }))
    await apply(overlay('late', application, { values: { b: 2 } }))
    await stored(application, ({ spec }) => spec.source.helm?.valuesObject?.a + spec.source.helm?.valuesObject?.b === 3)
    await stored(project, ({ spec }) => spec.values.a === 1)
    await statusOf(policy('late'), ({ matched, wouldChange }) => matched === 2 && wouldChange === 0)
  })

  beside('suspended, terminating, bypassed and our own releases get no patch until that ends', async (t) => {
    await Promise.all([plane.createNamespace('bypassed', { [BYPASS]: '' }), plane.createNamespace('ending')])
    const suspended = await apply(helmRelease('held', { suspend: true }))
    const bypassed = await apply(helmRelease('held', {}, 'bypassed'))
    await apply(helmRelease('held', {}, 'valuesguard'))
    const ending = await apply(helmRelease('held', {}, 'ending'))
    await patch(ending, { metadata: { finalizers: ['example.com/wait'] } })
    await remove(ending)
    const requests = stage.record()
    await apply(only('held', { defaults: { a: 1 } }))
    const reasons = { default: 'Suspended', bypassed: 'NotGoverned', valuesguard: 'NotGoverned' }
    for (const [namespace, reason] of Object.entries(reasons)) {
      t.match((await reported('held', namespace)).results, [{ result: 'skip', properties: { reason } }])
    }
    const resumed = await patch(suspended, { spec: { suspend: false } })
    t.same(resumed.spec.values, { a: 1 }, 'the resume itself brings it up to date')
    await plane.createNamespace('bypassed')
    await stored(bypassed, ({ spec }) => spec.values?.a === 1)
    await statusOf(policy('held'), ({ wouldChange }) => wouldChange === 1)
    const patched = [...requests.writes('helmreleases'), ...requests.trials()].filter(({ name }) => name === 'held')
    t.same([...new Set(patched.map(({ namespace }) => namespace))], ['bypassed'])
  })

  beside('an update that validation would refuse is reported and not sent', async (t) => {
    const release = await apply(helmRelease('refused'))
    await apply(policy('limit', { match: [{ names: ['refused'] }], validate: [{ schema: { maxProperties: 1 } }] }))
    await patch(release, { spec: { values: { own: 1 } } })
    const requests = stage.record()
    await apply(only('refused', { defaults: { replicas: 5 } }))
    const status = await statusOf(policy('refused'), ({ Stalled }) => Stalled)
    t.match(status, { wouldChange: 1, Stalled: { message: /HelmRelease default\/refused/ } })
    t.match(await eventsAbout('refused').then((all) => all.filter(({ reason }) => reason === 'ReadmissionRefused')), [
      { message: /would be refused.*\[policy limit\]/ },
    ])
    t.same(
      [...requests.writes('helmreleases'), ...requests.trials()].filter(({ name }) => name === 'refused'),
      [],
    )
  })

  await Promise.all(together)
  t.jobs = 1

  await step('a new leader writes nothing, even once the Events have expired', async (t) => {
    for (const { metadata } of await stage.list(EVENT))
      await plane.client.delete(EVENT, metadata.namespace, metadata.name)
    await apply(only('before', {}))
    await statusOf(policy('before'))
    await eventually('the queue is empty', async () => (await controller.metric('queue_depth')) === 0)
    const requests = stage.record()
    await restart()
    await apply(only('after', {}))
    await statusOf(policy('after'))
    t.same(
      requests.writes().filter(({ name }) => name !== 'before' && name !== 'after'),
      [],
    )
  })

  await step('a report whose release went while no controller ran is deleted', async (t) => {
    await restart(() => remove(helmRelease('web', {}, 'shop')), '--report-passes')
    t.equal(await reportOn('web', 'shop'), undefined)
  })

  await step('with --report-passes, a release that meets its policy has a report', async (t) => {
    t.match(await reported('fixed'), {
      summary: { pass: 1, fail: 0 },
      results: [{ policy: 'clearing', result: 'pass' }],
    })
    t.equal(await reportOn('unmatched'), undefined)
  })

  await step('a webhook that stores something else is reported, and not written to in vain', async (t) => {
    const file = join(stage.folder, 'policies.json')
    writeFileSync(file, JSON.stringify(only('unseen', { defaults: { a: 'file' } })))
    await apply(only('unseen', {}))
    await apply(helmRelease('unseen'))
    await controller.process.stop('SIGTERM')
    const requests = stage.record()
    controller = start('--policies', file)
    await controller.says('backing off')
    await cleared('fixed')
    t.match((await reported('unseen')).results, [{ result: 'error', properties: { reason: 'ReadmissionFailed' } }])
    t.match(await eventsAbout('unseen'), [{ reason: 'ReadmissionFailed' }])
    t.match((await statusOf(policy('unseen'), ({ Ready }) => Ready.status === 'False')).Ready.reason, 'ReplacedByFile')
    t.same(requests.writes('helmreleases'), [])
    const times = requests.trials().map(({ at }) => at)
    t.ok(times[3] - times[0] >= 3000, 'the pauses grow')
  })

  await step('a policy that was stored broken while the webhook was down says why', async (t) => {
    await stage.webhook.stop()
    const broken = await apply(policy('broken', { lock: ['a[b'] }))
    t.match((await statusOf(broken)).Ready, { status: 'False', reason: 'Invalid', message: /spec\.lock\[0\]/ })
    t.equal(await controller.metric('broken_policies'), 1)
    await plane.client.delete(CRD, '', 'reports.openreports.io')
    await eventually('reports move to the other API', () => reportOn('unseen', 'default', POLICY_REPORT))
  })
})
