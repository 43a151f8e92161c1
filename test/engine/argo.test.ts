// Argo CD Applications, and the ways round a lock that they offer.
import t from 'tap'
import { mutate, preview, validate } from '../../src/engine/index.ts'
import { admit, application, argo, check, MIRROR, source, valuesOf, world } from './world.ts'

const LOCK = { lock: ['m.a'] }
const BAD = { valuesObject: { m: { a: 1 } } }
const parameter = (name, value, more = {}) => argo({ parameters: [{ name, value, ...more }] })
const git = (more) => ({ repoURL: 'https://git.example.com/x', path: 'charts/web', ...more })
const syncing = (sync) => application({ source: source() }, { operation: { sync } })

const routes = [
  ['values', argo({ values: 'm: {a: 1}' }), ['lock m.a']],
  ['values that valuesObject switches off', argo({ values: 'm: {a: 1}', valuesObject: {} }), []],
  ['a merge key in valuesObject', argo({ valuesObject: { '<<': { m: { a: 1 } } } }), ['input']],
  ['an escaped parameter name', parameter('\\m.a', '1'), ['lock m.a']],
  ['an assignment in a name', parameter('x=1,m.a', '1'), ['input']],
  ['an assignment between braces', parameter('x', '{x},m.a=y,z={}'), ['input']],
  ['an assignment after two backslashes', parameter('x', 'x\\\\,m.a=y'), ['input']],
  ['an assignment that a variable reveals', parameter('x', '$NONE{x}m.a=y'), ['input']],
  ['a comma that Argo CD escapes', parameter('x', 'x,m.a=y'), []],
  [
    'parameters in random order',
    argo({
      parameters: [
        { name: 'x.y', value: '1' },
        { name: 'x', value: '1' },
      ],
    }),
    ['input'],
  ],
  ['a file parameter on the lock', argo({ fileParameters: [{ name: 'm.a', path: 'f' }] }), ['lock m.a']],
  ['a file parameter elsewhere', argo({ fileParameters: [{ name: 'x', path: 'f' }] }), []],
  ['a value file', argo({ valueFiles: ['prod.yaml'] }), ['channel']],
  ['a later source', application({ sources: [source(), source(BAD)] }), ['lock m.a']],
  ["the hydrator's source", application({ sourceHydrator: { drySource: git({ helm: BAD }) } }), ['lock m.a']],
  [
    'sources beside the hydrator',
    application({ sourceHydrator: { drySource: git() }, sources: [source(BAD)] }),
    ['lock m.a'],
  ],
  ["a sync's own source", syncing({ source: source(BAD) }), ['lock m.a']],
  ['a sync of a folder in place of the chart', syncing({ source: git() }), ['channel']],
  ['too many parameters', argo({ parameters: Array(501).fill({ name: 'x', value: '1' }) }), ['input']],
  ["a sync's manifests", syncing({ manifests: ['{}'] }), ['channel']],
  ['a chart handed to a plugin', application({ source: source(undefined, { plugin: {} }) }), ['channel']],
  ['a templated release name', argo({ releaseName: '{{ "cni" }}' }), ['input']],
]
for (const [name, app, denied] of routes) {
  t.test(`${name} is ${denied.length > 0 ? 'refused' : 'admitted'}`, async (t) => {
    t.same([...new Set(admit(app, world({ policy: LOCK })).denied)], denied)
  })
}

t.test('a sync of another version is held to allowCharts', async (t) => {
  const context = world({ policy: { allowCharts: [{ version: '1.x' }] } })
  const app = (revision) =>
    application({ source: source(undefined, { targetRevision: '1.0.0' }) }, { operation: { sync: { revision } } })
  t.same([admit(app('1.0.0'), context).denied, admit(app('2.0.0'), context).denied], [[], ['allowCharts']])
})

t.test('a rollback to values from before the policy is refused, and never edited', async (t) => {
  const context = world({ policy: { enforce: { e: 1 } } })
  const { stored } = admit(argo(), context)
  const rollback = admit({ ...stored, operation: { sync: { source: source() } } }, context, stored)
  t.same([rollback.denied, rollback.stored.operation], [['enforce e'], { sync: { source: source() } }])
  t.same(admit({ ...stored, operation: { sync: { source: stored.spec.source } } }, context, stored).denied, [])
})

