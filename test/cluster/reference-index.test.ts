import t from 'tap'
import { HELM_REPOSITORY } from '../../src/adapters/flux/resources.ts'
import { ReferenceIndex } from '../../src/cluster/reference-index.ts'
import { refOf } from '../../src/kube/object.ts'
import { refTo } from '../../src/kube/reference.ts'
import { CONFIG_MAP } from '../../src/kube/resources.ts'

const release = (name, spec) => ({
  apiVersion: 'helm.toolkit.fluxcd.io/v2',
  kind: 'HelmRelease',
  metadata: { name, namespace: 'apps' },
  spec,
})
const usingConfigMap = (name, configMap) => release(name, { valuesFrom: [{ kind: 'ConfigMap', name: configMap }] })
const put = (index, object) => index.update(refOf(object), object)
const usersOf = (index, resource, name) => index.dependents(refTo(resource, 'apps', name)).map((ref) => ref.name)

t.test('a source knows the releases that use it, as they change and go', async (t) => {
  const index = new ReferenceIndex()
  put(index, usingConfigMap('web', 'shared'))
  put(index, usingConfigMap('db', 'shared'))
  t.strictSame(usersOf(index, CONFIG_MAP, 'shared'), ['web', 'db'])
  t.strictSame(index.dependents(refTo(CONFIG_MAP, 'other', 'shared')), [])

  put(index, usingConfigMap('web', 'own'))
  t.strictSame(usersOf(index, CONFIG_MAP, 'shared'), ['db'])
  t.strictSame(usersOf(index, CONFIG_MAP, 'own'), ['web'])

  index.update(refOf(release('db', {})))
  t.strictSame(usersOf(index, CONFIG_MAP, 'shared'), [])
})

t.test('a repository reaches a release through a Flux HelmChart, which is not itself a release', async (t) => {
  const index = new ReferenceIndex()
  put(index, release('web', { chartRef: { kind: 'HelmChart', name: 'podinfo' } }))
  t.strictSame(usersOf(index, HELM_REPOSITORY, 'charts'), [])
  put(index, {
    apiVersion: 'source.toolkit.fluxcd.io/v1',
    kind: 'HelmChart',
    metadata: { name: 'podinfo', namespace: 'apps' },
    spec: { chart: 'podinfo', sourceRef: { kind: 'HelmRepository', name: 'charts' } },
  })
  t.strictSame(usersOf(index, HELM_REPOSITORY, 'charts'), ['web'])
})
