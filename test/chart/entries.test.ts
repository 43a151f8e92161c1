// Which writes the API server sends to each webhook entry. Nothing serves, so a call shows as a failure to connect.
import fc from 'fast-check'
import t from 'tap'
import { RELEASE_RESOURCES } from '../../src/adapters/registry.ts'
import { isInert, RECORD_ANNOTATION } from '../../src/engine/index.ts'
import * as kinds from '../support/kinds.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { OPTIONAL_CRDS, RELEASE_CRDS } from '../support/crds.ts'
import { eventually } from '../support/eventually.ts'
import { adapters, named, NAMESPACE, render } from './chart.ts'

const { APPLICATION, CONFIG_MAP, HELM_CHART, HELM_CHART_CONFIG, HELM_RELEASE, PROJECT_HELM_CHART, SECRET } = kinds
const OVERLAY = { group: 'valuesguard.dev', versions: ['v1alpha1'], kind: 'ValuesOverlay', plural: 'valuesoverlays' }
const POLICY = { ...OVERLAY, kind: 'ValuesPolicy', plural: 'valuespolicies' }
const POD = { group: '', versions: ['v1'], kind: 'Pod', plural: 'pods' }
// For the others, the label that picks an entry is itself a change that concerns no release.
const READ_WHOLE = RELEASE_RESOURCES.filter(({ releasePaths }) => !releasePaths)
const POD_SPEC = { containers: [{ name: 'web', image: 'nginx' }] }

// The stand-in CRDs take any type in any field, which is the hardest case for a condition.
delete process.env.VALUESGUARD_CRDS

const options = needsControlPlane('helm')
const plane = options.skip
  ? undefined
  : await ControlPlane.start({ crds: ['valuesguard', ...RELEASE_CRDS, ...OPTIONAL_CRDS] })
t.teardown(() => plane?.stop())

/** Registers each entry of a rendering alone and failing closed, for the objects that are labelled with its name. */
async function register(prefix, objects) {
  for (const [phase, kind] of [
    ['validate', 'ValidatingWebhookConfiguration'],
    ['mutate', 'MutatingWebhookConfiguration'],
  ]) {
    const configuration = named(objects, kind)
    const webhooks = configuration.webhooks.map((entry) => ({
      ...entry,
      failurePolicy: 'Fail',
      objectSelector: { matchLabels: { entry: `${prefix}${phase}-${entry.name.split('.')[0]}` } },
    }))
    await plane.apply({ ...configuration, metadata: { name: `${prefix}entries` }, webhooks })
  }
  for (const entry of [`${prefix}validate-releases`, `${prefix}mutate-releases`]) {
    await eventually(`${entry} is in force`, () => callsOnCreate(entry, HELM_RELEASE, { spec: {} }))
  }
}

async function reachesWebhook(write) {
  try {
    await write
    return false
  } catch (error) {
    // Anything else, a CEL error first of all, fails the test.
    if (/failed calling webhook.*service "[^"]+" not found/.test(error.message)) return true
    throw error
  }
}

let count = 0

function withMetadata(object, metadata, labels = {}) {
  const merged = { ...metadata, ...object.metadata }
  return { ...object, metadata: { ...merged, labels: { ...merged.labels, ...labels } } }
}

function callsOnCreate(entry, resource, object) {
  const labelled = withMetadata(object, { namespace: 'default', name: 'new' }, { entry })
  return reachesWebhook(plane.client.create(resource, labelled, { dryRun: true }))
}

async function callsOnUpdate(entry, resource, before, after) {
  const stored = await plane.client.create(
    resource,
    withMetadata(before, { namespace: 'default', name: `object-${++count}` }),
  )
  const { namespace = '', name, resourceVersion } = stored.metadata
  const update = withMetadata(after, { namespace, name, resourceVersion }, { entry })
  try {
    return await reachesWebhook(plane.client.replace(resource, update, { dryRun: true }))
  } finally {
    await plane.client.delete(resource, namespace, name)
  }
}

