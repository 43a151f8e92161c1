// HelmChart and HelmChartConfig, Rancher's projects, and the ways round a lock that they offer.
import t from 'tap'
import { preview, validate } from '../../src/engine/index.ts'
import { admit, check, config, helmChart, MIRROR, packaged, project, secret, valuesOf, world } from './world.ts'

const LOCK = { lock: ['m.a'] }
const annotated = (annotations) => helmChart({}, { annotations })

const routes = [
  ['values over valuesContent', helmChart({ valuesContent: 'x: 1', values: { m: { a: 1 } } }), [], ['lock m.a']],
  ["the other object's values", helmChart(), [config({ values: { m: { a: 1 } } })], ['lock m.a']],
  [
    'valuesSecrets',
    config({ valuesSecrets: [{ name: 's', keys: ['k'] }] }),
    [secret({ k: 'm: {a: 1}' })],
    ['lock m.a'],
  ],
  ['a set entry above the lock', helmChart({ set: { m: 'null' } }), [], ['lock m']],
  ['a set key with a backslash', helmChart({ set: { 'm.\\a': 1 } }), [], ['lock m.a']],
  ['an assignment in a set key', helmChart({ set: { 'x=1,m.a': 'v' } }), [], ['lock m.a']],
  ['an assignment after braces', helmChart({ set: { x: '{q}m.a=v' } }), [], ['lock m.a']],
  ['a comma that the controller escapes', helmChart({ set: { x: 'q\\\\,m.a=v' } }), [], []],
  ["a variable of the job's", helmChart({ set: { x: '$$$(VERSION)' } }), [], ['input']],
  ['an escaped variable', helmChart({ set: { x: '$$(VERSION)' } }), [], []],
  ['an integer past 32 bits', helmChart({ set: { x: 2 ** 32 } }), [], ['input']],
  ['a set entry that Helm cannot apply', helmChart({ valuesContent: 'x: 1', set: { 'x.y': 1 } }), [], ['input']],
  [
    'set entries that ask for huge lists',
    helmChart({ set: Object.fromEntries(Array.from({ length: 16 }, (_, i) => [`a${i}[65536]`, 1])) }),
    [],
    ['input', 'input'],
  ],
  ['values that are text', config({ values: 'm: {a: 1}' }), [], ['input']],
  ['valuesContent that is a map', config({ valuesContent: { x: 1 } }), [], ['input']],
  ['too many Secret keys', config({ valuesSecrets: [{ name: 's', keys: Array(1000).fill('k') }] }), [], ['input']],
  ['a foreign jobImage', helmChart({ jobImage: 'evil.example.com/rancher/klipper-helm' }), [], ['channel']],
  ["upstream's jobImage", helmChart({ jobImage: 'rancher/klipper-helm:v0.9.4' }), [], []],
  ['a flag in repo', helmChart({ repo: 'https://x --insecure' }), [], ['input']],
  ['the unmanaged annotation', annotated({ 'helmcharts.helm.cattle.io/unmanaged': '' }), [], ['channel']],
  ['a foreign manager', annotated({ 'helmcharts.cattle.io/managed-by': 'other' }), [], ['channel']],
  ['the built-in manager', annotated({ 'helmcharts.cattle.io/managed-by': 'helm-controller' }), [], []],
  ['Helm 2', helmChart({ helmVersion: 'v2' }), [], ['channel']],
  [
    "the distribution's annotation on a chart from elsewhere",
    { ...packaged({ chart: 'web', set: { 'm.a': 1 } }) },
    [],
    ['lock m.a'],
  ],
]
for (const [name, release, objects, denied] of routes) {
  t.test(`${name} is ${denied.length > 0 ? 'refused' : 'admitted'}`, async (t) => {
    t.same([...new Set(check(release, { policy: LOCK, objects }).denied)], [...new Set(denied)])
  })
}

t.test('a HelmChartConfig is matched through its HelmChart', async (t) => {
  const policy = { ...LOCK, match: [{ charts: ['cilium'], namespaces: ['kube-system'] }] }
  const objects = [helmChart({ chart: 'oci://quay.io/charts/cilium:1.18.0', targetNamespace: 'kube-system' })]
  t.same(admit(config({ valuesContent: 'm: {a: 1}' }), world({ policy, objects })).denied, ['lock m.a'])
})

