import { ESLint } from 'eslint'
import t from 'tap'
import ts from 'typescript-eslint'
import { packagePath } from '../src/io/package-root.ts'

const eslint = new ESLint({ cwd: packagePath(), overrideConfig: ts.configs.disableTypeChecked })

async function isRefused(folder, code) {
  const [{ messages }] = await eslint.lintText(code, { filePath: packagePath('src', folder, 'sample.ts') })
  return messages.some(({ ruleId }) => ruleId?.startsWith('no-restricted-'))
}

t.test('the linter refuses an import against the direction, however it is spelt', async (t) => {
  for (const code of [
    "import '../cli/main.ts'",
    "import './../policy/model.ts'",
    "import '../../src/policy/model.ts'",
    "import '../../scripts/generate.ts'",
    "export * from '../engine/index.ts'",
    "await import('../cli/main.ts')",
    "export type A = import('../policy/model.ts').Identity",
  ]) {
    t.ok(await isRefused('values', code), code)
  }
  t.ok(await isRefused('webhook', "import '../controller/run.ts'"))
  t.notOk(await isRefused('webhook', "await import('../engine/index.ts')"))
})

t.test('the linter keeps I/O and clocks out of the engine alone', async (t) => {
  for (const code of ["import 'node:fs'", "import 'fs/promises'", "await import('pino')", 'new Date()', 'Date.now()']) {
    t.strictSame([await isRefused('engine', code), await isRefused('repo', code)], [true, false], code)
  }
})
