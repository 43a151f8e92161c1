import fc from 'fast-check'
import t from 'tap'
import { planImages } from '../../src/images/plan.ts'
import { FLAT, move } from './support.ts'

const M = 'm.example/'
const shapes = (m) => ({
  image: { repository: `${m}ghcr.io/acme/web`, tag: `1@sha256:${'ab'.repeat(32)}` },
  split: { image: { registry: `${m}docker.io`, repository: 'bitnami/redis' } },
  tagged: { repository: `${m}quay.io/acme/tagged`, tag: 'v1' },
  namespaced: { repository: `${m}nvcr.io/acme`, image: 'driver', tag: 'v1' },
  named: { image: { name: `${m}quay.io/acme/named` } },
  onlyRegistry: { image: { registry: `${m}quay.io` } },
  mesh: { hub: `${m}docker.io/mesh` },
  helperImage: `${m}quay.io/acme/helper:1`,
  images: { a: `${m}quay.io/acme/a:1`, b: { repository: `${m}quay.io/acme/b` } },
  env: [{ name: 'RELATED_IMAGE_AGENT', value: `${m}quay.io/acme/agent:1` }],
  later: { image: `${m}ghcr.io/acme/later:{{ .Chart.AppVersion }}` },
  sidecars: { tools: { image: m ? `${m}docker.io/library/busybox:1` : 'busybox:1' } },
  extra: [{ name: 'x', command: ['true'], image: m ? `${m}docker.io/acme/x` : 'acme/x' }],
})

t.test('each shape that values spell an image in moves, with its tag and digest as they were', async (t) => {
  const { values, problems } = move(shapes(''))
  t.strictSame(values, shapes(M))
  t.same(problems, [])
})

t.test('what only looks like an image is neither changed nor reported', async (t) => {
  const { plan } = move({
    registry: 'txt',
    imagePullPolicy: 'Always',
    container_image: 'kubernetes.container_image',
    backup: { repository: 's3.example.com/bucket', tag: 'daily' },
    config: { repository: 'github.com/acme/config', tag: 'v1' },
    sync: { repository: 'git.example.com/acme/config', tag: 'v1', branch: 'main' },
    logo: { image: 'https://example.com/logo.png' },
    bannerImage: 'cdn.example.com/banner.png',
    imageCredentials: { registry: 'quay.io', username: 'me' },
    env: [{ name: 'HOME_URL', value: 'example.com/a:1' }],
    hub: 'hub.example.com',
    image: ['a'],
  })
  t.same([plan.edits, plan.problems], [[], []])
})

t.test('what may be an image is reported and left alone', async (t) => {
  const values = {
    image: { repository: 'acme/web', tag: 'v1' },
    helper: { image: 'busybox:1' },
    odd: { image: { registry: 'acme', repository: 'web' } },
    extraContainers: '- name: a\n  image: quay.io/acme/a:1\n- name: b\n  image: m.example/b\n',
  }
  const moved = move(values)
  t.equal(moved.values, values)
  t.same(moved.problems, [
    'unsure image.repository',
    'unsure helper.image',
    'unsure odd.image.registry',
    'unsure extraContainers',
  ])
})

t.test('with a chart-wide registry set and no profile, a repository gets no second host', async (t) => {
  const values = {
    global: { cattle: { systemDefaultRegistry: 'm.example' } },
    image: { repository: 'quay.io/acme/web' },
  }
  t.strictSame(move(values), { ...move(values), values, problems: ['unsure image.repository'] })
})

t.test('a registry and its repository change together where the mirror needs it', async (t) => {
  t.same(move({ image: { registry: 'docker.io', repository: 'traefik' } }).values.image, {
    registry: 'm.example/docker.io',
    repository: 'library/traefik',
  })
  const { values, plan } = move({ image: { registry: 'quay.io', repository: 'a/b/web' } }, { spec: FLAT })
  t.same(values.image, { registry: 'm.example/all', repository: 'web' })
  for (const edit of plan.edits)
    t.ok(plan.edits.every(({ path }) => edit.inputs.some((input) => `${input}` === `${path}`)))
})

t.test('a registry whose images are not known is not moved into a flat mirror', async (t) => {
  t.match(move({ global: { imageRegistry: 'quay.io' } }, { spec: FLAT }), {
    plan: { edits: { length: 0 } },
    problems: ['outside global.imageRegistry'],
  })
})

t.test('with no mirror nothing is planned, and no profile is looked for', async (t) => {
  const policies = { profilesFor: () => t.fail('looked for a profile') }
  t.same(planImages({ values: shapes(''), charts: ['web'], mirrors: [], policies }), {
    edits: [],
    pullSecrets: [],
    problems: [],
  })
})

t.test('on any values, one plan leaves nothing to edit and never puts the mirror inside a name', async (t) => {
  const key = fc.constantFrom(
    'image',
    'images',
    'registry',
    'repository',
    'name',
    'tag',
    'hub',
    'global',
    'imageRegistry',
    'sidecars',
    '__proto__',
  )
  const text = fc.constantFrom(
    '',
    'docker.io',
    'quay.io/',
    'web',
    'acme/web',
    'quay.io/acme',
    'quay.io/acme/web:1',
    '/web',
    'm.example/web',
    null,
  )
  const { map } = fc.letrec((tie) => ({
    map: fc.dictionary(key, fc.oneof({ maxDepth: 3 }, text, text, tie('map'), fc.array(tie('map'), { maxLength: 2 })), {
      maxKeys: 4,
    }),
  }))
  let edits = 0
  const property = fc.property(map, fc.constantFrom(undefined, FLAT), (values, spec) => {
    const { plan } = move(values, { spec })
    edits += plan.edits.length
    return plan.edits.every(({ value }) => value.lastIndexOf('m.example') <= 0)
  })
  fc.assert(property, { seed: 6, numRuns: 3000 })
  t.ok(edits > 500, `${edits} edits`)
})
