import { once } from 'node:events'
import http from 'node:http'
import { connect } from 'node:net'
import { gzipSync } from 'node:zlib'
import t from 'tap'
import { digestOf } from '../../src/adapters/archive-source.ts'
import { ChartFetcher, FetchError } from '../../src/charts/fetch/fetcher.ts'
import { parseOrigins } from '../../src/charts/fetch/origins.ts'
import { issue, throwawayCertificate } from '../../src/webhook/certificates/issue.ts'
import { emptyChart, startChartRepository } from '../support/chart-repository.ts'

const web = emptyChart('web', '1.0.0')

async function serve(t, options?) {
  const server = await startChartRepository(options)
  t.teardown(() => server.stop())
  return server
}

async function get(options, source) {
  const resolved = await new ChartFetcher(options).resolve(source, AbortSignal.timeout(20_000))
  return { version: resolved.version, announced: resolved.digest, ...(await resolved.download()) }
}

const refusal = (options, source) =>
  get(options, source).then(
    () => 'fetched',
    (error) => (error instanceof FetchError ? error.message : `not a FetchError: ${error.stack}`),
  )
const redirect = (location) => (_, response) => response.writeHead(302, { location }).end()
const inRepository = (url, version = '*', name = 'web') => ({ type: 'repository', url, name, version })

await t.test('each source gives the archive and its digest', async (t) => {
  const server = await serve(t)
  const { url, digest } = server.add(web)
  server.add(emptyChart('web', '2.0.0'))
  const options = { origins: [server.url] }
  const got = { archive: web, digest }
  t.match(await get(options, { type: 'embedded', base64: web.toString('base64') }), { ...got, announced: digest })
  t.match(await get(options, { type: 'url', url }), got)
  t.match(await get(options, { type: 'artifact', url, digest }), { ...got, announced: digest })
  t.match(await get(options, { type: 'artifact', url, digest: digestOf(web, 'sha512') }), got)
  t.match(await get(options, inRepository(`${server.url}/`, '1.x')), { ...got, announced: digest, version: '1.0.0' })
  t.equal((await get(options, inRepository(server.url))).version, '2.0.0')
  t.match(await refusal(options, inRepository(server.url, '3.x')), /web in http.* has no version 3\.x$/)
  t.match(await refusal(options, inRepository(server.url, 'main')), /main, which is not a version range/)
  t.match(await refusal(options, inRepository(server.url, '*', 'constructor')), /has no chart constructor$/)
  t.match(await refusal(options, inRepository(`${server.url}/x`)), /x\/index.yaml answered 404 Not Found$/)
  t.equal(await refusal(options, { type: 'none', reason: 'it is in Git' }), 'it is in Git')

  server.routes.set('/web-1.0.0.tgz', emptyChart('web', '1.0.0', 'swapped: true'))
  t.match(await refusal(options, { type: 'artifact', url, digest }), `does not have the digest ${digest}`)
  t.match(await refusal(options, inRepository(server.url, '1.0.0')), `does not have the digest ${digest}`)
  t.match(await refusal(options, { type: 'artifact', url, digest: 'md5:00' }), 'is not a SHA-256')
})

await t.test('an origin that is not allowed is never called', async (t) => {
  const [allowed, other] = [await serve(t), await serve(t)]
  const { url, digest } = other.add(web)
  allowed.routes.set('/moved.tgz', redirect(url))
  allowed.routes.set('/a/index.yaml', `entries:\n  web:\n  - version: 1.0.0\n    urls: [${url}]`)
  allowed.routes.set('/b/index.yaml', redirect(`${other.url}/index.yaml`))
  const registry = other.url.replace('http', 'oci')
  allowed.routes.set('/c/index.yaml', `entries:\n  web:\n  - version: 1.0.0\n    urls: ["${registry}/web:1.0.0"]`)
  const sources = [
    { type: 'url', url },
    { type: 'url', url: url.replace('//', `//${allowed.url.slice(7)}@`) },
    { type: 'artifact', url, digest },
    { type: 'url', url: `${allowed.url}/moved.tgz` },
    { type: 'oci', url: `${registry}/web`, version: '1.0.0', plainHttp: true },
    ...[other.url, `${allowed.url}/a`, `${allowed.url}/b`, `${allowed.url}/c`].map((url) => inRepository(url)),
  ]
  for (const source of sources) t.match(await refusal({ origins: [allowed.url] }, source), 'is not in --chart-origins')
  t.match(await refusal({ origins: [] }, sources[0]), 'is not in --chart-origins')
  t.match(await refusal({ origins: [registry] }, sources[0]), 'is not in --chart-origins', 'oci:// allows only a registry')
  t.same(other.requests, [])
  t.match(await get({ origins: [allowed.url, other.url] }, sources[3]), { digest })

  allowed.routes.set('/file.tgz', redirect('file:///chart.tgz'))
  t.match(await refusal({ origins: 'any' }, { type: 'url', url: `${allowed.url}/file.tgz` }), 'is not an HTTP URL')
})

