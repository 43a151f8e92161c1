import t from 'tap'
import { preview } from '../../src/engine/index.ts'
import { documentsOf } from '../../src/kube/manifest.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { admit, flux, namespace, packaged, world } from './world.ts'

const objectsIn = (text) => documentsOf(text).map(({ object }) => object)

function judged(rendered, text, { deployed, release = flux(), policy, ...setting } = {}) {
  const context = {
    ...world({ policy: { rendered, ...policy }, ...setting }),
    rendered: () => ({ objects: objectsIn(text), deployed: deployed && objectsIn(deployed) }),
  }
  return preview(release, context).releases[0].findings
}
const denied = (...args) => judged(...args).flatMap(({ severity, object }) => (severity === 'deny' ? object : []))

const yaml = (apiVersion, kind, name, body = '', metadata = '') =>
  `{apiVersion: ${apiVersion}, kind: ${kind}, metadata: {name: ${name}, ${metadata}}, ${body}}`
const stream = (...documents) => documents.map((text) => `---\n${text}\n`).join('')
const HOST = 'spec: {hostPID: true, containers: [{name: a}]}'
const pod = (name, body = HOST, metadata = '') => yaml('v1', 'Pod', name, body, metadata)
const hook = (events) => `annotations: {helm.sh/hook: "${events}"}`
const binding = (name) => yaml('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding', name)
const BASELINE = { podSecurity: 'baseline' }

t.test('every kind of workload is seen into', async (t) => {
  const inSpec = `spec: {template: {${HOST}}}`
  const workloads = [
    pod('a'),
    yaml('v1', 'PodTemplate', 'a', `template: {${HOST}}`),
    yaml('v1', 'ReplicationController', 'a', inSpec),
    ...['Deployment', 'DaemonSet', 'ReplicaSet', 'StatefulSet'].map((kind) => yaml('apps/v1', kind, 'a', inSpec)),
    yaml('batch/v1', 'Job', 'a', inSpec),
    yaml('batch/v1', 'CronJob', 'a', `spec: {jobTemplate: {${inSpec}}}`),
    yaml('example.com/v1', 'Rollout', 'a', inSpec),
  ]
  t.equal(new Set(denied(BASELINE, stream(...workloads))).size, workloads.length)
  t.same(denied(BASELINE, yaml('example.com/v1', 'Other', 'a', HOST)), [])
  for (const list of ['initContainers', 'ephemeralContainers']) {
    const [{ message }] = judged(
      BASELINE,
      pod('a', `spec: {${list}: [{name: b, securityContext: {privileged: true}}]}`),
    )
    t.match(message, `spec.${list}[b].securityContext.privileged must not be true`)
  }
})

t.test('lists and hooks are read as Helm reads them', async (t) => {
  const list = (items, kind = 'List', metadata = '') => yaml('v1', kind, 'l', `items: [${items}]`, metadata)
  for (const [what, text, expected] of [
    ['a list in a list', list(list(pod('a'))), ['Pod/a']],
    ['items under any kind', list(pod('a'), 'ConfigMap'), ['Pod/a']],
    ["an item with the list's kind", list(`{metadata: {name: a}, ${HOST}}`, 'PodList'), ['Pod/a']],
    ['an empty list', '{apiVersion: v1, kind: List, items: null}', []],
    ['a hook', pod('a', HOST, hook('pre-install')), ['Pod/a']],
    ['a test hook', pod('a', HOST, hook('test')), []],
    ['a list that is a test hook', list(pod('a'), 'List', hook('test-success')), []],
    ['a test hook that also runs on install', pod('a', HOST, hook('test, post-install')), ['Pod/a']],
    ['an item that claims to be a test hook', list(pod('a', HOST, hook('test'))), ['Pod/a']],
    ['a boolean of YAML 1.1', pod('a', 'spec: {hostPID: on}'), ['Pod/a']],
    ['a value of the wrong type', pod('a', 'spec: {hostPID: "true"}'), ['Pod/a']],
    ['a repeated key', pod('a', 'spec: {hostPID: false, hostPID: true}'), ['Pod/a']],
    ['a merge key', pod('a', 'spec: {<<: {hostPID: true}}'), ['Pod/a']],
    ['null', pod('a', 'spec: {hostPID: null, volumes: [{name: a, hostPath: null}]}'), []],
    ['CRLF, comments and empty documents', `# a\r\n--- # b\r\n\r\n---\r\n${pod('a')}\r\n---`, ['Pod/a']],
  ])
    t.same(denied(BASELINE, text), expected, what)
})

