// Lints a GitHub Actions workflow, and runs its steps as the runner does.
import { readFileSync } from 'node:fs'
import { parse } from 'yaml'
import { packagePath } from '../../src/io/package-root.ts'
import { run } from '../support/process.ts'
import { tool } from '../support/tools.ts'

export function workflowAt(path) {
  const definition = parse(readFileSync(packagePath(path), 'utf8'))
  const steps = Object.values(definition.jobs).flatMap((job) => job.steps)
  return {
    ...definition,
    steps,
    /** `env` stands in for the runner's variables, and for those that the workflow fills from expressions. */
    runStep(name, cwd, env) {
      const step = steps.find((one) => one.name === name)
      const pipefail = definition.defaults?.run.shell === 'bash' ? ['-o', 'pipefail'] : []
      return run('bash', ['-e', ...pipefail, '-c', step.run], { cwd, env: { ...definition.env, ...env } })
    },
    async assertSound(t) {
      // Without these two, the result would depend on what else is installed.
      const linted = await run(tool('actionlint'), ['-shellcheck=', '-pyflakes=', packagePath(path)])
      t.same(linted, { status: 0, stdout: '', stderr: '' }, 'actionlint')
      const unpinned = steps.filter(({ uses }) => uses && !/@[0-9a-f]{40}$/.test(uses))
      t.same(unpinned, [], 'every action is pinned by commit')
      const interpolated = steps.filter((step) => step.run?.includes('${{'))
      t.same(interpolated, [], 'no expression is written into a script')
      const checkouts = steps.filter(({ uses }) => uses?.startsWith('actions/checkout@'))
      t.same([...new Set(checkouts.map((step) => step.with['persist-credentials']))], [false], 'no token stays on disk')
    },
  }
}
