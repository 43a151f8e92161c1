import t from 'tap'
import { digestOf } from '../../src/adapters/archive-source.ts'
import { ChartFetcher } from '../../src/charts/fetch/fetcher.ts'
import { originsCovering } from '../../src/charts/fetch/origins.ts'
import { emptyChart, startChartRepository } from '../support/chart-repository.ts'
import { LOGIN, needsRegistry, OCI_MANIFEST, startRegistry } from '../support/registry.ts'

const web = emptyChart('web', '1.0.0')

async function get(options, url, version, more?) {
  const source = { type: 'oci', url, version, ...more }
  const resolved = await new ChartFetcher(options).resolve(source, AbortSignal.timeout(20_000))
  return { version: resolved.version, announced: resolved.digest, ...(await resolved.download()) }
}

await t.test('a real registry gives a chart by tag, range or digest', needsRegistry(), async (t) => {
  const registry = await startRegistry()
  t.teardown(() => registry.stop())
  const { digest } = await registry.pushChart('charts/web', '1.0.0', web)
  for (const version of ['1.10.0+up2', '1.9.0', '2.0.0-rc.1', '2.0.0-test.1', 'latest'])
    await registry.pushChart('charts/web', version, emptyChart('web', version))
  const origin = `oci://${registry.host}`
  const pull = (version, more?) => get({ origins: [origin] }, `${origin}/charts/web`, version, more)
  t.match(await pull('1.0.0'), { archive: web, digest: digestOf(web), announced: digestOf(web) })
  t.match(await pull(digest, { plainHttp: true }), { archive: web })
  const picks = { '*': '1.10.0+up2', '1.x': '1.10.0+up2', '1.10.0+up2': '1.10.0+up2', '>=1.0.0-0': '2.0.0-test.1', latest: 'latest' }
  for (const [wanted, version] of Object.entries(picks)) t.equal((await pull(wanted)).version, version, wanted)
  t.equal((await pull('>=1.0.0-0', { tagFilter: '.*-rc.*' })).version, '2.0.0-rc.1')
  await t.rejects(pull('*', { tagFilter: '(' }), /is no regular expression/)
  await t.rejects(pull('3.0.0'), /has no version 3.0.0$/)

  const config = await registry.pushBlob('charts/web', 'application/vnd.oci.image.config.v1+json', Buffer.from('{}'))
  const layer = await registry.pushBlob('charts/web', 'application/vnd.oci.image.layer.v1.tar+gzip', web)
  await registry.pushManifest('charts/web', { mediaType: OCI_MANIFEST, config, layers: [layer] }, 'image')
  await t.rejects(pull('image'), /at image is not a Helm chart/)
})

await t.test('a real registry with a login and its own CA', needsRegistry(), async (t) => {
  const registry = await startRegistry({ login: true, tls: true })
  t.teardown(() => registry.stop())
  await registry.pushChart('web', '1.0.0', web)
  const origin = `oci://${registry.host}`
  const pull = (credential) => get({ origins: [origin], credentials: new Map([[origin, credential]]) }, `${origin}/web`, '^1')
  t.match(await pull({ ...LOGIN, ca: registry.ca }), { archive: web })
  await t.rejects(pull({ ...LOGIN, password: 'wrong', ca: registry.ca }), /401 Unauthorized; check the login/)
  await t.rejects(pull(LOGIN), /give its ca/)
})

await t.test('a registry with a token service, pages of tags and blobs elsewhere', async (t) => {
  const servers = await Promise.all([1, 2, 3].map(() => startChartRepository()))
  t.teardown(() => Promise.all(servers.map((server) => server.stop())))
  const [registry, tokens, storage] = servers
  const origin = registry.url.replace('http', 'oci')
  const { url, digest } = storage.add(web)
  let realm = `${tokens.url}/token`
  const guard = (path, answer) =>
    registry.routes.set(`/v2/team/web/${path}`, (request, response) => {
      if (request.headers.authorization === 'Bearer granted') answer(response, request)
      else response.writeHead(401, { 'www-authenticate': `Bearer realm="${realm}",service="hub"` }).end()
    })
  const manifest = JSON.stringify({ layers: [{ mediaType: 'application/vnd.cncf.helm.chart.content.v1.tar+gzip', digest }] })
  for (const reference of ['1.0.0', digest]) guard(`manifests/${reference}`, (response) => response.end(manifest))
  guard(`blobs/${digest}`, (response) => response.writeHead(307, { location: url }).end())
  guard('tags/list', (response, { url }) => {
    if (url.endsWith('?last=0.9.0')) response.end('{"tags":["1.0.0"]}')
    else response.setHeader('link', '</v2/team/web/tags/list?last=0.9.0>; rel="next"').end('{"tags":["0.9.0"]}')
  })
  tokens.routes.set('/token', '{"token":"granted"}')
  const credentials = new Map([[origin, LOGIN]])
  const pull = (origins, version = '*') => get({ origins, credentials }, `${origin}/team/web`, version)

  await t.rejects(pull([origin]), { message: `${origin}/team/web needs a token, but ${tokens.url} is not in --chart-origins` })
  t.same(tokens.requests, [])
  await t.rejects(pull([origin, tokens.url]), /redirects, is not in --chart-origins/)
  t.same(storage.requests, [])
  t.match(await pull([origin, tokens.url, storage.url]), { archive: web, version: '1.0.0' })
  t.strictSame(tokens.requests.at(-1), { path: '/token?service=hub&scope=repository%3Ateam%2Fweb%3Apull', authorization: undefined })
  t.strictSame(storage.requests, [{ path: '/web-1.0.0.tgz', authorization: undefined }])
  await t.rejects(pull([origin, tokens.url], digest), /manifests\/sha256:\w+ does not have the digest/)

  realm = `${registry.url}/token`
  registry.routes.set('/token', '{"access_token":"granted"}')
  t.match(await pull([origin, storage.url]), { archive: web })
  const login = `Basic ${btoa(`${LOGIN.username}:${LOGIN.password}`)}`
  t.equal(registry.requests.find(({ path }) => path.startsWith('/token')).authorization, login)

  storage.routes.set('/web-1.0.0.tgz', emptyChart('web', '1.0.0', 'swapped: true'))
  await t.rejects(pull([origin, storage.url]), /does not have the digest/)
})

t.test("a registry's origin covers plain HTTP only on loopback", async (t) => {
  t.same(originsCovering(new URL('http://registry.invalid/v2/'), true), ['http://registry.invalid'])
  t.same(originsCovering(new URL('https://registry.invalid/v2/'), true), ['oci://registry.invalid', 'https://registry.invalid'])
})
