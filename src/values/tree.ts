// Paths in values. `merge` mirrors Helm's MergeMaps: https://github.com/helm/helm/blob/main/pkg/chart/v2/loader/load.go
import { getKey, isMap, setKey, type Value, type ValueMap } from './value.ts'

/** A map's key or a list's index. */
export type Step = string | number
export type Path = readonly Step[]

export interface Leaf {
  path: Path
  value: Value
}

export function childOf(node: Value | undefined, step: Step): Value | undefined {
  if (typeof step === 'number') return Array.isArray(node) ? node[step] : undefined
  return isMap(node) ? getKey(node, step) : undefined
}

export function getAt(root: Value | undefined, path: Path): Value | undefined {
  let node = root
  for (const step of path) {
    node = childOf(node, step)
    if (node === undefined) break
  }
  return node
}

/** A copy with `value` at `path`. Whatever is in the way becomes a map or list; `undefined` removes the entry. */
export function withValue(root: ValueMap, path: Path, value: Value | undefined): ValueMap {
  if (value === undefined && getAt(root, path) === undefined) return root
  return replaced(root, path, 0, value) as ValueMap
}

function replaced(node: Value | undefined, path: Path, depth: number, value: Value | undefined): Value | undefined {
  const step = path[depth]
  if (step === undefined) return value
  const child = replaced(childOf(node, step), path, depth + 1, value)
  if (typeof step === 'number') {
    const list = Array.isArray(node) ? [...node] : []
    while (list.length < step) list.push(null)
    return child === undefined ? list.toSpliced(step, 1) : list.toSpliced(step, 1, child)
  }
  const map = isMap(node) ? { ...node } : {}
  if (child === undefined) Reflect.deleteProperty(map, step)
  else setKey(map, step, child)
  return map
}

/** What a value sets. A list is one leaf, since Helm replaces it whole; an empty map sets nothing. */
export function leavesOf(value: Value, path: Path = [], found: Leaf[] = []): Leaf[] {
  if (isMap(value)) for (const key of Object.keys(value)) leavesOf(value[key] ?? null, [...path, key], found)
  else found.push({ path, value })
  return found
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.length <= path.length && prefix.every((step, i) => step === path[i])
}

/** True when one path is the other or lies under it. */
export function overlaps(a: Path, b: Path): boolean {
  return startsWith(a, b) || startsWith(b, a)
}

/**
 * Helm's merge of values files: maps merge, and anything else, null too, replaces. Unmerged parts stay shared. A run of
 * merges can share `copies`, the maps that it has made: those are then extended in place, not copied each time.
 */
export function merge(lower: ValueMap, higher: ValueMap, copies = new Set<ValueMap>()): ValueMap {
  const merged = copies.has(lower) ? lower : { ...lower }
  copies.add(merged)
  for (const key of Object.keys(higher)) {
    const below = getKey(merged, key)
    const above = higher[key] ?? null
    setKey(merged, key, isMap(below) && isMap(above) ? merge(below, above, copies) : above)
  }
  return merged
}

/** Merges maps, lowest first. A single one comes back as it is. */
export function mergeAll([lowest = {}, ...higher]: readonly ValueMap[]): ValueMap {
  const copies = new Set<ValueMap>()
  return higher.reduce((lower, next) => merge(lower, next, copies), lowest)
}

/** A JSON merge patch (RFC 7386): as `merge`, but null removes a key. */
export function mergePatch(target: ValueMap, patch: ValueMap): ValueMap {
  const patched = { ...target }
  for (const [key, value] of Object.entries(patch)) {
    const below = getKey(patched, key)
    if (value === null) Reflect.deleteProperty(patched, key)
    else setKey(patched, key, isMap(value) ? mergePatch(isMap(below) ? below : {}, value) : value)
  }
  return patched
}

/** The path of a JSON Pointer, which does not itself tell a list's index from a key. */
export function pathOfPointer(root: Value, pointer: string): Step[] {
  let node: Value | undefined = root
  return pointer
    .split('/')
    .slice(1)
    .map((token) => {
      const step = Array.isArray(node) ? Number(token) : token.replaceAll('~1', '/').replaceAll('~0', '~')
      node = childOf(node, step)
      return step
    })
}