t.test('a HelmChart cannot adopt a HelmChartConfig that was admitted under another name', async (t) => {
  const context = world({
    policy: { ...LOCK, match: [{ charts: ['web'] }] },
    objects: [config({ valuesContent: 'm: {a: 1}' })],
  })
  t.same(admit(helmChart(), context).denied, ['lock m.a'])
})

t.test('an embedded archive is not the chart that it claims to be', async (t) => {
  t.same(check(helmChart({ chartContent: 'H4sI' }), { policy: { allowCharts: [{ name: 'web' }] } }).denied, [
    'allowCharts',
  ])
})

t.test('enforced values go into both objects, and defaults into the HelmChart alone', async (t) => {
  const context = world({ policy: { enforce: { e: 1 }, defaults: { d: 1 } }, objects: [helmChart(), config()] })
  t.equal(admit(helmChart(), context).stored.spec.valuesContent, 'd: 1\ne: 1\n')
  t.equal(admit(config(), context).stored.spec.valuesContent, 'e: 1\n')
})

t.test('without mutation, each object must hold the enforced value itself', async (t) => {
  const context = world({ policy: { enforce: { e: 1 } }, objects: [helmChart({ valuesContent: 'e: 1\n' })] })
  t.equal(validate({ object: config({ valuesContent: 'x: 1\n' }) }, context).allowed, false)
})

t.test('a pair follows a changed value in either order', async (t) => {
  const before = { enforce: { e: 1 } }
  const stored = [helmChart(), config()].map((member) => admit(member, world({ policy: before })).stored)
  for (const order of [stored, stored.toReversed()]) {
    const objects = [...order]
    for (const i of [0, 1]) {
      const result = admit(objects[i], world({ policy: { enforce: { e: 2 } }, objects }), objects[i])
      t.same(result.denied, [])
      objects[i] = result.stored
    }
    t.same(
      objects.map(({ spec }) => spec.valuesContent),
      ['e: 2\n', 'e: 2\n'],
    )
  }
})

t.test("a packaged chart's own values are edited in place, and come back", async (t) => {
  const manifest = packaged({
    set: { e: 'theirs', d: 1, 'l[0]': 'x', 'global.clusterDNS': '10.43.0.10' },
    jobImage: 'r.example.com/helm',
  })
  const policy = { allowOnly: [], allowCharts: [], enforce: { e: '{a},$(b)\\', l: [1.5] }, defaults: { d: true } }
  const { stored, allowed } = admit(manifest, world({ policy }))
  t.same(
    [allowed, valuesOf(stored)],
    [true, { e: '{a},$(b)\\', d: true, l: [1.5], global: { clusterDNS: '10.43.0.10' } }],
  )
  t.strictSame(admit(stored, world(), stored).stored, manifest)
})

t.test('a packaged chart is never refused for its images', async (t) => {
  const mirror = { action: 'Deny', mirrors: [{ from: 'docker.io', to: 'm.example.com' }] }
  t.match(check(packaged({ valuesContent: 'image: {repository: quay.io/a/b}' }), { mirror }), {
    allowed: true,
    warned: ['mirror image.repository'],
  })
})

t.test("a HelmChart's images move even while its HelmChartConfig outranks them", async (t) => {
  const image = (name) => ({ valuesContent: `image:\n  repository: quay.io/a/${name}\n` })
  const { stored } = admit(helmChart(image('low')), world({ mirror: MIRROR, objects: [config(image('high'))] }))
  t.same(valuesOf(stored), { image: { repository: 'm.example.com/quay.io/a/low' } })
})

t.test('likely mistakes warn', async (t) => {
  const warned = (release, objects) => check(release, { policy: { defaults: { z: 1 } }, objects }).warned
  t.same(warned(config({ valuesContent: 'a: 2' }), [helmChart({ set: { a: 1 } })]), ['shadowed a'])
  t.same(warned(config({ failurePolicy: 'reinstall' }), [helmChart({ failurePolicy: 'abort' })]), ['failurePolicy'])
  t.same(warned(config(), []), ['orphan'])
})

