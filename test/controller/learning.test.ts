// The webhook, the controller and the renderer against one API server, with nothing but a mirror.
import { readFileSync, writeFileSync } from 'node:fs'
import http from 'node:http'
import https from 'node:https'
import { once } from 'node:events'
import { join } from 'node:path'
import t from 'tap'
import { parse, stringify } from 'yaml'
import { digestOf } from '../../src/adapters/archive-source.ts'
import { FLUX_HELM_CHART } from '../../src/adapters/flux/resources.ts'
import { labelsMeeting } from '../../src/controller/charts/learnt-profiles.ts'
import { EVENT } from '../../src/kube/resources.ts'
import { CHART_PROFILES } from '../../src/policy/kinds.ts'
import { throwawayCertificate } from '../../src/webhook/certificates/issue.ts'
import { packChart, startChartRepository } from '../support/chart-repository.ts'
import { logsOf, startCli } from '../support/cli.ts'
import { needsControlPlane } from '../support/control-plane.ts'
import { eventually } from '../support/eventually.ts'
import { run, succeeded } from '../support/process.ts'
import { LOGIN, startRegistry } from '../support/registry.ts'
import { tool } from '../support/tools.ts'
import { core, helmRelease, ours } from '../webhook/fixtures.ts'
import { REPORT, setStage } from './stage.ts'

const PASSWORD = 'hunter2-of-the-team'
const WAIT = 120
const OWN = { labels: { installation: 'blue' } }
const MIRROR = ours(
  'RegistryMirror',
  'site',
  { learn: true, action: 'Deny', mirrors: [{ from: '*', to: 'mirror.example/{registry}' }] },
  OWN,
)

const POD = `apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  containers:
    - {name: app, image: "{{ .Values.image.repository }}:{{ .Chart.Version }}"}
    - {name: tools, image: "{{ .Values.tools }}"}
`

function chart(name, { version = '1.0.0', repository = `quay.io/acme/${name}`, more = '', values = {} } = {}) {
  return packChart({
    'Chart.yaml': stringify({ apiVersion: 'v2', name, version }),
    'values.yaml': stringify({ image: { repository }, tools: 'busybox', replicas: 1, ...values }),
    'templates/pod.yaml': POD + more,
  })
}

const helmChart = (name, spec) => ({
  apiVersion: 'helm.cattle.io/v1',
  kind: 'HelmChart',
  metadata: { name, namespace: 'default' },
  spec,
})

const embedded = (name, archive, values?) =>
  helmChart(name, { chartContent: archive.toString('base64'), valuesContent: values && stringify(values) })

const fluxSource = (kind, name, spec) => ({
  apiVersion: 'source.toolkit.fluxcd.io/v1',
  kind,
  metadata: { name, namespace: 'default' },
  spec: { interval: '1h', ...spec },
})

const moved = (name, version = '1.0.0') => [
  `mirror.example/quay.io/acme/${name}:${version}`,
  'mirror.example/docker.io/library/busybox',
]

const valuesIn = ({ spec }) =>
  spec.values ?? spec.source?.helm?.valuesObject ?? parse(spec.valuesContent ?? spec.source?.helm?.values ?? '{}')

