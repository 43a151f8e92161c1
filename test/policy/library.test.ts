import { readdirSync, readFileSync } from 'node:fs'
import t from 'tap'
import { packagePath } from '../../src/io/package-root.ts'
import { runCli } from '../support/cli.ts'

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