t.test('--chart-origins has one spelling for each origin', async (t) => {
  t.same(parseOrigins(' HTTPS://Charts.Example.:443/, oci://Docker.io,,http://[::1]:8080'), [
    'https://charts.example',
    'oci://registry-1.docker.io',
    'http://[::1]:8080',
  ])
  for (const entry of ['charts.example', 'https://charts.example/stable', 'https://*.example', 'https://a:b@c', 'ftp://c'])
    t.throws(() => parseOrigins(`oci://a,${entry}`), /entry 2 of --chart-origins is not an origin/)
})

await t.test('a login goes to its own origin alone, and into no message', async (t) => {
  const [own, other] = [await serve(t, { login: 'me:hunter2' }), await serve(t)]
  own.add(web)
  own.routes.set('/web-1.0.0.tgz', redirect(other.add(web).url))
  const credentials = new Map([[own.url, { username: 'me', password: 'hunter2' }]])
  t.match(await get({ origins: 'any', credentials }, inRepository(own.url)), { archive: web })
  t.match(await get({ origins: 'any' }, inRepository(own.url.replace('//', '//me:hunter2@'))), { archive: web })
  t.strictSame(other.requests.map(({ authorization }) => authorization), [undefined, undefined])
  t.equal(
    await refusal({ origins: 'any' }, inRepository(`${own.url.replace('//', '//me:wrong@')}?token=secret`)),
    `${own.url}/index.yaml answered 401 Unauthorized; check the login for ${own.url} in --chart-credentials`,
  )
})

await t.test('a CA and a client certificate count for their origin', async (t) => {
  const [pair, client] = [await throwawayCertificate(), await issue({ days: 1 })]
  const plain = await serve(t, { tls: pair })
  const strict = await serve(t, { tls: { ...pair, requestCert: true, rejectUnauthorized: false } })
  const [first, second] = [plain, strict].map((server) => ({ type: 'url', url: server.add(web).url }))
  strict.routes.set('/web-1.0.0.tgz', ({ socket }, response) =>
    response.writeHead(socket.getPeerX509Certificate()?.toString() === client.cert ? 200 : 403).end(web),
  )
  const trusting = (url, more?) => ({ origins: 'any', credentials: new Map([[url, { ca: pair.cert, ...more }]]) })
  t.match(await get(trusting(plain.url), first), { archive: web })
  t.match(await refusal(trusting(strict.url), first), 'give its ca in --chart-credentials')
  t.match(await refusal(trusting(strict.url), second), '403 Forbidden')
  t.match(await get(trusting(strict.url, client), second), { archive: web })
})

