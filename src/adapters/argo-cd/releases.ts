// Each Helm source of an Application as a release. Mirrors Argo CD's repo server:
// https://github.com/argoproj/argo-cd/blob/master/reposerver/repository/repository.go
import { once } from '../../base/once.ts'
import { refOf, type KubeObject, type ObjectReader } from '../../kube/object.ts'
import type { ObjectRef } from '../../kube/reference.ts'
import { isSet, listAt, textAt } from '../../values/fields.ts'
import { formatPath } from '../../values/pattern.ts'
import type { SetBudget } from '../../values/set.ts'
import { getAt, type Path } from '../../values/tree.ts'
import { isEqual, isMap } from '../../values/value.ts'
import type { Pull } from '../adapter.ts'
import { chartAt, chartNames } from '../chart-name.ts'
import { composeAsHelm, invalidLayer, problemAsFile, siteIn, textLayer, treeLayer } from '../layers.ts'
import type { Channel, Chart, Identity, Layer, Release } from '../model.ts'
import { MAX_SOURCES, type SourceReader } from '../sources.ts'
import { parameterLayers } from './parameters.ts'
import { APPLICATION } from './resources.ts'
import { fileParameterLayers, valueFileLayers } from './value-files.ts'

const SYNC = ['operation', 'sync']
const OTHER_TOOLS = ['plugin', 'kustomize', 'directory']
export const LOCAL_CLUSTER = ['in-cluster', 'https://kubernetes.default.svc']

/** What the sources of one Application share. */
interface Reading extends SourceReader {
  base: ObjectRef
  destination: Pick<Identity, 'targetNamespace' | 'project' | 'clusters'>
  budget: SetBudget
  foreign: readonly Path[]
}

export function argoReleases(app: KubeObject, view: ObjectReader): Release[] {
  const sources = specSources(app)
  const base = refOf(app)
  const reading = {
    base,
    destination: {
      targetNamespace: textAt(app, 'spec', 'destination', 'namespace') ?? base.namespace,
      project: textAt(app, 'spec', 'project'),
      clusters: clustersOf(app),
    },
    view,
    texts: { spent: 0 },
    budget: { spent: 0 },
    foreign: foreignOverrides(app).slice(0, MAX_SOURCES),
  }
  const planned = sources.filter((at) => isChart(app, at)).map((at) => releaseOf(app, at, reading))
  return [...planned, ...operationReleases(app, sources, reading)]
}

function sourcesUnder(app: KubeObject, parent: Path): Path[] {
  const several = listAt(app, ...parent, 'sources').map((_, i) => [...parent, 'sources', i])
  if (several.length > 0) return several
  return isMap(getAt(app, [...parent, 'source'])) ? [[...parent, 'source']] : []
}

export function specSources(app: KubeObject): Path[] {
  const sources = sourcesUnder(app, ['spec'])
  const dry = ['spec', 'sourceHydrator', 'drySource']
  // The hydrator replaces `source`, but a sync still picks up `sources`.
  return isMap(getAt(app, dry)) ? [dry, ...sources.filter((at) => at[1] === 'sources')] : sources
}

function otherTool(app: KubeObject, at: Path): string | undefined {
  return OTHER_TOOLS.find((tool) => isMap(getAt(app, [...at, tool])))
}

/** A folder in Git with no `helm` block may or may not be a chart, and writing one would force it to be. */
function isChart(app: KubeObject, at: Path): boolean {
  if (textAt(app, ...at, 'chart') !== undefined) return true
  const onlyReferenced = textAt(app, ...at, 'ref') !== undefined && textAt(app, ...at, 'path') === undefined
  return isSet(getAt(app, [...at, 'helm'])) && !onlyReferenced && otherTool(app, at) === undefined
}

/** What a sync or rollback installs in place of the spec. It is judged and never edited, or Argo CD would sync again. */
function operationReleases(app: KubeObject, sources: Path[], reading: Reading): Release[] {
  if (!isMap(getAt(app, SYNC))) return []
  const overrides = sourcesUnder(app, SYNC)
  return (overrides.length > 0 ? overrides : sources).flatMap((at, i) => {
    if (!isChart(app, at)) return []
    const revision = textAt(app, ...SYNC, 'revisions', i) ?? textAt(app, ...SYNC, 'revision')
    const pinned = textAt(app, ...at, 'chart') === undefined ? undefined : revision
    const sameSource = isEqual(getAt(app, at), getAt(app, sources[i] ?? []))
    if (sameSource && (pinned === undefined || pinned === textAt(app, ...at, 'targetRevision'))) return []
    const release = releaseOf(app, at, reading, pinned)
    const layers = once(() => release.layers().map((layer) => ({ ...layer, edit: undefined })))
    return [{ ...release, part: formatPath(overrides.length > 0 ? at : SYNC), layers, transient: true }]
  })
}

