// What the worst inputs cost, with a heap of 256 MiB.
import { extname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { run } from '../../test/support/process.ts'
import { cpuMilliseconds, markdownTable, memoryMiB } from '../usage.ts'
import { PAST, WITHIN, type Case } from './cases.ts'
import { review } from './client.ts'
import { benchEdges } from './edges/index.ts'
import type { Cost } from './measure-case.ts'
import { measureNeighbours } from './neighbours.ts'
import { helmRelease, reviewOf } from './objects.ts'
import { SMALL_HEAP, withServer } from './server.ts'

const MEASURE_CASE = fileURLToPath(new URL(`measure-case${extname(import.meta.url)}`, import.meta.url))
const MOST_CPU_SECONDS = 15

async function growth({ name, most }: Case): Promise<string[]> {
  // The first run only warms the process up.
  const sizes = [12, 16, 4, 1].map((part) => Math.ceil(most / part))
  const args = [SMALL_HEAP, MEASURE_CASE, name, ...sizes.map(String)]
  const { stdout } = await run('prlimit', [`--cpu=${MOST_CPU_SECONDS}`, '--core=0', process.execPath, ...args])
  const costs = stdout
    .split('\n')
    .slice(1, -1)
    .map((line) => JSON.parse(line) as Cost)
  const [, quarter, whole] = costs
  const times = [0, 1, 2].map((i) => costs[i]?.cpuMs.toFixed(0) ?? 'FAILED')
  const ratio = whole && quarter ? (whole.cpuMs / quarter.cpuMs).toFixed(1) : ''
  return [name, most.toLocaleString('en'), ...times, ratio, whole ? (whole.allowed ? 'admitted' : 'refused') : '']
}

async function within(only?: string): Promise<string> {
  const rows: string[][] = []
  for (const chosen of WITHIN.filter(({ name }) => only === undefined || name === only)) {
    rows.push(await growth(chosen))
    console.error(rows.at(-1)?.join('  '))
  }
  const header = [
    'Under the limits',
    'Size',
    'CPU ms at 1/16',
    'At 1/4',
    'At full size',
    'Growth (linear: 4)',
    'Verdict',
  ]
  return markdownTable(header, rows)
}

function past(): Promise<string> {
  return withServer(async ({ url, process: { pid = 0 } }) => {
    const rows: string[][] = []
    for (const [name, make] of Object.entries(PAST)) {
      const object = make()
      object.metadata.namespace = `team-${rows.length}`
      const body = reviewOf(object)
      const [before, started] = [cpuMilliseconds(pid), performance.now()]
      const mutated = await review(url, 'mutate', body)
      const { status } = mutated.allowed ? await review(url, 'validate', body) : mutated
      const [cpuMs, waitMs] = [cpuMilliseconds(pid) - before, performance.now() - started]
      const next = await review(url, 'validate', reviewOf(helmRelease({ values: { safe: true } })))
      if (!next.allowed) throw new Error(`After "${name}", a good release was refused.`)
      rows.push([name, String(status?.code ?? 'ADMITTED'), cpuMs.toFixed(0), waitMs.toFixed(0), String(memoryMiB(pid))])
      console.error(rows.at(-1)?.join('  '), status?.message.slice(0, 200).replace(/\s+/g, ' '))
    }
    return markdownTable(['Past a limit', 'Answer', 'CPU ms', 'Wait, ms', 'Peak RSS so far, MiB'], rows)
  })
}

/** `only` is `past`, `neighbours`, `edges` with the start of a row's name if you like, or the name of a case under the limits. */
export async function benchLimits(only?: string): Promise<string> {
  if (only === 'past') return past()
  if (only === 'neighbours') return measureNeighbours()
  if (only?.startsWith('edges')) return benchEdges(only.slice('edges'.length).trim())
  if (only !== undefined) return within(only)
  return [await within(), await past(), await measureNeighbours()].join('\n\n')
}
