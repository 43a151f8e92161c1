// Only the controller can reach the renderer's socket, so it says on its Lease whether the renderer answers.
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../base/errors.ts'
import { Renderer } from '../charts/renderer/client.ts'

export const RENDERER_ANNOTATION = 'valuesguard.dev/renderer'
/** Any other value says why it does not. */
export const RENDERER_ANSWERS = 'answers'

const PING_MS = 5000
/** The longest that a renewal of the Lease waits for news. */
const WAIT_MS = 200

/** Each call asks the renderer anew, and gives the latest state that is known. */
export function rendererAnnotations(socket: string | undefined): () => Promise<Record<string, string | undefined>> {
  let state: string | undefined
  let asking: Promise<void> | undefined
  const ask = async (renderer: Renderer): Promise<void> => {
    const signal = AbortSignal.timeout(PING_MS)
    state = await renderer.ping(signal).then(
      () => RENDERER_ANSWERS,
      (error: unknown) => (signal.aborted ? `no answer within ${PING_MS / 1000} s` : messageOf(error)),
    )
    asking = undefined
  }
  return async () => {
    if (socket !== undefined) await Promise.race([(asking ??= ask(new Renderer(socket))), sleep(WAIT_MS)])
    return { [RENDERER_ANNOTATION]: state }
  }
}
