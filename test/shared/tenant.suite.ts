// The library's policy for tenants against real charts: in `check --charts`, and in the gate before a real Helm.
import { readFileSync } from 'node:fs'
import t from 'tap'
import { packagePath } from '../../src/io/package-root.ts'
import { mergeAll } from '../../src/values/tree.ts'
import { chartPath, check, helmRelease, libraryPath, needsCharts } from '../policy/real-charts.ts'
import { ControlPlane } from '../support/control-plane.ts'
import { run, succeeded } from '../support/process.ts'
import { tool } from '../support/tools.ts'
import { startWebhook } from '../support/webhook.ts'
import { CHARTS } from './tenant-routes.ts'

t.setTimeout(20 * 60_000)

const POLICY = libraryPath('contained-tenants')
const TENANT = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', labels: { tenant: 'blue' } } }

/** Each has a name, values, and what its refusal must say. */
function casesOf({ base = {}, clean, byDefault, routes }) {
  return [
    ['default', base, byDefault],
    ['clean', mergeAll([base, clean])],
    ...Object.entries(routes).map(([name, [values, harm]]) => [name, mergeAll([base, clean, values]), harm]),
  ]
}

t.test('check refuses every route, and admits the clean form', { ...needsCharts }, async (t) => {
  for (const [chart, entry] of Object.entries(CHARTS)) {
    const cases = casesOf(entry)
    const objects = [TENANT, ...cases.map(([name, values]) => helmRelease(chart, values, name))]
    const releases = await check(POLICY, objects, ['--charts', chartPath(chart), '--kube-version', '1.34.0'])
    for (const [name, , harm] of cases) {
      const { allowed, findings } = releases.find((release) => release.name === name)
      const isNamed = findings.some(({ message }) => message.includes(harm))
      if (harm) t.same([allowed, isNamed], [false, true], `${chart}: ${name} is refused`)
      else t.same([allowed, findings], [true, []], `${chart}: ${name} is admitted`)
    }
  }
})

t.test('the gate does the same for helm install', { ...needsCharts }, async (t) => {
  const plane = await ControlPlane.start()
  t.teardown(() => plane.stop())
  await plane.apply(readFileSync(POLICY, 'utf8'))
  const helm = (args, input) => run(tool('helm'), args, { input, env: { KUBECONFIG: plane.kubeconfig } })
  const gate = ['--set=readSecrets=true,releaseGate.enabled=true,releaseGate.failurePolicy=Fail', '-n', 'valuesguard']
  const template = ['template', 'valuesguard', packagePath('charts/valuesguard'), '-s', 'templates/webhooks.yaml']
  const manifests = succeeded(await helm([...template, '--kube-version=1.34.0', ...gate]))
  const webhook = await startWebhook(plane, { args: ['--release-gate-fails-closed', '--drain-seconds=0'], manifests })
  t.teardown(() => webhook.stop())

  // No pod runs here, so a hook would never end. The record holds the hooks all the same.
  const flags = ['-f', '-', '--no-hooks', '--skip-crds', '--skip-schema-validation']
  for (const [chart, entry] of Object.entries(CHARTS)) {
    for (const [name, values, harm] of casesOf(entry)) {
      const namespace = `${name}-${chart}`
      await plane.createNamespace(namespace, TENANT.metadata.labels)
      const args = ['install', name, chartPath(chart), '-n', namespace, ...flags]
      const { status, stderr } = await helm(args, JSON.stringify(values))
      const isRefused = stderr.includes('denied the request') && stderr.includes(harm)
      if (harm) t.same([status, isRefused], [1, true], `${chart}: ${name} is refused`, { stderr })
      else t.equal(status, 0, `${chart}: ${name} is installed`, { stderr })
    }
  }
})
