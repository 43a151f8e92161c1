import type { Adapter } from '../adapter.ts'
import { k3s } from '../k3s/index.ts'
import { clusterReleases } from './releases.ts'
import { CLUSTER } from './resources.ts'
import { clusterClaims, clusterHealth } from './status.ts'

export const rancherCluster: Adapter = {
  name: 'rancher-cluster',
  title: 'Rancher clusters',
  optional: true,
  resources: [CLUSTER],
  releases: clusterReleases,
  repeatedInput: (cluster) => clusterReleases(cluster).map(() => null),
  injectedValues: k3s.injectedValues,
  adviceRules: { configuredTwice: "A Cluster's chartValues and additionalManifest both configure one chart." },
  sample: ({ chart, values }) => [{ resource: CLUSTER, spec: { rkeConfig: { chartValues: { [chart]: values } } } }],
  claims: clusterClaims,
  health: clusterHealth,
}
