// What Argo CD makes of a source: OCI artifacts, the hydrator, blocks that it drops, and its build environment.
import t from 'tap'
import { preview } from '../../src/engine/index.ts'
import { admit, application, argo, check, MIRROR, overlay, source, valuesOf, world } from './world.ts'

const LOCK = { lock: ['m.a'] }
const BAD = { valuesObject: { m: { a: 1 } } }
const DIGEST = `sha256:${'5e'.repeat(32)}`
const oci = (more) => ({ repoURL: 'oci://r.example.com/team/dns', path: '.', targetRevision: '1.4.0', ...more })
const denied = (policy, spec, sync) =>
  admit(application(spec, sync && { operation: { sync } }), world({ policy })).denied

t.test('an OCI source is the artifact that its URL names, whatever chart says', async (t) => {
  const spec = { source: oci({ chart: 'web', helm: BAD }) }
  t.same(denied({ ...LOCK, match: [{ charts: ['dns'] }] }, spec), ['lock m.a'])
  t.same(denied({ allowCharts: [{ name: 'web' }] }, spec), ['allowCharts'])
  t.same(denied({ allowCharts: [{ name: 'dns', repository: 'oci://r.example.com/team' }] }, spec), [])
})

t.test("a sync's digest is admitted, and its tag is held to allowCharts", async (t) => {
  const policy = { allowCharts: [{ name: 'dns', version: '1.x' }] }
  for (const one of [oci(), oci({ chart: 'dns' }), oci({ helm: BAD })]) {
    t.same(denied(policy, { source: one }, { source: one, revision: DIGEST }), [])
    t.same(denied(policy, { sources: [one] }, { sources: [one], revisions: [DIGEST] }), [])
    t.same(denied(policy, { source: one }, { revision: '2.0.0' }), ['allowCharts'])
  }
})

t.test('a sync of one source goes by revision, not revisions', async (t) => {
  const spec = { source: source(undefined, { targetRevision: '1.0.0' }) }
  const sync = { revision: '2.0.0', revisions: ['1.0.0'] }
  t.same(denied({ allowCharts: [{ version: '1.x' }] }, spec, sync), ['allowCharts'])
})

t.test('an OCI source with no helm block meets allowCharts and policies for its chart', async (t) => {
  const spec = { source: oci() }
  t.same(denied({ allowCharts: [{ name: 'web' }] }, spec), ['allowCharts'])
  t.same(denied({ allowCharts: [{ name: 'dns' }], enforce: { e: 1 } }, spec), [])
  t.same(denied({ match: [{ charts: ['dns'] }], enforce: { e: 1 } }, spec), ['enforce e'])
  t.same(denied({ allowCharts: [] }, { sources: [oci({ path: undefined, ref: 'files' })] }), [])
  t.same(preview(application(spec), world({ policy: { enforce: { e: 1 } }, mirror: MIRROR })).releases, [])
})

t.test('such a source is never written to, and a stored one is not blocked', async (t) => {
  const writes = { enforce: { e: 1 }, defaults: { d: 1 }, object: { enforce: { revisionHistoryLimit: 3 } } }
  const context = world({
    policy: [
      { ...writes, match: [{ charts: ['dns'] }] },
      { ...writes, allowCharts: [{ name: 'web' }] },
    ],
    mirror: { ...MIRROR, charts: true },
  })
  const next = application(
    { source: oci(), info: [{ name: 'team', value: 'net' }] },
    { operation: { sync: { revision: DIGEST } } },
  )
  const { allowed, stored } = admit(next, context, application({ source: oci() }))
  t.strictSame([allowed, stored], [true, next])
})

t.test("nor does it make an overlay on the Application's one chart ambiguous", async (t) => {
  const context = world({ objects: [overlay('o', { x: 1 }, {}, 'Application')] })
  t.same(valuesOf(admit(application({ sources: [oci(), source()] }), context).stored), { x: 1 })
})

t.test('an OCI chart whose helm block holds only values moves to the mirror', async (t) => {
  const { stored } = admit(application({ source: oci({ helm: BAD }) }), world({ mirror: { ...MIRROR, charts: true } }))
  t.equal(stored.spec.source.repoURL, 'oci://m.example.com/r.example.com/team/dns')
})

t.test('the hydrator syncs from the repository that syncSource names', async (t) => {
  const [dry, wet] = ['https://git.example.com/dry', 'https://git.example.com/wet']
  const sync = (named, repoURL) => {
    const drySource = { repoURL: dry, path: 'web', helm: { releaseName: 'web' } }
    const sourceHydrator = { drySource, syncSource: { repoURL: named, path: 'out', targetBranch: 'prod' } }
    return denied(LOCK, { sourceHydrator }, { source: { repoURL, path: 'out', targetRevision: 'prod' } })
  }
  t.same(
    [sync(wet, wet), sync(undefined, dry), sync(wet, dry), sync(undefined, wet)],
    [[], [], ['channel'], ['channel']],
  )
})

t.test("another tool's block counts only if Argo CD keeps it", async (t) => {
  const policy = { enforce: { e: 1 } }
  for (const block of [{ directory: { recurse: false, jsonnet: {} } }, { kustomize: { images: [] } }]) {
    const report = check(application({ source: source(undefined, block) }), { policy })
    t.same([report.denied, report.values()], [[], { e: 1 }])
    const folder = { repoURL: 'https://git.example.com/x', path: 'web', helm: BAD, ...block }
    t.same(denied(LOCK, { source: folder }), ['lock m.a'])
  }
  for (const block of [{ directory: { include: '*.yaml' } }, { kustomize: { namePrefix: 'a' } }]) {
    t.same(denied(LOCK, { source: source(undefined, block) }), ['channel'])
  }
  t.same(denied(LOCK, { source: source() }, { source: source(undefined, { directory: {} }) }), ['channel'])
})

t.test('ref keeps only one of several sources from being rendered', async (t) => {
  const root = { repoURL: 'https://git.example.com/x', ref: 'files', helm: BAD }
  t.same([denied(LOCK, { source: root }), denied(LOCK, { sources: [root] })], [['lock m.a'], []])
})

t.test('an empty project is the default one', async (t) => {
  t.same(denied({ ...LOCK, match: [{ projects: ['default'] }] }, { project: '', source: source(BAD) }), ['lock m.a'])
})

t.test("ARGOCD_APP_NAME carries the namespace outside Argo CD's own", async (t) => {
  const app = argo({ parameters: [{ name: 'n', value: '$ARGOCD_APP_NAME' }] })
  const name = (namespace, status) => valuesOf({ ...app, metadata: { name: 'app', namespace }, status }).n
  t.same([name('argocd'), name('shop')], ['app', 'shop_app'])
  t.same(
    [name('argocd', { controllerNamespace: 'cd' }), name('cd', { controllerNamespace: 'cd' })],
    ['argocd_app', 'app'],
  )
})
