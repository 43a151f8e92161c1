import { isMap, ValuesError, type Value } from './value.ts'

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

/** What a tree may hold. */
export interface Limits {
  nodes: number
  characters: number
}

const STATED: Limits = { nodes: MAX_NODES, characters: MAX_CHARACTERS }

/** Safe on a tree of any depth, so it runs before anything else that recurses. */
export function limitProblem(value: Value, { nodes, characters } = STATED): ValuesError | undefined {
  const left = { nodes, characters }
  const problem = spend(value, left, MAX_DEPTH) ?? (left.characters < 0 ? TOO_LARGE : undefined)
  return problem === undefined ? undefined : new ValuesError(problem)
}

function spend(node: Value | undefined, left: Limits, levels: number): string | undefined {
  if (--left.nodes < 0) return TOO_MANY
  if (typeof node === 'string') left.characters -= node.length
  if (typeof node !== 'object' || node === null) return undefined
  if (levels === 0) return TOO_DEEP
  if (isMap(node)) {
    for (const key in node) {
      left.nodes--
      left.characters -= key.length
    }
  }
  for (const child of isMap(node) ? Object.values(node) : node) {
    const problem = spend(child, left, levels - 1)
    if (problem !== undefined) return problem
  }
  return undefined
}
