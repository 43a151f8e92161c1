// The release workflow, and each of its steps that needs neither Docker nor GitHub.
import { cpSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { packagePath } from '../../src/io/package-root.ts'
import { helmRelease, policy, tree } from '../cli/tree.ts'
import { run, succeeded } from '../support/process.ts'
import { OCI_MANIFEST, startRegistry } from '../support/registry.ts'
import { needs, tool } from '../support/tools.ts'
import { workflowAt } from './workflow.ts'

const workflow = workflowAt('.github/workflows/release.yaml')
const read = (...path) => readFileSync(join(...path), 'utf8')
const { version } = JSON.parse(read(packagePath('package.json')))

function checkout(t, files = {}) {
  const { root, write } = tree(t, files)
  for (const path of ['package.json', 'package-lock.json', 'LICENSE', 'charts'])
    cpSync(packagePath(path), join(root, path), { recursive: true })
  const runner = {
    GITHUB_OUTPUT: join(root, 'output'),
    GITHUB_SERVER_URL: 'https://git.example.com',
    GITHUB_REPOSITORY: 'acme/guard',
    RUNNER_TEMP: root,
  }
  return { root, write, step: (name, env = {}) => workflow.runStep(name, root, { ...runner, ...env }) }
}

t.test('it is sound, and only a tested tag reaches a job that can write', needs('actionlint'), async (t) => {
  await workflow.assertSound(t)
  t.same(workflow.permissions, {})
  const { jobs } = workflow
  const chainOf = (job) => (job ? [job, ...chainOf(jobs[job].needs)] : [])
  const writers = Object.keys(jobs).filter((job) => Object.values(jobs[job].permissions).includes('write'))
  t.same(writers, ['publish', 'announce', 'npm'])
  t.equal(jobs.package.if, "github.ref_type == 'tag'")
  for (const job of writers) {
    t.same(chainOf(job).slice(-2), ['package', 'test'], job)
    t.notMatch(jobs[job].steps.map((step) => step.run).join('\n'), /npm (ci|install|run)|npx/, job)
  }
})

t.test("the image's labels get every argument that they take", async (t) => {
  const labels = read(packagePath('Dockerfile')).match(/(?<=org\.opencontainers\.image\.\w+="\$\{)\w+/g)
  const { run } = workflow.steps.find(({ id }) => id === 'image')
  t.same(run.match(/(?<=--build-arg ")\w+/g).sort(), labels.sort())
})

t.test('the tag, the package and the chart must agree', async (t) => {
  const { root, write, step } = checkout(t)
  const check = (GITHUB_REF_NAME) => step('Check the versions', { GITHUB_REF_NAME })
  t.match(await check('v99.0.0'), { status: 1, stderr: `The tag says 99.0.0, but package.json says ${version}.` })
  t.match(await check(`v${version}+build`), { status: 1, stderr: 'must look like' })
  t.notOk(existsSync(join(root, 'output')))
  t.match(await check(`v${version}`), { status: 0 })
  t.equal(read(root, 'output'), `version=${version}\n`)
  const chart = 'charts/valuesguard/Chart.yaml'
  write(chart, read(root, chart).replace(/^appVersion: .*/m, 'appVersion: 0.0.1'))
  t.match(await check(`v${version}`), { status: 1, stderr: "the chart's appVersion says 0.0.1" })
})

t.test('the npm package runs with nothing else installed, and names the libraries in it', async (t) => {
  const { root, write, step } = checkout(t)
  for (const path of ['dist', 'docs', 'policies']) cpSync(packagePath(path), join(root, path), { recursive: true })
  succeeded(await step('Pack the npm package'))
  const archive = join(root, `release/valuesguard-${version}.tgz`)
  const { root: prefix } = tree(t, {})
  succeeded(await run('npm', ['install', '--global', '--offline', '--prefix', prefix, archive]))
  const installed = join(prefix, 'lib/node_modules/valuesguard')
  const packed = JSON.parse(read(installed, 'package.json'))
  t.same([packed.repository.url, packed.scripts], ['git+https://git.example.com/acme/guard.git', undefined])

  write('policy.yaml', policy('validate: [{path: tier, rule: "self.matches(\'^w\')", message: Use a web tier.}]'))
  write('web.yaml', helmRelease('web', 'values: {tier: db}'))
  const checked = await run(join(prefix, 'bin/valuesguard'), ['check', '-p', 'policy.yaml', 'web.yaml'], { cwd: root })
  t.match(checked, { status: 1, stdout: 'Use a web tier.' })
  const loadAll = "for (const file of fs.readdirSync('.')) require(`./${file}`)"
  const libraries = { cwd: join(installed, 'dist/libraries') }
  succeeded(await run(process.execPath, ['-e', `require('./reflect-metadata.cjs'); ${loadAll}`], libraries))

  const { serialNumber, components } = JSON.parse(read(root, 'release/npm.cdx.json'))
  t.match(serialNumber, /^urn:uuid:[0-9a-f-]{36}$/)
  const names = components.map(({ name }) => name)
  // Inlined, in a file of its own, needed by another, and bundled by its own makers.
  for (const name of ['commander', 'ajv', 'find-my-way', 'minizlib']) t.ok(names.includes(name), name)
  for (const name of ['tap', 'esbuild', 'node-fetch']) t.notOk(names.includes(name), name)
  const notices = read(installed, 'dist/THIRD-PARTY-NOTICES.txt')
  t.same(
    components.filter(({ name, version }) => !notices.includes(`\n${name} ${version} (`)),
    [],
  )
  t.match(notices, read(packagePath('node_modules/yaml/LICENSE')).trim())
})

t.test('the pushed chart runs the pushed image', needs('helm', 'docker-registry'), async (t) => {
  const registry = await startRegistry({ tls: true })
  t.teardown(() => registry.stop())
  const { root, step } = checkout(t, { 'ca.pem': registry.ca, 'release/npm.cdx.json': '' })
  const [IMAGE, hash] = [`${registry.host}/acme/guard`, '12'.repeat(32)]
  const env = { SSL_CERT_FILE: join(root, 'ca.pem'), HELM_CACHE_HOME: root, HELM_CONFIG_HOME: root }
  const pushed = { REGISTRY: registry.host, VERSION: version, IMAGE, IMAGE_DIGEST: `sha256:${hash}` }
  succeeded(await step('Push the chart', { ...env, ...pushed }))

  const path = `/v2/acme/guard/charts/valuesguard/manifests/${version}`
  const digest = (await registry.call('GET', path, undefined, OCI_MANIFEST)).headers['docker-content-digest']
  t.equal(
    read(root, 'output'),
    `name=${IMAGE}/charts/valuesguard\ndigest=${digest}\n`,
    'what is signed is what is stored',
  )
  const chart = [`oci://${IMAGE}/charts/valuesguard`, '--version', version]
  const manifests = succeeded(await run(tool('helm'), ['template', ...chart], { env }))
  t.same([...new Set(manifests.match(/(?<=^ +image: ").*(?=")/gm))], [`${IMAGE}:${version}@sha256:${hash}`])
  t.match(JSON.parse(read(root, 'release/chart.cdx.json')).components, [{ name: IMAGE, hashes: [{ content: hash }] }])
})
