// Tries each limit on charts, records, expressions and repositories from both sides, with capped heap and CPU time.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { extname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { run } from '../../../test/support/process.ts'
import { markdownTable } from '../../usage.ts'
import { SMALL_HEAP } from '../server.ts'
import type { Edge } from './edge.ts'
import { EDGES } from './list.ts'
import type { Outcome } from './measure.ts'

const MEASURE = fileURLToPath(new URL(`measure${extname(import.meta.url)}`, import.meta.url))
const MOST_CPU_SECONDS = 20

async function rowOf({ name, sizes }: Edge): Promise<string[]> {
  const folder = mkdtempSync(join(tmpdir(), 'vg-'))
  const caps = [`--cpu=${MOST_CPU_SECONDS}`, '--core=0', process.execPath, SMALL_HEAP]
  const { stdout, stderr } = await run('prlimit', [...caps, MEASURE, name], { env: { TMPDIR: folder } })
  rmSync(folder, { recursive: true })
  const [under, past] = stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line) as Outcome)
  const holds = under !== undefined && under.refusal === undefined && past?.refusal !== undefined
  if (!holds) process.exitCode = 1
  const costs = [under, past].flatMap((one, i) => [sizes[i]?.toLocaleString('en') ?? '', one?.cpuMs.toFixed(0) ?? ''])
  const row = [name, ...costs, String(past?.peakMiB ?? ''), holds ? 'holds' : 'FAILED']
  const why = under?.refusal ?? past?.refusal ?? /^.*error.*/im.exec(stderr)?.[0] ?? (past ? 'taken' : 'out of time')
  console.error(row.join('  '), why.slice(0, 200).replace(/\s+/g, ' '))
  return row
}

/** `only` is the start of some limits' names. */
export async function benchEdges(only = ''): Promise<string> {
  const rows: string[][] = []
  for (const edge of EDGES.filter(({ name }) => name.startsWith(only))) rows.push(await rowOf(edge))
  return markdownTable(['Limit', 'Taken', 'CPU ms', 'Refused', 'CPU ms', 'Peak MiB', 'Result'], rows)
}
