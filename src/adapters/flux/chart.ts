// Which chart a Flux HelmRelease installs, followed through its source objects. Mirrors
// https://github.com/fluxcd/helm-controller/blob/main/internal/controller/helmrelease_controller.go
import { foundObject, namespaceOf, refOf, type KubeObject, type ObjectReader } from '../../kube/object.ts'
import { refTo, type ObjectRef } from '../../kube/reference.ts'
import { textAt } from '../../values/fields.ts'
import { getAt, type Path } from '../../values/tree.ts'
import type { Value } from '../../values/value.ts'
import { located } from '../archive-source.ts'
import { chartMetadataIn, type ChartMetadata } from '../chart-archive.ts'
import { chartAt } from '../chart-name.ts'
import { siteIn } from '../layers.ts'
import type { Chart, Layer } from '../model.ts'
import { VALUE_FILE } from '../sources.ts'
import { ociLocation, templateLocation, unreadSource, valuesFilesOf } from './archive.ts'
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
    return {
      chart: {
        place,
        repositories: () => repositories,
        ...located(() => unreadSource(reference, repositories === 'pending')),
      },
      referenceName,
      layers: artifactLayers(release, reference),
    }
  }
  const source = lookup.object
  if (source.kind === FLUX_HELM_CHART.kind) return { ...fromTemplate(release, source, ['spec'], view), referenceName }

  const url = textAt(source, 'spec', 'url') ?? ''
  const { name, parent } = chartAt(url)
  const pin = (field: string): string | undefined => textAt(source, 'spec', 'ref', field)
  const version = pin('semver') ?? pin('tag')?.replaceAll('_', '+')
  // Flux pulls by the digest, and does not check that a tag beside it is true.
  const inAdmission = pin('digest') === undefined ? undefined : { name }
  const chart = { name, version, inAdmission, place, repositories: () => [parent, url], ...ociLocation(source) }
  return { chart, referenceName, layers: [] }
}

function artifactLayers(release: KubeObject, reference: Value): Layer[] {
  if (textAt(reference, 'kind') !== 'ExternalArtifact') return []
  const reason = "whatever builds an ExternalArtifact can merge files into the chart's values"
  const content = [textAt(reference, 'namespace') ?? namespaceOf(release), textAt(reference, 'name') ?? '']
  return [filesLayer(release, ['spec', 'chartRef'], reason, content)]
}

/** What Chart.yaml says, if there is a checkout of the repository. A cluster has none. */
function checkedOutChart(source: ObjectRef, folder: string, view: ObjectReader): ChartMetadata | undefined {
  const segments = folder.split('/').filter((segment) => segment !== '' && segment !== '.')
  if (segments.includes('..') || /[*?[]/.test(folder)) return undefined
  const url = textAt(foundObject(view.get(source)), 'spec', 'url')
  if (url === undefined) return undefined
  const files = foundObject(view.get(refTo(VALUE_FILE, url, [...segments, 'Chart.yaml'].join('/'))))
  const text = textAt(files, 'files', 0, 'content')
  return text === undefined ? undefined : chartMetadataIn(text)
}

/** `holder` is the release itself, or the Flux HelmChart behind its `chartRef`. */
function fromTemplate(release: KubeObject, holder: KubeObject, field: Path, view: ObjectReader): FluxChart {
  const template = getAt(holder, field)
  const source = sourceAt(holder, ...field, 'sourceRef')
  const location = textAt(template, 'chart') ?? ''
  const { name } = chartAt(location)
  const checkedOut = source?.kind === GIT_REPOSITORY.kind ? checkedOutChart(source, location, view) : undefined
  // From Git or a bucket, Flux ignores `version`.
  const version = source?.kind === HELM_REPOSITORY.kind ? (textAt(template, 'version') ?? '*') : undefined
  const repositories = (): string[] | 'pending' => {
    const lookup = source && view.get(source)
    if (lookup?.state === 'missing') return 'pending'
    return lookup?.state === 'found' ? [textAt(lookup.object, 'spec', 'url') ?? ''] : []
  }
  return {
    chart: {
      name,
      version,
      ...checkedOut,
      inAdmission: checkedOut && { name },
      place: { object: refOf(holder), field },
      repositories,
      ...templateLocation(holder, template, source, view),
    },
    referenceName: textAt(template, 'sourceRef', 'name'),
    layers: valueFileLayers(holder, field).map((layer) => ({ ...layer, owner: refOf(release) })),
  }
}

function valueFileLayers(holder: KubeObject, field: Path): Layer[] {
  const single = textAt(holder, ...field, 'valuesFile')
  const files = valuesFilesOf(getAt(holder, field))
  const fromRepository = textAt(holder, ...field, 'sourceRef', 'kind') === HELM_REPOSITORY.kind
  if (files.every((file) => fromRepository && file === 'values.yaml')) return []
  const at = [...field, single === undefined ? 'valuesFiles' : 'valuesFile']
  return [filesLayer(holder, at, 'its files are inside the chart or its source', files)]
}

function filesLayer(holder: KubeObject, field: Path, reason: string, content: Value): Layer {
  return { ...siteIn(holder, field), values: {}, unread: { state: 'opaque', channel: 'valueFiles', reason, content } }
}
