// The ratchet and the undo record, write after write.
import t from 'tap'
import {
  isInert,
  mutate,
  patchBetween,
  preview,
  RECORD_ANNOTATION,
  validate,
  validateSource,
} from '../../src/engine/index.ts'
import {
  admit,
  application,
  config,
  configMap,
  findingsIn,
  flux,
  fluxSource,
  FROM_CONFIG_MAP,
  helmChart,
  MIRROR,
  overlay,
  source,
  summary,
  valuesOf,
  viaJson,
  withRecordOf,
  world,
} from './world.ts'

const edited = (stored, change) => {
  const copy = viaJson(stored)
  change(copy.spec)
  return copy
}

t.test('an old violation warns; changing or adding one is refused', async (t) => {
  const context = world({ policy: { lock: ['a', 'b'] } })
  const old = flux({ values: { a: 1 } })
  t.match(admit(flux({ values: { a: 1, c: 1 } }), context, old), { allowed: true, warned: ['lock a'] })
  t.same(admit(flux({ values: { a: 2 } }), context, old).denied, ['lock a'])
  t.same(admit(flux({ values: { a: 1, b: 1 } }), context, old).denied, ['lock b'])
})

t.test('an old conflict stays as it is, beside the values that can be written', async (t) => {
  const old = flux({ values: { a: 2 } })
  t.same(admit(old, world({ policy: { enforce: { a: 1, b: 1 } } }), old).stored.spec.values, { a: 2, b: 1 })
})

t.test('a new mirror does not turn an old violation into a new one', async (t) => {
  const old = flux({ values: { image: { repository: 'ghcr.io/acme/web' } } })
  t.equal(admit(old, world({ policy: { lock: ['image'] }, mirror: MIRROR }), old).allowed, true)
})

t.test('a violation that slipped into a ConfigMap does not make us withdraw the enforced value', async (t) => {
  const policy = { enforce: { a: 1 } }
  const { stored } = admit(flux({ valuesFrom: FROM_CONFIG_MAP }), world({ policy, objects: [configMap('')] }))
  t.same(admit(stored, world({ policy, objects: [configMap('a: 2')] }), stored).stored.spec.values, { a: 1 })
})

t.test('without mutation, a write that lacks an enforced value is told to retry', async (t) => {
  const context = world({ policy: { enforce: { a: 1 } } })
  const { stored } = admit(flux(), context)
  t.match(findingsIn(validate({ object: flux(), oldObject: stored }, context)), [
    { severity: 'deny', path: 'a', message: /retry/ },
  ])
})

t.test('writes of finalizers, status or suspend are inert; an empty patch and a label are not', async (t) => {
  const oldObject = flux({ values: { a: 1 } }, { finalizers: ['x'] })
  const changed = (change) => isInert({ oldObject, object: { ...oldObject, ...change } })
  t.ok(changed({ metadata: { ...oldObject.metadata, finalizers: [], resourceVersion: '2' } }))
  t.ok(changed({ status: { ready: true } }))
  t.ok(changed({ spec: { ...oldObject.spec, suspend: true } }))
  t.notOk(changed({}))
  t.notOk(changed({ metadata: { ...oldObject.metadata, labels: { a: 'b' } } }))
  t.notOk(changed({ spec: { ...oldObject.spec, suspend: true, values: { a: 2 } } }))
})

t.test("a team's later value replaces our default, and ours is not brought back over it", async (t) => {
  const context = world({ policy: { defaults: { a: 1, b: 1 } } })
  const { stored } = admit(flux(), context)
  const next = admit(
    edited(stored, (spec) => (spec.values.a = 5)),
    context,
    stored,
  ).stored
  t.same(admit(next, world(), next).stored.spec.values, { a: 5 })
})

