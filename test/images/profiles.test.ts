import { deepStrictEqual } from 'node:assert'
import fc from 'fast-check'
import t from 'tap'
import { planImages } from '../../src/images/plan.ts'
import { bundledProfiles } from '../../src/repo/policies.ts'
import { BY_HOST, FLAT, mirror, move, profile } from './support.ts'

const WEB = { path: 'image.repository', role: 'repository', default: 'docker.io/acme/web' }
const SPLIT = (key, registry, repository) => ({
  ...{ path: `${key}.registry`, role: 'registry', default: registry, outrankedBy: ['global.imageRegistry'] },
  rest: [{ path: `${key}.repository`, default: repository }],
})
const under = (spec, values = {}, options = {}) => move(values, { profiles: [profile(spec)], ...options })
const bundled = (chart, values, options = {}) =>
  move(values, { profiles: bundledProfiles().filter((one) => one.chart === chart), ...options })

t.test("a profile adds the key that moves the chart's own image, and the team's value comes first", async (t) => {
  t.match(under({ images: [WEB] }).plan.edits, [{ kind: 'profile', value: 'm.example/docker.io/acme/web' }])
  t.match(under({ images: [WEB] }, { image: { repository: 'fork/web' } }).plan.edits, [
    { kind: 'move', value: 'm.example/docker.io/fork/web' },
  ])
  t.same(under({ images: [WEB] }, { image: 'kept-as-it-is' }).plan.edits, [])
})

t.test('a registry or a prefix that is typed as an entry of its own does not double the host', async (t) => {
  const repository = { ...WEB, default: 'acme/web' }
  const registry = { path: 'image.registry', role: 'registry', default: 'quay.io' }
  const prefix = { path: 'global.prefix', role: 'prefix' }
  t.same(under({ images: [registry, repository] }).values, { image: { registry: 'm.example/quay.io' } })
  t.same(under({ images: [registry] }).values, { image: { registry: 'm.example/quay.io' } })
  t.same(under({ images: [prefix] }).values, { global: { prefix: 'm.example/docker.io' } })
  t.same(under({ images: [prefix, repository] }, { global: { prefix: 'quay.io' } }).values, {
    global: { prefix: 'm.example/quay.io' },
  })
})

t.test('a key that outranks the profile is the one that is rewritten', async (t) => {
  const images = [SPLIT('a', 'docker.io', 'acme/a'), SPLIT('b', 'quay.io', 'acme/b')]
  t.same(under({ images }, { global: { imageRegistry: 'ghcr.io' } }).values, {
    global: { imageRegistry: 'm.example/ghcr.io' },
  })
  t.same(under({ images }, { global: { imageRegistry: 'm.example' } }).plan.edits, [])
  t.same(under({ images }, { a: { registry: '', repository: 'ghcr.io/x/a' } }).values.a, {
    registry: '',
    repository: 'm.example/ghcr.io/x/a',
  })
})

t.test('images that share a key move together, each by a key of its own, or not at all', async (t) => {
  const shared = (name, more = {}) => ({
    path: 'hub',
    role: 'prefix',
    default: 'quay.io/acme',
    rest: [{ default: name }],
    ...more,
  })
  const spec = { ...BY_HOST, keep: ['quay.io/acme/b'] }
  t.same(under({ images: [shared('a'), shared('b')] }, {}, { spec: FLAT }).values, { hub: 'm.example/all' })
  t.strictSame(under({ images: [shared('a'), shared('b')] }, {}, { spec }).problems, ['outside hub'])
  t.same(under({ images: [shared('a', { outrankedBy: ['a.hub'] }), shared('b')] }, {}, { spec }).values, {
    a: { hub: 'm.example/quay.io/acme' },
  })
})

t.test("a rule for the exact name counts the template's suffix", async (t) => {
  const images = [{ ...WEB, suffix: '-generic' }]
  const rule = (to) => ({ spec: { mirrors: [{ from: 'docker.io/acme/web-generic', to }] } })
  t.same(under({ images }, {}, rule('m.example/op-generic')).values, { image: { repository: 'm.example/op' } })
  t.same(under({ images }, {}, rule('m.example/operator')).problems, ['outside image.repository'])
})

