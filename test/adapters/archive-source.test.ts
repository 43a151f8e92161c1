import t from 'tap'
import { digestOf } from '../../src/adapters/archive-source.ts'
import { releasesOf } from '../../src/adapters/registry.ts'
import { application, config, flux, fluxSource, helmChart, packaged, project, world } from '../engine/world.ts'

const chartOf = (object, ...objects) => releasesOf(object, world({ objects }).objects)[0].chart
const REPO = 'https://charts.example.com/stable'
const REGISTRY = 'oci://registry.example.com/charts'
const DIGEST = digestOf('')
const template = (more?) => ({
  chart: 'web',
  version: '1.x',
  sourceRef: { kind: 'HelmRepository', name: 'r' },
  ...more,
})
const templated = (more?) => flux({ chart: { spec: template(more) } })
const referring = (kind) => flux({ chartRef: { kind, name: 'r' } })
const repository = (url = REPO) => fluxSource('HelmRepository', 'r', { url })
const oci = (ref?, more?) => fluxSource('OCIRepository', 'r', { url: `${REGISTRY}/web`, ref, ...more })
const argo = (source) => application({ source: { targetRevision: '1.x', helm: { releaseName: 'a' }, ...source } })

t.test('every controller spells one chart in one repository alike', async (t) => {
  for (const chart of [
    chartOf(templated(), repository()),
    chartOf(referring('HelmChart'), fluxSource('HelmChart', 'r', template()), repository()),
    chartOf(helmChart({ repo: REPO, version: '1.x' })),
    chartOf(argo({ repoURL: REPO, chart: 'web' })),
  ]) {
    t.strictSame(chart.archive(), { type: 'repository', url: REPO, name: 'web', version: '1.x' })
    t.equal(chart.origin(), `${REPO}/web`)
  }
  for (const chart of [
    chartOf(templated(), repository(`${REGISTRY}/`)),
    chartOf(referring('OCIRepository'), oci({ semver: '1.x', tag: 'ignored' })),
    chartOf(helmChart({ chart: `${REGISTRY}/web`, version: '1.x' })),
    chartOf(argo({ repoURL: REGISTRY.slice(6), chart: 'web' })),
    chartOf(argo({ repoURL: `${REGISTRY}/web`, path: '.' })),
  ]) {
    t.strictSame(chart.archive(), { type: 'oci', url: `${REGISTRY}/web`, version: '1.x' })
    t.equal(chart.origin(), `${REGISTRY}/web`)
  }
})

t.test("each controller's own ways to name an archive", async (t) => {
  const embedded = chartOf(helmChart({ chartContent: btoa('bytes'), repo: REPO }))
  t.same([embedded.archive().type, embedded.origin()], ['embedded', digestOf('bytes')])
  t.same(chartOf(packaged()).archive(), { type: 'apiServer', path: '/static/charts/web-1.2.3.tgz' })
  t.same(chartOf(helmChart({ chart: `${REPO}/web.tgz` })).archive(), { type: 'url', url: `${REPO}/web.tgz` })
  t.same(chartOf(helmChart({ chart: 'oci://r:5000/web:1.0.0', plainHTTP: true })).archive(), {
    type: 'oci',
    url: 'oci://r:5000/web',
    version: '1.0.0',
    plainHttp: true,
  })
  const pinned = (...spec) => chartOf(referring('OCIRepository'), oci(...spec)).archive()
  t.match(pinned(), { version: 'latest' })
  t.match(pinned({ digest: DIGEST, semver: '1.x' }, { insecure: true }), { version: DIGEST, plainHttp: true })
  t.match(pinned({ semver: '1.x', semverFilter: '-rc' }), { tagFilter: '-rc' })
})

t.test('a chart with no archive says why, and whether one may come', async (t) => {
  for (const [object, reason, pending] of [
    [templated(), 'its HelmRepository r was not found', true],
    [referring('OCIRepository'), 'its OCIRepository r was not found', true],
    [config(), 'its HelmChart was not found', true],
    [referring('ExternalArtifact'), 'its ExternalArtifact r is not read by valuesguard'],
    [argo({ repoURL: 'https://git.example.com/r', path: 'web' }), 'it is in a Git repository'],
    [helmChart(), 'its HelmChart names no repo'],
    [project({}), 'it is built into its operator'],
  ]) {
    t.strictSame(chartOf(object).archive(), { type: 'none', reason, ...(pending && { pending }) })
    t.equal(chartOf(object).origin(), undefined)
  }
})

t.test("an origin holds no login, and cannot pass for another chart's", async (t) => {
  const origin = (repo, chart = 'web') => chartOf(helmChart({ repo, chart })).origin()
  t.equal(origin('https://me:secret@Charts.Example.com:443/stable/'), `${REPO}/web`)
  t.notMatch(origin(`${REPO}?token=secret`), 'secret')
  const others = [
    origin(REPO),
    undefined,
    ...['a', 'b'].map((namespace) =>
      chartOf(templated({ sourceRef: { kind: 'Bucket', name: 'r', namespace } })).origin(),
    ),
    ...['a', 'b'].map((chart) =>
      chartOf(
        templated({ chart, sourceRef: { kind: 'GitRepository', name: 'r' } }),
        fluxSource('GitRepository', 'r', { url: REPO }),
      ).origin(),
    ),
    origin(`${REPO}?channel=a`),
    origin(`${REPO}?channel=b`),
    origin('https://charts.example.com', 'stable/web'),
    chartOf(templated({ valuesFiles: ['values-prod.yaml'] }), repository()).origin(),
  ]
  t.equal(new Set(others).size, others.length)
})

t.test("Flux's artifact counts only once it answers the present spec", async (t) => {
  const artifact = { url: 'http://source-controller/web.tgz', digest: DIGEST }
  const fetched = (source, status?) => ({
    ...source,
    metadata: { ...source.metadata, generation: 2 },
    status: { observedGeneration: 2, artifact, ...status },
  })
  const generated = fetched(fluxSource('HelmChart', 'apps-app', template()))
  const found = { type: 'artifact', ...artifact }
  t.same(chartOf(templated(), generated).artifact(), found)
  t.same(chartOf(referring('OCIRepository'), fetched(oci())).artifact(), found)
  t.same(chartOf(referring('HelmChart'), fetched(fluxSource('HelmChart', 'r', template()))).artifact(), found)
  const elsewhere = { ...generated, metadata: { ...generated.metadata, namespace: 'sources' } }
  t.same(
    chartOf(templated({ sourceRef: { ...template().sourceRef, namespace: 'sources' } }), elsewhere).artifact(),
    found,
  )
  for (const chart of [
    chartOf(templated()),
    chartOf(templated({ version: '2.x' }), generated),
    chartOf(templated(), fetched(generated, { observedGeneration: 1 })),
    chartOf(templated(), fetched(generated, { conditions: [{ type: 'Ready', status: 'False' }] })),
    chartOf(referring('OCIRepository'), oci()),
  ])
    t.match(chart.artifact(), { type: 'none', pending: true })
})