const judged = (resource, before, after) => callsOnUpdate('validate-releases', resource, before, after)
const specJudged = (resource, before, after) => judged(resource, { spec: before }, { spec: after })

if (plane) {
  for (const name of [NAMESPACE, 'flux-system', 'argocd']) await plane.createNamespace(name)
  await plane.createNamespace('stuck', { 'valuesguard.dev/bypass': '' })
  await plane.createNamespace('mirrored', { mirror: 'on' })
  const ownRelease = { kind: 'HelmChart', namespace: 'kube-system', name: 'guard' }
  const pods = { enabled: true, namespaceSelector: { matchLabels: { mirror: 'on' } } }
  await register('', await render({ adapters }))
  await register('all-', await render({ readSecrets: true, ownRelease, webhook: { pods } }))
  await register('system-', await render({ webhook: { pods: { enabled: true } } }, { namespace: 'kube-system' }))
  await register('part-', await render({ watchNamespaces: ['default'] }))
}

t.test('a change to any field that an adapter declares is judged', options, async (t) => {
  for (const resource of RELEASE_RESOURCES) {
    const { kind, specFields, otherFields = [], annotations = {}, labels = [] } = resource
    const changes = [
      ...specFields.map((field) => ({ spec: { [field]: 'x' } })),
      ...otherFields.map((field) => ({ [field]: { x: 1 } })),
      ...Object.keys(annotations).map((key) => ({ metadata: { annotations: { [key]: '' } } })),
      ...labels.map((key) => ({ metadata: { labels: { [key]: 'x' } } })),
    ]
    for (const change of changes) {
      t.ok(await judged(resource, { spec: {} }, { spec: {}, ...change }), `${kind} ${JSON.stringify(change)}`)
    }
    t.ok(await callsOnCreate('validate-releases', resource, {}), `a new ${kind}`)
  }
})

t.test('finalizer, status, suspend and managed-by writes are not judged', options, async (t) => {
  const spec = { values: { a: [1, null, { b: false }] } }
  for (const resource of RELEASE_RESOURCES) {
    const metadata = { finalizers: ['example.com/f'], annotations: { [kinds.MANAGED_BY]: kinds.BUILT_IN_MANAGER } }
    const after = { metadata, spec: { ...spec, suspend: true }, status: { ready: true } }
    t.notOk(await judged(resource, { spec }, after), resource.kind)
  }
  const foreign = { metadata: { annotations: { [kinds.MANAGED_BY]: 'someone' } }, spec }
  t.ok(await judged(HELM_CHART, { spec }, foreign), 'a foreign manager is')
  t.ok(await judged(HELM_CHART, foreign, { spec }), 'and so is its removal')
})

t.test('a resume is sent to be mutated, and by itself is not judged', options, async (t) => {
  const resume = [HELM_RELEASE, { spec: { suspend: true } }, { spec: { suspend: false } }]
  t.ok(await callsOnUpdate('mutate-releases', ...resume))
  t.notOk(await judged(...resume))
})

t.test("what k3s's Go struct drops or respells is no change", options, async (t) => {
  const secret = { name: 's', keys: ['values.yaml'] }
  const cases = [
    [HELM_CHART, { bootstrap: false, repo: '', set: {}, valuesSecrets: [], values: {} }, {}],
    [HELM_CHART, { timeout: '90s' }, { timeout: '1m30s' }],
    [HELM_CHART, { valuesSecrets: [{ ...secret, ignoreUpdates: false }] }, { valuesSecrets: [secret] }],
    [HELM_RELEASE, { install: {}, valuesFrom: [], releaseName: '' }, {}],
  ]
  for (const [resource, before, after] of cases) {
    t.notOk(await specJudged(resource, before, after), JSON.stringify(before))
  }
})

