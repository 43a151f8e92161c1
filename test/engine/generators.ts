// Policies and releases over a few shared names, so that they collide often.
import fc from 'fast-check'
import { stringify } from 'yaml'
import {
  application,
  argo,
  cluster,
  config,
  configMap,
  fleet,
  flux,
  helmChart,
  MIRROR,
  namespace,
  object,
  overlay,
  packaged,
  project,
  secret,
  source,
} from './world.ts'

export const RUNS = {
  seed: Number(process.env.VALUESGUARD_SEED ?? 20),
  numRuns: Number(process.env.VALUESGUARD_CASES ?? 300),
}
export const SECRET_TEXT = 'hunter2'

const key = fc.constantFrom('a', 'b', 'c')
const scalar = fc.constantFrom(1, 2, '1', true, 'x', null)
const some = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 })
const rarely = (arbitrary) => fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary })
const clean = (value) => JSON.parse(JSON.stringify(value))
const map = (value, maxKeys = 2) => fc.dictionary(key, value, { maxKeys, noNullPrototype: true })

const item = fc
  .record({ name: some(fc.constantFrom('p', 'q')), v: some(scalar), image: rarely(fc.constant('quay.io/acme/x:1')) })
  .map(clean)
const tree = (leaf) => map(fc.oneof(leaf, map(fc.oneof(leaf, map(leaf)))))
const plainLeaf = fc.oneof({ weight: 5, arbitrary: scalar }, { weight: 1, arbitrary: fc.constantFrom([], [1], [1, 2]) })
const image = rarely(
  fc.constantFrom({ repository: 'ghcr.io/acme/web' }, { registry: 'docker.io', repository: 'acme/web' }),
)

const valuesWith = (leaf) =>
  fc
    .tuple(tree(leaf), rarely(fc.array(item, { maxLength: 3 })), image)
    .map(([rest, list, image]) => clean({ ...rest, list, image }))
export const values = valuesWith(plainLeaf)
const secretValues = valuesWith(fc.constant(SECRET_TEXT))

const path = fc.array(key, { minLength: 1, maxLength: 3 }).map((keys) => keys.join('.'))
export const pattern = fc.oneof(
  { weight: 3, arbitrary: path },
  fc.constantFrom('*.a', '**.c', 'a.*.b', 'list[*].v', 'list'),
)
const base = fc
  .tuple(tree(fc.oneof(plainLeaf, fc.constant('{tenant}'))), image)
  .map(([rest, image]) => clean({ ...rest, image }))

export const policyWith = (action) =>
  fc
    .record({
      action,
      onConflict: some(fc.constantFrom('Reject', 'Override')),
      enforce: some(base),
      defaults: some(base),
      lock: rarely(fc.array(pattern, { maxLength: 2 })),
      allowOnly: rarely(fc.constantFrom(['a', 'b', 'list', 'image'], ['a', 'c.a'])),
      immutable: rarely(fc.array(pattern, { maxLength: 2 })),
      secretOnly: rarely(fc.array(pattern, { maxLength: 1 })),
      atomic: rarely(fc.array(key, { maxLength: 1 })),
      validate: rarely(fc.constant([{ path: '**.b', schema: { not: { const: 2 } } }])),
      each: rarely(
        fc.array(
          fc.record({
            path: fc.constantFrom('*', 'a.*', 'list[*]'),
            enforce: some(fc.constantFrom({ e: 1 }, { v: 1 }, { c: { a: 1 } })),
            defaults: fc.constantFrom({ d: 1 }, { b: 1 }),
          }),
          { minLength: 1, maxLength: 2 },
        ),
      ),
      ensure: rarely(
        fc.constantFrom(
          [{ path: 'list', key: 'name', items: [{ name: 'p', v: 1 }] }],
          [{ path: 'list', items: [{ v: 'ours' }] }],
          [{ path: 'a.a', items: [2] }],
        ),
      ),
      object: rarely(
        fc.constantFrom(
          { enforce: { timeout: '5m' } },
          { defaults: { failurePolicy: 'abort' } },
          { ensure: [{ path: 'dependsOn', key: 'name', items: [{ name: 'first' }] }] },
        ),
      ),
      vars: fc.constant({ tenant: { namespaceLabel: 'tenant' } }),
    })
    .map(clean)

export const policies = fc.array(policyWith(fc.constantFrom('Deny', 'Deny', 'Deny', 'Warn', 'Audit')), {
  minLength: 1,
  maxLength: 2,
})
export const mirror = some(fc.constant(MIRROR))
export const NAMESPACE = namespace('apps', { tenant: 'blue' })

const text = (content) =>
  fc.tuple(content, fc.constantFrom('block', 'commented', 'json')).map(([value, style]) => {
    if (style === 'json') return JSON.stringify(value)
    const yaml = Object.keys(value).length > 0 ? stringify(value, { aliasDuplicateObjects: false }) : ''
    return style === 'block' ? yaml : `# the team's\n${yaml}# end\n`
  })

