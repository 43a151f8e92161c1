import { ESLint } from 'eslint'
import { readdirSync, readFileSync } from 'node:fs'
import { spawnSync } from 'node:child_process'
import { delimiter } from 'node:path'
import t from 'tap'
import ts from 'typescript-eslint'
import { packagePath } from '../src/io/package-root.ts'

const eslint = new ESLint({ cwd: packagePath(), overrideConfig: ts.configs.disableTypeChecked })

/** `place` is a file in src/, or a folder there. */
async function isRefused(place, code) {
  const filePath = packagePath('src', place, place.endsWith('.ts') ? '' : 'sample.ts')
  const [{ messages }] = await eslint.lintText(code, { filePath })
  if (messages.some(({ fatal }) => fatal)) throw new Error(`does not parse: ${code}`)
  return messages.some(({ ruleId }) => /^(no-restricted-|design\/)/.test(ruleId))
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

t.test('the linter refuses a keyed read in for…in', async (t) => {
  t.ok(await isRefused('values', 'for (const key in map) f(map[key])'))
  t.notOk(await isRefused('values', 'for (const key in maps[0]) f(key)'))
})

const NEUTRAL = ['engine', 'policy', 'webhook', 'values', 'cli/commands', 'adapters', 'adapters/registry.ts']
const PARTICULAR = ['adapters/acme', 'adapters/list.ts', 'repo/flux', 'bootstrap', 'cli/commands/bootstrap.ts']

t.test('the linter refuses the name or kind of a controller, however it is spelt', async (t) => {
  const names =
    'Flux k3s RKE2 Rancher Argo Fleet k0s HelmRelease HelmChart HelmChartConfig ProjectHelmChart Application'
  const groups = 'helm.toolkit.fluxcd.io helm.cattle.io argoproj.io helm.k0sproject.io helmreleases'
  for (const code of [
    ...`${names} ${groups}`.split(' ').map((name) => `f('${name}')`),
    ...['isFlux', 'fluxLayers', 'ARGO_CD', 'ArgoCD', 'isK3sPair', 'HELM_CHART', 'helmRelease'].map((id) => `f(${id})`),
    'f(`${a} for Rancher`)',
    'f(/^k3s-/)',
    '// As Flux does.',
    '/** One Application has several. */',
  ]) {
    t.ok(await isRefused('engine', code), code)
  }
  const innocent = "f(HELM_RELEASE_SECRET, 'application/json') // A Helm release of influx, with a fleeting cargo."
  t.notOk(await isRefused('engine', innocent))
  for (const place of NEUTRAL) t.ok(await isRefused(place, '// Flux'), place)
  for (const place of PARTICULAR) t.notOk(await isRefused(place, '// Flux'), place)
})

t.test("the linter refuses an import from one adapter's folder", async (t) => {
  t.ok(await isRefused('controller', "import '../adapters/acme/status.ts'"))
  t.ok(await isRefused('cli/commands', "await import('../../adapters/acme/status.ts')"))
  t.ok(await isRefused('adapters', "import './acme/status.ts'"))
  t.notOk(await isRefused('adapters/list.ts', "import './acme/status.ts'"))
  t.notOk(await isRefused('repo', "import '../adapters/acme/status.ts'"))
  t.notOk(await isRefused('controller', "import '../adapters/list.ts'"))
  t.ok(await isRefused('adapters/acme', "import '../../policy/model.ts'"), 'the direction holds there too')
})

t.test('the linter lets others into the engine through its index alone', async (t) => {
  for (const place of ['webhook', 'repo']) {
    t.ok(await isRefused(place, "import type { Finding } from '../engine/model.ts'"))
    t.ok(await isRefused(place, "await import('../engine/rules/index.ts')"))
    t.notOk(await isRefused(place, "import '../engine/index.ts'"))
  }
  t.notOk(await isRefused('engine/rules', "import '../model.ts'"))
})

t.test('every folder of src/ has its place in the order', async (t) => {
  for (const folder of readdirSync(packagePath('src'))) {
    t.ok(await isRefused(folder, "import '../../test/support/cli.ts'"), folder)
  }
})

t.test('npm run lint refuses a circle of imports', async (t) => {
  const { scripts } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'))
  t.match(scripts.lint, /^npm run lint:cycles && /)
  const env = { PATH: packagePath('node_modules', '.bin') + delimiter + process.env.PATH }
  for (const [back, status] of [
    ['', 0],
    ["import type { A } from '../a.ts'", 1],
    ["await import('../a.ts')", 1],
  ]) {
    await t.test(back || 'no circle', async (t) => {
      const cwd = t.testdir({ src: { 'a.ts': "import './deep/b.ts'", deep: { 'b.ts': back } } })
      const result = spawnSync(scripts['lint:cycles'], { cwd, env, shell: true, encoding: 'utf8' })
      t.equal(result.status, status)
      t.equal(result.stdout.includes('src/deep/b.ts'), status === 1)
    })
  }
})
