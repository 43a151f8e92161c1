import { deepStrictEqual, ok } from 'node:assert'
import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import jsonPatch from 'fast-json-patch'
import t from 'tap'
import { releasesOf } from '../../src/adapters/registry.ts'
import { inspect, mutate, patchBetween, preview, validate } from '../../src/engine/index.ts'
import * as any from './generators.ts'
import { admit, configMap, findingsIn, flux, FROM_CONFIG_MAP, valuesOf, viaJson, withRecordOf, world } from './world.ts'

const scene = fc.record({ policy: any.policies, mirror: any.mirror, release: any.release, overlays: any.overlays })

const withSecret = scene.filter(({ release }) => JSON.stringify(release.members).includes('Secret'))

function contextOf({ policy, mirror, release, overlays }, members) {
  const kind = release.members[0].kind
  return world({
    policy,
    mirror,
    objects: [any.NAMESPACE, ...release.sources, ...(overlays?.(kind) ?? []), ...members],
  })
}

/** The members as stored, base first, and whether the release is admitted. */
function store(given, members = given.release.members) {
  const { objects, releases } = preview(members[0], contextOf(given, members))
  const ownFault = ({ severity, source }) => severity === 'deny' && !source?.startsWith('ValuesOverlay')
  return {
    stored: objects.map(({ after }) => viaJson(after)).reverse(),
    allowed: !releases[0].findings.some(ownFault),
    releases,
  }
}

function property(name, arbitrary, body) {
  t.test(name, async (t) => {
    let exercised = 0
    fc.assert(
      fc.property(arbitrary, (given) => {
        if (body(given) !== 'vacuous') exercised++
      }),
      any.RUNS,
    )
    t.ok(exercised > any.RUNS.numRuns / 10, `${exercised} of ${any.RUNS.numRuns} cases exercise it`)
  })
}

property('the stored bytes are the same whichever form a request carries', scene, (given) => {
  const { stored, allowed } = store(given)
  if (!allowed) return 'vacuous'
  const context = contextOf(given, stored)
  for (const [i, oldObject] of stored.entries()) {
    const manifest = given.release.members[i]
    const requests = { patch: oldObject, apply: withRecordOf(oldObject, manifest), replace: manifest }
    for (const [mode, request] of Object.entries(requests)) {
      const again = admit(request, context, oldObject)
      deepStrictEqual({ mode, stored: again.stored, denied: again.denied }, { mode, stored: oldObject, denied: [] })
    }
    ok(
      mutate({ object: oldObject, oldObject }, context).object === oldObject,
      'with nothing to write there is no patch',
    )
  }
})

property('when policies, mirrors and overlays go, the objects are as the team wrote them', scene, (given) => {
  const { stored } = store(given)
  if (JSON.stringify(stored) === JSON.stringify(given.release.members)) return 'vacuous'
  deepStrictEqual(store({ release: given.release }, stored).stored, given.release.members)
})

property(
  'a changed policy leaves what a first write under it would',
  fc.tuple(scene, any.policies),
  ([given, policy]) => {
    const direct = store({ ...given, policy })
    if (!direct.allowed) return 'vacuous'
    // A restored value that the new policy refuses is dropped, so only releases that it admits are compared.
    deepStrictEqual(store({ ...given, policy }, store(given).stored).stored, direct.stored)
  },
)

property('mutation leaves nothing for validation to ask a retry for', scene, (given) => {
  const { releases } = store(given)
  const retries = releases[0].findings.filter(({ message, severity }) => severity === 'deny' && /retry/i.test(message))
  const others = releases[0].findings.filter((one) => one.violation && !retries.includes(one))
  if (others.length > 0 || JSON.stringify(given.release).includes('targetPath')) return 'vacuous'
  deepStrictEqual(retries, [])
})