t.test('a false or empty value that has a meaning is a change', options, async (t) => {
  const valuesObject = (values) => ({ sources: [{ helm: { valuesObject: values } }] })
  const cases = [
    [HELM_RELEASE, { values: { a: false } }, { values: {} }],
    [HELM_RELEASE, { values: { a: { b: '' } } }, { values: { a: {} } }],
    [HELM_RELEASE, { values: {} }, { values: { a: null } }],
    [HELM_RELEASE, {}, { values: [] }],
    [HELM_RELEASE, {}, { persistentClient: false }],
    [HELM_RELEASE, {}, { maxHistory: 0 }],
    [HELM_RELEASE, { upgrade: { preserveValues: false } }, { upgrade: { preserveValues: true } }],
    [HELM_RELEASE, { valuesFrom: [{ name: 'a' }, { name: 'b' }] }, { valuesFrom: [{ name: 'b' }, { name: 'a' }] }],
    [HELM_CHART, { set: { a: '' } }, { set: {} }],
    [HELM_CHART, {}, { securityContext: {} }],
    [HELM_CHART, { securityContext: { allowPrivilegeEscalation: false } }, { securityContext: {} }],
    [HELM_CHART, { timeout: '5m' }, { timeout: '5m1s' }],
    [HELM_CHART, { valuesSecrets: [{ name: 's' }] }, { valuesSecrets: [{ name: 's', ignoreUpdates: true }] }],
    [HELM_CHART, { valuesSecrets: [{ name: 's', keys: ['a'] }] }, { valuesSecrets: [{ name: 's', keys: ['b'] }] }],
    [HELM_CHART_CONFIG, { valuesSecrets: [{ name: 'a' }] }, { valuesSecrets: [{ name: 'b' }] }],
    [PROJECT_HELM_CHART, {}, { projectNamespaceSelector: {} }],
    [APPLICATION, { source: { path: 'p' } }, { source: { path: 'p', helm: {} } }],
    [APPLICATION, valuesObject({ a: false }), valuesObject({})],
    // Even an empty valuesObject switches `values` off.
    [APPLICATION, { source: { helm: { values: 'a: 1' } } }, { source: { helm: { values: 'a: 1', valuesObject: {} } } }],
    [APPLICATION, { syncPolicy: {} }, { syncPolicy: { automated: {} } }],
  ]
  for (const [resource, before, after] of cases) {
    t.ok(await specJudged(resource, before, after), `${JSON.stringify(before)} to ${JSON.stringify(after)}`)
  }
})

t.test('the engine and the match conditions agree on what is unchanged', options, async (t) => {
  const secret = { name: 's', keys: ['k'] }
  const empties = [undefined, false, '', 0, [], {}]
  const families = {
    plain: [...empties, undefined, true, 'x', { a: false }],
    duration: [undefined, '', '90s', '1m30s', '0h1m30s', '90000ms', '1.5m', '1m', '0s', 0],
    items: [
      undefined,
      [],
      {},
      [secret],
      [{ ...secret, ignoreUpdates: false }],
      [{ ...secret, ignoreUpdates: true }],
      ['s'],
    ],
  }
  const familyOf = (comparison) => families[comparison?.itemFields ? 'items' : comparison] ?? families.plain
  // The stand-in CRD types `failurePolicy`.
  const placesIn = ({ specFields, comparisons = {}, otherFields = [], annotations = {} }) => [
    [
      fc.constantFrom(...specFields.filter((field) => field !== 'failurePolicy')),
      (key, value) => ({ spec: { [key]: value } }),
      families.plain,
    ],
    ...Object.entries(comparisons).map(([key, how]) => [
      fc.constant(key),
      (key, value) => ({ spec: { [key]: value } }),
      familyOf(how),
    ]),
    ...otherFields.map((key) => [fc.constant(key), (key, value) => ({ [key]: value }), [undefined, {}, { a: 1 }]]),
    ...Object.entries(annotations)
      .filter(([, asAbsent]) => asAbsent)
      .map(([key, asAbsent]) => [
        fc.constant(key),
        (key, value) => ({ metadata: { annotations: { [key]: value } } }),
        [undefined, '', asAbsent],
      ]),
  ]
  const seen = { true: 0, false: 0 }
  for (const resource of READ_WHOLE) {
    const type = { apiVersion: `${resource.group}/${resource.versions[0]}`, kind: resource.kind }
    for (const [keys, place, values] of placesIn(resource)) {
      const value = fc.constantFrom(...values)
      for (const [key, ...pair] of fc.sample(fc.tuple(keys, value, value), { seed: 3 + seen.true, numRuns: 12 })) {
        const [oldObject, after] = pair.map((one) =>
          JSON.parse(JSON.stringify({ ...type, metadata: {}, spec: {}, ...place(key, one) })),
        )
        const object = withMetadata(after, { finalizers: ['example.com/f'] })
        const inert = isInert({ object, oldObject: withMetadata(oldObject, {}) })
        seen[inert]++
        t.equal(await judged(resource, oldObject, object), !inert, `${resource.kind} ${key} ${JSON.stringify(pair)}`)
      }
    }
  }
  t.ok(seen.true > 25 && seen.false > 25, JSON.stringify(seen))
})

