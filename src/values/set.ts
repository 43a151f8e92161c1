// Mirrors Helm's parser of --set: https://github.com/helm/helm/blob/main/pkg/strvals/parser.go
import { MAX_DEPTH, MAX_SET_DOTS, MAX_SET_INDEX, MAX_SET_LIST_ITEMS, TOO_DEEP } from './limits.ts'
import { childOf, type Path, type Step } from './tree.ts'
import { getKey, isMap, setKey, ValuesError, type Scalar, type Value, type ValueMap } from './value.ts'

/** `--set`, `--set-string` and `--set-literal`. */
export type SetMode = 'typed' | 'string' | 'literal'

/** How many list items a run of `applySet` calls has allocated. */
export interface SetBudget {
  spent: number
}

const budgets = new WeakMap<ValueMap, SetBudget>()

/**
 * Applies one argument of Helm's `--set` family, in place, and returns the paths assigned. As in Go, a write inside a
 * list changes that list, and growing it makes a new one: the precedence of a `targetPath` depends on it.
 * Calls on the same `values` share one budget; pass one where the root is replaced between calls.
 */
export function applySet(values: ValueMap, expression: string, mode: SetMode, budget = budgetOf(values)): Path[] {
  const reader = new SetReader(expression, mode, budget)
  const assigned: Path[] = []
  while (!reader.atEnd) {
    const path: Step[] = []
    reader.intoMap(values, path, 0)
    const reached = existingPart(values, path)
    if (reached.length > 0) assigned.push(reached)
  }
  return assigned
}

function budgetOf(values: ValueMap): SetBudget {
  const budget = budgets.get(values) ?? { spent: 0 }
  budgets.set(values, budget)
  return budget
}

/** Helm drops empty keys and some unfinished assignments, but keeps what it made on the way to them. */
function existingPart(values: ValueMap, path: Path): Path {
  let node: Value | undefined = values
  const missing = path.findIndex((step) => (node = childOf(node, step)) === undefined)
  return missing < 0 ? path : path.slice(0, missing)
}

class SetReader {
  readonly #text: string
  readonly #mode: SetMode
  readonly #budget: SetBudget
  #at = 0
  /** The character that ended the last `#until`; empty at the end of the text. */
  #stop = ''
  /** The text ended inside an assignment. Helm takes that for success, but stores no new list item on the way out. */
  #cutShort = false

  constructor(text: string, mode: SetMode, budget: SetBudget) {
    this.#text = text
    this.#mode = mode
    this.#budget = budget
  }

  get atEnd(): boolean {
    return this.#at >= this.#text.length
  }

  intoMap(map: ValueMap, path: Step[], dots: number): void {
    const key = this.#until(this.#mode === 'literal' ? '=[.' : '=[.,')
    if (this.#stop === '' && key === '') {
      this.#cutShort = true
      return
    }
    descend(path, key)
    const value = this.#valueOfKey(getKey(map, key), path, dots)
    if (key !== '' && value !== undefined) setKey(map, key, value)
  }

  #valueOfKey(present: Value | undefined, path: Step[], dots: number): Value | undefined {
    switch (this.#stop) {
      case '=':
        this.#cutShort = this.atEnd && this.#mode !== 'literal'
        return this.#value()
      case '[':
        return this.#intoList(asList(present), path, dots)
      case '.': {
        if (dots >= MAX_SET_DOTS) throw new ValuesError(`a path has more than Helm's limit of ${MAX_SET_DOTS} dots`)
        const inner = present === undefined ? {} : present
        if (!isMap(inner)) throw new ValuesError('a path goes through a value that is not a map')
        this.intoMap(inner, path, dots + 1)
        if (hasKeys(inner)) return inner
        if (this.#cutShort) return undefined
        throw new ValuesError('a path has an empty key')
      }
      default:
        throw new ValuesError('a key has no value; write \\, for a comma inside a value')
    }
  }

  #intoList(list: Value[], path: Step[], dots: number): Value[] {
    const index = this.#index()
    descend(path, index)
    if (this.#until('=[.') !== '') throw new ValuesError('a list index must be followed by =, . or [')
    const present = list[index]
    let item: Value
    switch (this.#stop) {
      case '=':
        item = this.#value()
        break
      case '[':
        item = this.#intoList(asList(present ?? undefined), path, dots)
        break
      case '.':
        item = isMap(present) ? present : {}
        if (index < list.length) list[index] = item
        this.intoMap(item, path, dots)
        break
      default:
        this.#cutShort = true
        return list
    }
    if (this.#cutShort) return list
    const target = index < list.length ? list : this.#grown(list, index + 1)
    target[index] = item
    return target
  }

  #grown(list: Value[], length: number): Value[] {
    this.#budget.spent += length
    if (this.#budget.spent > MAX_SET_LIST_ITEMS) {
      throw new ValuesError(`list indices allocate more than the limit of ${MAX_SET_LIST_ITEMS} items`)
    }
    return list.concat(new Array<Value>(length - list.length).fill(null))
  }

  #index(): number {
    const digits = this.#until(']')
    const index = this.#stop !== '' && /^[-+]?\d+$/.test(digits) ? Number(digits) : -1
    if (index >= 0 && index <= MAX_SET_INDEX) return Math.abs(index)
    throw new ValuesError(`a list index must be a number from 0 to ${MAX_SET_INDEX} in square brackets`)
  }

  #value(): Value {
    if (this.#mode === 'literal') return this.#until('')
    if (this.#text[this.#at] !== '{') return this.#typed(this.#until(','))
    this.#at++
    const items: Value[] = []
    do {
      items.push(this.#typed(this.#until(',}')))
      if (this.#stop === '') throw new ValuesError('a list that starts with { must end with }')
    } while (this.#stop === ',')
    if (this.#text[this.#at] === ',') this.#at++
    return items
  }

  #typed(text: string): Scalar {
    if (this.#mode !== 'typed') return text
    // The u flag folds case as Go does.
    if (/^true$/iu.test(text)) return true
    if (/^false$/iu.test(text)) return false
    if (/^null$/iu.test(text)) return null
    const [, sign, digits] = /^(?!0.)([-+]?)0*(\d{1,19})$/.exec(text) ?? []
    if (digits === undefined) return text
    const integer = sign === '-' ? -BigInt(digits) : BigInt(digits)
    return BigInt.asIntN(64, integer) === integer ? Number(integer) : text
  }

  #until(stops: string): string {
    let read = ''
    let from = this.#at
    for (; !this.atEnd; this.#at++) {
      const character = this.#text.charAt(this.#at)
      if (stops.includes(character)) break
      if (character !== '\\' || this.#mode === 'literal') continue
      read += this.#text.slice(from, this.#at)
      from = ++this.#at
    }
    this.#stop = this.#text.charAt(this.#at)
    return read + this.#text.slice(from, this.#at++)
  }
}

function descend(path: Step[], step: Step): void {
  if (path.push(step) > MAX_DEPTH) throw new ValuesError(TOO_DEEP)
}

function asList(present: Value | undefined): Value[] {
  if (present === undefined) return []
  if (Array.isArray(present)) return present
  throw new ValuesError('a list index is applied to a value that is not a list')
}

/** Listing a wide map's keys for each assignment would be quadratic, and `--set` never empties a map. */
const filled = new WeakSet<ValueMap>()

function hasKeys(map: ValueMap): boolean {
  if (!filled.has(map) && Object.keys(map).length > 0) filled.add(map)
  return filled.has(map)
}
