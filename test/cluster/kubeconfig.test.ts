// Kubeconfigs that kubectl reads, against a real API server.
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { request } from 'node:https'
import { connect } from 'node:net'
import { delimiter, join } from 'node:path'
import { json } from 'node:stream/consumers'
import t from 'tap'
import { ClusterClient } from '../../src/cluster/client.ts'
import { Connection } from '../../src/cluster/connection.ts'
import { proxyFor } from '../../src/io/proxy.ts'
import { NAMESPACE } from '../../src/kube/resources.ts'
import { tree } from '../cli/tree.ts'
import { ControlPlane, needsControlPlane } from '../support/control-plane.ts'
import { eventually } from '../support/eventually.ts'
import { Process, run, succeeded } from '../support/process.ts'
import { tool } from '../support/tools.ts'

const real = needsControlPlane()
const plane = real.skip ? undefined : await ControlPlane.start({ crds: [] })
t.teardown(() => plane?.stop())

const admin = plane && JSON.parse(readFileSync(plane.kubeconfig, 'utf8'))
const [cluster, token] = [admin?.clusters[0].cluster, admin?.users[0].user.token]

const SELF = '/apis/authentication.k8s.io/v1/selfsubjectreviews'

const config = (entries = {}, rest = {}) =>
  JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'default',
    contexts: [{ name: 'default', context: { cluster: 'default', user: 'default' } }],
    clusters: [{ name: 'default', cluster: entries.cluster ?? cluster }],
    users: [{ name: 'default', user: entries.user ?? { token } }],
    ...rest,
  })

async function reviewSelf(connection) {
  const headers = { 'content-type': 'application/json' }
  return json(
    await connection.send({ method: 'POST', path: SELF, headers, body: '{}', signal: AbortSignal.timeout(30_000) }),
  )
}

/** Who the API server takes us for, which must be who it takes kubectl for. */
async function whoAmI(t, files, listed = ['config'], env = {}) {
  const { root } = tree(t, files)
  const KUBECONFIG = listed.map((name) => join(root, name)).join(delimiter)
  t.intercept(process, 'env', { value: { ...process.env, ...env, KUBECONFIG } })
  const client = await Connection.open({})
  t.teardown(() => client.close())
  const { userInfo } = (await reviewSelf(client)).status
  const theirs = await run(tool('kubectl'), ['auth', 'whoami', '-o', 'json'], { env: { ...env, KUBECONFIG } })
  t.strictSame(userInfo, JSON.parse(succeeded(theirs)).status.userInfo, 'as kubectl')
  return userInfo
}

async function listening(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}

t.test('of several files, the first to name a thing wins, and a missing one is passed over', real, async (t) => {
  const files = {
    first: `\ufeff${config({}, { 'current-context': '' })}`,
    second: config({ cluster: { server: 'https://127.0.0.1:1' }, user: { token: 'wrong' } }),
  }
  t.match(await whoAmI(t, files, ['missing', 'first', 'second']), { username: 'admin' })
})

t.test('a token file is found beside its kubeconfig', real, async (t) => {
  const files = { 'kube/config': config({ user: { tokenFile: 'token' } }), 'kube/token': `${token}\n` }
  t.match(await whoAmI(t, files, ['kube/config']), { username: 'admin' })
})

t.test('a user is impersonated with groups and extras', real, async (t) => {
  const user = { token, as: 'guest', 'as-groups': ['a', 'b'], 'as-user-extra': { 'example.com/scope': ['x'] } }
  t.match(await whoAmI(t, { config: config({ user }) }), { username: 'guest', groups: ['a', 'b'] })
})

t.test('a retired auth-provider still logs in', real, async (t) => {
  const provider = { name: 'gcp', config: { 'access-token': token, expiry: '2999-01-01T00:00:00Z' } }
  const { root } = tree(t, { config: config({ user: { 'auth-provider': provider } }) })
  const client = await ClusterClient.connect({ kubeconfig: join(root, 'config') })
  t.teardown(() => client.close())
  t.ok(await client.find(NAMESPACE, '', 'default'))
})

t.test('HTTPS_PROXY carries the requests', real, async (t) => {
  const { port } = new URL(cluster.server)
  const asked = []
  const proxy = createServer().on('connect', ({ url }, socket) => {
    asked.push(url)
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    const upstream = connect(Number(port), '127.0.0.1').on('error', () => undefined)
    socket
      .on('error', () => undefined)
      .pipe(upstream)
      .pipe(socket)
  })
  const hidden = { ...cluster, server: `https://cluster.invalid:${port}`, 'tls-server-name': 'kubernetes.default' }
  const env = { HTTPS_PROXY: await listening(t, proxy), NO_PROXY: 'example.com' }
  t.match(await whoAmI(t, { config: config({ cluster: hidden }) }, ['config'], env), { username: 'admin' })
  t.same([...new Set(asked)], [`cluster.invalid:${port}`])
})

t.test('NO_PROXY takes names, suffixes, ports and ranges, and loopback is always direct', async (t) => {
  const env = { https_proxy: 'proxy.invalid:3128', NO_PROXY: 'a.test, .b.test,c.test:8443,192.0.2.0/24,2001:db8::/32' }
  const direct = [
    'a.test',
    'x.a.test',
    'x.b.test',
    'c.test:8443',
    '192.0.2.7',
    '[2001:db8::1]',
    'localhost',
    '127.1.2.3',
  ]
  const proxied = ['xa.test', 'b.test', 'c.test', '198.51.100.1', '[2001:db9::1]']
  const through = [...direct, ...proxied].filter((host) => proxyFor(new URL(`https://${host}`), env))
  t.same(through, proxied)
  t.equal(proxyFor(new URL('https://b.test'), env), 'http://proxy.invalid:3128')
  t.equal(proxyFor(new URL('https://b.test'), { ...env, NO_PROXY: '*' }), undefined)
})

