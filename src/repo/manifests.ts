// Tells Kubernetes objects from the other YAML in a repository.
import { isUtf8 } from 'node:buffer'
import { basename, dirname, resolve } from 'node:path'
import { RELEASE_RESOURCES } from '../adapters/registry.ts'
import type { Diagnostics } from '../io/diagnostics.ts'
import type { Position } from '../io/input-error.ts'
import { readBytes, readText } from '../io/read-file.ts'
import { groupOf, isKubeObject, refOf, type KubeObject } from '../kube/object.ts'
import { isOf } from '../kube/reference.ts'
import { NAMESPACE } from '../kube/resources.ts'
import { GROUP, isPolicyKind, OVERLAY, TEST_KIND } from '../policy/kinds.ts'
import { textAt } from '../values/fields.ts'
import { getAt, withValue } from '../values/tree.ts'
import { Unknowns } from '../values/unknowns.ts'
import { parseDocuments, type Document } from './documents.ts'
import { noteChartTemplates, noteHiddenValues, toolConfiguredBy } from './hidden-values.ts'
import { locateIn, positionOf, type Spot } from './positions.ts'
import { isTemplate, TEMPLATE_NAME } from './templates.ts'
import { noteTypos } from './typos.ts'

export interface Manifest {
  /** The object as written, or as kustomize built it. */
  document: Document
  /** The object as the API server would store it: in a namespace, if its kind has one. */
  object: KubeObject
  /** Where it stands in the tree. Of two definitions of one object, a reference takes the nearer. */
  scope: readonly string[]
  /** The variables that a Flux Kustomization would fill in, and we could not. They stand as `${NAME}`. */
  unexpanded?: readonly string[]
  /** Set once a Flux Kustomization has read variables from it. */
  lendsVariables?: boolean
  /** The tool that makes the object of a file of its own. Nobody is meant to apply it. */
  madeBy?: string
  /** `Kind/name` of the ApplicationSet or ResourceSet that makes it. No file holds it as it is. */
  generatedBy?: string
  /** True when it is only as much of a generated object as its template tells. */
  partial?: boolean
  /** Where a person edits a part of the object, or the object itself. */
  locate(spot?: Spot): Position
}

export interface Reading {
  diagnostics: Diagnostics
  /** From `-n`. */
  namespace?: string | undefined
}

const LOOKS_LIKE_OBJECT = [/\bapiVersion\b/, /\bkind\b/]

/** Text with none of these holds no release, nothing that leads to one, and nothing that one reads. */
const MAY_MATTER = new RegExp(
  [
    'helm|fluxcd|argoproj|valuesguard|\\bchart\\b',
    `\\bkind["']?\\s*:\\s*["']?(?:Application|ConfigMap|Secret|Namespace|Values|[{$<])`,
  ].join('|'),
  'i',
)

/** The text of a file, or none for a file in another encoding that was not asked for and cannot matter. */
export function manifestText(file: string, diagnostics: Diagnostics, named: boolean): string {
  const bytes = readBytes(file)
  // Without its zero bytes, UTF-16 shows its words too.
  if (named || isUtf8(bytes) || MAY_MATTER.test(bytes.toString('latin1').replaceAll('\0', ''))) return readText(file)
  diagnostics.warn('skipped: not UTF-8 text', { file })
  return ''
}

/**
 * The Kubernetes objects of a file. In a file that was not asked for by name, a document that does not parse is an
 * error only if it looks like an object that matters to a verdict: repositories hold all sorts of YAML.
 */
export function objectDocuments(text: string, file: string, diagnostics: Diagnostics, named: boolean): Document[] {
  if (basename(file) === 'Chart.yaml') noteChartTemplates(file, diagnostics)
  const tool = toolConfiguredBy(text, file)
  if (tool) diagnostics.skip('otherKind', `not judged: the Helm values that ${tool} reads from this file`, { file })
  if (!named && !LOOKS_LIKE_OBJECT.some((word) => word.test(text))) return []
  const { documents, broken } = parseDocuments(text, file)
  if (!named && (TEMPLATE_NAME.test(file) || (broken.length > 0 && isTemplate(text, file)))) {
    if (!tool && MAY_MATTER.test(text))
      diagnostics.skip('template', 'skipped: this is a template, not a manifest', { file })
    return []
  }
  for (const { error, text: part } of broken) {
    if (!named && !LOOKS_LIKE_OBJECT.every((word) => word.test(part))) continue
    if (named || MAY_MATTER.test(part)) diagnostics.keep(error)
    else diagnostics.warn(`skipped, as it holds no release: ${error.reason}`, error.position)
  }
  return documents.filter((document) => {
    const fault = faultOf(document)
    if (fault && concernsUs(document)) diagnostics.error(fault, positionOf(document))
    if (fault) noteHiddenValues(document.value, () => positionOf(document), diagnostics)
    else noteTypos(document, diagnostics)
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

export function unknownsAmong(manifests: readonly Manifest[]): Unknowns | undefined {
  const names = manifests.flatMap(({ unexpanded = [] }) => unexpanded)
  return names.length > 0 ? new Unknowns(names) : undefined
}

export function manifestOf(document: Document, scope: readonly string[], namespace?: string): Manifest {
  return {
    document,
    object: objectOf(document, namespace),
    scope,
    locate: (spot) => (spot ? locateIn(document, spot) : positionOf(document)),
  }
}

/** The folder of the file that a manifest comes from. */
export function folderHolding(manifest: Manifest): string {
  return dirname(resolve(manifest.locate().file))
}
