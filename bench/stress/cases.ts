// The worst inputs that we know of, under each limit and past it.
import type { KubeObject } from '../../src/kube/object.ts'
import { MAX_DEPTH, MAX_NODES, MAX_TEXT_LENGTH } from '../../src/values/limits.ts'
import type { Value, ValueMap } from '../../src/values/value.ts'
import { BODY_LIMIT } from '../../src/webhook/server.ts'
import { application, helmChart, helmRelease, ours } from './objects.ts'

export interface Case {
  name: string
  /** The largest size that the limits allow, or nearly. */
  most: number
  /** Added to `BASE`. */
  policy?: ValueMap
  object: (size: number) => KubeObject
  /** The values text of any ConfigMap that the object names. */
  stored?: (size: number, name: string) => string
  overlays?: (size: number) => ValueMap[]
}

const BASE = { enforce: { safe: true }, defaults: { replicas: 2 }, lock: ['hostNetwork'] }
const EACH = { each: [{ path: 'c.*', enforce: { privileged: false } }] }
/** Leaves room for what the policies add. */
const NODES = MAX_NODES * 0.96

export function policiesWith(policy: ValueMap = {}): KubeObject[] {
  return [
    ours('ValuesPolicy', 'base', BASE),
    ours('ValuesPolicy', 'case', policy),
    ours('RegistryMirror', 'mirror', { mirrors: [{ from: '*', to: 'registry.example.com/{registry}' }] }),
  ]
}

const times = <T>(count: number, make: (i: number) => T): T[] => Array.from({ length: count }, (_, i) => make(i))
const lines = (count: number, make: (i: number) => string): string => `${times(count, make).join('\n')}\n`
const keys = (count: number, make: (i: number) => Value, prefix = 'k'): ValueMap =>
  Object.fromEntries(times(count, (i) => [`${prefix}${i}`, make(i)]))
const nested = (depth: number, leaf: Value): Value => (depth === 0 ? leaf : { a: nested(depth - 1, leaf) })
const text = (valuesContent: string): KubeObject => helmChart({ valuesContent })
const inline = (values: ValueMap): KubeObject => helmRelease({ values })
const wideText = (count: number): string => lines(count, (i) => `k${i}: 1`)
/** Each copy is 100 nodes. */
const aliased = (copies: number): string =>
  `base: &a [${times(96, () => '{}').join()}]\n${lines(copies, (i) => `k${i}: *a`)}`
const fromConfigMaps = (count: number): KubeObject =>
  helmRelease({ valuesFrom: times(count, (i) => ({ kind: 'ConfigMap', name: `m${i}` })) })
const chains = (count: number): KubeObject => inline(keys(count, () => nested(MAX_DEPTH - 2, 1)))
const schemaAt = (path: string, schema: ValueMap): ValueMap => ({ validate: [{ path, schema }] })

/** The costliest for its size. */
export const IMAGES_IN_TEXT: Case = {
  name: 'Images in a list, in a text',
  most: NODES / 4,
  object: (n) => text(`a:\n${lines(n, (i) => `- image: ghcr.io/a/b${i}:1`)}`),
}