property('the patch turns the request into the mutated object', scene, (given) => {
  const [request] = store(given).stored
  const { object } = mutate({ object: request }, contextOf({ ...given, policy: given.policy.slice(1) }, []))
  const patch = patchBetween(request, object)
  if (patch.length === 0) return 'vacuous'
  deepStrictEqual(jsonPatch.applyPatch(viaJson(request), viaJson(patch), true).newDocument, viaJson(object))
})

property("a Secret's value reaches no object, finding or report", withSecret, (given) => {
  const { stored, releases } = store(given)
  const shown = JSON.stringify([stored, releases, releases[0].values(), releases[0].explain()])
  ok(!shown.includes(any.SECRET_TEXT), shown)
  return undefined
})

property(
  'defaults never change a value that the team set',
  fc.tuple(any.teamRelease, any.policies),
  ([release, policies]) => {
    const policy = policies.map(({ defaults, atomic, vars }) => viaJson({ defaults, atomic, vars }))
    const effective = (members) => valuesOf(members[0], [...members, ...release.sources])
    const [before, after] = [effective(release.members), effective(store({ policy, release }).stored)]
    for (const [path, value] of leaves(before)) deepStrictEqual(at(after, path), value)
  },
)

property('a violation that is already stored never blocks an unrelated write', scene, (given) => {
  const { members } = given.release
  const context = contextOf(given, members)
  if (inspect(members[0], context)[0].allowed) return 'vacuous'
  for (const oldObject of members) {
    const relabelled = { ...oldObject, metadata: { ...oldObject.metadata, labels: { touched: 'yes' } } }
    deepStrictEqual(
      findingsIn(validate({ object: relabelled, oldObject }, context)).filter((one) => one.severity === 'deny'),
      [],
    )
  }
})

// Soundness, against a reading of the rules that shares no code with the engine.
const isMap = (value) => typeof value === 'object' && value !== null && !Array.isArray(value)
const at = (root, path) => path.reduce((node, step) => (typeof node === 'object' ? node?.[step] : undefined), root)
const leaves = (value, path = []) =>
  isMap(value) ? Object.entries(value).flatMap(([key, child]) => leaves(child, [...path, key])) : [[path, value]]
const nodes = (value, path = []) => [
  [path, value],
  ...(typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([key, child]) => nodes(child, [...path, Array.isArray(value) ? Number(key) : key]))
    : []),
]
const spelt = (path) => path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('')
const matcher = (pattern, end) =>
  new RegExp(
    `^${`.${pattern}`.replace(/\.\*\*|\.\*|\[\*\]|\./g, (part) => ({ '.**': '.*', '.*': '\\.\\w+', '[*]': '\\[\\d+\\]', '.': '\\.' })[part])}${end}`,
  )
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b)

