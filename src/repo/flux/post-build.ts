// Applies a Flux Kustomization's `postBuild`, and notes on each object the variables that stay unexpanded.
// Mirrors https://github.com/fluxcd/pkg/blob/main/kustomize/kustomize_varsub.go
import { releaseResourceOf } from '../../adapters/registry.ts'
import { quote } from '../../base/nearest.ts'
import type { Diagnostics } from '../../io/diagnostics.ts'
import { isKubeObject, refOf } from '../../kube/object.ts'
import type { ObjectRef } from '../../kube/reference.ts'
import { textAt } from '../../values/fields.ts'
import { Unknowns } from '../../values/unknowns.ts'
import { parseDocuments } from '../documents.ts'
import { closeness, type ManifestIndex } from '../manifest-index.ts'
import { objectOf, type Manifest, type Reading } from '../manifests.ts'
import { SubstitutionError } from './string-operations.ts'
import { substitute, UNKNOWN, type Variables } from './substitute.ts'
import { FLUX_GROUP } from './target.ts'
import { definitionsOf, sourcesOf, type Definitions } from './variables.ts'

const VARIABLE_NAME = /^[A-Za-z_]\w*$/

/** How near the farthest source of its variables is. A far one may be another cluster's, with its own yet to come. */
export function readiness(manifest: Manifest, index: ManifestIndex): number {
  const nearness = (ref: ObjectRef): number =>
    index.all(ref).reduce((most, source) => Math.max(most, closeness(manifest, source)), -1)
  return sourcesOf(manifest).reduce((least, source) => Math.min(least, nearness(source)), Infinity)
}

/** The built objects after a Kustomization's `postBuild`. */
export function postBuild(owner: Manifest, built: Manifest[], index: ManifestIndex, reading: Reading): Manifest[] {
  // The Kustomization's own patches and namespace may hold variables that its parent left.
  const left = owner.unexpanded?.length ? new Unknowns(owner.unexpanded) : undefined
  const manifests = left ? built.map((one) => ({ ...one, unexpanded: left.namesIn(one.object) })) : built
  const definitions = definitionsOf(owner, index)
  const always = textAt(owner.object, 'spec', 'postBuild', 'substituteStrategy') === 'Always'
  if (!always && definitions.defined.size + definitions.absent.length === 0) return manifests
  const invalid = [...definitions.defined.keys()].find((name) => !VARIABLE_NAME.test(name))
  if (invalid !== undefined) {
    const reason = `Flux refuses this Kustomization: ${quote(invalid)} is not a valid name for a variable`
    reading.diagnostics.warn(reason, owner.locate({ field: ['spec', 'postBuild'] }))
  }
  return manifests.map((manifest) => substituteIn(manifest, definitions, reading))
}

function substituteIn(manifest: Manifest, definitions: Definitions, { diagnostics, namespace }: Reading): Manifest {
  const { object, document } = manifest
  const optedOut = ['labels', 'annotations'].some(
    (field) => textAt(object, 'metadata', field, `${FLUX_GROUP}/substitute`) === 'disabled',
  )
  if (optedOut || !JSON.stringify(document.value).includes('$')) return manifest
  const asItIs = (why: string): Manifest => {
    const level = releaseResourceOf(refOf(object)) ? 'error' : 'warn'
    diagnostics[level](`${object.kind}/${object.metadata.name}: ${why}`, manifest.locate())
    return manifest
  }
  const unexpanded = new Set(manifest.unexpanded)
  const lookUp = variablesFor(manifest, definitions, diagnostics)
  try {
    const text = substitute(document.slice().text, (name, hasDefault) => {
      const value = lookUp(name, hasDefault)
      if (value === UNKNOWN) unexpanded.add(name)
      return value
    })
    const { documents, broken } = parseDocuments(text, document.file)
    const [after] = documents
    if (!after || !isKubeObject(after.value)) {
      return asItIs(`unreadable after substitution: ${broken[0]?.error.reason ?? 'it has no name'}`)
    }
    return { ...manifest, document: after, object: objectOf(after, namespace), unexpanded: [...unexpanded] }
  } catch (error) {
    if (error instanceof SubstitutionError) return asItIs(error.message)
    throw error
  }
}

function variablesFor(manifest: Manifest, { defined, absent }: Definitions, diagnostics: Diagnostics): Variables {
  const { object, unexpanded } = manifest
  return (name, hasDefault) => {
    const definition = defined.get(name)
    if (definition) {
      for (const rival of definition.value === UNKNOWN ? [] : definition.rivals) {
        diagnostics.skip('variable', `${rival} is not among the inputs, and may override the variables that are`)
      }
      return definition.value
    }
    if (unexpanded?.includes(name)) return UNKNOWN
    if (absent.length > 0) {
      diagnostics.warn(`${absent.join(' and ')} must be among the inputs for its variables to be substituted`)
      return UNKNOWN
    }
    if (hasDefault) return ''
    const reason = `${object.kind}/${object.metadata.name}: nothing sets \${${name}}, so kustomize-controller 1.9 and later refuse it by default, and older ones leave it empty`
    if (releaseResourceOf(refOf(object))) diagnostics.skip('variable', reason, manifest.locate())
    else diagnostics.warn(reason, manifest.locate())
    return UNKNOWN
  }
}