await t.test('the API server is called only under /static/charts/, with no login', async (t) => {
  const tls = await throwawayCertificate()
  const [server, other] = [await serve(t, { tls }), await serve(t)]
  server.routes.set('/static/charts/web-1.0.0+up1.tgz', web)
  server.routes.set('/static/charts/moved.tgz', redirect('/api/v1/secrets'))
  other.routes.set('/moved.tgz', redirect(`${server.url}/api`))
  const options = {
    origins: [server.url, other.url],
    apiServer: { url: server.url, ca: tls.cert },
    credentials: new Map([[server.url, { token: 'secret' }]]),
  }
  const path = '/static/charts/web-1.0.0+up1.tgz'
  t.match(await get(options, { type: 'apiServer', path }), { archive: web })
  const tails = ['../../api', '%2e%2e/%2e%2e/api', '..%2f..%2fapi', 'a\\..\\..', 'a?b', '', '/a', 'moved.tgz']
  const sources = [
    ...[...tails.map((tail) => `/static/charts/${tail}`), '/api'].map((path) => ({ type: 'apiServer', path })),
    ...[`${server.url}/api`, `${other.url}/moved.tgz`].map((url) => ({ type: 'url', url })),
  ]
  for (const source of sources) t.match(await refusal(options, source), 'only for a file under /static/charts/')
  t.strictSame(server.requests, [path, '/static/charts/moved.tgz'].map((path) => ({ path, authorization: undefined })))
})

await t.test("a Service is reached by its address where its name does not resolve", async (t) => {
  const server = await serve(t)
  const { url, digest } = server.add(web)
  const asked: string[] = []
  const options = {
    origins: [server.url.replace('127.0.0.1', 'files.system.svc.cluster.local')],
    serviceAddress: async (namespace, name) => (asked.push(`${namespace}/${name}`), '127.0.0.1'),
  }
  const at = (host) => ({ type: 'artifact', url: url.replace('127.0.0.1', host), digest })
  t.match(await get(options, at('files.system.svc.cluster.local.')), { digest })
  t.match(await refusal(options, at('files.tenant.svc.cluster.local.')), 'is not in --chart-origins')
  t.same(asked, ['system/files'])
})

await t.test('answers are bounded in size, time and redirects, and never quoted', async (t) => {
  const server = await serve(t)
  const endless = (_, response) => {
    const write = () => response.write(Buffer.alloc(2 ** 20))
    response.on('drain', write)
    write()
  }
  const bomb = gzipSync(Buffer.alloc(51 * 2 ** 20), { level: 1 })
  const cases = [
    ['/endless', endless, 'larger than the limit of 20 MiB'],
    ['/declared', (_, response) => response.writeHead(200, { 'content-length': 2 ** 30 }).write('x'), 'limit of 20 MiB'],
    ['/a/index.yaml', endless, 'larger than the limit of 50 MiB'],
    ['/b/index.yaml', (_, response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(bomb), '50 MiB'],
    ['/c/index.yaml', '<html>private: [', /index.yaml is not the index of a chart repository$/],
    ['/circle', redirect('/circle'), 'redirects more than 10 times'],
    ['/page', 'private', /page is not a chart archive$/],
    ['/cut', (_, response) => response.write(web, () => response.destroy()), 'ECONNRESET'],
    ['/silent', () => {}, 'took longer than 0.2 s', 200],
    ['/stalled', (_, response) => response.write('x'), 'took longer than 0.2 s', 200],
  ]
  for (const [path, route, expected, timeoutMs] of cases) {
    server.routes.set(path, route)
    const url = server.url + path.replace('/index.yaml', '')
    const source = path.endsWith('.yaml') ? inRepository(url) : { type: 'url', url }
    t.match(await refusal({ origins: 'any', timeoutMs }, source), expected, path)
  }
})

await t.test('requests go through the proxy that the environment names', async (t) => {
  const tls = await issue({ days: 1, hosts: ['charts.invalid'] })
  const server = await serve(t, { tls })
  server.add(web)
  const tunnels: string[] = []
  const proxy = http.createServer().on('connect', ({ url }, socket) => {
    tunnels.push(url)
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    const onward = connect(Number(new URL(server.url).port), '127.0.0.1').on('error', () => {})
    socket.on('error', () => {}).pipe(onward).pipe(socket)
  })
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => void proxy.close())
  t.intercept(process, 'env', { value: { HTTPS_PROXY: `127.0.0.1:${proxy.address().port}` } })
  const credentials = new Map([['https://charts.invalid', { ca: tls.cert }]])
  t.match(await get({ origins: 'any', credentials }, inRepository('https://charts.invalid')), { archive: web })
  t.same(tunnels, ['charts.invalid:443', 'charts.invalid:443'])
})
