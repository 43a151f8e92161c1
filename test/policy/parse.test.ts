import { readdirSync, readFileSync } from 'node:fs'
import fc from 'fast-check'
import t from 'tap'
import { parse } from 'yaml'
import { packagePath } from '../../src/io/package-root.ts'
import { KINDS } from '../../src/policy/kinds.ts'
import { SPEC_FIELDS } from '../../src/policy/object-rules.ts'
import { describeError, parseResource } from '../../src/policy/parse.ts'
import { RELEASE_KIND } from '../../src/policy/schema/common.ts'
import * as resources from '../support/kinds.ts'
import { errorsOf, objectOf, parsed, rulesOf } from './support.ts'

const refuses = (title, kind, table) =>
  t.test(title, async (t) => {
    for (const [spec, start] of table) {
      t.same(
        errorsOf(spec, kind).map((error) => error.slice(0, start.length)),
        [start],
        spec,
      )
    }
  })

refuses('a slip in a name or value gets the nearest valid one', 'ValuesPolicy', [
  ['locks: [a]', 'spec.locks: unknown field "locks"; did you mean "lock"?'],
  ['Enforce: {}', 'spec.Enforce: unknown field "Enforce"; did you mean "enforce"?'],
  ['match: [{chart: [a]}]', 'spec.match[0].chart: unknown field "chart"; did you mean "charts"?'],
  ['object: {zzzzzz: 1}', 'spec.object.zzzzzz: unknown field "zzzzzz"; use one of defaults, enforce, lock, ensure'],
  ['action: deny', 'spec.action: unknown value "deny"; did you mean "Deny"?'],
  ['allowChannels: [valuesFiles]', 'spec.allowChannels[0]: unknown value "valuesFiles"; did you mean "valueFiles"?'],
  [
    'match: [{kinds: [HelmChartConfig]}]',
    'spec.match[0].kinds[0]: unknown value "HelmChartConfig"; did you mean "HelmChart"?',
  ],
])

refuses('a field of the wrong shape says how to write it', 'ValuesPolicy', [
  ['lock: a', 'spec.lock: must be a list; put it in [ ]'],
  ['match: {charts: [a]}', 'spec.match: must be a list; start each entry with "- "'],
  ['match: [{chartVersion: 1.2}]', 'spec.match[0].chartVersion: must be a string; put it in quotes'],
  ['exclude: [{namespaces: }]', 'spec.exclude[0].namespaces: is empty, and must be a list'],
  ['enforce: [a]', 'spec.enforce: must be a map'],
  ['priority: 1.5', 'spec.priority: must be a whole number'],
  ['[a]', 'spec: must be a map'],
])

refuses('a policy that cannot work is refused with its field', 'ValuesPolicy', [
  ['lock: [a..b]', 'spec.lock[0]: a key is empty'],
  ['allowOnly: [a, "b*"]', 'spec.allowOnly[1]: * stands for a whole key'],
  ['atomic: ["a[x]"]', 'spec.atomic[0]: write a list item as [0] or [*]'],
  [
    'enforce: {a: {"*": {b: 1}}}',
    'spec.enforce.a.\\*: a wildcard is not a key here; to write under every key, put it in the path of an "each" rule',
  ],
  ['each: [{path: a, defaults: {"**": 1}}]', 'spec.each[0].defaults.\\*\\*: a wildcard'],
  ['each: [{enforce: {a: 1}}]', 'spec.each[0].path: is required'],
  [
    'ensure: [{path: env, key: name, items: [{value: a}]}]',
    'spec.ensure[0].items[0]: must be a map with a string, number or boolean at its key "name"',
  ],
  [
    'ensure: [{path: env, key: name, items: [{name: a}, {name: a, b: 1}]}]',
    'spec.ensure[0].items[1]: has the same "name" as items[0]',
  ],
  ['ensure: [{path: args, items: [a, a]}]', 'spec.ensure[0].items[1]: is the same as items[0]'],
  ['ensure: [{path: "env[*]", items: [a]}]', "spec.ensure[0].path: must end in the list's own key"],
  ['vars: {a: {}}', 'spec.vars.a: a variable needs a source'],
  [
    'vars: {a: {namespaceLabel: a, configMap: {namespace: a, name: a, key: a}}}',
    'spec.vars.a: a variable has one source',
  ],
  ['vars: {"2": {namespaceLabel: a}}', "spec.vars.2: a variable's name"],
  ['vars: {a: {namespaceLabel: "a b"}}', 'spec.vars.a.namespaceLabel: "a b" is not a label\'s name'],
  ['allowCharts: [{}]', 'spec.allowCharts[0]: an empty entry'],
  ['allowCharts: [{version: latest}]', 'spec.allowCharts[0].version: is not a version range'],
])

