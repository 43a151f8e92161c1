// The workflow that teams copy, run on pull requests in a real Git repository.
import { chmodSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { helmRelease, policy, tree } from '../cli/tree.ts'
import { MAIN } from '../support/cli.ts'
import { run, succeeded } from '../support/process.ts'
import { needs } from '../support/tools.ts'
import { workflowAt } from './workflow.ts'

const workflow = workflowAt('deploy/ci/github-actions.yaml')

t.test('it is sound, and may only read', needs('actionlint'), async (t) => {
  await workflow.assertSound(t)
  t.same(workflow.permissions, { contents: 'read' })
})

t.test('it says which variable is missing', async (t) => {
  const result = await workflow.runStep('Install valuesguard', tree(t, {}).root, { PACKAGE: '' })
  t.match(result, { status: 1, stderr: /set the repository variable VALUESGUARD_PACKAGE/ })
})

t.test("it judges a change by the target branch's policies", async (t) => {
  const { root, write } = tree(t, {
    'bin/valuesguard': `#!/bin/sh\nexec "${process.execPath}" "${MAIN}" "$@"\n`,
    'repo/cluster-policies.yaml': policy('lock: [hostNetwork]'),
  })
  chmodSync(join(root, 'bin/valuesguard'), 0o755)
  const repo = join(root, 'repo')
  const env = { PATH: `${root}/bin:${process.env.PATH}`, GIT_CONFIG_GLOBAL: '/dev/null' }
  const git = async (...args) =>
    succeeded(await run('git', ['-c', 'user.name=test', '-c', 'user.email=', ...args], { cwd: repo, env }))
  const commit = async (files) => {
    for (const [path, text] of Object.entries(files)) write(join('repo', path), text)
    await git('add', '--all')
    await git('commit', '--message=change')
  }
  const check = async (files) => {
    await commit(files)
    return workflow.runStep('Check the change', repo, { ...env, RUNNER_TEMP: mkdtempSync(join(root, 'run-')) })
  }
  await git('init')
  await commit({})

  const first = await check({ 'apps/old.yaml': helmRelease('old', 'values: {hostNetwork: true}') })
  t.match(first, { status: 1, stdout: /^::error file=apps\/old.yaml,line=6.*hostNetwork is locked/m }, 'a new folder')
  const old = await check({ 'apps/old.yaml': helmRelease('old', 'values: {hostNetwork: true, replicas: 2}') })
  t.match(old, { status: 0, stdout: /^::warning file=apps\/old.yaml/m }, 'a violation that is deployed only warns')
  const relaxed = await check({
    'cluster-policies.yaml': policy('lock: [other]'),
    'apps/new.yaml': helmRelease('new', 'values: {hostNetwork: true}'),
  })
  t.match(relaxed, { status: 1, stdout: /^::error file=apps\/new.yaml/m }, 'a change that also drops the lock')
})
