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
import type { Path } from '../values/tree.ts'
import { isEqual } from '../values/value.ts'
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
}

/** Our cluster-scoped kinds in files and folders. Other objects, overlays and tests among them are passed over. */
export function readPolicyFiles(paths: readonly string[], stdin?: string): PolicyFiles {
  const diagnostics = new Diagnostics()
  const byName = new Map<string, Document>()
  for (const path of paths) {
    const errorsBefore = diagnostics.errors.length
    const documents = documentsAt(path, diagnostics, stdin).filter(isPolicyDocument)
    if (documents.length === 0 && diagnostics.errors.length === errorsBefore) {
      diagnostics.error('holds no ValuesPolicy, RegistryMirror, ValuesException or ChartProfile', { file: path })
    }
    for (const document of documents) {
      refuseRepeatedKeys(document, diagnostics)
      const { kind, metadata } = objectOf(document)
      const name = `${kind}/${metadata.name}`
      const earlier = byName.get(name) ?? document
      byName.set(name, earlier)
      if (isEqual(earlier.value.spec, document.value.spec)) continue
      diagnostics.error(`${name} is also defined at ${formatPosition(positionOf(earlier))}`, positionOf(document))
    }
  }
  const documents = [...byName.values()]
  const objects = documents.map((document) => objectOf(document))
  const parsed = documents.map((document) =>
    parseOurs(objectOf(document), (field) => positionOf(document, field), diagnostics),
  )
  diagnostics.throwErrors()
  return { parsed, objects, documents }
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
