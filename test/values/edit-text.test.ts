import t from 'tap'
import { parse } from 'yaml'
import { applySplices, rewriteText } from '../../src/values/edit-text.ts'
import { readValues } from '../../src/values/read.ts'

/** Title, text, wanted values, and the text after. Asking for the first values again gives the first text. */
const REVERSIBLE = [
  ['new keys go last, sorted', 'z: 010 # why\n\n# end\n', { b: 1, z: 8, a: 2 }, 'z: 010 # why\na: 2\nb: 1\n\n# end\n'],
  [
    'indentation is followed',
    'a:\n    l:\n    - 1\n',
    { a: { l: [1, 2] }, b: { m: [1] } },
    'a:\n    l:\n    - 1\n    - 2\nb:\n    m:\n    - 1\n',
  ],
  ['a comment stays under its key', 'a:\n  b: 1\n  # c: 2\n', { a: { b: 1 }, d: 3 }, 'a:\n  b: 1\n  # c: 2\nd: 3\n'],
  ['quotes are kept', `a: 'x'  # one\nb: "x"\n`, { a: 'z', b: 'z' }, `a: 'z'  # one\nb: "z"\n`],
  ['CRLF and a BOM are kept', '\ufeffa: 1\r\n', { a: 1, b: { c: 2 } }, '\ufeffa: 1\r\nb:\r\n  c: 2\r\n'],
  ['a missing final newline stays missing', 'a: 1', { a: 1, b: 'x\nz' }, 'a: 1\nb: "x\\nz"'],
  ['empty text takes keys', '', { a: [{ b: 1, c: [] }] }, 'a:\n  - b: 1\n    c: []\n'],
  ['comments alone take keys', '# none', { a: 1 }, '# none\na: 1'],
  ['keys go inside the document', '---\na: 1\n---\n', { a: 1, b: 2 }, '---\na: 1\nb: 2\n---\n'],
  ['flow stays flow', 'a: {b: 1}\nc: []\n', { a: { b: 1, d: ['x:z'] }, c: [1] }, 'a: {b: 1, d: ["x:z"]}\nc: [1]\n'],
  ['compact JSON stays JSON', '{"a":1}', { a: 1, b: { c: 'x' } }, '{"a":1,"b":{"c":"x"}}'],
  ['indented JSON stays JSON', '{\n\t"a": 1\n}\n', { a: 1, b: 'x' }, '{\n\t"a": 1,\n\t"b": "x"\n}\n'],
  ['a key is found under its converted name', 'on: 1\n', { true: 2 }, 'on: 2\n'],
  ['the last duplicate is edited', 'a: 1\na: 2\n', { a: 3 }, 'a: 1\na: 3\n'],
  [
    'a merged key is overridden',
    'a: &a {x: 1}\nb:\n  <<: *a\n',
    { a: { x: 1 }, b: { x: 1, z: 2 } },
    'a: &a {x: 1}\nb:\n  <<: *a\n  z: 2\n',
  ],
  ['an anchor and its alias change together', 'a: &a x\nb: *a\n', { a: 'z', b: 'z' }, 'a: &a z\nb: *a\n'],
  [
    'an item is edited in place',
    'l:\n- i: x # one\n- 0x10\n',
    { l: [{ i: 'z' }, 16, 1] },
    'l:\n- i: z # one\n- 0x10\n- 1\n',
  ],
  ['an item goes in front', 'l:\n- b # two\n', { l: ['a', 'b'] }, 'l:\n- a\n- b # two\n'],
  ['lines become a block', 'a: 1\n', { a: 1, b: 'x\n\nz\n', c: 'x\nz' }, 'a: 1\nb: |\n  x\n\n  z\nc: |-\n  x\n  z\n'],
]

