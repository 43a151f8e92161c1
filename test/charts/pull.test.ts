import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { readPulled } from '../../src/charts/pulled.ts'
import { pullCharts } from '../../src/check/pull.ts'
import { listenToProgress } from '../../src/io/progress.ts'
import { helmRelease, stream, tree } from '../cli/tree.ts'
import { emptyChart, startChartRepository } from '../support/chart-repository.ts'

const helmChart = (name, spec, kind = 'HelmChart') =>
  `apiVersion: helm.cattle.io/v1\nkind: ${kind}\nmetadata: {name: ${name}}\nspec: ${JSON.stringify(spec)}\n`

async function serve(t, options?) {
  const server = await startChartRepository(options)
  t.teardown(() => server.stop())
  return server
}

function project(t, ...objects) {
  const files = tree(t, { 'apps.yaml': stream(...objects) })
  const to = join(files.root, 'charts')
  return { ...files, to, pull: (options?) => pullCharts([join(files.root, 'apps.yaml')], { to, ...options }) }
}

await t.test('two charts of one name and version are kept apart, and one archive is kept once', async (t) => {
  const [ours, theirs] = [await serve(t), await serve(t)]
  const archives = ['a: 1', 'a: 2'].map((values) => emptyChart('web', '1.0.0', values))
  ours.add(archives[0])
  theirs.add(archives[1])
  const { to, pull } = project(
    t,
    helmChart('a', { repo: ours.url, chart: 'web' }),
    helmChart('a', {}, 'HelmChartConfig'),
    helmChart('b', { repo: ours.url, chart: 'web' }),
    helmChart('c', { repo: theirs.url, chart: 'web' }),
    helmChart('d', { repo: ours.url, chart: 'web', version: '1.0.0' }),
    helmChart('e', { chartContent: archives[1].toString('base64') }),
  )
  const progress: string[] = []
  listenToProgress((now) => now?.activity === 'Fetching charts' && progress.push(`${now.count.done}/${now.count.total}`))
  const { charts, problems } = await pull()
  t.same(problems.all, [])
  t.same(progress, ['0/4', '1/4', '2/4', '3/4'])
  t.same(charts[0].releases, ['HelmChart default/a', 'HelmChart default/b'])
  t.same(ours.requests.map(({ path }) => path), ['/index.yaml', '/web-1.0.0.tgz'])
  t.equal(readdirSync(to).length, 3)
  const archiveOf = ({ url }) => readFileSync(join(to, readPulled(to).find(({ origin }) => origin === `${url}/web`).file))
  t.same([archiveOf(ours), archiveOf(theirs)], archives)
})

await t.test('a second run fetches only what is missing, damaged or new', async (t) => {
  const server = await serve(t)
  for (const name of ['pinned', 'ranged', 'damaged']) server.add(emptyChart(name, '1.0.0'))
  const { to, pull } = project(
    t,
    helmChart('linked', { chart: server.add(emptyChart('linked', '1.0.0')).url }),
    helmChart('ranged', { repo: server.url, chart: 'ranged', version: '1.x' }),
    ...['pinned', 'damaged', 'late'].map((chart) => helmChart(chart, { repo: server.url, chart, version: '1.0.0' })),
  )
  t.match((await pull()).problems.errors, [{ reason: /^HelmChart default\/late: the chart late .*has no chart late$/ }])
  const again = async () => {
    server.requests.length = 0
    await pull()
    return server.requests.map(({ path }) => path)
  }
  server.add(emptyChart('late', '1.0.0'))
  server.add(emptyChart('ranged', '1.1.0'))
  writeFileSync(join(to, 'damaged-1.0.0.tgz'), 'cut')
  t.same(await again(), ['/index.yaml', '/ranged-1.1.0.tgz', '/damaged-1.0.0.tgz', '/late-1.0.0.tgz'])
  t.same(await again(), ['/index.yaml'])
  t.same([...readPulled(to).map(({ file }) => file), 'pulled.json'].sort(), readdirSync(to).sort())
  t.equal(readPulled(to).find(({ requested }) => requested === '1.x').version, '1.1.0')
})

await t.test("a chart's name and the list cannot lead out of the folder, and a file of the user's stays", async (t) => {
  const embedded = (name) => helmChart(name.replace(/\W/g, ''), { chartContent: emptyChart(name, '1.0.0').toString('base64') })
  const { to, write, pull } = project(t, embedded('../up'), embedded('web'))
  write('charts/web-1.0.0.tgz', 'mine')
  t.match((await pull()).charts, [{ file: '_._up-1.0.0.tgz' }, { file: /^web-1.0.0-\w{12}.tgz$/ }])
  t.equal(readFileSync(join(to, 'web-1.0.0.tgz'), 'utf8'), 'mine')
  write('charts/pulled.json', JSON.stringify({ version: 1, charts: [{ ...readPulled(to)[0], file: '../a.tgz' }] }))
  await t.rejects(pull(), /pulled.json: is not a list that this version of pull wrote/)
})

await t.test('the command names each chart that it cannot get', async (t) => {
  const [server, other] = [await serve(t, { login: 'me:secret' }), await serve(t)]
  server.add(emptyChart('podinfo', '6.5.0'))
  const { run, write } = project(
    t,
    helmRelease('web'),
    `apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: charts}\nspec: {url: ${server.url}}\n`,
    helmChart('db', { chart: other.add(emptyChart('db', '1.0.0')).url }),
    helmChart('traefik', {}, 'HelmChartConfig'),
  )
  write('credentials.yaml', `${server.url}: {username: me, password: secret}`)
  const command = 'pull apps.yaml --to charts --chart-credentials credentials.yaml'
  const limited = await run(`${command} --chart-origins ${server.url}`)
  t.match(limited, {
    status: 1,
    stdout: 'charts/podinfo-6.5.0.tgz\n1 chart fetched, 0 already there, 2 releases without a chart\n',
    stderr: /^error: apps.yaml:\d+: HelmChart default\/db: .* is not in --chart-origins\nwarning: .*traefik.*\n$/,
  })
  t.same(other.requests, [])
  t.match(await run(command), { status: 0, stdout: 'charts/db-1.0.0.tgz\n1 chart fetched, 1 already there' })
})
