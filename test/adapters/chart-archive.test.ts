// The name and version of a chart that a HelmChart embeds.
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import t from 'tap'
import { Header, Pax } from 'tar'
import { chartInArchive } from '../../src/adapters/chart-archive.ts'
import { SizeLimit, TooLarge } from '../../src/webhook/size.ts'
import { tree } from '../cli/tree.ts'
import { check, config, helmChart, packaged } from '../engine/world.ts'

function entry(path, content = '') {
  const body = Buffer.from(content)
  const block = Buffer.alloc(512 + Math.ceil(body.length / 512) * 512)
  new Header({ path, size: body.length, type: 'File', mode: 0o644 }).encode(block)
  body.copy(block, 512)
  return block
}
const zipped = (bytes) => gzipSync(bytes).toString('base64')
const archive = (...entries) => zipped(Buffer.concat([...entries, Buffer.alloc(1024)]))
const filler = (mebibytes) => entry('shop/big', Buffer.alloc(mebibytes * 2 ** 20))

const TEXT = 'apiVersion: v2\nname: shop\nversion: 3.1.0\n'
const METADATA = entry('shop/Chart.yaml', TEXT)
const SHOP = { name: 'shop', version: '3.1.0' }

t.test('what helm package writes is read', async (t) => {
  const { root } = tree(t, { 'src/Chart.yaml': TEXT, [`src/files/${'long'.repeat(40)}`]: 'x' })
  execFileSync('helm', ['package', 'src'], { cwd: root })
  t.same(chartInArchive(readFileSync(join(root, 'shop-3.1.0.tgz'), 'base64')), SHOP)
})

t.test('the top Chart.yaml is found however it was packed', async (t) => {
  const longPath = new Pax({ path: `${'x'.repeat(200)}/Chart.yaml` }).encode()
  for (const [name, text] of Object.entries({
    'after a subchart': archive(entry('shop/charts/db/Chart.yaml', 'name: db\nversion: 1.0.0'), METADATA),
    'in wrapped base64': archive(METADATA).replace(/.{60}/g, '$&\n'),
    'with a BOM and CRLF': archive(entry('./Chart.yaml', `\uFEFF${TEXT.replaceAll('\n', '\r\n')}`)),
    'under a long path': archive(longPath, entry('cut', TEXT)),
  }))
    t.same(chartInArchive(text), SHOP, name)
})

t.test('an archive that is corrupt, ambiguous or too large has an unknown version', async (t) => {
  for (const [name, chartContent] of Object.entries({
    'no base64': '%%%',
    'cut short': archive(METADATA).slice(0, -20),
    'no tar': zipped('text '.repeat(200)),
    'half an entry': zipped(METADATA.subarray(0, 520)),
    'zipped twice': zipped(Buffer.from(archive(METADATA), 'base64')),
    'no Chart.yaml': archive(entry('shop/values.yaml')),
    'two of them': archive(METADATA, entry('other/Chart.yaml', TEXT)),
    'bad YAML': archive(entry('shop/Chart.yaml', 'name: [')),
    'no version': archive(entry('shop/Chart.yaml', 'name: shop')),
    'a huge Chart.yaml': archive(entry('shop/Chart.yaml', TEXT + '#'.repeat(70_000))),
    'too many bytes': archive(METADATA, filler(16)),
    'too many entries': archive(METADATA, ...Array(5000).fill(entry('shop/empty'))),
  })) {
    const policy = { match: [{ charts: ['web'], chartVersion: '<2' }] }
    const { chartVersion, matched } = check(helmChart({ chartContent }), { policy })
    t.same([chartVersion, matched.policies], [undefined, ['p0']], name)
  }
})

t.test('policies go by the archive, and by the name of the object', async (t) => {
  const spec = { chart: 'claimed', version: '1.0.0', chartContent: archive(METADATA) }
  const selectors = [
    { chartVersion: '<2' },
    { chartVersion: '3.x' },
    ...['shop', 'app', 'claimed'].map((name) => ({ charts: [name] })),
  ]
  const policy = selectors.map((selector) => ({ match: [selector] }))
  const matched = (release, objects = []) => check(release, { policy, objects }).matched.policies.toSorted()
  t.same(matched(helmChart(spec)), ['p1', 'p2', 'p3'])
  t.same(matched(config(), [helmChart(spec)]), ['p1', 'p2', 'p3'])
  t.same(matched(packaged(spec)), ['p1', 'p2', 'p3', 'p4'])
  const denied = (rule) => check(helmChart(spec), { policy: { allowCharts: [rule] } }).denied
  t.same([SHOP, { name: 'app' }, { repository: '*' }].map(denied), [[], ['allowCharts'], ['allowCharts']])
})

t.test('a small object whose archive inflates far leaves the main thread, and is still read', async (t) => {
  t.doesNotThrow(() => new SizeLimit().count(helmChart({ chartContent: archive(METADATA, filler(1)) })))
  const chartContent = archive(METADATA, filler(3))
  t.throws(() => new SizeLimit().count(helmChart({ chartContent })), new TooLarge())
  t.same(chartInArchive(chartContent), SHOP)
})
