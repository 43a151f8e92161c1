import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import t from 'tap'
import { stringify } from 'yaml'
import { entriesIn } from '../../src/charts/fetch/chart-index.ts'
import { pickVersion } from '../../src/policy/versions.ts'
import { emptyChart, startChartRepository } from '../support/chart-repository.ts'
import { needs, tool } from '../support/tools.ts'

const entry = (name, version) => ({
  annotations: { changes: '- kind: added\n  version: 9.9.9\n\nweb:\nurls:\n- wrong' },
  dependencies: [{ name: 'db', version: '7.0.0' }],
  digest: 'abc',
  name,
  urls: [`${name}-${version}.tgz`, 'second'],
  version,
})
const chart = (name) => [entry(name, '1.10'), entry(name, '1.9.0')]
const index = { apiVersion: 'v1', entries: { 'a-web': chart('a-web'), web: chart('web'), webs: chart('webs') }, generated: 'now' }
const read = (text, name = 'web') => entriesIn(Buffer.from(text), name, 'index.yaml')

t.test('an index reads the same however it is written', async (t) => {
  const asHelm = stringify(index, { indentSeq: false })
  const spellings = {
    asHelm,
    indented: stringify(index, { indent: 4 }),
    json: JSON.stringify(index),
    flow: stringify(index, { collectionStyle: 'flow' }).replace(/^/, '---\n'),
    windows: `\ufeff${asHelm.replaceAll('\n', '\r\n')}`,
    commented: `---\n${asHelm.replace('  web:\n  -', '# note\n  "web": # note\n\n  -')}`,
  }
  const expected = ['1.10', '1.9.0'].map((version) => ({ version, url: `web-${version}.tgz`, digest: 'abc' }))
  for (const [name, text] of Object.entries(spellings)) {
    t.same(read(text), expected, name)
    t.same(read(text, 'absent'), [], name)
  }
})

t.test("only the chart's own lines count towards the limit on parsing", async (t) => {
  const large = (more) => `entries:\n  web:\n${`  - version: 1.0.0\n    urls: [a]\n${more}`.repeat(3000)}`
  t.equal(read(large(`    description: ${'x'.repeat(1000)}\n`)).length, 3000)
  t.throws(() => read(large(`    digest: ${'x'.repeat(1000)}\n`)), /limit of 1 MiB/)
})

t.test('an index of many short items is refused before it is parsed', async (t) => {
  t.throws(() => read(`entries: {web: [${'{},'.repeat(40_000)}]}`), /more items than the limit of 100000$/)
  t.throws(() => read(`{"entries": {"web": [${'{},'.repeat(600_000)}{}]}}`), /more items than the limit of 1000000$/)
})

await t.test('a range picks the version that Helm picks', needs('helm'), async (t) => {
  const versions = '0.1.0 0.2.5 1.2.0 v1.2.3 1.10.0+up1 1.11.0-rc.1 2.0.0-beta.2 2.0.0 2.1 3.0.0-rc.1'.split(' ')
  const repository = await startChartRepository()
  t.teardown(() => repository.stop())
  for (const version of versions) repository.add(emptyChart('web', version))
  const home = t.testdir()
  const env = { HOME: home, HELM_CACHE_HOME: join(home, 'cache') }
  const ranges = [
    ...'* 1.2.3 1.2 1.x 1.10.0 ^0.1 ~1.2.0 <2.0.0 >=0.0.0-0 *-0 ~1.11.0-0 >2.1 4.x'.split(' '),
    ...['>=1.0.0-0 <2.0.0', '>=1, <3, !=2.1.0', '1.0 - 1.5', '^1.0.0 || >=4.0.0-0'],
  ]
  for (const range of ranges) {
    const args = ['show', 'chart', 'web', '--repo', repository.url, `--version=${range}`]
    const { stdout } = await promisify(execFile)(tool('helm'), args, { env }).catch((error) => error)
    t.equal(pickVersion(range, versions), /^version: "?([^"\n]+)/m.exec(stdout)?.[1], range)
  }
})
