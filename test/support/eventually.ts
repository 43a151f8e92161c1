import { setTimeout as sleep } from 'node:timers/promises'

type Truthy<T> = Exclude<T, false | 0 | '' | null | undefined>

/** Polls until the probe returns something truthy without throwing, and gives that back. */
export async function eventually<T>(what: string, probe: () => T | Promise<T>, seconds = 60): Promise<Truthy<T>> {
  const deadline = Date.now() + seconds * 1000
  for (let pause = 20; ; pause = Math.min(pause * 1.5, 250)) {
    let cause: unknown
    try {
      const result = await probe()
      if (result) return result as Truthy<T>
    } catch (error) {
      cause = error
    }
    if (Date.now() > deadline) {
      const last = cause instanceof Error ? `: ${cause.message}` : ''
      throw new Error(`Gave up after ${seconds} s waiting until ${what}${last}`, { cause })
    }
    await sleep(pause)
  }
}
