import t from 'tap'
import { needs } from '../support/tools.ts'
import { helmRelease, policy, stream, tree } from './tree.ts'

const CHART = {
  'web/Chart.yaml':
    'apiVersion: v2\nname: podinfo\nversion: 1.0.0\ndependencies: [{name: cache, version: 1.0.0, condition: cache.enabled}]',
  'web/values.yaml': 'hostNetwork: false\nannotations: {}\nenv: []\nextra:\nimage: {tag: v1}\ncache: {enabled: false}',
  'web/charts/cache/Chart.yaml': 'apiVersion: v2\nname: cache\nversion: 1.0.0',
  'web/charts/cache/values.yaml': 'memory: 1Gi',
}
const RIGHT = policy(
  "lock: [hostNetwork, annotations.a, 'env[0].name', extra.a, '**.privileged', cache.memory, global.x]",
)
const WRONG = stream(
  policy('lock:\n- hostNetwrok\n- cache.memroy\nenforce:\n  image:\n    tag: {a: 1}'),
  policy('match: [{charts: [other]}]\nlock: [anything]', 'other'),
)

t.test('paths that a chart and its subcharts lack are flagged at their lines', needs('helm'), async (t) => {
  const { run } = tree(t, { ...CHART, 'right.yaml': RIGHT, 'wrong.yaml': WRONG, 'web.yaml': helmRelease('web') })
  t.match(await run('check -p right.yaml --chart web'), { status: 0, stderr: /^$/ })
  const { status, stderr } = await run('check -p wrong.yaml --chart web')
  t.equal(status, 1)
  t.same(stderr.trimEnd().split('\n'), [
    'warning: wrong.yaml:10: enforce names image.tag.a, but in the chart podinfo, image.tag is not a map',
    'warning: wrong.yaml:6: lock names hostNetwrok, but the chart podinfo has no hostNetwrok; did you mean hostNetwork?',
    'warning: wrong.yaml:7: lock names cache.memroy, but the chart podinfo has no cache.memroy; did you mean cache.memory?',
  ])
  t.match(await run('check -p wrong.yaml --chart web web.yaml'), { status: 0, stderr: /hostNetwrok/ })
})

t.test("without Helm, the chart's files are still held against", async (t) => {
  const { run } = tree(t, { ...CHART, 'wrong.yaml': WRONG })
  const { stderr } = await run('check -p wrong.yaml --chart web', { env: { PATH: '' } })
  t.match(stderr, 'hostNetwrok')
  t.match(stderr, 'memroy')
  t.match(await run('check -p wrong.yaml --chart .'), { status: 2, stderr: /not a chart/ })
})
