// Whose a value is, and that none of the team's is lost, when requests and policies are not what the record expects.
import t from 'tap'
import { assess } from '../../src/controller/assess.ts'
import { RECORD_ANNOTATION } from '../../src/engine/index.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import {
  admit,
  application,
  argo,
  config,
  configMap,
  flux,
  fluxSource,
  FROM_CONFIG_MAP,
  helmChart,
  MIRROR,
  source,
  summary,
  valuesOf,
  viaJson,
  withRecordOf,
  world,
} from './world.ts'

const readmitted = (stored, setting) => admit(stored, world(setting), stored).stored
const annotated = (object, annotations) => ({
  ...object,
  metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...annotations } },
})
const replaced = (object, from, to) => ({ ...object, spec: JSON.parse(JSON.stringify(object.spec).replace(from, to)) })

const WEB = 'ghcr.io/acme/web'
const onMirror = (path) => ({ validate: [{ path, schema: { pattern: '^m\\.example\\.com/' } }] })
const image = { image: { repository: WEB } }
const parameters = [
  { name: 'a', value: 'mine' },
  { name: 'image.repository', value: WEB },
]
const REFUSED = {
  'in a tree': [flux({ values: image })],
  'in text': [helmChart({ valuesContent: `image:\n  repository: ${WEB} # mine\n` })],
  'that is all of a text': [helmChart({ valuesContent: `image: ${WEB}:1\n` }), onMirror('image')],
  'in set': [helmChart({ set: { 'image.repository': WEB } })],
  'among parameters': [argo({ parameters })],
  'in one of several sources': [application({ sources: [source({ valuesObject: image })] })],
  'in an item': [flux({ values: { l: [{ image: `${WEB}:1` }] } }), onMirror('l[*].image')],
  'that is an item': [flux({ values: { images: [`${WEB}:1`] } }), onMirror('images[*]')],
  'under a default': [
    flux({ values: image }),
    { ...onMirror('image.repository'), defaults: { image: { repository: 'm.example.com/base' } } },
  ],
}
for (const [where, [manifest, policy = onMirror('image.repository')]] of Object.entries(REFUSED)) {
  t.test(`a value ${where} waits in the record while a rule refuses it`, async (t) => {
    const first = admit(manifest, world({ policy, mirror: MIRROR }))
    const mistyped = { policy, mirror: { ...MIRROR, match: [{ names: ['typo'] }] } }
    const waiting = admit(first.stored, world(mistyped), first.stored)
    t.same([first.denied, waiting.denied], [[], []])
    t.notMatch(JSON.stringify(waiting.stored.spec), WEB)
    t.match(waiting.warned, [/^withheld /])
    t.match(summary(assess(waiting.stored, world(mistyped), 'valuesguard').lasting, 'warn'), [/^withheld /])
    t.strictSame(readmitted(waiting.stored, mistyped), waiting.stored)
    t.strictSame(readmitted(waiting.stored, { policy, mirror: MIRROR }), first.stored)
    t.strictSame(readmitted(waiting.stored, {}), manifest)
    t.equal(admit(manifest, world(mistyped), waiting.stored).allowed, false, 'the team cannot write it either')
  })
}

t.test('only the parameter that is refused waits', async (t) => {
  const policy = onMirror('image.repository')
  const { stored } = admit(argo({ parameters }), world({ policy, mirror: MIRROR }))
  t.strictSame(valuesOf(readmitted(readmitted(stored, { policy }), { policy })), { a: 'mine' })
})

t.test('what we added since a rendered file was made stays ours when it is applied again', async (t) => {
  const base = (more) => ({ policy: { enforce: { a: 1, ...more } } })
  const rendered = admit(flux({ values: { own: 1 } }), world(base())).stored
  const stored = readmitted(rendered, base({ a: 2, m: { b: 1 } }))
  const merged = { ...rendered, spec: { ...stored.spec, values: { ...stored.spec.values, ...rendered.spec.values } } }
  for (const request of [merged, rendered, withRecordOf(rendered, stored)]) {
    t.strictSame(admit(request, world(base({ a: 2, m: { b: 1 } })), stored).stored, stored)
    t.strictSame(admit(request, world(base({ m: { b: 2 } })), stored).stored.spec.values, { own: 1, a: 1, m: { b: 2 } })
    t.strictSame(admit(request, world({ broken: true }), stored).stored, stored)
    t.strictSame(admit(request, world(), stored).stored, flux({ values: { own: 1 } }))
  }
})

