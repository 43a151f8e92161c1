import { join } from 'node:path'
import t from 'tap'
import { skippedIn } from '../../src/check/results.ts'
import { reviewPaths } from '../../src/check/review-paths.ts'
import { asJunitReport } from '../../src/cli/output/ci.ts'
import { exitStatus } from '../../src/cli/output/terminal.ts'
import { helmRelease, ours, policy, secret, stream, tree, valuesFrom } from './tree.ts'

const GENERATED = `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: web}
spec: {generators: [{clusters: {}}]}
`

/** The exit status without and with `--strict`, and the reasons in `skipped`. */
async function check(t, files, paths = ['in']) {
  const { root } = tree(t, {
    'policy.yaml': policy('lock: [hostNetwork]\nallowChannels: [unreadableSources]'),
    ...files,
  })
  const { releases, diagnostics } = await reviewPaths(
    paths.map((path) => join(root, path)),
    { policies: [join(root, 'policy.yaml')] },
  )
  const results = { releases, diagnostics: diagnostics.all }
  return [exitStatus(results), exitStatus(results, true), ...skippedIn(results).map(({ reason }) => reason)]
}

t.test('a path whose releases may all be in what was not judged is no error', async (t) => {
  t.same(await check(t, { 'in/a.yaml': GENERATED }), [0, 1, 'generator'])
  const files = { 'in/a.yaml': helmRelease('web'), 'more/helmfile.yaml': 'releases:\n- chart: web\n' }
  t.same(await check(t, files, ['in', 'more']), [0, 1, 'otherKind'])
})

t.test('a JUnit report shows it as a skipped case', async (t) => {
  const { diagnostics } = await reviewPaths([tree(t, { 'a.yaml': GENERATED }).root], {})
  const report = asJunitReport({ releases: [], diagnostics: diagnostics.all })
  t.match(report, /tests="1" failures="0" errors="0">[^]*<skipped message="not judged: the Applications/)
})

t.test('a path with nothing in it is an error, whatever another path holds', async (t) => {
  t.same(await check(t, { 'in/notes.yaml': 'a: 1' }), [2, 2])
  t.same(await check(t, { 'in/a.yaml': GENERATED, 'docs/notes.yaml': 'a: 1' }, ['in', 'docs']), [2, 2, 'generator'])
})

t.test('values that a release or an overlay would bring, and that were not seen, are not judged', async (t) => {
  const encrypted = `${secret('s', '').replace('|', 'ENC[AES256_GCM,data:x,type:str]')}sops: {version: 3.9.0}\n`
  const overlay = ours('ValuesOverlay', 'o', 'release: {kind: HelmRelease, name: other}\nvalues: {hostNetwork: true}')
  const beside = (spec, ...more) => check(t, { 'in/a.yaml': stream(helmRelease('web', spec), ...more) })
  t.same(await beside(valuesFrom('s', 'Secret'), encrypted), [0, 1, 'unreadable'])
  t.same(await beside(valuesFrom('elsewhere')), [0, 1, 'leftOut'])
  t.same(await beside('', overlay), [0, 1, 'leftOut'])
  t.same(await beside('', encrypted), [0, 0], 'a Secret that no release reads')
})
