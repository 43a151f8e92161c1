// Mirrors how Helm's YAML library treats aliases and merge keys: https://github.com/go-yaml/yaml/blob/v2/decode.go
import { MAX_CHARACTERS, MAX_DEPTH, MAX_NODES, TOO_DEEP, TOO_LARGE, TOO_MANY } from '../limits.ts'
import { getKey, isEqual, isMap, mapStrings, setKey, ValuesError, type Value, type ValueMap } from '../value.ts'
import { isCollection, mergeSources, type AliasNode, type CollectionNode, type Entry, type YamlNode } from './nodes.ts'
import { keyName, scalarValue } from './scalars.ts'

/** What an alias adds to the tree. */
interface Anchored {
  node: YamlNode
  nodes: number
  characters: number
  height: number
}

/** Gives each node its value. Throws on what Helm refuses; what it reads in a surprising way is left in `problem`. */
export class Composer {
  problem: ValuesError | undefined
  nodes = 0
  #characters = 0
  #aliasedNodes = 0
  #mergedKeys = 0
  #deepest = 0
  readonly #anchors = new Map<string, Anchored>()
  /** For each map with keys that are not strings: how each was written, by the name that it becomes. */
  readonly #spellings = new Map<YamlNode, Map<string, string>>()

  compose(node: YamlNode, depth = 0): Value {
    const name = node.properties?.anchor
    if (name === undefined) return (node.value = this.#valueOf(node, depth))
    const anchored = { node, nodes: -this.nodes, characters: -this.#characters, height: 0 }
    const deepestBefore = this.#deepest
    this.#anchors.set(name, anchored)
    this.#deepest = depth
    node.value = this.#valueOf(node, depth)
    anchored.nodes += this.nodes
    anchored.characters += this.#characters
    anchored.height = this.#deepest - depth
    this.#deepest = Math.max(this.#deepest, deepestBefore)
    return node.value
  }

  #valueOf(node: YamlNode, depth: number): Value {
    if (node.kind === 'alias') return this.#expand(node, depth)
    if (!isCollection(node)) {
      this.#grow(node, 1, node.text.length, depth)
      return scalarValue(node)
    }
    this.#grow(node, 1, 0, depth + 1)
    if (node.kind === 'list') return node.entries.map((item) => this.compose(item.node, depth + 1))
    const map: ValueMap = {}
    for (const entry of node.entries) if (entry.key) this.#addEntry(node, map, entry, entry.key, depth + 1)
    return map
  }

  #expand(alias: AliasNode, depth: number): Value {
    const anchored = this.#anchors.get(alias.name)
    if (!anchored)
      throw new ValuesError('an alias has no anchor above it; quote a value that starts with *', alias.line)
    const { node, nodes, characters, height } = anchored
    if (node.value === undefined) throw new ValuesError('an anchor contains an alias of itself', alias.line)
    this.#grow(alias, nodes + 1, characters, depth + height)
    this.#aliasedNodes += nodes
    if (this.nodes > 1000 && this.#aliasedNodes > 0.99 * this.nodes) {
      throw new ValuesError('aliases make up more than 99% of the values, which Helm refuses', alias.line)
    }
    alias.target = node
    // A copy, since `--set` writes in place and Helm's passage through JSON leaves nothing shared.
    return mapStrings(node.value, (text) => text)
  }

  #grow({ line }: YamlNode, nodes: number, characters: number, depth: number): void {
    this.#deepest = Math.max(this.#deepest, depth)
    if (depth > MAX_DEPTH) throw new ValuesError(`with aliases expanded, ${TOO_DEEP}`, line)
    if ((this.nodes += nodes) > MAX_NODES) throw new ValuesError(`with aliases expanded, ${TOO_MANY}`, line)
    if ((this.#characters += characters) > MAX_CHARACTERS)
      throw new ValuesError(`with aliases expanded, ${TOO_LARGE}`, line)
  }

  #addEntry(owner: CollectionNode, map: ValueMap, entry: Entry, key: YamlNode, depth: number): void {
    const keyValue = this.compose(key, depth)
    const value = this.compose(entry.node, depth)
    if (keyValue === '<<' && isMergeKey(key)) {
      this.#merge(owner, map, entry)
      return
    }
    const written = resolved(key)
    if (written.kind === 'alias' || isCollection(written)) {
      throw new ValuesError('a key is a map or a list; put a template such as {{ x }} in quotes', key.line)
    }
    const isString = typeof keyValue === 'string'
    entry.name = isString ? keyValue : keyName(written)
    this.#checkSpelling(
      owner,
      map,
      entry.name,
      isString ? undefined : `${written.properties?.tag ?? ''} ${written.text}`,
      entry,
    )
    setKey(map, entry.name, value)
  }

  #merge(owner: CollectionNode, map: ValueMap, entry: Entry): void {
    const merged = new Set<string>()
    for (const source of mergeSources(entry)) {
      if (!isMap(source.value)) throw new ValuesError('a merge key (<<) takes a map or a list of maps', entry.line)
      const spellings = this.#spellings.get(resolved(source))
      for (const [name, value] of Object.entries(source.value)) {
        // Merges inside merges copy the same keys at every level.
        if (++this.#mergedKeys > MAX_NODES) throw new ValuesError(`with merge keys expanded, ${TOO_MANY}`, entry.line)
        this.#checkSpelling(owner, map, name, spellings?.get(name), entry)
        if (merged.has(name)) continue
        merged.add(name)
        const present = getKey(map, name)
        if (present !== undefined && !isEqual(present, value)) {
          const message =
            'a merge key (<<) follows a key that it also sets, and Helm lets it win; move it to the top of its map'
          this.problem ??= new ValuesError(message, entry.line)
        }
        setKey(map, name, value)
      }
    }
  }

  #checkSpelling(owner: YamlNode, map: ValueMap, name: string, spelling: string | undefined, { line }: Entry): void {
    if (spelling === undefined && this.#spellings.size === 0) return
    const known = this.#spellings.get(owner)
    if (Object.hasOwn(map, name) && known?.get(name) !== spelling) {
      const message = 'two different keys become the same key in Helm, as on and "true" do; put them in quotes'
      this.problem ??= new ValuesError(message, line)
    }
    if (spelling !== undefined) this.#spellings.set(owner, (known ?? new Map<string, string>()).set(name, spelling))
  }
}

function resolved(node: YamlNode): YamlNode {
  return node.kind === 'alias' ? (node.target ?? node) : node
}

/** For a key that reads as `<<`. */
function isMergeKey(key: YamlNode): boolean {
  const tag = key.properties?.tag
  return tag === undefined ? key.kind === 'plain' : tag === '!!merge' || tag === '!'
}