t.test('no type or size of a field makes a condition fail', options, async (t) => {
  const many = Array.from({ length: 500 }, (_, index) => ({ name: `n${index}` }))
  const wide = Object.fromEntries(many.map(({ name }) => [name, false]))
  const odd = ['text', 1.5, true, [1, 'a', null], { helm: [null], spec: 3 }, '99999999999999h', many, wide]
  const fields = [
    [HELM_RELEASE, ['values', 'targetNamespace']],
    [HELM_CHART, ['values', 'timeout', 'valuesSecrets']],
    [APPLICATION, ['source', 'sources', 'destination']],
  ]
  for (const [resource, names] of fields) {
    for (const name of names) {
      const calls = []
      for (const [index, value] of odd.entries()) {
        calls.push(await specJudged(resource, { [name]: value }, { [name]: odd[(index + 1) % odd.length] }))
        calls.push(await specJudged(resource, { [name]: value, repo: '', info: [] }, { [name]: value }))
      }
      t.strictSame(
        calls,
        odd.flatMap(() => [true, false]),
        `${resource.kind} ${name}`,
      )
    }
  }
  const chartContent = 'A'.repeat(1_200_000)
  t.notOk(await specJudged(HELM_CHART, { chartContent, bootstrap: false }, { chartContent }), 'a packaged chart')
  const secrets = (extra) => ({ valuesSecrets: many.slice(0, 64).map((item) => ({ ...item, ...extra })) })
  t.notOk(await specJudged(HELM_CHART, secrets({ ignoreUpdates: false }), secrets({})), 'the longest loop')
})

t.test('Argo CD may write status and end an operation, but starting one is judged', options, async (t) => {
  const spec = { source: { chart: 'web' } }
  const operation = { sync: { revision: '1.0.0' } }
  const status = { health: { status: 'Healthy' } }
  for (const entry of ['validate-releases', 'mutate-releases']) {
    const calls = (before, after) => callsOnUpdate(entry, APPLICATION, before, after)
    t.notOk(await calls({ spec }, { spec, status }), `${entry}: status`)
    t.notOk(await calls({ spec, operation }, { spec, operation, status }), `${entry}: status during an operation`)
    t.notOk(await calls({ spec, operation }, { spec, status }), `${entry}: its end`)
    t.ok(await calls({ spec }, { spec, operation, status }), `${entry}: its start`)
    t.ok(await calls({ spec }, { spec: { source: { chart: 'db' } }, status }), `${entry}: spec along with status`)
  }
})

t.test('the mutating entry sees writes that change nothing, and chart sources', options, async (t) => {
  for (const resource of [...READ_WHOLE, kinds.OCI_REPOSITORY, kinds.HELM_REPOSITORY]) {
    t.ok(await callsOnUpdate('mutate-releases', resource, { spec: {} }, { spec: {} }), resource.kind)
  }
})

