import { inspect } from '../../src/engine/index.ts'
import { refOf } from '../../src/kube/object.ts'
import { sameRef } from '../../src/kube/reference.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import { isEqual } from '../../src/values/value.ts'
import { Random } from '../generate/random.ts'
import { parsed } from '../policy/support.ts'

/** Generated cases per test, each a run of a real program. */
export const CASES = Number(process.env.VALUESGUARD_CASES ?? 30)
export const OPTIONS = { timeout: 300_000 + CASES * 2000 }

export function seeded(): Random {
  return new Random(Number(process.env.VALUESGUARD_SEED ?? 1))
}

/** Whatever we read, the real program must read alike. We may refuse more than it does. */
export class Comparison {
  #counts = { read: 0, refusedByBoth: 0, refusedOnlyByUs: 0 }
  #disagreements = []

  /** An answer is undefined when the input was refused. */
  add(input, ours, theirs) {
    if (ours === undefined) this.#counts[theirs === undefined ? 'refusedByBoth' : 'refusedOnlyByUs']++
    else if (isEqual(ours, theirs)) this.#counts.read++
    else this.#disagreements.push(JSON.stringify({ input, ours, theirs }))
  }

  conclude(t) {
    const { read, refusedOnlyByUs } = this.#counts
    t.comment(JSON.stringify(this.#counts))
    for (const shortest of this.#disagreements.sort((a, b) => a.length - b.length).slice(0, 5)) t.comment(shortest)
    t.equal(this.#disagreements.length, 0, 'no disagreement')
    t.ok(read > 2 * refusedOnlyByUs, 'we read most of what it reads')
  }
}

const policies = new PolicySet([parsed('ValuesPolicy', { lock: ['unused'] })])

/** The effective values of the first object's release, or nothing when a review would not vouch for them. */
export function effectiveValues(objects) {
  const get = (ref) => {
    const object = objects.find((other) => sameRef(refOf(other), ref))
    return object ? { state: 'found', object } : { state: 'missing' }
  }
  const [report] = inspect(objects[0], { policies, objects: { get, overlays: () => [] }, now: 0 })
  return report.findings.some(({ rule }) => rule === 'input' || rule === 'source') ? undefined : report.values()
}
