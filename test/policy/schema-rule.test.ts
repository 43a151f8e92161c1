import { Ajv } from 'ajv'
import fc from 'fast-check'
import t from 'tap'
import { parse } from 'yaml'
import { KEYWORDS } from '../../src/policy/schema-keywords.ts'
import { formatPath } from '../../src/values/pattern.ts'
import { errorsOf, rulesOf } from './support.ts'

const checkOf = (schema) => rulesOf({ validate: [{ schema }] }).values.validate[0].check
const violations = (schema, value) =>
  checkOf(parse(schema))(value).map(({ path, reason }) => `${formatPath(path)} ${reason}`.trim())

t.test('every violation comes back, at its own path', async (t) => {
  const schema =
    '{required: [r], additionalProperties: false, properties: {a/b: {items: {maximum: 3}}, "0": {const: x}}}'
  t.same(violations(schema, { 'a/b': [1, 4, 5], 0: 1, extra: 1 }), [
    'r must be set',
    'extra must not be set',
    '0 must be "x"',
    'a/b[1] must be at most 3',
    'a/b[2] must be at most 3',
  ])
})

t.test('a failed choice is one violation, also behind a reference', async (t) => {
  const definitions = 'definitions: {n: {type: number}}'
  for (const keyword of ['anyOf', 'oneOf']) {
    const found = violations(`{${definitions}, items: {${keyword}: [{$ref: "#/definitions/n"}, {const: a}]}}`, [
      'b',
      1,
      'c',
    ])
    t.same(
      found.map((line) => line.slice(0, 13)),
      ['[0] must meet', '[2] must meet'],
      keyword,
    )
  }
  t.same(violations('contains: {const: 1}', [2, 3]), ['must hold an item that is 1'])
  t.same(violations('{if: {const: 1}, then: {const: 2}}', 1), ['must be 2'])
  t.same(violations('propertyNames: {maxLength: 1}', { a: 1, bb: 1 }), [
    'bb must have as its name a value whose length is at most 1',
  ])
})

t.test('every keyword that can fail is put into words', async (t) => {
  const cases = [
    ['type: [array, "null"]', 1, 'must be a list or null'],
    ['const: a', 1, 'must be "a"'],
    ['enum: [Low, 2, null]', 1, 'must be "Low" or 2 or null'],
    ['minimum: 2', 1, 'must be at least 2'],
    ['maximum: 0', 1, 'must be at most 0'],
    ['exclusiveMinimum: 1', 1, 'must be above 1'],
    ['exclusiveMaximum: 1', 1, 'must be below 1'],
    ['multipleOf: 2', 1, 'must be a multiple of 2'],
    ['minLength: 1', '', 'must have at least 1 character'],
    ['maxLength: 2', 'abc', 'must have at most 2 characters'],
    ["pattern: '^a\\.b$'", 'x', 'must match "^a\\.b$"'],
    ['minItems: 2', [], 'must have at least 2 items'],
    ['maxItems: 0', [1], 'must have at most 0 items'],
    ['uniqueItems: true', [1, 1], 'must not hold an item twice'],
    ['items: {type: string}', [1], '[0] must be text'],
    ['{items: [true], additionalItems: false}', [1, 2], 'must have at most 1 item'],
    ['contains: {exclusiveMinimum: 1}', [1], 'must hold an item that is a value above 1'],
    ['minProperties: 1', {}, 'must have at least 1 key'],
    ['maxProperties: 0', { a: 1 }, 'must have at most 0 keys'],
    ['required: [a]', {}, 'a must be set'],
    ['dependencies: {a: [b]}', { a: 1 }, 'b must be set when a is'],
    ['properties: {a: false}', { a: 1 }, 'a must not be set'],
    ['patternProperties: {^a: false}', { a: 1 }, 'a must not be set'],
    ['additionalProperties: false', { a: 1 }, 'a must not be set'],
    ['propertyNames: {not: {const: a}}', { a: 1 }, 'a must have a name that the policy allows'],
    ["not: {type: string, pattern: '\\{'}", '{', 'must not be text that matches "\\{"'],
    ['allOf: [{type: boolean}]', 1, 'must be true or false'],
    ['anyOf: [{const: 2, title: Two}, {type: string}]', 1, 'must be 2, or text'],
    ['oneOf: [{items: false}, {items: false}]', 1, 'must meet exactly one of the forms that the policy allows'],
    ['{if: {const: 1}, then: {type: string}}', 1, 'must be text'],
    ['{if: {const: 2}, else: {type: object}}', 1, 'must be a map'],
    ['{$ref: "#/$defs/a", $defs: {a: {type: integer}}}', 'x', 'must be a whole number'],
  ]
  for (const [schema, value, reason] of cases) t.strictSame(violations(schema, value), [reason], schema)
  const tried = cases.flatMap(([schema]) => Object.keys(parse(schema)))
  t.same(
    Object.keys(KEYWORDS.properties)
      .filter((keyword) => !tried.includes(keyword))
      .sort()
      .join(' '),
    '$comment $id $schema default definitions deprecated description examples nullable readOnly title writeOnly',
    'the other keywords cannot fail',
  )
})

