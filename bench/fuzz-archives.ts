// Fuzzes both readers of a chart's archive: the one that finds its name, and the one that unpacks it.
import assert from 'node:assert/strict'
import { mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { Header, Pax, type HeaderData } from 'tar'
import { chartInArchive, chartInBytes, isSlowArchive } from '../src/adapters/chart-archive.ts'
import { copyChart } from '../src/charts/chart-copy.ts'
import { HelmError } from '../src/charts/helm.ts'
import type { Value } from '../src/values/value.ts'
import type { Random } from '../test/generate/random.ts'
import { YAML_PIECES } from '../test/generate/yaml.ts'
import { damagedBytes } from './fuzz-damage.ts'

const METADATA = 'apiVersion: v2\nname: app\nversion: 1.10.0\n'
const PATHS = ['values.yaml', 'templates/a.yaml', 'templates', 'charts', 'charts/a/Chart.yaml', '.helmignore/a']
const SUBCHARTS = ['charts/a.tgz', 'charts/b.tgz', 'charts/a.tgz.unpacked', `charts/${'n'.repeat(250)}.tgz`]
const PATH_PIECES = ['/', '\\', '.', '../', './', 'Chart.yaml', 'C:', '\0', '\n', 'é', 'n'.repeat(260)]
const TYPES = [
  'Directory',
  'SymbolicLink',
  'Link',
  'FIFO',
  'ContiguousFile',
  'ExtendedHeader',
  'NextFileHasLongPath',
] as const

function entry(random: Random, name: string, body: Buffer, odds: number): Buffer[] {
  const path = random.oneIn(odds) ? random.damage(`app/${name}`, PATH_PIECES) : `app/${name}`
  const fields: HeaderData = { path, type: 'File', mode: 0o644, size: body.length }
  if (random.oneIn(odds)) Object.assign(fields, { type: random.pick(TYPES), linkpath: random.pick(['', '..', 'app']) })
  if (random.oneIn(odds * 2)) fields.size = random.pick([0, -512, -1024, 1, 511, 2 ** 33, 2 ** 50])
  if (random.oneIn(odds * 2)) fields.mode = random.pick([0, 0o4777])
  const header = Buffer.alloc(512)
  const needsPax = new Header(fields).encode(header) || random.oneIn(odds)
  const pax = needsPax ? [new Pax({ path, size: fields.size }, random.oneIn(8)).encode()] : []
  return [...pax, header, body, Buffer.alloc(-body.length & 511)]
}

/** About one part in `odds` is wrong. */
function someArchive(random: Random, odds: number, depth = 0): Buffer {
  const metadata = random.oneIn(odds) ? random.damage(METADATA, YAML_PIECES) : METADATA
  const blocks = [
    entry(random, 'Chart.yaml', Buffer.from(metadata), odds),
    ...random.some(0, 3, () => entry(random, random.pick(PATHS), Buffer.from('a: 1\n'), odds)),
    ...random.some(0, depth < 2 && random.oneIn(3) ? 2 : 0, () =>
      entry(random, random.pick(SUBCHARTS), someArchive(random, odds * 2, depth + 1), odds),
    ),
  ]
  let bytes: Buffer = Buffer.concat([...blocks.flat(), Buffer.alloc(1024)])
  if (random.oneIn(odds)) bytes = damagedBytes(random, bytes)
  for (let layers = random.oneIn(odds) ? random.below(3) : 1; layers > 0; layers--) bytes = gzipSync(bytes)
  return random.oneIn(odds * 2) ? damagedBytes(random, bytes) : bytes
}

export function archives(random: Random): { input: Value; check: () => void } {
  const archive = someArchive(random, random.pick([5, 20]))
  const input = archive.toString('base64')
  const check = (): void => {
    isSlowArchive(input)
    assert.deepEqual(chartInArchive(input), chartInBytes(archive))
    const folder = mkdtempSync(join(tmpdir(), 'valuesguard-fuzz-'))
    try {
      try {
        copyChart(archive, join(folder, 'chart'))
      } catch (error) {
        if (!(error instanceof HelmError)) throw error
      }
      assert.deepEqual(readdirSync(folder), ['chart'])
      const made = readdirSync(folder, { recursive: true, withFileTypes: true })
      assert.ok(made.every((one) => one.isFile() || one.isDirectory()))
    } finally {
      rmSync(folder, { recursive: true, force: true })
    }
  }
  return { input, check }
}
