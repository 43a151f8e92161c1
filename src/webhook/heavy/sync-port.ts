// Lets a worker thread ask the main thread something, and block until the answer is there.
import { MessageChannel, receiveMessageOnPort, type MessagePort } from 'node:worker_threads'

/** The worker's end. */
export interface SyncPort {
  port: MessagePort
  /** Raised once the answer is on the port. */
  flag: Int32Array
}

/** `answer` must not reject. */
export function openSyncPort(answer: (question: never) => Promise<unknown>): SyncPort {
  const { port1: ours, port2: port } = new MessageChannel()
  const flag = new Int32Array(new SharedArrayBuffer(4))
  ours.on('message', (question) => {
    void answer(question as never).then((reply) => {
      ours.postMessage(reply)
      Atomics.store(flag, 0, 1)
      Atomics.notify(flag, 0)
    })
  })
  ours.unref()
  return { port, flag }
}

export function askSync({ port, flag }: SyncPort, question: unknown): unknown {
  Atomics.store(flag, 0, 0)
  port.postMessage(question)
  // The last answer's `notify` can come late. Waking for it would pair every later question with the wrong answer.
  while (Atomics.load(flag, 0) === 0) Atomics.wait(flag, 0, 0)
  return receiveMessageOnPort(port)?.message
}