t.test('a version outside the range warns, and of several profiles the fitting one is used', async (t) => {
  const [old, recent] = [
    profile({ versions: '1.x', images: [WEB] }, 'old'),
    profile({ versions: '2.x', images: [WEB] }, 'recent'),
  ]
  t.match(move({}, { profiles: [old], chartVersion: '2.0.0' }), {
    problems: ['version'],
    plan: { edits: [{ kind: 'profile' }] },
  })
  t.strictSame(move({}, { profiles: [old], chartVersion: '>=1.5' }).problems, [])
  t.equal(move({}, { profiles: [old, recent], chartVersion: '1.2.0' }).plan.profile, 'old')
  t.equal(move({}, { profiles: [old, recent], chartVersion: '2.2.0' }).plan.profile, 'recent')
})

t.test('a default that holds a tag is not written for another version of the chart', async (t) => {
  const spec = {
    versions: '1.x',
    learnedFrom: '1.2.0',
    images: [{ path: 'image', role: 'reference', default: 'acme/web:1.2' }],
  }
  const outcome = (chartVersion) => (({ values, problems }) => [values, problems])(under(spec, {}, { chartVersion }))
  t.same(outcome('1.2.0'), [{ image: 'm.example/docker.io/acme/web:1.2' }, []])
  t.same(outcome('1.3.0'), [{}, ['outside image']])
  t.same(outcome('1.x'), [{ image: 'm.example/docker.io/acme/web:1.2' }, ['version image']])
})

t.test('an image that no rule covers is reported only while the release seems to pull it', async (t) => {
  const images = [{ path: 'relay.image.repository', role: 'repository', default: 'quay.io/a/relay', use: 'optional' }]
  const options = { spec: { mirrors: [{ from: 'docker.io', to: 'm.example' }] } }
  t.same(under({ images }, {}, options).problems, [])
  t.same(under({ images }, { relay: { enabled: true } }, options).problems, ['outside relay.image.repository'])
  t.same(under({ images: [{ ...images[0], use: 'default' }] }, { relay: { enabled: false } }, options).problems, [])
})

t.test('an image that no value moves is a finding, unless it is kept or only tests pull it', async (t) => {
  const unreachable = [{ image: 'busybox:1' }, { image: 'curlimages/curl:8', use: 'test' }]
  t.same(under({ unreachable }).problems, ['outside'])
  t.same(under({ unreachable }, {}, { spec: { ...BY_HOST, pods: {} } }).problems, ['unsure'])
  t.same(under({ unreachable }, {}, { spec: { ...BY_HOST, keep: ['docker.io/library'] } }).problems, [])
})

t.test("pull secrets go where the profile says, in the chart's shape, and into the team's own lists", async (t) => {
  const options = { spec: { ...BY_HOST, imagePullSecrets: ['regcred'] } }
  const lists = (spec, values) =>
    under({ images: [WEB], ...spec }, values, options).plan.pullSecrets.map(({ path, items }) => [
      path.join('.'),
      items,
    ])
  t.same(lists({ pullSecrets: { path: 'a', shape: 'objects' }, otherPullSecrets: [{ path: 'b', shape: 'strings' }] }), [
    ['a', [{ name: 'regcred' }]],
    ['b', ['regcred']],
  ])
  t.same(lists({}, { server: { imagePullSecrets: ['own'] } }), [['server.imagePullSecrets', ['regcred']]])
  t.same(under({ images: [WEB] }, {}, options).problems, ['pullSecret'])
  const one = { images: [WEB], pullSecrets: { path: 'secret', shape: 'string' } }
  t.equal(under(one, {}, options).values.secret, 'regcred')
  t.match(under(one, { secret: 'own' }, options), { values: { secret: 'own' }, problems: ['pullSecret secret'] })
})

t.test('a profile that cannot work is refused, with the field at fault', async (t) => {
  t.throws(
    () => profile({ images: [{ ...WEB, path: 'a.*.repository' }] }),
    /images\[0\]\.default: needs a path with no wildcard/,
  )
  t.throws(
    () => profile({ images: [{ ...WEB, rest: [{ default: 'a' }] }] }),
    /rest: follows only a registry or a prefix/,
  )
  t.throws(() => profile({ images: [{ ...WEB, default: 'https://x.io/a' }] }), /default: is not an image reference/)
  t.throws(() => profile({ switches: ['a.*'] }), /switches\[0\]: must name one value/)
})

// The limits that policies/profiles/README.md lists. What stays outside is reported.
const NEVER_WHOLLY = ['metallb-0.16.0']
const NOT_FLAT = ['loki-13.2.5', 'rancher-vsphere-cpi', 'rancher-vsphere-csi']