refuses('a selector that would match the wrong releases is refused', 'ValuesPolicy', [
  ['match: []', 'spec.match: is an empty list'],
  ['match: [{charts: []}]', 'spec.match[0].charts: is an empty list'],
  ['exclude: [{}]', 'spec.exclude[0]: an empty selector would exclude every release'],
  [
    '{vars: {t: {namespaceLabel: t}}, match: [{namespaces: ["{t}-*"]}]}',
    'spec.match[0].namespaces[0]: variables do not expand',
  ],
  ['match: [{names: ["{a,b}"]}]', 'spec.match[0].names[0]: a name takes only the wildcards * and ?'],
  ['match: [{namespaces: ["!kube-system"]}]', 'spec.match[0].namespaces[0]: a name takes only'],
  ['match: [{chartVersion: ">=1 foo"}]', 'spec.match[0].chartVersion: is not a version range'],
  ['match: [{chartVersion: "1.x, 2.x"}]', 'spec.match[0].chartVersion: no version can meet this range'],
  [
    'match: [{namespaceSelector: {matchLabels: {a: "b*"}}}]',
    'spec.match[0].namespaceSelector.matchLabels.a: "b*" is not',
  ],
  [
    'match: [{namespaceSelector: {matchExpressions: [{key: a, operator: In}]}}]',
    'spec.match[0].namespaceSelector.matchExpressions[0].values: In needs',
  ],
  [
    'match: [{namespaceSelector: {matchExpressions: [{key: a, operator: Exists, values: [b]}]}}]',
    'spec.match[0].namespaceSelector.matchExpressions[0].values: Exists takes no',
  ],
])

refuses('object rules cannot reach values, bring in values, or touch suspend', 'ValuesPolicy', [
  ['object: {enforce: {values: {a: 1, b: 2}}}', 'spec.object.enforce.values.a: would write Helm values (values)'],
  ['object: {defaults: {valuesContent: "a: 1"}}', 'spec.object.defaults.valuesContent: would write Helm values'],
  ['object: {lock: [set.a]}', 'spec.object.lock[0]: would lock Helm values (set)'],
  ['object: {lock: [source]}', 'spec.object.lock[0]: would lock Helm values'],
  ['object: {lock: ["source.**.a"]}', 'spec.object.lock[0]: would lock Helm values'],
  ['object: {lock: ["sources[0].helm.valuesObject"]}', 'spec.object.lock[0]: would lock Helm values'],
  ['object: {enforce: {source: {helm: null}}}', 'spec.object.enforce.source.helm: would write Helm values'],
  [
    'object: {ensure: [{path: source.*.parameters, items: [a]}]}',
    'spec.object.ensure[0].path: would write Helm values',
  ],
  [
    '{vars: {v: {namespaceLabel: v}}, object: {enforce: {source: {helm: {"{v}": a}}}}}',
    'spec.object.enforce.source.helm.{v}: would write Helm values',
  ],
  ['object: {ensure: [{path: valuesFrom, items: [a]}]}', 'spec.object.ensure[0].path: would bring in values'],
  ['object: {enforce: {valuesSecrets: []}}', 'spec.object.enforce.valuesSecrets: would bring in values'],
  ['object: {defaults: {sources: []}}', 'spec.object.defaults.sources: would write Helm values'],
  [
    'object: {enforce: {source: {helm: {valueFiles: [a]}}}}',
    'spec.object.enforce.source.helm.valueFiles: would bring in',
  ],
  [
    'object: {enforce: {chart: {spec: {valuesFiles: [a]}}}}',
    'spec.object.enforce.chart.spec.valuesFiles: would bring in',
  ],
  ['object: {lock: [suspend]}', 'spec.object.lock[0]: a write that changes only "suspend"'],
  ['object: {lock: ["*"]}', 'spec.object.lock[0]: must start with a field'],
  ['object: {lock: [spec.kubeConfig]}', 'spec.object.lock[0]: paths start inside the spec'],
  [
    'object: {lock: [kubeconfig]}',
    'spec.object.lock[0]: no kind of release has a spec field "kubeconfig"; did you mean "kubeConfig"?',
  ],
])