t.test('a document that cannot be read is a finding, which quotes none of it', async (t) => {
  const crd = 'apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n'
  for (const text of [
    'password: [hunter2',
    'password: hunter2',
    '- hunter2',
    `{"kind": "ConfigMap", "apiVersion": "v1"} {"kind": "hunter2"}`,
    `${pod('a', '')}\n--- {hunter2: a}`,
    `${crd}# hunter2\u2028kind: Pod`,
    ...['\r', '\x85', '\u2028', '\u2029'].map((lineBreak) => `--- # hunter2${lineBreak}kind: Pod`),
    `${crd}<<: {kind: Pod}\nspec: {a: ${'['.repeat(300)}hunter2${']'.repeat(300)}}`,
  ]) {
    const findings = judged(BASELINE, `---\n# Source: web/templates/a.yaml\n${text}\n`)
    t.match(findings, [{ severity: 'deny', object: 'Document/web/templates/a.yaml' }], encodeURI(text.slice(0, 40)))
    t.notMatch(JSON.stringify(findings), 'hunter2')
  }
  t.same(judged(BASELINE, `${crd}spec: {a: ${'['.repeat(300)}${']'.repeat(300)}}`), [], 'a CRD may be deep')
})

t.test('kinds', async (t) => {
  const text = stream(binding('a'), yaml('v1', 'Service', 'a'), yaml('serving.knative.dev/v1', 'Service', 'b'))
  t.same(denied({ denyKinds: ['Cluster*'] }, text), ['ClusterRoleBinding/a'])
  t.same(denied({ denyKinds: ['*.*.k8s.io'] }, text), ['ClusterRoleBinding/a'])
  t.same(denied({ denyKinds: ['service'] }, text), ['Service/a', 'Service/b'])
  t.same(denied({ allowKinds: ['Service.'] }, text), ['ClusterRoleBinding/a', 'Service/b'])
  t.same(denied({ allowKinds: ['*'], denyKinds: ['*.serving.knative.dev'] }, text), ['Service/b'])
  t.equal(denied({ allowKinds: [] }, text).length, 3)
})

t.test('ownNamespace', async (t) => {
  const own = { ownNamespace: true }
  const target = flux({ targetNamespace: 'web' })
  const inNamespace = (name) => yaml('v1', 'ConfigMap', name, '', `namespace: ${name}`)
  const text = stream(inNamespace('web'), inNamespace('other'), yaml('v1', 'Secret', 'a'), binding('a'))
  t.same(denied(own, text, { release: target }), ['ConfigMap/other', 'ClusterRoleBinding/a'])

  const crd = (group, kind, scope) =>
    yaml(
      'apiextensions.k8s.io/v1',
      'CustomResourceDefinition',
      'c',
      `spec: {group: ${group}, names: {kind: ${kind}}, scope: ${scope}}`,
    )
  const exception = { policy: 'p0', objects: ['CustomResourceDefinition/*'] }
  const thing = yaml('example.com/v1', 'Thing', 'a')
  t.same(denied(own, stream(crd('example.com', 'Thing', 'Cluster'), thing), { exception }), ['Thing/a'])
  t.same(judged(own, stream(crd('example.com', 'Thing', 'Namespaced'), thing), { exception }), [])
  const forged = crd('rbac.authorization.k8s.io', 'ClusterRoleBinding', 'Namespaced')
  t.same(denied(own, stream(forged, binding('a')), { exception }), ['ClusterRoleBinding/a'])
  t.match(judged(own, thing), [{ severity: 'warn', skipped: 'scope', object: 'Thing/a' }])
  t.same(judged({ ...own, namespacedKinds: ['*.example.com'] }, thing), [])
})

