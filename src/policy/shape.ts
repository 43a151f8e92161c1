// Checks an object against its kind's schema, in words for the object's author.
// Our schemas use few keywords, and compiling them with ajv would be a third of a short run.
import { quote, suggestion } from '../base/nearest.ts'
import type { Path } from '../values/tree.ts'
import { isMap, type Value, type ValueMap } from '../values/value.ts'
import type { Problems } from './problems.ts'
import type { Schema } from './schema/common.ts'

type Type = NonNullable<Schema['type']>

const TYPES: Readonly<Record<Type, { name: string; fits: (value: Value) => boolean }>> = {
  object: { name: 'a map', fits: isMap },
  array: { name: 'a list', fits: Array.isArray },
  string: { name: 'a string', fits: (value) => typeof value === 'string' },
  integer: { name: 'a whole number', fits: Number.isInteger },
  number: { name: 'a number', fits: (value) => typeof value === 'number' },
  boolean: { name: 'true or false', fits: (value) => typeof value === 'boolean' },
}

/** Adds a problem for each way in which the value, found at `field`, differs from the schema. */
export function checkShape(schema: Schema, value: Value, field: Path, problems: Problems): void {
  if (problems.isFull) return
  const { type, items } = schema
  if (type && !TYPES[type].fits(value)) problems.addMisshapen(field, wrongType(type, value))
  if (typeof value === 'string' && schema.enum?.includes(value) === false)
    problems.add(field, `unknown value ${quote(value)}; ${suggestion(value, schema.enum)}`)
  for (const message of brokenBounds(schema, value)) problems.addMisshapen(field, message)
  if (isMap(value)) checkFields(schema, value, field, problems)
  else if (items && Array.isArray(value))
    for (const [i, item] of value.entries()) checkShape(items, item, [...field, i], problems)
}

function checkFields(schema: Schema, map: ValueMap, field: Path, problems: Problems): void {
  const { required = [], properties = {}, additionalProperties: others } = schema
  const own = (name: string): Value | undefined => (Object.hasOwn(map, name) ? map[name] : undefined)
  for (const name of required) if (own(name) === undefined) problems.addMisshapen([...field, name], 'is required')
  for (const [name, value] of Object.entries(map)) {
    if (problems.isFull || Object.hasOwn(properties, name)) continue
    if (others === false) problems.add([...field, name], unknownField(name, schema))
    else if (typeof others === 'object') checkShape(others, value, [...field, name], problems)
  }
  for (const [name, property] of Object.entries(properties)) {
    const value = own(name)
    if (value !== undefined) checkShape(property, value, [...field, name], problems)
  }
}

function* brokenBounds(schema: Schema, value: Value): Generator<string> {
  const { minimum = -Infinity, maximum = Infinity, minLength = 0, maxLength = Infinity, pattern } = schema
  const { minItems = 0, maxItems = Infinity, maxProperties = Infinity } = schema
  if (typeof value === 'number') {
    if (value > maximum) yield `must be <= ${maximum}`
    if (value < minimum) yield `must be >= ${minimum}`
  } else if (typeof value === 'string') {
    // JSON Schema counts code points.
    if (value.length > maxLength && Array.from(value).length > maxLength)
      yield `is longer than the limit of ${maxLength} characters`
    if (value.length < minLength) yield 'must not be empty'
    if (pattern !== undefined && !new RegExp(pattern, 'u').test(value)) yield `must match pattern "${pattern}"`
  } else if (Array.isArray(value)) {
    if (value.length > maxItems) yield `has more than the limit of ${maxItems} entries`
    if (value.length < minItems) yield 'is an empty list; give at least one entry'
  } else if (isMap(value) && Object.keys(value).length > maxProperties)
    yield `has more than the limit of ${maxProperties} entries`
}

function unknownField(name: string, { properties = {} }: Schema): string {
  const belongsInSpec = Object.hasOwn(properties.spec?.properties ?? {}, name)
  const advice = belongsInSpec ? 'indent it under "spec"' : suggestion(name, Object.keys(properties))
  return `unknown field ${quote(name)}; ${advice}`
}

function wrongType(type: Type, value: Value): string {
  const expected = `must be ${TYPES[type].name}`
  if (value === null) return `is empty, and ${expected}`
  if (type === 'string' && typeof value !== 'object') return `${expected}; put it in quotes`
  if (type === 'array') return `${expected}; ${isMap(value) ? 'start each entry with "- "' : 'put it in [ ]'}`
  return expected
}
