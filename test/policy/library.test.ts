import { readdirSync, readFileSync } from 'node:fs'
import t from 'tap'
import { parseAllDocuments } from 'yaml'
import { packagePath } from '../../src/io/package-root.ts'
import { check, flux } from '../engine/world.ts'
import { runCli } from '../support/cli.ts'
import { rulesOf } from './support.ts'

const library = packagePath('policies/library')

t.test("the library's own tests pass", async (t) => {
  const { status, stdout, stderr } = await runCli(['test', library])
  t.equal(status, 0, stdout + stderr)
})

t.test('each policy of the library has tests and a row in the docs', async (t) => {
  const page = readFileSync(packagePath('docs/library.md'), 'utf8')
  const listed = Array.from(page.matchAll(/policies\/library\/([\w-]+)\.yaml/g), ([, name]) => name)
  t.same(readdirSync(library).sort(), listed.flatMap((name) => [`${name}.yaml`, `${name}.test.yaml`]).sort())
})

const specsIn = (file) =>
  parseAllDocuments(readFileSync(`${library}/${file}`, 'utf8')).map((document) => document.toJS().spec)

t.test("the library's findings are sentences, with no schema or code in them", async (t) => {
  const [{ validate }] = specsIn('no-host-access.yaml')
  t.equal(
    check(flux({ values: { hostNetwork: true } }), { policy: { validate } }).findings[0].message,
    'hostNetwork must be false or null, or a map whose "enabled" is false. Change it in HelmRelease/app spec.values.',
  )
  const files = readdirSync(library).filter((file) => !file.endsWith('.test.yaml'))
  const rules = files.flatMap(specsIn).flatMap((spec) => [...(spec.validate ?? []), ...(spec.rendered?.validate ?? [])])
  const keys = ['{{\n', 'allow-snippet-annotations', 'annotations-risk-level', 'a-snippet']
  const probes = [true, '{{\n', ['x'], Object.fromEntries(keys.map((key) => [key, 1]))]
  for (const { rule, schema, message, path } of rules) {
    if (rule) t.ok(message, `a message stands in for ${rule}`)
    else {
      const [compiled] = rulesOf({ validate: [{ schema }] }).values.validate
      const reasons = probes.flatMap((probe) => compiled.check(probe)).map(({ reason }) => reason)
      t.match(reasons.join('\n').replace(/".*?"/g, 'X'), /^(must [\w ,]+\n?)+$/, path)
    }
  }
})
