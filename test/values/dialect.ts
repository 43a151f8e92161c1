// Inputs with their right answers. The unit tests hold our code to them, and the differential tests hold Helm to them.

export const READINGS = [
  ['a: [yes, ON, y, True, No, off, N, yEs, "yes"]', { a: [true, true, true, true, false, false, false, 'yEs', 'yes'] }],
  ['a: [010, 0o10, 0644, 08, 0x1F, 0b11, 1_000, +1, 0b-1]', { a: [8, 8, 420, 8, 31, 3, 1000, 1, -1] }],
  ['a: [1.10, 1.0, 1e3, 12e03, .5, 1., 1e999]', { a: [1.1, 1, 1000, 12000, 0.5, 1, '1e999'] }],
  ['a: [9007199254740993, 123456789012345678901234567890]', { a: [9007199254740992, 1.2345678901234568e29] }],
  ['a: [1:30, 2024-01-02, 2024-01-02T03:04:05Z, =]', { a: ['1:30', '2024-01-02', '2024-01-02T03:04:05Z', '='] }],
  ['a: [~, Null, NULL, nUll]\nb:', { a: [null, null, null, 'nUll'], b: null }],
  ['a: [!!binary aGk=, !!str 1, !foo bar, !!int "3"]', { a: ['hi', '1', 'bar', 3] }],
  ['a: {x: 1}\na: {z: 2}', { a: { z: 2 } }],
  ['b: &b {x: 1}\nc: {<<: *b, x: 2}\nd: {z: 2, <<: *b}', { b: { x: 1 }, c: { x: 2 }, d: { x: 1, z: 2 } }],
  ['a: {<<: [{x: 1}, {x: 2}]}\n"<<": {x: 1}\nb: {!!merge <<: {x: 1}}', { a: { x: 1 }, '<<': { x: 1 }, b: { x: 1 } }],
  ['{on: a, n: b, 010: c, 1.50: d, 0x10: e, a.b: f}', { true: 'a', false: 'b', 8: 'c', 1.5: 'd', 16: 'e', 'a.b': 'f' }],
  ['# only a comment', {}],
  ['\ufeff# saved on Windows\r\na: |\r\n  x\r\n', { a: 'x\n' }],
  ['# licence\n---\na: 1\n...\n---\n# nothing more\n', { a: 1 }],
  ['a: [\n  1,\n]\nb: "one\ntwo"\n', { a: [1], b: 'one two' }],
  ['a: {b:, c:d}', { a: { 'b:': null, 'c:d': null } }],
  ['a: >-\n  one\n  two\n\n   three\nb: |+\n  x\n\n? c\n: 1', { a: 'one two\n\n three', b: 'x\n\n', c: 1 }],
  ['{\n\t"a": [1, "\\u00e9"]\n}', { a: [1, 'é'] }],
]

/** Text, the line of its problem, and the cause. */
export const REFUSED_BY_HELM = [
  ['a: 1\nb: .inf', 2, /\.inf/],
  ['a: 1\n~: 2', 2, /key is null/],
  ['a: {{ template }}', 1, /key is a map or a list/],
  ['- a', 1, /must be a map/],
  ['text', 1, /must be a map/],
  ['a: "\\/"', 1, /escape/],
  ['a: "\\ud83d\\ude00"', 1, /escape/],
  ['a:\n\tb: 1', 2, /tab/],
  ['a: b: c', 1, /holds ": "/],
  ['a:\n    b: "1"\n  c: 2', 3, /not indented/],
  ['a: 1\n  b: 2', 2, /runs over/],
  ['a: 1\nb\nc: 2', 2, /not followed by a colon/],
  ['a: 1\nb: "open\nc: 2', 2, /never closed/],
  ['a: [1,\n  2', 1, /never closed/],
  ['a: [http://x?y]', 1, /needs quotes/],
  ['a: *b', 1, /no anchor/],
  ['a: &a [*a]', 1, /alias of itself/],
  ['a: {<<: 1}', 1, /takes a map/],
  ['a: !!int x', 1, /type in its tag/],
  ['a: 1\nb: \x7f', 2, /control character/],
  [`${'k'.repeat(1025)}: 1`, 1, /key is longer/],
  [`a: &a [${'x,'.repeat(200)}]\nb: [${'*a,'.repeat(400)}]`, 2, /99%/],
]

