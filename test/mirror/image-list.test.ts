import t from 'tap'
import { DIGEST, simple } from '../charts/charts.ts'
import { examplesIn, helmRelease, ours, secret, stream, tree, valuesFrom } from '../cli/tree.ts'
import { needs } from '../support/tools.ts'

const mirror = (to, more = '') => ({
  'm.yaml': ours('RegistryMirror', 'm', `mirrors: [{from: "*", to: "${to}"}]\n${more}`),
})
t.setTimeout(300_000)

const BY_HOST = mirror('m.example/{registry}')
const release = (name, spec = '', chart = 'web') => helmRelease(name, spec).replace('podinfo', chart)
const naming = (name, image) => release(name, `values: {sidecars: [{image: "${image}"}]}`)

t.test('each line is a source and its mirror name, once, in a form that skopeo takes', async (t) => {
  const releases = [
    naming('a', 'busybox:1'),
    naming('b', 'docker.io/busybox:1'),
    naming('c', `quay.io/c:1@${DIGEST}`),
    naming('d', 'm.example/d'),
  ]
  t.strictSame(await tree(t, { ...BY_HOST, 'r.yaml': stream(...releases) }).run('images -p m.yaml r.yaml'), {
    status: 0,
    stdout: `docker.io/library/busybox:1 m.example/docker.io/library/busybox:1\nquay.io/c@${DIGEST} m.example/quay.io/c:1\n`,
    stderr: "warning: no ChartProfile knows web, so a chart's own images are not listed; give --charts\n",
  })
})

t.test('a profile that applies only under learn is listed, with a word on what an operator pulls', async (t) => {
  const { run } = tree(t, {
    ...mirror('m.example/{registry}', 'learn: true'),
    'r.yaml': release('a', '', 'rke2-calico'),
  })
  t.match(await run('images -p m.yaml r.yaml'), {
    stdout: 'docker.io/rancher/mirrored-calico-operator m.example/docker.io/rancher/mirrored-calico-operator',
    stderr: 'the images that an operator pulls from installation.registry are not all listed',
  })
})

t.test('two images with one name in the mirror fail the list', async (t) => {
  const { run } = tree(t, {
    ...mirror('m.example/{name}'),
    'r.yaml': stream(naming('a', 'quay.io/a/web:1'), naming('b', 'ghcr.io/b/web:2')),
  })
  t.match(await run('images -p m.yaml r.yaml'), {
    status: 1,
    stderr: 'ghcr.io/b/web and quay.io/a/web would both be m.example/web',
  })
})

t.test(
  "a HelmChart's job image and chart location are listed, also from files that are already mirrored",
  async (t) => {
    const chart =
      'apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata: {name: a}\nspec: {chart: "oci://ghcr.io/acme/web"}\n'
    const { run, write } = tree(t, {
      ...mirror('m.example/{registry}', 'jobImage: rancher/job:1\ncharts: true'),
      'r.yaml': chart,
    })
    const images = [
      {
        source: 'docker.io/rancher/job:1',
        mirror: 'm.example/docker.io/rancher/job:1',
        state: 'moved',
        incidental: false,
        releases: ['HelmChart default/a'],
      },
    ]
    const charts = [{ source: 'oci://ghcr.io/acme/web', mirror: 'oci://m.example/ghcr.io/acme/web' }]
    t.strictSame(JSON.parse((await run('images -p m.yaml r.yaml -o json')).stdout), { images, collisions: [], charts })
    write('stored.yaml', (await run('render -p m.yaml r.yaml')).stdout)
    t.strictSame(JSON.parse((await run('images -p m.yaml stored.yaml -o json')).stdout).images, images)
  },
)

t.test('an image in a Secret fails the list, and is not printed', async (t) => {
  const files = {
    ...BY_HOST,
    'r.yaml': stream(release('a', valuesFrom('s', 'Secret')), secret('s', 'image: quay.io/hunter2/web:1')),
  }
  const result = await tree(t, files).run('images -p m.yaml r.yaml')
  t.match(result, { status: 1, stderr: /depends on a Secret/ })
  t.notMatch(JSON.stringify(result), 'hunter2')
})

t.test('with charts, their own images count: outside with no profile, and moved with one', needs('helm'), async (t) => {
  const profile = ours(
    'ChartProfile',
    'web',
    'chart: web\nimages: [{path: image.repository, role: repository, default: acme/web}]',
  )
  const { run, write } = tree(t, {
    ...BY_HOST,
    ...simple('web', 'acme/web'),
    'p.yaml': profile,
    'r.yaml': release('a'),
  })
  t.match(await run('images -p m.yaml --charts charts r.yaml'), {
    status: 1,
    stdout: /^$/,
    stderr: 'docker.io/acme/web:1.2.0 stays outside the mirror (HelmRelease default/a)',
  })
  t.strictSame(await run('images -p m.yaml -p p.yaml --charts charts r.yaml'), {
    status: 0,
    stdout: 'docker.io/acme/web:1.2.0 m.example/docker.io/acme/web:1.2.0\n',
    stderr: '',
  })
  t.match(await run('images -p m.yaml -p p.yaml r.yaml'), {
    status: 0,
    stderr: 'the tag of docker.io/acme/web is not known from the values',
  })
  for (const hidden of [
    release('a', 'values: {image: {repository: "${REPOSITORY}"}}'),
    stream(release('a', valuesFrom('s', 'Secret')), secret('s', 'image: {repository: hunter2}')),
  ]) {
    write('r.yaml', hidden)
    const result = await run('images -p m.yaml -p p.yaml --charts charts r.yaml')
    t.match(result, { status: 2, stderr: /default\/a: the image \S+:1.2.0 is no reference/ })
    t.notMatch(result.stderr, 'hunter2')
  }
  write('r.yaml', release('a', '', 'web, version: 2.x'))
  t.match(await run('images -p m.yaml -p p.yaml --charts charts r.yaml'), {
    status: 2,
    stderr: '--charts has no web 2.x, only 1.2.0',
  })
})

t.test('a stale profile that gives an image a name that nobody copies fails the list', needs('helm'), async (t) => {
  const profile = ours(
    'ChartProfile',
    'web',
    'chart: web\nimages: [{path: image.repository, role: repository, default: acme/old}]',
  )
  const { run } = tree(t, { ...BY_HOST, ...simple('web', 'acme/web'), 'p.yaml': profile, 'r.yaml': release('a') })
  t.match(await run('images -p m.yaml -p p.yaml --charts charts r.yaml'), { status: 1, stdout: /^$/ })
})

t.test('every command of the pages on air gaps prints what they show', needs('helm'), async (t) => {
  const [mirror, profiles, carrying] = ['air-gap', 'profiles', 'carrying-images'].map((page) =>
    examplesIn(`docs/${page}.md`),
  )
  const commands = [...mirror.commands, ...profiles.commands, ...carrying.commands]
  const { run } = tree(t, { ...simple('web', 'ghcr.io/acme/web'), ...mirror.files, ...carrying.files })
  t.same(
    commands.map(({ args }) => args.split(' ')[0]),
    ['render', 'profile', 'images'],
  )
  for (const { args, output } of commands) {
    const { stdout, stderr } = await run(args)
    t.equal(stderr + stdout.replace(/(?<=valuesguard\.dev\/record: ).*/, '…'), output, args)
  }
})
