// Which chart a variant installs, and where it comes from. Mirrors
// https://github.com/rancher/fleet/blob/main/internal/bundlereader/style.go
// eslint-disable-next-line no-restricted-imports -- only joins text
import { posix } from 'node:path'
// eslint-disable-next-line no-restricted-imports -- inflates in memory, and does no I/O
import { gunzipSync } from 'node:zlib'
import { refOf, type KubeObject } from '../../kube/object.ts'
import { listAt, textAt } from '../../values/fields.ts'
import type { Path } from '../../values/tree.ts'
import type { Value } from '../../values/value.ts'
import type { Pull, Unjudged } from '../adapter.ts'
import { digestOf, inRegistry, inRepository, located, noArchive } from '../archive-source.ts'
import { chartMetadataIn } from '../chart-archive.ts'
import { chartAt } from '../chart-name.ts'
import type { ArchiveSource, Chart } from '../model.ts'
import { isFromCheckout } from './checkout.ts'
import { downloadsChart, isGenerated } from './generated.ts'
import { optionField, optionOf, SPEC, type Variant } from './variants.ts'

const MAX_CHART_FILE = 64 * 1024
/** Every variant asks, and a Bundle can have thousands of files. */
const chartFiles = new WeakMap<object, Map<string, number>>()
const readings = new WeakMap<object, Pick<Chart, 'name' | 'version'>>()

/** Nothing for a variant that names no chart and holds none. */
export function chartOf(object: KubeObject, variant: Variant): Chart | undefined {
  const [repo, chart, version] = ['repo', 'chart', 'version'].map((key) => optionOf(object, variant, 'helm', key))
  const field = optionField(object, variant, 'helm', 'chart') ?? optionField(object, variant, 'helm', 'repo')
  const place = { object: refOf(object), field: field?.slice(0, -1) ?? SPEC }
  const location = repo?.startsWith('oci://') ? repo : (chart ?? repo)
  const named = chartAt(location ?? '')
  const repositories = repo !== undefined && repo !== location ? [repo] : [named.parent, location ?? '']
  const declared: Chart = {
    name: named.name,
    version: named.version ?? version,
    place,
    repositories: () => repositories.filter((one) => one.includes('://')),
    ...located(() => archiveOf(repo, location ?? '', version ?? '*')),
  }
  const file = downloadsChart(object) ? undefined : chartFileIn(object, chart, repo, version)
  if (file === undefined) return location === undefined ? undefined : declared
  // Only `fleet apply` takes the files from the repository that the Bundle names.
  const ownFiles = { repositories: () => [], ...located(() => noArchive("it is among the Bundle's files")) }
  return { ...declared, ...metadataIn(file), ...((!isGenerated(object) || isFromCheckout(object)) && ownFiles) }
}

function archiveOf(repo: string | undefined, location: string, version: string): ArchiveSource {
  if (location.startsWith('oci://')) return inRegistry(location, version)
  if (repo !== undefined) return inRepository(repo, location, version)
  const isArchive = /^https?:\/\/[^?#]*\.(tgz|tar\.gz)([?#]|$)/.test(location)
  return isArchive ? { type: 'url', url: location } : noArchive('it is in a Git repository')
}

/** As a Bundle names a file in a folder. */
export function fileName(folder: string, file: string): string {
  return posix.join(folder, file).replace(/^\//, '')
}

/** The Chart.yaml that Fleet picks from a Bundle's files: in the named folder, or where it puts a download. */
function chartFileIn(object: KubeObject, chart = '', repo = '', version = ''): Value | undefined {
  const files = listAt(object, 'spec', 'resources')
  if (files.length === 0) return undefined
  const local = fileName(chart || repo, 'Chart.yaml')
  const download = `.chart/${digestOf(`${chart}:${repo}:${version}`).slice('sha256:'.length)}/`
  const index = chartFiles.get(files) ?? indexOf(files)
  chartFiles.set(files, index)
  const last = Math.max(index.get(local) ?? -1, index.get(download) ?? -1)
  return files[last]
}

/** The position of each Chart.yaml by its name, and by the download that it belongs to. */
function indexOf(files: readonly Value[]): Map<string, number> {
  const index = new Map<string, number>()
  for (const [i, file] of files.entries()) {
    const name = textAt(file, 'name') ?? ''
    if (!name.endsWith('Chart.yaml')) continue
    index.set(name, i)
    const download = /^(\.chart\/\w+\/)(?:[^/]*\/)?Chart\.yaml$/.exec(name)?.[1]
    if (download !== undefined) index.set(download, i)
  }
  return index
}

function metadataIn(file: Value): Pick<Chart, 'name' | 'version'> {
  if (typeof file !== 'object' || file === null) return {}
  const reading = readings.get(file) ?? chartMetadataIn(textOf(file)) ?? { name: undefined, version: undefined }
  readings.set(file, reading)
  return reading
}

function textOf(file: Value): string {
  const [content = '', encoding = ''] = [textAt(file, 'content'), textAt(file, 'encoding')]
  if (content.length > MAX_CHART_FILE) return ''
  const bytes = Buffer.from(content, encoding.startsWith('base64') ? 'base64' : 'utf8')
  try {
    return (encoding.endsWith('gz') ? gunzipSync(bytes, { maxOutputLength: MAX_CHART_FILE }) : bytes).toString()
  } catch {
    return ''
  }
}

/** Plain files are searched for release objects like any other text. */
export function encodedFilesIn(object: KubeObject): Unjudged[] {
  const field = ['spec', 'resources']
  const isEncoded = listAt(object, ...field).some((file) => textAt(file, 'encoding') !== undefined)
  return isEncoded ? [{ field, message: 'spec.resources has encoded files, which may hold releases' }] : []
}

export function fleetPulls(object: KubeObject): Pull[] {
  if (!downloadsChart(object) && !isFromCheckout(object)) return []
  const blocks: Path[] = [SPEC, ...listAt(object, 'spec', 'targets').map((_, i) => ['spec', 'targets', i])]
  return blocks
    .flatMap((block) => ['repo', 'chart'].map((key) => [...block, 'helm', key]))
    .filter((field) => textAt(object, ...field)?.includes('://'))
    .map((field) => ({ kind: 'chart', field }))
}
