// An installation of the released commit, with stored releases, is upgraded and rolled back on a real API server.
// Each case starts where the last one ended.
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import t from 'tap'
import { packagePath } from '../../src/io/package-root.ts'
import { NAMESPACE } from '../chart/chart.ts'
import { getJson, startPod } from '../chart/pod.ts'
import { MAIN, runCli } from '../support/cli.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { objectsIn, RELEASE_CRDS } from '../support/crds.ts'
import { eventually } from '../support/eventually.ts'
import { freePort } from '../support/ports.ts'
import { run, succeeded } from '../support/process.ts'
import { tool } from '../support/tools.ts'
import { needsShared, sharedPath } from './folder.ts'
import { startService } from './upgrade/service.ts'
import { fixture, prepareTeams, refusalsOf, stored } from './upgrade/teams.ts'

const RELEASED = '3a9e082'

/** The releases that get other values. Each is a case that the operations page names. */
const CORRECTED = [
  // A profile for the chart's version.
  'Application cnoe-io-stacks-kyverno/kyverno',
  'HelmChart anchorlytics-k8s-ingress-external/ingress-external',
  'HelmChart anchorlytics-k8s-ingress-nginx/ingress-nginx',
  'HelmChart anchorlytics-k8s-loki/loki',
  'HelmChart anchorlytics-k8s-prometheus/prometheus',
  'HelmRelease azure-gitops-flux2-kustomize-helm-mt-nginx/nginx',
  'HelmRelease fluxcd-flux2-monitoring-example-loki/loki',
  'HelmRelease mirrored/longhorn',
  'HelmRelease shop/web',
  // The other rows of its table.
  'HelmChart mirrored/oci',
  'HelmChart shop/embedded',
  'Application mirrored/misnamed',
  'HelmChart shop/overridden',
].sort()

const options = { skip: needsShared.skip || needsControlPlane('helm').skip, timeout: 600_000 }
t.setTimeout(1_800_000)
if (!options.skip) process.env.VALUESGUARD_CRDS ??= sharedPath('crds')
const plane = options.skip ? undefined : await ControlPlane.start({ crds: [...RELEASE_CRDS, 'openreports'] })
t.teardown(() => plane?.stop())
const file = t

const released = (...path) => join(plane.folder, 'released', ...path)
const oldMain = () => released('dist', 'cli', 'main.js')

async function buildReleased() {
  mkdirSync(released())
  succeeded(await run('git', ['archive', '--output', released('tree.tar'), RELEASED], { cwd: packagePath() }))
  succeeded(await run('tar', ['-xf', 'tree.tar'], { cwd: released() }))
  symlinkSync(packagePath('node_modules'), released('node_modules'))
  const compiler = packagePath('node_modules', 'typescript', 'bin', 'tsc')
  succeeded(await run(process.execPath, [compiler, '-p', 'tsconfig.build.json'], { cwd: released() }))
}

/** Runs a line of the manual, in a folder that has today's `charts` and the user's `values.yaml`. */
async function shell(line) {
  const [program, ...args] = line.split(' ')
  const env = { KUBECONFIG: plane.kubeconfig, KUBECACHEDIR: join(plane.folder, 'kubectl-cache') }
  return succeeded(await run(tool(program), args, { cwd: plane.folder, env }))
}

function stepsUnder(heading) {
  const page = readFileSync(packagePath('docs', 'operations.md'), 'utf8')
  return /```sh\n([^]*?)\n```/.exec(page.slice(page.indexOf(`# ${heading}\n`)))[1].split('\n')
}

let pods = 1
const start = (component, main) =>
  startPod(file, plane, NAMESPACE, `deployment/valuesguard-${component}`, `127.0.0.${++pods}`, main)

let service, webhook, controller, teams, before, upgraded

function serveWith(mutating, validating = mutating) {
  Object.assign(service, { mutating, validating })
}

const metrics = async () => (await fetch(`${controller.url}/metrics`)).text()

/** Until the controller leads, and has had nothing to do for longer than it holds a change back. */
async function settled() {
  let busy = Date.now()
  await eventually(
    'the controller is idle',
    async () => {
      const text = await metrics()
      if (!/^valuesguard_leader 1$/m.test(text) || !/^valuesguard_queue_depth 0$/m.test(text)) busy = Date.now()
      return Date.now() - busy > 4000
    },
    240,
  )
  return stored(plane)
}

/** As a Deployment does it: the new pod is ready before the old one ends. */
async function replaceController(main) {
  const old = controller
  controller = await start('controller', main)
  await old.process.stop('SIGTERM')
}

async function replacePods(main) {
  const old = webhook
  serveWith((webhook = await start('webhook', main)))
  await Promise.all([old.process.stop('SIGTERM'), replaceController(main)])
  for (const workload of ['valuesguard-webhook', 'valuesguard-controller']) await markReady(workload)
}

/** No Deployment controller runs. */
async function markReady(name) {
  const { metadata, spec } = await getJson(plane, 'deployment', name, '-n', NAMESPACE)
  const counts = ['replicas', 'readyReplicas', 'updatedReplicas', 'availableReplicas'].map((key) => [
    key,
    spec.replicas,
  ])
  const status = { observedGeneration: metadata.generation, ...Object.fromEntries(counts) }
  await shell(`kubectl patch deployment ${name} -n ${NAMESPACE} --subresource=status -p ${JSON.stringify({ status })}`)
}

const differing = (a, b, pick = (object) => object) =>
  Object.keys({ ...a, ...b })
    .filter((id) => !isDeepStrictEqual(pick(a[id]), pick(b[id])))
    .sort()

