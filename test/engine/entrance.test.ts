// Files and the cluster reach the engine by one way, so a preview says what admission would.
import t from 'tap'
import { admit, check, config, MIRROR, packaged, secret, world } from './world.ts'

const VALUES_SECRETS = { valuesSecrets: [{ name: 's', keys: ['values.yaml'] }] }

t.test("a Secret's violation does not refuse a packaged chart, in a preview or at admission", async (t) => {
  const chart = packaged(VALUES_SECRETS)
  const setting = { policy: { enforce: { a: 1 } }, objects: [secret('a: 2')] }
  for (const outcome of [check(chart, setting), admit(chart, world(setting))]) {
    t.has(outcome, { allowed: true, warned: ['enforce a'] })
  }
})

t.test("an image in a packaged chart's Secret is the vendor's", async (t) => {
  const objects = [secret('image: {repository: ghcr.io/acme/web}')]
  const { findings } = check(packaged(VALUES_SECRETS), { mirror: { ...MIRROR, action: 'Deny' }, objects })
  t.match(findings, [{ rule: 'mirror', severity: 'warn', violation: false, source: 'Secret/s' }])
})

t.test('a preview of two objects points at the higher one, as its admission does', async (t) => {
  const [chart, upper] = [packaged(), config()]
  const setting = { policy: { action: 'Audit', enforce: { a: 1 } }, objects: [chart, upper] }
  const { findings } = check(chart, setting)
  t.match(findings, [{ path: 'a', source: 'HelmChartConfig/app spec.valuesContent' }])
  t.strictSame(findings, admit(upper, world(setting)).findings)
})
