import { setTimeout as sleep } from 'node:timers/promises'

/** Spaces actions evenly, with no burst. */
export class Throttle {
  readonly #gapMs: number
  #freeAt = 0

  constructor(perSecond: number) {
    this.#gapMs = 1000 / perSecond
  }

  /** Resolves when the next action may start, or early when the signal aborts. */
  async free(signal?: AbortSignal): Promise<void> {
    const waitMs = this.#freeAt - performance.now()
    if (waitMs > 0) await sleep(waitMs, undefined, { signal }).catch(() => undefined)
  }

  spend(): void {
    this.#freeAt = Math.max(this.#freeAt, performance.now()) + this.#gapMs
  }
}
