import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import t from 'tap'
import { ChartFetcher } from '../../src/charts/fetch/fetcher.ts'
import { Archives } from '../../src/controller/charts/archives.ts'
import { startChartRepository } from '../support/chart-repository.ts'

t.test('a fetch ends at its deadline, also after a garbage collection', async (t) => {
  setFlagsFromString('--expose-gc')
  const repository = await startChartRepository()
  t.teardown(() => repository.stop())
  repository.routes.set('/silent.tgz', () => runInNewContext('gc()'))
  const fetcher = () => new ChartFetcher({ origins: [repository.url] })
  const archives = new Archives({ fetcher, refreshMs: 60_000, fetchMs: 200, signal: new AbortController().signal })
  await t.rejects(archives.get('key', { type: 'url', url: `${repository.url}/silent.tgz` }), /out of time/)
})
