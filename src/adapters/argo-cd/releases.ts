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
import { chartAt, chartNames, folderAdvice } from '../chart-name.ts'
import { composeAsHelm, invalidLayer, problemAsFile, siteIn, textLayer, treeLayer } from '../layers.ts'
import type { Channel, Identity, Layer, Release } from '../model.ts'
import { MAX_SOURCES, type SourceReader } from '../sources.ts'
import { chartOf, isDigest } from './chart.ts'
import { parameterLayers, projectOf } from './parameters.ts'
import { APPLICATION } from './resources.ts'
import { sourceFilesOf, tracedToFiles, withSourceFiles } from './source-files.ts'
import {
  isChart,
  isDrySource,
  isOci,
  isOneOfSeveral,
  mayBeChart,
  otherTool,
  rendersNothing,
  repositoryChart,
  sourcesUnder,
  specSources,
} from './sources.ts'
import { fileParameterLayers, valueFileLayers } from './value-files.ts'

export const SYNC = ['operation', 'sync']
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
      project: projectOf(app),
      clusters: clustersOf(app),
    },
    view,
    texts: { spent: 0 },
    budget: { spent: 0 },
    foreign: foreignOverrides(app).slice(0, MAX_SOURCES),
  }
  const planned = sources.filter((at) => isRelease(app, at)).map((at) => releaseOf(app, at, reading))
  const patched = sources.slice(0, MAX_SOURCES).flatMap((at) => patchedRelease(app, at, reading) ?? [])
  return [...planned, ...patched, ...operationReleases(app, sources, reading)]
}

/** A source as the `.argocd-source` files in its folder leave it. They outrank all that admission can write. */
function patchedRelease(app: KubeObject, at: Path, reading: Reading): Release | undefined {
  const files = rendersNothing(app, at) ? [] : sourceFilesOf(app, at, reading.view)
  if (files.length === 0) return undefined
  const patched = withSourceFiles(app, at, files)
  if (!isRelease(app, at) && !isRelease(patched, at)) return undefined
  const release = releaseOf(patched, at, reading)
  return {
    ...release,
    part: [release.part ?? [], 'with .argocd-source'].flat().join(' '),
    members: [app],
    layers: once(() => tracedToFiles(release.layers(), at, files)),
    presumed: release.presumed && !isChart(app, at),
    transient: true,
    patched: true,
  }
}

/** An OCI artifact's URL names what it holds, so a policy can tell that it is meant. A folder's path does not. */
function isRelease(app: KubeObject, at: Path): boolean {
  return isChart(app, at) || (isOci(getAt(app, at)) && mayBeChart(app, at))
}

/** What a sync or rollback installs in place of the spec. It is judged and never edited, or Argo CD would sync again. */
function operationReleases(app: KubeObject, sources: Path[], reading: Reading): Release[] {
  if (!isMap(getAt(app, SYNC))) return []
  const overrides = sourcesUnder(app, SYNC)
  return (overrides.length > 0 ? overrides : sources).flatMap((at, i) => {
    if (!isRelease(app, at)) return []
    const pinned = syncedVersion(app, at, i)
    const own = sources[i] ?? []
    const sameSource = isEqual(getAt(app, at), getAt(app, own)) && otherTool(app, at) === otherTool(app, own)
    if (sameSource && (pinned === undefined || pinned === textAt(app, ...at, 'targetRevision'))) return []
    const release = releaseOf(app, at, reading, pinned)
    const layers = once(() => release.layers().map((layer) => ({ ...layer, edit: undefined })))
    return [{ ...release, part: formatPath(overrides.length > 0 ? at : SYNC), layers, transient: true }]
  })
}

/** The version that a sync asks for. A commit or digest names none: Argo CD puts there what `targetRevision` led to. */
function syncedVersion(app: KubeObject, at: Path, index: number): string | undefined {
  const source = getAt(app, at)
  if (isDrySource(at) || (!isOci(source) && repositoryChart(source) === undefined)) return undefined
  const revision = isOneOfSeveral(at) ? textAt(app, ...SYNC, 'revisions', index) : textAt(app, ...SYNC, 'revision')
  return isOci(source) && isDigest(revision) ? undefined : revision
}

function releaseOf(app: KubeObject, at: Path, reading: Reading, revision?: string): Release {
  const { base, destination, view } = reading
  const chart = chartOf(app, at, view, revision)
  const admitted = chart.inAdmission ?? chart
  const releaseName = textAt(app, ...at, 'helm', 'releaseName') ?? base.name
  const repositoryName = admitted.name ?? chartAt(textAt(app, ...at, 'repoURL') ?? '').name
  const identity: Identity = {
    kind: APPLICATION.kind,
    names: [...new Set([base.name, releaseName])],
    namespace: base.namespace,
    charts: chartNames(admitted.name, repositoryName, base.name),
    chartVersion: admitted.version,
    ...destination,
  }
  const surplus = isSurplus(app, at)
  const rendersInto = textAt(app, ...at, 'helm', 'namespace')
  const realName = chart.name === admitted.name ? undefined : chart.name
  const alias = {
    ...identity,
    targetNamespace: rendersInto ?? identity.targetNamespace,
    charts: realName === undefined ? identity.charts : [realName, ...identity.charts],
  }
  return {
    identity,
    alias: (rendersInto ?? realName) === undefined ? undefined : alias,
    releaseName,
    part: at[1] === 'source' ? undefined : formatPath(at),
    chart,
    members: [app],
    base,
    layers: once(() => layersOf(app, at, reading)),
    compose: composeAsHelm,
    channels: surplus ? [] : channelsOf(app, at, reading.foreign),
    advice: folderAdvice(chart, identity.charts),
    remote: !destination.clusters?.some((cluster) => LOCAL_CLUSTER.includes(cluster)),
    sharesObject: true,
    surplus,
    presumed: !isChart(app, at),
  }
}

function clustersOf(app: KubeObject): string[] {
  const given = ['name', 'server'].flatMap((key) => textAt(app, 'spec', 'destination', key) ?? [])
  return given.some((cluster) => LOCAL_CLUSTER.includes(cluster)) ? [...new Set([...given, ...LOCAL_CLUSTER])] : given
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
    { ...inline, slot: true, edit: isChart(app, at) && otherTool(app, at) === undefined ? inline.edit : undefined },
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

/** With a hydrator, a sync reads what it rendered: a folder in the dry source's repository, unless it names another. */
function isHydrated(app: KubeObject, at: Path): boolean {
  const hydrator = getAt(app, ['spec', 'sourceHydrator'])
  const repository = textAt(hydrator, 'syncSource', 'repoURL') ?? textAt(hydrator, 'drySource', 'repoURL')
  return (
    isMap(hydrator) &&
    textAt(app, ...at, 'repoURL') === repository &&
    textAt(app, ...at, 'path') === textAt(hydrator, 'syncSource', 'path') &&
    otherTool(app, at) === undefined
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
