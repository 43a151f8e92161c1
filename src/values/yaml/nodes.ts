import type { Value } from '../value.ts'

/** A node's anchor and tag. */
export interface Properties {
  start: number
  end: number
  anchor: string | undefined
  tag: string | undefined
}

interface Located {
  /** Offsets of the content, without the properties. An empty node sits right after what introduces it. */
  start: number
  end: number
  line: number
  properties: Properties | undefined
  /** Set by `compose`. */
  value: Value | undefined
}

export interface ScalarNode extends Located {
  kind: 'plain' | 'quoted' | 'block'
  text: string
}

export interface AliasNode extends Located {
  kind: 'alias'
  name: string
  /** Set by `compose`. */
  target?: YamlNode
}

export interface CollectionNode extends Located {
  kind: 'map' | 'list'
  /** A `pair` is the map without braces in `[a: 1]`. */
  style: 'block' | 'flow' | 'pair'
  entries: Entry[]
}

export type YamlNode = ScalarNode | AliasNode | CollectionNode

/** A map's key with its value, or a list's item. */
export interface Entry {
  start: number
  line: number
  column: number
  key: YamlNode | undefined
  /** The key as Helm sees it; set by `compose`, and absent on a merge key. */
  name: string | undefined
  /** The offset after the `:` or `-`. Items of flow lists and keys without a value have none. */
  afterIndicator: number | undefined
  node: YamlNode
}

export function isCollection(node: YamlNode): node is CollectionNode {
  return node.kind === 'map' || node.kind === 'list'
}

export function isMergeEntry(entry: Entry): boolean {
  return entry.key !== undefined && entry.name === undefined
}

/** The maps that a merge key names, strongest first. */
export function mergeSources({ node }: Entry): YamlNode[] {
  return node.kind === 'list' ? node.entries.map((item) => item.node) : [node]
}
