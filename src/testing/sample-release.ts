// The objects that a test's `release` and `values` stand for.
import { APPLICATION, HELM_CHART, HELM_CHART_CONFIG, HELM_RELEASE, PROJECT_HELM_CHART } from '../adapters/resources.ts'
import type { Resource } from '../kube/resources.ts'
import { rewriteText } from '../values/edit-text.ts'
import { merge } from '../values/tree.ts'
import type { ValueMap } from '../values/value.ts'
import type { TestRelease } from './schema.ts'

export function sampleObjects(release: TestRelease, values: ValueMap): ValueMap[] {
  const { kind = 'HelmRelease', chart = 'app', name = chart, namespace = 'default', version } = release
  const object = ({ group, versions, kind }: Resource, spec: ValueMap, extra = release.spec): ValueMap => ({
    apiVersion: `${group}/${versions[0] ?? ''}`,
    kind,
    metadata: { name, namespace },
    spec: merge(spec, (extra ?? {}) as ValueMap),
  })
  const pinned = (field: string): ValueMap => (version === undefined ? {} : { [field]: version })
  const named = { chart, ...pinned('version') }
  switch (kind) {
    case 'HelmRelease': {
      const template = { chart: { spec: { ...named, sourceRef: { kind: 'HelmRepository', name: 'charts' } } } }
      return [object(HELM_RELEASE, { interval: '10m', ...(release.spec?.chartRef ? {} : template), values })]
    }
    case 'HelmChart':
      return [object(HELM_CHART, { ...named, valuesContent: rewriteText('', values).text })]
    case 'HelmChartConfig':
      return [object(HELM_CHART, named, {}), object(HELM_CHART_CONFIG, { valuesContent: rewriteText('', values).text })]
    case 'ProjectHelmChart':
      return [object(PROJECT_HELM_CHART, { helmApiVersion: chart, values })]
    case 'Application': {
      const helm = { valuesObject: values }
      const source = { repoURL: 'https://charts.example.com', chart, ...pinned('targetRevision'), helm }
      return [object(APPLICATION, { project: 'default', destination: { name: 'in-cluster', namespace }, source })]
    }
  }
}
