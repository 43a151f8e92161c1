import { join } from 'node:path'
import t from 'tap'
import { skippedIn } from '../../src/check/results.ts'
import { reviewPaths } from '../../src/check/review-paths.ts'
import { configMap, helmRelease, ours, policy, stream, tree, valuesFrom } from './tree.ts'

const LOCK = policy('lock: [hostNetwork]')
const NEEDS_OWNER = policy('validate: [{schema: {required: [owner]}}]')
const BOTH = policy('lock: [hostNetwork]\nvalidate: [{schema: {required: [owner]}}]')
const bad = (more = '') => helmRelease('web', `values: {hostNetwork: true${more}}`)
const namespace = (labels) => `apiVersion: v1\nkind: Namespace\nmetadata: {name: default, labels: ${labels}}\n`

/** Reviews the folder `new`, against `old` if there is one. */
async function review(t, files, options = () => ({})) {
  const { root } = tree(t, files)
  const at = (path) => join(root, path)
  const base = Object.keys(files).some((path) => path.startsWith('old/')) ? [at('old')] : undefined
  const result = await reviewPaths([at('new')], { policies: [at('policy.yaml')], base, ...options(at) })
  const reports = result.releases.map(({ report }) => report)
  return {
    allowed: reports.map(({ allowed }) => allowed),
    said: reports.flatMap(({ findings }) => findings.map(({ message }) => message)).join('\n'),
    warned: result.diagnostics.all.map(({ reason }) => reason).join('\n'),
    errors: result.diagnostics.errors,
    skipped: skippedIn({ releases: result.releases, diagnostics: result.diagnostics.all }),
    stored: result.stored,
  }
}

t.test('an old violation warns, and the same one in a new release is denied', async (t) => {
  const other = helmRelease('other', 'values: {hostNetwork: true}')
  const files = { 'policy.yaml': LOCK, 'old/a.yaml': bad(), 'new/moved.yaml': stream(bad(', replicas: 2'), other) }
  const { allowed, said } = await review(t, files)
  t.same(allowed, [true, false])
  t.match(said, 'It was there before')
})

t.test("one cluster's violation excuses none in another", async (t) => {
  const old = { 'policy.yaml': LOCK, 'old/prod/web.yaml': helmRelease('web'), 'old/test/web.yaml': bad() }
  t.same((await review(t, { ...old, 'new/prod/web.yaml': bad(), 'new/test/web.yaml': bad() })).allowed, [false, true])
  const added = { ...old, 'new/edge/web.yaml': bad(), 'new/prod/web.yaml': helmRelease('web') }
  t.same((await review(t, { ...added, 'new/test/renamed.yaml': bad() })).allowed.toSorted(), [false, true, true])
  t.same((await review(t, { ...old, 'new/prod/a.yaml': bad(), 'new/test/a.yaml': bad() })).allowed, [false, true])
})

t.test('a commit that moves a required key into a ConfigMap that exists is to be split', async (t) => {
  const release = (values) => helmRelease('web', `${valuesFrom('shared')}\nvalues: ${values}`)
  const moved = { 'policy.yaml': NEEDS_OWNER, 'new/a.yaml': stream(release('{}'), configMap('shared', 'owner: me')) }
  const atOnce = await review(t, {
    ...moved,
    'old/a.yaml': stream(release('{owner: me}'), configMap('shared', 'a: 1')),
  })
  t.same(atOnce.allowed, [false])
  t.match(atOnce.said, /HelmRelease\/web is refused while .* Split the commit.* owner/)
  const copiedFirst = stream(release('{owner: me}'), configMap('shared', 'owner: me'))
  t.same((await review(t, { ...moved, 'old/a.yaml': copiedFirst })).allowed, [true])
})

t.test('a violation that only a delete brings about is a warning', async (t) => {
  const release = (name, values = '{}') => helmRelease('web', `${valuesFrom(name)}\nvalues: ${values}`)
  const k3s = (kind, text) =>
    `apiVersion: helm.cattle.io/v1\nkind: ${kind}\nmetadata: {name: web}\nspec: {valuesContent: "${text}"}\n`
  const change = (before, after) => review(t, { 'policy.yaml': BOTH, 'old/a.yaml': before, 'new/a.yaml': after })
  const deployed = stream(release('a'), configMap('a', 'owner: me'))
  const optional = release('a').replace('name: a}', 'name: a, optional: true}')
  const warning = { allowed: [true], said: /owner.*deleting an object/ }
  t.match(await change(stream(optional, configMap('a', 'owner: me')), optional), warning)
  const chart = k3s('HelmChart', 'a: 1')
  t.match(await change(stream(chart, k3s('HelmChartConfig', 'owner: me')), chart), warning)
  t.same((await change(deployed, stream(release('b'), configMap('b', 'a: 1')))).allowed, [false], 'a rename')
  t.same((await change(deployed, release('a', '{hostNetwork: true}'))).allowed, [false], 'a write beside the delete')
})

