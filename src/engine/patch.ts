import { getKey, isEqual, isMap, type Value, type ValueMap } from '../values/value.ts'

export type PatchOperation = { op: 'add' | 'replace'; path: string; value: Value } | { op: 'remove'; path: string }

/**
 * A JSON Patch that touches only what differs. Items that merely shift are left alone too: sending one back through
 * JavaScript would round its 64-bit integers, and the usual libraries do that, or take seconds on a long list.
 */
export function patchBetween(before: Value, after: Value, path = '', patch: PatchOperation[] = []): PatchOperation[] {
  if (before === after) return patch
  if (Array.isArray(before) && Array.isArray(after)) patchList(before, after, path, patch)
  else if (isMap(before) && isMap(after)) patchMap(before, after, path, patch)
  else patch.push({ op: 'replace', path, value: after })
  return patch
}

function patchMap(before: ValueMap, after: ValueMap, path: string, patch: PatchOperation[]): void {
  for (const key of Object.keys(before))
    if (!Object.hasOwn(after, key)) patch.push({ op: 'remove', path: pointer(path, key) })
  for (const key of Object.keys(after)) {
    const old = getKey(before, key)
    const value = after[key] ?? null
    if (old === undefined) patch.push({ op: 'add', path: pointer(path, key), value })
    else if (old !== value) patchBetween(old, value, pointer(path, key), patch)
  }
}

function pointer(parent: string, key: string): string {
  return `${parent}/${/[~/]/.test(key) ? key.replaceAll('~', '~0').replaceAll('/', '~1') : key}`
}

function patchList(before: readonly Value[], after: readonly Value[], path: string, patch: PatchOperation[]): void {
  let from = 0
  for (const [to, value] of after.entries()) {
    // We only ever take our own items out and put them at the end.
    while (from + 1 < before.length && !isEqual(before[from], value) && isEqual(before[from + 1], value)) {
      patch.push({ op: 'remove', path: `${path}/${to}` })
      from++
    }
    const old = before[from++]
    if (old === undefined) patch.push({ op: 'add', path: `${path}/${to}`, value })
    else patchBetween(old, value, `${path}/${to}`, patch)
  }
  for (; from < before.length; from++) patch.push({ op: 'remove', path: `${path}/${after.length}` })
}