t.test('a reason never quotes the value', async (t) => {
  const schema =
    '{const: a, enum: [a], pattern: ^a, maxLength: 1, type: number, not: {}, anyOf: [false], oneOf: [false]}'
  const found = [...violations(schema, 'hunter2'), ...violations('uniqueItems: true', ['hunter2', 'hunter2'])]
  t.equal(found.length, 9)
  t.notMatch(found.join(), /hunter2/)
})

t.test("keys that JavaScript's objects have too are plain data", async (t) => {
  t.same(violations('required: [constructor]', {}), ['constructor must be set'])
  t.same(violations('properties: {toString: false}', {}), [])
  t.same(violations('enum: [{a: 1}]', { valueOf: 1 }), ['must be {"a":1}'])
  t.same(
    violations('uniqueItems: true', [
      { valueOf: 1, b: 2 },
      { b: 2, valueOf: 1 },
    ]),
    ['must not hold an item twice'],
  )
  t.same(violations('additionalProperties: false', JSON.parse('{"__proto__": 1}')), ['__proto__ must not be set'])
})

t.test('inputs that would take a backtracking or quadratic check hours get their answer', async (t) => {
  t.equal(violations('pattern: ^(a+)+$', `${'a'.repeat(100_000)}!`).length, 1)
  const many = Array.from({ length: 100_000 }, (_, i) => ({ i }))
  t.same(violations('uniqueItems: true', many), [])
  t.equal(checkOf({ type: 'array', items: { $ref: '#' } })(many).length, many.length)
})

t.test('a schema that cannot work is refused at the keyword', async (t) => {
  for (const [schema, start] of [
    ['maximun: 3', 'maximun: unknown keyword "maximun"; did you mean "maximum"?'],
    [
      'replicaCount: {maximum: 3}',
      'replicaCount: unknown keyword "replicaCount"; a value\'s keys go under "properties"',
    ],
    ['format: email', 'format: unknown keyword "format"; use "pattern"'],
    ['$async: true', '$async: unknown keyword'],
    ['properties: {a: {type: strng}}', 'properties.a.type: unknown value "strng"; did you mean "string"?'],
    ['type: [string, null]', 'type: write the type "null" in quotes'],
    ['properties: {a: string}', 'properties.a: must be a schema'],
    ['maximum: "3"', 'maximum: must be a number'],
    ['required: a', 'required: must be a list'],
    ['anyOf: []', 'anyOf: is an empty list'],
    ['pattern: (a', 'pattern: is not an RE2 regular expression: missing closing )'],
    ['patternProperties: {"(?!a)": true}', 'patternProperties.(?!a): is not an RE2 regular expression'],
    [`pattern: "${'a{1000}'.repeat(11)}"`, 'pattern: repeats too much'],
    ['$ref: https://example.com/schema.json', '$ref: must point at a part of this schema'],
    ['$ref: "#/definitions/a"', '$ref: must point at a part of this schema'],
    ['allOf: [{$ref: "#"}]', 'allOf[0].$ref: leads into a loop'],
  ]) {
    const expected = `spec.validate[0].schema.${start}`
    t.same(
      errorsOf({ validate: [{ schema: parse(schema) }] }).map((error) => error.slice(0, expected.length)),
      [expected],
    )
  }
})

t.test('verdicts are those of an unchanged ajv', async (t) => {
  const key = fc.constantFrom('a', 'b', 'cc')
  const { value, schema } = fc.letrec((tie) => {
    const some = fc.array(tie('schema'), { minLength: 1, maxLength: 2 })
    const one = (keyword, arbitrary) => arbitrary.map((part) => ({ [keyword]: part }))
    const keyword = fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        { type: 'array' },
        { const: 1 },
        { enum: ['a', [1]] },
        { uniqueItems: true },
        { pattern: '^c' },
        { required: ['a'] },
        { $ref: '#/$defs/tree' },
      ),
      ...['anyOf', 'oneOf', 'allOf'].map((name) => one(name, some)),
      ...['not', 'if', 'then', 'else', 'items', 'contains', 'propertyNames', 'additionalProperties'].map((name) =>
        one(name, tie('schema')),
      ),
      one('properties', fc.dictionary(key, tie('schema'), { maxKeys: 2, noNullPrototype: true })),
    )
    return {
      schema: fc.array(keyword, { maxLength: 3 }).map((parts) => Object.assign({}, ...parts)),
      value: fc.oneof(
        { maxDepth: 2 },
        fc.constantFrom(1, 2, 'a', 'cc', null),
        fc.array(tie('value'), { maxLength: 3 }),
        fc.dictionary(key, tie('value'), { noNullPrototype: true }),
      ),
    }
  })
  const $defs = { tree: { anyOf: [{ const: 1 }, { type: 'array', items: { $ref: '#/$defs/tree' } }] } }
  const reference = new Ajv({ strict: false, allErrors: true })
  const property = fc.property(schema, fc.array(value, { minLength: 10, maxLength: 10 }), (body, values) => {
    const [ours, theirs] = [checkOf({ ...body, $defs }), reference.compile({ ...body, $defs })]
    return values.every((item) => (ours(item).length === 0) === theirs(item))
  })
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: Number(process.env.RUNS ?? 200) }))
})
