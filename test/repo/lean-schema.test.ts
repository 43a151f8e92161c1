import t from 'tap'
import { stringify } from 'yaml'
import { Diagnostics } from '../../src/io/diagnostics.ts'
import { runKustomize } from '../../src/repo/kustomize/run.ts'
import { withLeanSchema } from '../../src/repo/kustomize/schema.ts'
import { Staging } from '../../src/repo/kustomize/staging.ts'
import { stream, tree } from '../cli/tree.ts'
import { needs } from '../support/tools.ts'

const object = (apiVersion, kind, rest = {}) => ({ apiVersion, kind, metadata: { name: 'web' }, ...rest })
const pod = (name) => object('v1', 'Pod', { spec: { containers: [{ name, image: name }] } })
const release = (values) => object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', { spec: { values } })
const patch = (value, kind?) => ({ patch: JSON.stringify(value), ...(kind && { target: { kind } }) })
const list = (item) => ({ apiVersion: 'v1', kind: 'List', items: [item] })
const MERGE = patch(release({ env: [{ name: 'b' }], gone: null, extra: { spec: pod('b').spec } }), 'HelmRelease')

async function stage(t, kustomization, values: object = { env: [{ name: 'a' }], gone: 1 }, more: object[] = []) {
  const objects = [release(values), pod('a'), object('v1', 'Namespace'), object('acme.io/v1', 'Thing'), ...more]
  const { root } = tree(t, {
    'kustomization.yaml': JSON.stringify({ resources: ['all.yaml'], namespace: 'shop', ...kustomization }),
    'all.yaml': stream(...objects.map((one) => stringify(one))),
  })
  const recipe = { value: { resources: ['.'] }, folder: root, locate: () => ({ file: root }) }
  const staging = await Staging.of(recipe, root, new Diagnostics())
  return { staging, files: withLeanSchema(staging) }
}

t.test('a build that merges only custom kinds is the same without the schema', needs('kustomize'), async (t) => {
  const label = patch([{ op: 'add', path: '/metadata/labels', value: { a: 'b' } }], 'Pod')
  const { staging, files } = await stage(t, { patches: [MERGE, patch(release({ more: 1 })), label] })
  t.not(files, staging.files)
  const [lean, full] = await Promise.all([files, staging.files].map((some) => runKustomize(some, staging.entry)))
  t.match(full, { ok: true, yaml: /more: 1/ })
  t.strictSame(lean, full)
})

t.test('the schema stays wherever a built-in kind may be merged', async (t) => {
  const change = (path, value) => ({ patches: [patch([{ op: 'add', path, value }], 'Pod'), MERGE] })
  const deployment = object('apps/v1', 'Deployment', { spec: { template: { spec: pod('a').spec } } })
  const without = { ...deployment, apiVersion: undefined }
  const cases: Record<string, [object, object?, object[]?]> = {
    'a patch for it': [{ patches: [MERGE, patch(pod('b'))] }],
    'the older field': [{ patches: [MERGE], patchesStrategicMerge: [JSON.stringify(pod('b'))] }],
    'a target of another kind than the patch': [{ patches: [{ ...MERGE, target: { kind: 'Pod' } }] }],
    'a patch with no apiVersion': [{ patches: [patch(without, 'Deployment')] }, {}, [deployment]],
    'an item of a List': [{ patches: [patch(without, 'Deployment')] }, {}, [list(deployment)]],
    'an item of a List in a List': [{ patches: [patch(without, 'Deployment')] }, {}, [list(list(deployment))]],
    'a pattern': [{ patches: [{ ...MERGE, target: { kind: '.*' } }] }],
    'a target with no kind': [{ patches: [{ ...MERGE, target: { name: 'web' } }] }],
    'a target in capitals': [{ patches: [{ patch: MERGE.patch, Target: { kind: 'Pod' } }] }],
    'a generated object': [{ patches: [{ ...MERGE, target: { kind: 'ConfigMap' } }] }],
    'nested in the object': [{ patches: [MERGE] }, { extra: pod('a') }],
    'nested in the patch': [{ patches: [patch(release({ extra: pod('a') }))] }],
    'added by an operation': [change('/spec/extra', pod('a'))],
    'a changed kind': [change('/kind', 'HelmRelease')],
    'a replacement': [{ patches: [MERGE], replacements: [] }],
    "the user's own schema": [{ patches: [MERGE], openapi: { version: 'v1.21.2' } }],
  }
  for (const [name, given] of Object.entries(cases)) {
    const { staging, files } = await stage(t, ...given)
    t.equal(files, staging.files, name)
  }
})
