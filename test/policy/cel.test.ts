import { execFileSync } from 'node:child_process'
import { extname } from 'node:path'
import t from 'tap'
import { compileExpression } from '../../src/policy/cel/expression.ts'
import { errorsOf, rulesOf } from './support.ts'

const run = (rule, self = null) => compileExpression(rule, { self: 'any' }).evaluate({ self })
const faultOf = (rule) => errorsOf({ vars: { tenant: { namespaceLabel: 't' } }, validate: [{ rule }] }).join()
const range = (length) => Array.from({ length }, (_, i) => i)

t.test('a faulty rule is refused with its position', async (t) => {
  const faults = {
    'self.a ==': /^spec.validate\[0\].rule: at line 1, column 10 /,
    'true &&\n  slef.a': /line 2, column 3 .*slef; there are self, oldSelf, values, vars, release/,
    "1 + 'a' == 2": /column 1 .*no such overload: int \+ string/,
    'self.nothing()': /no matching overload/,
    'size(self)': /must give true or false, but gives int/,
    "quantity(self) < quantity('1')": /Quantity < Quantity/,
    "vars.tenent == ''": /vars has no key "tenent"; did you mean "tenant"/,
    "release.nmae == ''": /release has no key "nmae"/,
    "self.matches('(?=a)')": /column 14 .*not an RE2 regular expression/,
    "quantity(self).isLessThan((quantity('4GB')))": /column 28 .*not a quantity/,
    "semver(self) == semver('v1.2')": /column 17 .*not a semantic version/,
    'has(self)': /has\(\) invalid argument/,
    'bytes(self).json() == {}': /no method "json"/,
    [`${'('.repeat(2000)}true${')'.repeat(2000)}`]: /at line 1/,
    [`${'!'.repeat(4000)}true`]: /at line 1/,
  }
  for (const [rule, fault] of Object.entries(faults)) t.match(faultOf(rule), fault, rule.slice(0, 40))
  t.match(errorsOf('validate: [{path: a}]').join(), /needs a schema or a rule/)
  t.match(errorsOf('validate: [{rule: "true", schema: {}}]').join(), /not both/)
})

t.test('the caller declares the variables, and learns which parts a rule names', async (t) => {
  const declared = { object: 'any', podSpec: 'any', containers: 'any' } as const
  const rule = "containers.all(podSpec, podSpec.name != object.metadata.?labels['a'].orValue(''))"
  const { variables, references } = compileExpression(rule, declared)
  t.same([...variables], ['containers', 'object'])
  t.same(references[1].path, ['metadata', 'labels', 'a'])
})

t.test('values arrive as in Kubernetes', async (t) => {
  const self = JSON.parse('{"n": 3, "constructor": "x", "__proto__": 1, "none": null, "mixed": [1, "a", {"b": 2.5}]}')
  const rules = [
    'self.n % 2 == 1',
    "self.constructor == 'x' && self['__proto__'] == 1 && !has(self.toString)",
    "has(self.none) && 'none' in self && self.?none.hasValue() && self.none == null",
    "'a' in self.mixed && has(self.mixed[2].b) && self.mixed == [1.0, 'a', {'b': 2.5}]",
    "self.map(key, key)[1] == 'constructor' && size(self) == 5 && size({'constructor': 1}) == 1",
    "'ABC'.matches('(?i)^[[:alpha:]]+$') && 'x'.matches(self.constructor)",
    "quantity(0.5) == quantity('500m') && quantity(self.n).asInteger() == 3",
    "quantity('9007199254740993').isGreaterThan(quantity('9007199254740992'))",
    "quantity('1e900').add(quantity('1n')).isGreaterThan(quantity('1e900'))",
  ]
  for (const rule of rules) t.match(run(rule, self), { holds: true, error: undefined }, rule)
})

