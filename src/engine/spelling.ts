// A controller may send a field that we wrote back in another spelling. It is still ours, and needs no new write.
import { releaseResourceOf } from '../adapters/registry.ts'
import { refOf, type KubeObject } from '../kube/object.ts'
import { getAt, withValue, type Path } from '../values/tree.ts'
import { isEqual, type Value } from '../values/value.ts'
import { readRecord, recordText } from './record.ts'

/** Tells whether two values at a path in `spec` are the same to the object's controller. */
export type SameMeaning = (path: Path, a: Value | undefined, b: Value | undefined) => boolean

/** Nothing for a kind whose controller respells nothing. */
export function sameMeaningIn(object: KubeObject): SameMeaning | undefined {
  const meaningOf = releaseResourceOf(refOf(object))?.meaningOf
  return meaningOf && ((path, a, b) => isEqual(meaningOf(path, a), meaningOf(path, b)))
}

/** The object with what we wrote spelt as we wrote it, so that the record finds it. */
export function inOurSpelling(object: KubeObject): KubeObject {
  return respeltIn(object).reduce((result, { field, wrote }) => withValue(result, field, wrote) as KubeObject, object)
}

/** Our output with the stored spellings, as long as our edits are the stored ones. */
export function inStoredSpelling(output: KubeObject, stored: KubeObject): KubeObject {
  if (recordText(output) !== recordText(stored)) return output
  return respeltIn(stored).reduce(
    (result, { field }) => withValue(result, field, getAt(stored, field)) as KubeObject,
    output,
  )
}

function respeltIn(object: KubeObject): { field: Path; wrote: Value }[] {
  const isSame = sameMeaningIn(object)
  if (!isSame) return []
  return (readRecord(object)?.edits ?? []).flatMap(({ at, wrote }) => {
    if (wrote === undefined || !at.every((step) => typeof step === 'string')) return []
    const held = getAt(object.spec, at)
    return !isEqual(held, wrote) && isSame(at, held, wrote) ? [{ field: ['spec', ...at], wrote }] : []
  })
}
