// An old violation that another layer overrode is no licence to put it into effect.
import t from 'tap'
import { validate, validateSource } from '../../src/engine/index.ts'
import {
  admit,
  argo,
  config,
  configMap,
  findingsIn,
  flux,
  FROM_CONFIG_MAP,
  helmChart,
  summary,
  world,
} from './world.ts'

const over = (values) => flux({ valuesFrom: FROM_CONFIG_MAP, values })
const refused = (context, oldObject, object) => summary(findingsIn(validate({ object, oldObject }, context)))
const ours = { name: 'p', v: 1 }

// The policy, the values that break it, the values that override those, and the finding.
const CASES = [
  [{ enforce: { tls: true } }, { tls: false }, { tls: true }, 'enforce tls'],
  [{ enforce: { tls: { on: true } } }, { tls: 'off' }, { tls: { on: true } }, 'enforce tls'],
  [
    { each: [{ path: 'pods.*', enforce: { v: 1 } }] },
    { pods: { a: { v: 2, w: 1 } } },
    { pods: { a: { v: 1 } } },
    'enforce pods.a.v',
  ],
  [
    { ensure: [{ path: 'env', key: 'name', items: [ours] }] },
    { env: [{ name: 'p', v: 2 }] },
    { env: [ours] },
    'ensure env',
  ],
  [
    { lock: ['volumes[*].hostPath'] },
    { volumes: [{ hostPath: '/' }] },
    { volumes: [{ name: 'a' }] },
    'lock volumes[0].hostPath',
  ],
  [{ lock: ['pod.host'] }, { pod: 'x' }, { pod: { name: 'a' } }, 'lock pod'],
  [{ lock: ['host'], defaults: { host: false } }, { host: true }, { host: false }, 'lock host'],
  [{ allowOnly: ['env[*].name'] }, { env: [{ value: 1 }] }, { env: [{ name: 'a' }] }, 'allowOnly env[0].value'],
  [{ validate: [{ path: 'n', schema: { maximum: 3 } }] }, { n: 9 }, { n: 1 }, 'validate n'],
]

t.test('every rule refuses the write that puts an overridden violation into effect', async (t) => {
  for (const [policy, bad, good, finding] of CASES) {
    const context = world({ policy, objects: [configMap(JSON.stringify(bad))] })
    const stored = over(good)
    t.same(refused(context, stored, flux({ ...stored.spec, timeout: '1m' })), [], `${finding}: an unrelated write`)
    t.same(new Set(admit(over(bad), context, stored).denied), new Set([finding]), `${finding}: repeated inline`)
    t.same(admit(over({}), context, stored).denied, [finding], `${finding}: the override goes`)
    t.same(refused(context, over(bad), stored), [], `${finding}: overriding it is admitted`)
  }
})

t.test("so does a rule on a global, in a subchart's own", async (t) => {
  const values = (tls) => ({ global: { tls: true }, db: { global: { tls } } })
  const context = world({
    policy: { enforce: { global: { tls: true } } },
    objects: [configMap('db: {global: {tls: false}}')],
  })
  t.same(refused(context, over(values(true)), over({ global: { tls: true } })), ['enforce db.global.tls'])
})

t.test('the override may be in any layer', async (t) => {
  const policy = { enforce: { tls: true } }
  const chart = helmChart({ valuesContent: 'tls: false' })
  const [on, off] = [true, false].map((tls) => config({ valuesContent: `tls: ${tls}` }))
  t.notOk(admit(off, world({ policy, objects: [chart, on] }), on).allowed, 'a HelmChartConfig')

  const valuesObject = { tls: false }
  const stored = argo({ valuesObject, parameters: [{ name: 'tls', value: 'true' }] })
  t.notOk(admit(argo({ valuesObject }), world({ policy }), stored).allowed, 'a parameter')

  const release = flux({ valuesFrom: [...FROM_CONFIG_MAP, { kind: 'ConfigMap', name: 'upper' }] })
  const [oldObject, object] = ['tls: true', 'tls: false'].map((text) => configMap(text, 'upper'))
  const context = world({ policy, objects: [release, configMap('tls: false'), oldObject] })
  t.notOk(validateSource({ object, oldObject }, [release], context).allowed, 'a second ConfigMap')
})

t.test('a violation may go although that uncovers an older one', async (t) => {
  for (const policy of [{ lock: ['pod.host'] }, { enforce: { pod: { host: false } } }]) {
    const context = world({ policy, objects: [configMap('pod: {host: true}')] })
    for (const pod of [{ host: 'yes' }, 'none']) t.same(refused(context, over({ pod }), over({})), [])
  }
})

t.test('only a write that holds another value is told that it was replaced', async (t) => {
  const policy = { onConflict: 'Override', enforce: { a: 1 }, object: { enforce: { failurePolicy: 'abort' } } }
  const context = world({ policy })
  const theirs = helmChart({ failurePolicy: 'reinstall', valuesContent: 'a: 2' })
  const { stored, warned } = admit(theirs, context)
  t.same(warned.toSorted(), ['enforce a', 'enforce spec.failurePolicy'])
  t.same(admit(theirs, context, stored).warned, warned)
  t.same(admit(stored, context, stored).warned, [])
  t.same(admit(helmChart({ failurePolicy: 'abort', valuesContent: 'a: 1' }), context, stored).warned, [])
})

t.test('a suspend carries no other change past a rule', async (t) => {
  for (const [field, value] of Object.entries({ maxHistory: 0, persistentClient: false })) {
    const context = world({ policy: { object: { lock: [field] } } })
    t.same(admit(flux({ [field]: value, suspend: true }), context, flux()).denied, [`lock spec.${field}`])
  }
})
