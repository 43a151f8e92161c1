import t from 'tap'
import { inlineProblem } from '../../src/values/inline.ts'
import { limitProblem, MAX_DEPTH, MAX_NODES, MAX_TEXT_LENGTH, READ_CACHE_BYTES } from '../../src/values/limits.ts'
import { lineOf } from '../../src/values/locate.ts'
import { readValues } from '../../src/values/read.ts'
import { AMBIGUOUS, READINGS, REFUSED_BY_HELM, titled } from './dialect.ts'

const nested = (depth) => `a: ${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}`

t.test('text is read in the dialect of Helm', async (t) => {
  for (const [text, values] of READINGS) t.strictSame(readValues(text), { values }, titled(text))
})

t.test('refused or ambiguous text has a problem with its line and cause', async (t) => {
  for (const [text, line, message] of [...REFUSED_BY_HELM, ...AMBIGUOUS]) {
    t.match(readValues(text).problem, { line, message }, titled(text))
  }
})

t.test('ambiguous text still has its best reading', async (t) => {
  t.strictSame(readValues('a: 1\n---\nb: 2').values, { a: 1 })
  t.strictSame(readValues('x: 2\n<<: {x: 1}').values, { x: 1 })
  t.strictSame(readValues('a: [').values, {})
})

t.test('a block scalar on an unterminated last line ends in a newline for Helm 4 and not for Flux', async (t) => {
  t.equal(readValues('a: |\n  x').values.a, 'x\n')
  t.equal(readValues('a: |\n  x', { reader: 'helm3' }).values.a, 'x')
})

t.test('no message quotes the input', async (t) => {
  const texts = ['a: *hunter2', 'a: !hunter2[ x', 'a: !!int hunter2', 'a: "\\hunter2"', 'hunter2', 'a: &hunter2! x']
  for (const text of texts) t.notMatch(readValues(text).problem.message, /hunter2/)
})

t.test('__proto__ is plain data, also through aliases and merges', async (t) => {
  const { values } = readValues('a: &a {__proto__: {x: 1}}\nb: *a\nc: {<<: *a}')
  for (const map of Object.values(values)) t.equal(JSON.stringify(map), '{"__proto__":{"x":1}}')
  t.equal(values.c.x, undefined)
})

t.test('an alias shares nothing with its anchor', async (t) => {
  const { values } = readValues('a: &a {l: [1]}\nb: *a\nc: {<<: *a}')
  t.equal(new Set([values.a.l, values.b.l, values.c.l]).size, 3)
})

t.test('text at a limit is read, and text past it is refused by name', async (t) => {
  const list = (items) => `a: [${'x,'.repeat(items)}]`
  const laughs = Array.from({ length: 12 }, (_, i) => `k${i + 1}: &a${i + 1} [*a${i}, *a${i}, *a${i}, *a${i}]`)
  const padding = `p: [${'x,'.repeat(5000)}]`
  const problemOf = (text) => readValues(text, { cache: false }).problem?.message
  t.equal(problemOf(nested(MAX_DEPTH)), undefined)
  t.match(problemOf(nested(MAX_DEPTH + 1)), /nest deeper/)
  t.match(problemOf('- '.repeat(100_000)), /nest deeper/)
  t.match(problemOf(`${nested(MAX_DEPTH).replace('[', '&a [')}\nb: [*a]`), /aliases expanded.*nest deeper/)
  t.equal(problemOf(list(MAX_NODES - 3)), undefined)
  t.match(problemOf(list(MAX_NODES - 2)), /more keys and values/)
  t.match(problemOf([padding, 'k: &a0 x', ...laughs].join('\n')), /aliases expanded.*more keys and values/)
  t.match(problemOf(`a: &a ${'x'.repeat(1e6)}\nb: [*a, *a, *a, *a]`), /aliases expanded.*longer in all/)
  const keys = Array.from({ length: 5000 }, (_, i) => `k${i}`).join()
  t.match(problemOf(`${'{<<: '.repeat(60)}{${keys}}${'}'.repeat(60)}`), /merge keys expanded/)
  t.match(problemOf('#'.repeat(MAX_TEXT_LENGTH + 1)), /text is longer/)
})

