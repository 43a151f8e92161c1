import { X509Certificate } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { request } from 'node:https'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { connect } from 'node:tls'
import t from 'tap'
import { packagePath } from '../../src/io/package-root.ts'
import { throwawayCertificate } from '../../src/webhook/certificates/issue.ts'
import { logsOf, MAIN, runCli } from '../support/cli.ts'
import { eventually } from '../support/eventually.ts'
import { freePort } from '../support/ports.ts'
import { Process, run } from '../support/process.ts'
import { call, Server } from '../support/webhook.ts'
import { helmRelease, reviewOf } from './fixtures.ts'

const manual = readFileSync(packagePath('docs', 'webhook.md'), 'utf8')

async function start(t, ...args) {
  const server = await Server.start(['--standalone', ...args])
  t.teardown(() => server.stop())
  return server
}

const logged = (server, pattern) =>
  eventually(`${pattern} is logged`, () => logsOf(server.process).find(({ msg }) => pattern.test(msg)))

async function servedFingerprint({ port }) {
  const socket = connect({ host: '127.0.0.1', port, rejectUnauthorized: false })
  await once(socket, 'secureConnect')
  const { fingerprint } = socket.getPeerCertificate()
  socket.destroy()
  return fingerprint
}

t.test('npm start prints one command, which shows a refusal by the example policies', async (t) => {
  const { scripts } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'))
  const args = scripts.start.split(' serve ')[1].split(' ')
  t.match(manual, `valuesguard serve ${args.join(' ')}`)
  const server = await Server.start(args, { cwd: packagePath() })
  t.teardown(() => server.stop())
  const [command] = await eventually('a command is printed', () => /^curl .*\n/m.exec(server.process.stdout))
  const { response } = JSON.parse((await run('sh', ['-c', command], { env: { no_proxy: '*' } })).stdout)
  t.match(response, { allowed: false, status: { message: /kubeProxyReplacement/ } })
  t.match(response.status.message, 'cilium-base')
  t.ok(await server.isReady())

  const release = helmRelease('cilium', {
    values: { kubeProxyReplacement: true },
    valuesFrom: [{ kind: 'Secret', name: 'values' }],
  })
  t.match((await call(`${server.url}/validate`, reviewOf(release))).body, /"allowed":false.*--standalone/)

  const metrics = (await call(`${server.url}/metrics`)).body.match(/(?<=^# TYPE )valuesguard_\w+/gm)
  t.strictSame(metrics.toSorted(), manual.match(/(?<=^\| `)valuesguard_\w+/gm).toSorted())
  const taken = await runCli(['serve', '--standalone', '--port', `${server.port}`])
  t.match(taken, { status: 2, stderr: /EADDRINUSE.*--port/ })
})

t.test('the manual lists every flag', async (t) => {
  const flags = (await runCli(['serve', '--help'])).stdout.match(/(?<=^ {2}(-\w, )?)--(?!help)[a-z-]+/gm)
  t.strictSame(flags.toSorted(), manual.match(/(?<=^\| (`-\w`, )?`)--[a-z-]+/gm).toSorted())
})

t.test('wrong usage exits 2 with the cause and no stack trace', async (t) => {
  const cwd = t.testdir({
    'junk.pem': 'junk',
    'typo.yaml': 'apiVersion: valuesguard.dev/v1alpha1\nkind: ValuesPolicy\nmetadata: {name: a}\nspec:\n  lokc: [a]\n',
  })
  const cases = [
    ['--standalone --tls-cert junk.pem', /go together/],
    ['--standalone --tls-cert junk.pem --tls-key junk.pem', /Cannot use junk.pem/],
    ['--standalone --manage-certificates', /cannot be used with/],
    ['--standalone -p typo.yaml', /typo.yaml:5.*lock/],
    ['--port 70000', /0 to 65535/],
    ['--kubeconfig none.yaml', /kubeconfig.*none.yaml/],
  ]
  for (const [args, cause] of cases) {
    const result = await runCli(['serve', ...args.split(' ')], { cwd })
    t.match(result, { status: 2, stderr: cause }, args)
    t.notMatch(result.stderr, /^\s+at /m)
  }
})

t.test('certificate files reload without a restart, and half a new pair keeps the old one', async (t) => {
  const [first, second] = [await throwawayCertificate(), await throwawayCertificate()]
  const folder = t.testdir(first)
  const server = await start(t, '--tls-cert', join(folder, 'cert'), '--tls-key', join(folder, 'key'))
  writeFileSync(join(folder, 'cert'), second.cert)
  await logged(server, /keeping the previous certificate/)
  t.equal(await servedFingerprint(server), new X509Certificate(first.cert).fingerprint)
  writeFileSync(join(folder, 'key'), second.key)
  await logged(server, /serving a new certificate/)
  t.equal(await servedFingerprint(server), new X509Certificate(second.cert).fingerprint)
})

t.test('after SIGTERM a request in flight is answered, and the process exits 0', async (t) => {
  const server = await start(t, '--drain-seconds', '0')
  const headers = { 'content-type': 'application/json', expect: '100-continue' }
  const slow = request(`${server.url}/validate`, { method: 'POST', headers, rejectUnauthorized: false })
  await once(slow, 'continue')
  server.process.signal('SIGTERM')
  await eventually('it has stopped listening', () =>
    server.isReady().then(
      () => false,
      () => true,
    ),
  )
  const [response] = await once(slow.end(reviewOf(helmRelease('web'))), 'response')
  t.has(JSON.parse(await text(response)), { response: { allowed: true } })
  t.equal((await server.process.exited).status, 0)
})

t.test('with its log on a full disk it goes on answering, and ends on SIGTERM', async (t) => {
  const port = await freePort()
  const serve = [process.execPath, MAIN, 'serve', '--standalone', '--drain-seconds', '0', '--port', `${port}`]
  const child = new Process('sh', ['-c', 'exec "$@" >/dev/full', 'sh', ...serve])
  t.teardown(() => child.stop())
  await child.until('it says that it cannot log', () => /log lines are lost.*ENOSPC/.test(child.stderr))
  const { body } = await call(`https://127.0.0.1:${port}/validate`, reviewOf(helmRelease('web')))
  t.has(JSON.parse(body), { response: { allowed: true } })
  child.signal('SIGTERM')
  await eventually('it has ended', () => !child.running)
  t.equal(child.stderr.match(/log lines are lost/g).length, 1)
})
