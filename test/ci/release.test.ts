// The release workflow, and each of its steps that needs neither Docker nor GitHub.
import { cpSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { packagePath } from '../../src/io/package-root.ts'
import { tree } from '../cli/tree.ts'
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

t.test("the npm package's SBOM lists just what it needs to run", async (t) => {
  const { root, step } = checkout(t, { 'dist/cli/main.js': '' })
  succeeded(await step('Pack the npm package'))
  const locked = Object.entries(JSON.parse(read(packagePath('package-lock.json'))).packages)
    .filter(([path, { dev }]) => path && !dev)
    .map(([path, entry]) => `${entry.name ?? path.split('node_modules/').at(-1)}@${entry.version}`)
  const listed = JSON.parse(read(root, 'release/npm.cdx.json')).components.map((one) => one['bom-ref'])
  t.same([...new Set(listed)].sort(), [...new Set(locked)].sort())
  const archive = join(root, `release/valuesguard-${version}.tgz`)
  const packed = JSON.parse(succeeded(await run('tar', ['-xOzf', archive, 'package/package.json'])))
  t.same([packed.repository.url, packed.scripts], ['git+https://git.example.com/acme/guard.git', undefined])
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