t.test('a text is read once while it stays in the cache, which is bounded', async (t) => {
  const first = readValues('cached: 1\n')
  t.equal(readValues('cached: 1\n').values, first.values)
  t.not(readValues('cached: 1\n', { cache: false }).values, first.values)
  t.not(readValues('secret: 1\n', { cache: false }).values, readValues('secret: 1\n').values)
  for (let bytes = 0; bytes < READ_CACHE_BYTES; bytes += 2 ** 20) readValues(`${bytes}: ${'x'.repeat(2 ** 20)}\n`)
  t.not(readValues('cached: 1\n').values, first.values)
})

t.test('a tree has the same limits as a text, at any depth', async (t) => {
  const tree = (depth) => JSON.parse(`{"a": ${nested(depth).slice(3)}}`)
  t.equal(limitProblem(tree(MAX_DEPTH)), undefined)
  t.match(limitProblem(tree(MAX_DEPTH + 1)).message, /nest deeper/)
  t.match(limitProblem(tree(100_000)).message, /nest deeper/)
  t.equal(limitProblem({ a: new Array(MAX_NODES - 3).fill(1) }), undefined)
  t.match(limitProblem({ a: new Array(MAX_NODES - 2).fill(1) }).message, /more keys and values/)
  t.match(limitProblem(new Array(5).fill('x'.repeat(1e6))).message, /longer in all/)
})

t.test('what would void inline values is a problem', async (t) => {
  t.equal(inlineProblem({ '<<': ['\x01\u2028😀', 'yes'], ['k'.repeat(1022)]: null }), undefined)
  for (const bad of '\x7f\x85\x9f\ufffe') t.match(inlineProblem({ a: [{ b: bad }] }).message, /string holds a control/)
  t.match(inlineProblem({ a: { '\x85': 1 } }).message, /key holds a control/)
  t.match(inlineProblem({ ['k'.repeat(1023)]: 1 }).message, /key is longer/)
  t.match(inlineProblem({ ['<'.repeat(171)]: 1 }).message, /key is longer/)
})

t.test('a path is found on the line that sets it', async (t) => {
  const text = '# top\na: 0\na: &a\n  on: 1\nl:\n- x\n- k: 1\n  m: [1,\n    2]\nb: *a\nc:\n  z: 1\n  <<: *a\n'
  t.equal(lineOf(text, ['a']), 3)
  t.equal(lineOf(text, ['a', 'true']), 4)
  t.equal(lineOf(text, ['l', 1, 'm', 1]), 9)
  t.equal(lineOf(text, ['b', 'true']), 10)
  t.equal(lineOf(text, ['c', 'true']), 13)
  t.equal(lineOf(text, ['c', 'absent']), undefined)
  t.equal(lineOf('a: [', ['a']), undefined)
  t.equal(lineOf('a: 1\n? |\n  key', ['key\n']), 2, 'the last line is ended, as it is for the values')
})

t.test('texts that share a budget are read until they pass the limits of one tree, cached or not', async (t) => {
  const manyNodes = `a: [${'1,'.repeat(MAX_NODES * 0.6)}]\n`
  const manyCharacters = `#${'a'.repeat(MAX_TEXT_LENGTH * 0.8)}\n`
  const readBeforeRefusal = (text) => {
    const budget = { spent: 0 }
    const problems = Array.from({ length: 100 }, () => readValues(text, { budget }).problem?.message)
    return problems.findIndex((message) => message?.includes('in all'))
  }
  t.strictSame([manyNodes, manyNodes, manyCharacters, 'a: [', 'a: 1'].map(readBeforeRefusal), [2, 2, 3, 5, -1])
})
