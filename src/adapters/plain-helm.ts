// Helm with no controller. No cluster holds such an object: one stands in for a record or for a command line.
import { refOf, type KubeObject } from '../kube/object.ts'
import { textAt } from '../values/fields.ts'
import type { ValueMap } from '../values/value.ts'
import type { Adapter, ReleaseResource } from './adapter.ts'
import { located, noArchive } from './archive-source.ts'
import { asSlot, composeAsHelm, problemAsFile, treeLayer } from './layers.ts'
import type { Release } from './model.ts'

const HELM: ReleaseResource = {
  group: 'helm.valuesguard.dev',
  versions: ['v1'],
  kind: 'Helm',
  plural: 'helms',
  specFields: [],
  valuePaths: ['values'],
}

export const PLAIN_VALUES = ['spec', 'values']

export interface PlainRelease {
  name: string
  namespace: string
  chart: string
  version?: string | undefined
  values: ValueMap
}

/** The chart is kept out of `spec`, where `object` rules would see it. */
export function standInFor({ name, namespace, chart, version, values }: PlainRelease): KubeObject {
  return {
    apiVersion: `${HELM.group}/v1`,
    kind: HELM.kind,
    metadata: { name, namespace },
    chart: { name: chart, version: version ?? null },
    spec: { values },
  }
}

export function plainRelease(object: KubeObject): Release {
  const base = refOf(object)
  const { kind, name, namespace } = base
  const [chart = name, version] = ['name', 'version'].map((field) => textAt(object, 'chart', field))
  return {
    identity: { kind, names: [name], namespace, targetNamespace: namespace, charts: [chart], chartVersion: version },
    releaseName: name,
    chart: {
      name: chart,
      version,
      place: { object: base, field: ['chart'] },
      repositories: () => 'pending',
      ...located(() => noArchive('Helm does not record where a chart came from')),
    },
    members: [object],
    base,
    layers: () => [asSlot({ ...treeLayer(object, PLAIN_VALUES, problemAsFile), source: 'what you pass to Helm' })],
    compose: composeAsHelm,
    channels: [],
    advice: [],
  }
}

export const plainHelm: Adapter = {
  name: 'helm',
  title: 'Helm',
  resources: [HELM],
  releases: (object) => [plainRelease(object)],
  sample: ({ values }) => [{ resource: HELM, spec: { values } }],
  claims: () => [],
}
