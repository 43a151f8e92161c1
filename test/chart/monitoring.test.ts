// The dashboard and the alerts, held against the servers' own registries.
import { readFileSync } from 'node:fs'
import { parser } from '@prometheus-io/lezer-promql'
import t from 'tap'
import { parse } from 'yaml'
import { CHART } from '../../src/bootstrap/chart.ts'
import { Metrics as ControllerMetrics } from '../../src/controller/metrics.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { Metrics as WebhookMetrics } from '../../src/webhook/metrics.ts'
import { needs } from '../support/tools.ts'
import { named, render } from './chart.ts'

const read = (...path) => readFileSync(packagePath(...path), 'utf8')
const dashboard = JSON.parse(read(CHART, 'dashboards', 'valuesguard.json'))

/** What Prometheus adds to each series. */
const TARGET_LABELS = ['job', 'instance']
const LABELS = new Map([
  ['up', []],
  // install.test.ts finds these two on a real API server.
  ['apiserver_admission_webhook_rejection_count', ['name', 'error_type']],
  ['apiserver_admission_webhook_fail_open_count', ['name']],
])
const webhook = new WebhookMetrics(
  () => 0,
  () => new Date(),
)
for (const { registry } of [webhook, new ControllerMetrics(() => undefined)]) {
  for (const { name, type, labelNames } of registry.getMetricsAsArray()) {
    if (type === 'histogram') LABELS.set(`${name}_bucket`, [...labelNames, 'le'])
    else LABELS.set(name, labelNames)
  }
}

/** `shown` are the labels that a legend or a summary takes from the result. */
function faultsOf(query, shown = []) {
  const text = query.replaceAll('$__rate_interval', '5m')
  const below = (node, type) => {
    const found = []
    node.cursor().iterate((one) => void (one.name === type && found.push(one.node)))
    return found
  }
  const textOf = ({ from, to }) => text.slice(from, to)
  const metricsIn = (node) => below(node, 'Identifier').map(textOf)
  const lacking = (node, labels) =>
    metricsIn(node).flatMap((metric) => {
      const known = [...(LABELS.get(metric) ?? labels), ...TARGET_LABELS]
      return labels.filter((label) => !known.includes(label)).map((label) => `${metric} has no label ${label}`)
    })
  const root = parser.parse(text).topNode
  if (below(root, '⚠').length > 0) return ['no PromQL']
  const groupings = below(root, 'GroupingLabels').map((node) => ({
    scope: node.parent.parent,
    labels: below(node, 'LabelName').map(textOf),
  }))
  const kept = below(root, 'AggregateExpr').length > 0 ? groupings.flatMap(({ labels }) => labels) : shown
  return [
    ...metricsIn(root).flatMap((metric) => (LABELS.has(metric) ? [] : `no metric ${metric}`)),
    ...below(root, 'VectorSelector').flatMap((node) => lacking(node, below(node, 'LabelName').map(textOf))),
    ...groupings.flatMap(({ scope, labels }) => lacking(scope, labels)),
    ...lacking(root, shown),
    ...shown.flatMap((label) => (kept.includes(label) ? [] : `the result has no label ${label}`)),
  ]
}

t.test('a wrong name in a query is found', async (t) => {
  t.same(faultsOf('sum(valuesguard_release)'), ['no metric valuesguard_release'])
  t.same(faultsOf('valuesguard_releases{policy="a"}'), ['valuesguard_releases has no label policy'])
  t.same(faultsOf('sum by (action) (valuesguard_releases)'), ['valuesguard_releases has no label action'])
  t.same(faultsOf('sum(valuesguard_releases)', ['namespace']), ['the result has no label namespace'])
  t.same(faultsOf('sum(valuesguard_releases'), ['no PromQL'])
})

t.test("the dashboard's queries name real metrics and labels", async (t) => {
  for (const { title, targets } of dashboard.panels) {
    for (const { expr, legendFormat = '' } of targets)
      t.same(faultsOf(expr, legendFormat.match(/(?<={{)\w+/g) ?? []), [], title)
  }
  for (const { name, query } of dashboard.templating.list.filter(({ type }) => type === 'query')) {
    const [, metric, label] = /^label_values\((\w+), (\w+)\)$/.exec(query)
    t.same(faultsOf(metric, [label]), [], name)
  }
  const used = new Set(JSON.stringify(dashboard.panels).match(/(?<=\${?)[a-z]+/g))
  t.same([...used].sort(), dashboard.templating.list.map(({ name }) => name).sort(), 'and real variables')
})

t.test('so do the alerts', async (t) => {
  for (const { alert, expr, annotations } of parse(read('deploy', 'alerts.yaml')).groups[0].rules) {
    t.same(faultsOf(expr, annotations.summary.match(/(?<=\$labels\.)\w+/g) ?? []), [], alert)
  }
})

t.test("the chart hands the dashboard to Grafana's sidecar when asked", needs('helm'), async (t) => {
  const own = { enabled: true, namespace: 'monitoring', labels: { board: 'yes' }, annotations: { folder: 'Policy' } }
  const [off, on, placed] = await Promise.all([
    render(),
    render({ dashboard: { enabled: true }, serviceMonitor: { enabled: true }, controller: { reportPasses: true } }),
    render({ dashboard: own }),
  ])
  const mapIn = (objects) => named(objects, 'ConfigMap', 'valuesguard-dashboard')
  t.equal(mapIn(off), undefined)
  t.same(JSON.parse(mapIn(on).data['valuesguard.json']), dashboard)
  t.has(mapIn(on).metadata, { namespace: 'valuesguard', labels: { grafana_dashboard: '1' } })
  t.has(mapIn(placed).metadata, { namespace: own.namespace, labels: own.labels, annotations: own.annotations })
  t.equal(mapIn(placed).metadata.labels.grafana_dashboard, undefined)
  t.has(named(on, 'ServiceMonitor').spec.endpoints[1], { port: 'http', honorLabels: true })
  const passes = (objects) =>
    named(objects, 'Deployment', 'valuesguard-controller').spec.template.spec.containers[0].args.includes(
      '--report-passes',
    )
  t.same([off, on].map(passes), [false, true])
})
