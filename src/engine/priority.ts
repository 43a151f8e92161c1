// Settles which policy's demand wins each path.
import type { Policy } from '../policy/model.ts'
import { sealRank } from '../policy/seal.ts'
import { PathIndex } from '../values/path-index.ts'
import { childOf, type Path } from '../values/tree.ts'
import { isEqual, type Value } from '../values/value.ts'
import type { Binding } from './governance.ts'

export interface Demand {
  rule: 'enforce' | 'defaults' | 'ensure'
  binding: Binding
  path: Path
  /** For `ensure`, one item of the list at `path`. */
  value: Value
  /** For `ensure`, the field that names an item. */
  key?: string
  /** For a rule with wildcards: how many steps of `path` lead to the team's map. */
  anchor?: number
}

export interface Tie {
  path: Path
  winner: string
  loser: string
}

export interface Settled {
  /** What is written: no two disagree. */
  winners: Demand[]
  /** Demands that repeat a winner's. Their policies are held to them too. */
  seconded: Demand[]
  ties: Tie[]
  /** Demands that gave way to a seal. */
  outsealed: Demand[]
}

export function isSameItem({ key, value }: Demand, item: Value): boolean {
  return key === undefined ? isEqual(value, item) : isEqual(childOf(value, key), childOf(item, key))
}

const listDepth = (path: Path): number => path.filter((step) => typeof step === 'number').length

/** The paths that winning demands hold. A list with ensured items is shared; any other path has one holder. */
class Claims {
  readonly #values = new PathIndex<Demand>()
  /** By how many lists the list is inside. */
  readonly #lists: (PathIndex<Demand[]> | undefined)[] = []

  rivalOf(demand: Demand): Demand | undefined {
    const { rule, path, value } = demand
    const holder = this.#values.overlapping(path)
    const isInsideItem = rule === 'ensure' && typeof holder?.path[path.length] === 'number'
    if (holder && !isInsideItem) return holder

    const depth = listDepth(path)
    const lists = this.#lists.slice(depth, rule === 'ensure' ? depth + 1 : undefined)
    const ensured = lists.map((index) => index?.overlapping(path)).find((items) => items !== undefined) ?? []
    if (ensured[0]?.path.length !== path.length) return ensured[0]
    if (rule === 'ensure') return ensured.find((other) => isSameItem(other, value))
    return rule === 'defaults' && Array.isArray(value) ? undefined : ensured[0]
  }

  add(demand: Demand): void {
    if (demand.rule !== 'ensure') {
      this.#values.set(demand.path, demand)
      return
    }
    const index = (this.#lists[listDepth(demand.path)] ??= new PathIndex())
    index.set(demand.path, [...(index.covering(demand.path) ?? []), demand])
  }
}

const isTie = (a: Policy, b: Policy): boolean => a !== b && a.seal === b.seal && a.priority === b.priority

/**
 * `demands` come strongest policy first. Whatever outranks the team also outranks every default.
 * `isBarred` tells those that may not be written although no other demand is in their way.
 */
export function settle(demands: readonly Demand[], isBarred: (demand: Demand) => boolean): Settled {
  const settled: Settled = { winners: [], seconded: [], ties: [], outsealed: [] }
  const claims = new Claims()
  const isDefault = (demand: Demand): boolean => demand.rule === 'defaults'
  for (const demand of [...demands.filter((one) => !isDefault(one)), ...demands.filter(isDefault)]) {
    const rival = claims.rivalOf(demand)
    if (!rival && isBarred(demand)) {
      settled.outsealed.push(demand)
      continue
    }
    if (!rival) {
      claims.add(demand)
      settled.winners.push(demand)
      continue
    }
    const [winner, loser] = [rival.binding.policy, demand.binding.policy]
    const samePlace = rival.rule === demand.rule && rival.path.length === demand.path.length
    if (samePlace && isEqual(rival.value, demand.value)) settled.seconded.push(demand)
    else if (sealRank(winner) > sealRank(loser)) settled.outsealed.push(demand)
    else if (isTie(winner, loser) && isDefault(rival) === isDefault(demand)) {
      settled.ties.push({ path: demand.path, winner: winner.name, loser: loser.name })
    }
  }
  return settled
}