t.test('text keeps its comments, order and spellings, through an edit by hand too', async (t) => {
  const text = '# top\nz: 0x1F # hex\nm:\n    k: yes\n'
  const first = admit(config({ valuesContent: text }), world({ policy: { enforce: { m: { e: 1 } } } })).stored
  t.equal(first.spec.valuesContent, '# top\nz: 0x1F # hex\nm:\n    k: yes\n    e: 1\n')
  const byHand = edited(first, (spec) => (spec.valuesContent += 'extra: 1 # mine\n'))
  const second = admit(byHand, world({ policy: { enforce: { m: { e: 2 } } } }), first)
  t.same(
    [second.denied, second.stored.spec.valuesContent],
    [[], '# top\nz: 0x1F # hex\nm:\n    k: yes\n    e: 2\nextra: 1 # mine\n'],
  )
  t.equal(admit(second.stored, world(), second.stored).stored.spec.valuesContent, `${text}extra: 1 # mine\n`)
})

t.test('a restored value that breaks a rule is replaced by the enforced one, or left out', async (t) => {
  const { stored } = admit(flux({ values: { a: 2 } }), world({ policy: { onConflict: 'Override', enforce: { a: 1 } } }))
  t.match(admit(stored, world({ policy: { enforce: { a: 3 } } }), stored), {
    allowed: true,
    stored: { spec: { values: { a: 3 } } },
  })
  const dropped = admit(stored, world({ policy: { lock: ['a'] } }), stored)
  t.strictSame([dropped.allowed, dropped.stored.spec.values], [true, {}])
})

t.test('nothing is withdrawn while a stored policy fails to compile', async (t) => {
  const policy = { enforce: { a: { b: 1 } }, ensure: [{ path: 'l', items: [2] }] }
  const manifest = flux({ values: { l: [1] } })
  const { stored } = admit(manifest, world({ policy }))
  for (const request of [stored, manifest, withRecordOf(stored, manifest)]) {
    t.strictSame(admit(request, world({ broken: true }), stored).stored, stored)
  }
})

t.test('while a layer cannot be read, what we wrote stays and no default is added', async (t) => {
  const manifest = flux({ valuesFrom: FROM_CONFIG_MAP })
  const objects = [configMap('image: {repository: ghcr.io/acme/web}')]
  const { stored } = admit(manifest, world({ policy: { defaults: { a: 1 } }, mirror: MIRROR, objects }))
  const blind = world({ policy: { defaults: { a: 1, b: 1 } }, mirror: MIRROR, unreadable: ['cm'] })
  for (const request of [stored, manifest]) t.strictSame(admit(request, blind, stored).stored, stored)
  t.strictSame(admit(stored, world({ unreadable: ['cm'] }), stored).stored, manifest, 'until its policy goes')
})

t.test('list items are found by identity after the team reorders or edits them', async (t) => {
  const policy = {
    each: [{ path: 'l[*]', enforce: { p: false } }],
    ensure: [{ path: 'l', key: 'name', items: [{ name: 'ours' }] }],
  }
  const { stored } = admit(flux({ values: { l: [{ name: 'a' }, { v: 1 }] } }), world({ policy }))
  const request = edited(stored, ({ values }) => {
    values.l.reverse()
    values.l[1].v = 2
  })
  t.same(admit(request, world({ policy }), stored).stored.spec.values.l, [
    { v: 2, p: false },
    { name: 'a', p: false },
    { name: 'ours' },
  ])
  t.strictSame(admit(request, world(), stored).stored.spec.values.l, [{ v: 2 }, { name: 'a' }])
})

t.test("an Application's source keeps its record when its revision changes", async (t) => {
  const { stored } = admit(
    application({ sources: [source(undefined, { targetRevision: '1.0.0' })] }),
    world({ policy: { enforce: { a: 1 } } }),
  )
  const upgraded = edited(stored, (spec) => (spec.sources[0].targetRevision = '2.0.0'))
  t.strictSame(admit(upgraded, world(), stored).stored.spec.sources, [source(undefined, { targetRevision: '2.0.0' })])
})

t.test('a patch leaves alone the items that only shift', async (t) => {
  t.same(patchBetween({ l: ['ours', { id: 2 ** 53 }] }, { l: [{ id: 2 ** 53 }, 'ours'] }), [
    { op: 'remove', path: '/l/0' },
    { op: 'add', path: '/l/1', value: 'ours' },
  ])
  t.same(patchBetween({ 'a/b~': 1 }, { 'a/b~': 2 }), [{ op: 'replace', path: '/a~1b~0', value: 2 }])
})

