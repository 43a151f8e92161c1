import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import t from 'tap'
import { Renderer, RendererError } from '../../src/charts/renderer/client.ts'
import { tree } from '../cli/tree.ts'
import { runCli } from '../support/cli.ts'
import { eventually } from '../support/eventually.ts'
import { run } from '../support/process.ts'
import { startRenderer } from '../support/renderer.ts'
import { needs } from '../support/tools.ts'
import { archive, ENDLESS, printing } from './hostile.ts'

const options = needs('helm')
const APP = archive({
  'values.yaml': 'image: {repository: quay.io/acme/app}',
  'values.schema.json': '{"required": ["neverGiven"]}',
  'templates/pod.yaml': `apiVersion: v1
kind: Pod
metadata: {name: {{ required "give a name" .Values.name }}}
spec: {containers: [{name: app, image: "{{ .Values.image.repository }}:{{ .Release.Namespace }}"}]}
`,
})
const PULLED = [{ image: 'quay.io/acme/app:team', incidental: false }]
const imagesOfApp = (client) => client.images(APP, { name: 'app' }, { namespace: 'team' })
const failureOf = (promise) => promise.then(() => 'no failure', (error) => error instanceof RendererError && error.message)

/** The runs of Helm on a chart in this renderer's own folder. */
async function helmsOf({ folder }) {
  const { stdout } = await run('ps', ['-A', '-ww', '-o', 'pid=,args='])
  return stdout.split('\n').flatMap((line) => (/helm template/.test(line) && line.includes(folder) ? parseInt(line) : []))
}

async function hang(renderer, signal?) {
  const failure = failureOf(renderer.client.images(archive(ENDLESS), {}, {}, signal))
  return { failure, helm: await eventually('Helm runs', async () => (await helmsOf(renderer))[0]) }
}

const idle = (renderer) =>
  eventually('no job is left', async () => {
    const files = readdirSync(renderer.folder, { recursive: true })
    return !files.some((name) => name.includes('job-')) && (await helmsOf(renderer)).length === 0
  })

t.test('a renderer', options, async (t) => {
  const renderer = await startRenderer(t)
  const { client, socket, folder } = renderer

  await t.test('learns a chart from a seed, with no schema', async (t) => {
    const { profile, shape } = await client.learn(APP, { seeds: [{ name: 'app' }] })
    t.match(profile, { chart: 'app', images: [{ path: 'image.repository', default: 'quay.io/acme/app' }] })
    t.same(shape.values.image, { repository: 'quay.io/acme/app' })
  })

  await t.test('says in one short line why a chart fails', async (t) => {
    t.match(await failureOf(client.images(APP, {}, {})), /^Helm cannot render it: .*give a name$/)
    t.match(await failureOf(client.images(archive(printing('fail (repeat 9999 "a\\n")')), {}, {})), /^.{1000}…$/)
    t.match(await failureOf(client.images(Buffer.alloc(21 * 2 ** 20), {}, {})), /larger than 20 MiB/)
  })

  await t.test('serves one chart while another hangs, and a killed Helm costs one error', async (t) => {
    const { failure, helm } = await hang(renderer)
    process.kill(helm, 'SIGSTOP')
    t.same(await imagesOfApp(client), PULLED)
    process.kill(helm, 'SIGKILL')
    t.match(await failure, /^helm was killed/)
  })

  await t.test('ends a job whose caller has left', async (t) => {
    const caller = new AbortController()
    const { failure } = await hang(renderer, caller.signal)
    caller.abort()
    t.match(await failure, /interrupted/)
    t.ok(await idle(renderer))
  })

  await t.test('costs one error when it freezes', async (t) => {
    renderer.process.signal('SIGSTOP')
    const failure = await failureOf(imagesOfApp(new Renderer(socket, 10)))
    renderer.process.signal('SIGCONT')
    t.equal(failure, 'the renderer has stopped answering')
  })

  await t.test('takes neither a socket that is in use nor a file', async (t) => {
    t.match(await runCli(['renderer', '--socket', socket]), { status: 2, stderr: /another process listens/ })
    const file = join(tree(t, { file: 'mine' }).root, 'file')
    t.match(await runCli(['renderer', '--socket', file]), { status: 2, stderr: /not a socket/ })
    t.equal(readFileSync(file, 'utf8'), 'mine')
  })

  await t.test('costs one error when it is killed, and the next request waits for its successor', async (t) => {
    const { failure } = await hang(renderer)
    await renderer.process.stop('SIGKILL')
    t.match(await failure, /^the renderer ended before it answered/)
    const next = imagesOfApp(client)
    const successor = await startRenderer(t, { folder })
    t.same(await next, PULLED)
    t.ok(await idle(successor))
  })
})

t.test('a job ends at its deadline, and those that waited get their turn', options, async (t) => {
  const renderer = await startRenderer(t, { flags: ['--job-seconds', '1'] })
  const failures = [1, 2, 3, 4].map(() => failureOf(renderer.client.learn(archive(ENDLESS), { seeds: [] })))
  t.same(await Promise.all(failures), Array(4).fill('the chart took more than 1 seconds'))
  t.ok(await idle(renderer))
})

t.test('an answer is not trusted', async (t) => {
  const socket = join(tree(t, {}).root, 'socket')
  const answers = ['<html>', '{"result": {"profile": {"chart": 1}}}', ' '.repeat(33 * 2 ** 20)]
  const server = createServer((request, response) => request.resume().on('end', () => response.end(answers.shift())))
  await once(server.listen(socket), 'listening')
  t.teardown(() => void server.close())
  const client = new Renderer(socket)
  t.match(await failureOf(imagesOfApp(client)), /cannot be read/)
  t.match(await failureOf(client.learn(APP, { seeds: [] })), /profile is not valid/)
  t.match(await failureOf(imagesOfApp(client)), /larger than 32 MiB/)
})
