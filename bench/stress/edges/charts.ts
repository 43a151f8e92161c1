// The limits on a chart's archive, on fetching it, and on rendering it.
import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { chartInArchive } from '../../../src/adapters/chart-archive.ts'
import type { ArchiveSource } from '../../../src/adapters/model.ts'
import { copyChart } from '../../../src/charts/chart-copy.ts'
import { ChartFetcher, FetchError } from '../../../src/charts/fetch/fetcher.ts'
import { HelmError } from '../../../src/charts/helm.ts'
import { RendererError } from '../../../src/charts/renderer/client.ts'
import type { ValueMap } from '../../../src/values/value.ts'
import { packChart, startChartRepository, type ChartRepository } from '../../../test/support/chart-repository.ts'
import { OCI_MANIFEST } from '../../../test/support/registry.ts'
import { startRenderer } from '../../../test/support/renderer.ts'
import { MIB, refusalBy, times, type Edge } from './edge.ts'

type Files = Record<string, string | Buffer>

const chart = (files: Files = {}): Buffer =>
  packChart({ 'Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n', ...files })
const zeros = (mib: number): Buffer => chart({ zeros: Buffer.alloc(mib * MIB) })
const emptyFiles = (count: number): Buffer => chart(Object.fromEntries(times(count, (i) => [`f${i}`, ''])))
const nested = (depth: number): Buffer => chart(depth === 0 ? {} : { 'charts/a.tgz': nested(depth - 1) })
/** It does not compress. Helm takes no file of more than 5 MiB. */
const noise = (mib: number): Buffer => chart(Object.fromEntries(times(mib, (i) => [`f${i}`, randomBytes(MIB)])))

const embedded =
  (make: (size: number) => Buffer): Edge['attempt'] =>
  (size) =>
    chartInArchive(make(size).toString('base64')) ? undefined : 'its name is unknown'

const unpacked =
  (make: (size: number) => Buffer): Edge['attempt'] =>
  (size, folder) =>
    refusalBy(HelmError, () => copyChart(make(size), join(folder, 'chart')))

const fetched =
  (publish: (size: number, server: ChartRepository) => ArchiveSource): Edge['attempt'] =>
  async (size) => {
    const server = await startChartRepository()
    try {
      const source = publish(size, server)
      const fetcher = new ChartFetcher({ origins: [server.url, server.url.replace('http', 'oci')] })
      return await refusalBy(FetchError, async () =>
        (await fetcher.resolve(source, new AbortController().signal)).download(),
      )
    } finally {
      await server.stop()
    }
  }

const indexed = (index: (size: number) => string): Edge['attempt'] =>
  fetched((size, { routes, url }) => {
    routes.set('/index.yaml', index(size)).set('/web.tgz', chart())
    return { type: 'repository', url, name: 'web', version: '1.x' }
  })

const WEB = '{version: 1.0.0, urls: [web.tgz]}'
const WEB_JSON = '{"version":"1.0.0","urls":["web.tgz"]}'

function tagged(count: number, server: ChartRepository): ArchiveSource {
  const archive = chart()
  const layers = [{ mediaType: 'application/tar+gzip', digest: server.add(archive).digest }]
  server.routes
    .set('/v2/web/tags/list', JSON.stringify({ tags: times(count, (i) => `1.${i}.0`) }))
    .set(`/v2/web/manifests/1.${count - 1}.0`, JSON.stringify({ mediaType: OCI_MANIFEST, layers }))
    .set(`/v2/web/blobs/${layers[0]?.digest ?? ''}`, archive)
  return { type: 'oci', url: `${server.url.replace('http', 'oci')}/web`, version: '>=1', plainHttp: true }
}

function paged(pages: number, server: ChartRepository): ArchiveSource {
  const source = tagged(pages, server)
  let page = 0
  server.routes.set('/v2/web/tags/list', (_, response) => {
    const tags = [`1.${page++}.0`]
    if (page < pages) response.setHeader('link', `</v2/web/tags/list?page=${page}>; rel="next"`)
    response.end(JSON.stringify({ tags }))
  })
  return source
}

const rendered =
  (make: (size: number) => Buffer, values: (size: number) => ValueMap = () => ({})): Edge['attempt'] =>
  async (size) => {
    let stop = (): Promise<void> => Promise.resolve()
    const { client } = await startRenderer({ teardown: (work) => (stop = work) }, { flags: ['--helm-seconds=170'] })
    try {
      return await refusalBy(RendererError, () => client.images(make(size), values(size), {}))
    } finally {
      await stop()
    }
  }

export const CHART_EDGES: Edge[] = [
  { name: 'Embedded archive: MiB unpacked', sizes: [15, 17], attempt: embedded(zeros) },
  { name: 'Embedded archive: files', sizes: [4999, 5000], attempt: embedded(emptyFiles) },
  { name: 'Archive: MiB unpacked', sizes: [99, 101], attempt: unpacked(zeros) },
  { name: 'Archive: files', sizes: [19_990, 20_000], attempt: unpacked(emptyFiles) },
  { name: 'Archive: levels of subcharts', sizes: [16, 17], attempt: unpacked(nested) },
  {
    name: 'Fetching: MiB of an archive',
    sizes: [19, 20],
    attempt: fetched((mib, server) => ({ type: 'url', url: server.add(noise(mib)).url })),
  },
  {
    name: 'Fetching: MiB of short lines in an index',
    sizes: [49, 50],
    attempt: indexed(
      (mib) => `entries:\n a:\n${' - é\n'.repeat((mib * MIB) / 6)} web:\n - version: 1.0.0\n   urls: [web.tgz]\n`,
    ),
  },
  {
    name: 'Fetching: empty maps in a YAML index',
    sizes: [33_000, 340_000],
    attempt: indexed((count) => `entries: {web: [${'{},'.repeat(count)}${WEB}]}`),
  },
  {
    name: 'Fetching: empty maps in a JSON index',
    sizes: [499_000, 5_000_000],
    attempt: indexed((count) => `{"entries":{"web":[${'{},'.repeat(count)}${WEB_JSON}]}}`),
  },
  { name: 'Fetching: tags', sizes: [50_000, 50_001], attempt: fetched(tagged) },
  { name: 'Fetching: pages of tags', sizes: [200, 201], attempt: fetched(paged) },
  {
    name: 'Fetching: redirects',
    sizes: [10, 11],
    attempt: fetched((count, { routes, url }) => {
      for (let i = 0; i < count; i++)
        routes.set(`/${i}`, (_, response) => response.writeHead(302, { location: `/${i + 1}` }).end())
      routes.set(`/${count}`, chart())
      return { type: 'url', url: `${url}/0` }
    }),
  },
  { name: 'Renderer: MiB of an archive', sizes: [19, 20], attempt: rendered(noise) },
  {
    name: 'Renderer: MiB of values beside an archive of 19 MiB',
    sizes: [6, 7],
    attempt: rendered(
      () => noise(19),
      (mib) => ({ text: 'a'.repeat(mib * MIB) }),
    ),
  },
  {
    name: 'Renderer: MiB that Helm prints',
    sizes: [63, 65],
    attempt: rendered((mib) =>
      chart({ 'templates/a.yaml': `{{ range until ${mib} }}\n---\nkind: A\na: {{ repeat ${MIB} "a" }}\n{{ end }}` }),
    ),
  },
]