/** k3s serves its static charts on the API server's port, and passes all else on. So does this. */
async function supervisor(kubeconfig, archives) {
  const config = parse(readFileSync(kubeconfig, 'utf8'))
  const { cluster } = config.clusters[0]
  const [upstream, ca] = [cluster.server, readFileSync(cluster['certificate-authority'])]
  const { cert, key } = await throwawayCertificate()
  const authorizations = []
  const server = https.createServer({ cert, key }, (request, response) => {
    const { url, method, headers } = request
    if (url.startsWith('/static/')) {
      authorizations.push(headers.authorization)
      response.writeHead(archives[url] ? 200 : 404).end(archives[url])
      return
    }
    const forward = https.request(upstream + url, { method, headers, ca }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders()
      answer.on('error', () => response.destroy()).pipe(response)
    })
    request.pipe(forward.on('error', () => response.destroy()))
    response.on('close', () => forward.destroy())
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  config.clusters[0].cluster = {
    server: `https://127.0.0.1:${server.address().port}`,
    'certificate-authority-data': btoa(cert),
  }
  writeFileSync(kubeconfig, JSON.stringify(config))
  return { authorizations, stop: () => server.close().closeAllConnections() }
}

t.test('a learnt profile gets the labels that the selector asks for', async (t) => {
  t.same(labelsMeeting(''), {})
  t.same(labelsMeeting('a=b, c==d,e in (f, g),h,!i,j!=k,l notin (m,n),o='), {
    a: 'b',
    c: 'd',
    e: 'f',
    h: 'true',
    o: '',
  })
})

t.setTimeout(900_000)
void t.test('learning charts', { ...needsControlPlane('helm', 'docker-registry'), timeout: 900_000 }, async (t) => {
  const [stage, repository, forbidden, artifacts, registry] = await Promise.all([
    setStage(t, { crds: ['valuesguard', 'flux', 'k3s', 'argo', 'openreports'] }),
    startChartRepository(),
    startChartRepository(),
    startChartRepository(),
    startRegistry({ login: true, tls: true }),
  ])
  const { plane, folder } = stage
  const socket = join(folder, 'renderer.sock')
  const startRenderer = async () => {
    const child = startCli(['renderer', '--socket', socket, '--helm-seconds', '120'], { env: { TMPDIR: folder } })
    await child.until('the renderer listens', () => logsOf(child).some(({ msg }) => msg === 'listening'))
    return child
  }
  let renderer = await startRenderer()
  t.teardown(() => Promise.all([renderer, repository, forbidden, artifacts, registry].map((one) => one.stop())))

  const archives = Object.fromEntries(
    ['content', 'static', 'artifact', 'http', 'oci', 'argo'].map((name) => [name, chart(name)]),
  )
  repository.add(archives.http)
  repository.add(archives.argo)
  await registry.pushChart('charts/oci', '1.0.0', archives.oci)
  const credentials = join(folder, 'credentials.yaml')
  writeFileSync(credentials, stringify({ [`oci://${registry.host}`]: { ...LOGIN, ca: registry.ca } }))

  // Only the Service's address leads to the artifacts, as on the host network.
  const { port } = new URL(artifacts.url)
  const sourceController = `http://source-controller.flux-system.svc.cluster.local.:${port}`
  await plane.createNamespace('flux-system')
  await plane.apply(core('Service', 'source-controller', { spec: { ports: [{ port: 80 }] } }, 'flux-system'))
  const service = succeeded(
    await plane.kubectl(['get', 'service/source-controller', '-n', 'flux-system', '-o', 'json']),
  )
  const behindService = http.createServer((request, response) => response.end(artifacts.routes.get(request.url)))
  await once(behindService.listen(Number(port), JSON.parse(service).spec.clusterIP), 'listening')
  t.teardown(() => behindService.close().closeAllConnections())

  const start = await stage.install('valuesguard', { hostNetwork: { enabled: true }, readSecrets: true })
  const k3s = await supervisor(start.kubeconfig, { '/static/charts/static-1.0.0.tgz': archives.static })
  t.teardown(k3s.stop)
  const flags = [
    ...['--policy-selector', 'installation=blue', '--chart-credentials', credentials, '--chart-refresh', '2'],
    ...['--chart-origins', [repository.url, `oci://${registry.host}`, sourceController].join()],
  ]
  let controller = start(...flags, '--renderer', socket)

  const fluxChart = { chart: 'artifact', version: '1.x', sourceRef: { kind: 'HelmRepository', name: 'charts' } }
  async function publishArtifact(archive) {
    const { url, digest } = artifacts.add(archive)
    const artifact = {
      url: sourceController + new URL(url).pathname,
      digest,
      path: new URL(url).pathname,
      revision: '1',
      lastUpdateTime: '2026-01-01T00:00:00Z',
    }
    await plane.client.patch(
      FLUX_HELM_CHART,
      'default',
      'default-artifact',
      { status: { artifact } },
      { subresource: 'status' },
    )
  }
  const releases = {
    content: embedded('content', archives.content),
    static: helmChart('static', { chart: 'https://%{KUBERNETES_API}%/static/charts/static-1.0.0.tgz' }),
    artifact: helmRelease('artifact', { chart: { spec: fluxChart } }),
    http: helmChart('http', { repo: repository.url, chart: 'http', version: '1.x' }),
    oci: helmChart('oci', { chart: `oci://${registry.host}/charts/oci`, version: '1.0.0' }),
    argo: {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name: 'argo', namespace: 'default' },
      spec: {
        project: 'default',
        destination: { server: 'https://kubernetes.default.svc', namespace: 'default' },
        source: { repoURL: repository.url, chart: 'argo', targetRevision: '1.0.0' },
      },
    },
  }

  const store = (...objects) => plane.apply(objects)
  const holding = (release, text) =>
    eventually(
      `${release.metadata.name} holds ${text}`,
      async () => {
        const stored = await stage.get(release)
        return JSON.stringify(valuesIn(stored)).includes(text) && stored
      },
      WAIT,
    )
  /** What Helm itself makes of the stored values. */
  async function imagesOf(stored, archive) {
    const file = join(folder, `${stored.metadata.name}.tgz`)
    writeFileSync(file, archive)
    const input = JSON.stringify(valuesIn(stored))
    const manifests = succeeded(await run(tool('helm'), ['template', file, '--values', '-'], { input }))
    return [...manifests.matchAll(/image: "(.*?)"/g)].map(([, image]) => image)
  }
  const learnings = (outcome = 'learnt') => controller.metric(`chart_learnings_total{outcome="${outcome}"}`)
  const profiles = async (name?) =>
    (await stage.list(CHART_PROFILES)).filter(({ spec }) => !name || spec.chart === name)
  const resultOn = (name, pattern) =>
    eventually(
      `the report on ${name} says ${pattern}`,
      async () => (await stage.reportOn(name))?.results.find(({ message }) => pattern.test(message)),
      WAIT,
    )
  const eventOn = (name, reason) =>
    eventually(`${name} has the Event ${reason}`, async () =>
      (await stage.eventsAbout(name)).find((event) => event.reason === reason),
    )
  const isQuiet = async () =>
    (await controller.metric('chart_queue_depth')) + (await controller.metric('queue_depth')) === 0

  await t.test('a mirror alone moves every image of a chart from each source', async (t) => {
    await store(MIRROR, fluxSource('HelmRepository', 'charts', { url: forbidden.url }))
    await store(fluxSource('HelmChart', 'default-artifact', fluxChart))
    await publishArtifact(archives.artifact)
    const twin = embedded('twin', archives.content, { replicas: 2 })
    await store(...Object.values(releases), twin)
    for (const [name, release] of Object.entries(releases)) {
      t.same(await imagesOf(await holding(release, 'mirror.example'), archives[name]), moved(name), name)
    }
    await holding(twin, 'mirror.example')
    t.equal(await learnings(), 6, 'two releases of one archive cost one learning')
    t.same(
      (await profiles()).map(({ spec }) => spec.digest).sort(),
      Object.values(archives)
        .map((archive) => digestOf(archive))
        .sort(),
    )
    t.same([...new Set(k3s.authorizations)], [undefined], 'the API server gets no token with a static chart')
    await eventually('no release has a report', async () => (await stage.list(REPORT)).length === 0, WAIT)
  })

  await t.test('a chart that cannot be fetched or learnt gets its cause, and holds up no other', async (t) => {
    forbidden.add(chart('elsewhere'))
    repository.routes.set('/silent.tgz', () => undefined)
    const failing = [
      helmChart('silent', { chart: `${repository.url}/silent.tgz` }),
      helmChart('elsewhere', { repo: forbidden.url, chart: 'elsewhere' }),
      embedded('broken', chart('broken', { more: '{{ fail "out of order" }}' })),
    ]
    const needy = chart('needy', {
      more: '# {{ required "a name" .Values.name }}\n{{ if .Values.password }}{{ fail .Values.password }}{{ end }}',
    })
    const seeded = embedded('needy', needy, { name: 'given' })
    seeded.spec.valuesSecrets = [{ name: 'needy', keys: ['values'] }]
    await store(core('Secret', 'needy', { stringData: { values: `password: ${PASSWORD}` } }))
    await store(...failing, seeded)
    const stored = await holding(seeded, 'mirror.example')
    t.same(
      await imagesOf(stored, needy),
      moved('needy'),
      'its own values seed it, without the Secret that would fail it',
    )
    t.match(await resultOn('elsewhere', /not in --chart-origins/), { result: 'error', rule: 'chart' })
    t.match(await resultOn('broken', /out of order/), { properties: { reason: 'ChartNotLearnt' } })
    t.match(await eventOn('elsewhere', 'ChartNotFetched'), { message: forbidden.url })
    t.same(forbidden.requests, [])
    t.equal(await controller.metric('chart_failures'), 2)
    t.notMatch(JSON.stringify([await profiles(), await stage.list(REPORT), controller.process.stdout]), PASSWORD)
    await Promise.all([...failing, seeded].map(stage.remove))
  })

  const picky = chart('picky', {
    values: { mode: 'plain', helper: 'alpine' },
    more: `    - {name: fixed, image: "quay.io/acme/fixed:1"}
{{- if eq (.Values.mode | sha1sum | trunc 6) "${digestOf('special', 'sha1').slice(5, 11)}" }}
    - {name: helper, image: "{{ .Values.helper }}:1"}
    - {name: hidden, image: "quay.io/acme/hidden:1"}
{{- end }}
`,
  })
  const special = embedded('special', picky, { mode: 'special' })

  await t.test('an image that stays outside is reported; one that another release shows is learnt', async (t) => {
    await store({ ...MIRROR, spec: { ...MIRROR.spec, action: 'Warn' } }, embedded('plain', picky))
    t.match(await resultOn('plain', /the image quay.io\/acme\/fixed:1/), { result: 'fail', policy: 'site' })
    await eventOn('plain', 'PolicyViolation')
    t.equal(await learnings('merged'), 0)
    await store(embedded('similar', picky, { replicas: 3 }))
    await holding(embedded('similar', picky), 'mirror.example')
    await store(special)
    t.match(await imagesOf(await holding(special, 'alpine'), picky), { 3: 'mirror.example/docker.io/library/alpine:1' })
    await resultOn('special', /renders the image quay.io\/acme\/hidden:1/)
    t.equal((await stage.reportOn('special')).summary.fail, 2, 'each image is reported once')
    await eventOn('special', 'PolicyViolation')
    t.equal(await learnings('merged'), 1)
    t.same(
      (await profiles('picky')).map(({ spec }) => spec.images.map(({ path }) => path).sort()),
      [['helper', 'image.repository', 'tools']],
    )
  })

  await t.test('an image that a wrong profile corrupts is reported', async (t) => {
    const images = [{ path: 'extra', role: 'repository', default: 'acme/extra' }]
    const wrong = ours('ChartProfile', 'wrong', { chart: 'prefixed', images }, OWN)
    const more = '    - {name: extra, image: "docker.io/{{ .Values.extra }}:1"}\n'
    const release = embedded('prefixed', chart('prefixed', { values: { extra: 'acme/extra' }, more }))
    await store(wrong)
    await store(release)
    t.match(await resultOn('prefixed', /has the mirror inside its name/), {
      result: 'fail',
      policy: 'site',
      message: /the image docker.io\/mirror.example\/docker.io\/acme\/extra:1, .*set the values that spell it/,
    })
    await stage.remove(release)
    await stage.remove(wrong)
  })

  await t.test("a learnt profile keeps a bundled one's entry that no render shows", async (t) => {
    const release = embedded('calico', chart('rke2-calico', { values: { installation: { imagePath: 'rancher' } } }))
    await store(release)
    const { installation } = valuesIn(await holding(release, 'library/busybox'))
    t.same(installation, { registry: 'mirror.example/docker.io' })
    await stage.remove(release)
  })

  const lock = ours('ValuesPolicy', 'lock', { match: [{ names: ['http'] }], lock: ['replicas'] }, OWN)

  await t.test('a new version inside a range is learnt, and its old profile goes', async (t) => {
    await store(lock)
    t.notOk((await stage.statusOf(lock, ({ matched }) => matched === 1)).UnknownPaths)
    const before = await learnings()
    const next = (name) =>
      chart(name, {
        version: '1.1.0',
        repository: `quay.io/acme/${name}-ng`,
        values: { replicas: undefined, replicaCount: 1 },
      })
    repository.add(next('http'))
    await publishArtifact(next('artifact'))
    for (const name of ['http', 'artifact']) {
      t.same(await imagesOf(await holding(releases[name], '-ng'), next(name)), moved(`${name}-ng`, '1.1.0'))
      await eventually('the old profile goes', async () => (await profiles(name)).length === 1)
      t.equal((await profiles(name))[0].spec.digest, digestOf(next(name)))
    }
    t.equal(await learnings(), before + 2)
  })

  await t.test('a policy whose path a chart lacks says so, with or without a mirror', async (t) => {
    const message = /lock names replicas, but the chart http 1\.1\.0 has no replicas/
    t.match(await stage.statusOf(lock, (status) => status.UnknownPaths), { UnknownPaths: { status: 'True', message } })
    t.match(await eventOn('lock', 'UnknownPaths'), { message })

    const typo = ours('ValuesPolicy', 'typo', { match: [{ names: ['unmirrored'] }], lock: ['replcias'] }, OWN)
    await store({ ...MIRROR, spec: { ...MIRROR.spec, action: 'Warn', exclude: [{ names: ['unmirrored'] }] } }, typo)
    await stage.statusOf(MIRROR)
    await store(embedded('unmirrored', chart('unmirrored')))
    const { UnknownPaths } = await stage.statusOf(typo, (status) => status.UnknownPaths)
    t.match(UnknownPaths.message, /unmirrored 1\.0\.0 has no replcias; did you mean replicas/)
    t.same(await profiles('unmirrored'), [])
    await store({ ...typo, spec: { ...typo.spec, lock: ['replicas'] } })
    await stage.statusOf(typo, (status) => !status.UnknownPaths)
  })

  await t.test('a profile goes with the last release that uses it', async (t) => {
    await Promise.all([releases.oci, helmChart('twin', {})].map(stage.remove))
    await eventually(
      'the profiles go',
      async () => (await profiles('oci')).length + (await profiles('needy')).length === 0,
    )
    t.equal((await profiles('content')).length, 1)
  })

  await t.test('a restart learns nothing twice, and writes nothing', async (t) => {
    await controller.process.stop('SIGTERM')
    const requests = stage.record()
    controller = start(...flags, '--renderer', socket)
    await controller.says('reviewed everything')
    await eventually('every chart is examined', isQuiet, WAIT)
    t.same(await Promise.all(['learnt', 'merged', 'failed'].map(learnings)), [0, 0, 0])
    t.same(requests.writes(), [])
  })

  await t.test('a killed renderer costs one report, and what we wrote stays meanwhile', async (t) => {
    const next = chart('content', { version: '2.0.0', repository: 'quay.io/acme/content-ng' })
    const before = valuesIn(await stage.get(releases.content))
    renderer.signal('SIGSTOP')
    const admitted = await stage.patch(releases.content, { spec: { chartContent: next.toString('base64') } })
    t.same(valuesIn(admitted), before, 'admission waits for nothing')
    await eventually('the controller waits for the renderer', () => controller.metric('chart_queue_depth'))
    await renderer.stop()
    await resultOn('content', /cannot be learnt.*the renderer/)
    t.same(valuesIn(await stage.get(releases.content)), before)
    renderer = await startRenderer()
    t.same(await imagesOf(await holding(releases.content, '-ng'), next), moved('content-ng', '2.0.0'))
    await eventually('the report goes', async () => !(await stage.reportOn('content')), WAIT)
    const faults = (await stage.list(EVENT)).filter(({ message }) => message.includes('the renderer'))
    t.same([...new Set(faults.map(({ involvedObject }) => involvedObject.name))], ['content'])
  })

  await t.test('with no renderer, the report says so and the profiles stay', async (t) => {
    await controller.process.stop('SIGTERM')
    controller = start(...flags)
    await store(embedded('late', chart('late')))
    await resultOn('late', /without --renderer/)
    t.equal((await profiles('static')).length, 1)
  })
})
