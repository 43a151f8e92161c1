import { basename } from 'node:path'
import { once } from '../base/once.ts'
import { Diagnostics } from '../io/diagnostics.ts'
import { formatPosition, type Position } from '../io/input-error.ts'
import { packagePath } from '../io/package-root.ts'
import { readText, STDIN, STDIN_NAME } from '../io/read-file.ts'
import { groupOf, type KubeObject } from '../kube/object.ts'
import { GROUP, isPolicyKind, OVERLAY, TEST_KIND, type ChartProfileSpec, type Profile } from '../policy/kinds.ts'
import { describeError, parseResource, type Parsed } from '../policy/parse.ts'
import { withoutForeignStatus } from '../policy/stages.ts'
import { textAt } from '../values/fields.ts'
import type { Path } from '../values/tree.ts'
import { isEqual, type ValueMap } from '../values/value.ts'
import { readDocument } from '../values/yaml/document.ts'
import { isCollection, type YamlNode } from '../values/yaml/nodes.ts'
import { parseJsonMap, type Document } from './documents.ts'
import { objectDocuments, objectOf } from './manifests.ts'
import { positionOf } from './positions.ts'
import { findFiles } from './walk.ts'

export interface PolicyFiles {
  parsed: Parsed[]
  objects: KubeObject[]
  /** Where each was written, in the same order. */
  documents: Document[]
  /** What an export holds beside its policies. */
  exported: Document[]
  /** An export's policies, with those that another file replaces. */
  exportedPolicies: Parsed[]
}

/** The annotation on every object that `export` prints. */
export const EXPORTED = `${GROUP}/exported`

export function exportedAs(object: ValueMap): string | undefined {
  return textAt(object, 'metadata', 'annotations', EXPORTED)
}

/** Our cluster-scoped kinds in files and folders. Other objects, overlays and tests among them are passed over. */
export function readPolicyFiles(paths: readonly string[], stdin?: string): PolicyFiles {
  return readPolicies(paths.map((file) => ({ file, read: (diagnostics) => documentsAt(file, diagnostics, stdin) })))
}

/** The same for files that are not on this disk. */
export function readPolicyTexts(files: readonly { file: string; text: string }[]): PolicyFiles {
  return readPolicies(
    files.map(({ file, text }) => ({ file, read: (diagnostics) => objectDocuments(text, file, diagnostics, true) })),
  )
}

function readPolicies(
  sources: readonly { file: string; read: (diagnostics: Diagnostics) => Document[] }[],
): PolicyFiles {
  const diagnostics = new Diagnostics()
  const [written, fromExport] = [new Map<string, Document>(), new Map<string, Document>()]
  const exported: Document[] = []
  for (const { file, read } of sources) {
    const errorsBefore = diagnostics.errors.length
    const documents = read(diagnostics).filter((document) => isPolicyDocument(document) || exportedAs(document.value))
    if (documents.length === 0 && diagnostics.errors.length === errorsBefore) {
      diagnostics.error('holds no ValuesPolicy, RegistryMirror, ValuesException or ChartProfile', { file })
    }
    for (const document of documents) {
      if (!isPolicyDocument(document)) {
        exported.push(document)
        continue
      }
      refuseRepeatedKeys(document, diagnostics)
      const { kind, metadata } = objectOf(document)
      const [name, byName] = [`${kind}/${metadata.name}`, exportedAs(document.value) ? fromExport : written]
      const earlier = byName.get(name) ?? document
      byName.set(name, earlier)
      if (isEqual(earlier.value.spec, document.value.spec)) continue
      diagnostics.error(`${name} is also defined at ${formatPosition(positionOf(earlier))}`, positionOf(document))
    }
  }
  const parse = (document: Document): Parsed =>
    parseOurs(objectOf(document), (field) => positionOf(document, field), diagnostics)
  const exportedPolicies = new Map(Array.from(fromExport.values(), (document) => [document, parse(document)]))
  // As in the cluster itself, a file replaces the object of its name.
  const documents = [...new Map([...fromExport, ...written]).values()]
  const parsed = documents.map((document) => exportedPolicies.get(document) ?? parse(document))
  diagnostics.throwErrors()
  const objects = documents.map((document) => objectOf(document))
  return { parsed, objects, documents, exported, exportedPolicies: [...exportedPolicies.values()] }
}

/** The objects in the files at a path, as written: nothing is built. `stdin` is the text of the path `-`. */
export function documentsAt(path: string, diagnostics: Diagnostics, stdin?: string): Document[] {
  if (path === STDIN && stdin !== undefined) return objectDocuments(stdin, STDIN_NAME, diagnostics, true)
  return findFiles(path, diagnostics).flatMap(
    ({ file, named }) => diagnostics.attempt(() => objectDocuments(readText(file), file, diagnostics, named)) ?? [],
  )
}

/** A misspelt kind or group counts, so that it is refused rather than passed over. */
function isPolicyDocument(document: Document): boolean {
  const { apiVersion, kind } = objectOf(document)
  return isPolicyKind(kind) || (groupOf(apiVersion) === GROUP && kind !== TEST_KIND && kind !== OVERLAY.kind)
}

/** Go lets the last of two equal keys win, which in a policy would drop a rule in silence. */
export function refuseRepeatedKeys(document: Document, diagnostics: Diagnostics): void {
  const { text, line } = document.slice()
  const visit = (node: YamlNode): void => {
    const seen = new Set<string>()
    for (const { name, line: at, node: child } of isCollection(node) ? node.entries : []) {
      const position = { file: document.file, line: line + at - 1 }
      if (name !== undefined && seen.has(name)) diagnostics.error(`the key ${name} is given twice`, position)
      if (name !== undefined) seen.add(name)
      visit(child)
    }
  }
  if (!parseJsonMap(text)) visit(readDocument(text).root)
}

/** Parses an object of one of our kinds, and reports each fault at its line. */
export function parseOurs(object: KubeObject, locate: (field: Path) => Position, diagnostics: Diagnostics): Parsed {
  const parsed = parseResource(withoutForeignStatus(object))
  for (const error of parsed.ok ? [] : parsed.errors) {
    diagnostics.error(`${parsed.kind}/${parsed.name}: ${describeError(error)}`, locate(error.field))
  }
  return parsed
}

const bundledFiles = once(() =>
  findFiles(packagePath('policies', 'profiles'), new Diagnostics()).map(({ file }) => ({
    name: basename(file, '.yaml'),
    profiles: once(() => profilesIn(file)),
  })),
)

/**
 * The chart profiles that ship in the package. For one chart, only the files CHART.yaml and DISTRIBUTION-CHART.yaml
 * are read, since reading all would slow the first review.
 */
export function bundledProfiles(chart?: string): readonly Profile[] {
  return bundledFiles()
    .filter(({ name }) => chart === undefined || name === chart || name.endsWith(`-${chart}`))
    .flatMap(({ profiles }) => profiles())
}

/** A test checks the bundled profiles, so each run need not. */
function profilesIn(file: string): Profile[] {
  const diagnostics = new Diagnostics()
  const objects = documentsAt(file, diagnostics).map((document) => objectOf(document))
  diagnostics.throwErrors()
  return objects.map(({ metadata, spec }) => ({ ...(spec as ChartProfileSpec), name: metadata.name }))
}
