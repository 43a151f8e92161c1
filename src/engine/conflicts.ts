// Where a team's layer disagrees with a demand. Mutation and validation must see the same conflicts.
import type { Layer } from '../adapters/model.ts'
import { findAll, type Pattern } from '../values/pattern.ts'
import { overlaps, type Leaf, type Path } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'
import { isTeamValue } from './ownership.ts'
import { isSameItem, type Demand } from './priority.ts'
import type { Requirements } from './requirements.ts'
import { claimOf, heldAt, setsAnything } from './stack.ts'

export interface Conflict {
  layer: Layer
  path: Path
  /** Absent when the layer only declares the path. */
  value?: Value
  /** True for a scalar that differs only in type. */
  loose?: boolean
  /** For `ensure`, the index of the item. */
  item?: number
}

/** Everything in a layer that stands in a demand's way, a vendor's values too. */
export function obstaclesIn(layer: Layer, demand: Demand, { baseline }: Requirements): Conflict[] {
  const claim = claimOf(layer)
  if (claim) return overlaps(claim, demand.path) ? [{ layer, path: claim }] : []
  const held = heldAt(layer.values, demand.path, demand.anchor)
  if (!held || !setsAnything(held.value)) return []
  const { path, value } = held
  if (path.length < demand.path.length) return [{ layer, path, value }]
  if (demand.rule !== 'ensure') {
    return baseline.meets(demand, value) ? [] : [{ layer, path, value, loose: differsInTypeOnly(value, demand.value) }]
  }
  // A bare `env:` is how people write an empty list.
  if (!Array.isArray(value)) return value === null ? [] : [{ layer, path, value }]
  return value.flatMap((entry, item) =>
    isSameItem(demand, entry) && !baseline.meets(demand, entry) ? [{ layer, path, value: entry, item }] : [],
  )
}

export function conflictsWith(demand: Demand, required: Requirements): Conflict[] {
  return required.stack.layers
    .flatMap((layer) => obstaclesIn(layer, demand, required))
    .filter(({ layer, path, item }) => isTeamValue(layer, item === undefined ? path : [...path, item], required))
}

function differsInTypeOnly(a: Value, b: Value): boolean {
  return typeof a !== 'object' && typeof b !== 'object' && String(a) === String(b)
}

const nestedGlobals = new WeakMap<ValueMap, Path[]>()

/**
 * The paths of the maps below the top that have a `global` key. A subchart's own `global` can replace its parent's
 * or cut it off, so a rule on `global.x` covers these too.
 */
export function subchartsWithGlobals(values: ValueMap): Path[] {
  const known = nestedGlobals.get(values)
  if (known) return known
  const found: Path[] = []
  const visit = (map: ValueMap, path: Path): void => {
    for (const [key, child] of Object.entries(map)) {
      if (key === 'global' && path.length > 0) found.push(path)
      else if (key !== 'global' && isMap(child)) visit(child, [...path, key])
    }
  }
  visit(values, [])
  nestedGlobals.set(values, found)
  return found
}

/** Every value that a pattern matches. One that starts with `global` also matches in each subchart's values. */
export function findInCharts(values: ValueMap, pattern: Pattern): Leaf[] {
  if (pattern[0] !== 'global') return findAll(values, pattern)
  return [[], ...subchartsWithGlobals(values)].flatMap((at) => findAll(values, [...at, ...pattern]))
}
