// Runs a policy's JSON Schema on ajv, changed so that no value makes it slow, throw, or repeat itself.
import type { Ajv, CodeKeywordDefinition, DefinedError, KeywordCxt } from 'ajv'
import { ajv } from '../base/libraries.ts'
import { count, shorten } from '../base/text.ts'
import { pathOfPointer } from '../values/tree.ts'
import { canonicalJson, isEqual, type Value, type ValueMap } from '../values/value.ts'
import type { SchemaViolation } from './model.ts'
import { compileRegex } from './regex.ts'
import { describeSchemas, showPattern } from './schema-words.ts'
import { readable } from './variables.ts'

const MAX_REASON = 300

/** Every error, with the schema that it is about. Compiling the meta-schema would take longer than all else. */
const AJV_OPTIONS = {
  allErrors: true,
  verbose: true,
  ownProperties: true,
  meta: false,
  validateSchema: false,
  strict: false,
} as const

const COMPARISONS = { '<=': 'at most', '>=': 'at least', '<': 'below', '>': 'above' }
const COUNTED = { Length: 'character', Items: 'item', Properties: 'key' }

/** ajv tells compiled patterns apart by their text. */
const regExp = Object.assign(
  (source: string) => {
    const regex = compileRegex(source)
    return { test: (text: string) => regex.test(text), toString: () => source }
  },
  { code: 'RE2JS' },
)

/** Throws what ajv throws for a schema that it cannot compile. */
export function compileValidator(schema: ValueMap): (value: Value) => SchemaViolation[] {
  // An instance keeps all that it has compiled, so each schema gets its own.
  const compiler = new (ajv().Ajv)({ ...AJV_OPTIONS, logger: false, inlineRefs: false, code: { regExp } })
  compareAsJson(compiler)
  for (const keyword of ['anyOf', 'oneOf', 'contains']) wrap(compiler, keyword, keepLastError)
  wrap(compiler, 'propertyNames', (cxt, generate) => {
    generate(cxt)
    dropErrorsBut(cxt, 'propertyNames')
  })
  wrap(compiler, '$ref', appendErrors)
  const validate = compiler.compile(schema)
  return (value) => {
    if (validate(value)) return []
    const errors = validate.errors as DefinedError[]
    validate.errors = null
    return errors.filter(({ keyword }) => keyword !== 'if').map((error) => violationOf(error, value))
  }
}

/** ajv's own comparison calls a map's `valueOf` key, and compares every pair of items for `uniqueItems`. */
function compareAsJson(compiler: Ajv): void {
  const checks = {
    const: (wanted: Value, value: Value) => isEqual(wanted, value),
    enum: (allowed: Value[], value: Value) => allowed.some((wanted) => isEqual(wanted, value)),
    uniqueItems: (unique: boolean, value: Value) =>
      !unique || !Array.isArray(value) || new Set(value.map(canonicalJson)).size === value.length,
  }
  for (const [keyword, validate] of Object.entries(checks)) {
    compiler.removeKeyword(keyword).addKeyword({ keyword, validate, errors: false })
  }
}

type Wrapper = (cxt: KeywordCxt, generate: (cxt: KeywordCxt) => void) => void

function wrap(compiler: Ajv, keyword: string, wrapper: Wrapper): void {
  const definition = compiler.getKeyword(keyword) as CodeKeywordDefinition
  const generate = definition.code
  definition.trackErrors = true
  // Under `not` and `if`, ajv collects no errors.
  definition.code = (cxt) => {
    if (cxt.allErrors) wrapper(cxt, generate)
    else generate(cxt)
  }
}

/** A failed `anyOf` is one violation, not one for each alternative. ajv reports the keyword's own error last. */
const keepLastError: Wrapper = (cxt, generate) => {
  const { _ } = ajv()
  const before = cxt.errsCount
  generate(cxt)
  cxt.gen.if(_`errors > ${before}`, _`vErrors.splice(${before}, errors - ${before} - 1); errors = vErrors.length`)
}

function dropErrorsBut(cxt: KeywordCxt, keyword: string): void {
  const { _ } = ajv()
  const before = cxt.errsCount
  const refill = _`for (const e of vErrors.splice(${before})) if (e.keyword === ${keyword}) vErrors.push(e)`
  cxt.gen.if(_`errors > ${before}`, _`${refill}; errors = vErrors.length`)
}

/** ajv copies all errors so far after each failed `$ref`, which is quadratic in a long list of bad items. */
const appendErrors: Wrapper = (cxt, generate) => {
  const { _ } = ajv()
  const earlier = cxt.gen.const('earlier', _`vErrors`)
  cxt.gen.code(_`vErrors = null; errors = 0`)
  generate(cxt)
  const append = _`for (const e of vErrors ?? []) ${earlier}.push(e)`
  cxt.gen.if(_`${earlier} !== null`, _`${append}; vErrors = ${earlier}; errors = vErrors.length`)
}

function violationOf(error: DefinedError, root: Value): SchemaViolation {
  const path = pathOfPointer(root, error.instancePath)
  if (error.keyword === 'required' || error.keyword === 'dependencies')
    path.push(readable(error.params.missingProperty))
  if (error.keyword === 'additionalProperties') path.push(error.params.additionalProperty)
  if (error.keyword === 'propertyNames') path.push(error.params.propertyName)
  const reason = readable(reasonOf(error)).replace(/[\n\r]/g, ' ')
  return { path, reason: shorten(reason, MAX_REASON + 1) }
}

function reasonOf(error: DefinedError): string {
  const schema = (): string => JSON.stringify(error.schema)
  const be = (verb: string, otherwise: string): string => {
    const words = describeSchemas([error.schema as Value].flat())
    return words === undefined ? otherwise : `${verb} ${words}`
  }
  switch (error.keyword) {
    case 'const':
      return `must be ${schema()}`
    case 'enum':
    case 'type':
      return `must be ${describeSchemas([{ [error.keyword]: error.schema as Value }]) ?? ''}`
    case 'minimum':
    case 'maximum':
    case 'exclusiveMinimum':
    case 'exclusiveMaximum':
      return `must be ${COMPARISONS[error.params.comparison]} ${error.params.limit}`
    case 'multipleOf':
      return `must be a multiple of ${error.params.multipleOf}`
    case 'minLength':
    case 'maxLength':
    case 'minItems':
    case 'maxItems':
    case 'minProperties':
    case 'maxProperties': {
      const noun = COUNTED[error.keyword.slice('min'.length) as keyof typeof COUNTED]
      return `must have at ${error.keyword.startsWith('min') ? 'least' : 'most'} ${count(error.params.limit, noun)}`
    }
    case 'additionalItems':
      return `must have at most ${count(error.params.limit, 'item')}`
    case 'pattern':
      return `must match ${showPattern(error.params.pattern)}`
    case 'required':
      return 'must be set'
    case 'dependencies':
      return `must be set when ${error.params.property} is`
    case 'additionalProperties':
    case 'false schema':
      return 'must not be set'
    case 'propertyNames':
      return be('must have as its name', 'must have a name that the policy allows')
    case 'uniqueItems':
      return 'must not hold an item twice'
    case 'not':
      return schema() === '{}' ? 'must not be set' : be('must not be', 'has a form that the policy forbids')
    case 'anyOf':
      return be('must be', 'must meet one of the forms that the policy allows')
    case 'oneOf':
      return be('must be exactly one of these:', 'must meet exactly one of the forms that the policy allows')
    case 'contains':
      return be('must hold an item that is', 'must hold an item of the form that the policy asks for')
    default:
      return error.message ?? 'is not valid'
  }
}
