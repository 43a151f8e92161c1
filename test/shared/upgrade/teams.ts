// The teams' manifests, and what the cluster has stored of them.
import { readdirSync, readFileSync } from 'node:fs'
import { basename } from 'node:path'
import { readRecord } from '../../../src/engine/record.ts'
import { packagePath } from '../../../src/io/package-root.ts'
import { CONFIG_MAP } from '../../../src/kube/resources.ts'
import { archive } from '../../charts/hostile.ts'
import { objectsIn } from '../../support/crds.ts'
import * as kinds from '../../support/kinds.ts'
import { succeeded } from '../../support/process.ts'
import { sharedPath } from '../folder.ts'

const RESOURCES = [
  CONFIG_MAP,
  kinds.HELM_REPOSITORY,
  kinds.OCI_REPOSITORY,
  kinds.HELM_RELEASE,
  kinds.HELM_CHART_CONFIG,
  kinds.HELM_CHART,
  kinds.APPLICATION,
  kinds.PROJECT_HELM_CHART,
]

const resourceOf = ({ kind, apiVersion }) =>
  RESOURCES.find((one) => one.kind === kind && (one.group === '' || apiVersion.startsWith(`${one.group}/`)))
const idOf = ({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`

export const fixture = (name) => readFileSync(packagePath('test', 'shared', 'upgrade', name), 'utf8')

/** Each file of the corpus gets a namespace, and today's API version. */
function corpus() {
  return ['flux', 'k3s', 'argo'].flatMap((folder) =>
    readdirSync(sharedPath('corpus', folder)).flatMap((file) => {
      const namespace = basename(file, '.yaml')
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, '-')
        .slice(0, 63)
      return objectsIn(readFileSync(sharedPath('corpus', folder, file), 'utf8'))
        .filter(resourceOf)
        .map(({ apiVersion, ...object }) => ({
          ...object,
          apiVersion: apiVersion.replace(/(?<=fluxcd\.io\/v\d)beta\d$/, ''),
          metadata: { name: object.metadata.name, namespace },
        }))
    }),
  )
}

function cases() {
  const chartContent = archive({ 'Chart.yaml': 'apiVersion: v2\nname: embedded\nversion: 2.0.0' }).toString('base64')
  const embedded = {
    apiVersion: 'helm.cattle.io/v1',
    kind: 'HelmChart',
    metadata: { namespace: 'shop', name: 'embedded' },
    spec: { chart: 'embedded', chartContent },
  }
  return [...objectsIn(fixture('releases.yaml')), embedded]
}

/** What the API server says, by object, to those whose dry run it refuses. */
export async function refusalsOf(plane, objects) {
  const refusals = {}
  for (const object of objects) {
    await plane.client
      .apply(resourceOf(object), object, { dryRun: true })
      .catch(({ message }) => (refusals[idOf(object)] = message))
  }
  return refusals
}

/** A harmless change for each kind of release, since an update that changes nothing is never judged. */
const EDITS = {
  HelmRelease: { maxHistory: 77 },
  HelmChart: { backOffLimit: 77 },
  Application: { revisionHistoryLimit: 77 },
  ProjectHelmChart: { projectNamespaceSelector: { matchLabels: { project: 'one' } } },
}

/** Creates their namespaces. Every third of the corpus' is a tenant's. */
export async function prepareTeams(plane) {
  const [own, found] = [cases(), corpus()]
  const namespacesOf = (objects) => [...new Set(objects.map(({ metadata }) => metadata.namespace))]
  for (const name of namespacesOf(own)) await plane.createNamespace(name)
  for (const [i, name] of namespacesOf(found).entries()) {
    await plane.createNamespace(name, i % 3 === 0 ? { tenant: 'team', 'needs-cert-manager': 'true' } : {})
  }
  // Some files of the corpus are patches, or have fields that their CRD has dropped.
  const invalid = await refusalsOf(plane, found)
  const valid = found.filter((object) => !(idOf(object) in invalid))
  return {
    edited: [...own, ...valid]
      .filter(({ kind }) => kind in EDITS)
      .map((release) => ({ ...release, spec: { ...release.spec, ...EDITS[release.kind] } })),
    /** Some apply on the client's side and some on the server's. Rejects if anything is refused. */
    async apply() {
      succeeded(await plane.kubectl(['apply', '--filename', '-'], { input: own }))
      await plane.apply(valid)
    },
  }
}

/** By object. A new generation is what starts a Helm upgrade. */
export async function stored(plane) {
  const objects = {}
  for (const resource of RESOURCES.slice(1)) {
    for await (const { items } of plane.client.pages(resource)) {
      for (const object of items) {
        objects[idOf(object)] = {
          generation: object.metadata.generation,
          spec: object.spec,
          record: readRecord(object),
        }
      }
    }
  }
  return objects
}
