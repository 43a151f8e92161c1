import { join } from 'node:path'
import t from 'tap'
import { InputError } from '../../src/io/input-error.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { bundledProfiles, readPolicyFiles } from '../../src/repo/policies.ts'
import { helmRelease, ours, policy, tree } from '../cli/tree.ts'

function refusalOf(t, files) {
  const { root } = tree(t, files)
  try {
    readPolicyFiles([root])
  } catch (error) {
    t.type(error, InputError)
    return error.message.replaceAll(`${root}/`, '')
  }
  return t.fail('it was read')
}

t.test('tests, fixtures and overlays beside policies are passed over, and a file counts once', async (t) => {
  const { root } = tree(t, {
    'base.yaml': `\ufeff${policy('lock: [a]')}`,
    'base.test.yaml': ours('ValuesTest', 'base', 'cases: []'),
    'more/overlay.yml': ours('ValuesOverlay', 'o', 'release: {kind: HelmRelease, name: web}'),
    'more/release.yaml': helmRelease('web'),
    'kustomization.yaml': 'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n',
  })
  const { parsed, objects } = readPolicyFiles([root, join(root, 'base.yaml')])
  t.match(parsed, [{ ok: true, kind: 'ValuesPolicy', name: 'base' }])
  t.equal(objects.length, 1)
})

t.test('every fault in every file is reported with its line', async (t) => {
  const message = refusalOf(t, {
    'a.yaml': policy('action: Deny\nlocks: [a]', 'a'),
    'b.yaml': policy('lock:\n- ok\n- a..b', 'b'),
  })
  t.match(message, /^a\.yaml:6: .*did you mean "lock"/m)
  t.match(message, /^b\.yaml:7: .*key is empty/m)
})

t.test('nothing that was meant as a policy is dropped in silence', async (t) => {
  const good = policy('lock: [a]')
  t.match(refusalOf(t, { 'a.yaml': good.replace('ValuesPolicy', 'ValuePolicy') }), /a\.yaml:2: .*"ValuesPolicy"/)
  t.match(refusalOf(t, { 'a.yaml': good.replace('.dev', '.io') }), /a\.yaml:1: .*apiVersion/)
  t.match(refusalOf(t, { 'a.yaml': good.replace('name: base', '') }), /a\.yaml:1: .*no metadata\.name/)
  t.match(refusalOf(t, { 'a.yaml': policy('lock: [a]\nlock: [b]') }), /a\.yaml:6: the key lock is given twice/)
  t.match(refusalOf(t, { 'a.yaml': good, 'b.yaml': policy('lock: [b]') }), /b\.yaml:1: .*also defined at a\.yaml:1/)
  t.match(refusalOf(t, { 'a.yaml': helmRelease('web') }), /holds no ValuesPolicy/)
  t.match(refusalOf(t, { 'a.yaml': Buffer.from(`\ufeff${good}`, 'utf16le') }), /a\.yaml: not UTF-8/)
})

t.test('the bundled profiles are what checking them would give', async (t) => {
  t.strictSame(
    bundledProfiles(),
    readPolicyFiles([packagePath('policies', 'profiles')]).parsed.map(({ resource }) => resource),
  )
})
