import { canonicalJson, getKey, isEqual, isMap, type Value, type ValueMap } from '../value.ts'
import { isMergeEntry, mergeSources, type CollectionNode, type Entry } from './nodes.ts'
import { additionsOf, type Addition } from './writer.ts'

/** What becomes of a collection's entries. Those that are not kept are removed. */
export interface EntryChanges {
  kept: Map<Entry, { wanted: Value; before?: Addition[] }>
  appended: Addition[]
}

/** Nothing when the wanted value is not of the collection's kind. */
export function diffEntries(node: CollectionNode, wanted: Value): EntryChanges | undefined {
  if (node.kind === 'list') return Array.isArray(wanted) ? diffList(node.entries, wanted) : undefined
  return isMap(wanted) ? diffMap(node.entries, wanted) : undefined
}

function diffMap(entries: readonly Entry[], wanted: ValueMap): EntryChanges {
  const winners = new Map<string, Entry>()
  for (const entry of entries) if (entry.name !== undefined) winners.set(entry.name, entry)
  const merged = usableMerges(entries, wanted)
  const kept: EntryChanges['kept'] = new Map()
  for (const entry of entries) {
    const own = entry.node.value ?? null
    if (entry.name === undefined) {
      if (merged) kept.set(entry, { wanted: own })
      continue
    }
    const value = getKey(wanted, entry.name)
    if (value === undefined) continue
    if (winners.get(entry.name) !== entry) kept.set(entry, { wanted: own })
    else if (entry.afterIndicator !== undefined || value === null) kept.set(entry, { wanted: value })
    else winners.delete(entry.name)
  }
  const appended = Object.keys(wanted)
    .filter((name) => !winners.has(name) && !isEqual(merged?.get(name), wanted[name]))
    .sort()
    .map((name) => ({ name, value: wanted[name] ?? null }))
  return { kept, appended }
}

/** What a map's merge keys give it; nothing if they must go, because they set a key that is unwanted or above them. */
function usableMerges(entries: readonly Entry[], wanted: ValueMap): Map<string, Value> | undefined {
  if (!entries.some(isMergeEntry)) return undefined
  const merged = new Map<string, Value>()
  const above = new Set<string>()
  for (const entry of entries) {
    if (entry.name !== undefined) above.add(entry.name)
    else {
      for (const source of mergeSources(entry).reverse()) {
        for (const [name, value] of Object.entries(source.value as ValueMap)) merged.set(name, value)
      }
      for (const name of mergeSources(entry).flatMap((source) => Object.keys(source.value as ValueMap))) {
        const value = getKey(wanted, name)
        if (value === undefined || (above.has(name) && !isEqual(value, merged.get(name)))) return undefined
      }
    }
  }
  return merged
}

/** Items pair up in order. Where the lengths differ, an item that turns up further on shows what was added or removed. */
function diffList(items: readonly Entry[], wanted: Value[]): EntryChanges {
  const differ = items.length !== wanted.length
  const oldTexts = differ ? items.map((item) => canonicalJson(item.node.value ?? null)) : []
  const newTexts = differ ? wanted.map(canonicalJson) : []
  const lastOld = new Map(oldTexts.map((text, index) => [text, index]))
  const lastNew = new Map(newTexts.map((text, index) => [text, index]))
  const kept: EntryChanges['kept'] = new Map()
  let next = 0
  for (const [index, item] of items.entries()) {
    if (next === wanted.length) break
    const surplus = (): number => items.length - index - (wanted.length - next)
    const isHere = (): boolean => oldTexts[index] === newTexts[next]
    if (surplus() > 0 && !isHere() && (lastOld.get(newTexts[next] ?? '') ?? 0) > index) continue
    const from = next
    while (surplus() < 0 && !isHere() && (lastNew.get(oldTexts[index] ?? '') ?? 0) > next) next++
    kept.set(item, { before: additionsOf(wanted.slice(from, next)), wanted: wanted[next++] ?? null })
  }
  return { kept, appended: additionsOf(wanted.slice(next)) }
}
