// Follows docs/tutorial.md: saves its files, runs its commands in a shell, and compares what they print.
// `…` stands for any text.
import { chmodSync, readFileSync, renameSync } from 'node:fs'
import { dirname, join } from 'node:path'
import t from 'tap'
import { packagePath } from '../../src/io/package-root.ts'
import { workflowAt } from '../ci/workflow.ts'
import { tree } from '../cli/tree.ts'
import { MAIN } from '../support/cli.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { eventually } from '../support/eventually.ts'
import { run, succeeded } from '../support/process.ts'
import { tool } from '../support/tools.ts'
import { startWebhook } from '../support/webhook.ts'

const page = readFileSync(packagePath('docs/tutorial.md'), 'utf8')
const [offline, inCluster] = page.split(/^## 5\./m)
const {
  root,
  write,
  run: valuesguard,
} = tree(t, { 'bin/valuesguard': `#!/bin/sh\nexec "${process.execPath}" "${MAIN}" "$@"\n` })
chmodSync(join(root, 'bin/valuesguard'), 0o755)
const env = { PATH: `${root}/bin:${process.env.PATH}`, GIT_CONFIG_GLOBAL: '/dev/null', KUBECACHEDIR: `${root}/.cache` }

function patternOf(output) {
  return new RegExp(`^${output.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s*…\s*/g, '[^]*')}$`)
}

async function follow(t, text, after = async () => {}) {
  const steps = text.matchAll(/Save this as `(.+)`:\n\n```yaml\n([^`]+)```|^\$ (.*)\n((?:(?!\$ |```).*\n)*)/gm)
  for (const [, path, content, command, output] of steps) {
    if (path) {
      write(path, content)
      continue
    }
    const { status, stdout, stderr } = await run('sh', ['-c', command], { cwd: root, env })
    t.match((stderr + stdout).trim(), patternOf(output.trim()), command)
    t.equal(status, Number(/: denied |denied the request/.test(output)))
    await after(command)
  }
}

t.test('the steps without a cluster print what the tutorial shows', (t) => follow(t, offline))

t.test('in a cluster', needsControlPlane(), async (t) => {
  const plane = await ControlPlane.start({ crds: ['valuesguard', 'flux'] })
  t.teardown(() => plane.stop())
  const webhook = await startWebhook(plane)
  t.teardown(() => webhook.stop())
  Object.assign(env, { KUBECONFIG: plane.kubeconfig, PATH: `${env.PATH}:${dirname(tool('kubectl'))}` })

  await t.test('the steps print what the tutorial shows', async (t) => {
    const legacy = readFileSync(join(root, 'apps/legacy.yaml'), 'utf8')
    const admits = async (input) =>
      (await plane.kubectl(['create', '--dry-run=server', '-f', '-'], { input })).status === 0
    const hasHeard = async () => !(await admits(legacy.replace('legacy', 'other'))) && (await admits(legacy))
    // A person takes longer to type the next command than the webhook to hear of the policy.
    await follow(t, inCluster, async (command) => {
      if (command === 'kubectl apply -f policies') await eventually('the webhook has heard', hasHeard)
    })
  })

  await t.test("the team's workflow fails the pull request", async (t) => {
    const commit = 'git add apps cluster-policies.yaml && git -c user.name=test -c user.email= commit --message=change'
    succeeded(await run('sh', ['-c', `git init && ${commit}`], { cwd: root, env }))
    renameSync(join(root, 'proposed/shop.yaml'), join(root, 'apps/shop.yaml'))
    succeeded(await run('sh', ['-c', commit], { cwd: root, env }))
    const runner = { ...env, KUBECONFIG: '/dev/null', RUNNER_TEMP: tree(t, {}).root }
    const { status, stdout } = await workflowAt('deploy/ci/github-actions.yaml').runStep(
      'Check the change',
      root,
      runner,
    )
    t.same([status, stdout.match(/^::\w+ file=[^,]+,line=\d+/gm)], [1, ['::error file=apps/shop.yaml,line=8']])
  })

  await t.test('suggest reads the cluster, as far as the rights go', async (t) => {
    const shop = readFileSync(join(root, 'apps/shop.yaml'), 'utf8').replace(
      /values:[^]*/,
      'valuesFrom: [{kind: Secret, name: s}]',
    )
    await plane.apply({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 's' },
      stringData: { 'values.yaml': '{}' },
    })
    await plane.apply(shop)
    await plane.apply(shop.replace('shop', 'bare').replace(/valuesFrom.*/, ''))
    const asAdmin = await valuesguard(`suggest --kubeconfig ${plane.kubeconfig}`)
    t.match(asAdmin, { status: 0, stderr: /^4 releases: 1 starter policy\n$/ })
    t.match(asAdmin.stdout, /- logLevel +# 2 of 4/, "a default that a policy wrote is not a team's value")

    write(
      'strict.yaml',
      readFileSync(join(root, 'policies/podinfo-starter.yaml'), 'utf8').replace(/.*replicaCount.*/, ''),
    )
    const { stdout } = await valuesguard(`suggest -p strict.yaml --kubeconfig ${plane.kubeconfig}`)
    t.same(stdout.match(/(?<=^ {2}name: ).*/gm), ['podinfo-starter-default-legacy-2', 'podinfo-starter-default-web'])
    t.notMatch(stdout, 'hostPort', "the cluster's exception counts")

    const asReader = `suggest --kubeconfig ${plane.kubeconfigOf('tenant')}`
    t.match(await valuesguard(asReader), { status: 2, stdout: /^$/, stderr: /you may not .*list .*helmreleases/ })
    succeeded(await plane.kubectl('create role reader --verb=list --resource=helmreleases'.split(' ')))
    succeeded(await plane.kubectl('create rolebinding reader --role=reader --user=tenant'.split(' ')))
    await eventually(
      'the role counts',
      async () => (await plane.kubectl(['get', 'helmreleases'], { as: 'tenant' })).status === 0,
    )
    t.match(await valuesguard(asReader), {
      status: 0,
      stdout: /# Not judged: HelmRelease default\/shop: Secret\/s was not read/,
      stderr: /you may not .*get secrets in namespace default[^]*4 releases: 1 starter policy; 2 not judged/,
    })
  })
})
