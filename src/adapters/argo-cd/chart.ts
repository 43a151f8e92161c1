// Which chart a source installs, and where it is pulled from.
import { foundObject, refOf, type KubeObject, type ObjectReader } from '../../kube/object.ts'
import { textAt } from '../../values/fields.ts'
import { getAt, type Path } from '../../values/tree.ts'
import { isMap, type Value } from '../../values/value.ts'
import type { Pull } from '../adapter.ts'
import { inRegistry, inRepository, located, noArchive } from '../archive-source.ts'
import { chartMetadataIn } from '../chart-archive.ts'
import { chartAt } from '../chart-name.ts'
import type { ArchiveSource, Chart } from '../model.ts'
import { isOci, otherTool, rendersNothing, repositoryChart } from './sources.ts'
import { fileInSource } from './value-files.ts'

export function isDigest(revision: string | undefined): boolean {
  return revision?.startsWith('sha256:') ?? false
}

/** `revision` stands in for the source's `targetRevision`. */
export function chartOf(app: KubeObject, at: Path, view: ObjectReader, revision: string | undefined): Chart {
  const place = { object: refOf(app), field: at }
  const source = getAt(app, at)
  const url = textAt(source, 'repoURL') ?? ''
  const named = repositoryChart(source)
  const version = revision ?? textAt(source, 'targetRevision') ?? '*'
  const repositories = url.includes('://') ? [url] : [url, `oci://${url}`]
  const where = located(() => archiveOf(source, version))
  if (named !== undefined)
    return { name: chartAt(named).name, version, place, repositories: () => repositories, ...where }
  const { name } = chartAt(textAt(source, 'path') ?? '')
  if (name !== undefined || !isOci(source)) {
    // Only a checkout shows the file, so a cluster goes by the folder's name.
    const text = textAt(foundObject(fileInSource(app, at, 'Chart.yaml', view)), 'files', 0, 'content')
    const declared = text === undefined ? undefined : chartMetadataIn(text)
    return { name, ...declared, inAdmission: declared && { name }, place, repositories: () => repositories, ...where }
  }
  const artifact = chartAt(url)
  return {
    name: artifact.name,
    version: isDigest(version) ? undefined : version,
    place,
    repositories: () => [artifact.parent, url],
    ...where,
  }
}

function archiveOf(source: Value | undefined, version: string): ArchiveSource {
  const url = textAt(source, 'repoURL') ?? ''
  const named = repositoryChart(source)
  if (named !== undefined) return inRepository(url.includes('://') ? url : `oci://${url}`, named, version)
  if (!isOci(source)) return noArchive('it is in a Git repository')
  const isWhole = chartAt(textAt(source, 'path') ?? '').name === undefined
  return isWhole ? inRegistry(url, version) : noArchive('it is a folder inside an OCI artifact')
}

export function argoPulls(app: KubeObject, at: Path): Pull[] {
  const source = getAt(app, at)
  // This is also asked of an Application without its values, whose `helm` block may then be empty.
  const ociChart = isOci(source) && isMap(getAt(source, ['helm'])) && !rendersNothing(app, at) && !otherTool(app, at)
  if (textAt(source, 'chart') === undefined && !ociChart) return []
  return [{ kind: textAt(source, 'repoURL')?.includes('://') ? 'chart' : 'ociChart', field: [...at, 'repoURL'] }]
}
