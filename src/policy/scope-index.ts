// Finds what applies to a release without trying every selector.
import { labelOf } from './label-selector.ts'
import type { Identity, LabelsOf } from './model.ts'
import { mayHold, SUBJECTS, surelyHolds, type ListName, type Scope, type Selector } from './selector.ts'

interface Entry {
  /** The owner's place among the indexed items. */
  rank: number
  selector: Selector
}

type List = Selector['lists'][number]

function file<K>(buckets: Map<K, Entry[]>, key: K, entry: Entry): void {
  const bucket = buckets.get(key)
  if (bucket) bucket.push(entry)
  else buckets.set(key, [entry])
}

/** Entries by the names, and the starts of names, that one list of their selectors asks for. */
class NameIndex {
  readonly #exact = new Map<string, Entry[]>()
  readonly #byPrefix = new Map<string, Entry[]>()
  readonly #prefixLengths = new Set<number>()

  add({ globs }: List, entry: Entry): void {
    for (const { prefix, exact } of globs) {
      file(exact ? this.#exact : this.#byPrefix, prefix, entry)
      if (!exact) this.#prefixLengths.add(prefix.length)
    }
  }

  visit(name: string, visit: (entries: readonly Entry[] | undefined) => void): void {
    visit(this.#exact.get(name))
    for (const length of this.#prefixLengths)
      if (length <= name.length) visit(this.#byPrefix.get(name.slice(0, length)))
  }
}

export class ScopeIndex<T extends { scope: Scope }> {
  readonly #items: readonly T[]
  readonly #byName = new Map<ListName, NameIndex>()
  readonly #byLabel = new Map<string, Map<string, Entry[]>>()
  readonly #unindexed: Entry[] = []

  constructor(items: readonly T[]) {
    this.#items = items
    const entries = items.flatMap(({ scope }, rank) => scope.match.map((selector) => ({ rank, selector })))
    const crowding = crowdingAmong(entries.flatMap(({ selector }) => selector.lists))
    for (const entry of entries) {
      const [list] = entry.selector.lists.toSorted((a, b) => crowding(a) - crowding(b))
      const [label] = entry.selector.labels
      if (list) {
        const index = this.#byName.get(list.name) ?? new NameIndex()
        this.#byName.set(list.name, index)
        index.add(list, entry)
      } else if (label) {
        const byValue = this.#byLabel.get(label[0]) ?? new Map<string, Entry[]>()
        this.#byLabel.set(label[0], byValue)
        file(byValue, label[1], entry)
      } else this.#unindexed.push(entry)
    }
  }

  /** The items that match one of the identities and exclude none, in their given order. */
  find(identities: readonly Identity[], labelsOf: LabelsOf): T[] {
    const ranks = new Set<number>()
    for (const identity of identities) {
      const visit = (entries: readonly Entry[] | undefined): void => {
        if (!entries) return
        for (const { rank, selector } of entries) {
          if (!ranks.has(rank) && mayHold(selector, identity, labelsOf)) ranks.add(rank)
        }
      }
      visit(this.#unindexed)
      for (const [name, index] of this.#byName)
        for (const subject of SUBJECTS[name](identity)) index.visit(subject, visit)
      for (const [key, byValue] of this.#byLabel) {
        for (const namespace of SUBJECTS.namespaces(identity)) {
          const value = labelOf(labelsOf(namespace), key)
          if (value !== undefined) visit(byValue.get(value))
        }
      }
    }
    return [...ranks]
      .sort((a, b) => a - b)
      .map((rank) => this.#items[rank] as T)
      .filter(({ scope }) => !anySurelyHolds(scope.exclude, identities, labelsOf))
  }
}

export function anySurelyHolds(
  selectors: readonly Selector[],
  identities: readonly Identity[],
  labelsOf: LabelsOf,
): boolean {
  return selectors.some((selector) => identities.some((identity) => surelyHolds(selector, identity, labelsOf)))
}

/** How many selectors ask for the same names as a list does. A selector is filed under its rarest list. */
function crowdingAmong(lists: readonly List[]): (list: List) => number {
  const keysOf = ({ name, globs }: List): string[] => globs.map(({ prefix }) => `${name}/${prefix}`)
  const counts = new Map<string, number>()
  for (const key of lists.flatMap(keysOf)) counts.set(key, (counts.get(key) ?? 0) + 1)
  return (list) => Math.max(...keysOf(list).map((key) => counts.get(key) ?? 0))
}
