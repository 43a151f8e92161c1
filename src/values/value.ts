export type Scalar = null | boolean | number | string
export type Value = Scalar | Value[] | ValueMap

/**
 * Values are shared between reviews and caches, so they are never changed in place. Their keys are users' text:
 * go through `getKey` and `setKey`, to which `__proto__` and `constructor` are plain data, as they are to Helm.
 */
export interface ValueMap {
  [key: string]: Value
}

/** Input that Helm would refuse, or that is past a limit. The message never quotes the input: it may be a Secret. */
export class ValuesError extends Error {
  readonly line: number | undefined

  constructor(message: string, line?: number) {
    super(message)
    this.line = line
  }
}

export function isMap(value: unknown): value is ValueMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function getKey(map: ValueMap, key: string): Value | undefined {
  // All that a map inherits is functions and `__proto__`, so the hot path needs no second lookup.
  const value: unknown = map[key]
  return typeof value === 'function' || (key === '__proto__' && !Object.hasOwn(map, key)) ? undefined : (value as Value)
}

/** For a map that is still being built. */
export function setKey(map: ValueMap, key: string, value: Value): void {
  if (key !== '__proto__') map[key] = value
  else Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true })
}

/** Without recursion: the API server stores trees far deeper than our limits, and their finalizers must come off. */
export function isEqual(left: Value | undefined, right: Value | undefined): boolean {
  if (left === right || typeof left !== 'object' || typeof right !== 'object') return left === right
  const pending: (Value | undefined)[] = [left, right]
  while (pending.length > 0) {
    const [b, a] = [pending.pop(), pending.pop()]
    if (a === b) continue
    if (Array.isArray(a) && Array.isArray(b) && a.length === b.length) {
      for (const [i, item] of a.entries()) if (item !== b[i]) pending.push(item, b[i])
      continue
    }
    if (!isMap(a) || !isMap(b)) return false
    const keys = Object.keys(a)
    if (keys.length !== Object.keys(b).length) return false
    for (const key of keys) {
      const other = getKey(b, key)
      if (a[key] !== other) pending.push(a[key], other)
    }
  }
  return true
}

/** JSON with sorted keys: equal values give equal text. */
export function canonicalJson(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`
  if (!isMap(value)) return JSON.stringify(value)
  const entries = Object.keys(value)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key] ?? null)}`)
  return `{${entries.join(',')}}`
}

/** The API server sorts keys. Sorting ours makes the bytes that we write the same from a file as from a cluster. */
export function withSortedKeys<T extends Value | undefined>(value: T): T {
  return typeof value === 'object' ? (JSON.parse(canonicalJson(value)) as T) : value
}

/** A copy with every string changed, map keys aside. */
export function mapStrings(value: Value, change: (text: string) => string): Value {
  if (typeof value === 'string') return change(value)
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change))
  if (!isMap(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)]))
}

/** The parser's own error would quote the text, which may be a Secret. */
export function parseJson(json: string): Value | undefined {
  try {
    return JSON.parse(json) as Value
  } catch {
    return undefined
  }
}
