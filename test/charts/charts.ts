// Small charts, as files for `tree`, with one image for each way in which real charts name theirs.
const pod = (name, images, { spec = '', metadata = '' } = {}) => `apiVersion: v1
kind: Pod
metadata: {name: ${name}${metadata}}
spec:
${spec}
  containers:
${images.map((image, i) => `    - name: c${i}\n      image: "${image}"\n`).join('')}`

const when = (condition, text) => `{{- if ${condition} }}\n${text}{{- end }}\n`

export const chart = (name, values, templates, more = {}, version = '1.2.0') => ({
  [`charts/${name}/Chart.yaml`]: `apiVersion: v2\nname: ${name}\nversion: ${version}\n${more.dependencies ?? ''}`,
  [`charts/${name}/values.yaml`]: values,
  ...Object.fromEntries(Object.entries(templates).map(([file, text]) => [`charts/${name}/templates/${file}`, text])),
})

export const simple = (name, image, version = '1.2.0') =>
  chart(
    name,
    `image: {repository: ${image}}`,
    { 'pod.yaml': pod(name, ['{{ .Values.image.repository }}:{{ .Chart.Version }}']) },
    {},
    version,
  )

export const DIGEST = `sha256:${'ab'.repeat(32)}`

const VALUES = `
global: {imageRegistry: "", imagePullSecrets: [], security: {allowInsecureImages: false}}
plain: {image: {repository: ghcr.io/acme/plain, tag: "1.0", override: null}}
hostless: {image: {repository: acme/hostless, tag: "1.0"}}
split: {image: {registry: docker.io, repository: official, tag: "1.0"}}
whole: {image: "quay.io/acme/whole:1.0"}
pinned: {image: {repository: quay.io/acme/pinned, digest: "${DIGEST}"}}
operator: {image: {repository: quay.io/acme/operator}}
hidden: {image: {registry: null, repository: null}}
mesh: {hub: docker.io/mesh, pilot: {image: pilot}, proxy: {image: proxy}}
odd: {address: registry.example.org, name: odd}
operand: {image: {repository: acme/operand, tag: v1.0}}
resource: {image: {repository: nvcr.io/acme, image: driver}}
metrics: {enabled: false, image: {repository: quay.io/acme/metrics}}
cron: {method: none, image: {repository: quay.io/acme/cron, tag: "1.0"}}
broken: {enabled: false, image: {repository: quay.io/acme/broken, tag: "1.0"}}
git: {repository: github.com/acme/config}
registry: txt
cache: {enabled: false}
`

const SECRETS = `  {{- with .Values.global.imagePullSecrets }}
  imagePullSecrets:
  {{- range . }}
    - name: {{ . }}
  {{- end }}
  {{- end }}`

const CACHE = chart('cache', 'image: {repository: docker.io/acme/cache}\npullSecrets: []', {
  'pod.yaml': pod('cache', ['{{ .Values.image.repository }}:1.0'], {
    spec: '  imagePullSecrets: {{ toJson .Values.pullSecrets }}',
  }),
})

export const SHAPES = {
  ...chart(
    'shapes',
    VALUES,
    {
      'pod.yaml': pod(
        'main',
        [
          '{{ .Values.plain.image.override | default (printf `%s:%s` .Values.plain.image.repository .Values.plain.image.tag) }}',
          '{{ .Values.hostless.image.repository }}:{{ .Values.hostless.image.tag }}',
          '{{ .Values.global.imageRegistry | default .Values.split.image.registry }}/{{ .Values.split.image.repository }}:1.0',
          '{{ .Values.whole.image }}',
          '{{ .Values.pinned.image.repository }}@{{ .Values.pinned.image.digest }}',
          '{{ .Values.operator.image.repository }}-generic:1.0',
          '{{ .Values.hidden.image.registry | default `ghcr.io` }}/{{ .Values.hidden.image.repository | default `acme/hidden` }}:1.0',
          ...['pilot', 'proxy'].map(
            (key) =>
              `{{ $name := .Values.mesh.${key}.image }}{{ if not (contains \`/\` $name) }}{{ .Values.mesh.hub }}/{{ end }}{{ $name }}:1.0`,
          ),
          '{{ .Values.odd.address }}/acme/{{ .Values.odd.name }}:1.0',
          'quay.io/acme/literal:1.0',
        ],
        { spec: SECRETS },
      ),
      'config.yaml': `apiVersion: v1
kind: ConfigMap
metadata: {name: config}
data:
  config.yaml: |
    owner: {{ .Values.registry }}
    source: {{ .Values.git.repository }}
    worker: {{ .Values.operand.image.repository }}:{{ .Values.operand.image.tag }}
`,
      'resource.yaml': `apiVersion: example.com/v1
kind: Driver
metadata: {name: driver}
spec:
  repository: {{ .Values.resource.image.repository }}
  image: {{ .Values.resource.image.image }}
  version: "1.0"
`,
      'metrics.yaml': when('.Values.metrics.enabled', pod('metrics', ['{{ .Values.metrics.image.repository }}:1.0'])),
      'cron.yaml': when('eq .Values.cron.method `job`', pod('cron', ['{{ .Values.cron.image.repository }}:1.0'])),
      'guard.yaml':
        when('.Values.broken.enabled', '{{ fail "broken needs a licence" }}\n') +
        when(
          'and (ne .Values.split.image.registry `docker.io`) (not .Values.global.security.allowInsecureImages)',
          '{{ fail "unknown registry" }}\n',
        ),
      'test.yaml': pod('test-{{ randAlphaNum 5 | lower }}', ['curlimages/curl:8'], {
        metadata: ', annotations: {helm.sh/hook: test}',
      }),
    },
    { dependencies: 'dependencies: [{name: cache, version: 1.2.0, condition: cache.enabled}]\n' },
  ),
  ...Object.fromEntries(Object.entries(CACHE).map(([path, text]) => [`charts/shapes/${path}`, text])),
}
