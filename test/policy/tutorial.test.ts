// Follows docs/tutorial.md: saves its files, runs its commands, and compares what they print. `…` stands for any text.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import t from 'tap'
import { packagePath } from '../../src/io/package-root.ts'
import { runCli } from '../support/cli.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { eventually } from '../support/eventually.ts'
import { startWebhook } from '../support/webhook.ts'

const page = readFileSync(packagePath('docs/tutorial.md'), 'utf8')
const folder = t.testdir()
for (const [, path, content] of page.matchAll(/Save this as `(.+)`:\n\n```yaml\n([^`]+)```/g)) {
  mkdirSync(dirname(join(folder, path)), { recursive: true })
  writeFileSync(join(folder, path), content)
}

function commandsOf(program) {
  const steps = [...page.matchAll(/^\$ (\S+) (.*)\n((?:(?!\$ |```).*\n)*)/gm)].filter(([, name]) => name === program)
  return steps.map(([, , args, output]) => ({ args: args.split(' '), output: output.trim() }))
}

function patternOf(output) {
  return new RegExp(`^${output.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s*…\s*/g, '[^]*')}$`)
}

t.test('the steps without a cluster print what the tutorial shows', async (t) => {
  const commands = commandsOf('valuesguard')
  t.same(
    commands.map(({ args }) => args[0]),
    ['explain', 'check', 'test'],
  )
  for (const { args, output } of commands) {
    const { status, stdout, stderr } = await runCli(args, { cwd: folder })
    t.match((stderr + stdout).trim(), patternOf(output), args.join(' '))
    t.equal(status, args[0] === 'check' ? 1 : 0)
  }
})

t.test('the steps in a cluster print what the tutorial shows', needsControlPlane(), async (t) => {
  const plane = await ControlPlane.start({ crds: ['valuesguard', 'flux'] })
  t.teardown(() => plane.stop())
  const webhook = await startWebhook(plane)
  t.teardown(() => webhook.stop())
  const kubectl = (args) => plane.kubectl(args.map((arg) => (arg.endsWith('.yaml') ? join(folder, arg) : arg)))
  const probe = readFileSync(join(folder, 'proposed/web.yaml'), 'utf8').replace('name: web', 'name: probe')
  const isEnforced = async () =>
    (await plane.kubectl(['create', '--dry-run=server', '-f', '-'], { input: probe })).status !== 0

  for (const { args, output } of commandsOf('kubectl')) {
    const { stdout, stderr } = await kubectl(args)
    t.match((stderr + stdout).trim(), patternOf(output), args.join(' '))
    // A person takes longer to type the next command than the webhook to hear of the policy.
    if (args.includes('policies/podinfo.yaml')) {
      await eventually('the webhook has heard', async () => (await isEnforced()) === (args[0] === 'apply'))
    }
  }
})
