import { once } from 'node:events'
import { createServer } from 'node:http'
import { extname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { parse } from 'yaml'
import { helmRelease, ours, tree } from '../cli/tree.ts'
import { run as runProgram, succeeded } from '../support/process.ts'
import { needs, tool } from '../support/tools.ts'
import { chart, DIGEST, SHAPES, simple } from './charts.ts'

const BENCH = fileURLToPath(new URL(`../../bench/images${extname(import.meta.url)}`, import.meta.url))
const HELM = { ...needs('helm'), timeout: 300_000 }
t.setTimeout(600_000)

t.test(
  'a learned profile moves each shape of image, in either layout, as the real Helm renders them',
  HELM,
  async (t) => {
    const { root, write, run } = tree(t, SHAPES)
    const learned = await run('profile charts/shapes')
    write('profile.yaml', succeeded(learned))
    const { spec } = parse(learned.stdout)
    t.match(learned.stderr, /shapes: no value moves quay\.io\/acme\/literal:1\.0\n/)
    t.notMatch(learned.stderr, /verifying/, 'progress is for a terminal')
    t.strictSame(spec.unreachable, [{ image: 'quay.io/acme/literal:1.0' }, { image: 'curlimages/curl:8', use: 'test' }])
    t.same(
      spec.images
        .filter(({ verified }) => verified === false)
        .map(({ path }) => path)
        .filter((path) => !path.endsWith('override')),
      ['broken.image.repository', 'cron.image.repository'],
    )

    const template = async (mirror, values) => {
      write(
        'mirror.yaml',
        ours('RegistryMirror', 'mirror', `mirrors: [{from: "*", to: "${mirror}"}]\nimagePullSecrets: [regcred]`),
      )
      write(
        'release.yaml',
        helmRelease('web', `values: ${JSON.stringify(values)}`).replace('podinfo', 'shapes, version: 1.2.0'),
      )
      const stored = parse(succeeded(await run('render -p mirror.yaml -p profile.yaml release.yaml')))
      const input = JSON.stringify(stored.spec.values)
      return succeeded(await runProgram(tool('helm'), ['template', join(root, 'charts/shapes'), '-f', '-'], { input }))
    }
    const imagesIn = (text) =>
      [...text.matchAll(/(?:image: "|worker: |repository: )([^"\s]+)/g)].map(([, image]) => image).sort()
    const STAYING = ['curlimages/curl:8', 'quay.io/acme/literal:1.0']
    const SOURCES = [
      ...['cache', 'hostless'].map((name) => `docker.io/acme/${name}:1.0`),
      ...['cron', 'metrics', 'operator-generic', 'whole'].map((name) => `quay.io/acme/${name}:1.0`),
      ...[
        'docker.io/library/official:1.0',
        'docker.io/mesh/pilot:1.0',
        'docker.io/mesh/proxy:1.0',
        'docker.io/acme/operand:v1.0',
      ],
      ...[
        'ghcr.io/acme/hidden:1.0',
        'ghcr.io/acme/plain:1.0',
        `quay.io/acme/pinned@${DIGEST}`,
        'registry.example.org/acme/odd:1.0',
      ],
    ]
    const on = { metrics: { enabled: true }, cache: { enabled: true }, cron: { method: 'job' } }

    const byHost = await template('m.example/{registry}', on)
    t.same(imagesIn(byHost), [...STAYING, ...[...SOURCES, 'nvcr.io/acme'].map((image) => `m.example/${image}`)].sort())
    t.match(byHost, 'owner: txt\n    source: github.com/acme/config\n')
    t.match(byHost, 'imagePullSecrets:\n    - name: regcred')
    t.match(byHost, 'imagePullSecrets: [{"name":"regcred"}]')

    const flat = imagesIn(await template('m.example/all/{name}', on))
    const odd = 'registry.example.org/acme/odd:1.0'
    const flattened = SOURCES.filter((image) => image !== odd).map(
      (image) => `m.example/all/${image.split('/').at(-1)}`,
    )
    t.same(flat, [...STAYING, odd, 'm.example/all', ...flattened].sort(), 'what a flat mirror cannot name stays whole')

    const teams = {
      global: { imageRegistry: 'team.example' },
      plain: { image: { override: 'fork/plain:2' } },
      mesh: { proxy: { image: 'fork/proxy' } },
    }
    const overridden = imagesIn(await template('m.example/{registry}', teams))
    for (const image of [
      'team.example/official:1.0',
      'docker.io/fork/plain:2',
      'docker.io/fork/proxy:1.0',
      'docker.io/mesh/pilot:1.0',
    ]) {
      t.ok(overridden.includes(`m.example/${image}`), image)
    }
  },
)

