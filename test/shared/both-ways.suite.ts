// Sends the conformance cases through `check --base` and through a cluster: as they are, and as an update of themselves.
import { readFileSync } from 'node:fs'
import t from 'tap'
import { parse } from 'yaml'
import { startBothWays } from '../differential/both-ways.ts'
import { core, helmRelease, ours } from '../webhook/fixtures.ts'
import { needsShared, sharedPath } from './folder.ts'

const FILES = ['verdicts', 'overlays', 'core', 'channels', 'airgap', 'tenants', 'argo-rancher']
const POLICY_KINDS = { policy: 'ValuesPolicy', mirror: 'RegistryMirror', exception: 'ValuesException' }

const listOf = (given) => [given ?? []].flat()

function objectsOf({ name = 'app', namespace = 'apps', ...given }) {
  const flux = helmRelease('in-house', given.flux)
  const destination = { name: 'in-cluster', namespace }
  const releases = [
    ['flux', flux.apiVersion, flux.kind, flux.spec],
    ['helmChart', 'helm.cattle.io/v1', 'HelmChart'],
    ['helmChartConfig', 'helm.cattle.io/v1', 'HelmChartConfig'],
    ['project', 'helm.cattle.io/v1alpha1', 'ProjectHelmChart', { helmApiVersion: 'monitoring.cattle.io/v1alpha1' }],
    ['argo', 'argoproj.io/v1alpha1', 'Application', { project: 'default', destination }],
  ]
  const entries = (field) => Object.entries(given[field] ?? {})
  const encoded = (data) =>
    Object.fromEntries(Object.entries(data).map(([key, text]) => [key, Buffer.from(text).toString('base64')]))
  return [
    ...releases
      .filter(([field]) => given[field])
      .map(([field, apiVersion, kind, spec]) => ({
        apiVersion,
        kind,
        metadata: { name, namespace },
        spec: { ...spec, ...given[field] },
      })),
    ...entries('configMaps').map(([key, data]) => core('ConfigMap', key, { data }, namespace)),
    ...entries('secrets').map(([key, data]) => core('Secret', key, { data: encoded(data) }, namespace)),
    ...entries('overlays').map(([key, spec]) => ours('ValuesOverlay', key, spec, { namespace })),
    ...listOf(given.also),
  ]
}

function changesOf(given) {
  const policies = Object.entries(POLICY_KINDS).flatMap(([field, kind]) =>
    listOf(given[field]).map((spec, i) => ours(kind, `${field}-${i}`, spec)),
  )
  const after = objectsOf(given)
  const labelled = after.map((object) => ({
    ...object,
    metadata: { ...object.metadata, labels: { ...object.metadata.labels, old: 'yes' } },
  }))
  return {
    'as given': { policies, after, before: given.before ? objectsOf({ ...given, ...given.before }) : [] },
    relabelled: { policies, after, before: labelled },
  }
}

t.setTimeout(900_000)

t.test('files and a cluster agree on every case', needsShared, async (t) => {
  t.setTimeout(900_000)
  const bothWays = await startBothWays(t)
  for (const how of ['as given', 'relabelled']) {
    for (const file of FILES) {
      for (const given of parse(readFileSync(sharedPath('conformance/cases', `${file}.yaml`), 'utf8'))) {
        const name = `${file}: ${given.case} (${how})`
        await bothWays(changesOf(given)[how]).then(
          ({ cluster, files, refusal }) => t.strictSame(files, cluster, name, { refusal }),
          (error) => t.fail(name, { error: error.message }),
        )
      }
    }
  }
})
