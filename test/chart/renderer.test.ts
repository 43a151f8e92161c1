import t from 'tap'
import { SOURCE_CONTROLLER } from '../../src/adapters/flux/archive.ts'
import { needs } from '../support/tools.ts'
import { helm, named, render, VARIANTS } from './chart.ts'

const options = needs('helm')
const podOf = (objects) => named(objects, 'Deployment', 'valuesguard-controller').spec.template.spec
const rulesOn = (objects, plural) =>
  named(objects, 'ClusterRole', 'valuesguard-controller').rules.filter(({ resources }) => resources.join() === plural)
const EVERY_SWITCH = { ...VARIANTS['every switch'], fullnameOverride: '' }

t.test('the renderer has a memory limit, scratch space, and no token or login', options, async (t) => {
  for (const values of [{}, { hostNetwork: { enabled: true } }, EVERY_SWITCH]) {
    const pod = podOf(await render(values))
    const [controller, renderer] = pod.containers
    const volumesOf = ({ volumeMounts }) => volumeMounts.map(({ name }) => pod.volumes.find((one) => one.name === name))
    t.equal(pod.automountServiceAccountToken, false)
    t.notOk(pod.shareProcessNamespace)
    t.ok(volumesOf(controller).some(({ projected }) => projected?.sources[0].serviceAccountToken))
    t.same(
      volumesOf(renderer).map(({ emptyDir }) => emptyDir?.sizeLimit),
      ['1Mi', '1Gi'],
    )
    t.equal(renderer.env, undefined)
    t.has(renderer, { resources: { limits: { memory: '1Gi' } }, securityContext: { readOnlyRootFilesystem: true } })
  }
})

t.test('origins and credentials reach the controller', options, async (t) => {
  const flags = (pod) => pod.containers[0].args.filter((arg) => arg.startsWith('--chart-'))
  t.same(flags(podOf(await render())), [`--chart-origins=${SOURCE_CONTROLLER}`])
  t.same(flags(podOf(await render({ charts: { origins: [] } }))), ['--chart-origins='])
  const pod = podOf(await render(EVERY_SWITCH))
  const { mountPath } = pod.containers[0].volumeMounts.find(({ name }) => name === 'chart-credentials')
  const { secret } = pod.volumes.find(({ name }) => name === 'chart-credentials')
  t.has(secret, { secretName: 'logins', items: [{ key: 'all.yaml' }] })
  t.same(flags(pod), [
    `--chart-origins=${EVERY_SWITCH.charts.origins.join()}`,
    `--chart-credentials=${mountPath}/${secret.items[0].path}`,
  ])
})

t.test(
  "the controller writes ChartProfiles, and on the host network reads its origins' Services",
  options,
  async (t) => {
    const objects = await render()
    t.same(rulesOn(objects, 'chartprofiles')[0].verbs, ['create', 'update', 'patch', 'delete'])
    t.same(rulesOn(objects, 'services'), [])
    t.same(
      rulesOn(
        await render({ charts: { origins: EVERY_SWITCH.charts.origins }, hostNetwork: { enabled: true } }),
        'services',
      ),
      [{ apiGroups: [''], resources: ['services'], resourceNames: ['source-controller', 'charts'], verbs: ['get'] }],
    )
  },
)

t.test('switched off, or with the values of an older release, the pod has one container', options, async (t) => {
  // As after helm upgrade --reuse-values, which drops the new chart's defaults.
  const older = { renderer: null, charts: null, networkPolicy: { enabled: true, controllerEgress: null } }
  for (const values of [{ renderer: { enabled: false } }, older]) {
    const objects = await render(values)
    const { containers, automountServiceAccountToken } = podOf(objects)
    t.same([containers.length, automountServiceAccountToken], [1, undefined])
    t.notMatch(containers[0].args.join(), /--renderer|--chart-/)
    t.same(rulesOn(objects, 'chartprofiles'), [])
  }
})

t.test('the network policies let the controller alone reach its origins', options, async (t) => {
  const objects = await render(EVERY_SWITCH)
  const policy = (name) => named(objects, 'NetworkPolicy', `valuesguard-${name}`)
  const [flux, ...others] = policy('controller').spec.egress.slice(policy('webhook').spec.egress.length)
  const artifacts = policy('artifacts')
  t.equal(flux.to[0].namespaceSelector.matchLabels['kubernetes.io/metadata.name'], 'default')
  t.equal(artifacts.metadata.namespace, 'default')
  t.same([flux.to[0].podSelector, flux.ports], [artifacts.spec.podSelector, artifacts.spec.ingress[0].ports])
  t.same(
    artifacts.spec.ingress[0].from.map(({ podSelector }) => podSelector),
    [{}, policy('controller').spec.podSelector],
  )
  t.same(
    others.map(({ ports, to }) => to ?? ports[0].port),
    [5000, 443, 80, EVERY_SWITCH.networkPolicy.webhookFrom],
  )
  t.notOk(named(await render(), 'NetworkPolicy'))
})

t.test('values that cannot work are refused with their name', options, async (t) => {
  const fluxNetworkPolicy = { enabled: true }
  for (const [values, message] of [
    [{ charts: { origins: ['https://charts.example.com/stable'] } }, /charts.origins.0/],
    [{ charts: { origins: [], fluxNetworkPolicy } }, /to charts\.origins/],
    [{ charts: { fluxNetworkPolicy }, hostNetwork: { enabled: true } }, /charts\.fluxNetworkPolicy\.from/],
  ])
    t.match(await helm('template', values), { status: 1, stderr: message })
})