t.test('object rules may lock references, and write beside values', async (t) => {
  const lock = [
    'valuesFrom',
    'valuesSecrets',
    'sources',
    'sources[1]',
    'sources[*].helm.valueFiles',
    'chart.spec.valuesFiles',
  ]
  t.same(errorsOf({ object: { lock, enforce: { source: { helm: { skipCrds: true } }, chart: 'a' } } }), [])
})

t.test('the fields and kinds that policies may name are those of the adapters', async (t) => {
  const releases = Object.values(resources).filter((resource) => resource.specFields)
  t.equal(new Set(RELEASE_KIND.enum).size, RELEASE_KIND.enum.length, 'no two adapters share a kind')
  t.same(SPEC_FIELDS.toSorted(), [...new Set(releases.flatMap(({ specFields }) => specFields))].sort())
  t.same([...RELEASE_KIND.enum, 'HelmChartConfig'].sort(), [...releases.map(({ kind }) => kind), 'Helm'].sort())
})

refuses('a mirror rule that cannot give an image reference is refused', 'RegistryMirror', [
  ['mirrors: [{from: bitnami, to: m.io}]', "spec.mirrors[0].from: must start with a registry's host"],
  ['mirrors: [{from: "*.gcr.io", to: m.io}]', 'spec.mirrors[0].from: takes no wildcard'],
  ['mirrors: [{from: docker.io, to: "https://m.io"}]', 'spec.mirrors[0].to: write it without a scheme'],
  [
    'mirrors: [{from: "docker.io/redis:7", to: m.io}]',
    'spec.mirrors[0].from: "redis:7" cannot be part of an image\'s path; leave out the tag',
  ],
  [
    'mirrors: [{from: "*", to: "m.io/{registy}"}]',
    'spec.mirrors[0].to: unknown placeholder "{registy}"; did you mean "{registry}"?',
  ],
  ['mirrors: [{from: "*", to: "m.io/{name}/x"}]', 'spec.mirrors[0].to: {name} must end the path'],
  ['mirrors: [{from: a.io, to: m.io}, {from: a.io/, to: n.io}]', 'spec.mirrors[1].from: is the same as in mirrors[0]'],
  ['keep: [eks]', "spec.keep[0]: must start with a registry's host"],
  ['imagePullSecrets: [Reg_Cred]', 'spec.imagePullSecrets[0]: "Reg_Cred" is not'],
  ['jobImage: "a b"', 'spec.jobImage: is not an image reference'],
])

refuses('an exception needs a policy, real paths and a real time', 'ValuesException', [
  ['{}', 'spec.policy: is required'],
  ['{policy: a, paths: []}', 'spec.paths: is an empty list'],
  ['{policy: a, paths: [.a]}', 'spec.paths[0]: a key is empty'],
  ...['2027-03-01', '2027-03-01T00:00:00', '2027-02-30T00:00:00Z', '2027-13-01T00:00:00Z', 'soon'].map((time) => [
    `{policy: a, expires: "${time}"}`,
    'spec.expires: must be a date with a time and a zone',
  ]),
])

refuses('an overlay names a release', 'ValuesOverlay', [
  ['values: {a: 1}', 'spec.release: is required'],
  [
    'release: {kind: Helmrelease, name: a}',
    'spec.release.kind: unknown value "Helmrelease"; did you mean "HelmRelease"?',
  ],
])

t.test('an unknown kind or version, or a field outside the spec, is named', async (t) => {
  const errors = (change) => parseResource({ ...objectOf('ValuesPolicy', {}), ...change }).errors.map(describeError)
  t.same(errors({ kind: 'ValuePolicy' }), [
    'kind: unknown kind "ValuePolicy" in valuesguard.dev/v1alpha1; did you mean "ValuesPolicy"?',
  ])
  t.match(errors({ apiVersion: 'valuesguard.dev/v1' }), [/^apiVersion: .* did you mean "valuesguard.dev\/v1alpha1"/])
  t.same(errors({ lock: ['a'] }), ['lock: unknown field "lock"; indent it under "spec"'])
  t.same(errors({ metadata: {} }), ['metadata.name: is required'])
})

