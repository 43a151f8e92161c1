// The cost of `check`, as ratios of CPU time within one run.
import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { MAIN } from '../test/support/cli.ts'
import { writerUnder } from '../test/support/files.ts'
import { BASE_POLICY } from './base-policy.ts'
import { median } from './usage.ts'

export interface Ratio {
  work: string
  /** Median CPU milliseconds. */
  ours: number
  baseline: number
  ratio: number
  /** The most that the ratio may be. */
  target: number
}

const RELEASES_PER_FOLDER = 100

const POLICIES = `${BASE_POLICY}
---
apiVersion: valuesguard.dev/v1alpha1
kind: RegistryMirror
metadata: {name: mirror}
spec:
  mirrors: [{from: ghcr.io, to: registry.example.com/ghcr}]
`

/** One release in ten breaks a lock. */
function release(i: number): string {
  const settings = Array.from({ length: 30 }, (_, key) => `      SETTING_${key}: value-${i}-${key}\n`).join('')
  return `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: app-${i}, namespace: team-${i % 50}}
spec:
  interval: 10m
  chart: {spec: {chart: podinfo, sourceRef: {kind: HelmRepository, name: charts}}}
  valuesFrom: [{kind: ConfigMap, name: app-${i}}]
  values:
    image: {repository: ghcr.io/acme/app-${i}, tag: v1}
    env:
${settings}---
apiVersion: v1
kind: ConfigMap
metadata: {name: app-${i}, namespace: team-${i % 50}}
data:
  values.yaml: |
    replicaCount: ${i}
    ${i % 10 === 9 ? 'hostNetwork: true' : 'logLevel: info'}
`
}

function writeFiles(folder: string): void {
  const write = writerUnder(folder)
  write('policies.yaml', POLICIES)
  write('one.yaml', release(0))
  write('cpu.cjs', "process.on('exit', () => require('fs').writeSync(3, JSON.stringify(process.cpuUsage())))")
  write(
    'parse.mjs',
    `import { readFileSync } from 'node:fs'
    import yaml from ${JSON.stringify(import.meta.resolve('yaml'))}
    yaml.parseAllDocuments(readFileSync('one.yaml', 'utf8')).map((document) => document.toJS())`,
  )
  for (const size of [500, 5000]) {
    for (let i = 0; i < size; i++) write(`${size}/${Math.floor(i / RELEASES_PER_FOLDER)}/${i}.yaml`, release(i))
  }
}

interface Run {
  args: string[]
  /** What its output must hold, so that a run that does nothing cannot look fast. */
  prints: string
}

function cpuMilliseconds(folder: string, { args, prints }: Run): number {
  const { output } = spawnSync(process.execPath, ['--require=./cpu.cjs', ...args], {
    cwd: folder,
    // A variable such as NODE_EXTRA_CA_CERTS slows every start of Node.js, and would flatter the ratio.
    env: { PATH: process.env.PATH },
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    maxBuffer: 2 ** 28,
  })
  const [, stdout, stderr, usage] = output
  if (stderr || !stdout?.includes(prints))
    throw new Error(`${args.join(' ')} did not print "${prints}": ${stderr ?? ''}`)
  const { user, system } = JSON.parse(usage ?? '') as NodeJS.CpuUsage
  return (user + system) / 1000
}

export function benchCli(): Ratio[] {
  const folder = mkdtempSync(join(tmpdir(), 'valuesguard-'))
  const check = (path: string, prints: string): Run => ({ args: [MAIN, 'check', '-p', 'policies.yaml', path], prints })
  const compare = (work: string, target: number, rounds: number, run: Run, against: Run): Ratio => {
    const times = Array.from(
      { length: rounds },
      () => [cpuMilliseconds(folder, run), cpuMilliseconds(folder, against)] as const,
    )
    const [ours, baseline] = [median(times.map(([time]) => time)), median(times.map(([, time]) => time))]
    return { work, ours, baseline, ratio: ours / baseline, target }
  }
  try {
    writeFiles(folder)
    return [
      compare('check on one file, against parsing it with yaml', 2.5, 11, check('one.yaml', '1 admitted'), {
        args: ['parse.mjs'],
        prints: '',
      }),
      compare(
        'check on 5,000 releases, against 500',
        12,
        3,
        check('5000', '4500 admitted, 500 denied'),
        check('500', '450 admitted, 50 denied'),
      ),
    ]
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