t.test('CEL', async (t) => {
  const rule = (rule, more = {}) => ({ validate: [{ rule, ...more }] })
  const text = stream(
    pod('a', 'spec: {containers: [{name: a, image: a}], initContainers: [{name: b, image: b}]}'),
    yaml('v1', 'Secret', 'app', 'stringData: {password: hunter2}'),
  )
  t.same(denied(rule("containers.all(c, c.image == 'a')"), text), ['Pod/a'])
  t.same(denied(rule('has(podSpec.initContainers)'), text), [])
  t.same(denied(rule('object.metadata.name == release.name'), text), ['Pod/a'])
  const failed = judged(rule('int(object.stringData.password) > 1', { kinds: ['Secret'], message: 'Ask us.' }), text)
  t.match(failed, [{ severity: 'deny', message: /^Secret\/app cannot be checked by the rule .* Ask us\.$/ }])
  t.notMatch(JSON.stringify(failed), 'hunter2')
  const setting = {
    policy: { vars: { team: { namespaceLabel: 'team' } } },
    objects: [namespace(flux().metadata.namespace, { team: 'a' })],
  }
  t.match(judged(rule('object.metadata.name == vars.team', { message: 'Call it {team}.' }), text, setting), [
    { object: 'Secret/app', message: 'Call it a.' },
  ])
})

t.test('the ratchet goes by object, check and field', async (t) => {
  const privileged = (name) => `{name: ${name}, securityContext: {privileged: true}}`
  const withContainers = (name, ...all) => pod(name, `spec: {containers: [${all}]}`)
  const deployed = withContainers('a', privileged('a'))
  t.match(judged(BASELINE, withContainers('a', '{name: first}', privileged('a')), { deployed }), [{ severity: 'warn' }])
  t.same(denied(BASELINE, withContainers('a', privileged('a'), privileged('b')), { deployed }), ['Pod/a'])
  t.same(denied(BASELINE, withContainers('b', privileged('a')), { deployed }), ['Pod/b'])
  t.same(denied(BASELINE, pod('a'), { deployed }), ['Pod/a'])
  const elsewhere = (name) => yaml('v1', 'ConfigMap', 'a', '', `namespace: ${name}`)
  t.same(denied({ ownNamespace: true }, elsewhere('b'), { deployed: elsewhere('a') }), ['ConfigMap/a'])
  t.same(denied(BASELINE, 'a: [', { deployed: 'a: [' }), [])
  t.same(denied(BASELINE, 'b: [', { deployed: 'a: [' }), ['Document/'])
  const many = stream(...Array.from({ length: 2001 }, (_, i) => pod(`p${i}`)))
  t.equal(denied(BASELINE, many + stream(pod('new')), { deployed: many }).length, 1, 'nothing hides past the limit')
})

t.test('exceptions, actions and vendors', async (t) => {
  const text = stream(pod('node-a'), pod('web'))
  const except = (more) => ({ exception: { policy: 'p0', ...more } })
  t.same(denied(BASELINE, text, except({ objects: ['Pod/node-*'] })), ['Pod/web'])
  t.same(denied(BASELINE, text, except({ paths: ['a'] })), ['Pod/node-a', 'Pod/web'])
  t.same(denied(BASELINE, text, except({})), [])
  const locked = { ...except({ objects: ['*/*'] }), policy: { lock: ['a'] }, release: flux({ values: { a: 1 } }) }
  t.match(judged(BASELINE, text, locked), [{ rule: 'lock' }], 'objects free nothing else')
  t.match(judged(BASELINE, pod('a'), { policy: { action: 'Audit' } }), [{ severity: 'audit', violation: true }])
  t.match(judged(BASELINE, pod('a'), { release: packaged() }), [{ severity: 'warn' }])
})

t.test('a release object alone gets no finding', async (t) => {
  const release = flux({ values: { a: 1 }, postRenderers: [{ kustomize: { patches: [{ patch: 'a' }] } }] })
  t.same(admit(release, world({ policy: { rendered: { allowKinds: [] } } })).findings, [])
})

t.test('mistakes in the fields are named', async (t) => {
  const errorsOf = (kind, spec) =>
    parseResource({ apiVersion: 'valuesguard.dev/v1alpha1', kind, metadata: { name: 'a' }, spec }).errors
  for (const [rendered, message] of [
    [{ denyKinds: ['apps/v1/Deployment'] }, 'optional group'],
    [{ podSecurity: 'Baseline' }, 'baseline'],
    [{ validate: [{ rule: 'self.a' }] }, 'there are object'],
    [{ validate: [{}] }, /required|missing/],
    [{ validate: 'a', denyKinds: 'a' }, 'list'],
  ])
    t.match(errorsOf('ValuesPolicy', { rendered }), [{ message }])
  t.match(errorsOf('ValuesException', { policy: 'a', objects: ['node-*'] }), [{ message: 'a kind and a name' }])
})
