import type { ValueMap } from '../../../src/values/value.ts'

/** One limit, with the costliest input that we know of on either side of it. */
export interface Edge {
  name: string
  /** A size that must be taken, and one that must be refused. */
  sizes: [under: number, past: number]
  /** Gives the refusal, if there is one. `folder` is empty. */
  attempt(size: number, folder: string): string | undefined | Promise<string | undefined>
}

export const MIB = 2 ** 20

export const times = <T>(count: number, make: (i: number) => T): T[] => Array.from({ length: count }, (_, i) => make(i))

export const keys = (count: number): ValueMap => Object.fromEntries(times(count, (i) => [`k${i}`, 1]))

/** An error of any other class is a crash. */
export async function refusalBy(kind: new (reason: string) => Error, work: () => unknown): Promise<string | undefined> {
  try {
    await work()
    return undefined
  } catch (error) {
    if (error instanceof kind) return error.message
    throw error
  }
}
