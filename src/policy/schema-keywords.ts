// The keywords of JSON Schema draft 7 that a policy may use, and where they hold further schemas.
import type { Leaf, Path } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'

const ANY = {} as const
const MAP = { type: 'object' } as const
const LIST = { type: 'array', minItems: 1 } as const
const TEXT = { type: 'string' } as const
const FLAG = { type: 'boolean' } as const
const NUMBER = { type: 'number' } as const
const COUNT = { type: 'integer', minimum: 0 } as const

const ONE_SCHEMA = [
  'not',
  'if',
  'then',
  'else',
  'items',
  'additionalItems',
  'contains',
  'additionalProperties',
  'propertyNames',
]
const SCHEMA_LISTS = ['allOf', 'anyOf', 'oneOf', 'items']
const SCHEMA_MAPS = ['properties', 'patternProperties', 'dependencies', 'definitions', '$defs']

/** Their schemas apply to the value itself, not to a part of it. */
export const SAME_VALUE_KEYWORDS = ['not', 'if', 'then', 'else', 'allOf', 'anyOf', 'oneOf', 'dependencies']

export const BOUNDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum']

export const TYPES = {
  ...LIST,
  items: { type: 'string', enum: ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'] },
} as const

const all = <T>(schema: T, keywords: readonly string[]): Record<string, T> =>
  Object.fromEntries(keywords.map((keyword) => [keyword, schema]))

/** One level of a schema. It stands in for the meta-schema, which is slow to compile and vague about mistakes. */
export const KEYWORDS = {
  type: 'object',
  properties: {
    ...all(LIST, [...SCHEMA_LISTS, 'enum']),
    ...all(ANY, [...ONE_SCHEMA, 'type', 'const', 'default', 'examples']),
    ...all(MAP, SCHEMA_MAPS),
    ...all(TEXT, ['pattern', 'title', 'description', '$ref', '$id', '$schema', '$comment']),
    ...all(NUMBER, [...BOUNDS, 'multipleOf']),
    ...all(COUNT, ['minLength', 'maxLength', 'minItems', 'maxItems', 'minProperties', 'maxProperties']),
    ...all(FLAG, ['uniqueItems', 'nullable', 'deprecated', 'readOnly', 'writeOnly']),
    required: { type: 'array', items: TEXT },
  },
} as const

/** A copy with each schema directly inside changed. Keys are sorted, as the API server stores them. */
export function mapSubschemas(node: ValueMap, change: (subschema: Value, path: Path) => Value): ValueMap {
  const mapEntries = (map: ValueMap, entry: (key: string, value: Value) => Value): ValueMap =>
    Object.fromEntries(
      Object.keys(map)
        .sort()
        .map((key) => [key, entry(key, map[key] ?? null)]),
    )
  return mapEntries(node, (keyword, value) => {
    if (SCHEMA_LISTS.includes(keyword) && Array.isArray(value))
      return value.map((item, i) => change(item, [keyword, i]))
    if (SCHEMA_MAPS.includes(keyword) && isMap(value)) {
      return mapEntries(value, (key, item) =>
        keyword === 'dependencies' && Array.isArray(item) ? item : change(item, [keyword, key]),
      )
    }
    return ONE_SCHEMA.includes(keyword) ? change(value, [keyword]) : value
  })
}

export function subschemasOf(node: ValueMap): Leaf[] {
  const found: Leaf[] = []
  mapSubschemas(node, (value, path) => found.push({ path, value }))
  return found
}
