import { readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import t from 'tap'
import { adapterOf, releasesOf } from '../../src/adapters/registry.ts'
import { inspect, validateOverlay } from '../../src/engine/index.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { objectsIn } from '../support/crds.ts'
import { admit, findingsIn, fleet, FLEET_CHART as CHART, MIRROR, overlay, summary, world } from './world.ts'

const [helmOp, bundle] = [fleet('HelmOp'), fleet('Bundle')]
const under = (policy, request, more = {}) => admit(request, world({ policy, ...more }))
const valuesByPart = (stored) => inspect(stored, world()).map((release) => release.values())
const identities = (one, objects = []) => releasesOf(one, world({ objects }).objects).map(({ identity }) => identity)
const EVERY = { clusterSelector: {} }
const TLS = { enforce: { tls: true } }

t.test('targets that override nothing share the values of the spec', async (t) => {
  for (const make of [helmOp, bundle]) {
    const targets = [EVERY, { clusterGroup: 'edge' }]
    const { stored, allowed } = under(TLS, make({ helm: { values: { a: 1 } }, targets }))
    t.same([allowed, stored.spec.helm.values, stored.spec.targets], [true, { a: 1, tls: true }, targets])
  }
})

t.test('each target is selected by what it overrides, and gets only its own values', async (t) => {
  const request = helmOp({
    defaultNamespace: 'shop',
    targets: [
      { name: 'prod', clusterName: 'prod' },
      { name: 'other', ...EVERY, namespace: 'cache', helm: { chart: 'redis', version: '2.0.0' } },
      { name: 'off', ...EVERY, doNotDeploy: true, helm: { values: { tls: false } } },
    ],
  })
  const selected = (selector) => valuesByPart(under({ match: [selector], ...TLS }, request).stored)
  for (const selector of [{ clusters: ['prod'] }, { charts: ['web'] }, { targetNamespaces: ['shop'] }])
    t.same(selected(selector), [{ tls: true }, {}])
  for (const selector of [{ charts: ['redis'] }, { chartVersion: '2.x' }, { targetNamespaces: ['cache'] }])
    t.same(selected(selector), [{}, { tls: true }])
  t.same(under({ allowCharts: [{ name: 'web' }] }, request).denied, ['allowCharts'])
  const { stored } = under(TLS, request)
  t.same(admit(stored, world(), stored).stored, request, 'undone')
})

t.test('the Cilium base refuses a HelmOp that undoes it', async (t) => {
  const [{ spec }] = objectsIn(
    readFileSync(packagePath('policies', 'library', 'cilium-without-kube-proxy.yaml'), 'utf8'),
  )
  const cilium = (helm, targets = [EVERY]) =>
    under(spec, helmOp({ helm: { chart: 'cilium', version: '1.18.0', ...helm }, targets }))
  const off = { values: { kubeProxyReplacement: false } }
  t.match(cilium({}), { allowed: true, stored: { spec: { helm: { values: { kubeProxyReplacement: true } } } } })
  t.same(cilium(off).denied, ['enforce kubeProxyReplacement'])
  t.same(cilium({}, [{ clusterName: 'edge', helm: off }, EVERY]).denied, ['enforce kubeProxyReplacement'])
  t.notOk(cilium({ templateValues: { kubeProxyReplacement: 'false' } }).allowed)
  t.same(cilium({ valuesFrom: [{ configMapKeyRef: { name: 'mine' } }] }).denied, ['channel'])
})

t.test('AllMatches judges the customizations that can meet on one cluster', async (t) => {
  const policy = { validate: [{ rule: '!(has(self.a) && has(self.b))' }] }
  const custom = (labels, values) => ({ clusterSelector: { matchLabels: labels }, helm: { values } })
  const request = (targetCustomizationMode, labels) =>
    bundle({
      targetCustomizationMode,
      targets: [custom({ env: 'dev' }, { a: 1 }), custom(labels, { b: 1 }), EVERY],
      targetRestrictions: [EVERY],
    })
  t.ok(under(policy, request('FirstMatch', { zone: 'a' })).allowed)
  t.notOk(under(policy, request('AllMatches', { zone: 'a' })).allowed)
  t.ok(under(policy, request('AllMatches', { env: 'prod' })).allowed)

  const { stored, allowed } = under({ ...TLS, defaults: { a: 0 } }, request('AllMatches', { zone: 'a' }))
  t.ok(allowed)
  t.same(valuesByPart(stored), [
    { tls: true, a: 0 },
    { tls: true, a: 1 },
    { tls: true, a: 0, b: 1 },
    { tls: true, a: 1, b: 1 },
  ])
})

t.test('a customization is judged for each cluster that the targets name', async (t) => {
  const named = [{ clusterName: 'dev' }, { clusterName: 'prod' }]
  const request = bundle({
    targets: [{ ...EVERY, helm: { values: { debug: true } } }, ...named],
    targetRestrictions: named,
  })
  t.same(under({ exclude: [{ clusters: ['dev'] }], lock: ['debug'] }, request).denied, ['lock debug'])
})

t.test('an old violation in one target excuses none in another', async (t) => {
  const target = (name, values, group = name) => ({ name, clusterGroup: group, ...(values && { helm: { values } }) })
  const allowed = (policy, before, after, values = {}) => {
    const [old, request] = [before, after].map((targets) => helmOp({ helm: { values }, targets }))
    return admit(request, world({ policy }), old).allowed
  }
  const [LOCK, DEBUG] = [{ lock: ['debug'] }, { debug: true }]
  const [dev, prod] = [target('dev', DEBUG), target('prod')]
  t.notOk(allowed(LOCK, [dev, prod], [dev, target('prod', DEBUG)]), 'copied')
  t.notOk(allowed(LOCK, [dev, prod], [target('dev'), target('prod', DEBUG)]), 'moved')
  t.notOk(allowed(LOCK, [dev], [dev, target('prod', DEBUG)]), 'in a new target')
  t.ok(allowed(LOCK, [dev, prod], [target('prod', { a: 1 }), target('renamed', DEBUG, 'dev')]))
  t.ok(allowed(LOCK, [dev, prod], [target('dev', DEBUG, 'lab'), prod]), 'pointed elsewhere')
  t.ok(allowed(LOCK, [prod], [prod, target('lab', { a: 1 })], DEBUG), 'inherited')

  const QUIET = { validate: [{ path: 'debug', schema: { enum: [false] } }] }
  const mixed = [target('dev'), target('prod', { debug: false })]
  t.notOk(allowed(QUIET, mixed, [target('dev'), prod], DEBUG), 'no longer overridden')
  t.ok(allowed(QUIET, mixed, [target('dev')], DEBUG))
})

t.test('too many targets, or combinations of them, are refused', async (t) => {
  const targets = (count) => Array.from({ length: count }, (_, i) => ({ clusterGroup: `g${i}`, namespace: `n${i}` }))
  t.ok(under(TLS, helmOp({ targets: targets(100) })).allowed)
  const combined = { targets: targets(40), targetRestrictions: [EVERY], targetCustomizationMode: 'AllMatches' }
  const multiplied = { targets: targets(100), helm: { values: { list: Array(5000).fill(1) } } }
  for (const spec of [{ targets: targets(101) }, combined, multiplied])
    t.match(under({ lock: ['a'] }, bundle(spec)).findings, [{ severity: 'deny', message: /more than 100 targets/ }])
})

t.test('a template is a channel where it could defeat a rule', async (t) => {
  const LOCK = { lock: ['hostNetwork'] }
  const allowed = (policy, helm) => under(policy, helmOp({ helm })).allowed
  for (const name of [
    '${ .ClusterName }.example.com',
    'a ${ get .ClusterLabels "a/b" }',
    'global.fleet.clusterLabels.x',
  ]) {
    t.ok(allowed(LOCK, { values: { name } }), name)
    t.notOk(allowed({ validate: [{ path: 'name', schema: { type: 'string' } }] }, { values: { name } }), name)
  }
  const open = ['${ .ClusterValues.x }', '${ .ClusterAnnotations.x }', '${ if false }', '${ .ClusterLabels.x }{a}']
  for (const values of [...open.map((name) => ({ name })), { '${ .ClusterLabels.x }': true }]) {
    t.same(under(LOCK, helmOp({ helm: { values } })).denied, ['channel'])
    t.ok(allowed({ ...LOCK, allowChannels: ['templates'] }, { values }))
    t.ok(allowed(LOCK, { values, disablePreProcess: true }))
  }
  const templateValues = { sub: '${ .ClusterValues.x | toJson }' }
  for (const policy of [LOCK, TLS, { allowOnly: ['sub'] }]) t.ok(allowed(policy, { templateValues }))
  for (const policy of [
    { lock: ['**.hostNetwork'] },
    { enforce: { sub: { a: 1 } } },
    { enforce: { global: { a: 1 } } },
    { allowOnly: ['sub.a'] },
    { secretOnly: ['**.password'] },
    { each: [{ path: '*', enforce: { a: 1 } }] },
  ])
    t.notOk(allowed(policy, { templateValues }), JSON.stringify(policy))
})

t.test('what we write never becomes a template', async (t) => {
  const policy = {
    enforce: { script: 'echo ${HOME:-/}' },
    defaults: { label: 'global.fleet.clusterLabels.x' },
    ensure: [{ path: 'args', items: ['${1:-a}'] }],
  }
  const { stored, denied } = under(policy, helmOp())
  t.same(denied, [])
  t.same(stored.spec.helm.values, {
    script: 'echo ${`${`}HOME:-/}',
    label: '${`global`}.fleet.clusterLabels.x',
    args: ['${`${`}1:-a}'],
  })
  t.same(admit(stored, world({ policy }), stored).stored, stored)
  t.same(admit(stored, world(), stored).stored, helmOp())
  const plain = under({ enforce: policy.enforce }, helmOp({ helm: { disablePreProcess: true } }))
  t.same(plain.stored.spec.helm.values, policy.enforce)
  t.same([under({ enforce: policy.enforce }, helmOp()).warned, plain.warned], [['escapedValue'], []])
})

t.test('downstream values, kustomize and overlays are channels', async (t) => {
  const valuesFrom = [{ secretKeyRef: { name: 's' } }]
  const cases = [
    ['unreadableSources', { helm: { valuesFrom } }],
    ['unreadableSources', { targets: [{ ...EVERY, helm: { valuesFrom } }] }],
    ['postRenderers', { targets: [{ ...EVERY, kustomize: { dir: 'x' } }] }],
    ['postRenderers', { resources: [{ name: 'kustomization.yaml', content: '{}' }] }],
    ['manifests', { yaml: { overlays: ['x'] } }],
  ]
  for (const [channel, spec] of cases) {
    t.same(under(TLS, bundle(spec)).denied, ['channel'])
    t.ok(under({ ...TLS, allowChannels: [channel] }, bundle(spec)).allowed)
  }
  const { stored, findings } = under({ defaults: { a: 1 } }, helmOp({ helm: { valuesFrom } }), { mirror: MIRROR })
  t.same(stored.spec.helm.values, { a: 1 }, 'a default cannot hide them')
  t.ok(findings.some(({ message }) => /valuesFrom\[0\] cannot be read, so an image/.test(message)))
})

t.test('a Bundle that claims to be generated is judged and never written', async (t) => {
  for (const label of ['fleet.cattle.io/repo-name', 'fleet.cattle.io/fleet-helm-name']) {
    const request = bundle({ helm: { values: { debug: true } }, helmOpOptions: {} }, { labels: { [label]: 'app' } })
    const policy = { ...TLS, lock: ['debug'], object: { defaults: { keepResources: true } } }
    const { stored, denied } = under(policy, request, { objects: [helmOp()] })
    t.same([stored, denied], [request, ['enforce tls', 'lock debug']])
  }
  const policy = { object: { defaults: { keepResources: true } } }
  const takenOver = bundle({}, { labels: { 'fleet.cattle.io/repo-name': 'app' } })
  t.same(admit(takenOver, world({ policy }), under(policy, bundle()).stored).stored, takenOver)
  const hashed = bundle({ valuesHash: 'abc' })
  t.match(under(TLS, hashed), { stored: hashed, allowed: false })
  t.same(under(TLS, hashed).denied, ['channel'])
  const tolerant = { ...TLS, lock: ['debug'], allowChannels: ['valueFiles'] }
  t.match(under(tolerant, hashed), { allowed: true, warned: ['bundleValues'] })
  t.same(under(tolerant, bundle({ valuesHash: 'abc', helm: { values: { debug: true } } })).denied, ['lock debug'])
})

t.test("a HelmOp's own Bundle is no second release", async (t) => {
  const values = { a: false }
  const parent = helmOp({ helm: { version: '1.x' }, helmSecretName: 's', targets: [{ ...EVERY, helm: { values } }] })
  const child = (version, more = {}) =>
    bundle(
      {
        helm: { version },
        helmOpOptions: { helmOpSecretName: 's' },
        targets: [{ name: 'target000', ...EVERY, helm: { ...CHART, version: '1.x', values, ...more } }],
      },
      { labels: { 'fleet.cattle.io/fleet-helm-name': 'app' } },
    )
  const releases = (one) => identities(one, [parent]).length
  t.same([child('1.4.0'), child('2.0.0'), child('1.4.0', { values: {} })].map(releases), [0, 1, 1])
})

t.test("a Bundle's files decide whether it is a chart, and which", async (t) => {
  const withFiles = (resources, helm) => ({ ...bundle(), spec: { resources, ...(helm && { helm }) } })
  const content = gzipSync('name: cilium\nversion: 1.18.0\n').toString('base64')
  t.same(identities(withFiles([{ name: 'a.yaml', content: '{}' }])), [])
  const disguised = withFiles([{ name: 'web/Chart.yaml', encoding: 'base64+gz', content }], CHART)
  t.match(identities(disguised), [{ charts: ['cilium'], chartVersion: '1.18.0' }])
  t.same(under({ allowCharts: [{ repository: CHART.repo }] }, disguised).denied, ['allowCharts'])
})

t.test('a target gets no helm block that would stop polling', async (t) => {
  const targets = [{ clusterName: 'a' }, { clusterName: 'b' }]
  const polled = (helm) => under(TLS, helmOp({ helm, pollingInterval: '1m', targets }))
  t.match(polled({ version: '1.x' }).findings, [{ message: /cannot be written to HelmOp\/app spec.helm.values/ }])
  t.ok(polled({ version: '1.x', values: { tls: true } }).allowed)
  t.ok(polled({}).allowed)
})

t.test('overlays and mirrors reach every target', async (t) => {
  const image = { repository: 'ghcr.io/acme/web' }
  const request = helmOp({ helm: { values: { image } }, targets: [{ clusterName: 'dev' }, { clusterName: 'prod' }] })
  const mine = overlay('mine', { debug: true }, {}, 'HelmOp')
  const { stored } = under([], request, { mirror: MIRROR, objects: [mine] })
  const expected = { debug: true, image: { repository: 'm.example.com/ghcr.io/acme/web' } }
  t.same(valuesByPart(stored), [expected, expected])
  const context = world({ policy: { match: [{ clusters: ['prod'] }], lock: ['debug'] }, objects: [request] })
  t.same(summary(findingsIn(validateOverlay({ object: mine }, context))), ['lock debug'])
})

t.test('health follows the summary of the clusters', async (t) => {
  const health = (status, spec) => {
    const one = { ...bundle(spec, { generation: 2 }), status }
    return adapterOf(one).health(one).state
  }
  const summary = { desiredReady: 2, ready: 2 }
  t.equal(health({ observedGeneration: 2, summary }), 'healthy')
  t.equal(health({ observedGeneration: 1, summary }), 'pending')
  t.equal(health({ summary: { ...summary, ready: 1 } }), 'pending')
  t.equal(health({ summary: { ...summary, ready: 1, errApplied: 1 } }), 'failing')
  t.equal(health({ summary }, { paused: true }), 'suspended')
})