function breaches(written, values, spec) {
  const policy = JSON.parse(JSON.stringify(written).replaceAll('{tenant}', 'blue'))
  const found = []
  const enforced = leaves(policy.enforce ?? {})
  const clashes = (path) => enforced.some(([other]) => other.slice(0, path.length).every((step, i) => step === path[i]))
  const ourLeaves = [policy, ...(policy.each ?? [])].flatMap((rule) => [
    ...leaves(rule.enforce ?? {}),
    ...leaves(rule.defaults ?? {}),
  ])
  const ourItems = (policy.ensure ?? []).flatMap(({ items }) => items)
  const isOurs = (path, value) =>
    ourLeaves.some(([own, ours]) => spelt(path).endsWith(spelt(own)) && same(ours, value)) ||
    (Array.isArray(value) && value.length > 0 && ourItems.some((item) => same(value.at(-1), item))) ||
    ourItems.some((item) => same(at(values, path.slice(0, -1)), item))

  for (const [path, value] of enforced) if (!same(at(values, path), value)) found.push(`enforce ${spelt(path)}`)
  for (const [path, value] of nodes(values)) {
    if (isMap(value) || isOurs(path, value) || path.length === 0) continue
    const inList = path.some((step) => typeof step === 'number')
    const locks = (policy.lock ?? []).filter((lock) => !inList || matcher(lock, '$').test(spelt(path)))
    if (locks.some((lock) => matcher(lock, '($|[.[])').test(spelt(path)))) found.push(`lock ${spelt(path)}`)
    const allowed = policy.allowOnly?.some((one) => matcher(one, '($|[.[])').test(spelt(path))) ?? true
    if (!allowed && !inList) found.push(`allowOnly ${spelt(path)}`)
    const isPlain = typeof value !== 'object' && value !== ''
    if (isPlain && policy.secretOnly?.some((one) => matcher(one, '$').test(spelt(path))))
      found.push(`secretOnly ${spelt(path)}`)
    if (policy.validate && path.at(-1) === 'b' && value === 2) found.push(`validate ${spelt(path)}`)
  }
  for (const { path, key, items } of policy.ensure ?? []) {
    if (clashes(path.split('.'))) continue
    const list = at(values, path.split('.'))
    const named = Array.isArray(list)
      ? list.filter((item) => (key ? item?.[key] === items[0][key] : same(item, items[0])))
      : []
    if (named.length === 0 || !named.every((item) => same(item, items[0]))) found.push(`ensure ${path}`)
  }
  const [each] = policy.each ?? []
  for (const [path, map] of each?.enforce && policy.each.length === 1 ? nodes(values) : []) {
    if (!isMap(map) || !matcher(each.path, '$').test(spelt(path))) continue
    if (leaves(map).length > 0 && leaves(map, path).every(([leaf, value]) => isOurs(leaf, value))) continue
    for (const [leaf, value] of leaves(each.enforce, path)) {
      const ensured = (policy.ensure ?? []).some((rule) => `${spelt(leaf)}.`.startsWith(`.${rule.path}.`))
      if (!clashes(leaf) && !ensured && !same(at(values, leaf), value)) found.push(`each ${spelt(leaf)}`)
    }
  }
  if (policy.object?.enforce && 'interval' in spec && spec.timeout !== '5m') found.push('object')
  return found
}

const layered = fc.record({
  policy: any.policyWith(fc.constant('Deny')),
  lower: any.values,
  inline: fc.option(any.values, { nil: undefined, freq: 2 }),
})

property('no write turns compliant values into violating ones, whatever a lower layer holds', layered, (given) => {
  const { policy, lower, inline = lower } = given
  const sources = [any.NAMESPACE, configMap(JSON.stringify(lower))]
  const context = world({ policy, objects: sources })
  // The stored release overrides whatever is wrong in the ConfigMap.
  const { values } = admit(flux(), context).stored.spec
  const release = (one) => flux(viaJson({ valuesFrom: FROM_CONFIG_MAP, values: one }))
  // The write keeps our values, but for the keys that it takes from elsewhere.
  const [oldObject, object] = [release(values), release({ ...values, ...inline })]
  const [before, after] = [oldObject, object].map((one) => breaches(policy, valuesOf(one, sources), {}))
  if (before.length > 0 || after.length === 0) return 'vacuous'
  ok(!validate({ object, oldObject }, context).allowed)
})

const attempt = fc.record({
  policy: any.policyWith(fc.constant('Deny')),
  release: any.teamRelease.filter(({ members }) => !JSON.stringify(members).includes('Secret')),
  record: fc.option(any.forgedRecord, { nil: undefined }),
  mutatorIsUp: fc.constantFrom(true, true, true, false),
})

