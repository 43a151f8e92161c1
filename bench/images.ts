// For each chart in some folders: learn it as the controller does, mirror a release of it, and compare Helm's output.
//   npm run bench:images -- FOLDER... [--only NAME]... [--flat] [--json] [--keep FOLDER]
// Beside a chart NAME or NAME-VERSION.tgz, NAME.values.yaml holds the release's values.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { parseArgs } from 'node:util'
import { chartPathsIn } from '../src/charts/folder.ts'
import { learnChart } from '../src/charts/learn/learn-chart.ts'
import { mirrored, TRIAL_MIRROR } from '../src/charts/learn/verify.ts'
import { withChart } from '../src/charts/with-chart.ts'
import { pulledByRender } from '../src/images/copy-list.ts'
import { splitVersion } from '../src/images/reference.ts'
import { readValues } from '../src/values/read.ts'
import type { ValueMap } from '../src/values/value.ts'
import { MIRROR, scoreRenders, type Score } from './image-score.ts'
import { ownAndChildrenCpuMilliseconds } from './usage.ts'

interface Row extends Score {
  release: string
  version: string
  /** Misses that the check of the rendered images does not report. */
  unlisted: string[]
}

/** In milliseconds of CPU, Helm's included. */
interface Cost {
  learning: number
  template: number
}

const KUBE_VERSION = '1.34.0'
const COLUMNS = ['moved', 'missed', 'missedInTests', 'missedInCrds', 'unlisted', 'corrupted', 'otherChanges'] as const

const { values: flags, positionals: folders } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: 'string', multiple: true },
    flat: { type: 'boolean' },
    json: { type: 'boolean' },
    keep: { type: 'string' },
  },
})
if (folders.length === 0) {
  console.error('usage: npm run bench:images -- FOLDER... [--only NAME]... [--flat] [--json] [--keep FOLDER]')
  process.exit(2)
}

const mirror = {
  ...TRIAL_MIRROR,
  mirrors: [{ from: '*', to: `${MIRROR}/${flags.flat ? 'all/{name}' : '{registry}'}` }],
}
const mirrorNameOf = (image: string): string => `${MIRROR}/${flags.flat ? `all/${basename(image)}` : image}`

function template(chart: string, values: ValueMap): string {
  const args = ['template', 'release', chart, `--kube-version=${KUBE_VERSION}`, '--include-crds', '--values=-']
  const settings = { input: JSON.stringify(values), encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 } as const
  // A schema is not checked, since Helm would download whatever it refers to.
  return execFileSync('helm', [...args, '--skip-schema-validation'], settings)
}

async function measure(chart: string, release: string): Promise<{ row: Row; cost: Cost }> {
  const file = join(dirname(chart), `${release}.values.yaml`)
  const values = existsSync(file) ? readValues(readFileSync(file, 'utf8')).values : {}
  const start = ownAndChildrenCpuMilliseconds()
  const profile = await withChart(chart, `Give it values in ${basename(file)}.`, (local) =>
    learnChart(local, { seeds: [values], kubeVersion: KUBE_VERSION }),
  )
  const learnt = ownAndChildrenCpuMilliseconds()
  const [before, again] = [template(chart, values), template(chart, values)]
  const cost = {
    learning: learnt.own + learnt.children - start.own - start.children,
    template: (ownAndChildrenCpuMilliseconds().children - learnt.children) / 2,
  }
  const after = template(chart, mirrored(values, profile, mirror))
  if (flags.keep !== undefined) {
    mkdirSync(flags.keep, { recursive: true })
    const kept = { 'profile.json': JSON.stringify(profile, null, 2), 'before.yaml': before, 'after.yaml': after }
    for (const [name, text] of Object.entries(kept)) writeFileSync(join(flags.keep, `${release}.${name}`), text)
  }
  const score = scoreRenders(before, again, after, mirrorNameOf)
  const listed = pulledByRender(after, []).map(({ image }) => splitVersion(image)[0])
  const unlisted = [...score.missed, ...score.missedInTests, ...score.missedInCrds].filter(
    (one) => !listed.includes(one),
  )
  return { row: { release, version: profile.learnedFrom ?? '', ...score, unlisted }, cost }
}

function summaryOf(results: readonly { row: Row; cost: Cost }[]): string {
  const total = (column: (typeof COLUMNS)[number]): number =>
    results.reduce((sum, { row }) => sum + row[column].length, 0)
  const all = total('moved') + total('missed') + total('corrupted')
  const ratios = results.map(({ cost }) => cost.learning / cost.template).sort((a, b) => a - b)
  const middle = (ratios.length - 1) / 2
  const median = ((ratios[Math.floor(middle)] ?? NaN) + (ratios[Math.ceil(middle)] ?? NaN)) / 2
  return (
    `${results.length} charts: ${total('moved')} of ${all} images moved (${((100 * total('moved')) / (all || 1)).toFixed(1)}%), ` +
    `${total('missedInTests')} more left in test pods and ${total('missedInCrds')} in CRDs, ${total('corrupted')} corrupted, ` +
    `${total('unlisted')} misses not listed. Learning took ${median.toFixed(1)} times one helm template at the median, ` +
    `and ${(ratios.at(-1) ?? NaN).toFixed(1)} at most`
  )
}

const results: { folder: string; row: Row; cost: Cost }[] = []
const failed: Record<string, string> = {}
for (const folder of folders) {
  for (const chart of chartPathsIn(folder)) {
    const name = basename(chart).replace(/(?:-v?\d+\.\d+\.\d+.*)?\.tgz$/, '')
    if (flags.only && !flags.only.includes(name)) continue
    try {
      const result = { folder, ...(await measure(chart, name)) }
      results.push(result)
      console.error(
        `${name}: ${result.row.moved.length} moved, ${Math.round(result.cost.learning)} ms against ${result.cost.template}`,
      )
      for (const column of COLUMNS.slice(1))
        for (const text of result.row[column]) console.error(`  ${column}: ${text.slice(0, 200)}`)
    } catch (error) {
      failed[name] = (error as Error).message.trim()
      console.error(`${name}: not measured: ${failed[name]}`)
    }
  }
}

const rows = results.map(({ row }) => row)
if (flags.json) console.log(JSON.stringify({ rows, costs: results.map(({ cost }) => cost), failed }, null, 2))
else {
  for (const folder of folders) console.log(`${folder}: ${summaryOf(results.filter((one) => one.folder === folder))}`)
  if (folders.length > 1) console.log(`All ${summaryOf(results)}`)
}
const isWrong = rows.some(({ corrupted, unlisted }) => corrupted.length + unlisted.length > 0)
process.exitCode = Number(isWrong || Object.keys(failed).length > 0)
