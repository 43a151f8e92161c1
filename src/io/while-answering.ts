// A frozen server keeps its connections open. Work that may take any time cannot tell that from a slow one by itself.
import { setTimeout as sleep } from 'node:timers/promises'

const SILENCES_IN_A_ROW = 3

export interface Heartbeat {
  everyMs: number
  /** Asks the server something quick, and gives false if that times out. Never rejects. */
  answers(ended: AbortSignal): Promise<boolean>
}

/** Aborts the signal that `work` is given once the server has stopped answering. */
export async function whileAnswering<T>(heartbeat: Heartbeat, work: (frozen: AbortSignal) => Promise<T>): Promise<T> {
  const [frozen, ended] = [new AbortController(), new AbortController()]
  const watch = async (): Promise<void> => {
    for (let silences = 0; silences < SILENCES_IN_A_ROW;) {
      await sleep(heartbeat.everyMs, undefined, { signal: ended.signal })
      silences = (await heartbeat.answers(ended.signal)) ? 0 : silences + 1
    }
    frozen.abort()
  }
  // It rejects when the work ends first.
  watch().catch(() => undefined)
  try {
    return await work(frozen.signal)
  } finally {
    ended.abort()
  }
}
