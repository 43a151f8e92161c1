// Checks an object against its kind's schema, and words ajv's errors for the object's author.
import type { DefinedError, ValidateFunction } from 'ajv'
import { ajv } from '../base/libraries.ts'
import { quote, suggestion } from '../base/nearest.ts'
import { once } from '../base/once.ts'
import { pathOfPointer, type Path } from '../values/tree.ts'
import { isMap, type Value } from '../values/value.ts'
import type { Problems } from './problems.ts'
import type { Schema } from './schema/common.ts'

/** Every error, with the schema that it is about. Compiling the meta-schema would take longer than all else. */
export const AJV_OPTIONS = {
  allErrors: true,
  verbose: true,
  ownProperties: true,
  meta: false,
  validateSchema: false,
  strict: false,
} as const

/** Each of our schemas runs too rarely to repay optimising. */
const compiler = once(() => new (ajv().Ajv)({ ...AJV_OPTIONS, code: { optimize: false } }))

const TYPE_NAMES: Readonly<Record<string, string>> = {
  object: 'a map',
  array: 'a list',
  string: 'a string',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
}

/** Adds a problem for each way in which the value, found at `root`, differs from the schema. */
export function checkShape(schema: Schema, value: Value, root: Path, problems: Problems): void {
  const validate: ValidateFunction = compiler().compile(schema)
  if (validate(value)) return
  for (const error of validate.errors as DefinedError[]) {
    if (problems.isFull) break
    const field = [...root, ...pathOfPointer(value, error.instancePath)]
    if (error.keyword === 'additionalProperties') {
      const name = error.params.additionalProperty
      problems.add([...field, name], unknownField(name, error.parentSchema as Schema))
    } else if (error.keyword === 'required') {
      problems.addMisshapen([...field, error.params.missingProperty], 'is required')
    } else if (error.keyword === 'enum') {
      if (typeof error.data !== 'string') continue
      const valid = error.params.allowedValues as string[]
      problems.add(field, `unknown value ${quote(error.data)}; ${suggestion(error.data, valid)}`)
    } else problems.addMisshapen(field, describe(error))
  }
  validate.errors = null
}

function unknownField(name: string, { properties = {} }: Schema): string {
  const belongsInSpec = Object.hasOwn(properties.spec?.properties ?? {}, name)
  const advice = belongsInSpec ? 'indent it under "spec"' : suggestion(name, Object.keys(properties))
  return `unknown field ${quote(name)}; ${advice}`
}

function describe(error: DefinedError): string {
  switch (error.keyword) {
    case 'type': {
      const { type } = error.params
      const expected = `must be ${TYPE_NAMES[type] ?? type}`
      if (error.data === null) return `is empty, and ${expected}`
      if (type === 'string' && typeof error.data !== 'object') return `${expected}; put it in quotes`
      if (type === 'array') return `${expected}; ${isMap(error.data) ? 'start each entry with "- "' : 'put it in [ ]'}`
      return expected
    }
    case 'minItems':
      return 'is an empty list; give at least one entry'
    case 'minLength':
      return 'must not be empty'
    case 'maxItems':
    case 'maxProperties':
      return `has more than the limit of ${error.params.limit} entries`
    case 'maxLength':
      return `is longer than the limit of ${error.params.limit} characters`
    default:
      return error.message ?? 'is not valid'
  }
}
