// Charts made from text, and an HTTP chart repository on loopback to serve them.
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import https from 'node:https'
import type { AddressInfo } from 'node:net'
import { gzipSync } from 'node:zlib'
import { Header } from 'tar/header'
import { stringify } from 'yaml'
import { chartInBytes } from '../../src/adapters/chart-archive.ts'

/** `files` are by their path inside the chart, and include Chart.yaml. The same files give the same bytes. */
export function packChart(files: Record<string, string | Buffer>): Buffer {
  const blocks = Object.entries(files).flatMap(([path, content]) => {
    const body = Buffer.from(content)
    const header = Buffer.alloc(512)
    new Header({ path: `chart/${path}`, type: 'File', mode: 0o644, size: body.length, mtime: new Date(0) }).encode(
      header,
    )
    return [header, body, Buffer.alloc((512 - (body.length % 512)) % 512)]
  })
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]))
}

export function emptyChart(name: string, version: string, values = ''): Buffer {
  return packChart({ 'Chart.yaml': stringify({ apiVersion: 'v2', name, version }), 'values.yaml': values })
}

export interface ChartRepository {
  /** Its origin, which is also the repository's URL. */
  url: string
  requests: { path: string; authorization: string | undefined }[]
  /** By path without the query: a file, or a handler of its own. `/index.yaml` is made unless it is set here. */
  routes: Map<string, Buffer | string | http.RequestListener>
  /** Lists and serves an archive, and gives its URL and digest. */
  add(archive: Buffer): { url: string; digest: string }
  stop(): Promise<void>
}

export interface ChartRepositoryOptions {
  /** `user:password` */
  login?: string
  tls?: https.ServerOptions
}

export async function startChartRepository({ login, tls }: ChartRepositoryOptions = {}): Promise<ChartRepository> {
  const entries: Record<string, object[]> = {}
  const requests: ChartRepository['requests'] = []
  const routes: ChartRepository['routes'] = new Map()
  routes.set('/index.yaml', (_, response) => response.end(stringify({ apiVersion: 'v1', entries })))
  const serve: http.RequestListener = (request, response) => {
    const { url: path = '', headers } = request
    requests.push({ path, authorization: headers.authorization })
    const route = routes.get(path.replace(/\?.*/, ''))
    if (login !== undefined && headers.authorization !== `Basic ${btoa(login)}`) response.writeHead(401).end()
    else if (typeof route === 'function') route(request, response)
    else response.writeHead(route === undefined ? 404 : 200).end(route)
  }
  const server = (tls ? https.createServer(tls, serve) : http.createServer(serve)).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`
  return {
    url,
    requests,
    routes,
    add(archive) {
      const chart = chartInBytes(archive)
      if (!chart) throw new Error('Not a chart')
      const file = `${chart.name}-${chart.version}.tgz`
      const hash = createHash('sha256').update(archive).digest('hex')
      routes.set(`/${file}`, archive)
      ;(entries[chart.name] ??= []).push({ apiVersion: 'v2', ...chart, digest: hash, urls: [file] })
      return { url: `${url}/${file}`, digest: `sha256:${hash}` }
    },
    async stop() {
      server.close().closeAllConnections()
      await once(server, 'close')
    },
  }
}