const fluxRelease = fc
  .record({
    inline: some(values),
    file: rarely(text(values)),
    hidden: rarely(text(secretValues)),
    target: rarely(path),
  })
  .map(({ inline, file, hidden, target }) => ({
    members: [
      flux(
        clean({
          values: inline,
          valuesFrom: [
            ...(file === undefined ? [] : [{ kind: 'ConfigMap', name: 'cm' }]),
            ...(hidden === undefined ? [] : [{ kind: 'Secret', name: 's' }]),
            ...(target === undefined ? [] : [{ kind: 'ConfigMap', name: 'cm', valuesKey: 'k', targetPath: target }]),
          ],
        }),
      ),
    ],
    sources: [configMap({ 'values.yaml': file ?? '', k: '2' }), secret(hidden ?? '')],
  }))

const k3sSpec = fc.record({ valuesContent: some(text(values)), values: rarely(values) }).map(clean)
const set = rarely(fc.dictionary(path, fc.constantFrom(1, '1', 'true', 'x'), { maxKeys: 1, noNullPrototype: true }))
const k3sRelease = (kinds) =>
  fc.tuple(fc.constantFrom(...kinds), k3sSpec, set, some(k3sSpec)).map(([make, spec, set, upper]) => ({
    members: [make(clean({ ...spec, set })), ...(upper ? [config(upper)] : [])],
    sources: [],
  }))

const helm = fc
  .record({
    values: rarely(text(values)),
    valuesObject: some(values),
    parameters: rarely(fc.array(fc.record({ name: path, value: fc.constantFrom('1', 'x') }), { maxLength: 1 })),
  })
  .map(clean)
const argoRelease = fc
  .tuple(helm, fc.boolean())
  .map(([block, several]) =>
    several
      ? application({ sources: [{ repoURL: 'https://git.example.com/x', ref: 'x' }, source(block)] })
      : argo(block),
  )
  .map((app) => ({ members: [app], sources: [] }))
const projectRelease = values.map((inline) => ({ members: [project(inline)], sources: [] }))

const inManifest = (make, spec) => stringify({ ...make(spec), metadata: { name: 'web', namespace: 'kube-system' } })
const clusterRelease = fc
  .oneof(
    values.map((web) => ({ chartValues: { web } })),
    fc.tuple(some(values), k3sSpec).map(([web, spec]) => ({
      chartValues: web && { web },
      additionalManifest: inManifest(helmChart, spec),
    })),
    k3sSpec.map((spec) => ({ additionalManifest: inManifest(config, spec) })),
  )
  .map((rkeConfig) => ({ members: [cluster(clean(rkeConfig))], sources: [] }))

// The properties look at the first release, so the target that they see is the one with values.
const fleetRelease = fc
  .tuple(fc.constantFrom('HelmOp', 'Bundle'), some(values), some(values), fc.boolean())
  .map(([kind, shared, own, several]) => {
    const targets = [{ clusterName: 'a', helm: own && { values: own } }, ...(several ? [{ clusterName: 'b' }] : [])]
    return { members: [fleet(kind)(clean({ helm: { values: shared }, targets }))], sources: [] }
  })
const k0sRelease = some(text(values)).map((inline) => ({
  members: [
    object('helm.k0sproject.io/v1beta1', 'Chart', 'app', { spec: clean({ chartName: 'acme/web', values: inline }) }),
  ],
  sources: [],
}))

/** `members` come base first. */
export const teamRelease = fc.oneof(
  fluxRelease,
  fleetRelease,
  k3sRelease([helmChart]),
  argoRelease,
  projectRelease,
  k0sRelease,
  clusterRelease,
)
export const release = fc.oneof({ weight: 5, arbitrary: teamRelease }, { weight: 1, arbitrary: k3sRelease([packaged]) })
export const overlays = rarely(fc.array(values, { minLength: 1, maxLength: 2 })).map(
  (all) => (kind) => (all ?? []).map((one, i) => overlay(`o${i}`, one, {}, kind)),
)

const recordedPath = fc
  .tuple(
    fc.constantFrom(
      ['values'],
      ['valuesContent'],
      ['source', 'helm', 'valuesObject'],
      ['rkeConfig', 'chartValues', 'web'],
    ),
    fc.array(key, { maxLength: 2 }),
  )
  .map(([field, keys]) => [...field, ...keys])
export const forgedRecord = fc
  .record({
    v: fc.constant(1),
    edits: fc.array(
      fc.record({
        at: recordedPath,
        by: fc.constant('ValuesPolicy/p0'),
        rule: fc.constantFrom('enforce', 'defaults'),
        wrote: some(scalar),
        was: some(fc.oneof(scalar, values)),
      }),
      { maxLength: 4 },
    ),
    made: fc.array(fc.record({ at: recordedPath, was: some(scalar) }), { maxLength: 2 }),
    texts: fc.constant([]),
  })
  .map((record) => JSON.stringify(record))
