import { join } from 'node:path'
import t from 'tap'
import { learnChart } from '../../src/charts/learn/learn-chart.ts'
import { mirrored } from '../../src/charts/learn/verify.ts'
import { withShelf } from '../../src/check/charts/chart-shelf.ts'
import { reviewPaths } from '../../src/check/review-paths.ts'
import { Diagnostics } from '../../src/io/diagnostics.ts'
import { tree } from '../cli/tree.ts'
import { needs } from '../support/tools.ts'
import { chart } from './charts.ts'
import { open, pod } from './learning.ts'

const HELM = { ...needs('helm'), timeout: 120_000 }
t.setTimeout(300_000)

t.test("Calico's operator is still told the mirror once its chart is learnt", HELM, async (t) => {
  const values = `{installation: {imagePath: rancher}, tigeraOperator: {registry: docker.io, image: rancher/operator}}`
  const operator = pod('{{ .Values.tigeraOperator.registry }}/{{ .Values.tigeraOperator.image }}:1')
  const { root } = tree(t, {
    ...chart('rke2-calico', values, { 'pod.yaml': operator }, {}, 'v3.99.0'),
    'mirror.yaml': `apiVersion: valuesguard.dev/v1alpha1
kind: RegistryMirror
metadata: {name: site}
spec: {learn: true, mirrors: [{from: docker.io, to: m.example}]}`,
    'release.yaml': `apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: calico, namespace: default}
spec: {repo: "https://charts.example.com", chart: rke2-calico, version: v3.99.0}`,
  })
  const options = { policies: [join(root, 'mirror.yaml')], charts: join(root, 'charts') }
  const diagnostics = new Diagnostics()
  const { releases } = await withShelf(options, diagnostics, (shelf) =>
    reviewPaths([join(root, 'release.yaml')], options, { shelf, diagnostics }),
  )
  t.equal(releases[0].report.learning.state, 'learnt')
  t.same(releases[0].report.values(), {
    installation: { registry: 'm.example' },
    tigeraOperator: { registry: 'm.example' },
  })
})

t.test('a bundled entry is kept only where the chart bears it out, and yields to what is learnt', HELM, async (t) => {
  const { local } = open(t, '{hub: quay.io, main: acme/web, unseen: acme/unseen, other: rival/other}', {
    'pod.yaml': pod('{{ .Values.hub }}/{{ .Values.main }}:1'),
  })
  const images = Object.entries({ main: 'web', unseen: 'unseen', other: 'other', absent: 'absent' }).map(
    ([path, name]) => ({ path, role: 'repository', default: `acme/${name}` }),
  )
  const learn = (more, seed = {}) =>
    learnChart(local, { seeds: [seed], bundled: [{ name: 'web', chart: 'web', images, verifiedOn: ['1.2.0'], ...more }] })
  const learnt = { hub: 'mirror.invalid/quay.io' }
  const both = { ...learnt, unseen: 'mirror.invalid/docker.io/acme/unseen' }
  t.same(mirrored({}, await learn({})), both)
  t.same(mirrored({}, await learn({}, { unseen: 'team/fork' })), both, "a release's own value changes nothing")
  t.same(mirrored({}, await learn({ verifiedOn: ['1.1.0'] })), learnt, 'it was proved on another version')
  t.same(mirrored({}, await learn({ chart: 'rke2-web' })), learnt)
})
