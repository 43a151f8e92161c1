// What teams see, through a real API server and the shipped webhook configurations.
import t from 'tap'
import { parse, stringify } from 'yaml'
import { HELM_RELEASE } from '../../src/adapters/flux/resources.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { EVENT, POD } from '../../src/kube/resources.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { eventually } from '../support/eventually.ts'
import { run, succeeded } from '../support/process.ts'
import { tool } from '../support/tools.ts'
import { quoted } from '../support/troubleshooting.ts'
import { startWebhook } from '../support/webhook.ts'
import { core, helmRelease, ours, policy, through } from './fixtures.ts'

const real = needsControlPlane('helm')
const plane = real.skip ? undefined : await ControlPlane.start()
const { apply, get, patch, remove, refusal, setPolicy, policiesArrived } = through(plane)
const webhook = plane && (await install())
t.teardown(() => Promise.all([webhook?.stop(), plane?.stop()]))

/** The webhook runs with the chart's rights. Of Secrets, it may read only those in the namespace `open`. */
async function install() {
  const render = async (template, ...flags) => {
    const chart = ['valuesguard', packagePath('charts', 'valuesguard'), '--namespace=valuesguard']
    return succeeded(await run(tool('helm'), ['template', ...chart, `--show-only=templates/${template}`, ...flags]))
  }
  for (const name of ['valuesguard', 'open']) await plane.createNamespace(name)
  await plane.apply(await render('rbac.yaml'))
  await plane.apply(`
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: secrets, namespace: open}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
    subjects: [{kind: ServiceAccount, name: valuesguard-webhook, namespace: valuesguard}]`)
  return startWebhook(plane, {
    args: ['--log-level=debug'],
    kubeconfig: await plane.serviceAccountKubeconfig('valuesguard', 'valuesguard-webhook'),
    manifests: await render('webhooks.yaml', '--set=readSecrets=true,webhook.pods.enabled=true'),
  })
}

const inDefault = (apiVersion, kind, name, spec) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'default' },
  spec,
})
const helmChart = (name, spec) => inDefault('helm.cattle.io/v1', 'HelmChart', name, { chart: name, ...spec })

/** For each kind: the team's object for the chart `name`, and the values that a stored one holds. */
const KINDS = {
  HelmChartConfig: {
    build: (name, values) =>
      inDefault('helm.cattle.io/v1', 'HelmChartConfig', name, { valuesContent: `# Ours.\n${stringify(values)}` }),
    read: ({ spec }) => parse(spec.valuesContent),
  },
  HelmRelease: { build: (name, values) => helmRelease(name, { values }), read: ({ spec }) => spec.values },
  Application: {
    build: (name, valuesObject) =>
      inDefault('argoproj.io/v1alpha1', 'Application', name, {
        project: 'default',
        destination: { name: 'in-cluster', namespace: 'default' },
        source: { repoURL: 'https://charts.example.com', chart: name, targetRevision: '1.0.0', helm: { valuesObject } },
      }),
    read: ({ spec }) => spec.source.helm.valuesObject,
  },
  ProjectHelmChart: {
    build: (name, values) =>
      inDefault('helm.cattle.io/v1alpha1', 'ProjectHelmChart', name, { helmApiVersion: name, values }),
    read: ({ spec }) => spec.values,
  },
}

const kubectl = (verb, input, ...flags) => plane.kubectl([verb, '--filename=-', ...flags], { input })
const MODES = {
  'client-side apply': (object) => kubectl('apply', object),
  'server-side apply': (object) => kubectl('apply', object, '--server-side'),
  replace: (object, isNew) => kubectl(isNew ? 'create' : 'replace', object),
  'merge patch': (object, isNew) =>
    isNew ? kubectl('create', object) : kubectl('patch', object, '--type=merge', `--patch=${JSON.stringify(object)}`),
}

const STORIES = [
  ...['HelmChartConfig', 'HelmRelease'].flatMap((kind) => Object.keys(MODES).map((mode) => [kind, mode])),
  ...['Application', 'ProjectHelmChart'].map((kind) => [kind, 'server-side apply']),
]

