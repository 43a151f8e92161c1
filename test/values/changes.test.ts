import t from 'tap'
import { changesBetween } from '../../src/values/changes.ts'

await t.test('changes name leaves, and a list is one leaf', async (t) => {
  const before = { same: 1, gone: { a: 1 }, list: [1], 'a.b': 1, shape: { x: 1 }, empty: {} }
  const after = JSON.parse('{"same": 1, "list": [1, 2], "a.b": "1", "shape": null, "__proto__": {"x": null}}')
  t.same(changesBetween(before, after).paths, [
    { path: '__proto__.x', change: 'added' },
    { path: 'a\\.b', change: 'changed' },
    { path: 'gone.a', change: 'removed' },
    { path: 'list', change: 'changed' },
    { path: 'shape', change: 'changed' },
  ])
  const many = changesBetween({}, Object.fromEntries(Array.from({ length: 600 }, (_, i) => [i, i])))
  t.same([many.paths.length, many.omitted], [500, 100])
})