t.test('a record of format 1 opens', async (t) => {
  const record = {
    v: 1,
    edits: [
      { at: ['values', 'm', 'a'], by: 'ValuesPolicy/x', rule: 'enforce', wrote: 1 },
      { at: ['values', 'b'], by: 'ValuesOverlay/x', rule: 'overlay', wrote: 2, was: 'mine' },
      { at: ['values', 'l', { name: 'ours' }], by: 'ValuesPolicy/x', rule: 'ensure', wrote: { name: 'ours' } },
      { at: ['values', 'long'], by: 'ValuesPolicy/x', rule: 'defaults', hash: 'EKknCgH3M0-VcS7j' },
    ],
    made: [{ at: ['values', 'm'] }],
    texts: [],
  }
  const values = { m: { a: 1 }, b: 2, l: [{ name: 'ours' }, 1], long: 'x'.repeat(100) }
  const stored = flux({ values }, { annotations: { [RECORD_ANNOTATION]: JSON.stringify(record) } })
  t.strictSame(admit(stored, world(), stored).stored, flux({ values: { b: 'mine', l: [1] } }))
})

t.test('a malformed record counts as none, and is replaced', async (t) => {
  const context = world({ policy: { enforce: { a: 1 } } })
  for (const text of ['{', 'null', '{"v":1}', '{"v":1,"edits":[{"at":[1]}],"made":[],"texts":[]}']) {
    t.same(
      admit(flux({}, { annotations: { [RECORD_ANNOTATION]: text } }), context).stored,
      admit(flux(), context).stored,
    )
  }
})

t.test('edits whose record would not fit are not made, and the write is refused', async (t) => {
  const request = flux({}, { annotations: { big: 'x'.repeat(256 * 1024 - 20) } })
  t.match(admit(request, world({ policy: { enforce: { a: 1 } } })), {
    stored: request,
    denied: ['enforce a'],
    warned: ['input'],
  })
})

t.test('a source is judged as a change to its release, even under our own default', async (t) => {
  const policy = { lock: ['a'], defaults: { count: 1 }, validate: [{ path: 'count', schema: { maximum: 3 } }] }
  const oldObject = configMap('a: 1')
  const context = world({ policy, objects: [oldObject] })
  const manifest = flux({ valuesFrom: FROM_CONFIG_MAP })
  const { stored } = admit(manifest, context, manifest)
  const denied = (text) =>
    summary(findingsIn(validateSource({ object: configMap(text), oldObject }, [stored], context)))
  t.same(denied('a: 1\ncount: 2'), [])
  t.same(denied('a: 2'), ['lock a'])
  t.same(denied('count: 9'), ['validate count'])
})

t.test('a chart source may arrive after its release, unless the release breaks what then matches', async (t) => {
  const context = world({ policy: { match: [{ charts: ['cilium'] }], enforce: { a: 1 } } })
  const object = fluxSource('OCIRepository', 'cni', { url: 'oci://quay.io/charts/cilium' })
  const release = (values) => flux({ chartRef: { kind: 'OCIRepository', name: 'cni' }, values })
  t.equal(validateSource({ object }, [release({})], context).allowed, true)
  t.equal(validateSource({ object }, [release({ a: 2 })], context).allowed, false)
})

t.test('a chart source moves to the mirror and back', async (t) => {
  const object = fluxSource('OCIRepository', 'cni', { url: 'oci://quay.io/charts/cilium' })
  const moved = mutate({ object }, world({ mirror: { ...MIRROR, charts: true } })).object
  t.equal(moved.spec.url, 'oci://m.example.com/quay.io/charts/cilium')
  t.strictSame(viaJson(mutate({ object: moved }, world({ mirror: MIRROR })).object), object)
})

t.test('deleting an overlay restores what it replaced, in set and text alike', async (t) => {
  const manifest = helmChart({ valuesContent: 'a: own # kept\n' })
  const { stored } = admit(manifest, world({ objects: [overlay('o', { a: 'over' }, {}, 'HelmChart')] }))
  t.same(valuesOf(stored), { a: 'over' })
  t.strictSame(admit(stored, world(), stored).stored, manifest)
})