t.test("an archive gives the same profile as its folder, and its schema's URL is not fetched", HELM, async (t) => {
  let requests = 0
  const server = createServer((_request, response) => response.end(`{"title": "${++requests}"}`)).listen(0, '127.0.0.1')
  t.teardown(() => server.close())
  await once(server, 'listening')
  const { root, write, run } = tree(t, simple('web', 'acme/web'))
  write(
    'charts/web/values.schema.json',
    JSON.stringify({ $ref: `http://127.0.0.1:${server.address().port}/schema.json` }),
  )
  succeeded(await runProgram(tool('helm'), ['package', 'charts/web'], { cwd: root }))
  requests = 0
  const [folder, archive] = [await run('profile -q charts/web'), await run('profile -q web-1.2.0.tgz')]
  t.strictSame(archive, folder)
  t.same([folder.status, folder.stderr, requests], [0, '', 0])
  t.strictSame(parse(folder.stdout).spec, {
    ...{ chart: 'web', versions: '>=1.2.0 <2.0.0', learnedFrom: '1.2.0' },
    images: [{ path: 'image.repository', role: 'repository', default: 'acme/web' }],
  })
})

t.test(
  "a chart that does not render gets Helm's reason and a hint, and with values it gets wildcard paths",
  HELM,
  async (t) => {
    const template = `{{- range $name, $job := required "name a job" .Values.jobs }}
kind: Pod
spec: {containers: [{name: job, image: "{{ $job.image.repository }}:1"}]}
{{- end }}`
    const { run } = tree(t, chart('jobs', '', { 'pod.yaml': template }))
    t.match(await run('profile -q charts/jobs'), {
      status: 2,
      stdout: /^$/,
      stderr: /name a job\n.*with --values or --set/,
    })
    const { spec } = parse(
      succeeded(await run('profile charts/jobs --set jobs.a.image.repository=acme/a --wildcard jobs.*')),
    )
    t.strictSame(spec.images, [{ path: 'jobs.*.image.repository', role: 'repository' }])
  },
)

t.test('a key that would corrupt a name is left out, and its image is listed', HELM, async (t) => {
  const image = '{{ if contains `.invalid/` .Values.image }}wrong.example/{{ end }}{{ .Values.image }}:1'
  const { run } = tree(
    t,
    chart('web', 'image: quay.io/acme/web', { 'pod.yaml': `kind: Pod\nspec: {containers: [{image: "${image}"}]}` }),
  )
  const { spec } = parse(succeeded(await run('profile charts/web')))
  t.same([spec.images, spec.unreachable], [[], [{ image: 'quay.io/acme/web:1' }]])
})

t.test('what is not a whole chart is refused with the cause', HELM, async (t) => {
  const { run } = tree(t, {
    ...chart('parent', '', {}, { dependencies: 'dependencies: [{name: gone, version: 1.0.0}]' }),
    ...{ 'junk.tgz': 'junk', 'empty/x': '', 'bad.yaml': 'a: 1\nb: [' },
  })
  const causes = {
    'oci://registry.example/web': /no such folder or archive/,
    'junk.tgz': /not a chart archive/,
    empty: /it has no Chart.yaml/,
    'charts/parent': /helm dependency build/,
    'charts/parent -f bad.yaml': /bad\.yaml:\d/,
    'charts/parent --versions soon': /--versions: is not a version range/,
  }
  for (const [args, stderr] of Object.entries(causes))
    t.match(await run(`profile -q ${args}`), { status: 2, stderr }, args)
  t.match(await run('profile -q charts/parent', { env: { PATH: '' } }), { status: 2, stderr: /needs helm/ })
})

t.test('the benchmark counts a moved image, a miss and who lists it', HELM, async (t) => {
  const { root } = tree(t, {
    ...simple('web', 'acme/web'),
    'charts/web/templates/job.yaml': 'kind: Pod\nspec:\n  containers:\n    - image: busybox:1\n',
  })
  const { rows } = JSON.parse(succeeded(await runProgram(process.execPath, [BENCH, join(root, 'charts'), '--json'])))
  t.strictSame(rows, [
    {
      ...{ release: 'web', version: '1.2.0', moved: ['docker.io/acme/web'], missed: ['docker.io/library/busybox'] },
      ...{ missedInTests: [], missedInCrds: [], corrupted: [], otherChanges: [], unlisted: [] },
    },
  ])
})
