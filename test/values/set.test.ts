import t from 'tap'
import { MAX_SET_DOTS, MAX_SET_INDEX } from '../../src/values/limits.ts'
import { applySet } from '../../src/values/set.ts'
import { ASSIGNMENTS, titled } from './dialect.ts'

t.test('arguments follow the grammar of Helm', async (t) => {
  for (const [mode, argument, result, before = {}] of ASSIGNMENTS) {
    const values = structuredClone(before)
    const apply = () => (applySet(values, argument, mode), values)
    if (result) t.strictSame(apply(), result, titled(argument))
    else t.throws(apply, /path|key|list/, titled(argument))
  }
})

t.test('every assigned path is returned, also one that hides in a value', async (t) => {
  t.strictSame(applySet({}, 'a={x}b.c[1]=2,d\\.e=3,', 'typed'), [['a'], ['b', 'c', 1], ['d.e']])
  t.strictSame(applySet({}, '=1,a[0].b=', 'typed'), [['a']])
})

t.test('a write inside a list changes it, and growing it makes a new one', async (t) => {
  const list = [1, 2]
  const values = { list }
  applySet(values, 'list[0]=x,list[2]=y,list[1]=z', 'typed')
  t.strictSame(list, ['x', 2])
  t.strictSame(values.list, ['x', 'z', 'y'])
})

t.test('__proto__ is plain data', async (t) => {
  const values = {}
  applySet(values, '__proto__.x=1,constructor.prototype.x=1', 'typed')
  t.equal(JSON.stringify(values), '{"__proto__":{"x":1},"constructor":{"prototype":{"x":1}}}')
  t.equal({}.x, undefined)
})

t.test("Helm's longest path and highest index are accepted, and deep lists are not", async (t) => {
  t.equal(applySet({}, `${'a.'.repeat(MAX_SET_DOTS)}a=1`, 'typed')[0].length, MAX_SET_DOTS + 1)
  t.strictSame(applySet({}, `a[${MAX_SET_INDEX}]=1`, 'typed'), [['a', MAX_SET_INDEX]])
  t.throws(() => applySet({}, `a${'[0]'.repeat(100_000)}=1`, 'typed'), /nest deeper/)
})

t.test('high indices cannot exhaust memory, in one argument or in many', async (t) => {
  const assignments = Array.from({ length: 10_000 }, (_, i) => `a${i}[${MAX_SET_INDEX}]=1`)
  const [values, budget] = [{}, { spent: 0 }]
  t.throws(() => applySet({}, assignments.join(), 'typed'), /allocate more/)
  t.throws(() => assignments.map((one) => applySet(values, one, 'typed')), /allocate more/)
  t.throws(() => assignments.map((one) => applySet({}, one, 'typed', budget)), /allocate more/)
})