const child = (valuesContent, jobImage = 'rancher/klipper-helm:v0.9.4') =>
  helmChart(
    { chart: undefined, chartContent: 'H4sI', valuesContent, jobImage },
    {
      name: 'app-monitoring',
      namespace: 'cattle-monitoring-system',
      labels: { 'helm.cattle.io/helm-api-version': 'monitoring.cattle.io' },
      annotations: {
        'helmcharts.cattle.io/managed-by': 'prometheus-federator',
        'objectset.rio.cattle.io/owner-gvk': 'helm.cattle.io/v1alpha1, Kind=ProjectHelmChart',
        'objectset.rio.cattle.io/owner-name': 'app',
        'objectset.rio.cattle.io/owner-namespace': 'apps',
      },
    },
  )
const PROJECTS = {
  match: [{ charts: ['monitoring.cattle.io/v1alpha1'] }],
  allowOnly: ['grafana'],
  lock: ['global.cattle'],
  enforce: { e: 1 },
}

t.test("an operator's child is not refused for the operator's values or ours", async (t) => {
  const objects = [project({ grafana: { x: 1 }, e: 1 })]
  const report = check(child('grafana: {x: 1}\ne: 1\nforced: 1\nglobal: {cattle: {projectID: p}}\n'), {
    policy: PROJECTS,
    objects,
  })
  t.same([report.matched.policies, report.denied], [['p0'], []])
})

t.test("an operator's child is the backstop for its project's values", async (t) => {
  t.same(check(child('bad: 1\n'), { policy: PROJECTS, objects: [project({ bad: 1 })] }).denied, ['allowOnly bad'])
  t.same(check(child('bad: 1\nglobal: {cattle: {projectID: p}}\n'), { policy: PROJECTS }).denied, ['allowOnly bad'])
})

t.test('a HelmChartConfig named like the child is judged as the team', async (t) => {
  const named = {
    ...config({ valuesContent: 'bad: 1' }),
    metadata: { name: 'app-monitoring', namespace: 'cattle-monitoring-system' },
  }
  t.same(admit(named, world({ policy: PROJECTS, objects: [child('e: 1\n'), project({})] })).denied, ['allowOnly bad'])
})

t.test("a child's jobImage is mirrored once", async (t) => {
  const context = world({ mirror: MIRROR })
  const { stored } = admit(child(''), context)
  t.equal(admit(stored, context, stored).stored.spec.jobImage, 'm.example.com/docker.io/rancher/klipper-helm:v0.9.4')
})

t.test("the mirror's jobImage goes to HelmCharts that set none, and is no foreign channel", async (t) => {
  const { stored, allowed } = admit(
    helmChart(),
    world({ policy: LOCK, mirror: { ...MIRROR, jobImage: 'acme/helm:1' } }),
  )
  t.same([allowed, stored.spec.jobImage], [true, 'm.example.com/docker.io/acme/helm:1'])
})

t.test('an image spelt across a pair moves in one write, never by halves', async (t) => {
  const mirror = { mirrors: [{ from: '*', to: 'm.example.com/all/{name}' }] }
  const pair = [
    helmChart({ valuesContent: 'image: {registry: quay.io}\n' }),
    config({ valuesContent: 'image: {repository: team/web}\n' }),
  ]
  const [chart, upper] = pair.map((member) => admit(member, world({ mirror, objects: pair }), member).stored)
  t.same(valuesOf(chart, [pair[1]]).image, { registry: 'quay.io', repository: 'team/web' })
  t.same(valuesOf(upper, [pair[0]]).image, { registry: 'm.example.com/all', repository: 'web' })
})

t.test('each reaches a map that exists only once our writes let Helm merge the layers', async (t) => {
  const policy = {
    onConflict: 'Override',
    enforce: { a: { a: 1 } },
    each: [
      { path: 'a.*', enforce: { e: 1 } },
      { path: '*', enforce: { f: 1 } },
    ],
  }
  t.same(check(helmChart({ valuesContent: 'a: 1', set: { 'a.b.c': 1 } }), { policy }).denied, [])
})

t.test('a packaged chart is not refused for a HelmChartConfig that came first', async (t) => {
  const objects = [config({ valuesContent: 'm: {a: 1}' })]
  for (const policy of [
    { ...LOCK, match: [{ charts: ['web'] }] },
    { validate: [{ schema: { required: ['host'] } }] },
  ]) {
    const { allowed, warned } = admit(packaged(), world({ policy, objects }))
    t.same([allowed, warned.length], [true, 1])
  }
})

