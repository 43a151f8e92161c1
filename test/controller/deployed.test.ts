// Real Helm deploys, and both the controller and `releases` judge its record.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { listReleases } from '../../src/inventory/releases.ts'
import { releaseSecret } from '../inventory/fixtures.ts'
import { needsControlPlane } from '../support/control-plane.ts'
import { eventually } from '../support/eventually.ts'
import { run, succeeded } from '../support/process.ts'
import { tool } from '../support/tools.ts'
import { helmRelease, policy } from '../webhook/fixtures.ts'
import { setStage } from './stage.ts'

const PASSWORD = 'hunter2-in-a-record'
const TEMPLATE = `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {password: {{ .Values.password | quote }}}
{{- if .Values.account }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ .Release.Name }}}
{{- end }}
`

t.setTimeout(300_000)
void t.test('what is deployed', { ...needsControlPlane('helm'), timeout: 300_000 }, async (t) => {
  const stage = await setStage(t, { crds: ['valuesguard', 'flux', 'openreports'] })
  const { plane, apply, statusOf, reportOn, eventsAbout } = stage
  const chart = join(stage.folder, 'shop')
  mkdirSync(join(chart, 'templates'), { recursive: true })
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: shop\nversion: 1.0.0\n')
  writeFileSync(join(chart, 'templates', 'all.yaml'), TEMPLATE)
  const helm = async (name, values) =>
    succeeded(
      await run(tool('helm'), ['upgrade', '-i', name, chart, '--set', values, '--kubeconfig', plane.kubeconfig]),
    )
  const rows = async () => {
    const inventory = await listReleases({ kubeconfig: plane.kubeconfig, namespace: 'default' })
    t.notMatch(JSON.stringify(inventory), PASSWORD)
    return Object.fromEntries(inventory.releases.map((row) => [row.name, row]))
  }
  const rulesOf = (all = []) =>
    all
      .map(({ rule }) => rule)
      .sort()
      .join()
  const reported = (rules) =>
    eventually(`the report has "${rules}"`, async () => {
      const report = await reportOn('shop')
      return rulesOf(report?.results) === rules && (report ?? true)
    })

  const guard = (action) => policy('guard', { action, lock: ['debug'], rendered: { denyKinds: ['ServiceAccount'] } })
  await apply(guard('Audit'))
  await apply(helmRelease('shop', { values: { account: true } }))
  await helm('shop', 'account=true')
  const start = await stage.install('valuesguard', { readSecrets: true, controller: { releaseRecords: true } })
  const controller = start('--release-records')

  t.match((await reported('rendered')).results, [{ severity: 'low', message: /^Audit: As deployed: .*ServiceAccount/ }])
  await statusOf(guard('Audit'), ({ violating }) => violating === 1)
  t.match((await rows()).shop, { verdict: 'admitted', findings: [{ rule: 'rendered', severity: 'audit' }] })

  await apply(guard('Deny'))
  await helm('shop', `debug=true,password=${PASSWORD}`)
  await helm('plain', `account=true,password=${PASSWORD}`)
  const report = await reported('drift,lock')
  t.match(report.results.at(-1), {
    result: 'warn',
    message: 'The deployed revision 2 differs from HelmRelease/shop in its values (account, debug, password).',
  })
  const { shop, plain } = await rows()
  t.same([shop.verdict, rulesOf(shop.findings)], ['denied', 'drift,lock'], 'an upgrade by hand')
  t.same([plain.verdict, rulesOf(plain.findings), plain.policies], ['denied', 'rendered', ['guard']], 'plain Helm')
  t.notMatch(JSON.stringify([report, await eventsAbout('shop'), controller.said('')]), PASSWORD)

  await apply(helmRelease('shop', { values: { account: false } }))
  await helm('shop', 'account=false')
  await reported('')
  t.same((await rows()).shop.verdict, 'admitted', 'once the record agrees with its owner')

  await plane.apply(releaseSecret('default', 'shop', 9, { payload: Buffer.from(PASSWORD) }))
  t.match((await reported('input')).results, [{ result: 'warn', message: /is not judged.*it is corrupt/ }])
  t.same((await rows()).shop.verdict, 'unknown', 'a corrupt record passes for nothing')
})