export const WITHIN: Case[] = [
  { name: 'Keys in inline values', most: NODES / 2, object: (n) => inline(keys(n, () => 1)) },
  { name: 'Keys in a text', most: NODES / 2, object: (n) => text(wideText(n)) },
  { name: 'Integer keys in a text', most: NODES / 2, object: (n) => text(lines(n, (i) => `${i * 7919}: 1`)) },
  { name: 'Items on one line', most: NODES, object: (n) => text(`a: [${times(n, () => '{}').join()}]\n`) },
  { name: 'Lines of comment', most: MAX_TEXT_LENGTH / 2 - 100, object: (n) => text(`a:\n${'#\n'.repeat(n)}`) },
  { name: 'Aliases of 100 nodes', most: NODES / 100, object: (n) => text(aliased(n)) },
  { name: 'Maps 63 deep', most: NODES / 128, object: chains },
  {
    name: 'Maps 63 deep, under `**` locks',
    most: NODES / 128,
    policy: { lock: ['**.privileged', '**.a.**.a.**.a.**.hostPath', '*.*.*.**.x'] },
    object: chains,
  },
  {
    name: 'Keys that break a `**` lock',
    most: NODES / 4,
    policy: { lock: ['**.privileged'] },
    object: (n) => inline(keys(n, () => ({ privileged: true }))),
  },
  {
    name: 'Keys outside `allowOnly`',
    most: NODES / 2,
    policy: { allowOnly: ['a'] },
    object: (n) => inline(keys(n, () => 1)),
  },
  { name: 'Keys under `each`', most: NODES / 4, policy: EACH, object: (n) => inline({ c: keys(n, () => ({})) }) },
  {
    name: 'Keys under `each`, in a text',
    most: NODES / 4,
    policy: EACH,
    object: (n) => text(`c:\n${lines(n, (i) => ` k${i}: {}`)}`),
  },
  {
    name: 'Items beside an `ensure`',
    most: NODES / 3,
    policy: { ensure: [{ path: 'env', key: 'name', items: [{ name: 'PROXY', value: 'squid' }] }] },
    object: (n) => inline({ env: times(n, (i) => ({ name: `v${i}` })) }),
  },
  {
    name: '`set` entries under `each`',
    most: 500,
    policy: EACH,
    object: (n) => helmChart({ set: keys(n, () => 1, 'c.k') }),
  },
  {
    name: '`set` entries over a text with 50 keys for each',
    most: 500,
    object: (n) => helmChart({ set: keys(n, () => 'ghcr.io/a/b:1', 'image'), valuesContent: wideText(n * 50) }),
  },
  {
    name: 'Assignments in one `set` entry',
    most: NODES / 2,
    object: (n) => helmChart({ set: { [times(n, (i) => `k${i}`).join('=1,')]: 1 } }),
  },
  {
    name: '`set` entries that each make a list of 65,537',
    most: 12,
    object: (n) => helmChart({ set: Object.fromEntries(times(n, (i) => [`k${i}[65536]`, 1])) }),
  },
  { name: 'Images in a map', most: NODES / 4, object: (n) => inline(keys(n, (i) => ({ image: `ghcr.io/a/b${i}:1` }))) },
  IMAGES_IN_TEXT,
  {
    name: 'Overlays of 20 keys',
    most: 100,
    object: () => text(wideText(100)),
    overlays: (n) => times(n, (i) => keys(20, () => 1, `o${i}-`)),
  },
  {
    name: 'Keys in a text with 100 overlays',
    most: NODES / 2,
    object: (n) => text(wideText(n)),
    overlays: () => times(100, (i) => keys(1, () => 1, `o${i}-`)),
  },
  {
    name: 'ConfigMaps of 480 keys',
    most: 100,
    object: fromConfigMaps,
    stored: (_, name) => lines(NODES / 200, (i) => `${name}-${i}: 1`),
  },
  {
    name: 'ConfigMaps, each at the limit',
    most: 100,
    object: fromConfigMaps,
    stored: (_, name) => lines(NODES / 2, (i) => `${name}-${i}: 1`),
  },
  {
    name: 'Argo CD sources, each with aliases at the limit',
    most: 100,
    object: (n) => application(times(n, (i) => ({ values: `${aliased(NODES / 100)}source: ${i}\n` }))),
  },
  {
    name: 'Characters under `^(a+)+$`',
    most: 2_000_000,
    policy: schemaAt('a', { pattern: '^(a+)+$' }),
    object: (n) => inline({ a: `${'a'.repeat(n)}!` }),
  },
  {
    name: 'Characters under a pattern for host names',
    most: 2_000_000,
    policy: schemaAt('a', { pattern: '([a-z0-9-]{1,63}\\.?){1,8}\\.example\\.com$' }),
    object: (n) => inline({ a: `${'a'.repeat(n)}.example.com!` }),
  },
  {
    name: 'Items under `uniqueItems`',
    most: NODES / 3,
    policy: schemaAt('a', { uniqueItems: true }),
    object: (n) => inline({ a: times(n, (i) => ({ i })) }),
  },
  {
    name: 'Items that break a schema',
    most: NODES,
    policy: schemaAt('a', { items: { anyOf: [{ type: 'string' }, { type: 'object' }] } }),
    object: (n) => inline({ a: times(n, () => 1) }),
  },
]

/** The API server takes a request of up to 3 MiB. */
const REQUEST = 3_000_000

export const PAST: Record<string, () => KubeObject> = {
  'A body over 7 MiB': () => inline({ a: 'a'.repeat(BODY_LIMIT) }),
  'A text of 3 MB': () => text(`a: ${'a'.repeat(REQUEST)}\n`),
  'A text of 180,000 keys': () => text(wideText(180_000)),
  'A text nested 1,000,000 deep': () => text(`a: ${'['.repeat(1_000_000)}\n`),
  'Aliases that expand to 10^20 nodes': () =>
    text(`a0: &a0 x\n${lines(20, (i) => `a${i + 1}: &a${i + 1} [${times(10, () => `*a${i}`).join()}]`)}`),
  'Aliases that expand to 10 GB': () =>
    text(`a: &a ${'a'.repeat(1_000_000)}\nb: [${times(10_000, () => '*a').join()}]\n`),
  'Inline values of 250,000 keys': () => inline(keys(250_000, () => 1)),
  'Inline values of 1,000,000 maps': () => inline({ a: times(REQUEST / 3, () => ({})) }),
  'Inline values 2,000 deep': () => inline({ a: nested(2000, 1) }),
  '100,000 `set` entries': () => helmChart({ set: keys(100_000, () => 1) }),
  '500 `set` entries that each make a list of 65,537': () =>
    helmChart({ set: Object.fromEntries(times(500, (i) => [`k${i}[65536]`, 1])) }),
  '50,000 ConfigMaps': () => fromConfigMaps(50_000),
  '9,000 Argo CD sources under a sync of 100 others': () => ({
    ...application(times(9000, () => ({ values: 'a: 1' }))),
    operation: { sync: { sources: times(100, (i) => ({ path: `p${i}` })) } },
  }),
  '20,000 Argo CD sources': () => application(times(20_000, () => ({ values: 'a: 1' }))),
}
