// Where a Flux chart is published, and the copy of it that source-controller serves. Mirrors
// https://github.com/fluxcd/helm-controller/blob/main/internal/controller/helmrelease_controller.go
import { conditionOf, namespaceOf, type KubeObject, type ObjectReader } from '../../kube/object.ts'
import { refTo, type ObjectRef } from '../../kube/reference.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import { isEqual, type Value } from '../../values/value.ts'
import { digestOf, inRegistry, inRepository, located, noArchive, originIn, originOf } from '../archive-source.ts'
import type { ArchiveSource, Chart } from '../model.ts'
import { FLUX_HELM_CHART, HELM_REPOSITORY } from './resources.ts'

type Location = Pick<Chart, 'archive' | 'artifact' | 'origin'>

export const SOURCE_CONTROLLER = 'http://source-controller.flux-system.svc.cluster.local'

/** For a reference to an object that is not there, or that we do not read. */
export function unreadSource(reference: Value | undefined, missing: boolean): ArchiveSource {
  const source = `${textAt(reference, 'kind') ?? 'source'} ${textAt(reference, 'name') ?? ''}`.trim()
  return noArchive(missing ? `its ${source} was not found` : `its ${source} is not read by valuesguard`, missing)
}

export function ociLocation(repository: KubeObject): Location {
  const archive = (): ArchiveSource => {
    const pin = (field: string): string | undefined => textAt(repository, 'spec', 'ref', field)
    const version = pin('digest') ?? pin('semver') ?? pin('tag') ?? 'latest'
    const source = inRegistry(textAt(repository, 'spec', 'url') ?? '', version, isInsecure(repository))
    const tagFilter = pin('semver') && pin('semverFilter')
    return tagFilter && source.type === 'oci' ? { ...source, tagFilter } : source
  }
  return { ...located(archive), artifact: () => artifactOf(repository) }
}

/** `holder` is a release with `spec.chart`, or a Flux HelmChart; `template` is what either says of the chart. */
export function templateLocation(
  holder: KubeObject,
  template: Value | undefined,
  source: ObjectRef | undefined,
  view: ObjectReader,
): Location {
  const archive = (): ArchiveSource => {
    const lookup = source && view.get(source)
    if (lookup?.state !== 'found') return unreadSource(getAt(template, ['sourceRef']), lookup?.state === 'missing')
    if (lookup.object.kind !== HELM_REPOSITORY.kind) return noArchive('it is in a Git repository')
    const [url = '', name = ''] = [textAt(lookup.object, 'spec', 'url'), textAt(template, 'chart')]
    return inRepository(url, name, textAt(template, 'version') ?? '*', isInsecure(lookup.object))
  }
  const publishedOrigin = (): string | undefined => {
    const chart = textAt(template, 'chart')
    const reference = (field: string): string | undefined => textAt(template, 'sourceRef', field)
    // A Bucket is not read, so its own name stands for its address.
    if (reference('kind') === 'Bucket') {
      const names = [reference('namespace') ?? namespaceOf(holder), reference('name'), chart]
      return `bucket:${JSON.stringify(names)}`
    }
    const lookup = source && view.get(source)
    if (lookup?.state !== 'found') return undefined
    return originOf(archive()) ?? originIn(textAt(lookup.object, 'spec', 'url') ?? '', chart)
  }
  const origin = (): string | undefined => {
    const published = publishedOrigin()
    const files = valuesFilesOf(template)
    // Flux packs these in as the chart's own values, which makes it another chart.
    const isRepacked = files.some((file) => file !== 'values.yaml')
    return published !== undefined && isRepacked ? `${published}#${digestOf(JSON.stringify(files))}` : published
  }
  const artifact = (): ArchiveSource =>
    holder.kind === FLUX_HELM_CHART.kind ? artifactOf(holder) : generatedArtifact(holder, template, view)
  return { archive, artifact, origin }
}

export function valuesFilesOf(template: Value | undefined): Value[] {
  const single = textAt(template, 'valuesFile')
  return [...(single === undefined ? [] : [single]), ...listAt(template, 'valuesFiles')]
}

function isInsecure(repository: KubeObject): boolean {
  return getAt(repository, ['spec', 'insecure']) === true
}

/** helm-controller copies `spec.chart` into a HelmChart beside the source. */
function generatedArtifact(release: KubeObject, template: Value | undefined, view: ObjectReader): ArchiveSource {
  const name = `${namespaceOf(release)}-${release.metadata.name}`
  const lookup = view.get(
    refTo(FLUX_HELM_CHART, textAt(template, 'sourceRef', 'namespace') ?? namespaceOf(release), name),
  )
  if (lookup.state === 'unreadable') return noArchive(`its HelmChart ${name} cannot be read: ${lookup.reason}`)
  // It may still be that of the release's last spec, or of another release whose names join to the same.
  const isCurrent = lookup.state === 'found' && isEqual(chartAskedFor(lookup.object.spec), chartAskedFor(template))
  return isCurrent ? artifactOf(lookup.object) : noArchive(`Flux has not yet written its HelmChart ${name}`, true)
}

function chartAskedFor(template: Value | undefined): Value {
  const fields = [['chart'], ['sourceRef', 'kind'], ['sourceRef', 'name']].map((at) => textAt(template, ...at) ?? '')
  return [...fields, textAt(template, 'version') ?? '*', valuesFilesOf(template)]
}

/** A source keeps its last artifact while it fails to fetch what its spec now names. */
function artifactOf(source: KubeObject): ArchiveSource {
  const [url, digest] = ['url', 'digest'].map((field) => textAt(source, 'status', 'artifact', field))
  const observed = Number(getAt(source, ['status', 'observedGeneration']))
  const isBehind = observed > 0 && observed < Number(source.metadata.generation)
  const isFailing = textAt(conditionOf(source, 'Ready'), 'status') === 'False'
  if (url !== undefined && digest !== undefined && !isBehind && !isFailing) return { type: 'artifact', url, digest }
  return noArchive(`Flux has not yet fetched its ${source.kind} ${source.metadata.name}`, true)
}
