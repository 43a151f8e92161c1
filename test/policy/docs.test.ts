// Runs the examples in docs/policies.md: a spec, then a table of what teams write and what comes of it.
import { readFileSync } from 'node:fs'
import t from 'tap'
import { parse } from 'yaml'
import { preview } from '../../src/engine/index.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { KINDS } from '../../src/policy/kinds.ts'
import { parseResource } from '../../src/policy/parse.ts'
import { PolicySet } from '../../src/policy/policy-set.ts'
import { merge } from '../../src/values/tree.ts'
import { errorsOf, parsed } from './support.ts'

const page = readFileSync(packagePath('docs/policies.md'), 'utf8')
const examples = [...page.matchAll(/```yaml\n([^`]+)```\n\n((?:\| The team's.*\n)(?:\|.*\n)+)?/g)]

const AROUND = {
  Namespace: { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'apps', labels: { tenant: 'blue' } } },
  HelmRepository: {
    apiVersion: 'source.toolkit.fluxcd.io/v1',
    kind: 'HelmRepository',
    metadata: { name: 'charts', namespace: 'apps' },
    spec: { url: 'https://charts.example.com' },
  },
}
const objects = {
  get: ({ kind }) => (AROUND[kind] ? { state: 'found', object: AROUND[kind] } : { state: 'missing' }),
  overlays: () => [],
}
const BASE = { chart: { spec: { chart: 'web', sourceRef: { kind: 'HelmRepository', name: 'charts' } } } }

function review(policy, spec, storedValues) {
  const metadata = { name: 'web', namespace: 'apps' }
  const release = { apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease', metadata, spec: merge(BASE, spec) }
  const old = { state: 'found', object: { ...release, spec: { ...BASE, values: storedValues } } }
  const stored = storedValues && { ...objects, get: (ref) => (ref.kind === 'HelmRelease' ? old : objects.get(ref)) }
  const result = preview(
    release,
    { policies: new PolicySet([parsed('ValuesPolicy', policy)]), objects, now: 0 },
    stored,
  )
  return { report: result.releases[0], stored: result.objects[0].after.spec }
}

t.test('each whole object is valid, and each other example has results', async (t) => {
  const whole = examples.filter(([, , table]) => !table).map(([, text]) => parseResource(parse(text)))
  t.same(
    whole.map(({ kind, ok }) => ok && kind),
    ['ValuesPolicy', 'ValuesOverlay', 'ValuesException'],
  )
})

t.test('each example has the results in its table', async (t) => {
  for (const [, policy, table] of examples.filter(([, , table]) => table)) {
    const [heading, , ...rows] = table.trim().split('\n')
    const isSpec = heading.includes('spec')
    for (const row of rows) {
      const cells = row.match(/(?<=`)[^` ,][^`]*(?=`)/g)
      const before = heading.includes('Stored values') ? parse(cells.splice(1, 1)[0]) : undefined
      const [input, result] = cells
      const { report, stored } = review(policy, isSpec ? parse(input) : { values: parse(input) }, before)
      const severities = [...new Set(report.findings.map(({ severity }) => severity))]
      if (row.includes('| Refused')) {
        t.same([report.allowed, result && report.findings.map(({ path }) => path)], [false, result && [result]], row)
      } else {
        t.strictSame(isSpec ? stored : report.values(), isSpec ? merge(BASE, parse(result)) : parse(result), row)
        t.same(severities, row.includes('with a warning') ? ['warn'] : [], row)
      }
    }
  }
})

t.test('the page names every field of its kinds, and quotes a real error', async (t) => {
  const fields = KINDS.filter(({ kind }) => kind.startsWith('Values')).flatMap(({ schema: { properties } }) =>
    [properties.spec, properties.status, properties.spec.properties.match?.items].flatMap((part) =>
      Object.keys(part?.properties ?? {}),
    ),
  )
  t.same(
    fields.filter((field) => !page.includes(`\`${field}`)),
    [],
  )
  t.match(page, errorsOf('match: [{chart: [a]}]')[0])
})
