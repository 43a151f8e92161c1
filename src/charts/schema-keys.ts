// Walks a JSON schema for the keys that it describes. It validates nothing.
import { listAt, textAt } from '../values/fields.ts'
import { childOf, getAt, type Path } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'

export interface SchemaNode {
  /** What `$ref` starts from. */
  root: Value
  at: Path
  schema: ValueMap
}

/** The schema at `at`, and every other that speaks of the same value. */
export function schemasAt(root: Value, at: Path, seen = new Set<Value>()): SchemaNode[] {
  const schema = getAt(root, at)
  if (!isMap(schema) || seen.has(schema)) return []
  seen.add(schema)
  const [base, ...pointer] = textAt(schema, '$ref')?.split('/') ?? []
  const others: Path[] = [
    ...(base === '#' ? [pointer.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))] : []),
    ...['if', 'then', 'else', 'not'].map((word) => [...at, word]),
    ...['allOf', 'anyOf', 'oneOf'].flatMap((word) => listAt(schema, word).map((_, i) => [...at, word, i])),
  ]
  return [{ root, at, schema }, ...others.flatMap((other) => schemasAt(root, other, seen))]
}

export function schemasBelow({ root, at }: SchemaNode, ...steps: Path): SchemaNode[] {
  return schemasAt(root, [...at, ...steps])
}

export function keysUnder({ schema }: SchemaNode, word: 'properties' | 'patternProperties'): string[] {
  const map = childOf(schema, word)
  return isMap(map) ? Object.keys(map) : []
}

/** The schemas for the keys that users name themselves. */
export function schemasOfOtherKeys(node: SchemaNode): SchemaNode[] {
  return [
    ...schemasBelow(node, 'additionalProperties'),
    ...keysUnder(node, 'patternProperties').flatMap((key) => schemasBelow(node, 'patternProperties', key)),
  ]
}
