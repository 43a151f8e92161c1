// Says in words what a small schema asks for, so that no finding has to print one.
import { isMap, type Value } from '../values/value.ts'

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  object: 'a map',
  array: 'a list',
  null: 'null',
}

const LIMITS: Readonly<Record<string, string>> = {
  minimum: 'of at least %',
  maximum: 'of at most %',
  exclusiveMinimum: 'above %',
  exclusiveMaximum: 'below %',
  multipleOf: 'that is a multiple of %',
  minLength: 'whose length is at least %',
  maxLength: 'whose length is at most %',
  minItems: 'whose length is at least %',
  maxItems: 'whose length is at most %',
  pattern: 'that matches %',
}

/** They ask nothing of a value. */
const ANNOTATIONS = ['title', 'description', '$comment', 'default', 'examples', 'deprecated', 'readOnly', 'writeOnly']

const show = (value: Value): string => JSON.stringify(value)
const listOf = (value: Value | undefined): Value[] =>
  Array.isArray(value) ? value : value === undefined ? [] : [value]

/** As its author wrote it: JSON would double each backslash. */
export const showPattern = (pattern: string): string => `"${pattern}"`

/** Such as `false or null`. Nothing when one of the schemas is too involved for a phrase. */
export function describeSchemas(schemas: readonly Value[]): string | undefined {
  const phrases = schemas.map(describeSchema)
  return phrases.includes(undefined) ? undefined : phrases.join(', or ')
}

function describeSchema(schema: Value): string | undefined {
  if (!isMap(schema)) return undefined
  const { type, const: only, enum: allowed, required, properties = {}, ...limits } = schema
  const keys = [...new Set([...listOf(required), ...Object.keys(properties ?? {})])].map((key) => {
    if (typeof key !== 'string' || !isMap(properties) || !Object.hasOwn(properties, key)) return `with ${show(key)}`
    const phrase = describeSchema(properties[key] ?? null)
    return phrase && `whose ${show(key)} is ${phrase}`
  })
  const bounds = Object.entries(limits)
    .filter(([keyword]) => !ANNOTATIONS.includes(keyword))
    .map(([keyword, limit]) =>
      LIMITS[keyword]?.replace('%', () => (typeof limit === 'string' ? showPattern(limit) : show(limit))),
    )
  const details = [...keys, ...bounds]
  if (details.includes(undefined)) return undefined
  const values = only === undefined ? listOf(allowed) : [only]
  const kinds = values.length > 0 ? values.map(show) : listOf(type).map((name) => TYPE_NAMES[name as string])
  return [kinds.join(' or ') || (keys.length > 0 ? 'a map' : 'a value'), details.join(' and ')].join(' ').trim()
}
