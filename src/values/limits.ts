import { ValuesError, type Value } from './value.ts'

/** Characters in one values text. A ConfigMap holds at most 1 MiB, and etcd 1.5 MiB by default. */
export const MAX_TEXT_LENGTH = 2 * 1024 * 1024
/** Maps and lists inside one another, the outermost included. */
export const MAX_DEPTH = 64
/** Keys and values in one tree, with aliases expanded. */
export const MAX_NODES = 100_000
/** Characters in all the keys and strings of one tree, with aliases expanded. */
export const MAX_CHARACTERS = 4 * 1024 * 1024
/** Helm's own limit on a list index in `--set`. */
export const MAX_SET_INDEX = 65_536
/** Helm's own limit on the dots in a `--set` path. */
export const MAX_SET_DOTS = 30
/** List items that `--set` may allocate for one tree. Growing a list copies it, and `a[65536]=` is nine bytes. */
export const MAX_SET_LIST_ITEMS = 1_000_000
/** go-yaml's own limit on the characters from the start of a key to its colon. */
export const MAX_KEY_SPAN = 1024
/** Memory for the values of texts that were read before. */
export const READ_CACHE_BYTES = 32 * 1024 * 1024

export const TOO_LONG = `the text is longer than the limit of ${MAX_TEXT_LENGTH} characters`
export const TOO_DEEP = `the values nest deeper than the limit of ${MAX_DEPTH} levels`
export const TOO_MANY = `there are more keys and values than the limit of ${MAX_NODES}`
export const TOO_MANY_IN_ALL = `the texts before it already pass the limit of ${MAX_NODES} keys and values, or of ${MAX_CHARACTERS} characters, in all`
export const TOO_LARGE = `the keys and strings are longer in all than the limit of ${MAX_CHARACTERS} characters`

/** Safe on a tree of any depth, so it runs before anything that recurses. */
export function limitProblem(value: Value): ValuesError | undefined {
  let nodes = 1
  let characters = typeof value === 'string' ? value.length : 0
  let level = typeof value === 'object' && value !== null ? [value] : []
  for (let depth = 1; level.length > 0; depth++) {
    if (depth > MAX_DEPTH) return new ValuesError(TOO_DEEP)
    const next: typeof level = []
    const count = (child: Value | undefined): void => {
      if (typeof child === 'string') characters += child.length
      else if (typeof child === 'object' && child !== null) next.push(child)
    }
    for (const node of level) {
      if (Array.isArray(node)) {
        nodes += node.length
        if (nodes > MAX_NODES) return new ValuesError(TOO_MANY)
        node.forEach(count)
        continue
      }
      for (const key in node) {
        nodes += 2
        if (nodes > MAX_NODES) return new ValuesError(TOO_MANY)
        characters += key.length
        count(node[key])
      }
    }
    level = next
  }
  return characters > MAX_CHARACTERS ? new ValuesError(TOO_LARGE) : undefined
}
