// The limits on Helm's record, on CEL, on Fleet's targets and on the controller's metrics.
import { gzipSync } from 'node:zlib'
import { openRecord } from '../../../src/charts/release-record.ts'
import { COMPLIANCE_GAUGES, MAX_SERIES, samplesOf } from '../../../src/controller/compliance.ts'
import { mutate, refusalMessage, validate, validateRecord, type Verdict } from '../../../src/engine/index.ts'
import type { KubeObject } from '../../../src/kube/object.ts'
import { refKey } from '../../../src/kube/reference.ts'
import type { Value, ValueMap } from '../../../src/values/value.ts'
import { contextOf } from '../../fuzz-record.ts'
import { helmRelease } from '../objects.ts'
import { keys, MIB, times, type Edge } from './edge.ts'

const refusalIn = (verdict: Verdict): string | undefined => (verdict.allowed ? undefined : refusalMessage(verdict))

const RENDERED = { podSecurity: 'baseline', validate: [{ rule: "object.kind != 'Namespace'" }] }

/** `fields` gives a part of the record's JSON. */
const gated =
  (fields: (size: number) => string): Edge['attempt'] =>
  (size) => {
    const json = `{"name":"web","version":1,"info":{},"chart":{"metadata":{"name":"web"}},${fields(size)}}`
    const metadata = { name: 'web', namespace: 'team', labels: { owner: 'helm', name: 'web', version: '1' } }
    const record = openRecord({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata,
      data: { release: gzipSync(json).toString('base64') },
    })
    const context = contextOf({ ValuesPolicy: { rendered: RENDERED } })
    return refusalIn(validateRecord({ record, owners: [], deployed: () => undefined }, context))
  }

const manifest = (make: (size: number) => string[]): Edge['attempt'] =>
  gated((size) => `"manifest":${JSON.stringify(make(size).join('\n---\n'))}`)

const HEAD = 'apiVersion: v1\nkind: A'
const EMPTY_MAPS = `${HEAD}\na: [${'{},'.repeat(21_800)}]`
/** Seven hundred characters for 18,000 values. */
const ALIASED = `${HEAD}\na: &a [${'0,'.repeat(200)}]\nb: [${'*a,'.repeat(90)}]`
const crd = (maps: number, name = 0): string =>
  `apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a${name}}\nspec:\n  openAPIV3Schema:\n    enum:\n${'    - {}\n'.repeat(maps)}`

const admitted =
  (policy: ValueMap, make: (size: number) => KubeObject): Edge['attempt'] =>
  (size) => {
    const context = contextOf({ ValuesPolicy: policy })
    return refusalIn(validate({ object: mutate({ object: make(size) }, context).object }, context))
  }

const ruled = (rule: string, list: (size: number) => Value[]): Edge['attempt'] =>
  admitted({ validate: [{ path: 'a', rule }] }, (size) => helmRelease({ values: { a: list(size) } }))

const helmOp = (values: ValueMap, spec: ValueMap): KubeObject => ({
  apiVersion: 'fleet.cattle.io/v1alpha1',
  kind: 'HelmOp',
  metadata: { name: 'web', namespace: 'team' },
  spec: { helm: { chart: 'web', values }, ...spec },
})
const targets = (count: number): Value[] => times(count, (i) => ({ name: `t${i}`, helm: { values: { own: i } } }))
const FLEET_POLICY = { enforce: { safe: true }, lock: ['**.privileged'] }

export const REVIEW_EDGES: Edge[] = [
  { name: 'Record: MiB of text', sizes: [31, 32], attempt: gated((mib) => `"a":"${'a'.repeat(mib * MIB)}"`) },
  {
    name: 'Record: empty maps',
    sizes: [499_000, 10_000_000],
    attempt: gated((count) => `"a":[${'{},'.repeat(count)}0]`),
  },
  { name: 'Record: documents', sizes: [5000, 5001], attempt: manifest((count) => times(count, () => HEAD)) },
  {
    name: 'Record: documents of 64 KiB',
    sizes: [64, 65],
    attempt: manifest((count) => times(count, (i) => `${EMPTY_MAPS} #${i}`)),
  },
  {
    name: 'Record: documents of aliases',
    sizes: [110, 5000],
    attempt: manifest((count) => times(count, (i) => `${ALIASED} #${i}`)),
  },
  {
    name: 'Record: CRDs of 90,000 empty maps',
    sizes: [5, 33],
    attempt: manifest((count) => times(count, (i) => crd(90_000, i))),
  },
  {
    name: 'Record: lines of one CRD',
    sizes: [99_000, 900_000],
    attempt: manifest((lines) => [crd(lines).replaceAll('- {}', '- a: b')]),
  },
  {
    name: 'CEL: items in a loop in a loop',
    sizes: [400, 90_000],
    attempt: ruled('self.all(x, self.all(y, x == y))', (n) => times(n, () => 1)),
  },
  {
    name: 'CEL: quantities of 1e1000',
    sizes: [10_000, 90_000],
    attempt: ruled('self.all(x, quantity(x).add(1).sign() > 0)', (n) => times(n, () => '1e1000')),
  },
  {
    name: 'CEL: patterns from the values',
    sizes: [20, 90_000],
    attempt: ruled("self.all(x, !'b'.matches(x))", (n) => times(n, (i) => `a{1000}${i}`)),
  },
  {
    name: 'Fleet: targets',
    sizes: [100, 20_000],
    attempt: admitted(FLEET_POLICY, (n) => helmOp({}, { targets: targets(n) })),
  },
  {
    name: 'Fleet: targets over 48,000 keys',
    sizes: [5, 100],
    attempt: admitted(FLEET_POLICY, (n) => helmOp(keys(48_000), { targets: targets(n) })),
  },
  {
    name: 'Fleet: customizations that all combine',
    sizes: [6, 10_000],
    attempt: admitted(FLEET_POLICY, (n) =>
      helmOp({}, { targetCustomizationMode: 'AllMatches', targets: [...targets(n), {}], targetRestrictions: [{}] }),
    ),
  },
  {
    name: 'Metrics: namespaces under 20 policies',
    sizes: [MAX_SERIES / 20, 5000],
    attempt(count) {
      const matched = times(20, (i) => `ValuesPolicy/p${i}`)
      const standing = { identities: [{}], matched, violations: { deny: matched }, unjudged: false }
      const key = (i: number): string => refKey({ group: 'a', kind: 'A', namespace: `n${i}`, name: 'web' })
      const reviews = new Map(times(count, (i) => [key(i), standing]))
      const gauges = COMPLIANCE_GAUGES.map((gauge) => samplesOf(gauge, reviews))
      if (gauges.some(({ length }) => length > MAX_SERIES)) throw new Error('A gauge has too many series.')
      return gauges.flat().some(([{ namespace }]) => namespace === '_other') ? 'folded' : undefined
    },
  },
]
