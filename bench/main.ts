// npm run bench -- [admission [TEXT] | cli | repo [ROUNDS] | gate FOLDER | image-size | memory | scale [SIZES] | limits [TEXT] | soak [SECONDS]]. With no name, it runs the first two. Linux only.
import { availableParallelism, loadavg } from 'node:os'
import { benchAdmission } from './admission/index.ts'
import { benchCli } from './cli.ts'
import { benchGate } from './gate.ts'
import { benchImageSize } from './image-size.ts'
import { benchMemory } from './memory.ts'
import { benchRepo } from './repo.ts'
import { benchScale } from './scale.ts'
import { benchLimits, benchSoak } from './stress/index.ts'
import { markdownTable } from './usage.ts'

const BENCHMARKS: Record<string, (only?: string) => string | Promise<string>> = {
  admission: benchAdmission,
  cli: () =>
    markdownTable(
      ['Work', 'CPU ms', 'Against, CPU ms', 'Ratio', 'Target'],
      benchCli().map(({ work, ours, baseline, ratio, target }) => [
        work,
        ours.toFixed(0),
        baseline.toFixed(0),
        ratio.toFixed(2),
        String(target),
      ]),
    ),
  repo: benchRepo,
  gate: benchGate,
  'image-size': benchImageSize,
  limits: benchLimits,
  soak: benchSoak,
  memory: benchMemory,
  scale: benchScale,
}

/** These measure programs that users start themselves. The others measure servers, and rivals, as the image runs them. */
const COMMAND_LINE = ['cli', 'repo']

const [chosen, only] = process.argv.slice(2)
for (const name of chosen === undefined ? ['admission', 'cli'] : [chosen]) {
  const run = BENCHMARKS[name]
  if (!run) throw new Error(`Name one of: ${Object.keys(BENCHMARKS).join(', ')}.`)
  if (COMMAND_LINE.includes(name)) delete process.env.MALLOC_ARENA_MAX
  else process.env.MALLOC_ARENA_MAX = '1'
  const table = await run(only)
  const machine = `Node ${process.version}, ${availableParallelism()} cores, load average ${(loadavg()[1] ?? 0).toFixed(1)}`
  console.log(`\n## ${name} (${machine})\n\n${table}`)
}
