// A changed value can be tried on a copy of its policy, in Audit and with a higher priority.
import t from 'tap'
import { previewReadmission } from '../../src/engine/index.ts'
import { admit, argo, check, configMap, flux, FROM_CONFIG_MAP, helmChart, world } from './world.ts'

t.test('a copy in Audit counts the releases that would change, and changes none', async (t) => {
  for (const verb of ['enforce', 'defaults']) {
    for (const release of [flux(), helmChart(), argo({ releaseName: 'web' })]) {
      const inForce = { [verb]: { tier: 'old' } }
      const { stored } = admit(release, world({ policy: inForce }))
      const copy = { [verb]: { tier: 'new' }, action: 'Audit', priority: 1 }
      const context = world({ policy: [inForce, copy], objects: [stored] })
      const about = `${verb} in a ${release.kind}`
      const { objects, changedBy } = previewReadmission(stored, context)
      t.strictSame([objects[0].after, changedBy], [stored, ['ValuesPolicy/p1']], about)
      const reapplied = admit(release, context, stored)
      t.strictSame([reapplied.allowed, reapplied.stored], [true, stored], about)
    }
  }
})

t.test("a copy's default does not count where it is the same, or where the team has a value", async (t) => {
  const previewed = (release, tier, objects = []) => {
    const policy = [{ defaults: { tier: 'old' } }, { defaults: { tier }, action: 'Audit', priority: 1 }]
    return check(release, { policy, objects }).findings.map(({ message }) => message)
  }
  t.strictSame(previewed(flux(), 'new'), ['Would set tier to "new" by default.'])
  t.strictSame(previewed(flux(), 'old'), [])
  t.strictSame(previewed(flux({ values: { tier: 'own' } }), 'new'), [])
  t.strictSame(previewed(flux({ valuesFrom: FROM_CONFIG_MAP }), 'new', [configMap('tier: old')]), [])
})
