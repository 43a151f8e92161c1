// Settings that mean something to one controller alone.
import t from 'tap'
import { adapterOf, releasesOf } from '../../src/adapters/registry.ts'
import { NO_OBJECTS } from '../../src/kube/object.ts'
import { denials, policy, stream, tree } from '../cli/tree.ts'
import { admit, argo, check, flux, fluxSource, helmChart, project, world } from '../engine/world.ts'

const claimOf = (object) => adapterOf(object).claims(object, releasesOf(object, NO_OBJECTS))[0]

t.test('the keys that RKE2 injects are free in a HelmChart alone', async (t) => {
  const values = { global: { systemDefaultRegistry: 'r.example.com' } }
  const denied = (release) => check(release, { policy: { allowOnly: ['size'] } }).denied
  t.same(denied(helmChart({ values })), [])
  for (const release of [flux({ values }), argo({ valuesObject: values }), project(values)])
    t.same(denied(release), ['allowOnly global.systemDefaultRegistry'], release.kind)
})

t.test('a helmVersion or a manager that the k3s controller passes by is a channel', async (t) => {
  const denied = (...parts) => check(helmChart(...parts), { policy: { enforce: { a: 1 } } }).denied
  t.same(denied({ helmVersion: 'v3' }), [])
  t.same(denied({ helmVersion: 'v4' }), ['channel'])
  t.same(denied({}, { annotations: { 'helmcharts.cattle.io/managed-by': '' } }), ['channel'])
})

t.test('a HelmChart with the ConfigMap driver has no release Secrets', async (t) => {
  const storage = (driver) => claimOf(helmChart({ driver })).storageNamespace
  t.same([storage('secret'), storage('configmap')], ['apps', undefined])
})

t.test("an ExternalArtifact can change a chart's own values, but cannot outrank ours", async (t) => {
  const built = (name, values = {}) => flux({ chartRef: { kind: 'ExternalArtifact', name }, values })
  const policy = { lock: ['debug'] }
  t.same(check(built('a'), { policy }).denied, ['channel'])
  t.same(check(built('a'), { policy: { ...policy, allowChannels: ['valueFiles'] } }).denied, [])
  t.same(check(built('a'), { policy: { enforce: { debug: false } } }).denied, [])
  t.same(admit(built('a', { size: 2 }), world({ policy }), built('a')).denied, [], 'a stored one is only warned of')
  t.same(admit(built('b'), world({ policy }), built('a')).denied, ['channel'], 'another artifact is new')
})

t.test('a HelmRelease that waits is pending', async (t) => {
  for (const [reason, message, state] of [
    ['SourceNotReady', 'no artifact yet', 'pending'],
    ['HealthCheckCanceled', 'a new revision arrived', 'pending'],
    ['ArtifactFailed', 'Source not ready: artifact not found', 'pending'],
    ['ArtifactFailed', 'Could not load chart', 'failed'],
  ]) {
    const status = { conditions: [{ type: 'Ready', status: 'False', reason, message }] }
    t.same(claimOf({ ...flux(), status }).status, { state, reason: message })
  }
})

t.test('a tag beside a digest tells which chart to render, and proves nothing to a policy', async (t) => {
  const objects = [fluxSource('OCIRepository', 'x', { url: 'oci://r/web', ref: { tag: '4.0.0', digest: 'sha256:1' } })]
  const policy = { allowCharts: [{ version: '4.x' }] }
  const report = check(flux({ chartRef: { kind: 'OCIRepository', name: 'x' } }), { policy, objects })
  t.same([report.chartVersion, report.denied], ['4.0.0', ['allowCharts']])
})

t.test(
  "a chart in a checkout has its Chart.yaml's name, and keeps the policies that a cluster would apply",
  async (t) => {
    const url = 'https://git.example.com/site.git'
    const chart = { spec: { chart: './deploy/helm/', sourceRef: { kind: 'GitRepository', name: 'site' } } }
    const objects = [fluxSource('GitRepository', 'site', { url }), flux({ chart, values: { a: 1, b: 1 } })]
    const { json, write } = tree(t, {
      'app.yaml': stream(...objects.map((object) => `${JSON.stringify(object)}\n`)),
      'site/deploy/helm/Chart.yaml': 'name: shop\nversion: 3.1.0\n',
      'p.yaml': stream(
        policy('match: [{charts: [shop]}]\nlock: [a]', 'by-name'),
        policy('match: [{charts: [helm]}]\nexclude: [{charts: [shop]}]\nlock: [b]', 'by-folder'),
      ),
    })
    const seen = async () => {
      const { releases } = await json(`check -p p.yaml --repo ${url}=site app.yaml`)
      const warned = releases[0].findings.some(({ rule }) => rule === 'chartFolder')
      return [
        releases[0].chart,
        denials(releases)
          .map((place) => place.at(-1))
          .sort(),
        warned,
      ]
    }
    t.same(await seen(), ['shop', ['a', 'b'], true])
    write('site/deploy/helm/Chart.yaml', 'name: [')
    t.same(await seen(), ['helm', ['b'], false])
  },
)
