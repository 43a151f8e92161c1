// checkShape reads our schemas itself, and must find what a full validator finds.
import { Ajv } from 'ajv'
import fc from 'fast-check'
import t from 'tap'
import { KINDS } from '../../src/policy/kinds.ts'
import { Problems } from '../../src/policy/problems.ts'
import { KEYWORDS, TYPES } from '../../src/policy/schema-keywords.ts'
import { checkShape } from '../../src/policy/shape.ts'
import { TEST_SCHEMA } from '../../src/testing/schema.ts'
import { pathOfPointer } from '../../src/values/tree.ts'

const SCHEMAS = { ...Object.fromEntries(KINDS.map(({ kind, schema }) => [kind, schema])), TEST_SCHEMA, KEYWORDS, TYPES }
const ANYTHING = fc.constantFrom(null, true, 0, -1, 1.5, 2 ** 31, '', 'a', '10m', [], ['a'], {}, { constructor: 1 })

/** Values of nearly the schema's shape, and on both sides of its bounds. */
function near(schema) {
  const { type, properties, additionalProperties, items, maxLength, maxItems, maxProperties } = schema
  const edges = (limit, make) => (limit <= 2000 ? [limit, limit + 1].map(make) : [])
  const atBounds = [
    ...(schema.enum ?? []),
    ...[schema.minimum, schema.maximum].flatMap((bound) => (bound === undefined ? [] : [bound - 1, bound, bound + 1])),
    ...edges(maxLength, (length) => '😀'.repeat(length)),
    ...(items?.type === 'string' ? edges(maxItems, (length) => Array(length).fill(items.enum?.[0] ?? 'a')) : []),
    ...edges(maxProperties, (length) => Object.fromEntries(Array.from({ length }, (_, i) => [`k${i}`, 'a']))),
  ]
  const close = atBounds.length > 0 ? [fc.constantFrom(...atBounds)] : []
  if (items) close.push(fc.array(near(items), { maxLength: 2 }))
  if (type === 'object') {
    const other = typeof additionalProperties === 'object' ? near(additionalProperties) : ANYTHING
    const fields = Object.entries(properties ?? {}).map(([name, property]) => [name, near(property)])
    close.push(fc.record({ ...Object.fromEntries(fields), other }, { requiredKeys: [] }))
  }
  return fc.oneof(ANYTHING, ...close.map((arbitrary) => ({ arbitrary, weight: 3 })))
}

/** `Schema` does not stop a constant from having more keywords, which the CRD would enforce and checkShape would not. */
t.test('our schemas use only keywords that checkShape reads', async (t) => {
  const read = `type description properties additionalProperties required items enum pattern minimum maximum minLength
    maxLength minItems maxItems maxProperties`.split(/\s+/)
  const unread = (schema) => {
    const { properties = {}, additionalProperties, items } = schema
    const inner = [...Object.values(properties), additionalProperties, items].filter((one) => typeof one === 'object')
    return [...Object.keys(schema).filter((keyword) => !read.includes(keyword)), ...inner.flatMap(unread)]
  }
  t.strictSame(Object.values(SCHEMAS).flatMap(unread), [])
})

for (const [name, schema] of Object.entries(SCHEMAS)) {
  t.test(`${name}: the fields at fault are those that ajv names`, async (t) => {
    const validate = new Ajv({ allErrors: true, verbose: true, ownProperties: true, strict: false }).compile(schema)
    const expected = (value) =>
      (validate(value) ? [] : validate.errors)
        // A value of the wrong type is reported once.
        .filter(({ keyword, data }) => keyword !== 'enum' || typeof data === 'string')
        .map(({ instancePath, params }) =>
          pathOfPointer(value, instancePath).concat(params.additionalProperty ?? params.missingProperty ?? []),
        )
        .slice(0, 100)
    const found = (value) => {
      const problems = new Problems()
      checkShape(schema, value, [], problems)
      return problems.errors.map(({ field }) => field)
    }
    const values = fc.sample(near(schema), { seed: 1, numRuns: 100 })
    t.strictSame(values.map(found), values.map(expected))
    t.ok(values.some((value) => found(value).length > 0))
  })
}
