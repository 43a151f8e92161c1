// The objects of the model's release, and where each kind holds its values.
import { parse, parseDocument, stringify } from 'yaml'
import { getAt, withValue } from '../../src/values/tree.ts'
import { core, helmRelease } from '../webhook/fixtures.ts'
import { CHART } from './steps.ts'

const objectOf = (apiVersion, kind, name, spec) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'default' },
  spec,
})

const inTree = (path, build) => ({
  build: (name, values) => withValue(build(name), path, values),
  read: (object) => getAt(object, path) ?? {},
  edit: (object, key, value) => withValue(object, [...path, key], value),
})

const inText = (kind, spec) => ({
  build: (name, values) =>
    objectOf('helm.cattle.io/v1', kind, name, {
      ...spec,
      failurePolicy: 'reinstall',
      valuesContent: `# The team's comment.\n${stringify(values)}`,
    }),
  read: (object) => parse(object.spec.valuesContent ?? '') ?? {},
  edit(object, key, value) {
    const document = parseDocument(object.spec.valuesContent)
    document.set(key, value)
    return withValue(object, ['spec', 'valuesContent'], document.toString())
  },
})

export const SHAPES = {
  HelmRelease: inTree(['spec', 'values'], (name) =>
    helmRelease(name, { chartRef: { kind: 'OCIRepository', name }, valuesFrom: [{ kind: 'ConfigMap', name }] }),
  ),
  HelmChart: inText('HelmChart', { chart: CHART, repo: 'https://charts.example.com', version: '1.0.0' }),
  HelmChartConfig: inText('HelmChartConfig', {}),
  Application: inTree(['spec', 'source', 'helm', 'valuesObject'], (name) =>
    objectOf('argoproj.io/v1alpha1', 'Application', name, {
      project: 'default',
      destination: { name: 'in-cluster', namespace: 'default' },
      source: { repoURL: 'https://charts.example.com', chart: CHART, targetRevision: '1.0.0' },
    }),
  ),
}

export const valuesIn = (object) => SHAPES[object.kind].read(object)

export const chartSource = (name, chart = CHART) =>
  objectOf('source.toolkit.fluxcd.io/v1', 'OCIRepository', name, {
    interval: '1h',
    url: `oci://charts.example.com/${chart}`,
    ref: { tag: '1.0.0' },
  })

export const valuesSource = (name, values) => core('ConfigMap', name, { data: { 'values.yaml': stringify(values) } })
