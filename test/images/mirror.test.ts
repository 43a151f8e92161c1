import t from 'tap'
import { placeChart, placeImage, placePrefix } from '../../src/images/mirror.ts'
import { mirrorPod } from '../../src/images/pod.ts'
import { parseImage } from '../../src/images/reference.ts'
import { BY_HOST, FLAT, mirror } from './support.ts'

const DIGEST = `sha256:${'ab'.repeat(32)}`
const outcome = (placed) => placed.reference ?? placed.state
const table = (t, place, mirrors, rows) =>
  t.strictSame(Object.fromEntries(Object.keys(rows).map((text) => [text, outcome(place(text, mirrors))])), rows)

t.test("a reference is read as a container runtime reads it, with Docker Hub's short forms spelled out", async (t) => {
  t.strictSame(parseImage('busybox'), { registry: 'docker.io', repository: 'library/busybox' })
  t.strictSame(parseImage('Index.Docker.io/acme/web:1'), { registry: 'docker.io', repository: 'acme/web', tag: '1' })
  t.strictSame(parseImage(`localhost:5000/web:v1@${DIGEST}`), {
    registry: 'localhost:5000',
    repository: 'web',
    tag: 'v1',
    digest: DIGEST,
  })
  t.strictSame(parseImage('[::1]:5000/web'), { registry: '[::1]:5000', repository: 'web' })
  for (const text of [
    '',
    'Web',
    'a b',
    'https://x.io/a',
    'x.io/a//b',
    'x.io/a:',
    'a@sha256:1',
    `x.io/${'a'.repeat(300)}`,
  ]) {
    t.equal(parseImage(text), undefined, text.slice(0, 20))
  }
})

t.test('the longest rule wins, on whole segments, and keep beats every rule', async (t) => {
  const mirrors = [
    { from: 'ghcr.io', to: 'm.example/ghcr' },
    { from: 'ghcr.io/acme', to: 'm.example/ours' },
    { from: 'index.docker.io', to: 'm.example/hub' },
  ]
  table(t, placeImage, [mirror({ mirrors, keep: ['ghcr.io/acme/open', 'docker.io/traefik'] })], {
    [`ghcr.io/acme/x:1@${DIGEST}`]: `m.example/ours/x:1@${DIGEST}`,
    'ghcr.io/acme-labs/x': 'm.example/ghcr/acme-labs/x',
    'ghcr.io/acme/open/x': 'kept',
    'traefik:3': 'kept',
    'busybox:1': 'm.example/hub/library/busybox:1',
    'm.example/ours/x': 'inside',
    'm.example/oursx/x': 'outside',
    'quay.io/x': 'outside',
    'not an image': 'invalid',
  })
})

t.test('placeholders keep the registry, or the last segment alone', async (t) => {
  table(t, placeImage, [mirror(BY_HOST)], {
    'r.example:5000/a/b:1': 'm.example/r.example-5000/a/b:1',
    '[::1]/a': 'outside',
  })
  table(t, placeImage, [mirror(FLAT)], { 'quay.io/a/b/c:1': 'm.example/all/c:1', 'm.example/all/c:1': 'inside' })
  table(t, placeImage, [mirror({ mirrors: [{ from: '*', to: '{registry}.m.example' }] })], {
    'quay.io/a': 'quay.io.m.example/a',
    'quay.io.m.example/a': 'inside',
  })
})

t.test('between mirrors priority decides, then the longer rule, and what is in any of them stays', async (t) => {
  const narrow = { mirrors: [{ from: 'quay.io', to: 'q.example' }] }
  table(t, placeImage, [mirror(BY_HOST, 'a'), mirror(narrow, 'b')], { 'quay.io/x': 'q.example/x' })
  table(t, placeImage, [mirror({ ...BY_HOST, priority: 1 }), mirror(narrow)], {
    'quay.io/x': 'm.example/quay.io/x',
    'q.example/x': 'inside',
  })
})

t.test('a registry by itself moves only if every image under it would move with it', async (t) => {
  table(t, placePrefix, [mirror({ ...BY_HOST, keep: ['ghcr.io/open'] })], {
    'docker.io/istio': 'm.example/docker.io/istio',
    'ghcr.io': 'outside',
    txt: 'invalid',
  })
  table(t, placePrefix, [mirror(FLAT)], { 'quay.io': 'outside' })
})

t.test('a chart location moves by the same rules, and its credentials are not sent elsewhere', async (t) => {
  table(t, placeChart, [mirror(BY_HOST)], {
    'oci://registry-1.docker.io/bitnamicharts': 'oci://m.example/docker.io/bitnamicharts',
    'oci://ghcr.io/acme/charts/web:1.2.0': 'oci://m.example/ghcr.io/acme/charts/web:1.2.0',
    'https://charts.example.org/': 'https://m.example/charts.example.org/',
    'http://acme.github.io/Charts/web-1.0.0.tgz?x=1': 'https://m.example/acme.github.io/Charts/web-1.0.0.tgz?x=1',
    'https://m.example/charts.example.org': 'inside',
    'https://me:secret@charts.example.org': 'outside',
    'https://%{KUBERNETES_API}%/static/charts/a.tgz': 'invalid',
    'stable/web': 'invalid',
  })
})

const pod = (spec) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p' }, spec })
const WITH_SECRET = mirror({ ...BY_HOST, keep: ['kept.example'], imagePullSecrets: ['regcred'] })

t.test("every image of a Pod moves, and the pull secret joins the Pod's own", async (t) => {
  const spec = (host) => ({
    initContainers: [{ image: `${host}docker.io/library/busybox` }],
    containers: [{ image: 'kept.example/a' }, { image: `${host}quay.io/a:1` }, { image: 'not valid' }, {}],
    ephemeralContainers: [{ image: `${host}quay.io/b` }],
    volumes: [{ emptyDir: {} }, { image: { reference: `${host}quay.io/c:1` } }],
  })
  const moved = mirrorPod(pod({ ...spec(''), imagePullSecrets: [{ name: 'own' }] }), [WITH_SECRET])
  t.strictSame(moved, pod({ ...spec('m.example/'), imagePullSecrets: [{ name: 'own' }, { name: 'regcred' }] }))
  t.equal(mirrorPod(moved, [WITH_SECRET]), moved)
})

t.test('a Pod gets the pull secret only if it pulls from the mirror, and nothing under Audit', async (t) => {
  const [kept, outside] = [pod({ containers: [{ image: 'kept.example/a' }] }), pod({ containers: [{ image: 'a' }] })]
  t.equal(mirrorPod(kept, [WITH_SECRET]), kept)
  t.equal(mirrorPod(outside, [mirror({ ...BY_HOST, action: 'Audit' })]), outside)
  t.same(mirrorPod(pod({ containers: [{ image: 'm.example/a/b' }] }), [WITH_SECRET]).spec.imagePullSecrets, [
    { name: 'regcred' },
  ])
})

t.test('on an update, running containers and the pull secrets stay as they are', async (t) => {
  const containers = [{ image: 'quay.io/a' }]
  t.strictSame(
    mirrorPod(pod({ containers, ephemeralContainers: [{ image: 'quay.io/b' }] }), [WITH_SECRET], pod({ containers })),
    pod({ containers, ephemeralContainers: [{ image: 'm.example/quay.io/b' }] }),
  )
})
