// `managedFields` lists every key of an object, so it is up to half of a review, and few reviews read it.
import { randomUUID } from 'node:crypto'
import { getAt } from '../values/tree.ts'
import { isMap, parseJson, type Value } from '../values/value.ts'

const KEY = '"managedFields":['
const OBJECTS = ['object', 'oldObject']
/** Stands where a list was cut out. No client knows it, so none can put it elsewhere. */
const MARK = randomUUID()
/** To save a smaller part of the body is not worth a copy of the rest. */
const WORTHWHILE_SHARE = 0.1

/** As `parseJson`, except that `metadata.managedFields` of the two objects may come back as its JSON text. */
export function parseReviewJson(body: string): Value | undefined {
  return parseWithoutManagedFields(body) ?? parseJson(body)
}

/**
 * Cuts by text, and then proves the cuts right. One that ends in a string or at an inner list leaves no valid JSON,
 * and one that hits a key of the same name elsewhere leaves an object without its mark.
 */
function parseWithoutManagedFields(body: string): Value | undefined {
  let shortened = ''
  let rest = 0
  const cuts: string[] = []
  while (cuts.length < OBJECTS.length) {
    const start = body.indexOf(KEY, rest)
    const end = start < 0 ? -1 : body.indexOf(']', start)
    if (end < 0) break
    shortened += `${body.slice(rest, start)}"managedFields":"${MARK}"`
    rest = end + 1
    cuts.push(body.slice(start + KEY.length - 1, rest))
  }
  if (rest - shortened.length <= body.length * WORTHWHILE_SHARE) return undefined

  const review = parseJson(shortened + body.slice(rest))
  let marked = 0
  for (const field of OBJECTS) {
    const metadata = getAt(review, ['request', field, 'metadata'])
    if (!isMap(metadata) || metadata.managedFields !== MARK) continue
    metadata.managedFields = cuts[marked++] ?? []
  }
  return marked === cuts.length ? review : undefined
}
