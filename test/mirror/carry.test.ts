// A release crosses an air gap between two real registries, which never run at the same time.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import t from 'tap'
import { packagePath } from '../../src/io/package-root.ts'
import { Skopeo } from '../../src/mirror/skopeo.ts'
import { ours, stream, tree } from '../cli/tree.ts'
import { packChart } from '../support/chart-repository.ts'
import { freePort } from '../support/ports.ts'
import { LOGIN, OCI_MANIFEST, startRegistry } from '../support/registry.ts'
import { needs } from '../support/tools.ts'

const DOCKER = {
  index: 'application/vnd.docker.distribution.manifest.list.v2+json',
  manifest: 'application/vnd.docker.distribution.manifest.v2+json',
  config: 'application/vnd.docker.container.image.v1+json',
  layer: 'application/vnd.docker.image.rootfs.diff.tar.gzip',
}
const OCI = {
  index: 'application/vnd.oci.image.index.v1+json',
  manifest: OCI_MANIFEST,
  config: 'application/vnd.oci.image.config.v1+json',
  layer: 'application/vnd.oci.image.layer.v1.tar+gzip',
}

async function pushPlatform(registry, name, types, architecture, tag) {
  const settings = JSON.stringify({ architecture, os: 'linux', rootfs: { type: 'layers', diff_ids: [] } })
  const config = await registry.pushBlob(name, types.config, Buffer.from(settings))
  const layers = [await registry.pushBlob(name, types.layer, gzipSync(`${name} ${architecture}`))]
  const pushed = await registry.pushManifest(name, { mediaType: types.manifest, config, layers }, tag)
  return { ...pushed, platform: { architecture, os: 'linux' } }
}

async function pushImage(registry, name, types, tag) {
  const manifests = [
    await pushPlatform(registry, name, types, 'amd64'),
    await pushPlatform(registry, name, types, 'arm64'),
  ]
  return { ...(await registry.pushManifest(name, { mediaType: types.index, manifests }, tag)), manifests }
}

const POD = `apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - {name: web, image: "{{ .Values.web.repository }}:1.0"}
    - {name: agent, image: "{{ .Values.agent.repository }}:2.0@{{ .Values.agent.digest }}"}
`

const release = (host) =>
  stream(
    `apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: web}\nspec: {url: "oci://${host}/charts/web", ref: {semver: 1.x}}\n`,
    'apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\nspec: {chartRef: {kind: OCIRepository, name: web}}\n',
  )

/** The commands of the manual, in its order. */
const [SAVE, LOAD, VERIFY] = readFileSync(packagePath('docs/carrying-images.md'), 'utf8').match(
  /(?<=^valuesguard )mirror .*/gm,
)

