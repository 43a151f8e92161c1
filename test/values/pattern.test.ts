import t from 'tap'
import {
  ANY_DEPTH,
  ANY_ITEM,
  ANY_KEY,
  covers,
  findAll,
  formatPath,
  isConcrete,
  parsePattern,
  reachesBelow,
} from '../../src/values/pattern.ts'

t.test('a path is written as for --set, with wildcards', async (t) => {
  const text = 'a\\.b[0][*].*.**.\\*'
  t.strictSame(parsePattern(text), ['a.b', 0, ANY_ITEM, ANY_KEY, ANY_DEPTH, '*'])
  t.equal(formatPath(parsePattern(text)), text)
  t.ok(isConcrete(parsePattern('a[0].\\*')))
  t.notOk(isConcrete(parsePattern('a[*]')))
})

t.test('a malformed path is refused', async (t) => {
  for (const text of [
    '',
    'a.',
    '.a',
    'a..b',
    '[0]',
    'a[x]',
    'a[0]b',
    'a]',
    'a\\',
    'a*',
    '***',
    `${'a.'.repeat(64)}a`,
  ]) {
    t.throws(() => parsePattern(text), /key|list item|at most/, text)
  }
})

t.test('a pattern covers what it matches and everything under that', async (t) => {
  const isCovered = (text, ...path) => covers(parsePattern(text), path)
  t.ok(isCovered('a.*', 'a', 'b', 0))
  t.ok(isCovered('**.b', 'b'))
  t.ok(isCovered('a.**.b', 'a', 0, 'x', 'b'))
  t.notOk(isCovered('a.b', 'a'))
  t.notOk(isCovered('a.*', 'a', 0))
  t.notOk(isCovered('a[*]', 'a', 'b'))
  t.notOk(isCovered(`${'**.a.'.repeat(30)}b`, ...new Array(60).fill('a')))
})

t.test('a pattern reaches below the paths that lead to its matches', async (t) => {
  t.ok(reachesBelow(parsePattern('a.*.c'), ['a', 'b']))
  t.ok(reachesBelow(parsePattern('**.c'), ['x', 'c']))
  t.notOk(reachesBelow(parsePattern('a.b'), ['a', 'b']))
  t.notOk(reachesBelow(parsePattern('a.b'), ['x']))
})

t.test('findAll gives each match once, outer ones first', async (t) => {
  const root = { a: { a: null }, list: [{ a: 1 }, 2] }
  const found = (text) => findAll(root, parsePattern(text)).map(({ path }) => formatPath(path))
  t.strictSame(found('**.**.a'), ['a', 'a.a', 'list[0].a'])
  t.strictSame(found('list[*]'), ['list[0]', 'list[1]'])
  t.strictSame(found('list.*'), [])
  t.strictSame(findAll(root, ['a', 'a']), [{ path: ['a', 'a'], value: null }])
})
