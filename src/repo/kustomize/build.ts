// Builds a folder with kustomize, and keeps the way back from each built object to its files.
import { join } from 'node:path'
import { referencesOf, releaseResourceOf } from '../../adapters/registry.ts'
import { InputError } from '../../io/input-error.ts'
import { isKubeObject, refOf } from '../../kube/object.ts'
import { sameRef } from '../../kube/reference.ts'
import { rewriteText } from '../../values/edit-text.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { readValues } from '../../values/read.ts'
import { getAt, withValue } from '../../values/tree.ts'
import { isEqual, type ValueMap } from '../../values/value.ts'
import { parseDocuments, type Document } from '../documents.ts'
import { objectOf, type Manifest, type Reading } from '../manifests.ts'
import { withOptionalSteps } from './partial.ts'
import { trace } from './provenance.ts'
import { runKustomize } from './run.ts'
import { withLeanSchema } from './schema.ts'
import { Staging, type Recipe } from './staging.ts'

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
const ORIGIN_OPTION = 'originAnnotations'

export async function build(
  recipe: Recipe,
  { scope, boundary }: Site,
  { diagnostics, namespace }: Reading,
): Promise<Build> {
  const asked = listAt(recipe.value, 'buildMetadata')
  const value = { ...recipe.value, buildMetadata: [...new Set([...asked, ORIGIN_OPTION])] }
  const staging = await Staging.of({ ...recipe, value }, boundary, diagnostics)
  const position = recipe.locate({ field: [] })
  let built = await runKustomize(withLeanSchema(staging), staging.entry)
  if (!built.ok && staging.isPartial) {
    const files = withOptionalSteps(staging, (step) => {
      diagnostics.skip('leftOut', `left out ${step}: it may need what is not among the local files`, position)
    })
    built = await runKustomize(files, staging.entry)
  }
  if (!built.ok) throw new InputError(built.reason, position)
  const { documents, broken } = parseDocuments(built.yaml, position.file)
  for (const { error } of broken) diagnostics.error(`an object that it builds is unreadable: ${error.reason}`, position)
  const objects = documents.filter(({ value }) => isKubeObject(value))
  if (objects.length < documents.length)
    diagnostics.error('an object that it builds has no name, or one that is not a string', position)
  const manifests = objects.map((marked): Manifest => {
    const origin = textAt(readValues(textAt(marked.value, ...ORIGIN) ?? '').values, 'path')
    const document = asked.includes(ORIGIN_OPTION) ? marked : withoutOrigin(marked)
    return {
      document,
      object: objectOf(document, namespace),
      scope,
      locate: (spot) => trace(document, origin && join(staging.entry, origin), staging, spot) ?? position,
    }
  })
  return { manifests, used: staging.used }
}

function withoutOrigin(marked: Document): Document {
  const rest = withValue(marked.value, ORIGIN, undefined)
  const value = isEqual(getAt(rest, ANNOTATIONS), {}) ? withValue(rest, ANNOTATIONS, undefined) : rest
  return edited(marked, value)
}

/** A built document with another value. Its text is rewritten only when it is asked for. */
export function edited(document: Document, value: ValueMap): Document {
  return { ...document, value, slice: () => ({ text: rewriteText(document.slice().text, value).text, line: 1 }) }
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
