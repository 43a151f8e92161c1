// Tells Kubernetes objects from the other YAML in a repository.
import { RELEASE_RESOURCES } from '../adapters/registry.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import type { Position } from '../io/input-error.ts'
import { groupOf, isKubeObject, refOf, type KubeObject } from '../kube/object.ts'
import { isOf } from '../kube/reference.ts'
import { NAMESPACE } from '../kube/resources.ts'
import { GROUP, isPolicyKind, OVERLAY, TEST_KIND } from '../policy/kinds.ts'
import { textAt } from '../values/fields.ts'
import { getAt, withValue } from '../values/tree.ts'
import { parseDocuments, type Document } from './documents.ts'
import { locateIn, positionOf, type Spot } from './positions.ts'
import { isTemplate } from './templates.ts'
import { noteTypos } from './typos.ts'

export interface Manifest {
  /** The object as written, or as kustomize built it. */
  document: Document
  /** The object as the API server would store it: in a namespace, if its kind has one. */
  object: KubeObject
  /** Where it stands in the tree. Of two definitions of one object, a reference takes the nearer. */
  scope: readonly string[]
  /** Where a person edits a part of the object, or the object itself. */
  locate(spot?: Spot): Position
}

export interface Reading {
  diagnostics: Diagnostics
  /** From `-n`. */
  namespace?: string | undefined
}

const LOOKS_LIKE_OBJECT = [/\bapiVersion\b/, /\bkind\b/]

/**
 * The Kubernetes objects of a file. In a file that was not asked for by name, a document that does not parse is an
 * error only if it looks like an object: repositories hold all sorts of YAML.
 */
export function objectDocuments(text: string, file: string, diagnostics: Diagnostics, named: boolean): Document[] {
  if (!named && !LOOKS_LIKE_OBJECT.some((word) => word.test(text))) return []
  const { documents, broken } = parseDocuments(text, file)
  if (!named && broken.length > 0 && isTemplate(text)) {
    diagnostics.warn('skipped: this is a template, not a manifest', { file })
    return []
  }
  for (const { error, text: part } of broken) {
    if (named || LOOKS_LIKE_OBJECT.every((word) => word.test(part))) diagnostics.keep(error)
  }
  return documents.filter((document) => {
    const fault = faultOf(document)
    if (fault && concernsUs(document)) diagnostics.error(fault, positionOf(document))
    if (!fault) noteTypos(document, diagnostics)
    return !fault
  })
}

function faultOf({ value }: Document): string | undefined {
  const lacking = ['apiVersion', 'kind'].find((key) => !textAt(value, key))
  if (lacking) return `the object has no ${lacking}`
  const wrong = ['name', 'namespace'].find((key) => typeof (getAt(value, ['metadata', key]) ?? '') !== 'string')
  if (wrong) return `metadata.${wrong} is not a string; put it in quotes`
  return (textAt(value, 'metadata', 'name') ?? textAt(value, 'metadata', 'generateName'))
    ? undefined
    : 'the object has no metadata.name'
}

/** True for a faulty document that was meant as a release, a source of values, or one of our kinds. */
function concernsUs({ value }: Document): boolean {
  const apiVersion = textAt(value, 'apiVersion')
  const kind = textAt(value, 'kind')
  if (isPolicyKind(kind) || kind === OVERLAY.kind || kind === TEST_KIND || groupOf(apiVersion ?? '') === GROUP)
    return true
  if (apiVersion === 'v1' && (kind === 'ConfigMap' || kind === 'Secret')) return true
  return RELEASE_RESOURCES.some((resource) =>
    apiVersion ? groupOf(apiVersion) === resource.group : kind === resource.kind && 'spec' in value,
  )
}

/** For a document that `objectDocuments` returned. */
export function objectOf({ value }: Document, namespace = 'default'): KubeObject {
  const named = isKubeObject(value)
    ? value
    : (withValue(value, ['metadata', 'name'], textAt(value, 'metadata', 'generateName')) as KubeObject)
  const clusterScoped =
    isPolicyKind(named.kind) || [NAMESPACE, ...RELEASE_RESOURCES].some((one) => one.scope && isOf(one, refOf(named)))
  const home = clusterScoped ? undefined : (textAt(named, 'metadata', 'namespace') ?? namespace)
  return withValue(named, ['metadata', 'namespace'], home) as KubeObject
}

export function manifestOf(document: Document, scope: readonly string[], namespace?: string): Manifest {
  return {
    document,
    object: objectOf(document, namespace),
    scope,
    locate: (spot) => (spot ? locateIn(document, spot) : positionOf(document)),
  }
}
