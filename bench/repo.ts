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
  work: string
  ours: Run
  against: string
  baseline: Run[]
  target: number
}

function comparisons(apps: readonly App[]): Comparison[] {
  // The summary would go on to count any release whose variables or chart were not at hand.
  const check = (...flags: string[]): Run => ({
    command: [process.execPath, MAIN, 'check', '-p', 'policies.yaml', ...flags, 'repo'],
    prints: '100 releases: 90 admitted, 10 denied\n',
  })
  return [
    {
      work: '`check`',
      ours: check(),
      against: '`kustomize build` of each folder',
      baseline: apps.map(({ folder, name }) => ({ command: ['kustomize', 'build', `repo/${folder}`], prints: name })),
      target: 3,
    },
    {
      work: '`check --charts`',
      ours: check('-p', 'rendered.yaml', '--charts', 'charts'),
      against: '`helm template` of each release',
      baseline: apps.map(({ name, namespace, chart, values }) => ({
        command: ['helm', 'template', name, `charts/${chart}-0.1.0.tgz`, `--namespace=${namespace}`, '--values=-'],
        input: JSON.stringify(values),
        prints: `ghcr.io/acme/${name}:v1`,
      })),
      target: 1.5,
    },
  ]
}

/** In seconds, for one run after another. CPU time is that of the programs and all that they start. */
function measure(folder: string, runs: readonly Run[]): { wall: number; cpu: number } {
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

export function benchRepo(rounds = String(ROUNDS)): string {
  const folder = mkdtempSync(join(tmpdir(), 'valuesguard-'))
  try {
    const rows = comparisons(writeFluxRepository(folder, SIZE)).map(({ work, ours, against, baseline, target }) => {
      const times = Array.from({ length: Number(rounds) }, () => ({
        ours: measure(folder, [ours]),
        baseline: measure(folder, baseline),
      }))
      const usual = (side: 'ours' | 'baseline', clock: 'wall' | 'cpu'): number =>
        median(times.map((time) => time[side][clock]))
      const cell = (side: 'ours' | 'baseline'): string =>
        `${usual(side, 'wall').toFixed(1)} / ${usual(side, 'cpu').toFixed(1)}`
      const ratio = usual('ours', 'wall') / usual('baseline', 'wall')
      return [
        work,
        cell('ours'),
        against,
        cell('baseline'),
        ratio.toFixed(2),
        `${target}${ratio > target ? ', missed' : ''}`,
      ]
    })
    return markdownTable(
      ['Work', 'Wall s / CPU s', 'Compared with', 'Its wall s / CPU s', 'Wall ratio', 'Target'],
      rows,
    )
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
