// How long `check` takes on a Flux repository, as ratios of wall time to the programs that it cannot do without.
import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { MAIN } from '../test/support/cli.ts'
import { writeFluxRepository, type App } from './flux-repository.ts'
import { markdownTable, median, ownAndChildrenCpuMilliseconds } from './usage.ts'

const SIZE = 100
const ROUNDS = 3

interface Run {
  command: [program: string, ...args: string[]]
  input?: string
  /** What its output must hold, so that a run that does nothing cannot look fast. */
  prints: string
}

interface Comparison {
  /** By the name of its row. */
  ours: Record<string, Run>
  against: string
  baseline: Run[]
  target: number
}

interface Time {
  wall: number
  cpu: number
}

function comparisons(apps: readonly App[]): Comparison[] {
  // The summary would go on to count any release whose variables or chart were not at hand.
  const check = (...flags: string[]): Run => ({
    command: [process.execPath, MAIN, 'check', ...flags, 'repo'],
    prints: '100 releases: 90 admitted, 10 denied\n',
  })
  const builds = apps.map(({ folder, name }): Run => ({
    command: ['kustomize', 'build', `repo/${folder}`],
    prints: name,
  }))
  const renders = apps.map(({ name, namespace, chart, values }): Run => ({
    command: ['helm', 'template', name, `charts/${chart}-0.1.0.tgz`, `--namespace=${namespace}`, '--values=-'],
    input: JSON.stringify(values),
    prints: `ghcr.io/acme/${name}:v1`,
  }))
  const withCharts = (policies: string): Run => check('-p', policies, '-p', 'rendered.yaml', '--charts', 'charts')
  return [
    {
      against: '`kustomize build` of each folder',
      baseline: builds,
      target: 3,
      ours: { '`check`': check('-p', 'policies.yaml') },
    },
    {
      against: '`helm template` of each release',
      baseline: renders,
      target: 1.5,
      ours: {
        '`check --charts`': withCharts('policies.yaml'),
        '`check --charts`, learning the 10 charts': withCharts('learning.yaml'),
      },
    },
  ]
}

/** In seconds, for one run after another. CPU time is that of the programs and all that they start. */
function measure(folder: string, runs: readonly Run[]): Time {
  const [start, before] = [performance.now(), ownAndChildrenCpuMilliseconds().children]
  for (const { command, input, prints } of runs) {
    const [program, ...args] = command
    const { stdout, stderr, error } = spawnSync(program, args, {
      cwd: folder,
      input,
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    })
    if (error) throw error
    if (!stdout.includes(prints)) throw new Error(`${command.join(' ')} did not print ${prints}: ${stderr}`)
  }
  return { wall: (performance.now() - start) / 1000, cpu: (ownAndChildrenCpuMilliseconds().children - before) / 1000 }
}

/** Takes the median of each, over rounds in which they take turns. */
function measureInTurns(folder: string, sides: readonly (readonly Run[])[], rounds: number): Time[] {
  const all = Array.from({ length: rounds }, () => sides.map((runs) => measure(folder, runs)))
  const usual = (side: number, clock: keyof Time): number => median(all.map((round) => round[side]?.[clock] ?? NaN))
  return sides.map((_, side) => ({ wall: usual(side, 'wall'), cpu: usual(side, 'cpu') }))
}

export function benchRepo(rounds = String(ROUNDS)): string {
  const folder = mkdtempSync(join(tmpdir(), 'valuesguard-'))
  const cell = ({ wall, cpu }: Time): string => `${wall.toFixed(1)} / ${cpu.toFixed(1)}`
  try {
    const rows = comparisons(writeFluxRepository(folder, SIZE)).flatMap(({ ours, against, baseline, target }) => {
      const sides = [baseline, ...Object.values(ours).map((run) => [run])]
      const [theirs, ...times] = measureInTurns(folder, sides, Number(rounds)) as [Time, ...Time[]]
      return times.map((time, i) => {
        const ratio = time.wall / theirs.wall
        const verdict = `${target}${ratio > target ? ', missed' : ''}`
        return [Object.keys(ours)[i] ?? '', cell(time), against, cell(theirs), ratio.toFixed(2), verdict]
      })
    })
    return markdownTable(
      ['Work', 'Wall s / CPU s', 'Compared with', 'Its wall s / CPU s', 'Wall ratio', 'Target'],
      rows,
    )
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