function releaseOf(app: KubeObject, at: Path, reading: Reading, revision?: string): Release {
  const { base, destination } = reading
  const chart = chartOf(app, at, revision)
  const releaseName = textAt(app, ...at, 'helm', 'releaseName') ?? base.name
  const repositoryName = chart.name ?? chartAt(textAt(app, ...at, 'repoURL') ?? '').name
  const identity: Identity = {
    kind: APPLICATION.kind,
    names: [...new Set([base.name, releaseName])],
    namespace: base.namespace,
    charts: chartNames(chart.name, repositoryName, base.name),
    chartVersion: chart.version,
    ...destination,
  }
  const surplus = isSurplus(app, at)
  const rendersInto = textAt(app, ...at, 'helm', 'namespace')
  return {
    identity,
    alias: rendersInto === undefined ? undefined : { ...identity, targetNamespace: rendersInto },
    releaseName,
    part: at[1] === 'source' ? undefined : formatPath(at),
    chart,
    members: [app],
    base,
    layers: once(() => layersOf(app, at, reading)),
    compose: composeAsHelm,
    channels: surplus ? [] : channelsOf(app, at, reading.foreign),
    advice: [],
    sharesObject: true,
    surplus,
  }
}

function clustersOf(app: KubeObject): string[] {
  const given = ['name', 'server'].flatMap((key) => textAt(app, 'spec', 'destination', key) ?? [])
  return given.some((cluster) => LOCAL_CLUSTER.includes(cluster)) ? [...new Set([...given, ...LOCAL_CLUSTER])] : given
}

function chartOf(app: KubeObject, at: Path, revision: string | undefined): Chart {
  const place = { object: refOf(app), field: at }
  const url = textAt(app, ...at, 'repoURL') ?? ''
  const named = textAt(app, ...at, 'chart')
  const version = revision ?? textAt(app, ...at, 'targetRevision') ?? '*'
  const repositories = url.includes('://') ? [url] : [url, `oci://${url}`]
  if (named !== undefined) return { name: chartAt(named).name, version, place, repositories: () => repositories }
  const { name } = chartAt(textAt(app, ...at, 'path') ?? '')
  if (name !== undefined || !url.startsWith('oci://')) return { name, place, repositories: () => repositories }
  const artifact = chartAt(url)
  return { name: artifact.name, version, place, repositories: () => [artifact.parent, url] }
}

function isSurplus(app: KubeObject, at: Path): boolean {
  return listAt(app, ...at.slice(0, -1)).length > MAX_SOURCES
}

function layersOf(app: KubeObject, at: Path, { view, texts, budget }: Reading): Layer[] {
  const helm = [...at, 'helm']
  if (isSurplus(app, at)) {
    const list = at.slice(0, -1)
    return [invalidLayer(siteIn(app, list), `there are more than ${MAX_SOURCES} sources`, getAt(app, list))]
  }
  // `valuesObject` switches `values` off, even when empty.
  const usesText = (getAt(app, [...helm, 'valuesObject']) ?? null) === null && Boolean(getAt(app, [...helm, 'values']))
  const inline = usesText
    ? textLayer(app, [...helm, 'values'], texts)
    : treeLayer(app, [...helm, 'valuesObject'], problemAsFile)
  const name = textAt(app, ...helm, 'releaseName') ?? ''
  const templated = invalidLayer(siteIn(app, [...helm, 'releaseName']), 'Helm would run it as a template', name)
  return [
    ...(name.includes('{{') ? [templated] : []),
    ...valueFileLayers(app, at, { view, texts }),
    { ...inline, slot: true, edit: otherTool(app, at) === undefined ? inline.edit : undefined },
    ...parameterLayers(app, at, budget),
    ...fileParameterLayers(app, at, view, budget),
  ]
}

/** The sources of a sync that are neither charts, which are judged, nor the spec's own. */
function foreignOverrides(app: KubeObject): Path[] {
  const own = specSources(app).slice(0, MAX_SOURCES)
  const isOwn = (at: Path): boolean => own.some((other) => isEqual(getAt(app, at), getAt(app, other)))
  return sourcesUnder(app, SYNC).filter((at) => !isChart(app, at) && !isOwn(at) && !isHydrated(app, at))
}

/** With a hydrator, a sync reads what it rendered: a folder in the dry source's repository. */
function isHydrated(app: KubeObject, at: Path): boolean {
  const hydrator = getAt(app, ['spec', 'sourceHydrator'])
  const same = (key: string, source: string): boolean => textAt(app, ...at, key) === textAt(hydrator, source, key)
  return (
    isMap(hydrator) && same('repoURL', 'drySource') && same('path', 'syncSource') && otherTool(app, at) === undefined
  )
}

function channelsOf(app: KubeObject, at: Path, foreign: readonly Path[]): Channel[] {
  const tool = otherTool(app, at)
  const fields = [...(tool === undefined ? [] : [[...at, tool]]), [...SYNC, 'manifests'], ...foreign]
  return fields.flatMap((field) => {
    const content = getAt(app, field)
    if (!isSet(content) && !isMap(content)) return []
    return [{ name: 'manifests', place: { object: refOf(app), field }, content, effect: "replaces Helm's output" }]
  })
}

export function argoPulls(app: KubeObject, at: Path): Pull[] {
  const url = textAt(app, ...at, 'repoURL') ?? ''
  const named = textAt(app, ...at, 'chart') !== undefined
  if (!named && !(url.startsWith('oci://') && isChart(app, at))) return []
  return [{ kind: url.includes('://') ? 'chart' : 'ociChart', field: [...at, 'repoURL'] }]
}
