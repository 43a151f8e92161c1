// Which chart a Flux HelmRelease installs, followed through its source objects. Mirrors
// https://github.com/fluxcd/helm-controller/blob/main/internal/controller/helmrelease_controller.go
import { namespaceOf, refOf, type KubeObject, type ObjectReader } from '../../kube/object.ts'
import { refTo, type ObjectRef } from '../../kube/reference.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt, type Path } from '../../values/tree.ts'
import type { Value } from '../../values/value.ts'
import { chartAt } from '../chart-name.ts'
import { siteIn } from '../layers.ts'
import type { Chart, Layer } from '../model.ts'
import { FLUX_HELM_CHART, GIT_REPOSITORY, HELM_REPOSITORY, OCI_REPOSITORY } from './resources.ts'

export const CHART_SOURCES = [OCI_REPOSITORY, HELM_REPOSITORY, GIT_REPOSITORY, FLUX_HELM_CHART]

export interface FluxChart {
  chart: Chart
  /** The name of the reference, which stands in while the chart's is unknown. */
  referenceName?: string
  /** Files that replace the chart's own values. */
  layers: Layer[]
}

/** The source that a field of the object refers to, if it is of a kind that we read. */
export function sourceAt(object: KubeObject, ...field: Path): ObjectRef | undefined {
  const reference = getAt(object, field)
  const resource = CHART_SOURCES.find(({ kind }) => kind === textAt(reference, 'kind'))
  const name = textAt(reference, 'name')
  if (!resource || name === undefined) return undefined
  return refTo(resource, textAt(reference, 'namespace') ?? namespaceOf(object), name)
}

export function fluxChartOf(release: KubeObject, view: ObjectReader): FluxChart {
  const reference = getAt(release, ['spec', 'chartRef'])
  if (!reference) return fromTemplate(release, release, ['spec', 'chart', 'spec'], view)

  const place = { object: refOf(release), field: ['spec', 'chartRef'] }
  const referenceName = textAt(reference, 'name')
  const ref = sourceAt(release, 'spec', 'chartRef')
  const lookup = ref && view.get(ref)
  if (lookup?.state !== 'found') {
    const repositories = lookup?.state === 'missing' ? 'pending' : []
    return { chart: { place, repositories: () => repositories }, referenceName, layers: [] }
  }
  const source = lookup.object
  if (source.kind === FLUX_HELM_CHART.kind) return { ...fromTemplate(release, source, ['spec'], view), referenceName }

  const url = textAt(source, 'spec', 'url') ?? ''
  const { name, parent } = chartAt(url)
  const version = ociVersion(getAt(source, ['spec', 'ref']))
  return { chart: { name, version, place, repositories: () => [parent, url] }, referenceName, layers: [] }
}

function ociVersion(ref: Value | undefined): string | undefined {
  // A digest wins over a tag, and says nothing about the version.
  if (textAt(ref, 'digest') !== undefined) return undefined
  return textAt(ref, 'semver') ?? textAt(ref, 'tag')?.replaceAll('_', '+')
}

/** `holder` is the release itself, or the Flux HelmChart behind its `chartRef`. */
function fromTemplate(release: KubeObject, holder: KubeObject, field: Path, view: ObjectReader): FluxChart {
  const template = getAt(holder, field)
  const source = sourceAt(holder, ...field, 'sourceRef')
  const { name } = chartAt(textAt(template, 'chart') ?? '')
  // From Git or a bucket, Flux ignores `version`.
  const version = source?.kind === HELM_REPOSITORY.kind ? (textAt(template, 'version') ?? '*') : undefined
  const repositories = (): string[] | 'pending' => {
    const lookup = source && view.get(source)
    if (lookup?.state === 'missing') return 'pending'
    return lookup?.state === 'found' ? [textAt(lookup.object, 'spec', 'url') ?? ''] : []
  }
  return {
    chart: { name, version, place: { object: refOf(holder), field }, repositories },
    referenceName: textAt(template, 'sourceRef', 'name'),
    layers: valueFileLayers(holder, field).map((layer) => ({ ...layer, owner: refOf(release) })),
  }
}

function valueFileLayers(holder: KubeObject, field: Path): Layer[] {
  const single = textAt(holder, ...field, 'valuesFile')
  const files = [...(single === undefined ? [] : [single]), ...listAt(holder, ...field, 'valuesFiles')]
  const fromRepository = textAt(holder, ...field, 'sourceRef', 'kind') === HELM_REPOSITORY.kind
  if (files.every((file) => fromRepository && file === 'values.yaml')) return []
  const site = siteIn(holder, [...field, single === undefined ? 'valuesFiles' : 'valuesFile'])
  const reason = 'its files are inside the chart or its source'
  return [{ ...site, values: {}, unread: { state: 'opaque', channel: 'valueFiles', reason, content: files } }]
}
