import fc from 'fast-check'
import t from 'tap'
import { ANY_KEY } from '../../src/values/pattern.ts'
import { errorsOf, parsed, rulesOf } from './support.ts'

const vars = { a: { namespaceLabel: 'a' }, b: { namespaceLabel: 'b' } }
const meets = (schema, values, value) =>
  rulesOf({ vars, validate: [{ schema }] }, values).values.validate[0].check(value).length === 0

t.test('declared names expand in values, keys, paths and messages, and others stay', async (t) => {
  const rules = rulesOf(
    {
      vars,
      enforce: { 'k-{a}': ['{a}', { '{a}': '{other} {{ .Values.a }}' }] },
      lock: ['x.{a}'],
      ensure: [{ path: '{a}', key: 'name', items: [{ name: '{a}' }] }],
      object: { enforce: { serviceAccountName: '{a}' } },
      message: 'Ask {a}.',
    },
    { a: 'p.*[0]', other: 'no' },
  )
  t.same(rules.values.enforce, [{ path: ['k-p.*[0]'], value: ['p.*[0]', { 'p.*[0]': '{other} {{ .Values.a }}' }] }])
  t.same(rules.values.lock, [['x', 'p.*[0]']])
  t.same(rules.values.ensure, [{ path: ['p.*[0]'], key: 'name', items: [{ name: 'p.*[0]' }] }])
  t.same(rules.object.enforce, [{ path: ['serviceAccountName'], value: 'p.*[0]' }])
  t.equal(rules.message, 'Ask p.*[0].')
})

t.test("a variable's value is never expanded again", async (t) => {
  t.equal(rulesOf({ vars, enforce: { x: '{a}{b}' } }, { a: '{b}$&', b: '{a}' }).values.enforce[0].value, '{b}$&{a}')
})

t.test('without a value, a write is left out and an enforced one becomes a lock', async (t) => {
  const { values, message } = rulesOf({
    vars,
    defaults: { d: '{a}', kept: 1 },
    enforce: { e: ['{a}'], '{a}': 1 },
    each: [{ path: 'c.*', enforce: { f: '{a}' } }],
    ensure: [{ path: 'list', items: ['{a}', 'kept'] }],
    allowOnly: ['{a}'],
    message: 'Ask {a}.',
  })
  t.same([values.defaults, values.enforce, values.each[0].enforce], [[{ path: ['kept'], value: 1 }], [], []])
  t.strictSame(values.lock, [['e'], ['c', ANY_KEY, 'f']])
  t.same([values.ensure[0].items, values.allowOnly, message], [['kept'], [], 'Ask {a}.'])
})

t.test('without a value, a variable equals nothing in a check', async (t) => {
  for (const text of ['', '{a}', 'undefined']) {
    for (const schema of [{ const: '{a}' }, { enum: ['{a}'] }, { pattern: '^{a}$' }]) t.notOk(meets(schema, {}, text))
    t.notOk(rulesOf({ vars, allowCharts: [{ name: '{a}' }] }).allowCharts[0].allows({ name: text }))
  }
  t.ok(meets({ pattern: '^({a}|shared)$' }, {}, 'shared'))
  t.equal(
    rulesOf({ vars, validate: [{ schema: { const: '{a}' } }] }).values.validate[0].check(1)[0].reason,
    'must be "{a}"',
  )
})

t.test('inside a pattern, any value matches itself and nothing else', async (t) => {
  const text = fc.string({ unit: fc.constantFrom(...'ab.*+?()[]{}|^$\\-QE\n é😀'), maxLength: 5 })
  const property = fc.property(text, text, (a, other) => {
    const check = (value) => meets({ pattern: '^x{a}{2}$' }, { a }, value)
    return check(`x${a}${a}`) && check(`x${other}${other}`) === (a === other)
  })
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 150 }))
})

t.test('a variable expands in property names, and never where it would be syntax', async (t) => {
  t.notOk(meets({ patternProperties: { '^{a}$': false } }, { a: 'x.y' }, { 'x.y': 1 }))
  t.ok(meets({ patternProperties: { '^{a}$': false } }, { a: 'x.y' }, { 'x-y': 1 }))
  t.notOk(meets({ properties: { '{a}': { minimum: 1 }, x: { maximum: 3 } } }, { a: 'x' }, { x: 4 }))
  t.notOk(meets({ properties: { '{a}': { minimum: 1 }, x: { maximum: 3 } } }, { a: 'x' }, { x: 0 }))
  t.ok(meets({ pattern: '^\\{a}$' }, { a: 'x' }, '{a}'))
  for (const pattern of ['[{a}]', '[]{a}]', '[[:alpha:]{a}]', '\\Q{a}\\E']) {
    t.match(
      errorsOf({ vars, validate: [{ schema: { pattern } }] }),
      [/pattern: a variable cannot stand inside/],
      pattern,
    )
  }
})

t.test('in allowCharts a value is literal', async (t) => {
  const allows = (rule, a, chart) => rulesOf({ vars, allowCharts: [rule] }, { a }).allowCharts[0].allows(chart)
  t.ok(allows({ name: '{a}-*' }, 'blue', { name: 'blue-web' }))
  t.notOk(allows({ name: '{a}-*' }, '*', { name: 'blue-web' }))
  t.ok(allows({ version: '~{a}' }, '1.2', { version: '1.2.3' }))
  t.notOk(allows({ version: '~{a}' }, '1.2 || *', { version: '3.0.0' }))
})

t.test('the same values give the same rules object', async (t) => {
  const { rules } = parsed('ValuesPolicy', { vars, enforce: { x: '{a}' } }).resource
  t.equal(rules(new Map([['a', '1']])), rules(new Map([['a', '1']])))
  t.not(rules(new Map([['a', '']])), rules(new Map()))
})
