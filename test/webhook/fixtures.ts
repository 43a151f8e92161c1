import { OCI_REPOSITORY } from '../../src/adapters/flux/resources.ts'
import { RELEASE_RESOURCES } from '../../src/adapters/registry.ts'
import { CONFIG_MAP, SECRET } from '../../src/kube/resources.ts'
import { KINDS } from '../../src/policy/kinds.ts'
import { eventually } from '../support/eventually.ts'

const RESOURCES = [...KINDS, ...RELEASE_RESOURCES, CONFIG_MAP, SECRET, OCI_REPOSITORY]

export const resourceOf = (object) => RESOURCES.find(({ kind }) => kind === object.kind)

export const ours = (kind, name, spec, metadata = {}) => ({
  apiVersion: 'valuesguard.dev/v1alpha1',
  kind,
  metadata: { name, ...metadata },
  spec,
})

export const policy = (name, spec) => ours('ValuesPolicy', name, spec)

/** A HelmRelease of the chart with the same name. */
export const helmRelease = (name, spec = {}, namespace = 'default') => ({
  apiVersion: 'helm.toolkit.fluxcd.io/v2',
  kind: 'HelmRelease',
  metadata: { name, namespace },
  spec: {
    interval: '1h',
    ...(!spec.chartRef && { chart: { spec: { chart: name, sourceRef: { kind: 'HelmRepository', name: 'charts' } } } }),
    ...spec,
  },
})

export const core = (kind, name, fields = {}, namespace = 'default') => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, namespace },
  ...fields,
})

/** As the API server lays it out: the objects come last. */
export function reviewOf(object, { name, namespace, ...request } = {}) {
  const group = object.apiVersion.includes('/') ? object.apiVersion.split('/')[0] : ''
  return JSON.stringify({
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    request: {
      uid: 'u1',
      operation: 'CREATE',
      kind: { group, kind: object.kind },
      name,
      namespace,
      object,
      ...request,
    },
  })
}

/** Short ways to read and write through a control plane with the webhook registered. */
export function through(plane) {
  const address = (object) => [resourceOf(object), object.metadata.namespace ?? '', object.metadata.name]
  const apply = (object, options) => plane.client.apply(resourceOf(object), object, options)
  let stamp = 0
  // One watch delivers all policies in order, so once this one shows, so has every earlier change.
  const policiesArrived = async () => {
    await apply(policy('stamp', { match: [{ names: ['stamp'] }], defaults: { stamp: ++stamp } }))
    await eventually('the webhook has the policies', async () => {
      return (await apply(helmRelease('stamp'), { dryRun: true })).spec.values?.stamp === stamp
    })
  }
  return {
    apply,
    policiesArrived,
    get: (object) => plane.client.get(...address(object)),
    patch: (object, patch) => plane.client.patch(...address(object), patch),
    remove: (object) => plane.client.delete(...address(object)),
    /** The message with which a write is refused, or undefined. */
    refusal: (object, options) =>
      apply(object, options).then(
        () => undefined,
        (error) => error.message,
      ),
    async setPolicy(name, spec) {
      if (spec) await apply(policy(name, spec))
      else await plane.client.delete(...address(policy(name)))
      await policiesArrived()
    },
  }
}
