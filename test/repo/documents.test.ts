import t from 'tap'
import { parseDocuments } from '../../src/repo/documents.ts'
import { locateIn, positionOf } from '../../src/repo/positions.ts'

const map = (name, data = '{}') => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata: ${data}\n`
const object = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: {} })
const item = (name, pad = '') => `${pad}- ${map(name).trimEnd().replaceAll('\n', `\n${pad}  `)}\n`
const json = (value, indent = 2) => JSON.stringify(value, null, indent)
const read = (text) => parseDocuments(text, 'f.yaml')

const SPELLINGS = {
  'a plain stream': [`${map('a')}---\n${map('b')}`, [1, 6]],
  'CRLF line ends': [`${map('a')}---\n${map('b')}`.replaceAll('\n', '\r\n'), [1, 6]],
  'empty documents and comments': [`# top\n---\n---\n${map('a')}--- # next\n\n${map('b')}---\n# end`, [4, 10]],
  'a directive and end markers': [`%YAML 1.1\n---\n${map('a')}...\n${map('b')}...\n`, [3, 8]],
  'a List as kubectl prints it': [`apiVersion: v1\nitems:\n${item('a')}${item('b')}kind: List\n`, [3, 7]],
  'an indented List': [`kind: ConfigMapList\nitems:\n  # one\n${item('a', '  ')}\n${item('b', '  ')}`, [4, 9]],
  'a List whose items share an anchor': [
    `kind: List\nitems:\n${item('a').replace('data: {}', 'data: &d {}')}${item('b').replace('data: {}', 'data: *d')}`,
    [3, 7],
  ],
  'a JSON List': [json({ kind: 'List', items: [object('a'), object('b')] }), [4, 12]],
  'JSON objects one after another': [`${json(object('a'), '\t')}\n${json(object('b'), 0)}`, [1, 9]],
}

for (const [name, [text, lines]] of Object.entries(SPELLINGS)) {
  t.test(`${name} gives the objects and their lines`, async (t) => {
    const { documents, broken } = read(text)
    t.same(broken, [])
    t.strictSame(
      documents.map(({ value }) => value),
      [object('a'), object('b')],
    )
    t.strictSame(
      documents.map((document) => positionOf(document).line),
      lines,
    )
  })
}

t.test('scalars, anchors and merge keys are read as kubectl reads them', async (t) => {
  const { documents } = read('a: &a {yes: on, mode: 0755, day: 2027-01-01, at: 1:30}\nb:\n  <<: *a\n  v: ${VAR}\n')
  t.strictSame(documents[0].value.b, { true: true, mode: 493, day: '2027-01-01', at: '1:30', v: '${VAR}' })
})

t.test('a broken document is reported at its line, and its neighbours are read', async (t) => {
  const { documents, broken } = read(`${map('a')}---\nkind: X\nspec:\n\tbad: 1\n---\n${map('b')}`)
  t.equal(documents.length, 2)
  t.match(broken, [{ error: { position: { file: 'f.yaml', line: 8 } } }])
})

t.test('what pasting brings along is named', async (t) => {
  t.match(read(`\`\`\`yaml\n${map('a')}`).broken[0].error.message, /^f\.yaml:1: a Markdown fence/)
  t.match(read(map('a').replace(' ', '\u00a0')).broken[0].error.message, /^f\.yaml:1: a no-break space/)
})

t.test('depth and aliases past their limits are refused', async (t) => {
  const levels = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`)
  t.match(read(['a0: &a0 x', ...levels].join('\n')).broken[0].error.message, /aliases/)
  t.match(read(`a: ${'['.repeat(50_000)}`).broken[0].error.message, /deeper/)
  t.match(read(`{"a": ${'['.repeat(50_000)}${']'.repeat(50_000)}}`).broken[0].error.message, /deeper/)
})

t.test('a List may be larger than any one object may', async (t) => {
  const items = Array.from({ length: 30 }, (_, i) => item(`m${i}`).replace('{}', `{k: ${'x'.repeat(100_000)}}`))
  t.equal(read(`kind: List\nitems:\n${items.join('')}`).documents.length, 30)
})

t.test('a path inside text has a line of its own only in a literal block', async (t) => {
  const spot = { field: ['data', 'v'], path: ['a', 'b'] }
  const lineIn = (scalar, at = spot) => locateIn(read(map('a', `\n  v: ${scalar}`)).documents[0], at).line
  t.equal(lineIn('|- # why\n\n    a:\n      b: 1'), 8)
  t.equal(lineIn('|\n    x: 1\n    a: {}'), 7, 'the nearest key above a missing one')
  t.equal(lineIn('|\n    x\n    y', { field: spot.field, line: 2 }), 7)
  t.equal(lineIn('"a:\\n  b: 1"'), 5)
})
