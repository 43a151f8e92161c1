import t from 'tap'
import { preview } from '../../src/engine/index.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import { protectionProblem } from '../../src/policy/protect.ts'
import { runCli } from '../support/cli.ts'
import { ours, policy } from '../webhook/fixtures.ts'
import { check, flux, world } from './world.ts'

const stored = (name, spec) => ours('ValuesPolicy', name, spec, { uid: name })
const reportUnder = (...objects) =>
  preview(flux(), { ...world(), policies: new PolicySet(objects.map(parseResource)) }).releases[0]

t.test('a seal outranks priorities and names, and a baked seal outranks a stored one', async (t) => {
  const owner = stored('a', { priority: 100, enforce: { mode: 'owner' } })
  const sealed = stored('b', { sealed: true, priority: 50, enforce: { mode: 'stored' } })
  const baked = policy('c', { sealed: true, enforce: { mode: 'baked' } })
  t.strictSame(reportUnder(owner, sealed).values(), { mode: 'stored' })
  const report = reportUnder(owner, sealed, baked)
  t.strictSame([report.values(), report.allowed], [{ mode: 'baked' }, true])
  t.match(report.explain().values, [
    {
      source: 'ValuesPolicy/c',
      sealed: true,
      shadows: [
        { source: 'ValuesPolicy/b', value: 'stored', lostBecause: /a baked sealed policy outranks it/ },
        { source: 'ValuesPolicy/a', value: 'owner', lostBecause: /^a sealed policy outranks it/ },
      ],
    },
  ])
  t.strictSame(reportUnder(stored('a', { enforce: { mode: 'owner' } }), baked).ties, [], 'a seal breaks a tie')
  const peer = policy('d', { sealed: true, priority: 1, enforce: { mode: 'peer' } })
  t.strictSame(reportUnder(baked, peer).values(), { mode: 'peer' }, 'under equal seals, priority decides')
})

t.test('a weaker policy cannot write what a sealed one locks', async (t) => {
  const lock = ['ipam', 'args', 'daemon.sources', 'env[*].valueFrom', 'global.host']
  const owner = {
    enforce: { ipam: { mode: 'eni' }, daemon: null, free: 1, sub: { global: { host: 'a' } } },
    defaults: { env: [{ name: 'A', valueFrom: { a: 1 } }] },
    ensure: [{ path: 'args', items: ['--off'] }],
  }
  const report = check(flux(), { policy: [owner, { sealed: true, lock, defaults: { ipam: { pool: 'a' } } }] })
  t.strictSame([report.values(), report.denied], [{ free: 1, ipam: { pool: 'a' } }, []])
  t.match(check(flux(), { policy: [owner, { lock }] }).values(), { ipam: { mode: 'eni' }, args: ['--off'] })
})

t.test('a sealed policy takes no exception and no rollout', async (t) => {
  for (const exception of [{ policy: 'p0' }, { policy: 'p0', paths: ['ipam'] }]) {
    const report = check(flux({ values: { ipam: 'eni' } }), { policy: { sealed: true, lock: ['ipam'] }, exception })
    t.strictSame([report.denied, report.matched.exceptions], [['lock ipam'], []])
  }
  const rollout = { waves: [{ match: [{ namespaces: ['dev'] }] }] }
  t.match(parseResource(policy('a', { sealed: true, rollout })).errors, [{ field: ['spec', 'rollout'] }])
})

t.test('an edit that would undo a sealed policy is refused, and others pass', async (t) => {
  const spec = {
    sealed: true,
    match: [{ charts: ['cilium'] }],
    enforce: { a: { b: 1, c: 2 } },
    lock: ['ipam'],
    each: [{ path: 'pods.*', enforce: { safe: true } }],
    ensure: [{ path: 'env', key: 'name', items: [{ name: 'A', value: '1' }] }],
    validate: [{ rule: 'true', message: 'No.' }],
    allowOnly: ['x', 'y'],
    object: { enforce: { failurePolicy: 'abort' } },
    rendered: { podSecurity: 'restricted' },
  }
  const problem = (edit) =>
    protectionProblem(policy('cni', spec), JSON.parse(JSON.stringify(policy('cni', { ...spec, ...edit }))))
  const refused = [
    [{ match: [{ charts: ['cilum'] }] }, 'changing spec.match'],
    [{ exclude: [{ namespaces: ['lab'] }] }, 'changing spec.exclude'],
    [{ enforce: undefined }, 'dropping the enforced a.b'],
    [{ enforce: { a: { b: 1 } } }, 'dropping the enforced a.c'],
    [{ enforce: { a: { b: 1, c: null } } }, 'dropping the enforced a.c'],
    [{ each: [] }, 'dropping the enforced pods.*.safe'],
    [{ object: {} }, 'dropping the enforced spec.failurePolicy'],
    [{ ensure: [] }, 'an entry of spec.ensure'],
    [{ lock: ['other'] }, 'an entry of spec.lock'],
    [{ validate: [] }, 'an entry of spec.validate'],
    [{ rendered: { podSecurity: 'baseline' } }, 'spec.rendered.podSecurity'],
    [{ allowOnly: undefined }, 'widening spec.allowOnly'],
    [{ allowChannels: ['postRenderers'] }, 'widening spec.allowChannels'],
    [{ action: 'Warn' }, 'setting it to Warn'],
    [{ action: 'Audit' }, 'setting it to Audit'],
    [{ sealed: false, enforce: undefined }, 'unsealing it together with another change'],
  ]
  for (const [edit, words] of refused) t.match(problem(edit), words)
  t.match(
    protectionProblem(policy('cni', { ...spec, protect: false }), undefined),
    /is sealed: deleting .*"sealed":false/,
  )
  const passing = [
    { sealed: false },
    { sealed: undefined, protect: true },
    { enforce: { a: { b: 5, c: 2 }, d: 1 }, lock: ['more', 'ipam'], allowOnly: ['x'], message: 'Ask us.' },
    { ensure: [{ path: 'env', key: 'name', items: [{ name: 'A', value: '2' }] }], validate: [{ rule: 'true' }] },
  ]
  for (const edit of passing) t.equal(problem(edit), undefined, JSON.stringify(edit))
})

t.test('explain says why a sealed policy won, and that an exception for it does nothing', async (t) => {
  const documents = [
    policy('a-owner', { priority: 9, enforce: { mode: 'owner' } }),
    policy('base', { sealed: true, enforce: { mode: 'base' } }),
    ours('ValuesException', 'lab', { policy: 'base' }),
  ]
  const cwd = t.testdir({
    'p.yaml': documents.map((one) => JSON.stringify(one)).join('\n---\n'),
    'app.yaml': JSON.stringify(flux()),
  })
  const { stdout, stderr } = await runCli(['explain', '-p', 'p.yaml', 'app.yaml'], { cwd })
  t.match(stdout, 'mode: "base"  # ValuesPolicy/base (enforce, sealed), p.yaml:3')
  t.match(stdout, 'shadows "owner" from ValuesPolicy/a-owner (enforce), p.yaml:1, since a sealed policy outranks it')
  t.match(stderr, /p\.yaml:5: ValuesPolicy base is sealed and takes no exceptions/)
})
