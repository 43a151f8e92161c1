// A Flux repository laid out as public ones are: one Kustomization applies the others, and each of those one release.
import { execFileSync } from 'node:child_process'
import { rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { stringify } from 'yaml'
import { writerUnder } from '../test/support/files.ts'
import { BASE_POLICY } from './base-policy.ts'

export interface App {
  name: string
  namespace: string
  chart: string
  /** The folder that its Kustomization applies. */
  folder: string
  /** What the release's values are once its variables are substituted. */
  values: object
}

const NAMESPACES = 10
const CHARTS = 10
const SOURCE = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' }

const policies = (learn: boolean): string => `${BASE_POLICY}
---
apiVersion: valuesguard.dev/v1alpha1
kind: RegistryMirror
metadata: {name: mirror}
spec:
  learn: ${String(learn)}
  mirrors:
    - {from: ghcr.io, to: registry.example.com/ghcr}
    - {from: docker.io, to: registry.example.com/docker}
`

const RENDERED_RULES = `apiVersion: valuesguard.dev/v1alpha1
kind: ValuesPolicy
metadata: {name: contained}
spec:
  rendered: {podSecurity: baseline, denyKinds: [ClusterRoleBinding]}
`

/** One release in ten breaks a lock. */
function valuesOf(i: number, name: string, domain: string): object {
  return {
    image: { repository: `ghcr.io/acme/${name}`, tag: 'v1' },
    ingress: { enabled: true, hosts: [{ host: `${name}.${domain}`, paths: [{ path: '/', pathType: 'Prefix' }] }] },
    podAnnotations: Object.fromEntries(Array.from({ length: 30 }, (_, key) => [`setting-${key}`, `value-${i}-${key}`])),
    ...(i % 10 === 9 && { hostNetwork: true }),
  }
}

function object(apiVersion: string, kind: string, metadata: object, rest: object): object {
  return { apiVersion, kind, metadata, ...rest }
}

function fluxKustomization(name: string, spec: object): object {
  const common = { interval: '1h', prune: true, sourceRef: SOURCE }
  const metadata = { name, namespace: 'flux-system' }
  return object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', metadata, { spec: { ...common, ...spec } })
}

function kustomization(fields: object): object {
  return { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', ...fields }
}

function filesOfApp({ name, namespace, chart, folder }: App, i: number): Record<string, object> {
  const sourceRef = { kind: 'HelmRepository', name: 'charts', namespace: 'flux-system' }
  const spec = {
    interval: '1h',
    chart: { spec: { chart, version: '0.1.0', sourceRef } },
    values: valuesOf(i, name, '${DOMAIN}'),
  }
  return {
    [`${dirname(folder)}/ks.yaml`]: fluxKustomization(name, {
      path: `./${folder}`,
      targetNamespace: namespace,
      components: ['../../../../components/app'],
      postBuild: { substitute: { APP: name }, substituteFrom: [{ kind: 'ConfigMap', name: 'settings' }] },
    }),
    [`${folder}/kustomization.yaml`]: kustomization({ resources: ['release.yaml'] }),
    [`${folder}/release.yaml`]: object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', { name }, { spec }),
  }
}

function sharedFiles(apps: readonly App[]): Record<string, object> {
  const inFlux = (name: string): object => ({ name, namespace: 'flux-system' })
  const source = (kind: string, name: string, url: string): object =>
    object('source.toolkit.fluxcd.io/v1', kind, inFlux(name), { spec: { interval: '1h', url } })
  const remediation = object(
    'helm.toolkit.fluxcd.io/v2',
    'HelmRelease',
    { name: 'any' },
    { spec: { install: { remediation: { retries: 3 } } } },
  )
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '${CAPACITY:=1Gi}' } } }
  return {
    'cluster/apps.yaml': fluxKustomization('apps', { path: './apps' }),
    'cluster/git.yaml': source('GitRepository', 'flux-system', 'https://git.example.com/acme/config'),
    'cluster/charts.yaml': source('HelmRepository', 'charts', 'https://charts.example.com'),
    'cluster/settings.yaml': object('v1', 'ConfigMap', inFlux('settings'), { data: { DOMAIN: 'example.com' } }),
    'apps/kustomization.yaml': kustomization({
      resources: apps.map(({ namespace, name }) => `${namespace}/${name}/ks.yaml`),
    }),
    'components/app/kustomization.yaml': {
      apiVersion: 'kustomize.config.k8s.io/v1alpha1',
      kind: 'Component',
      resources: ['claim.yaml'],
      patches: [{ target: { kind: 'HelmRelease' }, patch: stringify(remediation) }],
    },
    'components/app/claim.yaml': object('v1', 'PersistentVolumeClaim', { name: '${APP}' }, { spec: claim }),
  }
}

/** Writes `repo/`, three files of policies, and `charts/` with archives of what `helm create` makes. */
export function writeFluxRepository(root: string, size: number): App[] {
  const write = writerUnder(root)
  const apps = Array.from({ length: size }, (_, i): App => {
    const [name, namespace] = [`app-${i}`, `team-${Math.floor((i * NAMESPACES) / size)}`]
    const values = valuesOf(i, name, 'example.com')
    return { name, namespace, chart: `chart-${i % CHARTS}`, folder: `apps/${namespace}/${name}/app`, values }
  })
  for (const files of [sharedFiles(apps), ...apps.map(filesOfApp)])
    for (const [path, value] of Object.entries(files)) write(`repo/${path}`, stringify(value))
  write('policies.yaml', policies(false))
  write('learning.yaml', policies(true))
  write('rendered.yaml', RENDERED_RULES)
  execFileSync('git', ['init', '--quiet', 'repo'], { cwd: root })
  for (const chart of new Set(apps.map((app) => app.chart))) {
    execFileSync('helm', ['create', chart], { cwd: root })
    execFileSync('helm', ['package', chart, '--destination=charts'], { cwd: root })
    rmSync(join(root, chart), { recursive: true })
  }
  return apps
}
