// What one rule may spend on one release. It counts steps and not time, so every replica gives the same verdict.
const MAX_STEPS = 1_000_000

/** An error of ours while a rule runs. Its message is fixed text, and never holds a value. */
export class Failure extends Error {}

/** Made once: a loop that ignores errors may meet it many times. */
const SPENT = new Failure(`it takes more than the limit of ${MAX_STEPS} steps`)

export class Budget {
  #left = MAX_STEPS

  /** CEL lets `true || error` pass, so this is asked after a run, whatever its result. */
  get failure(): Failure | undefined {
    return this.#left < 0 ? SPENT : undefined
  }

  spend(steps: number): void {
    this.#left -= steps
    if (this.#left < 0) throw SPENT
  }
}
