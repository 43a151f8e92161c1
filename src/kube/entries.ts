import { getAt } from '../values/tree.ts'
import type { KubeObject } from './object.ts'
import { SECRET } from './resources.ts'

/** The text under a key of a ConfigMap or Secret, and the field that holds it. */
export function entryOf(object: KubeObject, key: string): { text: string; field: string } | undefined {
  const secret = object.kind === SECRET.kind
  for (const field of secret ? ['stringData', 'data'] : ['data']) {
    const text = getAt(object, [field, key])
    if (typeof text !== 'string') continue
    return { field, text: secret && field === 'data' ? Buffer.from(text, 'base64').toString() : text }
  }
  return undefined
}