t.test('removing the last release, or mending a broken file, is no error', async (t) => {
  const removed = await review(t, { 'policy.yaml': LOCK, 'old/a.yaml': bad(), 'new/a.yaml': namespace('{}') })
  t.same([removed.allowed, removed.errors], [[], []])
  const mended = await review(t, { 'policy.yaml': LOCK, 'old/a.yaml': `${bad()}  x: [`, 'new/a.yaml': bad() })
  t.same([mended.allowed, mended.errors], [[false], []])
  t.match(mended.warned, 'counts as new')
  await t.rejects(review(t, { 'policy.yaml': LOCK, 'new/a.yaml': bad() }, (at) => ({ base: [at('typo')] })))
})

t.test("the base reads value files from its own checkouts, never from the change's", async (t) => {
  const url = 'https://git.example.com/config'
  const application = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web}
spec:
  destination: {namespace: web}
  sources:
    - {repoURL: "https://charts.example.com", chart: web, helm: {valueFiles: [$config/values.yaml]}}
    - {repoURL: "${url}", ref: config}
`
  const files = { 'policy.yaml': LOCK, 'old/a.yaml': application, 'new/a.yaml': application }
  const checkouts = { 'good/values.yaml': 'a: 1', 'bad/values.yaml': 'hostNetwork: true' }
  const against = (folder?) =>
    review(t, { ...files, ...checkouts }, (at) => ({
      repo: [`${url}=${at('bad')}`],
      baseRepo: folder && [`${url}=${at(folder)}`],
    }))
  t.same((await against('bad')).allowed, [true])
  t.same((await against('good')).allowed, [false])
  t.match(await against(), { allowed: [false], warned: 'no --base-repo names' })
})

t.test('a base that leads to the files under review excuses nothing', async (t) => {
  const files = { 'policy.yaml': LOCK, '.git/HEAD': '', 'old/kustomization.yaml': 'resources: [../new/a.yaml]' }
  t.match(await review(t, { ...files, 'new/a.yaml': bad() }), { allowed: [false], warned: 'a checkout of its own' })
})

t.test('a policy that selects by the labels of a missing Namespace is named, with what it would find', async (t) => {
  const skipped = async (scope, ...more) => {
    const files = { 'policy.yaml': policy(`${scope}\nlock: [hostNetwork]`), 'new/a.yaml': stream(bad(), ...more) }
    return (await review(t, files)).skipped.map(({ reason, message }) => `${reason}: ${message}`)
  }
  const tenants = 'namespaceSelector: {matchLabels: {tier: tenant}}'
  t.match(await skipped(`match: [{${tenants}}]`), [/^namespace: .*Namespace\/default.*finds: hostNetwork is locked/])
  t.notMatch(await skipped(`match: [{${tenants}}]`), [/not tried/])
  t.match(await skipped(`match: [{${tenants}}]\nrendered: {ownNamespace: true}`), [/rendered objects were not tried/])
  t.match(await skipped(`exclude: [{${tenants}}]`), [/labels may exempt/])
  t.same(await skipped(`match: [{${tenants}}]`, namespace('{}')), [])
  t.same(await skipped(`match: [{charts: [other], ${tenants}}]`), [])
  t.same(await skipped('match: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: other}}}]'), [])
})

t.test('a release in a bypassed namespace is neither judged nor changed', async (t) => {
  const overlay = ours('ValuesOverlay', 'more', 'release: {kind: HelmRelease, name: web}\nvalues: {a: 1}')
  const { allowed, warned, stored } = await review(t, {
    'policy.yaml': policy('lock: [hostNetwork]\nenforce: {tls: true}'),
    'new/a.yaml': stream(bad(), overlay, namespace('{valuesguard.dev/bypass: ""}')),
  })
  t.same([allowed, stored.size], [[true], 0])
  t.match(warned, 'admitted as it is. The webhook does not see a namespace labelled')
})