const CILIUM = { match: [{ charts: ['cilium'] }], priority: 1, enforce: { a: 1 }, defaults: { d: 1 } }
const repository = fluxSource('OCIRepository', 'cni', { url: 'oci://quay.io/charts/cilium', ref: { tag: '2.0.0' } })
const byReference = flux({ chartRef: { kind: 'OCIRepository', name: 'cni' } })
const forVersions = (chartVersion, a) => ({ match: [{ chartVersion }], enforce: { a } })
const UNNAMED = {
  'a policy for the chart': [byReference, repository, CILIUM],
  'one that outranks a general policy': [byReference, repository, [CILIUM, { enforce: { a: 2 }, defaults: { d: 2 } }]],
  'a policy for the version': [byReference, repository, [forVersions('<2.0.0', 2), forVersions('>=2.0.0', 1)]],
  "a policy for a HelmChartConfig's chart": [config(), helmChart({ chart: 'cilium' }), CILIUM],
}
for (const [name, [manifest, namer, policy]] of Object.entries(UNNAMED)) {
  t.test(`the values of ${name} stay while the object that names the chart is gone`, async (t) => {
    const { stored } = admit(manifest, world({ policy, objects: [namer] }))
    t.match(JSON.stringify(stored.spec), /a\W+1/)
    for (const request of [stored, manifest, withRecordOf(stored, manifest)]) {
      const again = admit(request, world({ policy }), stored)
      t.strictSame([again.denied, again.stored], [[], stored])
    }
    t.notOk(readmitted(stored, {}).metadata.annotations, 'they go with their policy')
  })
}

t.test("a chart's values go once its source names another chart", async (t) => {
  const { stored } = admit(byReference, world({ policy: CILIUM, objects: [repository] }))
  t.strictSame(readmitted(stored, { policy: CILIUM, objects: [replaced(repository, 'cilium', 'web')] }), byReference)
})

t.test("a release stays in its chart's wave while the object that names the chart is gone", async (t) => {
  const match = [{ charts: ['cilium'] }]
  const [completed, spec] = [1, 2].map((a) => JSON.stringify({ enforce: { a } }))
  const policy = parseResource({
    apiVersion: 'valuesguard.dev/v1alpha1',
    kind: 'ValuesPolicy',
    metadata: { name: 'base' },
    spec: { enforce: { a: 2 }, rollout: { waves: [{ match }] } },
    status: { rollout: { completed, stages: [{ match, spec }] } },
  })
  const context = (objects) => ({ ...world({ objects }), policies: new PolicySet([policy]) })
  const { stored } = admit(byReference, context([repository]))
  t.strictSame([stored.spec.values, admit(byReference, context([])).stored.spec.values], [{ a: 2 }, { a: 1 }])
  t.match(admit(stored, context([]), stored), { allowed: true, stored })
})

const applied = (request, manifest) =>
  annotated(request, { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(manifest) })
const defaults = (n) => ({ policy: { defaults: { a: n, b: n } } })

t.test('a value that the team pins at our default stays when the default moves', async (t) => {
  for (const make of [(values) => flux({ values }), (values) => helmChart({ valuesContent: JSON.stringify(values) })]) {
    const { stored } = admit(make({}), world(defaults(1)))
    const manifest = make({ a: 1 })
    const merged = manifest.spec.values ? stored : withRecordOf(stored, manifest)
    for (const request of [manifest, applied(merged, manifest)]) {
      const pinned = admit(request, world(defaults(1)), stored).stored
      t.strictSame(valuesOf(readmitted(pinned, defaults(2))), { a: 1, b: 2 })
    }
  }
})

t.test('applying our own output, or removing the record, pins nothing', async (t) => {
  const { stored } = admit(flux(), world(defaults(1)))
  for (const request of [applied(stored, stored), viaJson(annotated(stored, { [RECORD_ANNOTATION]: undefined }))]) {
    const next = admit(request, world(defaults(1)), stored).stored
    t.strictSame(valuesOf(readmitted(next, defaults(2))), { a: 2, b: 2 })
  }
})

