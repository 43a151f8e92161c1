import { formatPath } from './pattern.ts'
import type { Path } from './tree.ts'
import { getKey, isEqual, isMap, type Value, type ValueMap } from './value.ts'

const MAX_PATHS = 500
const LONGEST_KEY = 253

/** Which leaves differ, and never how. A list is one leaf, since Helm replaces it whole. */
export function changesBetween(before: ValueMap, after: ValueMap, isIgnored?: (path: Path) => boolean): ValueChanges {
  const changes: ValueChanges = { paths: [], omitted: 0 }
  const visit = (old: Value | undefined, now: Value | undefined, path: string[]): void => {
    if (isIgnored?.(path)) return
    const [from = {}, to = {}] = [old, now]
    if (isMap(from) && isMap(to)) {
      for (const key of [...new Set([...Object.keys(from), ...Object.keys(to)])].sort()) {
        const step = key.length > LONGEST_KEY ? `${key.slice(0, LONGEST_KEY)}…` : key
        visit(getKey(from, key), getKey(to, key), [...path, step])
      }
    } else if (!isEqual(old, now)) {
      const change = old === undefined ? 'added' : now === undefined ? 'removed' : 'changed'
      if (changes.paths.length < MAX_PATHS) changes.paths.push({ path: formatPath(path), change })
      else changes.omitted++
    }
  }
  visit(before, after, [])
  return changes
}

export interface PathChange {
  path: string
  change: 'added' | 'changed' | 'removed'
}

export interface ValueChanges {
  paths: PathChange[]
  /** How many more there are than a revision lists. */
  omitted: number
}
