import { deepStrictEqual, ok } from 'node:assert'
import fc from 'fast-check'
import t from 'tap'
import { withAction } from '../../src/policy/with-action.ts'
import * as any from '../engine/generators.ts'
import { flux, parsed } from '../engine/world.ts'
import { exceptions, reviewOf, starters } from './suggesting.ts'

const RUNS = { ...any.RUNS, numRuns: Math.ceil(any.RUNS.numRuns / 3) }

const oddKey = fc.constantFrom(
  'a.b',
  '*',
  '**',
  'x[0]',
  'b\\',
  'no',
  '1',
  '# c',
  'l\n---\nm',
  '{tenant}',
  '__proto__',
  'é\u2028',
)
const odd = fc.dictionary(oddKey, fc.oneof(oddKey, fc.dictionary(fc.oneof(oddKey, fc.constant('')), oddKey)), {
  maxKeys: 3,
})
const oddRelease = odd.map((values) => ({ members: [flux({ values })], sources: [] }))
const one = fc.record({
  release: fc.oneof({ weight: 4, arbitrary: any.release }, { weight: 1, arbitrary: oddRelease }),
  overlays: any.overlays,
})

/** Each release in a namespace of its own. The first comes twice, so that there are values to share. */
const repository = fc.array(one, { minLength: 1, maxLength: 3 }).map((all) =>
  [all[0], ...all].flatMap(({ release: { members, sources }, overlays }, i) => [
    { ...any.NAMESPACE, metadata: { ...any.NAMESPACE.metadata, name: `n${i}` } },
    ...[...members, ...sources, ...overlays(members[0].kind)].map((object) => ({
      ...object,
      metadata: { ...object.metadata, namespace: `n${i}` },
    })),
  ]),
)

/** An overlay that cannot be merged is refused with no policy at all. */
const refusalsOf = (releases) =>
  releases.flatMap(({ report }) => report.findings.filter(({ severity, policy }) => severity === 'deny' && policy))

t.test('starter policies in Deny admit every release, and change no value and no stored object', async (t) => {
  const seen = { defaults: 0, secrets: 0, excluded: 0 }
  const property = fc.asyncProperty(repository, fc.integer({ min: 1, max: 4 }), async (objects, depth) => {
    const { text, parsed, specs, said } = await starters(objects, depth)
    const { whole } = reviewOf(objects)
    const [before, after] = [await whole([]), await whole(parsed.map((policy) => withAction(policy, 'Deny')))]
    const outcome = ({ releases, stored }) => [releases.map(({ report }) => report.values()), [...stored.values()]]
    deepStrictEqual(refusalsOf(after.releases), [])
    deepStrictEqual(outcome(after), outcome(before))
    ok(!text.includes(any.SECRET_TEXT))
    for (const { report } of after.releases.filter(({ report }) => report.matched.policies.length === 0)) {
      const excuse = said.find((reason) => reason.includes(`${report.namespace}/${report.name} is excluded`))
      ok(/cannot be read|cannot apply/.test(excuse), `only unreadable values go ungoverned: ${excuse}`)
    }
    seen.defaults += Number(specs.some(({ defaults }) => defaults))
    seen.secrets += Number(JSON.stringify(objects).includes('"Secret","name"'))
    seen.excluded += Number(specs.some(({ exclude }) => exclude))
  })
  await fc.assert(property, RUNS)
  t.ok(Math.min(seen.defaults, seen.secrets) > RUNS.numRuns / 30, JSON.stringify(seen))
})

t.test('with the suggested exceptions, no policy refuses a release', async (t) => {
  let narrow = 0
  const property = fc.asyncProperty(repository, any.policies, async (objects, specs) => {
    const policies = specs.map((spec, i) => parsed('ValuesPolicy', `p${i}`, spec))
    const found = await exceptions(objects, policies)
    const enforced = policies.map((policy) => withAction(policy, 'Deny'))
    const left = refusalsOf(await reviewOf(objects).review([...enforced, ...found.parsed]))
    deepStrictEqual([left, found.unfreeable.filter((text) => !text.endsWith('from no policy.'))], [[], []])
    ok(!found.text.includes(any.SECRET_TEXT))
    narrow += Number(found.specs.some(({ paths }) => paths))
  })
  await fc.assert(property, RUNS)
  t.ok(narrow > RUNS.numRuns / 10, `${narrow} of ${RUNS.numRuns} cases have an exception for paths`)
})