for (const [kind, mode] of STORIES) {
  t.test(`a ${kind} under ${mode} gets the base, cannot undo it, follows it and loses it`, real, async (t) => {
    const name = `cilium-${kind}-${mode.replaceAll(' ', '-')}`.toLowerCase()
    const { build, read } = KINDS[kind]
    const team = build(name, { hubble: { enabled: true } })
    const write = async (isNew) => {
      succeeded(await MODES[mode](team, isNew))
      return get(team)
    }
    const base = (port) => ({ kubeProxyReplacement: true, k8sServicePort: port })
    const enforce = (port) => setPolicy(name, { match: [{ charts: [name] }], enforce: base(port), message: 'Ask us.' })

    await enforce(6443)
    if (kind === 'HelmChartConfig') await apply(helmChart(name))
    const created = await write(true)
    t.strictSame(read(created), { hubble: { enabled: true }, ...base(6443) })
    if (kind === 'HelmChartConfig') t.match(created.spec.valuesContent, /^# Ours\.\n/)
    t.equal((await write()).metadata.generation, created.metadata.generation, 'a repeat changes nothing')

    const { status, stderr } = await MODES[mode](build(name, { kubeProxyReplacement: false }))
    t.equal(status, 1)
    const message = stderr.slice(stderr.indexOf('denied the request'))
    for (const word of ['kubeProxyReplacement', `default/${name}`, 'Ask us.']) t.match(message, word)

    // Client-side apply sends nothing for a tree that has not changed, so that write edits a label.
    await enforce(7443)
    team.metadata.labels = { step: 'follow' }
    t.strictSame(read(await write()), { hubble: { enabled: true }, ...base(7443) })

    await setPolicy(name, undefined)
    team.metadata.labels = { step: 'drop' }
    const dropped = await write()
    t.strictSame(read(dropped), { hubble: { enabled: true } })
    t.notMatch(Object.keys(dropped.metadata.annotations ?? {}).join(), 'valuesguard.dev')
  })
}

for (const [mode, send] of Object.entries(MODES)) {
  t.test(`under ${mode}, an immutable value outlasts its default and cannot be changed`, real, async (t) => {
    const name = `disk-${mode.replaceAll(' ', '-')}`
    const setDefault = (disk) =>
      setPolicy(name, { match: [{ names: [name] }], defaults: { disk }, immutable: ['disk'] })
    const release = (values) => helmRelease(name, { values, valuesFrom: [{ kind: 'ConfigMap', name }] })
    const configMap = (text) => core('ConfigMap', name, { data: { 'values.yaml': text } })
    await setDefault('fast')
    await apply(configMap('a: 1'))
    succeeded(await send(release({ replicas: 1 }), true))
    await setDefault('slow')
    succeeded(await send(release({ replicas: 2 })))
    t.strictSame((await get(release())).spec.values, { replicas: 2, disk: 'fast' })
    t.match(
      await eventually('the guard knows', () => refusal(configMap('disk: slow'), { dryRun: true })),
      'disk is immutable',
    )
    t.match((await send(release({ disk: 'slow' }), false)).stderr, 'disk is immutable')
  })
}

for (const mode of ['client-side apply', 'server-side apply', 'replace']) {
  t.test(`under ${mode}, a value that the team pins at the default stays when the default moves`, real, async (t) => {
    const name = `pin-${mode.replaceAll(' ', '-')}`
    const setDefaults = (n) => setPolicy(name, { match: [{ names: [name] }], defaults: { a: n, b: n } })
    const inTree = (values) => helmRelease(name, { values })
    const inText = (values) => helmChart(name, { valuesContent: stringify(values, { sortMapEntries: true }) })
    await setDefaults(1)
    for (const make of [inTree, inText]) {
      succeeded(await MODES[mode](make({ own: 1 }), true))
      succeeded(await MODES[mode](make({ own: 1, a: 1 })))
    }
    await setDefaults(2)
    t.strictSame((await patch(helmRelease(name), {})).spec.values, { own: 1, a: 1, b: 2 })
    t.strictSame(parse((await patch(helmChart(name), {})).spec.valuesContent), { own: 1, a: 1, b: 2 })
  })
}

for (const mode of ['client-side apply', 'server-side apply']) {
  t.test(`under ${mode}, an old rendered file leaves our later values ours`, real, async (t) => {
    const name = `rendered-${mode.replaceAll(' ', '-')}`
    const enforce = (values) => setPolicy(name, { match: [{ names: [name] }], enforce: values })
    await enforce({ a: 1 })
    const { spec, metadata } = await apply(helmRelease(name, { values: { own: 1 } }), { dryRun: true })
    const rendered = helmRelease(name, spec)
    rendered.metadata.annotations = metadata.annotations
    succeeded(await MODES[mode](rendered))
    await enforce({ a: 1, b: 1 })
    await patch(rendered, {})
    succeeded(await MODES[mode](rendered))
    await enforce({ b: 2 })
    t.strictSame((await patch(rendered, {})).spec.values, { own: 1, b: 2 })
  })

  t.test(`under ${mode}, a withheld value stays out once the team has deleted it`, real, async (t) => {
    const name = `withheld-${mode.replaceAll(' ', '-')}`
    const setRules = (rules) => setPolicy(name, { match: [{ names: [name] }], ...rules })
    const release = (values) => helmRelease(name, { values })
    await setRules({ onConflict: 'Override', enforce: { a: 1, b: 1 } })
    succeeded(await MODES[mode](release({ own: 1, a: 2, b: 2 })))
    await setRules({ lock: ['a'] })
    t.strictSame((await patch(release(), {})).spec.values, { own: 1, b: 2 })
    succeeded(await MODES[mode](release({ own: 1, b: 2 })))
    await setPolicy(name, undefined)
    t.strictSame((await patch(release(), {})).spec.values, { own: 1, b: 2 })
  })
}

t.test('a new field manager conflicts over what we rewrote, and forcing it changes nothing', real, async (t) => {
  const match = [{ names: ['handover-*'] }]
  const mirror = await apply(
    ours('RegistryMirror', 'handover', { match, mirrors: [{ from: 'ghcr.io', to: 'm.test' }] }),
  )
  await setPolicy('handover', { match, ensure: [{ path: 'args', items: ['ours'] }] })
  const release = (name) => helmRelease(`handover-${name}`, { values: { image: 'ghcr.io/acme/web:1', args: ['own'] } })
  const values = { image: 'm.test/acme/web:1', args: ['own', 'ours'] }
  await eventually('the mirror is in force', async () => {
    return (await apply(release('probe'), { dryRun: true })).spec.values.image === values.image
  })
  const firstWrites = {
    client: ['apply'],
    other: ['apply', '--server-side', '--field-manager=other'],
    create: ['create'],
  }
  for (const [name, [verb, ...flags]] of Object.entries(firstWrites)) {
    const team = release(name)
    succeeded(await kubectl(verb, team, ...flags))
    const { stderr } = await kubectl('apply', team, '--server-side')
    t.match(stderr, quoted('Apply failed'))
    t.match(stderr, /conflict[^]*values\.args[^]*values\.image/, name)
    succeeded(await kubectl('apply', team, '--server-side', '--force-conflicts'))
    succeeded(await kubectl('apply', team, '--server-side'))
    const { spec, metadata } = await get(team)
    t.strictSame([spec.values, metadata.generation], [values, 1])
  }
  const created = release('client-side')
  for (const verb of ['create', 'apply']) succeeded(await kubectl(verb, created))
  t.equal((await get(created)).metadata.generation, 1, 'client-side apply knows no conflicts')
  await remove(mirror)
})

t.test('64-bit integers survive a mutation, in a tree and in text', real, async (t) => {
  await setPolicy('big', { match: [{ names: ['big*'] }], enforce: { limits: { on: true } } })
  const objects = [
    helmRelease('big', { values: { limits: { id: 'BIG' } } }),
    helmChart('big', { valuesContent: 'limits:\n  id: BIG\n' }),
  ]
  for (const object of objects) {
    const text = JSON.stringify(object).replace(/"BIG"|BIG/, '9007199254740993')
    const stored = succeeded(await kubectl('create', text, '--output=jsonpath={.spec}'))
    t.match(stored, '9007199254740993')
    t.match(stored, /on\W+true/)
  }
  const generated = { ...helmRelease('big'), metadata: { generateName: 'big-', namespace: 'default' } }
  t.has(
    (await plane.client.create(HELM_RELEASE, generated)).spec.values,
    { limits: { on: true } },
    'so does generateName',
  )
})

t.test(
  'a release and a ConfigMap too large for the main thread are mutated and refused as any other',
  real,
  async (t) => {
    await setPolicy('wide', { match: [{ names: ['wide'] }], enforce: { safe: true }, lock: ['host'] })
    const text = (last) => `# ${'a'.repeat(700_000)}\n${last}\n`
    const configMap = (last) => core('ConfigMap', 'wide', { data: { 'values.yaml': text(last) } })
    await apply(configMap('a: 1'))
    const release = await apply(helmRelease('wide', { valuesFrom: [{ kind: 'ConfigMap', name: 'wide' }] }))
    t.strictSame(release.spec.values, { safe: true })
    t.match(
      await eventually('the guard knows', () => refusal(configMap('host: a'), { dryRun: true })),
      'host is locked',
    )
    const chart = await apply(helmChart('wide', { valuesContent: text('a: 1') }))
    t.equal(chart.spec.valuesContent, text('a: 1\nsafe: true'))
    t.match(await refusal(helmChart('wide', { valuesContent: text('host: a') })), 'host is locked')
  },
)

t.test('a bad policy is refused when written, with its field and the nearest name', real, async (t) => {
  t.match(
    (await kubectl('apply', policy('typo', { lokc: ['a'] }))).stderr,
    /ValuesPolicy typo is not valid:\n {2}spec\.lokc: .*lock/,
  )
  t.match(await refusal(policy('path', { lock: ['a[b'] })), 'spec.lock[0]')
  t.match(await refusal(policy('star', { enforce: { '*': { a: 1 } } })), /spec\.enforce.*each/)
  t.match(await refusal(ours('RegistryMirror', 'm', { mirrors: [{ from: 'docker.io' }] })), /spec\.mirrors\[0]/)
})

t.test('a protected policy can be neither deleted nor set to Audit until it says otherwise', real, async (t) => {
  const spec = { match: [{ names: ['none'] }], protect: true }
  const stored = await apply(policy('protected', spec))
  await t.rejects(remove(stored), { status: 403, message: /is protected/ })
  t.match(await refusal(policy('protected', { ...spec, action: 'Audit', protect: false })), /is protected/)
  await apply(policy('protected', { ...spec, protect: false }))
  await t.resolves(remove(stored))
})

t.test(
  'a write that takes values out of releases warns, also on a dry run; a sealed policy refuses it',
  real,
  async (t) => {
    const spec = { match: [{ names: ['losing-*'] }], enforce: { a: 1 } }
    await setPolicy('losing', spec)
    for (const name of ['losing-1', 'losing-2']) await apply(helmRelease(name))
    const typo = { match: [{ names: ['loosing-*'] }] }
    const preview = (verb, object) => kubectl(verb, object, '--dry-run=server')
    const stderr = 'Warning: This takes values of ValuesPolicy/losing out of 2 releases: HelmRelease default/losing-1, '
    t.match(await preview('apply', policy('losing', { ...spec, ...typo })), { status: 0, stderr })
    t.match(await preview('delete', policy('losing', spec)), { status: 0, stderr })
    t.match(await preview('create', ours('ValuesException', 'all', { policy: 'losing' })), { status: 0, stderr })

    await setPolicy('losing', { ...spec, sealed: true })
    t.match(await refusal(policy('losing', { ...spec, ...typo, sealed: true })), 'is sealed: changing spec.match')
    await t.rejects(remove(policy('losing')), { status: 403, message: /is sealed/ })
    await setPolicy('losing', spec)
    t.match(await kubectl('delete', policy('losing', spec)), { status: 0, stderr })
  },
)

const values = (name, text, namespace) => core('ConfigMap', name, { data: { 'values.yaml': text } }, namespace)
/** The guard learns of a new release from a watch. */
const guardRefusal = (object) => eventually('the guard refuses', () => refusal(object, { dryRun: true }))

t.test('a ConfigMap cannot set a locked key of a release, by an edit or by arriving later', real, async (t) => {
  await setPolicy('no-host', { match: [{ names: ['guarded*'] }], lock: ['hostNetwork'] })
  await apply(values('team', 'replicas: 1'))
  const valuesFrom = [
    { kind: 'ConfigMap', name: 'team' },
    { kind: 'ConfigMap', name: 'later', optional: true },
  ]
  await apply(helmRelease('guarded', { valuesFrom }))
  for (const name of ['team', 'later']) {
    const message = await guardRefusal(values(name, 'hostNetwork: true'))
    for (const word of ['default/guarded', 'no-host', 'hostNetwork', `ConfigMap/${name}`]) t.match(message, word)
    t.ok(await refusal(values(name, 'hostNetwork: true')))
  }
  t.equal(await refusal(values('team', 'replicas: 2')), undefined)
  t.equal(await refusal(values('unused', 'hostNetwork: true')), undefined)
  t.match(
    await refusal(helmRelease('guarded-2', { valuesFrom: [{ kind: 'ConfigMap', name: 'unused' }] })),
    'hostNetwork',
  )
})

t.test(
  'a Secret is judged where we may read it, is an opaque channel elsewhere, and is never quoted',
  real,
  async (t) => {
    const secret = (text, namespace) => core('Secret', 'values', { stringData: { 'values.yaml': text } }, namespace)
    const release = (namespace) =>
      helmRelease('guarded-secret', { valuesFrom: [{ kind: 'Secret', name: 'values' }] }, namespace)
    for (const namespace of ['open', 'default']) await apply(secret('password: hunter2', namespace))
    t.match(await refusal(release('default')), /Secret\/values.*not allowed to read/)
    t.notMatch(JSON.stringify(await apply(release('open'))), 'hunter2')
    for (const text of ['hostNetwork: hunter2', 'hunter2: "hunter2']) {
      const message = await guardRefusal(secret(text, 'open'))
      t.match(message, 'open/guarded-secret')
      t.notMatch(message, 'hunter2')
    }
    t.notMatch(webhook.process.stdout, 'hunter2')
  },
)

t.test('a chart source is moved to the mirror, and cannot swap the chart of a release', real, async (t) => {
  const source = (url) => inDefault('source.toolkit.fluxcd.io/v1', 'OCIRepository', 'pinned', { url, interval: '1h' })
  await setPolicy('charts', { match: [{ names: ['pinned'] }], allowCharts: [{ name: 'web' }] })
  await apply(source('oci://ghcr.io/acme/web'))
  await apply(helmRelease('pinned', { chartRef: { kind: 'OCIRepository', name: 'pinned' } }))
  t.match(await guardRefusal(source('oci://ghcr.io/acme/other')), /default\/pinned/)
  const mirror = await apply(
    ours('RegistryMirror', 'charts', { mirrors: [{ from: 'ghcr.io', to: 'mirror.test/gh' }], charts: true }),
  )
  const moved = async () => (await patch(source(), {})).spec.url === 'oci://mirror.test/gh/acme/web'
  t.ok(await eventually('the chart moves', moved))
  await remove(mirror)
})

t.test('an overlay is judged when written, and lands in its release', real, async (t) => {
  const overlay = (spec) =>
    ours(
      'ValuesOverlay',
      'extra',
      { release: { kind: 'HelmRelease', name: 'guarded' }, ...spec },
      { namespace: 'default' },
    )
  const message = await refusal(overlay({ values: { hostNetwork: true } }))
  for (const word of ['default/guarded', 'no-host', 'hostNetwork']) t.match(message, word)
  t.match(await refusal(overlay({ valeus: {} })), /spec\.valeus.*values/)
  await apply(overlay({ values: { extra: 1 } }))
  t.ok(await eventually('it lands', async () => (await patch(helmRelease('guarded'), {})).spec.values?.extra === 1))
})

t.test(
  'an ensured item is never doubled, survives reordering, follows the policy and leaves with it',
  real,
  async (t) => {
    const [a, b] = [
      { name: 'A', value: 'a' },
      { name: 'B', value: 'b' },
    ]
    const proxy = (value) => ({ name: 'PROXY', value })
    const ensure = (value) =>
      setPolicy('env', { match: [{ names: ['env'] }], ensure: [{ path: 'env', key: 'name', items: [proxy(value)] }] })
    const release = (env) => helmRelease('env', { values: { env } })
    const ways = { 'server-side apply': (env) => apply(release(env)), 'empty patch': () => patch(release(), {}) }
    const envOf = async (writing) => (await writing).spec.values.env
    for (const [way, write] of Object.entries(ways)) {
      await ensure('one')
      t.strictSame(await envOf(apply(release([a, b]))), [a, b, proxy('one')])
      t.strictSame(await envOf(write([a, b])), [a, b, proxy('one')], way)
      const reordered = await envOf(apply(release([proxy('one'), b, a])))
      t.strictSame(
        reordered.filter(({ name }) => name === 'PROXY'),
        [proxy('one')],
      )
      await ensure('two')
      t.strictSame(await envOf(write([b, a])), [b, a, proxy('two')], way)
      await setPolicy('env', undefined)
      t.strictSame(await envOf(write([b, a])), [b, a], way)
    }
  },
)

t.test('100 status writes to a violating Application all pass unchanged', real, async (t) => {
  const application = await apply(KINDS.Application.build('old', { hostNetwork: true }))
  await setPolicy('late', { match: [{ names: ['old'] }], lock: ['hostNetwork'], enforce: { safe: true } })
  const stored = []
  for (let i = 0; i < 100; i++) stored.push(await patch(application, { status: { health: { message: `check ${i}` } } }))
  t.strictSame(
    stored.map(({ spec, metadata, status }) => [spec, metadata.annotations, status.health.message]),
    Array.from({ length: 100 }, (_, i) => [application.spec, undefined, `check ${i}`]),
  )
  const { status, stderr } = await kubectl(
    'apply',
    KINDS.Application.build('old', { hostNetwork: true, more: 1 }),
    '--server-side',
    '--force-conflicts',
  )
  t.match({ status, stderr }, { status: 0, stderr: /Warning: .*hostNetwork/ }, 'an old violation warns')
})

t.test('Pods are mirrored in the namespaces that opt in, ephemeral containers too', real, async (t) => {
  const mirror = (name, spec) =>
    ours('RegistryMirror', name, {
      match: [{ names: ['none'] }],
      pods: { namespaceSelector: { matchLabels: { mirror: 'yes' } } },
      ...spec,
    })
  await plane.createNamespace('mirrored', { mirror: 'yes' })
  await apply(mirror('audit', { mirrors: [{ from: 'quay.io', to: 'audit.test' }], action: 'Audit' }))
  await apply(
    mirror('pods', { mirrors: [{ from: 'docker.io', to: 'mirror.test/hub' }], imagePullSecrets: ['regcred'] }),
  )
  const containers = [
    { name: 'a', image: 'nginx:1.27' },
    { name: 'b', image: 'quay.io/acme/b' },
  ]
  const create = (namespace, options) =>
    plane.client.create(POD, { metadata: { generateName: 'web-', namespace }, spec: { containers } }, options)
  const images = (list) => list.map(({ image }) => image)
  await eventually(
    'the mirror is in force',
    async () => (await create('mirrored', { dryRun: true })).spec.imagePullSecrets,
  )

  const { metadata, spec } = await create('mirrored')
  t.strictSame(images(spec.containers), ['mirror.test/hub/library/nginx:1.27', 'quay.io/acme/b'])
  t.strictSame(spec.imagePullSecrets, [{ name: 'regcred' }])
  t.strictSame(images((await create('default')).spec.containers), images(containers))

  succeeded(
    await plane.kubectl(['debug', metadata.name, '--namespace=mirrored', '--image=busybox', '--profile=general']),
  )
  const debugged = await plane.client.get(POD, 'mirrored', metadata.name)
  t.strictSame(images(debugged.spec.ephemeralContainers), ['mirror.test/hub/library/busybox'])
})

t.test(
  "a controller's refused write leaves one Event on the release; a person's or a dry run leaves none",
  real,
  async (t) => {
    await policiesArrived()
    const write = (input, as, ...flags) =>
      plane.kubectl(['apply', '--server-side', '--force-conflicts', '--filename=-', ...flags], { input, as })
    const bad = (name) => helmRelease(name, { values: { hostNetwork: true } })
    await write(bad('guarded-by-hand'), 'admin')
    await write(bad('guarded-dry'), 'supervisor', '--dry-run=server')
    await write(bad('guarded-new'), 'supervisor')
    await write(bad('guarded-new'), 'supervisor')
    await write(values('team', 'hostNetwork: true'), 'supervisor')
    const events = await eventually('the Events are written', async () => {
      const { items } = (
        await plane.client.pages(EVENT, { namespace: 'default', fieldSelector: 'reason=WriteRefused' }).next()
      ).value
      return items.length >= 2 && items
    })
    const { uid } = (await get(helmRelease('guarded'))).metadata
    t.strictSame(events.map(({ involvedObject }) => [involvedObject.name, involvedObject.uid]).sort(), [
      ['guarded', uid],
      ['guarded-new', undefined],
    ])
    for (const { message } of events) t.match(message, /^system:rke2-supervisor could not write [^]*hostNetwork/)
  },
)
