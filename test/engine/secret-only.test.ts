import t from 'tap'
import { preview, validateOverlay, validateSource } from '../../src/engine/index.ts'
import { Unknowns } from '../../src/values/unknowns.ts'
import {
  admit,
  argo,
  check,
  config,
  configMap,
  findingsIn,
  flux,
  FROM_CONFIG_MAP,
  FROM_SECRET,
  helmChart,
  overlay,
  packaged,
  project,
  secret,
  summary,
  world,
} from './world.ts'

const policy = { secretOnly: ['**.password'] }
const db = (password) => ({ db: { password } })
const REFUSED = ['secretOnly db.password']

t.test('plain text is refused in every kind of layer, and never quoted', async (t) => {
  const valuesContent = 'db: {password: hunter2}'
  for (const release of [
    flux({ values: db('hunter2') }),
    flux({ values: db(1234) }),
    flux({ valuesFrom: [...FROM_CONFIG_MAP, ...FROM_SECRET] }),
    flux({ valuesFrom: [{ kind: 'ConfigMap', name: 'later', targetPath: 'db.password' }] }),
    helmChart({ valuesContent }),
    helmChart({ set: { 'db.password': 'hunter2' } }),
    config({ valuesContent }),
    argo({ parameters: [{ name: 'db.password', value: 'hunter2' }] }),
    project(db('hunter2')),
  ]) {
    const { denied, findings } = check(release, { policy, objects: [configMap(valuesContent), secret(valuesContent)] })
    t.same(denied, REFUSED)
    t.notMatch(JSON.stringify(findings), 'hunter2')
  }
})

t.test("a Secret's, an empty, a vendor's and an excepted value pass, as does a reference", async (t) => {
  const passes = (release, more) => t.same(check(release, { policy, ...more }).denied, [])
  passes(flux({ valuesFrom: FROM_SECRET }), { objects: [secret('db: {password: x}')] })
  passes(flux({ valuesFrom: FROM_SECRET }), { unreadable: ['s'] })
  passes(helmChart({ valuesSecrets: [{ name: 's', keys: ['k'] }] }), { unreadable: ['s'] })
  for (const value of ['', null, { existingSecret: 'db' }]) passes(flux({ values: db(value) }))
  passes(packaged({ valuesContent: 'db: {password: x}' }))
  passes(flux({ values: db('x') }), { exception: { policy: 'p0', paths: ['db'] } })
})

t.test('values that cannot be seen and are no Secret are an opaque channel', async (t) => {
  t.same(check(flux({ valuesFrom: FROM_CONFIG_MAP }), { policy, unreadable: ['cm'] }).denied, ['channel'])
  t.same(check(argo({ valueFiles: ['prod.yaml'] }), { policy }).denied, ['channel'])
})

t.test('a stored password may stay, but not change', async (t) => {
  const old = flux({ values: db('a') })
  t.match(admit(flux({ values: { ...db('a'), x: 1 } }), world({ policy }), old), { allowed: true, warned: REFUSED })
  t.same(admit(flux({ values: db('b') }), world({ policy }), old).denied, REFUSED)
})

t.test('overlays and later edits to a ConfigMap are judged', async (t) => {
  const [release, oldObject] = [flux({ valuesFrom: FROM_CONFIG_MAP }), configMap('a: 1')]
  const context = world({ policy, objects: [release, oldObject] })
  t.same(summary(findingsIn(validateOverlay({ object: overlay('o', db('x')) }, context))), REFUSED)
  t.same(
    summary(findingsIn(validateSource({ object: configMap('db: {password: x}'), oldObject }, [release], context))),
    REFUSED,
  )
})

t.test('a variable is not judged, unless text stands beside it', async (t) => {
  const context = { ...world({ policy }), unknowns: new Unknowns(['X']) }
  const judged = (password) => preview(flux({ values: db(password) }), context).releases[0]
  t.match(judged('${X}'), { allowed: true, findings: [{ rule: 'secretOnly', skipped: 'variable' }] })
  t.same(summary(judged('pre-${X}').findings), REFUSED)
})