t.test("a schema holds neither the distribution's maps nor ours against the team", async (t) => {
  const schema = { properties: { a: {}, v: { required: ['x'] } }, additionalProperties: false }
  const objects = [packaged({ set: { 'global.clusterDNS': '10.43.0.10', 'v.y': 1 } })]
  const denied = (text) =>
    check(config({ valuesContent: text }), { policy: { enforce: { sec: { x: 1 } }, validate: [{ schema }] }, objects })
      .denied
  t.same([denied('a: 1'), denied('sec: {mine: 1}')], [[], ['validate sec']])
})

t.test('an atomic default steps aside for a packaged chart too', async (t) => {
  const policy = { defaults: { r: { limits: 1 } }, atomic: ['r'] }
  t.same(check(packaged({ valuesContent: 'r: {requests: 2}' }), { policy }).values(), { r: { requests: 2 } })
})

t.test('the HelmChart gets an enforced value although its HelmChartConfig has an old conflict', async (t) => {
  const objects = [config({ valuesContent: 'k: false' })]
  t.equal(
    admit(helmChart(), world({ policy: { enforce: { k: true } }, objects }), helmChart()).stored.spec.valuesContent,
    'k: true\n',
  )
})

t.test('a list that set gives whole is extended, and comes back', async (t) => {
  const manifest = helmChart({ set: { args: '{a}' } })
  const { stored, findings } = admit(manifest, world({ policy: { ensure: [{ path: 'args', items: ['z'] }] } }))
  t.same([findings, valuesOf(stored)], [[], { args: ['a', 'z'] }])
  t.strictSame(admit(stored, world(), stored).stored, manifest)
})

t.test("an archive's name is found behind short versions and escapes", async (t) => {
  for (const file of ['web-1.2.tgz', 'web-1.tgz', 'w%65b-1.2.3.tgz', 'web-v1.2.3-rc.1+up2.tgz?x=1']) {
    t.equal(check(helmChart({ chart: `https://x.example.com/${file}` })).chart, 'web', file)
  }
})

t.test("an operator's own override of our value is corrected, not refused", async (t) => {
  const report = check(child('e: 2\n'), { policy: PROJECTS, objects: [project({ e: 1 })] })
  t.same([report.denied, report.values()], [[], { e: 1 }])
})

t.test("an ensured item is not held to `each` for the sake of a replaced list's item at its index", async (t) => {
  const policy = {
    each: [{ path: 'list[*]', enforce: { safe: true } }],
    ensure: [
      { path: 'list', key: 'name', items: [{ name: 'ours' }] },
      { path: 'list[*].tags', items: ['seen'] },
    ],
  }
  const outcome = (valuesContent) => {
    const objects = [packaged({ valuesContent: 'list: [{name: lower}]' }), config({ valuesContent })]
    const [{ findings, values }] = preview(objects[0], world({ policy, objects })).releases
    return [findings.filter(({ violation }) => violation), values().list]
  }
  t.same(outcome('list: []'), [[], [{ name: 'ours' }]])
  t.same(outcome('list: [{name: team}]'), [[], [{ name: 'team', safe: true, tags: ['seen'] }, { name: 'ours' }]])
})

t.test('a HelmChart is not told to retry for a value that its earlier HelmChartConfig lacks', async (t) => {
  const rules = {
    ensure: { ensure: [{ path: 'list', items: ['ours'] }] },
    each: { each: [{ path: 'pools.*', enforce: { safe: true } }] },
  }
  const first = config({ valuesContent: 'list: [team]\npools: {a: {size: 1}}\n' })
  for (const [name, rule] of Object.entries(rules)) {
    const policy = { match: [{ charts: ['web'] }], ...rule }
    const { allowed, findings } = admit(helmChart(), world({ policy, objects: [first] }))
    t.notOk(allowed, name)
    t.match(findings[0].message, /goes into HelmChartConfig.*create that object after this one/)
    const chart = admit(helmChart(), world({ policy }))
    t.ok(chart.allowed && admit(first, world({ policy, objects: [chart.stored] })).allowed, 'that order works')
  }
})