/** Some reader takes these, but not all alike, or not as their author would expect. */
export const AMBIGUOUS = [
  ['a: 1\n---\nb: 2', 3, /more than one YAML document/],
  ['---\n---\na: 1', 3, /more than one YAML document/],
  ['a: 1\n--- {b: 2}', 2, /follows ---/],
  ['%YAML 1.1\n---\na: 1', 1, /directive/],
  ['  a: 1\nb: 2', 2, /not indented/],
  ['b: &b {x: 1}\nc:\n  x: 2\n  <<: *b', 4, /merge key/],
  ['on: x\n"true": z', 2, /become the same key/],
  ['b: &b {1: x}\nc: {<<: *b, "1": z}', 2, /become the same key/],
  ['3.14159265: x', 1, /would round/],
  ['a: !!binary /w==', 1, /not UTF-8/],
  ['a: 1 # x\u2028b: 2', 1, /unusual line break/],
  ['---\n\ufeffa: 1', 2, /byte order mark/],
  ['a: 1 # x\rb: 2', 1, /unusual line break/],
  [`a: 1\nb: ${'x'.repeat(4093)}`, 2, /4096 bytes/],
  [`a: 1\nb: x${'é'.repeat(4094)}`, 2, /4096 bytes/],
]

/** Mode, argument, the result (nothing for an error), and the values before. */
export const ASSIGNMENTS = [
  ['typed', 'a=TRUE,b=Null,c=yes,d=falſe', { a: true, b: null, c: 'yes', d: false }],
  ['typed', 'a=0,b=007,c=-007,d=+5', { a: 0, b: '007', c: -7, d: 5 }],
  ['typed', 'a=1.5,b=1000000,c=9223372036854775808', { a: '1.5', b: 1000000, c: '9223372036854775808' }],
  ['typed', 'a=,b=b=c,c="x",d=[],e=x\\,f=2,', { a: '', b: 'b=c', c: '"x"', d: '[]', e: 'x,f=2' }],
  ['typed', 'a\\.b=1,\\c.\\d=1,e=x\\', { 'a.b': 1, c: { d: 1 }, e: 'x' }],
  ['typed', 'a={x,1,true,null},b={},c={x}d=2', { a: ['x', 1, true, null], b: [''], c: ['x'], d: 2 }],
  ['typed', 'p=x\\\\,k=y', { p: 'x\\', k: 'y' }],
  ['typed', 'a[2]=x,b[1][1]=x', { a: [null, null, 'x'], b: [null, [null, 'x']] }],
  ['typed', 'a[0].b=1,a[0].c=2,d[+1]=x,d[00]=z', { a: [{ b: 1, c: 2 }], d: ['z', 'x'] }],
  ['typed', 'c.b=,a[0].b=', { c: { b: '' }, a: [] }],
  ['typed', 'a[0].b=', { a: [{ b: '' }] }, { a: [1] }],
  ['typed', 'a.b=2,a=1', { a: 1 }],
  ['typed', 'a[1]=x', { a: [1, 'x', 3] }, { a: [1, 2, 3] }],
  ['typed', '=1,.a=1', {}],
  ['typed', 'a= x , b=1', { a: ' x ', ' b': 1 }],
  ['string', 'a=true,b=null,c={1,2}', { a: 'true', b: 'null', c: ['1', '2'] }],
  ['literal', 'a=x,b={1}', { a: 'x,b={1}' }],
  ['literal', 'a\\.b=1', { 'a\\': { b: '1' } }],
  ['literal', 'a,b[0]=1', { 'a,b': ['1'] }],
  ['typed', 'a.b=1', undefined, { a: null }],
  ...['a=x,y', 'a', 'a..b=1', 'a={x', 'a[0]b=1', 'a[-1]=x', 'a[65537]=x', 'a=1,a.b=2', `${'a.'.repeat(31)}a=1`].map(
    (argument) => ['typed', argument, undefined],
  ),
]

/** An input as part of a test's title. */
export function titled(text: string) {
  return JSON.stringify(text.slice(0, 50)).replace(/[^ -~]|#/g, '?')
}