t.test(
  'values past a limit can keep their finalizers coming off, and cannot be changed under the ratchet',
  async (t) => {
    const deep = (leaf) => JSON.parse(`${'{"a":'.repeat(9000)}${leaf}${'}'.repeat(9000)}`)
    const context = world({ policy: { lock: ['x'] } })
    const oldObject = flux({ values: deep(1) }, { finalizers: ['x'] })
    const allowed = (object) =>
      validate({ object: mutate({ object, oldObject }, context).object, oldObject }, context).allowed
    t.same(
      [flux({ values: deep(1) }), flux({ values: deep(1), timeout: '1m' }), flux({ values: deep(2) })].map(allowed),
      [true, true, false],
    )
  },
)

const oldViolations = [
  [
    'a mirror moves its registry',
    { policy: { lock: ['image'] }, mirror: MIRROR },
    { image: { registry: 'docker.io', repository: 'a/b' } },
  ],
  ['we append to its list', { policy: { lock: ['l'], ensure: [{ path: 'l', items: [2] }] } }, { l: [1] }],
  [
    'we write inside its list',
    { policy: { allowOnly: [], each: [{ path: 'l[*]', enforce: { p: false } }] } },
    { l: [{ a: 1 }] },
  ],
  [
    'we add a default to its map',
    { policy: { defaults: { m: { d: 1 } }, validate: [{ path: 'm', schema: { maxProperties: 0 } }] } },
    { m: { a: 1 } },
  ],
]
for (const [name, setting, values] of oldViolations) {
  t.test(`an old violation stays old when ${name}`, async (t) => {
    const old = flux({ values })
    t.equal(admit(old, world(setting)).allowed, false)
    const { allowed, stored } = admit(old, world(setting), old)
    t.same([allowed, admit(old, world(setting), stored).allowed], [true, true])
  })
}

t.test('a forged record in the stored object excuses nothing', async (t) => {
  const edits = [{ at: ['values', 'image', 'repository'], by: 'x', rule: 'mirror', was: 'ghcr.io/evil/web' }]
  const oldObject = flux(
    { values: { image: {} } },
    { annotations: { [RECORD_ANNOTATION]: JSON.stringify({ v: 1, edits, made: [], texts: [] }) } },
  )
  t.same(admit(oldObject, world({ policy: { lock: ['image'] }, mirror: MIRROR }), oldObject).denied, [
    'lock image.repository',
  ])
})

t.test('text that was unreadable before hides no new violation in another layer', async (t) => {
  const context = world({ policy: { enforce: { e: 1 }, validate: [{ path: 'replicas', schema: { maximum: 3 } }] } })
  const chart = (set) => helmChart({ valuesContent: 'a: 1\n---\nb: 2\n', set })
  t.same(admit(chart({ e: 1, replicas: 100 }), context, chart({ e: 1 })).denied, ['validate replicas'])
  t.same(admit(chart({}), context, chart({ e: 1 })).denied, ['enforce e'])
  t.same(admit(chart({}), context).denied, ['input'], 'and what only follows from it is not listed')
})

t.test('a violation that only our write would bring is new', async (t) => {
  const policy = { defaults: { d: 1 }, validate: [{ schema: { maxProperties: 1 } }] }
  const old = flux({ values: { own: 1 } })
  t.same(admit(old, world({ policy }), old).denied, ['validate'])
})

t.test("an ensured item is credited to its policy, whatever the list's name", async (t) => {
  const makers = [
    (values) => flux({ values }),
    (values) => helmChart({ valuesContent: JSON.stringify(values) }),
    (values) => application({ sources: [source({ valuesObject: values })] }),
    (values) => application({ source: source({ values: JSON.stringify(values) }) }),
  ]
  for (const make of makers) {
    for (const path of ['sources', 'parameters', 'other']) {
      for (const values of [{}, { [path]: ['theirs'] }]) {
        const [report] = preview(make(values), world({ policy: { ensure: [{ path, items: ['ours'] }] } })).releases
        t.match(
          report.explain().values,
          [{ path, source: 'ValuesPolicy/p0', rule: 'ensure' }],
          JSON.stringify(make(values).spec),
        )
      }
    }
  }
})
