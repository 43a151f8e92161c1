// Review bodies as a real API server sends them: an update under server-side apply, with both objects.
import { once } from 'node:events'
import { createServer } from 'node:https'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { stringify } from 'yaml'
import type { ValueMap } from '../../src/values/value.ts'
import type { KeyPair } from '../../src/webhook/certificates/key-pair.ts'
import { ControlPlane } from '../../test/support/control-plane.ts'
import { eventually } from '../../test/support/eventually.ts'
import { succeeded } from '../../test/support/process.ts'
import { CHART, LOCKED_KEY } from './policies.ts'

export type Kind = 'HelmRelease' | 'HelmChart' | 'ConfigMap'

/** A value in the new object that the load generator changes, to make text that was never seen before. */
export const SERIAL = 'serial-00000000'

const BYTES_PER_SETTING = 35

export interface Bodies {
  good: Buffer
  /** The same with a locked key set. */
  bad: Buffer
}

/** Shaped like the values of a generic application chart. */
function valuesOf(apps: number, extra: ValueMap): ValueMap {
  const controller = (i: number): [string, ValueMap] => [
    `app${i}`,
    {
      replicas: 2,
      annotations: { 'reloader.example.com/auto': 'true' },
      containers: {
        main: {
          image: { repository: `ghcr.io/acme/service-${i}`, tag: `1.${i}.0` },
          env: { TZ: 'UTC', PORT: 8000 + i, UPSTREAM: `http://app${i + 1}.apps.svc:8080/api` },
          args: ['--log-level=info', `--shard=${i}`],
          probes: { liveness: { enabled: true, path: '/healthz', periodSeconds: 10 } },
          resources: { requests: { cpu: '10m' }, limits: { memory: '256Mi' } },
        },
      },
    },
  ]
  const controllers = Object.fromEntries(Array.from({ length: apps }, (_, i) => controller(i)))
  return { ...extra, controllers, service: { port: 80 }, ingress: { enabled: true, hosts: ['web.example.com'] } }
}

function manifest(kind: Kind, name: string, values: ValueMap): ValueMap {
  const metadata = { name, namespace: 'default' }
  const chart = { spec: { chart: CHART, version: '1.0.0', sourceRef: { kind: 'HelmRepository', name: 'charts' } } }
  if (kind === 'ConfigMap') return { apiVersion: 'v1', kind, metadata, data: { 'settings.yaml': stringify(values) } }
  return kind === 'HelmRelease'
    ? { apiVersion: 'helm.toolkit.fluxcd.io/v2', kind, metadata, spec: { interval: '1h', chart, values } }
    : { apiVersion: 'helm.cattle.io/v1', kind, metadata, spec: { chart: CHART, valuesContent: stringify(values) } }
}

export type Capture = (kind: Kind, bytes: number) => Promise<Bodies>

export async function withCapture<T>(pair: KeyPair, work: (capture: Capture) => Promise<T>): Promise<T> {
  let last = ''
  const recorder = createServer(pair, (request, response) => {
    void text(request).then((body) => {
      const { uid, name } = (JSON.parse(body) as { request: { uid: string; name: string } }).request
      if (name.startsWith('sample-')) last = body
      response.end(
        JSON.stringify({
          apiVersion: 'admission.k8s.io/v1',
          kind: 'AdmissionReview',
          response: { uid, allowed: true },
        }),
      )
    })
  }).listen(0, '127.0.0.1')
  await once(recorder, 'listening')
  const plane = await ControlPlane.start({ crds: ['flux', 'k3s'] })
  try {
    await plane.apply(recorderConfiguration((recorder.address() as AddressInfo).port, pair.cert))
    let samples = 0
    const update = async (kind: Kind, apps: number, extra: ValueMap): Promise<Buffer> => {
      const name = `sample-${samples++}`
      for (const values of [valuesOf(apps, { build: 'first' }), valuesOf(apps, { build: SERIAL, ...extra })]) {
        succeeded(await plane.kubectl(['apply', '--server-side', '-f', '-'], { input: manifest(kind, name, values) }))
      }
      return Buffer.from(last)
    }
    await eventually('the recorder is called', async () => (await update('ConfigMap', 1, {})).length > 0)
    return await work(async (kind, bytes) => {
      const [one, two] = [(await update(kind, 1, {})).length, (await update(kind, 2, {})).length]
      const apps = Math.max(1, Math.floor((bytes - one) / (two - one)) + 1)
      // Plain settings make up what is less than one more application.
      const lacking = bytes - (await update(kind, apps, {})).length
      const count = Math.max(0, Math.round(lacking / BYTES_PER_SETTING))
      const settings = Object.fromEntries(Array.from({ length: count }, (_, i) => [`SETTING_${i}`, `value-${i}`]))
      const good = await update(kind, apps, { settings })
      return { good, bad: await update(kind, apps, { settings, [LOCKED_KEY]: true }) }
    })
  } finally {
    await plane.stop()
    recorder.closeAllConnections()
    recorder.close()
  }
}

function recorderConfiguration(port: number, certificate: string): ValueMap {
  const rule = {
    apiGroups: ['*'],
    apiVersions: ['*'],
    operations: ['UPDATE'],
    resources: ['configmaps', 'helmreleases', 'helmcharts'],
  }
  const clientConfig = { url: `https://127.0.0.1:${port}/`, caBundle: Buffer.from(certificate).toString('base64') }
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: 'recorder' },
    webhooks: [
      {
        name: 'recorder.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig,
        rules: [rule],
      },
    ],
  }
}
