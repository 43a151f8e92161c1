// What the two threads say to each other.
import { messageOf } from '../../base/errors.ts'
import type { RecordLabels } from '../../engine/index.ts'
import type { ObjectRef } from '../../kube/reference.ts'
import type { ValueMap } from '../../values/value.ts'
import { MalformedRequest, type Answer, type Heading, type Phase } from '../protocol.ts'
import { isPassing, Unavailable, type GateSettings } from '../state.ts'

export interface ReviewOrder {
  phase: Phase
  body: string
  ready: boolean
  hasCluster: boolean
  selector: string | undefined
  gate: GateSettings | undefined
}

export type Order = { policies: readonly ValueMap[] } | ReviewOrder

export interface Reviewed {
  request: Heading
  answer: Answer
}

export type Question =
  | { about: 'object' | 'dependents'; ref: ObjectRef }
  | { about: 'overlays'; release: [kind: string, namespace: string, name: string] }
  | { about: 'profiles'; chart: string }
  | { about: 'record'; record: RecordLabels }

/** An error's class does not survive the way between threads. */
export type Reply<T> = { value: T } | { error: unknown; kind: 'malformed' | 'passing' | 'crash' }

export async function replyOf<T>(work: () => T | Promise<T>): Promise<Reply<T>> {
  try {
    return { value: await work() }
  } catch (error) {
    return { error, kind: error instanceof MalformedRequest ? 'malformed' : isPassing(error) ? 'passing' : 'crash' }
  }
}

export function valueOf<T>(reply: Reply<T>): T {
  if ('value' in reply) return reply.value
  const { error, kind } = reply
  if (kind === 'crash') throw error
  throw kind === 'malformed' ? new MalformedRequest(messageOf(error)) : new Unavailable(messageOf(error))
}
