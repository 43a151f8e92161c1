// A cluster's worth of HelmReleases, each with its own Secret of 50 KB.
import { stringify } from 'yaml'
import { HELM_RELEASE } from '../src/adapters/flux/resources.ts'
import type { ClusterClient } from '../src/cluster/client.ts'
import { inParallel } from '../src/cluster/reader.ts'
import { Watch } from '../src/cluster/watch.ts'
import { createLogger } from '../src/io/log.ts'
import { refOf, type KubeObject } from '../src/kube/object.ts'
import { SECRET } from '../src/kube/resources.ts'
import { countAt } from '../src/values/fields.ts'
import { packChart, type ChartRepository } from '../test/support/chart-repository.ts'
import type { ControlPlane } from '../test/support/control-plane.ts'

const SECRET_BYTES = 50_000
const NAMESPACES = 50
const CHARTS = 10

const HELM_REPOSITORY = {
  group: 'source.toolkit.fluxcd.io',
  versions: ['v1'],
  kind: 'HelmRepository',
  plural: 'helmrepositories',
}

const POD = `apiVersion: v1
kind: Pod
metadata: {name: app, labels: {tier: "{{ .Values.platform.tier }}"}}
spec:
  hostNetwork: {{ .Values.hostNetwork }}
  containers:
    - {name: app, image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"}
    - {name: tools, image: "{{ .Values.tools }}"}
`

const CHART_VALUES = {
  image: { repository: 'acme/web', tag: '1.0' },
  tools: 'busybox:1.37',
  replicaCount: 1,
  hostNetwork: false,
  platform: { tier: 'none' },
}

const range = (length: number): number[] => Array.from({ length }, (_, i) => i)

/** Their charts are put into `repository`, if there is one. */
export async function populate(plane: ControlPlane, releases: number, repository?: ChartRepository): Promise<void> {
  const { client } = plane
  for (const i of range(CHARTS)) repository?.add(chartNamed(`web-${i}`))
  await inParallel(range(NAMESPACES), async (i) => {
    await plane.createNamespace(`team-${i}`)
    const spec = { interval: '1h', url: repository?.url ?? 'https://charts.example.com' }
    await client.create(HELM_REPOSITORY, { metadata: { namespace: `team-${i}`, name: 'charts' }, spec })
  })
  await inParallel(range(releases), async (i) => {
    const metadata = { namespace: `team-${i % NAMESPACES}`, name: `app-${i}` }
    await client.create(SECRET, { metadata, stringData: { 'values.yaml': valuesText(i) } })
    const sourceRef = { kind: HELM_REPOSITORY.kind, name: 'charts' }
    const chart = { spec: { chart: `web-${i % CHARTS}`, version: '1.0.0', sourceRef } }
    const valuesFrom = [{ kind: 'Secret', name: metadata.name }]
    const values = { image: { repository: 'acme/web', tag: `1.${i}` }, ingress: { host: `app-${i}.example.com` } }
    await client.create(HELM_RELEASE, { metadata, spec: { interval: '1h', chart, valuesFrom, values } })
  })
}

/** Reports that each change of a release was a good upgrade, which is what a wave waits for. */
export function playFlux(client: ClusterClient): Watch {
  let reported: Promise<unknown> = Promise.resolve()
  const onObject = (release: KubeObject): void => {
    const observedGeneration = countAt(release, 'metadata', 'generation') ?? 1
    if (observedGeneration === (countAt(release, 'status', 'observedGeneration') ?? 1)) return
    const ready = { type: 'Ready', status: 'True', reason: 'UpgradeSucceeded', message: '', observedGeneration }
    const status = { observedGeneration, conditions: [{ ...ready, lastTransitionTime: new Date().toISOString() }] }
    const { namespace, name } = refOf(release)
    reported = reported
      .then(() => client.patch(HELM_RELEASE, namespace, name, { status }, { subresource: 'status' }))
      .catch(console.error)
  }
  return new Watch({ client, log: createLogger('silent'), resource: HELM_RELEASE, onObject, onDelete: () => undefined })
}

function chartNamed(name: string): Buffer {
  return packChart({
    'Chart.yaml': stringify({ apiVersion: 'v2', name, version: '1.0.0' }),
    'values.yaml': stringify(CHART_VALUES),
    'templates/pod.yaml': POD,
  })
}

/** Different for each release, so that no cache helps: about 100 accounts, each with a key of 400 characters. */
function valuesText(release: number): string {
  let text = 'accounts:\n'
  for (let i = 0; text.length < SECRET_BYTES; i++) {
    const key = Buffer.alloc(300, `${release}/${i};`).toString('base64')
    text += `  service${i}:\n    enabled: true\n    port: ${8000 + i}\n    user: user-${release}-${i}\n    key: "${key}"\n`
  }
  return text
}