t.test('the server may be kubectl proxy', real, async (t) => {
  const proxy = new Process(tool('kubectl'), ['proxy', '--port=0', `--kubeconfig=${plane.kubeconfig}`])
  t.teardown(() => proxy.stop())
  const address = await proxy.until('it listens', () => /127\.0\.0\.1:\d+/.exec(proxy.stdout)?.[0])
  const files = { config: config({ cluster: { server: `http://${address}` }, user: {} }) }
  t.match(await whoAmI(t, files), { username: 'admin' })
  const asAnother = { config: config({ cluster: { server: `http://${address}` }, user: { as: 'viewer' } }) }
  t.match(await whoAmI(t, asAnother), { username: 'viewer' })
})

const PLUGIN = `
import { appendFileSync } from 'node:fs'
const { apiVersion, kind, spec } = JSON.parse(process.env.KUBERNETES_EXEC_INFO)
appendFileSync(new URL('runs', import.meta.url), spec.cluster.server + '\\n')
if (process.env.PROMPT) console.error(process.env.PROMPT)
console.log(JSON.stringify({ apiVersion, kind, status: { token: process.env.TOKEN, expirationTimestamp: process.env.EXPIRY } }))`

function withPlugin(t, variables) {
  const files = tree(t, { 'plugin.mjs': PLUGIN })
  const exec = {
    apiVersion: 'client.authentication.k8s.io/v1',
    command: process.execPath,
    args: [join(files.root, 'plugin.mjs')],
    env: Object.entries({ TOKEN: token, NODE_OPTIONS: '', ...variables }).map(([name, value]) => ({ name, value })),
    interactiveMode: 'IfAvailable',
    provideClusterInfo: true,
  }
  files.write('config', config({ user: { exec } }))
  return { ...files, runs: () => readFileSync(join(files.root, 'runs'), 'utf8').trim().split('\n') }
}

t.test('a credential plugin runs again only when its credential expires or is refused', real, async (t) => {
  for (const [variables, runs] of [
    [{}, 1],
    [{ EXPIRY: '2001-01-01T00:00:00Z' }, 2],
    [{ TOKEN: 'wrong' }, 2],
  ]) {
    const plugin = withPlugin(t, variables)
    const client = await ClusterClient.connect({ kubeconfig: join(plugin.root, 'config') })
    const read = () =>
      client.get(NAMESPACE, '', 'default').then(
        () => 200,
        (error) => error.status,
      )
    const statuses = [...(await Promise.all([read(), read()])), await read()]
    client.close()
    t.same(new Set(statuses), new Set([variables.TOKEN ? 401 : 200]))
    t.same(plugin.runs(), Array(runs).fill(cluster.server), JSON.stringify(variables))
  }
})

t.test("a plugin's prompt reaches the user, and its failure is named", real, async (t) => {
  t.match(await withPlugin(t, { PROMPT: 'Touch your key' }).run('releases --kubeconfig config'), {
    status: 0,
    stderr: /Touch your key/,
  })
  const exec = { command: './absent', installHint: 'Install the login tool.' }
  t.match(await tree(t, { config: config({ user: { exec } }) }).run('releases --kubeconfig config'), {
    status: 2,
    stderr: /credential plugin .*absent cannot be run.*Install the login tool/,
  })
})

t.test('a 429 with Retry-After is repeated', real, async (t) => {
  // A priority level with no seats serves one request at a time, and turns the others away.
  const flow = { apiVersion: 'flowcontrol.apiserver.k8s.io/v1', metadata: { name: 'none' } }
  const limited = { nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse: { type: 'Reject' } }
  const resourceRules = [{ verbs: ['*'], apiGroups: ['*'], resources: ['*'], clusterScope: true }]
  const rules = [{ subjects: [{ kind: 'User', user: { name: 'tenant' } }], resourceRules }]
  await plane.apply([
    { ...flow, kind: 'PriorityLevelConfiguration', spec: { type: 'Limited', limited } },
    {
      ...flow,
      kind: 'FlowSchema',
      spec: { matchingPrecedence: 2, priorityLevelConfiguration: { name: 'none' }, rules },
    },
  ])
  const client = await Connection.open({ kubeconfig: plane.kubeconfigOf('tenant') })
  t.teardown(() => client.close())
  const rejected = async () =>
    Number(
      /rejected_requests_total\{flow_schema="none".* (\d+)/.exec(
        succeeded(await plane.kubectl(['get', '--raw', '/metrics'])),
      )?.[1] ?? 0,
    )
  const unfinished = []
  t.teardown(() => unfinished.forEach((one) => one.destroy()))
  const { user } = JSON.parse(readFileSync(plane.kubeconfigOf('tenant'), 'utf8')).users[0]
  const headers = { authorization: `Bearer ${user.token}`, 'content-type': 'application/json' }
  await eventually('the level is full', () => {
    const holder = request(cluster.server + SELF, { method: 'POST', headers, rejectUnauthorized: false })
    unfinished.push(holder.on('error', () => undefined))
    holder.write('{')
    return rejected()
  })
  const before = await rejected()
  const answer = reviewSelf(client)
  await eventually('the request is turned away', async () => (await rejected()) > before)
  for (const one of unfinished) one.destroy()
  t.equal((await answer).status.userInfo.username, 'tenant')
})
