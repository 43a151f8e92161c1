// One file and its line in the list of adapters are all that a new controller needs.
import './made-up.ts'
import { extname } from 'node:path'
import t from 'tap'
import { deployFiles } from '../../scripts/generate-deploy.ts'
import { denials, ours, policy, tree } from '../cli/tree.ts'
import { runCli, UNBUNDLED } from '../support/cli.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { objectsIn, standIn } from '../support/crds.ts'
import { register, Server } from '../support/webhook.ts'
import { PARCEL } from './made-up.ts'

const env = { NODE_OPTIONS: `--import=${new URL(`made-up${extname(import.meta.url)}`, import.meta.url)}` }
const withParcels = { env, main: UNBUNDLED }

const POLICY = policy(`match: [{kinds: [Parcel], charts: [books]}]
enforce: {tracked: true}
lock: [weight]
object: {defaults: {postage: second-class}}`)

const parcel = (name, settings) =>
  `apiVersion: post.example.com/v1\nkind: Parcel\nmetadata: {name: ${name}, namespace: default}\n` +
  `spec:\n  contents: books\n  settings: |\n    ${settings}\n`

t.test('check and test know it', async (t) => {
  const { run, json } = tree(t, {
    'policy.yaml': POLICY,
    'apps/light.yaml': parcel('light', 'colour: red'),
    'apps/heavy.yaml': parcel('heavy', 'weight: 9'),
    'policy.test.yaml': ours(
      'ValuesTest',
      'parcels',
      `policies: [policy.yaml]
release: {kind: Parcel, chart: books}
cases:
  - {name: tracked, values: {}, expect: {allowed: true, values: {tracked: true}, spec: {postage: second-class}}}
  - {name: weighed, values: {weight: 1}, expect: {allowed: false}}`,
    ),
  })
  const { releases } = await json('check -p policy.yaml apps', withParcels)
  t.same(denials(releases), ['apps/heavy.yaml:7 weight'])
  t.strictSame(releases.at(-1).values, { colour: 'red', tracked: true })
  t.match(await run('test policy.test.yaml', withParcels), { status: 0, stdout: /2 passed/ })
  t.match(await run('check -p policy.yaml apps'), { status: 2, stderr: /unknown value "Parcel"/ }, 'only with the file')
})

t.test('the generated webhook rules send it to be mutated and validated', needsControlPlane('helm'), async (t) => {
  const files = deployFiles()
  const rules = objectsIn(files.get('deploy/valuesguard.yaml')).flatMap((object) => object.rules ?? [])
  t.ok(rules.some(({ resources, verbs }) => resources.includes('parcels') && verbs.includes('patch')))

  const plane = await ControlPlane.start()
  t.teardown(() => plane.stop())
  await plane.installCrd(standIn(PARCEL))
  await plane.createNamespace('valuesguard')
  const { root } = tree(t, { 'policy.yaml': POLICY })
  const cluster = ['--kubeconfig', plane.kubeconfig, '-p', `${root}/policy.yaml`]
  const server = await Server.start([...cluster, '--manage-certificates'], withParcels)
  t.teardown(() => server.stop())
  await register(plane, (await server.ready()).url, files.get('deploy/webhooks.yaml'))

  await t.rejects(plane.apply(parcel('heavy', 'weight: 9')), /weight is locked/)
  await plane.apply(parcel('light', 'colour: red # ours'))
  const stored = await plane.client.patch(PARCEL, 'default', 'light', { status: { delivered: true } })
  t.match(stored.spec, { settings: 'colour: red # ours\ntracked: true\n', postage: 'second-class' })

  const { stdout } = await runCli(['releases', '-o', 'json', ...cluster], withParcels)
  t.match(JSON.parse(stdout).releases, [{ name: 'light', controller: 'post', state: 'deployed', verdict: 'admitted' }])
})