t.test('no error quotes a value', async (t) => {
  const rules = [
    'bool(self.a)',
    "{'k': true}[self.a]",
    "''.matches(self.a + '(')",
    "duration(self.a) == duration('1s')",
  ]
  rules.push(
    'quantity(self.a).isInteger()',
    'semver(self.a).major() > 0',
    'self.n * self.n * self.n > 0',
    '[true][self.n]',
  )
  rules.push('timestamp(0).getHours(self.a) > 0', 'self.a', 'self.a && true', 'int(self.a) > 0', 'self.a > 1')
  for (const rule of rules) {
    const { holds, error } = run(rule, { a: 'hunter2', n: 7654321 })
    t.same([holds, typeof error], [false, 'string'], rule)
    t.notMatch(error, /hunter2|7654321|\d{9}/)
  }
  t.equal(run('self.a.b > 1', { a: {} }).error, 'at self.a.b, it is not set')
})

t.test('work is bounded, and a spent budget never passes', async (t) => {
  const doubling = (twice) =>
    `${'cel.bind(self, TWICE, '.repeat(40)}self == self${')'.repeat(40)}`.replaceAll('TWICE', twice)
  const costly = [
    ['self.all(a, self.all(b, self.all(c, true)))', range(1000)],
    ['self.all(a, self.all(b, self.all(c, true))) || true', range(1000)],
    ['self.exists(a, self.exists(b, a.missing))', range(1000)],
    ['self.exists(a, self.exists(b, a))', range(1000)],
    ['self.map(a, self.map(b, b)).size() > 0', range(2000)],
    ['self.all(a, a in self)', range(3000)],
    [doubling('self + self'), 'text'],
    [doubling('self + self'), [1]],
    [doubling('[self, self]'), 1],
    ["self.replace('', self) != ''", 'a'.repeat(100_000)],
    ["self.split('').join(self) != ''", 'a'.repeat(100_000)],
    ["self.lastIndexOf(self.substring(50000) + 'b') < 0", 'a'.repeat(100_000)],
    ["''.matches(self)", 'a{1000}'.repeat(500)],
  ]
  for (const [rule, self] of costly)
    t.match(run(rule, self), { holds: false, error: /limit of 1000000 steps/ }, rule.slice(0, 60))
  t.ok(run('self.all(a, a >= 0)', range(100_000)).holds)
  t.match(run("self.matches('^(a+)+$')", `${'a'.repeat(50_000)}!`), { holds: false, error: undefined })
  t.match(run("duration(self) > duration('1s')", '1'.repeat(50_000)).error, /cannot be converted/)
  for (const text of ['1e999999999', '1e-999999999', '9'.repeat(100_000)])
    t.ok(run('!isQuantity(self) && !isSemver(self, true)', text).holds)
})

t.test('a schema is put in words, and a quantity in it points to rule', async (t) => {
  const off = { type: 'object', required: ['enabled'], properties: { enabled: { const: false } } }
  const [{ check }] = rulesOf({ validate: [{ schema: { anyOf: [{ enum: [false, null] }, off] } }] }).values.validate
  t.equal(check(true)[0].reason, 'must be false or null, or a map whose "enabled" is false')
  t.same(errorsOf('validate: [{schema: {maximum: 4Gi}}]'), [
    `spec.validate[0].schema.maximum: must be a number; to compare quantities, use "rule" in place of "schema": quantity(self).compareTo(quantity('4Gi')) <= 0`,
  ])
})

t.test('a process with no CEL rule does not load the library', async (t) => {
  const moduleAt = (path) => JSON.stringify(new URL(path + extname(import.meta.url), import.meta.url).href)
  const script = `
    import { Session } from 'node:inspector'
    const session = new Session()
    let loaded = false
    session.connect()
    session.on('Debugger.scriptParsed', ({ params }) => { loaded ||= params.url.includes('cel-js') })
    session.post('Debugger.enable')
    const { check, flux } = await import(${moduleAt('../engine/world')})
    for (const entry of [{ schema: { required: ['a'] } }, { rule: 'has(self.a)' }])
      console.log(check(flux(), { policy: { validate: [entry] } }).allowed, loaded)`
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' })
  t.equal(output, 'false false\nfalse true\n')
})
