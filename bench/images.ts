// For each chart in a folder: learn its profile, render a release of it under a mirror, and compare Helm's output.
//   npm run bench:images -- FOLDER [NAME...] [--flat] [--json] [--keep FOLDER]
// Beside a chart NAME, NAME.values.yaml holds the values that it needs to render. Each NAME.team*.yaml is one more
// release of it, with values that the profiler does not get to see.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, extname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { parse } from 'yaml'
import { chartPathsIn } from '../src/charts/folder.ts'
import { API_VERSION, type ChartProfileSpec } from '../src/policy/kinds.ts'
import { readValues } from '../src/values/read.ts'
import { merge } from '../src/values/tree.ts'
import type { ValueMap } from '../src/values/value.ts'
import { MIRROR, scoreRenders, type Score } from './image-score.ts'

interface Row extends Score {
  release: string
  version: string
  /** Misses that `valuesguard images` does not report. */
  unlisted: string[]
}

const MAIN = fileURLToPath(new URL(`../src/cli/main${extname(import.meta.url)}`, import.meta.url))
const COLUMNS = ['moved', 'missed', 'missedInTests', 'unlisted', 'corrupted', 'otherChanges'] as const

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { flat: { type: 'boolean' }, json: { type: 'boolean' }, keep: { type: 'string' } },
})
const [folder, ...only] = positionals
if (folder === undefined) {
  console.error('usage: npm run bench:images -- FOLDER [NAME...] [--flat] [--json] [--keep FOLDER]')
  process.exit(2)
}

function run(program: string, args: string[], input?: string): string {
  try {
    return execFileSync(program, args, { input, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 })
  } catch (error) {
    const { status, stdout, stderr } = error as { status: number | null; stdout: string; stderr: string }
    if (program === process.execPath && status === 1 && stdout !== '') return stdout
    throw new Error(stderr || String(error), { cause: error })
  }
}

const valuesguard = (...args: string[]): string => run(process.execPath, [MAIN, ...args])
const valuesIn = (file: string): ValueMap => (existsSync(file) ? readValues(readFileSync(file, 'utf8')).values : {})
const mirrorNameOf = (image: string): string => `${MIRROR}/${flags.flat ? `all/${basename(image)}` : image}`

function measure(chart: string, release: string, values: ValueMap, policies: string[], spec: ChartProfileSpec): Row {
  const version = spec.learnedFrom ?? ''
  const manifest = join(work, `${release}.json`)
  const sourceRef = { kind: 'HelmRepository', name: 'charts' }
  writeFileSync(
    manifest,
    JSON.stringify({
      apiVersion: 'helm.toolkit.fluxcd.io/v2',
      kind: 'HelmRelease',
      metadata: { name: 'release' },
      spec: { chart: { spec: { chart: spec.chart, version, sourceRef } }, values },
    }),
  )
  const stored = parse(valuesguard('render', ...policies, manifest), { version: '1.1' }) as {
    spec: { values: ValueMap }
  }
  const template = (given: ValueMap): string =>
    run('helm', ['template', 'release', chart, '--skip-schema-validation', '--values=-'], JSON.stringify(given))
  const score = scoreRenders(template(values), template(values), template(stored.spec.values), mirrorNameOf)
  const misses = [...score.missed, ...score.missedInTests]
  if (misses.length === 0) return { release, version, ...score, unlisted: [] }
  const { images } = JSON.parse(valuesguard('images', ...policies, '--charts', chart, '-o', 'json', manifest)) as {
    images: { source: string; state: string }[]
  }
  const listed = images
    .filter(({ state }) => state === 'outside')
    .map(({ source }) => source.replace(/(\/[^:@]*)[:@].*/, '$1'))
  return { release, version, ...score, unlisted: misses.filter((repository) => !listed.includes(repository)) }
}

const work = flags.keep ?? mkdtempSync(join(tmpdir(), 'valuesguard-bench-'))
const mirror = join(work, 'mirror.json')
const to = `${MIRROR}/${flags.flat ? 'all/{name}' : '{registry}'}`
mkdirSync(work, { recursive: true })
writeFileSync(
  mirror,
  JSON.stringify({
    apiVersion: API_VERSION,
    kind: 'RegistryMirror',
    metadata: { name: 'bench' },
    spec: { mirrors: [{ from: '*', to }] },
  }),
)

const rows: Row[] = []
const failed: Record<string, string> = {}
function attempt(name: string, step: () => void): void {
  console.error(name)
  try {
    step()
  } catch (error) {
    failed[name] = (error as Error).message.trim()
  }
}

for (const chart of chartPathsIn(folder)) {
  const name = basename(chart, '.tgz')
  if (only.length > 0 && !only.includes(name)) continue
  attempt(name, () => {
    const [seed, profile] = [join(folder, `${name}.values.yaml`), join(work, `${name}.profile.yaml`)]
    // With --keep, a second run reuses the profiles.
    if (!existsSync(profile))
      writeFileSync(profile, valuesguard('profile', chart, ...(existsSync(seed) ? ['-f', seed] : [])))
    const { spec } = parse(readFileSync(profile, 'utf8')) as { spec: ChartProfileSpec }
    const policies = ['-p', mirror, '-p', profile]
    rows.push(measure(chart, name, valuesIn(seed), policies, spec))
    for (const file of readdirSync(folder)
      .filter((other) => other.startsWith(`${name}.team`))
      .sort()) {
      const release = basename(file, '.yaml')
      attempt(release, () =>
        rows.push(measure(chart, release, merge(valuesIn(seed), valuesIn(join(folder, file))), policies, spec)),
      )
    }
  })
}
if (flags.keep === undefined) rmSync(work, { recursive: true })

const total = (column: (typeof COLUMNS)[number]): number => rows.reduce((sum, row) => sum + row[column].length, 0)
if (flags.json) console.log(JSON.stringify({ rows, failed }, null, 2))
else {
  console.table(
    Object.fromEntries(
      rows.map((row) => [
        `${row.release} ${row.version}`,
        Object.fromEntries(COLUMNS.map((column) => [column, row[column].length])),
      ]),
    ),
  )
  for (const row of rows) {
    for (const column of COLUMNS.slice(1))
      for (const text of row[column]) console.log(`${row.release}: ${column}: ${text.slice(0, 200)}`)
  }
  for (const [name, reason] of Object.entries(failed)) console.log(`${name}: not measured: ${reason}`)
  const all = total('moved') + total('missed') + total('corrupted')
  console.log(
    `${rows.length} releases: ${total('moved')} of ${all} images moved (${((100 * total('moved')) / (all || 1)).toFixed(1)}%), ` +
      `${total('missedInTests')} more left in test pods, ${total('corrupted')} corrupted, ${total('unlisted')} misses not listed`,
  )
}
process.exitCode = Number(total('corrupted') + total('unlisted') + Object.keys(failed).length > 0)
