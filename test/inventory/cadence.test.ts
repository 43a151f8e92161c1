import t from 'tap'
import { cadenceOf } from '../../src/inventory/cadence.ts'

await t.test('cadence counts the versions that ran, from their known start', async (t) => {
  const revisions = [
    [1, '1.0.0', 'superseded'],
    [3, '1.1.0', 'superseded'],
    [4, '2.0.0', 'failed'],
    [5, '1.1.0', 'superseded'],
    [13, '1.2.0', 'deployed'],
  ].map(([day, version, status]) => ({ time: new Date(Date.UTC(2026, 0, day)).toISOString(), version, status }))
  t.same(cadenceOf(revisions, true), { versionChanges: 2, lastChange: '2026-01-13T00:00:00.000Z', medianDays: 6 })
  t.equal(cadenceOf(revisions, false).medianDays, 10)
  t.same(cadenceOf([], false), { versionChanges: 0, lastChange: null, medianDays: null })
})
