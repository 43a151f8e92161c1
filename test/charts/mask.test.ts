import fc from 'fast-check'
import t from 'tap'
import { maskDescription, maskMessage } from '../../src/charts/mask.ts'

await t.test('a value is hidden however a message spells it', async (t) => {
  const values = {
    db: { password: 'correct-horse-battery' },
    pin: 4711,
    replicas: 2,
    big: 12345678,
    list: ['ab'],
    pem: 'one\nx9z7',
  }
  const cases = [
    ['login with correct-horse-battery refused', 'login with <secret> refused'],
    ['name CORRECT-HORSE is taken', 'name <secret> is taken'],
    [`data: ${btoa('correct-horse-battery')}`, 'data: <secret>'],
    ['cannot unmarshal number 4711 or 1.2345678e+07', 'cannot unmarshal number <secret> or <secret>'],
    ['unable to use ab', 'unable to use <secret>'],
    ['chart shop@1.2.3 wants 2.', 'chart shop@1.2.3 wants <secret>.'],
    ['İİ line x9z7', 'İİ line <secret>'],
    ['secret "db" not found', 'secret "db" not found'],
    ['Invalid value: "from \\"elsewhere": too long', 'Invalid value: <secret>: too long'],
  ]
  for (const [message, masked] of cases) t.equal(maskMessage(message, values), masked)
})

await t.test("Helm's description keeps its opening and loses its quotations", async (t) => {
  const values = { fullnameOverride: 'web', replicas: 1 }
  t.equal(maskDescription('Rollback to 1', values, 'web'), 'Rollback to 1')
  t.equal(
    maskDescription(
      `Upgrade "web" failed: can't patch "{\\"key\\":\\"generated\\"}": 'x y' isn't "open`,
      values,
      'web',
    ),
    `Upgrade "web" failed: can't patch <secret>: <secret> isn't <secret>`,
  )
})

await t.test('no part of a value survives, wherever the message is cut', async (t) => {
  const secret = fc.stringMatching(/^[0-9]{4,40}$/)
  const property = fc.property(secret, fc.integer({ min: 550, max: 610 }), (value, before) => {
    return !/\d/.test(maskMessage(`${'x'.repeat(before)}${value} and more`, { value }))
  })
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }))
})

t.test('an excerpt of JSON, and a rejected list or number, are hidden although no value is known', async (t) => {
  const cases = [
    ['bad input near ...|ord":"GenPw91xyzQ"},"kind"|...', 'bad input near <secret>'],
    ['args: Invalid value: []string{"a: b", "hunter2"}: too long', 'args: Invalid value: <secret>'],
    ['pin: Invalid value: 987654: too large', 'pin: Invalid value: <secret>: too large'],
  ]
  for (const [message, masked] of cases)
    t.same([maskMessage(message), maskDescription(message, {}, 'web')], [masked, masked])
})

await t.test('a position stays although a value is the same number', async (t) => {
  const values = { replicas: 1, port: 28 }
  for (const message of ['template: shop/templates/cm.yaml:1:28: bad', 'at (_pod.tpl:28)', 'yaml: line 1: no key'])
    t.equal(maskMessage(message, values), message)
  t.equal(maskMessage('cm.yaml:1:28: db:28 wants 1', values), 'cm.yaml:1:28: db:<secret> wants <secret>')
})
