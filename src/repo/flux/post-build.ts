import { releaseResourceOf } from '../../adapters/registry.ts'
import { entryOf } from '../../kube/entries.ts'
import { isKubeObject, namespaceOf, refOf } from '../../kube/object.ts'
import { refTo, type ObjectRef } from '../../kube/reference.ts'
import { CONFIG_MAP, SECRET } from '../../kube/resources.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { getAt } from '../../values/tree.ts'
import { isMap } from '../../values/value.ts'
import { parseDocuments } from '../documents.ts'
import { closeness, isEncrypted, keysOf, ManifestIndex } from '../manifest-index.ts'
import { objectOf, type Manifest, type Reading } from '../manifests.ts'
import { substitute, SubstitutionError, UNKNOWN, type Variables } from './substitute.ts'
import { FLUX_GROUP } from './target.ts'

function sourcesOf({ object }: Manifest): { ref: ObjectRef; optional: boolean }[] {
  return listAt(object, 'spec', 'postBuild', 'substituteFrom').map((entry) => {
    const resource = textAt(entry, 'kind') === SECRET.kind ? SECRET : CONFIG_MAP
    const ref = refTo(resource, namespaceOf(object), textAt(entry, 'name') ?? '')
    return { ref, optional: getAt(entry, ['optional']) === true }
  })
}

/** How near the farthest source of its variables is. A far one may be another cluster's, with its own yet to come. */
export function readiness(manifest: Manifest, index: ManifestIndex): number {
  const nearness = ({ ref }: { ref: ObjectRef }): number =>
    index.all(ref).reduce((most, source) => Math.max(most, closeness(manifest, source)), -1)
  return sourcesOf(manifest).reduce((least, source) => Math.min(least, nearness(source)), Infinity)
}

/** Nothing when Flux would not substitute at all. A Secret's variables are unknown, so that no report shows them. */
function variablesOf(manifest: Manifest, index: ManifestIndex, { diagnostics }: Reading): Variables | undefined {
  const known = new Map<string, string | typeof UNKNOWN>()
  const lacking: string[] = []
  for (const { ref, optional } of sourcesOf(manifest)) {
    const found = index.nearest(ref, manifest)
    if (!found && !optional) lacking.push(`${ref.kind}/${ref.name}`)
    if (!found) continue
    const hidden = found.object.kind === SECRET.kind || isEncrypted(found)
    for (const key of keysOf(found)) known.set(key, hidden ? UNKNOWN : (entryOf(found.object, key)?.text ?? ''))
  }
  const inline = getAt(manifest.object, ['spec', 'postBuild', 'substitute'])
  for (const [key, value] of Object.entries(isMap(inline) ? inline : {})) {
    known.set(key, typeof value === 'string' ? value : JSON.stringify(value))
  }
  if (known.size === 0 && lacking.length === 0) return undefined
  return (name) => {
    const value = known.get(name)
    if (value !== undefined || lacking.length === 0)
      return typeof value === 'string' ? value.replaceAll('\n', '') : value
    diagnostics.warn(`${lacking.join(' and ')} must be among the inputs for its variables to be substituted`)
    return UNKNOWN
  }
}

/** The built objects after a Kustomization's `postBuild`. */
export function postBuild(owner: Manifest, built: Manifest[], index: ManifestIndex, reading: Reading): Manifest[] {
  const variables = variablesOf(owner, index, reading)
  if (!variables) return built
  return built.map((manifest) => {
    const { object, document } = manifest
    const optedOut = ['labels', 'annotations'].some(
      (field) => textAt(object, 'metadata', field, `${FLUX_GROUP}/substitute`) === 'disabled',
    )
    if (optedOut || !JSON.stringify(document.value).includes('$')) return manifest
    const asItIs = (why: string): Manifest => {
      const level = releaseResourceOf(refOf(object)) ? 'error' : 'warn'
      reading.diagnostics[level](`${object.kind}/${object.metadata.name}: ${why}`, manifest.locate())
      return manifest
    }
    try {
      const { documents, broken } = parseDocuments(substitute(document.slice().text, variables), document.file)
      const [after] = documents
      if (!after || !isKubeObject(after.value)) {
        return asItIs(`unreadable after substitution: ${broken[0]?.error.reason ?? 'it has no name'}`)
      }
      return { ...manifest, document: after, object: objectOf(after, reading.namespace) }
    } catch (error) {
      if (error instanceof SubstitutionError) return asItIs(error.message)
      throw error
    }
  })
}
