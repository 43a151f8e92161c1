import t from 'tap'
import { asSarif } from '../../src/cli/output/ci.ts'
import { paintFor } from '../../src/cli/output/terminal.ts'
import { helmRelease, policy, tree } from './tree.ts'

const AWKWARD = '\u001b[2J\n::error::x\u202e</failure>&"```\n[a](b){0}%0A'
const quoted = JSON.stringify(AWKWARD)
const FILES = {
  'p.yaml': policy('lock: [locked]'),
  'old/a.yaml': helmRelease('web'),
  'in/a b,c:d.yaml': helmRelease('web', `values: {locked: {${quoted}: ${quoted}}}`),
  'in/fine.yaml': helmRelease('fine'),
  'in/broken.yaml': helmRelease('broken', 'a: b: c'),
}
// eslint-disable-next-line no-control-regex
const UNSAFE = /[\0-\x09\x0b-\x1f\x7f-\x9f\u202e]|^::error::x/m

t.test('no format lets a key or value out as anything but text', async (t) => {
  const { run } = tree(t, FILES)
  const file = 'in/a b,c:d.yaml'
  for (const args of [
    ['check', file],
    ['check', '-o', 'json', file],
    ['explain', file],
    ['diff', 'old', file],
  ]) {
    const { stdout } = await run([...args, '-p', 'p.yaml'])
    t.match(stdout, /\\u001b/, args.join(' '))
    t.notMatch(stdout, UNSAFE)
  }
  const { stdout } = await run(['diff', '-o', 'markdown', '-p', 'p.yaml', 'old', file])
  t.same(
    stdout.match(/^\s*```.*/gm).map((fence) => fence.trim()),
    ['```diff', '```'],
  )
  t.notMatch(stdout.replace(/^```diff[^]*^```/m, ''), /\[a\]|<\/failure>/)
})

t.test('SARIF holds findings and broken files, with their places', async (t) => {
  const { status, stdout } = await tree(t, FILES).run('check -p p.yaml -o sarif in')
  const { version, runs } = JSON.parse(stdout)
  const [{ tool, results }] = runs
  t.same([status, version], [2, '2.1.0'])
  t.same(
    results.map(({ ruleId, level, locations: [{ physicalLocation }] }) => [
      ruleId,
      level,
      physicalLocation.artifactLocation.uri,
      physicalLocation.region.startLine,
    ]),
    [
      ['file', 'error', 'in/broken.yaml', 6],
      ['lock', 'error', 'in/a%20b%2Cc%3Ad.yaml', 6],
    ],
  )
  t.ok(results.every(({ ruleId }) => tool.driver.rules.some(({ id }) => id === ruleId)))
  t.notMatch(results[1].message.text.replace(/\\[^]/g, ''), /[[\]]/)
})

t.test('JUnit has a case for each release and each broken file', async (t) => {
  const { stdout } = await tree(t, FILES).run('check -p p.yaml -o junit in')
  t.match(stdout, '<testsuite name="valuesguard check" tests="3" failures="1" errors="1">')
  t.same(
    stdout.match(/<\/?\w+/g).join(''),
    '<testsuites<testsuite<testcase<error</error</testcase<testcase<failure</failure</testcase<testcase</testcase</testsuite</testsuites',
  )
  t.notMatch(stdout, /&(?!#\d+;)/)
  t.notMatch(stdout, UNSAFE)
})

t.test('GitHub annotations are one line each, with escaped properties', async (t) => {
  const { stdout } = await tree(t, FILES).run('check -p p.yaml -o github in')
  t.same(stdout.match(/^::.*?::/gm), [
    '::error file=in/broken.yaml,line=6,title=valuesguard file::',
    '::error file=in/a b%2Cc%3Ad.yaml,line=6,title=valuesguard lock::',
  ])
  t.match(stdout, '%250A')
  t.notMatch(stdout, UNSAFE)
})

t.test('colour needs a terminal that has it', async (t) => {
  const red = (stream) => paintFor(stream)('red', 'x')
  t.equal(red({ isTTY: true, hasColors: () => true }), '\u001b[31mx\u001b[39m')
  t.equal(red({ isTTY: true, hasColors: () => false }), 'x')
  t.notMatch((await tree(t, FILES).run('check old', { env: { FORCE_COLOR: '1' } })).stdout, UNSAFE)
})

t.test('every SARIF result has a location, even with no file', async (t) => {
  const { run } = tree(t, { 'p.yaml': policy('lock: [a]') })
  const { stdout } = await run('check -p p.yaml -o sarif -', { input: helmRelease('web', 'values: {a: 1}') })
  const placesIn = (sarif) => JSON.parse(sarif).runs[0].results.map(({ locations }) => locations[0].physicalLocation)
  t.same(placesIn(stdout), [{ artifactLocation: { uri: 'standard-input' }, region: { startLine: 6 } }])
  t.same(placesIn(asSarif({ releases: [], diagnostics: [{ level: 'warning', reason: 'nothing was found' }] })), [
    { artifactLocation: { uri: 'no-file' }, region: { startLine: 1 } },
  ])
})
