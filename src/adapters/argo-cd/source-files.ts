// The files in a source's folder that Argo CD patches over the source, after admission has had its say. Mirrors
// `mergeSourceParameters` in https://github.com/argoproj/argo-cd/blob/master/reposerver/repository/repository.go
import { foundObject, type KubeObject, type ObjectReader } from '../../kube/object.ts'
import { refTo, sameRef } from '../../kube/reference.ts'
import { textAt } from '../../values/fields.ts'
import { formatPath } from '../../values/pattern.ts'
import { readValues, type Reading } from '../../values/read.ts'
import { getAt, mergePatch, startsWith, withValue, type Path } from '../../values/tree.ts'
import { getKey, isMap, type Value, type ValueMap } from '../../values/value.ts'
import { parsedLayer, siteIn, type Site } from '../layers.ts'
import type { Layer } from '../model.ts'
import { VALUE_FILE } from '../sources.ts'
import { instanceName } from './parameters.ts'
import { fileInSource } from './value-files.ts'

export interface SourceFile extends Reading {
  site: Site
  text: string
}

const PROTECTED = ['repoURL', 'path', 'chart', 'targetRevision']
const INLINE = ['helm', 'valuesObject']

export function sourceFileNames(app: KubeObject): string[] {
  return ['.argocd-source.yaml', `.argocd-source-${instanceName(app)}.yaml`]
}

/** Lowest first. Only a checkout shows them. */
export function sourceFilesOf(app: KubeObject, at: Path, view: ObjectReader): SourceFile[] {
  return sourceFileNames(app).flatMap((name) => {
    const found = foundObject(fileInSource(app, at, name, view))
    if (!found) return []
    const [path, text] = [found.metadata.name, textAt(found, 'files', 0, 'content') ?? '']
    const object = refTo(VALUE_FILE, textAt(app, ...at, 'repoURL') ?? '', path)
    const site = { ...siteIn(app, at), source: path, place: { object, field: ['files', 0, 'content'] } }
    return { site, text, ...readValues(text) }
  })
}

export function withSourceFiles(app: KubeObject, at: Path, files: readonly SourceFile[]): KubeObject {
  const own = getAt(app, at)
  const merged = files.reduce((source, { values }) => mergePatch(source, values), isMap(own) ? own : {})
  const source = PROTECTED.reduce((kept, field) => withValue(kept, [field], getAt(own, [field])), merged)
  return withValue(app, at, source) as KubeObject
}

/** Leads the layers of the patched source back to the files that gave them. */
export function tracedToFiles(layers: readonly Layer[], at: Path, files: readonly SourceFile[]): Layer[] {
  const broken = files.filter(({ problem }) => problem).map((file) => parsedLayer(file.site, file.text, file))
  const traced = layers.flatMap((layer): Layer[] => {
    if (!sameRef(layer.place.object, layer.owner) || !startsWith(layer.place.field, at)) return [layer]
    const field = layer.place.field.slice(at.length)
    const givers = files.filter(({ values }) => (getAt(values, field.slice(0, 2)) ?? null) !== null)
    const inFile = ({ site: { source, place } }: SourceFile): Layer => ({
      ...layer,
      source: `${source} ${formatPath(field.slice(0, 2))}`,
      place: { ...place, field: [...place.field, ...field] },
    })
    const last = givers.at(-1)
    if (!last || layer.unread || !startsWith(field, INLINE)) return [last ? inFile(last) : layer]
    // The one field that merges, so that each value has its own origin.
    let rest = layer.values
    const parts = givers.toReversed().map((file) => {
      const [given, others] = split(rest, getAt(file.values, INLINE))
      rest = others
      return { ...inFile(file), values: given, slot: false }
    })
    return [{ ...layer, values: rest }, ...parts.reverse()]
  })
  return [...traced, ...broken].map((layer) => ({ ...layer, edit: undefined }))
}

/** The values that a patch sets, and the others. */
function split(values: ValueMap, patch: Value | undefined): [ValueMap, ValueMap] {
  const given: [string, Value][] = []
  const others: [string, Value][] = []
  for (const [key, value] of Object.entries(values)) {
    const patched = isMap(patch) ? getKey(patch, key) : undefined
    if (isMap(value) && isMap(patched)) {
      const [inner, rest] = split(value, patched)
      given.push([key, inner])
      others.push([key, rest])
    } else (patched === undefined ? others : given).push([key, value])
  }
  return [Object.fromEntries(given), Object.fromEntries(others)]
}
