// Names list items in the record by what they are, so that a team can reorder its list.
import { groupBy } from '../../base/group-by.ts'
import { textAt } from '../../values/fields.ts'
import { childOf, type Path, type Step } from '../../values/tree.ts'
import { canonicalJson, isEqual, type Value } from '../../values/value.ts'
import { hashOf, isWhatWeWrote, type ItemStep, type RecordedEdit, type RecordedPath } from '../record.ts'

function indexBy<Key>(list: readonly Value[], keyOf: (item: Value) => Key): Map<Key, number[]> {
  return groupBy([...list.keys()], (i) => keyOf(list[i] ?? null))
}

/** Finds the items of one list by name or by content. Equal items are told apart by their order. */
class Items {
  readonly #list: readonly Value[]
  #names: Map<string | undefined, number[]> | undefined
  #hashes: Map<number, string> | undefined
  #indices: Map<string, number> | undefined

  constructor(list: readonly Value[]) {
    this.#list = list
  }

  named(name: string): number | undefined {
    this.#names ??= indexBy(this.#list, (item) => textAt(item, 'name'))
    const found = this.#names.get(name)
    return found?.length === 1 ? found[0] : undefined
  }

  hashAt(index: number): string {
    this.#hashes ??= new Map(
      [...indexBy(this.#list, (item) => hashOf(canonicalJson(item)))].flatMap(([hash, indices]) =>
        indices.map((i, nth) => [i, nth === 0 ? hash : `${hash}.${nth}`] as const),
      ),
    )
    return this.#hashes.get(index) ?? ''
  }

  hashed(hash: string | undefined): number | undefined {
    this.#indices ??= new Map(this.#list.map((_, i) => [this.hashAt(i), i]))
    return hash === undefined ? undefined : this.#indices.get(hash)
  }
}

function itemsCache(): (list: readonly Value[]) => Items {
  const cache = new Map<readonly Value[], Items>()
  return (list) => {
    const items = cache.get(list) ?? new Items(list)
    cache.set(list, items)
    return items
  }
}

/** Turns paths in our output into recorded ones. `team` is the same tree without our edits. */
export function pathRecorder(output: Value, team: Value | undefined): (path: Path) => RecordedPath {
  const itemsOf = itemsCache()
  const itemStep = (list: Value[], theirs: Value | undefined, index: number): ItemStep => {
    const name = textAt(list[index], 'name')
    if (name !== undefined && itemsOf(list).named(name) === index) return { name }
    const hash = itemsOf(list).hashAt(index)
    const edited = Array.isArray(theirs) && index < theirs.length && !isEqual(theirs[index], list[index])
    return edited ? { hash, before: itemsOf(theirs).hashAt(index) } : { hash }
  }
  return (path) => {
    if (path.every((step) => typeof step === 'string')) return path
    let [ours, theirs]: (Value | undefined)[] = [output, team]
    return path.map((step) => {
      const recorded = typeof step === 'number' && Array.isArray(ours) ? itemStep(ours, theirs, step) : String(step)
      ;[ours, theirs] = [childOf(ours, step), childOf(theirs, step)]
      return recorded
    })
  }
}

/** Turns recorded paths into paths in `root`. Map keys need not exist there; list items must. */
export function pathResolver(
  root: Value | undefined,
  edits: readonly RecordedEdit[],
  holds = isWhatWeWrote,
): (at: RecordedPath) => Path | undefined {
  const itemsOf = itemsCache()
  const found = new Map<readonly Value[], Map<string, number>>()
  const foundIn = (list: readonly Value[]): Map<string, number> => {
    const known = found.get(list) ?? new Map<string, number>()
    found.set(list, known)
    return known
  }
  const find = (list: readonly Value[], step: ItemStep): number | undefined => {
    const key = JSON.stringify(step)
    const items = itemsOf(list)
    // The team's own item comes first: another of theirs may look just like our version of it.
    const index =
      foundIn(list).get(key) ??
      ('name' in step ? items.named(step.name) : (items.hashed(step.before) ?? items.hashed(step.hash)))
    if (index !== undefined) foundIn(list).set(key, index)
    return index
  }
  /** Follows as much of the path as it can. */
  const walk = (start: Value | undefined, at: RecordedPath): { steps: Step[]; node: Value | undefined } => {
    const steps: Step[] = []
    let node = start
    for (const step of at) {
      const next = typeof step === 'string' ? step : Array.isArray(node) ? find(node, step) : undefined
      if (next === undefined) break
      steps.push(next)
      node = childOf(node, next)
    }
    return { steps, node }
  }

  // An item that the team edited or renamed is the unclaimed one that still holds what we wrote.
  let guesses = MAX_GUESSES
  for (const edit of edits.filter(({ at }) => walk(root, at).steps.length < at.length)) {
    const { steps, node: list } = walk(root, edit.at)
    const [step, ...rest] = edit.at.slice(steps.length)
    if (step === undefined || !Array.isArray(list) || (guesses -= list.length) < 0) continue
    const claimed = new Set(foundIn(list).values())
    const index = list.findIndex((item, i) => {
      const inner = claimed.has(i) ? undefined : walk(item, rest)
      return inner?.steps.length === rest.length && inner.node !== undefined && holds(edit, inner.node)
    })
    if (index >= 0) foundIn(list).set(JSON.stringify(step), index)
  }
  return (at) => {
    const { steps } = walk(root, at)
    return steps.length === at.length ? steps : undefined
  }
}

/** Bounds the search that a forged record can cause. */
const MAX_GUESSES = 20_000
