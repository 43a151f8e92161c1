import { readdirSync, readFileSync } from 'node:fs'
import { Ajv } from 'ajv'
import t from 'tap'
import { parse } from 'yaml'
import { crdFiles, editorSchemaFiles } from '../../scripts/crds.ts'
import { packagePath } from '../../src/io/package-root.ts'
import { KINDS } from '../../src/policy/kinds.ts'
import { describeError, parseResource } from '../../src/policy/parse.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { succeeded } from '../support/process.ts'
import { objectOf } from './support.ts'

const read = (path) => readFileSync(packagePath(path), 'utf8')

t.test('the CRDs and editor schemas are those that `npm run generate` writes', async (t) => {
  const files = new Map([...crdFiles(), ...editorSchemaFiles()])
  for (const [path, content] of files) t.ok(read(path) === content, path)
  const present = ['deploy/crds', 'schemas'].flatMap((folder) =>
    readdirSync(packagePath(folder)).map((name) => `${folder}/${name}`),
  )
  t.same(present.sort(), [...files.keys()].sort())
})

t.test('the editor schemas are valid, and tell a good policy from a misspelt one', async (t) => {
  const checks = new Map([...editorSchemaFiles()].map(([path, text]) => [path, new Ajv().compile(JSON.parse(text))]))
  const check = checks.get('schemas/valuespolicy_v1alpha1.json')
  t.ok(check(parse(read('policies/examples/podinfo.yaml'))))
  t.notOk(check(objectOf('ValuesPolicy', { locks: [] })))
})

t.test('every field has a description', async (t) => {
  const undescribed = (schema, path) => [
    ...Object.entries(schema.properties ?? {}).flatMap(([name, field]) => [
      ...(field.description ? [] : [`${path}.${name}`]),
      ...undescribed(field, `${path}.${name}`),
    ]),
    ...[schema.items, schema.additionalProperties].filter(Boolean).flatMap((part) => undescribed(part, path)),
  ]
  t.same(
    KINDS.flatMap(({ kind, schema }) => undescribed(schema, kind)),
    [],
  )
})

t.test('a real API server takes the CRDs, and keeps all that the webhook must see', needsControlPlane(), async (t) => {
  const plane = await ControlPlane.start({ crds: ['valuesguard'] })
  t.teardown(() => plane.stop())
  const kubectl = async (args, input) => succeeded(await plane.kubectl(args.split(' '), { input }))
  const create = async (object) => JSON.parse(await kubectl('create -o json -f -', object))

  const misspelt = await create({
    ...objectOf(
      'ValuesPolicy',
      '{locks: [a], match: [{chart: [a]}], each: [{paht: a}], vars: {a: {namespacelabel: a}}}',
      'misspelt',
    ),
    enforce: { a: 1 },
  })
  const advice = parseResource(misspelt).errors.map(describeError).join('\n')
  for (const name of ['lock', 'charts', 'path', 'namespaceLabel', 'spec']) t.match(advice, `"${name}"`)

  const nulls = { a: null, b: { c: null }, d: [null, { e: null }] }
  const verbs = { enforce: nulls, defaults: nulls }
  const ensure = [{ path: 'a', items: [null, nulls, 'text', 1] }]
  const spec = {
    ...verbs,
    ensure,
    each: [{ path: 'a', ...verbs }],
    object: verbs,
    validate: [{ schema: { const: null } }],
  }
  t.strictSame((await create(objectOf('ValuesPolicy', spec))).spec, spec)
  const overlay = { release: { kind: 'HelmChart', name: 'cilium' }, values: nulls }
  t.strictSame((await create(objectOf('ValuesOverlay', overlay))).spec, overlay)

  const ready = {
    type: 'Ready',
    status: 'True',
    reason: 'Compiled',
    message: '',
    lastTransitionTime: '2026-01-01T00:00:00Z',
  }
  const status = { conditions: [ready], observedGeneration: 1, matched: 7, violating: 2, wouldChange: 3 }
  await kubectl(`patch vpolicy p --subresource status --type merge -p ${JSON.stringify({ status })}`)
  const listing = await kubectl('get valuesguard')
  t.match(
    listing,
    /MATCHED +VIOLATING +WOULD-CHANGE +ROLLED-OUT +WAVE +RELEASES +HEALTHY +FAILING +READY[^]*\/p +7 +2 +3 +True/,
  )
  t.match(listing, /valuesoverlay\S+\/p +HelmChart +cilium/)
})
