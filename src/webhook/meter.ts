// Keeps a review on the main thread only while it is light, since every other request waits for that thread.
import type { Context } from '../engine/model.ts'
import { limitProblem, type Limits } from '../values/limits.ts'
import type { Value } from '../values/value.ts'
import type { Budget, Start } from './budget.ts'
import type { Request } from './protocol.ts'

/** For a request's body, a release's values, and each object that a review reads. */
export const LIGHT: Limits = { nodes: 10_000, characters: 256 * 1024 }
export const LONGEST_STEP_MS = 100
/** What a namespace may take from the main thread in a window. */
export const SHARE_MS = 250

/** The review must start again on the other thread. */
export class TooHeavy extends Error {}

export function isLarge(body: string, { object }: Request): boolean {
  // Each key or value takes at least two characters.
  if (body.length <= 2 * LIGHT.nodes) return false
  // Most of the metadata is `managedFields`, which no review reads. The old object is weighed if it is judged.
  return body.length > LIGHT.characters || limitProblem({ ...object, metadata: null }, LIGHT) !== undefined
}

/** Times one review's steps. A step is synchronous work, and ends when the review waits for a read. */
export class Meter {
  readonly #share: Budget
  readonly #namespace: string
  #start: Start | undefined

  /** The first step began at `start`. */
  constructor(share: Budget, namespace: string, start: Start) {
    this.#share = share
    this.#namespace = namespace
    this.#start = start
  }

  endStep(): void {
    if (this.#start) this.#share.charge(this.#namespace, this.#start)
    this.#start = undefined
  }

  /** Runs the engine as a step, or throws TooHeavy as soon as that shows. */
  run<T>({ policies, objects, now }: Context, review: (context: Context) => T): T {
    if (this.#share.waitMs(this.#namespace) > 0) throw new TooHeavy()
    const start = (this.#start ??= this.#share.start())
    const weigh = (value: Value): void => {
      if (this.#share.costMs(start) > LONGEST_STEP_MS || limitProblem(value, LIGHT)) throw new TooHeavy()
    }
    const weighed: Context['objects'] = {
      get(ref) {
        const lookup = objects.get(ref)
        if (lookup.state === 'found') weigh(lookup.object)
        return lookup
      },
      overlays(kind, namespace, name) {
        const overlays = objects.overlays(kind, namespace, name)
        if (overlays.length > 0) weigh(overlays.map(({ values }) => values))
        return overlays
      },
    }
    try {
      return review({ policies, objects: weighed, now, weigh })
    } finally {
      this.endStep()
    }
  }
}