t.test('faults of every sort come back in one answer', async (t) => {
  const errors = errorsOf(
    '{lok: [], action: No, lock: [1, a..b], match: [{names: a}, {chartVersion: y}], vars: {a: {}}}',
  )
  t.same(errors.map((error) => error.split(':')[0]).sort(), [
    'spec.action',
    'spec.lock[0]',
    'spec.lock[1]',
    'spec.lok',
    'spec.match[0].names',
    'spec.match[1].chartVersion',
    'spec.vars.a',
  ])
})

t.test('input past a limit is refused', async (t) => {
  const deep = JSON.parse(`${'{"a":'.repeat(5000)}1${'}'.repeat(5000)}`)
  t.match(errorsOf({ enforce: deep }), [/^spec: .*deeper than the limit/])
  t.same(errorsOf({ lock: Array(1001).fill('a') }), ['spec.lock: has more than the limit of 1000 entries'])
  t.same(errorsOf({ lock: ['a'.repeat(1025)] }), ['spec.lock[0]: is longer than the limit of 1024 characters'])
  t.equal(errorsOf(Object.fromEntries(Array.from({ length: 5000 }, (_, i) => [`k${i}`, 1]))).length, 100)
})

t.test('an empty field is absent, and a null among values is a value', async (t) => {
  const { values } = rulesOf('{match: , lock: , allowOnly: , object: {lock: }, enforce: {a: null}}')
  t.same([values.lock, values.allowOnly, values.enforce], [[], undefined, [{ path: ['a'], value: null }]])
  t.same(rulesOf('allowOnly: []').values.allowOnly, [])
  t.same(errorsOf(null), [])
})

t.test('the order of keys in a file does not change what is written', async (t) => {
  const text = (spec) => JSON.stringify(rulesOf(spec))
  t.equal(
    text('{enforce: {b: [{y: 1, x: 2}], a: {d: 1, c: 2}}, ensure: [{path: e, items: [{q: 1, p: 2}]}]}'),
    text('{ensure: [{items: [{p: 2, q: 1}], path: e}], enforce: {a: {c: 2, d: 1}, b: [{x: 2, y: 1}]}}'),
  )
  const overlay = parsed('ValuesOverlay', '{release: {kind: HelmChart, name: a}, values: {b: 1, a: 2}}').resource
  t.equal(JSON.stringify(overlay.values), '{"a":2,"b":1}')
})

t.test('any value in any field gives a resource or named faults, never a crash', async (t) => {
  const specOf = (schema) => {
    const junk = fc.jsonValue({ maxDepth: 2 })
    const properties = Object.entries(schema.properties ?? {})
    const fitting = schema.enum
      ? fc.constantFrom(...schema.enum)
      : properties.length > 0
        ? fc.record(Object.fromEntries(properties.map(([name, part]) => [name, specOf(part)])), {
            requiredKeys: schema.required ?? [],
          })
        : schema.items
          ? fc.array(specOf(schema.items), { maxLength: 2 })
          : schema.type === 'object'
            ? fc.dictionary(
                fc.constantFrom('a', '*', 'type', 'not', 'enum', '$ref', 'source', '__proto__'),
                specOf(schema.additionalProperties || {}),
              )
            : fc.constantFrom('a', '{a}', 'a.*', '1.x', 'm.io/a', '#', '[')
    return fc.oneof({ arbitrary: fitting, weight: 8 }, { arbitrary: junk, weight: 1 })
  }
  for (const { kind, schema } of KINDS) {
    const crashes = fc.sample(specOf(schema.properties.spec), { seed: 1, numRuns: 400 }).flatMap((spec) => {
      const result = parseResource({ ...objectOf(kind, {}), spec })
      if (result.ok) result.resource.rules?.(new Map([['a', 'b']]))
      return result.ok ? [] : result.errors.filter(({ field }) => field.length === 0)
    })
    t.same(crashes, [], kind)
  }
})

t.test('the example policies are valid', async (t) => {
  for (const name of readdirSync(packagePath('policies/examples'))) {
    t.same(parseResource(parse(readFileSync(packagePath('policies/examples', name), 'utf8'))).errors, undefined, name)
  }
})
