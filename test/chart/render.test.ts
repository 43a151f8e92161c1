import { readFileSync } from 'node:fs'
import t from 'tap'
import { parse } from 'yaml'
import { HELM_REPOSITORY, OCI_REPOSITORY } from '../../src/adapters/flux/resources.ts'
import { ADAPTERS } from '../../src/adapters/list.ts'
import { RELEASE_RESOURCES, SOURCE_RESOURCES } from '../../src/adapters/registry.ts'
import { OPTIONAL_ADAPTERS } from '../../src/adapters/switches.ts'
import { CHART } from '../../src/bootstrap/chart.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { run, succeeded } from '../support/process.ts'
import { needs, tool } from '../support/tools.ts'
import { adapters, helm, named, render, VARIANTS } from './chart.ts'

const options = needs('helm')
const WRITTEN = [...RELEASE_RESOURCES, OCI_REPOSITORY, HELM_REPOSITORY]
const read = (...path) => readFileSync(packagePath(...path), 'utf8')
const fullName = ({ plural, group }) => `${plural}.${group}`
const entriesOf = (objects) =>
  objects.flatMap(({ kind, webhooks = [] }) => webhooks.map((entry) => ({ kind, ...entry })))
const podOf = (objects, name) => named(objects, 'Deployment', `valuesguard-${name}`).spec.template

function resourcesIn(rules) {
  return rules.flatMap(({ apiGroups, resources }) => resources.map((plural) => `${plural}.${apiGroups}`)).sort()
}

t.test('webhook rules name every version of what the adapters declare, and nothing else', options, async (t) => {
  const entries = entriesOf(await render({ adapters, readSecrets: true }))
  const covered = (kind, name) =>
    entries
      .find((entry) => entry.kind.startsWith(kind) && entry.name === `${name}.valuesguard.dev`)
      .rules.map((rule) => `${resourcesIn([rule])} ${rule.apiVersions} ${rule.operations}`)
      .sort()
  const expected = (resources) => resources.map((one) => `${fullName(one)} ${one.versions} CREATE,UPDATE`).sort()
  const overlays = { group: 'valuesguard.dev', plural: 'valuesoverlays', versions: ['v1alpha1'] }
  t.same(covered('Validating', 'releases'), expected([...RELEASE_RESOURCES, overlays]))
  t.same(covered('Validating', 'sources'), expected(SOURCE_RESOURCES))
  t.same(covered('Mutating', 'releases'), expected(WRITTEN))
})

t.test('both processes may read what the adapters declare, and Secrets only when that is on', options, async (t) => {
  for (const readSecrets of [true, false]) {
    const objects = await render({ adapters, readSecrets })
    for (const name of ['webhook', 'controller']) {
      const { rules } = named(objects, 'ClusterRole', `valuesguard-${name}-releases`)
      const granted = (verb) => resourcesIn(rules.filter(({ verbs }) => verbs.includes(verb)))
      const unread = [...RELEASE_RESOURCES, ...SOURCE_RESOURCES].filter(
        (one) => !granted('get').includes(fullName(one)),
      )
      t.same(unread.map(fullName), readSecrets ? [] : ['secrets.'], name)
      const patched = [...RELEASE_RESOURCES, ...SOURCE_RESOURCES].filter((one) =>
        granted('patch').includes(fullName(one)),
      )
      t.same(patched, name === 'controller' ? WRITTEN : [])
      t.notOk(granted('get').includes('pods/log.'), 'job logs are off')
    }
  }
})

t.test('an optional adapter adds rules, conditions, rights and a flag only where it is on', options, async (t) => {
  const groupOf = (name) => ADAPTERS.find((adapter) => adapter.name === name).resources[0].group
  const mentioned = (objects) => OPTIONAL_ADAPTERS.filter((name) => JSON.stringify(objects).includes(groupOf(name)))
  const byDefault = await render()
  t.same(mentioned(byDefault), [])
  t.same(await render({ adapters: Object.fromEntries(OPTIONAL_ADAPTERS.map((name) => [name, false])) }), byDefault)
  t.same(await render({ adapters: null }), byDefault, 'as after an upgrade with --reuse-values')
  for (const name of OPTIONAL_ADAPTERS) {
    const objects = await render({ adapters: { [name]: true } })
    t.same(mentioned(objects), [name])
    for (const server of ['webhook', 'controller'])
      t.ok(podOf(objects, server).spec.containers[0].args.includes(`--adapters=${name}`), server)
  }
})

t.test('only the validating entry for releases fails closed, and the guard waits two seconds', options, async (t) => {
  const entries = entriesOf(await render(VARIANTS['every switch']))
  t.match(
    entries
      .filter(({ failurePolicy }) => failurePolicy !== 'Ignore')
      .map(({ kind, name }) => `${kind} ${name}`)
      .join(),
    /^ValidatingWebhookConfiguration releases.valuesguard.dev$/,
  )
  t.equal(entries.find(({ name }) => name.startsWith('sources.')).timeoutSeconds, 2)
  t.same(entries.find(({ name }) => name.startsWith('policies.')).rules[0].operations, ['CREATE', 'UPDATE', 'DELETE'])
})

t.test('a rendering never changes, and holds no hook, Secret or caBundle', options, async (t) => {
  for (const values of [{}, VARIANTS['every switch'], VARIANTS['cert-manager']]) {
    const text = succeeded(await helm('template', values))
    t.equal(succeeded(await helm('template', values)), text)
    t.notMatch(text, /helm\.sh\/hook|^kind: (Secret|Job)$|caBundle:/m)
  }
})

