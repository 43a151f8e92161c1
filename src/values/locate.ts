import { getAt, type Path } from './tree.ts'
import { ValuesError } from './value.ts'
import { readDocument, terminated, type ValuesDocument } from './yaml/document.ts'
import {
  isCollection,
  isMergeEntry,
  mergeSources,
  type CollectionNode,
  type Entry,
  type YamlNode,
} from './yaml/nodes.ts'

/** Findings come many to a text, so the last one stays parsed. */
let last: { text: string; document: ValuesDocument | undefined } | undefined
const indexes = new WeakMap<CollectionNode, Map<string, Entry>>()

/** The line, from 1, that sets a path. For a value that comes through an alias or a merge key, it is their line. */
export function lineOf(text: string, path: Path): number | undefined {
  if (last?.text !== text) last = { text, document: tryToRead(text) }
  const { document } = last
  if (!document || getAt(document.values, path) === undefined) return undefined
  let node: YamlNode = document.root
  let { line } = node
  for (const step of path) {
    if (!isCollection(node)) break
    const entry: Entry | undefined = typeof step === 'number' ? node.entries[step] : indexOf(node).get(step)
    if (!entry) break
    line = entry.line
    if (isMergeEntry(entry)) break
    node = entry.node
  }
  return line
}

function tryToRead(text: string): ValuesDocument | undefined {
  try {
    return readDocument(terminated(text))
  } catch (error) {
    if (error instanceof ValuesError) return undefined
    throw error
  }
}

function indexOf(map: CollectionNode): Map<string, Entry> {
  let index = indexes.get(map)
  if (index) return index
  indexes.set(map, (index = new Map<string, Entry>()))
  for (const entry of map.entries) {
    const names = entry.name ?? mergeSources(entry).flatMap((source) => Object.keys(source.value ?? {}))
    for (const name of [names].flat()) index.set(name, entry)
  }
  return index
}