t.test('every bundled profile moves its images with no finding, in either layout, and pins no tag', async (t) => {
  t.ok(bundledProfiles().length >= 25)
  for (const one of bundledProfiles()) {
    for (const spec of [BY_HOST, FLAT]) {
      const { plan, problems } = move(
        {},
        { spec, profiles: [one], chartVersion: one.verifiedOn?.[0] ?? one.learnedFrom },
      )
      const isLimited = [...NEVER_WHOLLY, ...(spec === FLAT ? NOT_FLAT : [])].includes(one.name)
      const pinned = plan.edits.filter(({ value }) => /[:@]/.test(`${value}`))
      const hasImages = one.chart !== 'app-template' && one.images.length > 0
      if (isLimited) t.match([problems, pinned], [[/^outside/], { length: 0 }], one.name)
      else t.same([problems, pinned, plan.edits.length > 0], [[], [], hasImages], one.name)
    }
  }
})

t.test("Bitnami's switch is a change of its own, and a team that turns it off keeps its images", async (t) => {
  const switches = bundled('redis', {}).plan.edits.filter(({ kind }) => kind === 'switch')
  t.match(switches, [{ path: ['global', 'security', 'allowInsecureImages'], value: true }])
  const refusing = { global: { security: { allowInsecureImages: false } } }
  t.match(bundled('redis', refusing), {
    plan: { edits: { length: 0 } },
    problems: ['outside global.security.allowInsecureImages'],
  })
})

t.test("RKE2's system default registry is never doubled or rewritten", async (t) => {
  const withRegistry = (systemDefaultRegistry) => ({
    global: { systemDefaultRegistry },
    image: { repository: 'rancher/x' },
  })
  for (const chart of ['rke2-cilium', 'rke2-coredns', 'rke2-ingress-nginx']) {
    t.same(bundled(chart, withRegistry('other.example')).plan.edits, [], chart)
    t.ok(bundled(chart, withRegistry('other.example')).problems.includes('outside global.systemDefaultRegistry'))
    t.same(bundled(chart, { global: { systemDefaultRegistry: 'm.example' } }).plan, {
      edits: [],
      pullSecrets: [],
      problems: [],
      profile: chart,
    })
  }
  t.same(bundled('rke2-ingress-nginx', {}).values, { global: { systemDefaultRegistry: 'm.example/docker.io' } })
})

t.test("app-template's containers are found under any name, and one with no host is Docker Hub's", async (t) => {
  const values = (repository) => ({
    controllers: { web: { containers: { server: { image: { repository, tag: '1' } } } } },
  })
  t.same(bundled('app-template', values('nginx')).values, values('m.example/docker.io/library/nginx'))
})

t.test('where a value makes the chart pick an image that the profile does not know, nothing is guessed', async (t) => {
  t.match(bundled('traefik', { hub: { token: 'license' } }), {
    plan: { edits: { length: 0 } },
    problems: ['unsure hub.token'],
  })
})

t.test('a plan that reuses an earlier one equals a plan from a profile that was never used', async (t) => {
  const spec = {
    versions: '1.x',
    images: [
      { ...SPLIT('a', 'docker.io', 'acme/a'), replacedBy: ['a.token'], prefixedBy: ['global.systemDefaultRegistry'] },
      { path: 'b.registry', role: 'registry', default: 'quay.io', use: 'optional' },
    ],
  }
  const leaf = fc.constantFrom('', null, true, false, 'quay.io', 'ghcr.io/x/y', 'x/y', [], {})
  const some = (keys, value) => fc.record(Object.fromEntries(keys.map((key) => [key, value])), { requiredKeys: [] })
  const map = some(['enabled', 'registry', 'repository', 'token', 'imageRegistry', 'systemDefaultRegistry'], leaf)
  const mirrors = [BY_HOST, FLAT, { mirrors: [{ from: 'docker.io', to: 'm.example' }] }].map((one) => [mirror(one)])
  const used = profile(spec)
  const property = fc.property(
    some(['a', 'b', 'global'], fc.oneof(leaf, map)),
    fc.constantFrom(...mirrors),
    (values, chosen) => {
      const plan = (one) =>
        planImages({ values, charts: ['web'], mirrors: chosen, policies: { profilesFor: () => [one] } })
      deepStrictEqual(plan(used), plan({ ...used }))
    },
  )
  t.doesNotThrow(() => fc.assert(property, { seed: 6, numRuns: 2000 }))
})