const mirrorAt = (host) => ({ mirror: { mirrors: [{ from: '*', to: `${host}/{registry}` }], charts: true } })
const TAGGED = {
  'a tree': flux({ values: { image: `${WEB}:1.0` } }),
  text: helmChart({ valuesContent: `image: ${WEB}:1.0 # mine\n` }),
  'an item with no name': flux({ values: { l: [{ image: `${WEB}:1.0` }, { image: `${WEB}:3` }] } }),
  'a parameter': argo({ parameters: [{ name: 'image', value: `${WEB}:1.0` }] }),
  'a long reference': flux({ values: { image: `${WEB}:1.0@sha256:${'a'.repeat(64)}` } }),
}
for (const [where, manifest] of Object.entries(TAGGED)) {
  t.test(`an image in ${where} whose tag is edited in place follows the mirror`, async (t) => {
    const { stored } = admit(manifest, world(mirrorAt('m1.example.com')))
    const [request, meant] = [stored, manifest].map((object) => replaced(object, ':1.0', ':2.0'))
    const bumped = admit(request, world(mirrorAt('m1.example.com')), stored).stored
    t.strictSame(bumped.spec, request.spec)
    const moved = readmitted(bumped, mirrorAt('m2.example.com'))
    t.match(JSON.stringify(moved.spec), `m2.example.com/${WEB}:2.0`)
    t.strictSame(moved.spec, admit(meant, world(mirrorAt('m2.example.com'))).stored.spec)
    t.strictSame(readmitted(moved, {}), meant)
  })
}

t.test("a tag that is edited on a ConfigMap's image follows the mirror too", async (t) => {
  const objects = [configMap(`image: ${WEB}:1.0`)]
  for (const [from, to] of [
    ['*', '{registry}'],
    ['ghcr.io', 'gh'],
  ]) {
    const at = (host) => ({ objects, mirror: { mirrors: [{ from, to: `${host}/${to}` }] } })
    const { stored } = admit(flux({ valuesFrom: FROM_CONFIG_MAP }), world(at('m1.example.com')))
    const request = replaced(stored, ':1.0', ':2.0')
    const bumped = admit(request, world(at('m1.example.com')), stored).stored
    t.strictSame(bumped.spec, request.spec)
    t.strictSame(readmitted(bumped, at('m2.example.com')).spec, replaced(request, 'm1.', 'm2.').spec)
    t.strictSame(readmitted(bumped, { objects }).spec.values, { image: `${WEB}:2.0` })
  }
})

t.test("another image that is typed over a mirrored one is the team's", async (t) => {
  const { stored } = admit(TAGGED['a tree'], world(mirrorAt('m1.example.com')))
  const other = admit(replaced(stored, WEB, 'internal/web'), world(mirrorAt('m1.example.com')), stored).stored
  t.strictSame(readmitted(other, {}).spec.values, { image: 'm1.example.com/internal/web:1.0' })
})

t.test('an edited tag stays on the mirror while a policy does not compile', async (t) => {
  const { stored } = admit(TAGGED['a tree'], world(mirrorAt('m1.example.com')))
  const request = replaced(stored, ':1.0', ':2.0')
  t.strictSame(admit(request, world({ broken: true }), stored).stored.spec, request.spec)
})

t.test("a default that doubt keeps gives way to the team's ConfigMap", async (t) => {
  const policy = { ...CILIUM, defaults: { d: 1, e: 1 } }
  const manifest = flux({ ...byReference.spec, valuesFrom: FROM_CONFIG_MAP })
  const { stored } = admit(manifest, world({ policy, objects: [repository, configMap('x: 1')] }))
  const changed = configMap('{a: 1, d: 5}')
  for (const doubt of [
    { policy, objects: [changed] },
    { broken: true, objects: [repository, changed] },
    { policy, broken: true, objects: [repository, changed] },
  ]) {
    t.strictSame(readmitted(stored, doubt).spec.values, { a: 1, e: 1 })
  }
})

t.test('restoring managedFields pins nothing, and applying the stored value does', async (t) => {
  const fieldsV1 = { 'f:spec': { 'f:values': { 'f:image': {} } } }
  const [creator, applier] = [
    { manager: 'backup', operation: 'Update', fieldsV1 },
    { manager: 'gitops', operation: 'Apply', fieldsV1 },
  ]
  const managed = (object, managedFields) => ({ ...object, metadata: { ...object.metadata, managedFields } })
  const stored = managed(admit(TAGGED['a tree'], world(mirrorAt('m1.example.com'))).stored, [creator])
  const teamImageAfter = (entries) =>
    readmitted(admit(managed(stored, entries), world(mirrorAt('m1.example.com')), stored).stored, {}).spec.values.image
  t.equal(teamImageAfter([applier]), `${WEB}:1.0`)
  t.equal(teamImageAfter([creator, applier]), `m1.example.com/${WEB}:1.0`)
})
