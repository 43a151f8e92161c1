import t from 'tap'
import { getAt, leavesOf, merge, overlaps, startsWith, withValue } from '../../src/values/tree.ts'
import { canonicalJson, isEqual, mapStrings } from '../../src/values/value.ts'

t.test('a number indexes only a list, and a string only the own keys of a map', async (t) => {
  const root = { list: [null], map: { 0: 'x' } }
  t.equal(getAt(root, ['list', 0]), null)
  t.equal(getAt(root, ['map', '0']), 'x')
  for (const path of [['list', '0'], ['list', 'length'], ['map', 0], ['constructor'], ['list', 0, 'a']]) {
    t.equal(getAt(root, path), undefined, path.join())
  }
})

t.test('withValue copies the way to the path and shares the rest', async (t) => {
  const root = { a: { b: 1 }, other: {} }
  const result = withValue(root, ['a', 'b', 2, 'c'], 'x')
  t.strictSame(result.a, { b: [null, null, { c: 'x' }] })
  t.strictSame(root.a, { b: 1 })
  t.equal(result.other, root.other)
})

t.test('withValue removes a key or an item, and makes nothing for one that is absent', async (t) => {
  const root = { a: { b: 1 }, list: [1, 2] }
  t.strictSame(withValue(root, ['a', 'b'], undefined).a, {})
  t.strictSame(withValue(root, ['list', 0], undefined).list, [2])
  t.equal(withValue(root, ['x', 'z'], undefined), root)
})

t.test('a list and a null are leaves, and an empty map is not', async (t) => {
  t.strictSame(leavesOf({ a: { list: [{ b: 1 }], empty: {} }, c: null }), [
    { path: ['a', 'list'], value: [{ b: 1 }] },
    { path: ['c'], value: null },
  ])
})

t.test('paths overlap when one starts with the other', async (t) => {
  t.ok(startsWith(['a', 0], ['a']))
  t.notOk(startsWith(['a'], ['a', 0]))
  t.ok(overlaps(['a'], ['a', 0]))
  t.notOk(overlaps(['a', '0'], ['a', 0]))
})

t.test('maps merge, anything else replaces, and only merged maps are new', async (t) => {
  const lower = { both: { a: 1 }, kept: { a: 1 }, list: [1, 2], nulled: { a: 1 }, scalar: 1 }
  const higher = { both: { b: 2 }, kept: {}, list: [3], nulled: null, scalar: { a: 1 } }
  const merged = merge(lower, higher)
  t.strictSame(merged, { both: { a: 1, b: 2 }, kept: { a: 1 }, list: [3], nulled: null, scalar: { a: 1 } })
  t.strictSame(lower.both, { a: 1 })
  t.equal(merged.scalar, higher.scalar)
})

t.test('__proto__ is plain data to every operation', async (t) => {
  const json = '{"__proto__":{"a":"x"}}'
  const values = JSON.parse(json)
  for (const result of [merge({}, values), withValue({}, ['__proto__', 'a'], 'x'), mapStrings(values, String)]) {
    t.equal(canonicalJson(result), json)
  }
  t.notOk(isEqual(JSON.parse('{"__proto__":{}}'), { b: {} }))
})

t.test('equality ignores the order of keys, but not types', async (t) => {
  t.ok(isEqual({ a: 1, b: [{}] }, { b: [{}], a: 1 }))
  t.equal(canonicalJson({ b: [{ d: 1, c: 2 }], a: 1 }), '{"a":1,"b":[{"c":2,"d":1}]}')
  for (const [a, b] of [
    [1, '1'],
    [[], {}],
    [{ a: null }, {}],
    [null, undefined],
    [[1], [1, 1]],
  ])
    t.notOk(isEqual(a, b))
})