t.test('a write to a Cluster that leaves its chart values alone calls neither entry', options, async (t) => {
  const rkeConfig = { chartValues: { cni: { a: false } }, machineGlobalConfig: { cni: 'cilium' } }
  const recorded = (record) => ({ annotations: { [RECORD_ANNOTATION]: record } })
  const cluster = (change, metadata = recorded('{}')) => ({
    metadata,
    spec: { rkeConfig: { ...rkeConfig, ...change } },
  })
  const calls = async (before, after) => [
    await callsOnUpdate('mutate-releases', kinds.CLUSTER, before, after),
    await judged(kinds.CLUSTER, before, after),
  ]
  const alone = [
    [cluster(), cluster({ machinePools: [{ quantity: 3 }] })],
    [cluster(), cluster({ machineGlobalConfig: { cni: 'cilium', profile: 'cis' } })],
    [cluster(), cluster({}, { ...recorded('{}'), finalizers: ['example.com/f'] })],
    [cluster({ additionalManifest: '', chartValues: {} }), cluster({ chartValues: null })],
    [{ spec: {} }, { spec: { rkeConfig: null, kubernetesVersion: 'v1' } }],
    [{ spec: { rkeConfig: 'text' } }, { spec: { rkeConfig: { machineGlobalConfig: null } } }],
  ]
  for (const pair of alone) t.same(await calls(...pair), [false, false], JSON.stringify(pair[1]))
  const changes = [
    { chartValues: { cni: {} } },
    { chartValues: { renamed: { a: false } } },
    { chartValues: null },
    { chartValues: [1] },
    { additionalManifest: 'kind: HelmChart' },
    { machineGlobalConfig: { cni: ['multus', 'cilium'] } },
  ]
  for (const change of changes) t.same(await calls(cluster(), cluster(change)), [true, true], JSON.stringify(change))
  t.same(await calls(cluster(), cluster({}, {})), [true, false], 'taking the record out is sent to be mended')
})

t.test('an overlay is judged when its spec changes', options, async (t) => {
  const spec = { release: { kind: 'HelmChart', name: 'web' }, values: { a: false } }
  t.ok(await callsOnCreate('validate-releases', OVERLAY, { spec }))
  t.ok(await specJudged(OVERLAY, spec, { ...spec, values: {} }))
  t.notOk(await judged(OVERLAY, { spec }, { metadata: { finalizers: ['example.com/f'] }, spec }))
})

t.test(
  "the guard sees changes of content, and Secrets only when they are read, but never Helm's",
  options,
  async (t) => {
    const data = { key: 'YQ==' }
    const guard = 'validate-sources'
    t.ok(await callsOnCreate(guard, CONFIG_MAP, { data }))
    t.ok(await callsOnUpdate(guard, CONFIG_MAP, { data }, {}))
    t.notOk(await callsOnUpdate(guard, CONFIG_MAP, { data }, { metadata: { annotations: { leader: 'b' } }, data }))
    t.ok(await callsOnUpdate(guard, kinds.OCI_REPOSITORY, { spec: { url: 'a' } }, { spec: { url: 'b' } }))
    t.notOk(await callsOnCreate(guard, SECRET, { data }))
    t.ok(await callsOnCreate(`all-${guard}`, SECRET, { data, metadata: { labels: { owner: 'helm' } } }))
    t.ok(await callsOnUpdate(`all-${guard}`, SECRET, { data }, { stringData: { key: 'b' } }))
    t.notOk(await callsOnCreate(`all-${guard}`, SECRET, { data, type: 'helm.sh/release.v1' }))
  },
)

t.test('policies are judged on write', options, async (t) => {
  t.ok(await callsOnCreate('validate-policies', POLICY, { metadata: { namespace: '' }, spec: {} }))
})

t.test('our namespace and bypassed ones are skipped, and kube-system never is', options, async (t) => {
  const entries = { 'validate-releases': HELM_CHART, 'mutate-releases': HELM_CHART, 'validate-sources': CONFIG_MAP }
  for (const [entry, resource] of Object.entries(entries)) {
    const calls = (prefix, namespace) => callsOnCreate(prefix + entry, resource, { metadata: { namespace } })
    t.notOk(await calls('', NAMESPACE), `${entry}: ours`)
    t.notOk(await calls('', 'stuck'), `${entry}: bypassed`)
    t.ok(await calls('', 'kube-system'), `${entry}: kube-system`)
    t.ok(await calls('system-', 'kube-system'), `${entry}: kube-system, when we run there`)
    t.notOk(await calls('part-', 'kube-system'), `${entry}: outside watchNamespaces`)
  }
})

