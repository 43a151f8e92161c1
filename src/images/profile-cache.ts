// What a profile makes of a release depends on a few of its values only, and most releases of a chart agree on those.
import { LRUCache } from 'lru-cache'
import type { Mirror } from '../policy/model.ts'
import { childOf, type Path, type Step } from '../values/tree.ts'
import type { Value, ValueMap } from '../values/value.ts'
import { moveImages, type Moves } from './move.ts'
import { imagesOfProfile, partsOf, type ProfileImages } from './profile-images.ts'
import type { ReadyProfile } from './profile.ts'

export interface ProfileMoves extends ProfileImages {
  /** `alone`: the values name no other image, on which a chart-wide prefix could stack. */
  moves(alone: boolean): Moves
}

/** The paths that a profile reads, as a tree. */
interface Read {
  below: Map<Step, Read>
  /** Otherwise only whether it is set matters, and a text, which may be a licence key, stays out of the cache. */
  holdsName?: boolean
}

const CACHE_BYTES = 4 * 2 ** 20
const BYTES_PER_IMAGE = 2048

const cache = new LRUCache<string, ProfileMoves>({ maxSize: CACHE_BYTES })
const reads = new WeakMap<ReadyProfile, Read | undefined>()
const numbers = new WeakMap<object, number>()
let nextNumber = 0

export function movesOfProfile(
  profile: ReadyProfile,
  values: ValueMap,
  version: string | undefined,
  mirrors: readonly Mirror[],
): ProfileMoves {
  if (!reads.has(profile)) reads.set(profile, readsOf(profile))
  const read = reads.get(profile)
  const key = read && JSON.stringify([numberOf(profile), mirrors.map(numberOf), version, extract(read, values)])
  const cached = key === undefined ? undefined : cache.get(key)
  if (cached) return cached
  const found = imagesOfProfile(profile, values, version)
  const made = new Map<boolean, Moves>()
  const moves = (alone: boolean): Moves => {
    const result = made.get(alone) ?? moveImages(found.images, mirrors, alone)
    made.set(alone, result)
    return result
  }
  const result = { ...found, moves }
  if (key !== undefined) cache.set(key, result, { size: (found.images.length + 1) * (BYTES_PER_IMAGE + key.length) })
  return result
}

function numberOf(object: object): number {
  if (!numbers.has(object)) numbers.set(object, nextNumber++)
  return numbers.get(object) ?? 0
}

/** Undefined for a profile with wildcards, which may read anything. */
function readsOf({ entries }: ReadyProfile): Read | undefined {
  if (entries.some(({ wildcard }) => wildcard)) return undefined
  const root: Read = { below: new Map() }
  const child = (node: Read, step: Step): Read => {
    const next = node.below.get(step) ?? { below: new Map() }
    node.below.set(step, next)
    return next
  }
  const add = (path: Path): Read =>
    path.reduce((node, step) => {
      child(node, 'enabled')
      return child(node, step)
    }, root)
  for (const entry of entries) {
    const names = [...[entry.head, ...partsOf(entry)].flatMap(({ paths }) => paths), ...entry.prefixedBy]
    for (const path of names) add(path).holdsName = true
    entry.replacedBy.forEach(add)
  }
  return root
}

function extract({ below, holdsName }: Read, value: Value): Value {
  if (typeof value === 'string' && !holdsName) return value === '' ? '' : 'set'
  if (typeof value !== 'object' || value === null) return value
  const found: Value[] = [Array.isArray(value)]
  for (const [step, read] of below) {
    const child = childOf(value, step)
    if (child !== undefined) found.push(step, extract(read, child))
  }
  return found
}
