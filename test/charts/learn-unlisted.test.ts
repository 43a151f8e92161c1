import t from 'tap'
import { mirrored, TRIAL_MIRROR } from '../../src/charts/learn/verify.ts'
import { needs } from '../support/tools.ts'
import { open, pod } from './learning.ts'

const HELM = { ...needs('helm'), timeout: 120_000 }
t.setTimeout(300_000)

t.test('a key that only a template names moves its image, in a subchart too', HELM, async (t) => {
  const { learn, pulled } = open(
    t,
    '{disk: {size: 1}, job: {image: {}}, db: {init: {}}}',
    {
      'pod.yaml': pod(
        '{{ .Values.disk.image | default `busybox` }}:1',
        '{{ (.Values.absent).toolImage | default `acme/tool` }}:2',
        '{{ index .Values "side-image" | default `quay.io/acme/side` }}:3',
        '{{ with .Values.disk }}{{ .helperImage | default `acme/helper` }}{{ end }}:4',
      ),
    },
    {
      'charts/web/charts/db/Chart.yaml': '{apiVersion: v2, name: db, version: 1.0.0}',
      'charts/web/charts/db/templates/pod.yaml': pod('{{ .Values.init.image | default `alpine` }}:5'),
    },
  )
  t.strictSame((await pulled(await learn([]))).sort(), [
    'moved docker.io/acme/helper:4',
    'moved docker.io/acme/tool:2',
    'moved docker.io/library/alpine:5',
    'moved docker.io/library/busybox:1',
    'moved quay.io/acme/side:3',
  ])
})

t.test('a key that takes the tag too is not written over the values that pick the tag', HELM, async (t) => {
  const { learn, pulled } = open(t, '{edition: free, image: {pullPolicy: Always}, slim: true}', {
    '_image.tpl': `{{- define "usual" }}graph:5{{ if eq .Values.edition "paid" }}-paid{{ end }}{{ end }}
{{- define "image" }}{{ .Values.image.customImage | default (include "usual" .) }}{{ end }}`,
    'pod.yaml': `{{- $tag := .Values.tag | default 1 }}\n${pod(
      '{{ include "image" . }}',
      '{{ .Values.sideImage | default (print `side:` (.Values.major | default 2)) }}',
      '{{ .Values.toolImage | default (print `tool:` $tag) }}',
      '{{ .Values.baseImage | default (ternary `base:slim` `base:full` .Values.slim) }}',
    )}`,
  })
  const profile = await learn([])
  const unmoved = ['docker.io/library/tool:1', 'docker.io/library/base:slim']
  t.strictSame(await pulled(profile), ['moved docker.io/library/graph:5', 'moved docker.io/library/side:2', ...unmoved])
  t.strictSame(await pulled(profile, { edition: 'paid', major: 3 }), [
    'docker.io/library/graph:5-paid',
    'docker.io/library/side:3',
    ...unmoved,
  ])
  const seeded = await learn([{ edition: 'paid' }])
  t.equal((await pulled(seeded))[0], 'moved docker.io/library/graph:5', "one release's edition is not another's")
})

t.test("a prefix that alone moves one image is never stacked on another's own key", HELM, async (t) => {
  const front = '{{ with .Values.global.dockerRegistry }}{{ . }}/{{ end }}'
  const withFixed = (image) =>
    open(t, '{global: {dockerRegistry: ""}, image: {repository: acme/web}}', {
      'pod.yaml': pod(front + image, `${front}{{ .Values.image.repository }}:2`),
    })

  const together = withFixed('acme/init:1')
  const shared = await together.learn([])
  t.strictSame(await together.pulled(shared), ['moved docker.io/acme/init:1', 'moved docker.io/acme/web:2'])
  const stored = mirrored({}, shared)
  t.strictSame(mirrored(stored, shared), stored, 'a second pass changes nothing')

  const apart = withFixed('busybox:1')
  const profile = await apart.learn([])
  t.strictSame(await apart.pulled(profile), ['docker.io/library/busybox:1', 'moved docker.io/acme/web:2'])
  const flat = { ...TRIAL_MIRROR, mirrors: [{ from: '*', to: 'mirror.invalid/all/{name}' }] }
  t.strictSame(mirrored({}, profile, flat), {
    global: { dockerRegistry: 'mirror.invalid/all' },
    image: { repository: 'web' },
  })
})