async function doctorsFaults() {
  const { checks } = JSON.parse((await runCli(['doctor', '--kubeconfig', plane.kubeconfig, '-o', 'json'])).stdout)
  return checks.filter(({ status }) => !['ok', 'warning'].includes(status)).map(({ check }) => check)
}

t.test('the released version governs the stored releases', options, async (t) => {
  await buildReleased()
  teams = await prepareTeams(plane)
  await teams.apply()

  const port = await freePort()
  const policyIn = (name) => readFileSync(released('policies', 'examples', name), 'utf8')
  const values = {
    webhook: { port, servicePort: port, drainSeconds: 1 },
    controller: { port: await freePort(), rate: 100 },
    policies: objectsIn(policyIn('podinfo.yaml')).map(({ kind, metadata, spec }) => ({ kind, metadata, spec })),
    policyFile: policyIn('cilium.yaml'),
  }
  writeFileSync(join(plane.folder, 'values.yaml'), JSON.stringify(values))
  symlinkSync(packagePath('charts'), join(plane.folder, 'charts'))
  await shell('helm install valuesguard released/charts/valuesguard -n valuesguard --create-namespace -f values.yaml')
  webhook = await start('webhook', oldMain())
  service = await startService(file, plane)
  serveWith(webhook)
  const library = readdirSync(released('policies', 'library')).filter((name) => !name.endsWith('.test.yaml'))
  await plane.apply(library.map((name) => readFileSync(released('policies', 'library', name), 'utf8')).join('\n---\n'))
  await plane.apply(fixture('policies.yaml'))
  controller = await start('controller', oldMain())
  await settled()
  await teams.apply()
  before = await settled()
  const written = Object.values(before).filter(({ spec }) => JSON.stringify(spec).includes('platform'))
  t.ok(written.length > 150, `${written.length} of ${Object.keys(before).length} objects hold the enforced value`)
  t.match(before['HelmRelease shop/web'].spec.values, { debug: true, tls: { enabled: true } })
})

t.test('with --reuse-values and the old CRDs, old and new replicas serve side by side', options, async (t) => {
  await shell('helm upgrade valuesguard charts/valuesguard -n valuesguard --reuse-values')
  const [old, fresh] = [webhook, await start('webhook', MAIN)]
  serveWith(old, fresh)
  t.same(await refusalsOf(plane, teams.edited), {}, 'the old replica mutates and the new one validates')
  serveWith(fresh, old)
  const refusals = Object.entries(await refusalsOf(plane, teams.edited))
  t.same(
    refusals.filter(([id, message]) => !CORRECTED.includes(id) || !/retry/i.test(message)),
    [],
    'the other way round, only a corrected release is refused, and told to retry',
  )
  t.same(differing(before, await settled()), [], 'the old controller changes nothing through the new webhook')
  serveWith(old)
  await replaceController(MAIN)
  await eventually('it finds that the webhook disagrees', async () =>
    /outcome="unexpected"} [1-9]/.test(await metrics()),
  )
  t.same(differing(before, await stored(plane)), [], 'nor does the new controller through the old webhook')
  serveWith((webhook = fresh))
  await old.process.stop('SIGTERM')
})

t.test('the new controller changes only the releases whose result was corrected, each once', options, async (t) => {
  await eventually('it has tried again', async () => differing(before, await stored(plane)).length >= CORRECTED.length)
  upgraded = await settled()
  t.same(differing(before, upgraded), CORRECTED)
  t.same(
    differing(before, upgraded).filter((id) => upgraded[id].generation !== before[id].generation + 1),
    [],
  )
  t.notMatch(webhook.process.stdout + controller.process.stdout, /(?<!secrets is )forbidden/i, 'no right is lacking')
  for (const workload of ['valuesguard-webhook', 'valuesguard-controller']) await markReady(workload)
  t.same(await doctorsFaults(), ['crds'])
})

t.test("the manual's steps complete the upgrade, and change no release", options, async (t) => {
  for (const step of stepsUnder('Upgrading')) await shell(step)
  await replacePods(MAIN)
  t.equal(controller.sidecars.length, 1, 'the renderer runs')
  t.same(differing(upgraded, await settled()), [])
  t.same(await doctorsFaults(), [])
})

t.test('the teams apply their manifests again, and the platform team its policies', options, async (t) => {
  t.same(await refusalsOf(plane, teams.edited), {})
  await teams.apply()
  await plane.apply(fixture('policies.yaml'))
  const again = await settled()
  t.same(differing(upgraded, again), [])
})

t.test('a rollback brings back what the released version stored', options, async (t) => {
  const setImmutable = (paths) =>
    shell(`kubectl patch valuespolicy few-keys --type=merge -p ${JSON.stringify({ spec: { immutable: paths } })}`)
  const release = teams.edited.find(({ metadata }) => metadata.name === 'injected')
  const offending = { ...release, spec: { ...release.spec, values: { other: 1 } } }
  const isEnforced = async () => /few-keys/.test(JSON.stringify(await refusalsOf(plane, [offending])))
  await setImmutable(['storageClass'])
  t.ok(await isEnforced())
  // The revision is named, since this installation was upgraded twice.
  for (const step of stepsUnder('Rolling back')) await shell(`${step} 1`)
  await replacePods(oldMain())
  t.notOk(await isEnforced(), 'a policy with a newer field is not enforced')
  await setImmutable(null)
  await eventually('it is enforced without that field', isEnforced)
  await settled()
  await teams.apply()
  const back = await settled()
  t.same(
    differing(before, back, ({ spec }) => spec),
    [],
  )
})
