// Fuzzes the undo record, which anyone who may write a release may also write.
import assert from 'node:assert/strict'
import { inspect, mutate, validate } from '../src/engine/index.ts'
import type { Context } from '../src/engine/model.ts'
import { RECORD_ANNOTATION, recordText } from '../src/engine/record.ts'
import type { KubeObject } from '../src/kube/object.ts'
import { API_VERSION } from '../src/policy/kinds.ts'
import { parseResource } from '../src/policy/parse.ts'
import { PolicySet } from '../src/policy/policy-set.ts'
import { rewriteText } from '../src/values/edit-text.ts'
import { getAt, withValue } from '../src/values/tree.ts'
import { isMap, type Value, type ValueMap } from '../src/values/value.ts'
import type { Random } from '../test/generate/random.ts'
import { KEYS, someValue, someValues } from '../test/generate/values.ts'
import { someYaml, YAML_PIECES } from '../test/generate/yaml.ts'

const SPECS: Record<string, ValueMap> = {
  ValuesPolicy: {
    enforce: { a: { b: 'enforced' } },
    defaults: { c: { d: 1 } },
    ensure: [{ path: 'b', key: 'name', items: [{ name: 'ours' }] }],
    onConflict: 'Override',
  },
  RegistryMirror: { mirrors: [{ from: 'ghcr.io', to: 'registry.example.com/ghcr' }] },
}
const STEPS: Value[] = [
  ...KEYS,
  'values',
  'valuesContent',
  'set',
  'chart',
  '__proto__',
  'length',
  '0',
  { name: 'ours' },
  { hash: '' },
]

export function contextOf(specs: typeof SPECS): Context {
  const parsed = Object.entries(specs).map(([kind, spec]) =>
    parseResource({ apiVersion: API_VERSION, kind, metadata: { name: 'p' }, spec }),
  )
  assert.ok(parsed.every(({ ok }) => ok))
  return { policies: new PolicySet(parsed), objects: { get: () => ({ state: 'missing' }), overlays: () => [] }, now: 0 }
}

const governed = contextOf(SPECS)
const ungoverned = contextOf({})

function someRelease(random: Random): KubeObject {
  const metadata = { name: 'web', namespace: 'default' }
  const values = { ...someValues(random, 2, true), d: [{ image: 'ghcr.io/a/b:1' }] }
  if (random.oneIn(2)) {
    const chart = { spec: { chart: 'web', sourceRef: { kind: 'HelmRepository', name: 'web' } } }
    return { apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease', metadata, spec: { chart, values } }
  }
  const valuesContent = random.oneIn(2) ? someYaml(random) : rewriteText('', values).text
  return { apiVersion: 'helm.cattle.io/v1', kind: 'HelmChart', metadata, spec: { chart: 'web', valuesContent } }
}

/** Mostly still a well-formed record, since a malformed one is ignored. */
function forged(random: Random, value: Value, key = ''): Value {
  if (random.oneIn(100)) return someValue(random, 2)
  if (key === 'at' && Array.isArray(value) && random.oneIn(3)) {
    return [...value.slice(0, random.below(4)), ...random.some(0, 2, () => random.pick(STEPS))]
  }
  if (key === 'splices' && random.oneIn(2)) {
    return random.some(0, 2, () => [random.below(40) - 1, random.below(20) - 1, random.soup(YAML_PIECES, 4)])
  }
  if (Array.isArray(value))
    return value.flatMap((item) =>
      random.some(random.oneIn(8) ? 0 : 1, random.oneIn(8) ? 2 : 1, () => forged(random, item)),
    )
  if (!isMap(value)) return value
  const copy = Object.fromEntries(Object.entries(value).map(([name, item]) => [name, forged(random, item, name)]))
  if ('at' in copy && random.oneIn(3)) copy[random.pick(['was', 'was', 'wrote'])] = someValue(random, 2)
  return copy
}

export function record(random: Random): { input: Value; check: () => void } {
  const release = someRelease(random)
  const stored = mutate({ object: release }, governed).object
  const text = JSON.stringify(forged(random, JSON.parse(recordText(stored) ?? '{}') as Value))
  const forgery = withValue(stored, ['metadata', 'annotations', RECORD_ANNOTATION], text) as KubeObject
  const check = (): void => {
    assert.deepEqual(mutate({ object: stored }, governed).object, stored)
    assert.deepEqual(mutate({ object: stored }, ungoverned).object.spec, release.spec)
    mutate({ object: forgery }, ungoverned)
    for (const write of [{ object: forgery }, { object: release, oldObject: forgery }]) {
      const { object } = mutate(write, governed)
      if (!validate({ object }, governed).allowed) continue
      assert.equal(getAt(inspect(object, governed)[0]?.values(), ['a', 'b']), 'enforced')
    }
    assert.deepEqual(Object.keys(Object.prototype), [])
  }
  return { input: { release, forgery }, check }
}
