// Everything that we ship or render, under the API server's strict validation.
import { readFileSync } from 'node:fs'
import t from 'tap'
import { packagePath } from '../../src/io/package-root.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { crdsOf, objectsIn } from '../support/crds.ts'
import { succeeded } from '../support/process.ts'
import { helm, named, NAMESPACE, render, VARIANTS } from './chart.ts'

const options = needsControlPlane('helm')
const plane = options.skip ? undefined : await ControlPlane.start({ crds: ['valuesguard', 'flux', 'cert-manager'] })
t.teardown(() => plane?.stop())

const STRICT = ['apply', '--server-side', '--dry-run=server', '--validate=strict', '--warnings-as-errors']

if (plane) {
  const group = 'monitoring.coreos.com'
  const names = { kind: 'ServiceMonitor', plural: 'servicemonitors' }
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }
  const versions = [{ name: 'v1', served: true, storage: true, schema }]
  const [{ apiVersion, kind }] = crdsOf('flux')
  const metadata = { name: `${names.plural}.${group}` }
  await plane.installCrd({ apiVersion, kind, metadata, spec: { group, names, scope: 'Namespaced', versions } })
}

for (const [title, values] of Object.entries(VARIANTS)) {
  t.test(`the chart with ${title} passes a strict dry run and Pod Security`, options, async (t) => {
    const level = values.hostNetwork ? 'privileged' : 'restricted'
    await plane.createNamespace(level, { 'pod-security.kubernetes.io/warn': level })
    const input = succeeded(await helm('template', values, { namespace: level }))
    const result = await plane.kubectl([...STRICT, '--filename', '-'], { input })
    t.equal(result.stderr, '')
    t.equal(result.stdout.trim().split('\n').length, objectsIn(input).length, 'every object was sent')
  })
}

t.test('the plain manifests pass a strict dry run', options, async (t) => {
  await plane.createNamespace(NAMESPACE)
  const result = await plane.kubectl([...STRICT, '--kustomize', packagePath('deploy')])
  t.equal(result.stderr, '')
  for (const kind of ['customresourcedefinition', 'deployment', 'validatingwebhookconfiguration']) {
    t.match(result.stdout, new RegExp(`^${kind}\\.`, 'm'))
  }
})

t.test(
  'the Flux example passes a strict dry run, waits for cert-manager, and its values render',
  options,
  async (t) => {
    const path = packagePath('deploy', 'flux', 'valuesguard.yaml')
    t.equal((await plane.kubectl([...STRICT, '--force-conflicts', '--filename', path])).stderr, '')
    const { spec } = named(objectsIn(readFileSync(path, 'utf8')), 'HelmRelease')
    t.same(spec.dependsOn, [{ name: 'cert-manager', namespace: 'cert-manager' }])
    t.ok(named(await render(spec.values), 'Certificate'))
  },
)