t.test('save, load and verify', needs('docker-registry', 'skopeo', 'helm'), async (t) => {
  const outside = await startRegistry({ tls: true })
  t.teardown(() => outside.stop())
  const web = await pushImage(outside, 'acme/web', DOCKER, '1.0')
  const agent = await pushImage(outside, 'acme/agent', OCI)
  const signatureTags = [web, web.manifests[1]].map(({ digest }) => `${digest.replace(':', '-')}.sig`)
  const signatures = []
  for (const tag of signatureTags) signatures.push(await pushPlatform(outside, 'acme/web', OCI, tag, tag))
  await pushPlatform(outside, 'acme/web', OCI, 'unrelated', `sha256-${'0'.repeat(64)}.sig`)
  const values = `web: {repository: "${outside.host}/acme/web"}\nagent: {repository: "${outside.host}/acme/agent", digest: "${agent.digest}"}\n`
  const archive = packChart({
    'Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.2.0\n',
    'values.yaml': values,
    'templates/pod.yaml': POD,
  })
  const chart = await outside.pushChart('charts/web', '1.2.0', archive)

  const port = await freePort()
  const host = `127.0.0.1:${port}`
  const { root, write, run } = tree(t, {
    'policies/mirror.yaml': ours(
      'RegistryMirror',
      'm',
      `mirrors: [{from: "${outside.host}", to: "${host}/in"}]\nlearn: true\ncharts: true`,
    ),
    'apps/web.yaml': release(outside.host),
    'certs/ca.crt': outside.ca,
    'charts.yaml': JSON.stringify({ [`oci://${outside.host}`]: { ca: outside.ca } }),
  })
  const save = () => run(`${SAVE} --cert-dir certs --chart-credentials charts.yaml`)
  t.match(await save(), { status: 0, stderr: /^5 saved, 0 already there$/m })

  // As after a run that was cut short.
  const indexFile = join(root, 'bundle/index.json')
  const index = JSON.parse(readFileSync(indexFile, 'utf8'))
  writeFileSync(indexFile, JSON.stringify({ ...index, manifests: index.manifests.slice(0, -1) }))
  write('bundle/.partial/manifest.json', '{')
  t.match(await save(), { status: 0, stderr: /^1 saved, 4 already there$/m })
  t.same(readdirSync(join(root, 'bundle')).sort(), ['blobs', 'charts', 'index.json', 'oci-layout'])
  await outside.stop()

  const inside = await startRegistry({ tls: true, login: true, port })
  t.teardown(() => inside.stop())
  write('certs/ca.crt', inside.ca)
  write('auth.json', JSON.stringify({ auths: { [host]: { auth: btoa(`${LOGIN.username}:${LOGIN.password}`) } } }))
  write('charts.yaml', JSON.stringify({ [`oci://${host}`]: { ca: inside.ca, ...LOGIN } }))
  const access = '--cert-dir certs --authfile auth.json'
  const verify = () => run(`${VERIFY} ${access} --chart-credentials charts.yaml`)
  t.match(await verify(), {
    status: 1,
    stdout: `${host}/in/acme/agent:2.0@${agent.digest}\n${host}/in/acme/web:1.0\noci://${host}/in/charts/web 1.x\n`,
  })

  const layer = join(root, 'bundle/blobs/sha256', agent.manifests[0].digest.slice('sha256:'.length))
  const whole = readFileSync(layer)
  writeFileSync(layer, '{}')
  t.match(await run(`${LOAD} ${access}`), { status: 1, stderr: /agent:2.0 was not loaded: .*damaged[^]*4 loaded/ })
  writeFileSync(layer, whole)
  t.match(await run(`${LOAD} ${access}`), { status: 0, stderr: /^1 loaded, 4 already there$/m })
  t.match(await verify(), { status: 0, stdout: /^$/, stderr: /^0 missing, 3 in the mirror$/m })

  const expected = [
    ['acme/web', '1.0', web],
    ['acme/agent', '2.0', agent],
    ['charts/web', '1.2.0', chart],
    ...web.manifests.map((platform) => ['acme/web', platform.digest, platform]),
    ...signatureTags.map((tag, i) => ['acme/web', tag, signatures[i]]),
  ]
  for (const [name, tag, { mediaType, digest }] of expected) {
    const { headers } = await inside.call('GET', `/v2/in/${name}/manifests/${tag}`, undefined, mediaType)
    t.equal(headers['docker-content-digest'], digest, `${name} ${tag}`)
  }

  inside.process.signal('SIGSTOP')
  const copying = new Skopeo({}, 0.05).download(`${host}/in/acme/web:1.0`, join(root, 'frozen'))
  await t.rejects(copying, /its registry has stopped answering/)
})

t.test('a folder that mirror save did not make is refused', async (t) => {
  const entry = { digest: 'sha256:../../x', annotations: { 'org.opencontainers.image.ref.name': 'm.example.com/a:1' } }
  const { run } = tree(t, {
    'empty/a': '',
    'text/index.json': 'no',
    'forged/index.json': JSON.stringify({ manifests: [entry] }),
  })
  t.match(await run('mirror load empty'), { status: 2, stderr: /index.json: no such file/ })
  t.match(await run('mirror load text'), { status: 2, stderr: /not the index of an OCI layout/ })
  t.match(await run('mirror load forged'), { status: 2, stderr: /an entry has no digest/ })
})