t.test('Pods are mirrored only in the chosen namespaces, and ours never', options, async (t) => {
  const calls = (prefix, metadata) => callsOnCreate(`${prefix}mutate-pods`, POD, { metadata, spec: POD_SPEC })
  const labels = { 'app.kubernetes.io/name': 'valuesguard' }
  t.notOk(await calls('', { namespace: 'mirrored' }), 'off by default')
  t.ok(await calls('all-', { namespace: 'mirrored' }))
  t.notOk(await calls('all-', { namespace: 'default' }))
  t.ok(await calls('system-', { namespace: 'kube-system' }))
  t.notOk(await calls('system-', { namespace: 'kube-system', labels }))
  t.ok(await calls('system-', { namespace: 'default', labels }), 'our label is no way out elsewhere')
})

t.test('an update of the release that installs us is judged by the entry that fails open', options, async (t) => {
  const destination = { server: 'https://kubernetes.default.svc', namespace: NAMESPACE }
  const flux = { targetNamespace: NAMESPACE, releaseName: 'valuesguard' }
  const cases = [
    [true, HELM_RELEASE, 'flux-system', 'guard', flux],
    [true, HELM_CHART, 'kube-system', 'valuesguard', { targetNamespace: NAMESPACE }],
    [true, HELM_CHART_CONFIG, 'kube-system', 'valuesguard', {}],
    [true, APPLICATION, 'argocd', 'valuesguard', { destination, source: { chart: 'valuesguard' } }],
    [true, APPLICATION, 'argocd', 'guard', { destination, sources: [{ helm: { releaseName: 'valuesguard' } }] }],
    [false, HELM_RELEASE, 'default', 'valuesguard', {}],
    [false, HELM_RELEASE, 'default', 'valuesguard', { ...flux, kubeConfig: { secretRef: { name: 'remote' } } }],
    [false, HELM_CHART, 'default', 'valuesguard', {}],
    [false, HELM_CHART_CONFIG, 'default', 'valuesguard', {}],
    [false, APPLICATION, 'argocd', 'valuesguard', { destination: { ...destination, server: 'https://example.com' } }],
  ]
  for (const [ours, resource, namespace, name, spec] of cases) {
    const before = { metadata: { namespace, name }, spec }
    const after = { ...before, spec: { ...spec, values: { a: 1 }, project: 'other' } }
    const title = `${resource.kind} ${namespace}/${name} ${JSON.stringify(spec)}`
    t.equal(await callsOnUpdate('validate-own-release', resource, before, after), ours, title)
    t.equal(await judged(resource, before, after), !ours, title)
  }
  t.ok(await callsOnCreate('validate-releases', HELM_RELEASE, { spec: flux }), 'creating one fails closed')
  t.ok(await specJudged(HELM_RELEASE, flux, { ...flux, targetNamespace: 'default' }), 'so does aiming it elsewhere')
  t.ok(await specJudged(HELM_RELEASE, {}, flux), 'and aiming another at us')
})

t.test('ownRelease exempts one object, and no namesake', options, async (t) => {
  for (const entry of ['all-validate-releases', 'all-mutate-releases']) {
    const calls = (resource, namespace) => callsOnCreate(entry, resource, { metadata: { namespace, name: 'guard' } })
    t.notOk(await calls(HELM_CHART, 'kube-system'))
    t.notOk(await calls(HELM_CHART_CONFIG, 'kube-system'))
    t.ok(await calls(HELM_CHART, 'default'))
    t.ok(await calls(HELM_RELEASE, 'kube-system'))
    t.ok(
      await callsOnCreate(entry, HELM_CHART, {
        metadata: { namespace: 'kube-system', name: '', generateName: 'guard' },
      }),
    )
  }
})