t.test('both spellings of a destination select it', async (t) => {
  const app = (helm, destination) => application({ source: source({ ...BAD, ...helm }), destination })
  const denied = (selectors, ...rest) => check(app(...rest), { policy: { ...LOCK, ...selectors } }).denied
  t.same(denied({ match: [{ clusters: ['in-cluster'] }] }, {}, { server: 'https://kubernetes.default.svc' }), [
    'lock m.a',
  ])
  t.same(denied({ match: [{ targetNamespaces: ['prod'] }] }, { namespace: 'prod' }, { namespace: 'lab' }), ['lock m.a'])
  t.same(denied({ exclude: [{ targetNamespaces: ['lab'] }] }, { namespace: 'lab' }, { namespace: 'prod' }), [
    'lock m.a',
  ])
  t.same(denied({ match: [{ projects: ['other'] }] }, {}, { namespace: 'prod' }), [])
})

t.test('a source that may not be Helm is never made one', async (t) => {
  for (const one of [git(), git({ helm: {} }), git({ kustomize: {} })]) {
    const app = application({ source: one })
    t.same(preview(app, world({ policy: { enforce: { e: 1 } } })), {
      objects: [{ before: app, after: app }],
      releases: [],
      changedBy: [],
    })
  }
})

t.test('the base goes into a values string, and into valuesObject otherwise', async (t) => {
  const helm = (given) => admit(argo(given), world({ policy: { enforce: { e: 1 } } })).stored.spec.source.helm
  t.same(helm({ values: 'a: 1 # mine\n' }), { values: 'a: 1 # mine\ne: 1\n' })
  t.same(helm(), { valuesObject: { e: 1 } })
})

t.test('a parameter is rewritten where it wins, or gives way', async (t) => {
  const manifest = argo({
    parameters: [
      { name: 'e', value: 'x' },
      { name: 'image.repository', value: 'quay.io/a/b' },
    ],
  })
  const { stored } = admit(manifest, world({ policy: { onConflict: 'Override', enforce: { e: [1] } }, mirror: MIRROR }))
  t.same(valuesOf(stored), { e: [1], image: { repository: 'm.example.com/quay.io/a/b' } })
  t.strictSame(admit(stored, world(), stored).stored, manifest)
})

t.test('an old violation in one chart excuses none in another', async (t) => {
  const old = application({ sources: [source(BAD)] })
  t.same(
    admit(application({ sources: [source(BAD), source(BAD, { chart: 'db' })] }), world({ policy: LOCK }), old).denied,
    ['lock m.a'],
  )
})

t.test('status writes, and the end of an operation, are neither mutated nor refused', async (t) => {
  const context = world({ policy: { ...LOCK, enforce: { e: 1 } } })
  const oldObject = { ...argo(BAD), operation: { sync: {} } }
  for (const object of [
    { ...oldObject, status: { health: 'ok' } },
    { ...argo(BAD), status: { health: 'ok' } },
  ]) {
    t.equal(mutate({ object, oldObject }, context).object, object)
    t.same(validate({ object, oldObject }, context), { allowed: true, releases: [] })
  }
})

t.test('sources past the limit are refused once, whichever of them a policy matches', async (t) => {
  const app = application({ sources: Array.from({ length: 300 }, (_, i) => source(undefined, { chart: `c${i}` })) })
  t.same(admit(app, world({ policy: { ...LOCK, enforce: { e: 1 } } })).denied, ['input'])
  const synced = { ...app, operation: { sync: { sources: [{ path: 'other' }] } } }
  t.same(admit(synced, world({ policy: LOCK })).denied, ['input'])
  t.equal(mutate({ object: app }, world({ policy: { enforce: { e: 1 } } })).object, app, 'nothing is written')
  t.same(
    admit(
      app,
      world({
        policy: [
          { action: 'Warn', ...LOCK },
          { match: [{ charts: ['c250'] }], ...LOCK },
        ],
      }),
    ).denied,
    ['input'],
  )
})
