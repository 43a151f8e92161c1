// The three servers, each a process of its own on loopback, and a keep-alive client for them.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { Agent, request } from 'node:https'
import { tmpdir } from 'node:os'
import { extname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { SECRET } from '../../src/kube/resources.ts'
import { textAt } from '../../src/values/fields.ts'
import type { ValueMap } from '../../src/values/value.ts'
import type { KeyPair } from '../../src/webhook/certificates/key-pair.ts'
import { MAIN } from '../../test/support/cli.ts'
import type { ControlPlane } from '../../test/support/control-plane.ts'
import { freePort } from '../../test/support/ports.ts'
import { Process } from '../../test/support/process.ts'
import { tool } from '../../test/support/tools.ts'
import { startWebhook } from '../../test/support/webhook.ts'
import { asOpaData, asRego, type Locks } from './policies.ts'

export const CONNECTIONS = 4
const FLOOR = fileURLToPath(new URL(`floor${extname(import.meta.url)}`, import.meta.url))

export interface Answer {
  allowed: boolean
  patch?: string
}

export interface Server {
  pid: number
  /** `path` defaults to the one that it was started for. */
  review(body: Buffer, path?: string): Promise<Answer>
  stop(): Promise<void>
}

interface Launch {
  port: number
  cert: string
  key: string
  file: (name: string, content: string) => string
}

async function start(pair: KeyPair, path: string, command: (launch: Launch) => [string, ...string[]]): Promise<Server> {
  const folder = mkdtempSync(join(tmpdir(), 'valuesguard-'))
  const file = (name: string, content: string): string => {
    writeFileSync(join(folder, name), content)
    return join(folder, name)
  }
  const port = await freePort()
  const [program, ...args] = command({ port, cert: file('tls.crt', pair.cert), key: file('tls.key', pair.key), file })
  const child = new Process(program, args)
  const server = await connect(child, port, pair.cert, path)
  return {
    ...server,
    stop: async () => {
      await server.stop()
      rmSync(folder, { recursive: true })
    },
  }
}

async function connect(child: Process, port: number, ca: string, usualPath: string): Promise<Server> {
  const agent = new Agent({ keepAlive: true, maxSockets: CONNECTIONS, ca })
  const post = (body: Buffer, path = usualPath): Promise<string> =>
    new Promise((resolve, reject) => {
      const options = {
        host: '127.0.0.1',
        port,
        path,
        agent,
        method: 'POST',
        headers: { 'content-type': 'application/json' },
      }
      request(options, (response) => {
        resolve(text(response))
      })
        .on('error', reject)
        .end(body)
    })
  await child.until('the server listens', () => post(Buffer.from('{}')).then(Boolean, () => false))
  return {
    pid: child.pid ?? 0,
    review: async (body, path) => {
      const answer = await post(body, path)
      const { response } = JSON.parse(answer) as { response?: Answer }
      if (!response) throw new Error(`Not a review: ${answer}`)
      return response
    },
    stop: async () => {
      agent.destroy()
      await child.stop()
    },
  }
}

export function startFloor(pair: KeyPair): Promise<Server> {
  return start(pair, '/validate?timeout=10s', ({ port, cert, key }) => [
    process.execPath,
    FLOOR,
    String(port),
    cert,
    key,
  ])
}

export function startValuesguard(pair: KeyPair, path: string, items: readonly ValueMap[]): Promise<Server> {
  return start(pair, `${path}?timeout=10s`, ({ port, cert, key, file }) => [
    ...([process.execPath, MAIN, 'serve', '--standalone', '--drain-seconds=0'] as const),
    ...[`--port=${port}`, `--tls-cert=${cert}`, `--tls-key=${key}`],
    `--policies=${file('policies.json', JSON.stringify({ apiVersion: 'v1', kind: 'List', items }))}`,
  ])
}

/** As the chart runs it: with the cluster's policies, and a certificate that it manages. */
export async function startWatching(plane: ControlPlane): Promise<Server> {
  const { process: child, port } = await startWebhook(plane)
  const ca = textAt(await plane.client.get(SECRET, 'valuesguard', 'valuesguard-tls'), 'data', 'ca.crt')
  return connect(child, port, atob(ca ?? ''), '/validate?timeout=10s')
}

export function startOpa(pair: KeyPair, policies: readonly Locks[]): Promise<Server> {
  return start(pair, '/v0/data/valuesguard/review', ({ port, cert, key, file }) => [
    tool('opa'),
    ...['run', '--server', '--skip-version-check', '--log-level=error', '--optimize-store-for-read-speed'],
    ...[`--addr=https://127.0.0.1:${port}`, `--tls-cert-file=${cert}`, `--tls-private-key-file=${key}`],
    ...[file('policy.rego', asRego(policies)), file('data.json', JSON.stringify(asOpaData(policies)))],
  ])
}