t.test('either process can be switched off alone', options, async (t) => {
  for (const [off, on] of [
    ['webhook', 'controller'],
    ['controller', 'webhook'],
  ]) {
    const objects = await render({ [off]: { enabled: false } })
    t.same(
      objects.filter(({ metadata }) => metadata.name.includes(off)),
      [],
    )
    t.ok(podOf(objects, on))
    t.equal(entriesOf(objects).length > 0, on === 'webhook')
  }
})

t.test('the global registry and pull secrets reach both pods', options, async (t) => {
  const objects = await render({ global: VARIANTS['every switch'].global, image: { registry: 'other', tag: '1.0' } })
  for (const name of ['webhook', 'controller']) {
    const { spec } = podOf(objects, name)
    t.equal(spec.containers[0].image, 'registry.example.com/valuesguard:1.0')
    t.same(spec.imagePullSecrets, [{ name: 'one' }, { name: 'two' }])
  }
})

t.test("cert-manager's certificate names the Service, is mounted, and is injected from", options, async (t) => {
  const objects = await render(VARIANTS['cert-manager'])
  const { spec } = named(objects, 'Certificate', 'valuesguard')
  t.same(spec.dnsNames, ['valuesguard.valuesguard.svc'])
  t.equal(podOf(objects, 'webhook').spec.volumes[0].secret.secretName, spec.secretName)
  const ca = named(objects, 'Certificate', 'valuesguard-ca').spec
  t.equal(named(objects, 'Issuer', spec.issuerRef.name).spec.ca.secretName, ca.secretName)
  t.ok(named(objects, 'Issuer', ca.issuerRef.name).spec.selfSigned)
  for (const { metadata } of objects.filter(({ webhooks }) => webhooks)) {
    t.equal(metadata.annotations['cert-manager.io/inject-ca-from'], 'valuesguard/valuesguard')
  }
  const bound = new Set(objects.map(({ roleRef }) => roleRef?.name))
  const granted = objects.flatMap(({ metadata, rules }) => (rules && bound.has(metadata.name) ? rules : []))
  t.ok(granted.length)
  t.notMatch(JSON.stringify(granted), /secrets|webhookconfigurations/)
})

t.test("a policy's values pass through the chart as they are", options, async (t) => {
  const spec = {
    enforce: { on: 'yes', port: '6443', size: 10_000_000, gone: null, text: '{{ .Values }}\n---\na: 1\n\n' },
  }
  const objects = await render({ policies: [{ kind: 'ValuesPolicy', metadata: { name: '1' }, spec }] })
  t.strictSame(named(objects, 'ValuesPolicy', '1').spec, spec)
})

t.test('a new policy file restarts both processes', options, async (t) => {
  const [one, two] = await Promise.all(['a: 1', 'a: 2'].map((policyFile) => render({ policyFile })))
  for (const name of ['webhook', 'controller']) t.notSame(podOf(one, name), podOf(two, name))
})

t.test('values that cannot work are refused with their name', options, async (t) => {
  const cases = [
    [{ readsecrets: true }, /readsecrets/],
    [{ secretNamespaces: ['a'] }, /set readSecrets/],
    [{ readSecrets: true, secretNamespaces: ['a'], watchNamespaces: ['b'] }, /has a, which is not in watchNamespaces/],
    [{ certificates: { mode: 'secret', secretName: 'mine' } }, /certificates\.caBundle/],
    [{ policies: [{ kind: 'ValuesOverlay', metadata: { name: 'a' } }] }, /policies.0.kind/],
    [{ ownRelease: { kind: 'HelmChart', namespace: 'a', name: "b' || true || '" } }, /ownRelease.name/],
    [{ ownRelease: { name: 'valuesguard' } }, /ownRelease/],
    [{ hostNetwork: { enabled: true }, controller: { port: 8443 } }, /must differ/],
    [{ hostNetwork: { enabled: true }, serviceMonitor: { enabled: true } }, /listenAddress/],
  ]
  for (const [values, message] of cases) t.match(await helm('template', values), { status: 1, stderr: message })
})

t.test("the chart passes helm's linter, and has the package's version", options, async (t) => {
  t.equal((await run(tool('helm'), ['lint', '--strict', packagePath(CHART)])).status, 0)
  const { version } = JSON.parse(read('package.json'))
  t.has(parse(read(CHART, 'Chart.yaml')), { version, appVersion: version })
})

t.test('the manual names every value, and its examples render', options, async (t) => {
  const manual = read('docs', 'install.md')
  const undocumented = (values, prefix) =>
    Object.entries(values).flatMap(([key, value]) => {
      const path = prefix + key
      if (manual.includes(`\`${path}\``) || manual.includes(`\`${path.replace(/^(webhook|controller)\./, '*.')}\``))
        return []
      return value?.constructor === Object && Object.keys(value).length > 0 ? undocumented(value, `${path}.`) : [path]
    })
  t.same(undocumented(parse(read(CHART, 'values.yaml')), ''), [])

  const pages = ['install.md', 'operations.md', 'bootstrap.md'].map((page) => read('docs', page)).join('')
  const examples = [...pages.matchAll(/```yaml\n# values\.yaml\n([^]*?)```/g)]
  t.ok(examples.length > 0)
  for (const [, example] of examples) t.equal((await helm('template', parse(example))).stderr, '')
})

t.test('the manual lists the example alerts', (t) => {
  const alerts = parse(read('deploy', 'alerts.yaml')).groups[0].rules.map(({ alert }) => alert)
  t.same(read('docs', 'operations.md').match(/(?<=^\| `)Valuesguard\w+/gm), alerts)
  t.end()
})