const ONE_WAY = [
  [
    'an edit does not leak to an alias',
    'a: &a {x: 1}\nb: *a\n',
    { a: { x: 2 }, b: { x: 1 } },
    'a: &a {x: 2}\nb:\n  x: 1\n',
  ],
  [
    'an edit does not leak to a merge',
    'a: &a {x: 1}\nb: {<<: *a}\n',
    { a: { x: 2 }, b: { x: 1 } },
    'a: &a {x: 2}\nb: {<<: {x: 1}}\n',
  ],
  ['an alias outlives its anchor', 'a: &a 1\nb: *a # why\n', { b: 1 }, 'b: 1 # why\n'],
  [
    'a merged key can be removed',
    'a: &a {x: 1, z: 2}\nb:\n  <<: *a\n',
    { a: { x: 1, z: 2 }, b: { z: 2 } },
    'a: &a {x: 1, z: 2}\nb:\n  z: 2\n',
  ],
  ['every duplicate is removed', 'a: 1\nb: 2\na: 3\n', { b: 2 }, 'b: 2\n'],
  [
    'an item is removed from the middle',
    'l:\n- a # 1\n- b # 2\n- c # 3\n',
    { l: ['a', 'c'] },
    'l:\n- a # 1\n- c # 3\n',
  ],
  ["an item's first key is removed", 'l:\n- a: 1\n  b: 2\n', { l: [{ b: 2 }] }, 'l:\n- b: 2\n'],
  ['an emptied map stays a map', 'a: # why\n  b: 1\n', { a: {} }, 'a: {} # why\n'],
  ['null becomes a map', 'a: # why\nb: 1\n', { a: { c: 1 }, b: 1 }, 'a: # why\n  c: 1\nb: 1\n'],
  ['an empty flow value keeps its space', 'a: {b: , c: 1}\n', { a: { b: null } }, 'a: {b: }\n'],
  ['a block scalar swallows no comment', '# top\na: |\n  x\nb:\n  # c\n', { a: 'x\n' }, '# top\na: |\n  x\n'],
  ['a new block swallows no comment', 'a: 1\n  # c\n', { a: 'x\nz' }, 'a: "x\\nz"\n  # c\n'],
  ['a key that would collide is written afresh', '<<: {on: 1}\n', { true: 2 }, '"true": 2\n'],
  ['the last line never fills the buffer of Helm', 'a: 1', { a: 'x'.repeat(4091) }, `a: "${'x'.repeat(4091)}"\n`],
]

for (const edit of [...REVERSIBLE, ...ONE_WAY]) {
  const [title, before, wanted, after] = edit
  t.test(title, async (t) => {
    const { text, undo } = rewriteText(before, wanted)
    t.equal(text, after)
    t.equal(applySplices(text, undo), before)
    if (REVERSIBLE.includes(edit)) t.equal(rewriteText(text, readValues(before).values).text, before)
  })
}

t.test('equal values leave the text alone', async (t) => {
  t.strictSame(rewriteText('b:   yes\na: 0x10', { a: 16, b: true }), { text: 'b:   yes\na: 0x10', undo: [] })
})

t.test('the undo holds only what changed', async (t) => {
  const { undo } = rewriteText('image: docker.io/a\nb: 1\n', { image: 'hub/a', b: 1, c: 2 })
  t.strictSame(undo, [
    [7, 3, 'docker.io'],
    [18, 5, ''],
  ])
})

t.test('what we write means the same in YAML 1.1 and 1.2', async (t) => {
  const words = ['y', 'No', 'null', '~', '', '010', '1e3', 'e3', '1:30', '2024-01-02', '.inf', '0o7', '<<', '=', 'a:']
  const wanted = Object.fromEntries(words.map((word) => [word, word]))
  for (const version of ['1.1', '1.2']) t.strictSame(parse(rewriteText('', wanted).text, { version }), wanted)
})

t.test('text with a problem, and values that no text can hold, are refused', async (t) => {
  t.throws(() => rewriteText('a: 1\n---\nb: 2', { a: 1 }), { line: 3, message: /more than one/ })
  t.throws(() => rewriteText('', { ['k'.repeat(1025)]: 1 }), /cannot be written/)
  t.throws(() => rewriteText('', { a: '\ud800' }), /cannot be written/)
})

t.test('a huge margin is not repeated without bound', async (t) => {
  const [margin, a] = [' '.repeat(1e6), new Array(5000).fill('x')]
  for (const text of [`${margin}a: x\n`, `a: [\n${margin}x]\n`]) t.throws(() => rewriteText(text, { a }), /the limit/)
})

t.test('forged splices are refused', async (t) => {
  const splices = [null, [0, 1], [-1, 1, ''], [0, -1, ''], [0.5, 1, ''], ['0', 1, ''], [0, 1, 1], [2, 2, '']]
  const disordered = [
    [1, 1, ''],
    [0, 1, ''],
  ]
  for (const forged of [null, {}, 'text', disordered, ...splices.map((splice) => [splice])]) {
    t.throws(() => applySplices('abc', forged), /splices? (is|are) /, JSON.stringify(forged))
  }
})
