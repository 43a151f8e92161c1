// Builds a folder with kustomize, and keeps the way back from each built object to its files.
import { join } from 'node:path'
import { referencesOf, releaseResourceOf } from '../../adapters/registry.ts'
import { InputError } from '../../io/input-error.ts'
import { displayPath } from '../../io/read-file.ts'
import { isKubeObject, refOf } from '../../kube/object.ts'
import { sameRef } from '../../kube/reference.ts'
import { rewriteText } from '../../values/edit-text.ts'
import { textAt } from '../../values/fields.ts'
import { readValues } from '../../values/read.ts'
import { getAt, withValue } from '../../values/tree.ts'
import { isEqual } from '../../values/value.ts'
import { parseDocuments, type Document } from '../documents.ts'
import { objectOf, type Manifest, type Reading } from '../manifests.ts'
import { trace } from './provenance.ts'
import { runKustomize } from './run.ts'
import { ENTRY, Staging, type Recipe } from './staging.ts'

export interface Build {
  manifests: Manifest[]
  /** The real paths of the files that went in. */
  used: ReadonlySet<string>
}

export interface Site {
  scope: readonly string[]
  /** The repository: no file outside it is read. */
  boundary: string
}

const ANNOTATIONS = ['metadata', 'annotations']
const ORIGIN = [...ANNOTATIONS, 'config.kubernetes.io/origin']

export function build(recipe: Recipe, { scope, boundary }: Site, { diagnostics, namespace }: Reading): Build {
  const value = { ...recipe.value, buildMetadata: ['originAnnotations'] }
  const staging = new Staging({ ...recipe, value }, boundary, diagnostics)
  const position = recipe.locate({ field: [] })
  const built = runKustomize(staging.files, ENTRY)
  if (!built.ok) throw new InputError(readable(built.reason), position)
  const { documents, broken } = parseDocuments(built.yaml, position.file)
  for (const { error } of broken) diagnostics.error(`an object that it builds is unreadable: ${error.reason}`, position)
  const objects = documents.filter(({ value }) => isKubeObject(value))
  if (objects.length < documents.length)
    diagnostics.error('an object that it builds has no name, or one that is not a string', position)
  const manifests = objects.map((marked): Manifest => {
    const origin = textAt(readValues(textAt(marked.value, ...ORIGIN) ?? '').values, 'path')
    const document = withoutOrigin(marked)
    return {
      document,
      object: objectOf(document, namespace),
      scope,
      locate: (spot) => trace(document, origin && join(ENTRY, origin), staging, spot) ?? position,
    }
  })
  return { manifests, used: staging.used }
}

/** Kustomize wraps the cause in a clause for each kustomization on the way, and names paths in the copy. */
function readable(reason: string): string {
  return reason
    .replace(/accumulat.*(?:accumulation of path|resources from|make target for path) '([^']*)': /, '$1: ')
    .replace(/': must build at directory: .*/, '')
    .replace(/(?:\.\/\.\.)?\/tree(\/[^\s'"]*)/g, (_, path: string) => displayPath(path))
}

function withoutOrigin(marked: Document): Document {
  const rest = withValue(marked.value, ORIGIN, undefined)
  const value = isEqual(getAt(rest, ANNOTATIONS), {}) ? withValue(rest, ANNOTATIONS, undefined) : rest
  return { ...marked, value, slice: () => ({ text: rewriteText(marked.slice().text, value).text, line: 1 }) }
}

/**
 * A folder may give a namespace to a release's source but none to the release, because whatever includes it sets one
 * for all. Built alone, the release would not find the source. This is the namespace that the folder was meant for.
 */
export function intendedNamespace(manifests: readonly Manifest[]): string | undefined {
  const refs = manifests.map(({ object }) => refOf(object))
  for (const { document, object } of manifests) {
    if (textAt(document.value, 'metadata', 'namespace') || !releaseResourceOf(refOf(object))) continue
    for (const wanted of referencesOf(object)) {
      if (wanted.namespace !== refOf(object).namespace || refs.some((ref) => sameRef(ref, wanted))) continue
      const meant = manifests.find(
        ({ object: { kind, metadata } }) =>
          kind === wanted.kind && [metadata.name, metadata.name.replace(/-[a-z\d]{10}$/, '')].includes(wanted.name),
      )
      const namespace = textAt(meant?.document.value, 'metadata', 'namespace')
      if (namespace) return namespace
    }
  }
  return undefined
}
