// The order in which docs/operations.md restores a backup, and what the other order does.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { specText } from '../../src/policy/rollout.ts'
import { WEBHOOK_CONFIGURATIONS } from '../../src/webhook/certificates/ca-bundle.ts'
import { startCli } from '../support/cli.ts'
import { eventually } from '../support/eventually.ts'
import { succeeded } from '../support/process.ts'
import { ours, policy, resourceOf, through } from '../webhook/fixtures.ts'
import { chartSource, SHAPES, valuesIn, valuesSource } from './manifests.ts'
import { CHART } from './steps.ts'

const NAME = 'kept'
const match = [{ charts: [CHART] }]
const rollout = { waves: [{ match: [{ names: ['canary'] }] }], paused: true }
const paced = (tier) => policy('paced', { match, defaults: { tier }, rollout })

const RULES = [
  policy('base', { match, enforce: { tls: true } }),
  ours('RegistryMirror', 'site', { match, mirrors: [{ from: '*', to: 'm1.example.com/{registry}' }] }),
  ours(
    'ValuesOverlay',
    'extra',
    { release: { kind: 'HelmRelease', name: NAME }, values: { extra: 1 } },
    { namespace: 'default' },
  ),
]
const LATER_LOCK = policy('locked', { match, lock: ['hostNetwork'] })
const SOURCES = [chartSource(NAME), valuesSource(NAME, { replicas: 4 })]
const [FLUX, CONFIG, CHART_OBJECT, ARGO] = ['HelmRelease', 'HelmChartConfig', 'HelmChart', 'Application'].map((kind) =>
  SHAPES[kind].build(NAME, { helperImage: 'quay.io/acme/helper:v1', hostNetwork: true }),
)
const RELEASES = [FLUX, CONFIG, CHART_OBJECT, ARGO]

/** What a backup tool keeps of an object. */
function saved({ metadata: { name, namespace, labels, annotations }, ...rest }) {
  return { ...rest, metadata: { name, namespace, labels, annotations } }
}

export async function restoresABackup(t, plane, arrived, webhook) {
  const { get, patch, remove } = through(plane)
  const create = (object, options = {}) => plane.client.create(resourceOf(object), object, options)
  const createAll = async (objects) => {
    for (const object of objects) await create(object)
  }
  const rulesArrived = async () => {
    for (const kind of ['ValuesPolicy', 'RegistryMirror', 'ValuesOverlay', 'OCIRepository']) await arrived(kind)
  }
  const backUp = (objects) => Promise.all(objects.map(async (object) => saved(await get(object))))
  const removeAll = (objects) => Promise.all(objects.map(remove))

  // Each release breaks a lock that is younger than it, and a change to another policy has not reached it.
  await createAll([...RULES, paced('old'), ...SOURCES])
  const status = { rollout: { completed: specText(paced('old')) } }
  await plane.client.patch(resourceOf(paced('old')), '', 'paced', { status }, { subresource: 'status' })
  await patch(paced('new'), { spec: paced('new').spec })
  await rulesArrived()
  await createAll([FLUX, CHART_OBJECT, CONFIG, ARGO])
  await patch(CHART_OBJECT, {})
  await create(LATER_LOCK)
  const rules = await backUp([...RULES, LATER_LOCK, paced('new')])
  const [sources, releases] = [await backUp(SOURCES), await backUp(RELEASES)]
  t.strictSame(valuesIn(releases[0]), {
    helperImage: 'm1.example.com/quay.io/acme/helper:v1',
    hostNetwork: true,
    tls: true,
    tier: 'old',
    extra: 1,
  })

  await removeAll(releases)
  await rulesArrived()
  await t.rejects(create(releases[0], { dryRun: true }), /hostNetwork/, 'a running webhook refuses an old violation')
  await removeAll(rules)
  await rulesArrived()
  const stripped = await create(releases[0], { dryRun: true })
  t.strictSame(valuesIn(stripped), valuesIn(FLUX), 'and strips a release that comes before its policies')
  await removeAll(sources)

  for (const resource of WEBHOOK_CONFIGURATIONS) await plane.client.delete(resource, '', 'valuesguard')
  await webhook.stop()
  await eventually('the API server calls no webhook', () => create(releases[0], { dryRun: true }))

  await createAll(rules)
  const file = join(plane.folder, 'paced.json')
  writeFileSync(file, JSON.stringify(rules.at(-1)))
  const flags = ['--subresource=status', '--type=merge', `--patch-file=${file}`]
  succeeded(await plane.kubectl(['patch', 'valuespolicy', 'paced', ...flags]))
  await createAll([...sources, ...releases])
  const controller = startCli(['controller', '--kubeconfig', plane.kubeconfig, '--port', '0'])
  t.teardown(() => controller.stop())
  await webhook.start()

  const counted = await controller.until('the controller has seen every release', async () => {
    const { status } = await get(LATER_LOCK)
    return status?.matched === 3 && status
  })
  t.equal(counted.violating, 3, 'the old violations are reported')
  for (const release of releases) {
    const { spec, metadata } = await patch(release, {})
    t.strictSame(
      [spec, metadata.annotations, metadata.generation],
      [release.spec, release.metadata.annotations, 1],
      `the ${release.kind} is admitted again, unchanged`,
    )
  }
  const edited = await patch(FLUX, { spec: { values: { note: 'later' } } })
  t.strictSame(valuesIn(edited), { ...valuesIn(releases[0]), note: 'later' }, 'an old violation blocks no later write')

  await controller.stop()
  await plane.client.patch(resourceOf(paced('new')), '', 'paced', { status: null }, { subresource: 'status' })
  const unpaced = await eventually('the change arrives', async () => valuesIn(await patch(FLUX, {})).tier === 'new')
  t.ok(unpaced, 'without its status, a policy reaches every release at once')
}
