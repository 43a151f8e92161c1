import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'

const TEMPLATE = `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels:
    tier: {{ .Values.tier | quote }}
data:
  replicas: {{ .Values.replicas | quote }}
`

/** A chart whose upgrade the API server refuses, quoting the value, when `tier` is not a label's value. */
export function writeChart(folder, version) {
  const chart = join(folder, `shop-${version}`)
  mkdirSync(join(chart, 'templates'), { recursive: true })
  writeFileSync(join(chart, 'Chart.yaml'), `apiVersion: v2\nname: shop\nversion: ${version}\nappVersion: v${version}\n`)
  writeFileSync(join(chart, 'values.yaml'), 'tier: web\nreplicas: 1\n')
  writeFileSync(join(chart, 'templates', 'config.yaml'), TEMPLATE)
  return chart
}

/** A release Secret as Helm writes it, or with any `payload` in place of the gzip stream. */
export function releaseSecret(namespace, name, revision, options = {}) {
  const { status = 'deployed', chart = 'shop', version = '1.0.0', config = {}, description, payload } = options
  const info = { status, description, last_deployed: new Date(Date.UTC(2026, 0, revision)).toISOString() }
  const release = { name, namespace, version: revision, info, config, chart: { metadata: { name: chart, version } } }
  const labels = { owner: 'helm', name, version: String(revision), status }
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    type: 'helm.sh/release.v1',
    metadata: { namespace, name: `sh.helm.release.v1.${name}.v${revision}`, labels },
    stringData: { release: (payload ?? gzipSync(JSON.stringify(release))).toString('base64') },
  }
}

export const HOSTILE = '"><script>document.title="ran"</script><img src=x onerror=alert(1)>\'&amp;\u001b[2J\u202e\nfake'