property(
  'whatever is admitted meets the policy, forged records included',
  attempt,
  ({ policy, release, record, mutatorIsUp }) => {
    const stored = []
    for (const manifest of release.members) {
      const annotations = record === undefined ? {} : { 'valuesguard.dev/record': record }
      const spec = manifest.kind === 'HelmRelease' ? { interval: '1h', ...manifest.spec } : manifest.spec
      const request = { ...manifest, spec, metadata: { ...manifest.metadata, annotations } }
      const context = contextOf({ policy, release }, stored)
      const object = mutatorIsUp ? viaJson(mutate({ object: request }, context).object) : request
      if (!validate({ object }, context).allowed) return stored.length > 0 ? undefined : 'vacuous'
      // A record may claim that we made an empty entry, whose release then goes with it.
      if (releasesOf(object, context.objects).length === 0) return 'vacuous'
      stored.push(object)
      deepStrictEqual(breaches(policy, valuesOf(stored[0], [...stored, ...release.sources]), object.spec), [])
    }
  },
)

const immutable = fc.array(fc.oneof(any.pattern, fc.constant('*')), { minLength: 1, maxLength: 3 })
const fixedIn = (values, patterns) =>
  nodes(values).filter(
    ([path, value]) => leaves(value).length > 0 && patterns.some((one) => matcher(one, '$').test(spelt(path))),
  )
const leafSet = (value) => leaves(value).toSorted(([a], [b]) => spelt(a).localeCompare(spelt(b)))

/** The members as an update leaves them, the base written last, or nothing if it is refused. */
function update(given, stored, requests) {
  const now = [...stored]
  for (const i of [...stored.keys()].reverse()) {
    const outcome = admit(requests[i], contextOf(given, now), now[i])
    ok(!JSON.stringify(outcome).includes(any.SECRET_TEXT))
    if (!outcome.allowed) return undefined
    now[i] = outcome.stored
  }
  return now
}

property(
  'other defaults and a deleted overlay leave immutable values alone, refuse nothing, and can be undone',
  fc.tuple(any.teamRelease, any.overlays, any.policies, any.policies, immutable),
  ([release, overlays, first, second, immutable]) => {
    const [old, policy] = [first, second].map(([{ defaults, atomic, vars }]) =>
      viaJson({ defaults, atomic, vars, immutable }),
    )
    const { stored, allowed } = store({ policy: old, release, overlays })
    const effective = (members) => valuesOf(members[0], [...members, ...release.sources])
    const fixed = fixedIn(effective(stored), immutable)
    if (!allowed || fixed.length === 0) return 'vacuous'
    const given = { policy, release }
    const later = update(given, stored, stored)
    ok(later, 'the re-admission is admitted')
    // A Secret may take over from an overlay with the same value, which a report then hides.
    const shown = fixed.filter(([path]) => !JSON.stringify(at(effective(later), path) ?? null).includes('<secret>'))
    for (const [path, value] of shown) deepStrictEqual(leafSet(at(effective(later), path)), leafSet(value))
    deepStrictEqual(update(given, stored, release.members), later)
    for (const requests of [later, release.members]) deepStrictEqual(update(given, later, requests), later)
    deepStrictEqual(store({ release }, later).stored, release.members)
  },
)

property(
  'no admitted write changes an immutable value, forged records included',
  fc.tuple(any.values, any.values, any.values, any.policies, immutable, fc.option(any.forgedRecord)),
  ([lower, inline, edit, [{ defaults, vars }], immutable, record]) => {
    const sources = [any.NAMESPACE, configMap(JSON.stringify(lower))]
    const context = world({ policy: viaJson({ defaults, vars, immutable }), objects: sources })
    const old = admit(flux({ valuesFrom: FROM_CONFIG_MAP, values: inline }), context).stored
    const annotations = record ? { 'valuesguard.dev/record': record } : {}
    const request = flux({ valuesFrom: FROM_CONFIG_MAP, values: { ...inline, ...edit } }, { annotations })
    const { stored, allowed } = admit(request, context, old)
    const fixed = fixedIn(valuesOf(old, sources), immutable)
    if (fixed.length === 0) return 'vacuous'
    const now = valuesOf(stored, sources)
    deepStrictEqual(
      allowed,
      fixed.every(([path, value]) => isDeepStrictEqual(leafSet(at(now, path)), leafSet(value))),
    )
  },
)
