import type { ObjectView } from '../engine/index.ts'
import type { Lookup } from '../kube/object.ts'
import { refKey, type ObjectRef } from '../kube/reference.ts'

/** Where a review's objects come from: a cluster, files, or both. */
export interface ObjectSource {
  /**
   * An answer from memory, or a promise of one. It rejects on a passing failure, such as a timeout, so that no
   * verdict rests on a guess.
   */
  get(ref: ObjectRef, signal?: AbortSignal): Lookup | Promise<Lookup>
  overlays: ObjectView['overlays']
}

export interface Loaded<T> {
  result: T
  /** Every object that the result depends on, found or not. */
  reads: ObjectRef[]
}

const NOT_YET: Lookup = { state: 'missing' }
const PARALLEL_READS = 16

/**
 * Runs a pure review over a source. The review runs again whenever it asked for something that had to be fetched,
 * so only what it really reads is loaded, and each object at most once. With nothing to fetch, it answers at once.
 */
export function withObjects<T>(
  source: ObjectSource,
  review: (view: ObjectView) => T,
  signal?: AbortSignal,
): Loaded<T> | Promise<Loaded<T>> {
  const known = new Map<string, Lookup>()
  const attempt = (): Loaded<T> | Promise<Loaded<T>> => {
    const reads = new Map<string, ObjectRef>()
    const fetching: Promise<unknown>[] = []
    const get = (ref: ObjectRef): Lookup => {
      const key = refKey(ref)
      const asked = reads.has(key)
      reads.set(key, ref)
      const have = known.get(key)
      if (have || asked || fetching.length >= PARALLEL_READS) return have ?? NOT_YET
      const answer = source.get(ref, signal)
      if (answer instanceof Promise) fetching.push(answer.then((lookup) => known.set(key, lookup)))
      else known.set(key, answer)
      return known.get(key) ?? NOT_YET
    }
    try {
      const result = review({ get, overlays: (...release) => source.overlays(...release) })
      return fetching.length === 0 ? { result, reads: [...reads.values()] } : Promise.all(fetching).then(attempt)
    } catch (error) {
      void Promise.allSettled(fetching)
      throw error
    }
  }
  return attempt()
}

/** Reads what several releases share once. */
export function remembering(source: ObjectSource): ObjectSource {
  const known = new Map<string, Lookup | Promise<Lookup>>()
  return {
    get(ref) {
      const lookup = known.get(refKey(ref)) ?? source.get(ref)
      known.set(refKey(ref), lookup)
      return lookup
    },
    overlays: (...release) => source.overlays(...release),
  }
}
