import t from 'tap'
import { needs } from '../support/tools.ts'
import { open, pod } from './learning.ts'

const HELM = { ...needs('helm'), timeout: 120_000 }
t.setTimeout(300_000)

t.test('a bare name moves under any key, unless the key has another job too', HELM, async (t) => {
  const { learn, pulled } = open(t, '{tools: busybox, a: {who: acme, what: server}, app: redis, mode: server}', {
    'pod.yaml': `metadata: {name: {{ .Values.app }}}
{{- if eq .Values.mode "server" }}
${pod('{{ .Values.tools }}:1', '{{ .Values.a.who }}/{{ .Values.a.what }}:2', '{{ .Values.app }}:3')}{{- end }}`,
  })
  const profile = await learn([])
  t.strictSame(await pulled(profile), [
    'moved docker.io/library/busybox:1',
    'moved docker.io/acme/server:2',
    'docker.io/library/redis:3',
  ])
  t.strictSame(profile.unreachable, [{ image: 'redis:3', use: undefined }])
})

t.test("a release's values make the chart render, and leave only their paths in the profile", HELM, async (t) => {
  const { learn, pulled } = open(t, '{global: {}, image: {registry: quay.io, repository: acme/web}}', {
    'pod.yaml': `# {{ required "name the cluster" .Values.cluster }}
${pod(
  '{{ .Values.global.imageRegistry | default .Values.image.registry }}/{{ .Values.image.repository }}:1',
  '{{ .Values.side | default `ghcr.io/acme/side` }}:1',
  'ghcr.io/acme/agent-{{ .Values.cluster }}:1',
)}`,
  })
  await t.rejects(learn([{}]), /name the cluster/)
  const seed = {
    ...{ cluster: 'private', side: 'ghcr.io/private/side', unused: { image: { repository: 'ghcr.io/private/x' } } },
    ...{ global: { imageRegistry: 'private.example' }, image: { repository: 'private/fork' } },
  }
  const profile = await learn([seed])
  t.notMatch(JSON.stringify(profile), /private/)
  t.strictSame(await pulled(profile, seed), [
    'moved private.example/private/fork:1',
    'moved ghcr.io/private/side:1',
    'ghcr.io/acme/agent-private:1',
  ])
  t.equal((await pulled(profile, { cluster: 'other' }))[0], 'moved quay.io/acme/web:1')
})

t.test('what one release turns on is added to what was known of the same version', HELM, async (t) => {
  const { learn, pulled } = open(t, '{one: busybox, two: alpine}', {
    'one.yaml': `{{- if .Values.first }}\n${pod('{{ .Values.one }}:1')}{{- end }}`,
    'two.yaml': `{{- if .Values.second }}\n${pod('{{ .Values.two }}:2', 'acme/fixed:1')}{{- end }}`,
  })
  const known = await learn([{ second: true }])
  const merged = await learn([{ first: true }], known)
  t.strictSame(await pulled(merged, { first: true, second: true }), [
    'moved docker.io/library/busybox:1',
    'moved docker.io/library/alpine:2',
    'docker.io/acme/fixed:1',
  ])
  t.strictSame(merged.unreachable, [{ image: 'acme/fixed:1', use: 'optional' }], 'not held against other releases')
  t.strictSame((await learn([], { ...known, learnedFrom: '1.1.0' })).images, [])
})

t.test("an image over two variables moves, a web address is none, and a CRD's default is named", HELM, async (t) => {
  const { learn, pulled } = open(
    t,
    '{db: {repo: docker.io/acme, name: db}, imageCdn: cdn.example.com/assets/thumbs}',
    {
      'pod.yaml': `kind: Pod
spec:
  containers:
    - env:
        - {name: DB_IMAGE, value: "{{ .Values.db.name }}"}
        - {name: DB_REPO_URL, value: "{{ .Values.db.repo }}"}
        - {name: IMAGE_CDN, value: "{{ .Values.imageCdn }}"}`,
    },
    {
      'charts/web/crds/crd.yaml': `kind: CustomResourceDefinition
spec:
  properties:
    docs:
      default: example.com/docs
    image:
      default: quay.io/acme/driver`,
    },
  )
  const profile = await learn([])
  t.strictSame(await pulled(profile), ['quay.io/acme/driver', 'moved docker.io/acme/db'])
  t.strictSame(profile.unreachable, [{ image: 'quay.io/acme/driver', use: 'optional' }])
  t.notMatch(JSON.stringify(profile), /cdn/i)
})
