// What a chart can try against whoever renders it.
import { once } from 'node:events'
import { chmodSync, existsSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:http'
import { delimiter, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import t from 'tap'
import { LocalChart } from '../../src/charts/local-chart.ts'
import { tree } from '../cli/tree.ts'
import { needs, tool } from '../support/tools.ts'
import { archive, ENDLESS, metadata, printing, tarball } from './hostile.ts'

const options = needs('helm')
const LIMITS = { seconds: 120, outputMiB: 64, schemas: true }

async function render(source, { values = {}, schema = false, ...limits } = {}) {
  const chart = new LocalChart(source, { ...LIMITS, ...limits })
  try {
    return (await chart.render(values, { schema })).manifests
  } finally {
    chart.close()
  }
}

const shown = async (source) => JSON.parse(/^shown: (.*)/m.exec(await render(source))[1])

/** Puts a script in Helm's place for the rest of a test. */
function wrapHelm(t, script) {
  const { root } = tree(t, { helm: `#!/bin/sh\n${script}\n` })
  chmodSync(join(root, 'helm'), 0o755)
  const before = process.env.PATH
  process.env.PATH = root + delimiter + before
  t.teardown(() => void (process.env.PATH = before))
}

async function countingServer(t) {
  const calls = []
  const server = createServer((request, response) => {
    calls.push(request.url)
    response.end('{}')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => void server.close())
  return { calls, url: `http://127.0.0.1:${server.address().port}` }
}

t.test('a template reads no variable, and Helm is given none of ours', options, async (t) => {
  await t.rejects(render(archive(printing('env "HOME"'))), /function "env" not defined/)
  await t.rejects(render(archive(printing('expandenv "$HOME"'))), /function "expandenv" not defined/)
  process.env.SOME_TOKEN = 'private'
  wrapHelm(t, 'env')
  const environment = await render(archive({}))
  t.match(environment, /^HELM_NO_PLUGINS=1$/m)
  t.notMatch(environment, /SOME_TOKEN/)
})

t.test('a template reaches neither DNS nor a cluster', options, async (t) => {
  const { calls, url } = await countingServer(t)
  process.env.HELM_KUBEAPISERVER = url
  t.teardown(() => void delete process.env.HELM_KUBEAPISERVER)
  t.same(await shown(archive(printing('list (getHostByName "localhost") (lookup "v1" "Secret" "" "")'))), ['', {}])
  t.same(calls, [])
})

t.test("a schema's references are not followed, in a subchart either", options, async (t) => {
  const { calls, url } = await countingServer(t)
  const { root } = tree(t, { 'private.json': '{"required": ["private"]}' })
  const schema = (content) => ({ 'values.schema.json': JSON.stringify(content) })
  const chart = archive({
    ...printing('1'),
    ...schema({ $ref: `${url}/top.json` }),
    'charts/file.tgz': archive(schema({ $ref: `file://${root}/private.json` }), 'file'),
    'charts/dialect.tgz': archive(schema({ $schema: `${url}/dialect` }), 'dialect'),
  })
  t.match(await render(chart, { schema: true }), 'shown: 1')
  t.same(calls, [])

  const strict = archive({ ...printing('1'), ...schema({ required: ['name'] }) })
  await t.rejects(render(strict, { schema: true }), /name/)
  t.match(await render(strict, { schema: true, schemas: false }), 'shown: 1')
})

t.test('no link leads to a file of ours', options, async (t) => {
  const read = printing('list (.Files.Get "soft") (.Files.Get "hard")')
  const { root, write } = tree(t, {
    private: 'private',
    'repo/.git/config': 'private',
    'repo/common': 'shared',
    'repo/app/Chart.yaml': metadata('app'),
  })
  const links = {
    soft: { type: 'SymbolicLink', linkpath: join(root, 'private') },
    hard: { type: 'Link', linkpath: join(root, 'private') },
  }
  t.same(await shown(archive({ ...read, ...links })), ['', ''])

  const folder = join(root, 'repo/app')
  write('repo/app/templates/a.yaml', read['templates/a.yaml'])
  symlinkSync('../common', join(folder, 'soft'))
  t.same(await shown(folder), ['shared', ''], 'a link within the repository works')
  symlinkSync('../../private', join(folder, 'out'))
  await t.rejects(render(folder), /out is a link out of the chart's repository/)
  symlinkSync('../.git/config', join(folder, 'git'))
  await t.rejects(render(folder), /git is a link out/)
})

t.test('an archive writes nothing outside its folder', async (t) => {
  const { root } = tree(t, {})
  for (const path of [join(root, 'escaped'), `app/../../..${root}/escaped`]) {
    await t.rejects(render(tarball({ 'app/Chart.yaml': metadata('app'), [path]: 'x' })), /a file outside the chart/)
  }
  t.notOk(existsSync(join(root, 'escaped')))
})

t.test('a subchart that gets no folder is refused', async (t) => {
  await t.rejects(render(archive({ 'charts/a.tgz': archive({}), 'charts/a.tgz.unpacked': '' })), /not a chart archive/)
})

t.test('one budget covers an archive and all that are nested in it', async (t) => {
  const large = archive({ zeros: Buffer.alloc(35 * 2 ** 20) }, 'large')
  new LocalChart(archive({ 'charts/a.tgz': large })).close()
  const nested = archive({ 'charts/b.tgz': large, 'charts/c.tgz': large }, 'middle')
  await t.rejects(render(archive({ 'charts/a.tgz': large, 'charts/middle.tgz': nested })), /more than 100 MiB/)
  await t.rejects(render(gzipSync(Buffer.concat([large, large, large]))), /more than 100 MiB/, 'packed twice')

  const links = Array.from({ length: 20_001 }, (_, i) => [`l${i}`, { type: 'SymbolicLink', linkpath: 'a' }])
  await t.rejects(render(archive(Object.fromEntries(links))), /more than 20000 files/)
  let deep = archive({})
  for (let i = 0; i < 17; i++) deep = archive({ 'charts/app.tgz': deep })
  await t.rejects(render(deep), /nest deeper than 16/)
  await t.rejects(render(Buffer.from('<html>Not found</html>')), /not a chart/)
})

t.test("an archive's own .helmignore hides nothing, as in Helm", options, async (t) => {
  t.equal(await shown(archive({ ...printing('1'), '.helmignore': 'a.yaml' })), 1)
})

t.test('recursion, loops and output end at a limit', options, async (t) => {
  const recursive = { 'templates/a.yaml': '{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}' }
  await t.rejects(render(archive(recursive)), /nested reference/)
  await t.rejects(render(archive(printing('repeat 2000000 "x"')), { outputMiB: 1 }), /printed more than 1 MiB/)
  await t.rejects(render(archive(ENDLESS), { seconds: 1 }), /took more than 1 seconds/)
  const values = { self: '{{ tpl .Values.self . }}' }
  await t.rejects(render(archive(printing('tpl .Values.self .')), { values, seconds: 0.5 }), /helm took more/)
})

t.test('a Helm that ignores SIGTERM ends all the same', async (t) => {
  wrapHelm(t, 'trap "" TERM; exec sleep 3600')
  await t.rejects(render(archive({}), { seconds: 0.5 }), /helm took more/)
})

t.test("the user's plugins are not loaded", options, async (t) => {
  const { root } = tree(t, { 'plugins/mine/plugin.yaml': 'name: mine\nversion: 1.0.0\ncommand: "true"\n' })
  process.env.HELM_PLUGINS = join(root, 'plugins')
  t.teardown(() => void delete process.env.HELM_PLUGINS)
  wrapHelm(t, `exec "${tool('helm')}" plugin list`)
  const listed = await render(archive({}))
  t.match(listed, 'NAME')
  t.notMatch(listed, 'mine')
})

t.test("a release's names cannot give Helm a flag, such as a post-renderer", options, async (t) => {
  const chart = new LocalChart(archive(printing('.Release.Namespace')), LIMITS)
  t.teardown(() => chart.close())
  const flag = '--post-renderer=absent'
  await t.rejects(chart.render({}, { releaseName: flag }), /invalid release name/)
  t.match((await chart.render({}, { namespace: flag, apiVersions: [flag] })).manifests, `shown: "${flag}"`)
})

t.test('a Helm that runs out of memory gives one short error', async (t) => {
  wrapHelm(t, 'echo "fatal error: runtime: out of memory" >&2; exit 2')
  await t.rejects(render(archive({})), /^helm crashed, as it does when memory runs out$/)
})

t.test('a missing dependency is not downloaded', options, async (t) => {
  const { calls, url } = await countingServer(t)
  const dependencies = `dependencies: [{name: other, version: 1.0.0, repository: "${url}"}]\n`
  await t.rejects(render(archive({ 'Chart.yaml': metadata('app') + dependencies })), /missing in charts/)
  t.same(calls, [])
})
