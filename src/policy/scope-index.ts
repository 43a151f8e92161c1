// Finds what applies to a release without trying every selector.
import type { Identity } from '../adapters/model.ts'
import { append } from '../base/group-by.ts'
import type { Glob } from './glob.ts'
import { labelOf } from './label-selector.ts'
import type { LabelsOf } from './model.ts'
import { mayHold, SUBJECTS, surelyHolds, type ListName, type Scope, type Selector } from './selector.ts'

interface IndexedSelector {
  /** The owner's place among the indexed items. */
  rank: number
  selector: Selector
}

/** A text that a selector asks a name or label to be, to start with or to end with. */
interface Key {
  part: 'whole' | 'start' | 'end'
  text: string
}

/** One of a selector's demands: a release can meet it only through one of the keys. */
interface IndexTerm {
  /** A list's name, or `label/` and a label's. */
  subject: string
  keys: readonly Key[]
}

type Visit = (entries: readonly IndexedSelector[] | undefined) => void

const LABEL = 'label/'
/** Labels may have to be fetched, which is worth it only to skip many selectors. */
const LABEL_COST = 8

function demandsOf({ lists, labels }: Selector): IndexTerm[] {
  const keyOf = ({ exact, prefix, suffix }: Glob): Key =>
    suffix.length > prefix.length ? { part: 'end', text: suffix } : { part: exact ? 'whole' : 'start', text: prefix }
  return [
    ...lists.map(({ name, globs }) => ({ subject: name, keys: globs.map(keyOf) })),
    ...labels.map(({ key, values }) => ({
      subject: LABEL + key,
      keys: values.map((text): Key => ({ part: 'whole', text })),
    })),
  ]
}

/** How many selectors share a demand's keys. Each selector is filed under its rarest demand. */
function costAmong(demands: readonly IndexTerm[]): (demand: IndexTerm) => number {
  const idsOf = ({ subject, keys }: IndexTerm): string[] => keys.map(({ part, text }) => `${subject} ${part} ${text}`)
  const counts = new Map<string, number>()
  for (const id of demands.flatMap(idsOf)) counts.set(id, (counts.get(id) ?? 0) + 1)
  return (demand) =>
    Math.max(...idsOf(demand).map((id) => counts.get(id) ?? 0)) + (demand.subject.startsWith(LABEL) ? LABEL_COST : 0)
}

/** The entries that are filed under one subject. */
class KeyIndex {
  readonly #entries = {
    whole: new Map<string, IndexedSelector[]>(),
    start: new Map<string, IndexedSelector[]>(),
    end: new Map<string, IndexedSelector[]>(),
  }
  readonly #lengths = { start: new Set<number>(), end: new Set<number>() }
  readonly #textsOf: (identity: Identity, labelsOf: LabelsOf) => readonly string[]

  constructor(subject: string) {
    const label = subject.slice(LABEL.length)
    this.#textsOf = subject.startsWith(LABEL)
      ? (identity, labelsOf) =>
          SUBJECTS.namespaces(identity).flatMap((namespace) => labelOf(labelsOf(namespace), label) ?? [])
      : SUBJECTS[subject as ListName]
  }

  add({ part, text }: Key, entry: IndexedSelector): void {
    append(this.#entries[part], text, entry)
    if (part !== 'whole') this.#lengths[part].add(text.length)
  }

  visit(identity: Identity, labelsOf: LabelsOf, visit: Visit): void {
    const { whole, start, end } = this.#entries
    for (const text of this.#textsOf(identity, labelsOf)) {
      visit(whole.get(text))
      for (const length of this.#lengths.start) if (length <= text.length) visit(start.get(text.slice(0, length)))
      for (const length of this.#lengths.end) if (length <= text.length) visit(end.get(text.slice(-length)))
    }
  }
}

export class ScopeIndex<T extends { scope: Scope }> {
  readonly #items: readonly T[]
  readonly #bySubject = new Map<string, KeyIndex>()
  readonly #unindexed: IndexedSelector[] = []

  constructor(items: readonly T[]) {
    this.#items = items
    const entries = items.flatMap(({ scope }, rank) => scope.match.map((selector) => ({ rank, selector })))
    const costOf = costAmong(entries.flatMap(({ selector }) => demandsOf(selector)))
    for (const entry of entries) {
      const [rarest] = demandsOf(entry.selector).sort((a, b) => costOf(a) - costOf(b))
      if (!rarest) {
        this.#unindexed.push(entry)
        continue
      }
      const index = this.#bySubject.get(rarest.subject) ?? new KeyIndex(rarest.subject)
      this.#bySubject.set(rarest.subject, index)
      for (const key of rarest.keys) index.add(key, entry)
    }
  }

  /** The items that match one of the identities and exclude none, in their given order. */
  find(identities: readonly Identity[], labelsOf: LabelsOf): T[] {
    const ranks = new Set<number>()
    for (const identity of identities) {
      const visit: Visit = (entries) => {
        if (!entries) return
        for (const { rank, selector } of entries) {
          if (!ranks.has(rank) && mayHold(selector, identity, labelsOf)) ranks.add(rank)
        }
      }
      visit(this.#unindexed)
      for (const index of this.#bySubject.values()) index.visit(identity, labelsOf, visit)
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
