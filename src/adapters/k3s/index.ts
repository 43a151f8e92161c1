import { SECRET } from '../../kube/resources.ts'
import { rewriteText } from '../../values/edit-text.ts'
import { listAt, textAt } from '../../values/fields.ts'
import { fieldList, type Adapter } from '../adapter.ts'
import { secretKeysOf, VALUES_CONTENT } from './layers.ts'
import { k3sPulls, k3sRelease } from './releases.ts'
import { HELM_CHART, HELM_CHART_CONFIG } from './resources.ts'
import { k3sClaims, k3sHealth } from './status.ts'
import { k3sStorage } from './storage.ts'

export const k3s: Adapter = {
  name: 'k3s',
  title: 'k3s',
  resources: [HELM_CHART, HELM_CHART_CONFIG],
  sources: [SECRET],
  releases: (object, view) => [k3sRelease(object, view)],
  references: (object) => secretKeysOf(object).map(({ ref }) => ref),
  textFields: () => [VALUES_CONTENT],
  pulls: (object) => (object.kind === HELM_CHART.kind ? k3sPulls(object) : []),
  // By RKE2 and Rancher.
  injectedValues: fieldList(`
    clusterCIDR clusterCIDRv4 clusterCIDRv6 clusterDNS clusterDomain serviceCIDR rke2DataDir systemDefaultIngressClass
    systemDefaultRegistry prime.enabled cattle.systemDefaultRegistry cattle.clusterId`).map((key) => `global.${key}`),
  adviceRules: {
    failurePolicy: "A HelmChartConfig resets its HelmChart's failurePolicy.",
    orphan: 'A HelmChartConfig has no HelmChart.',
  },
  sample({ kind, chart, version, values }) {
    const [named, valuesContent] = [{ chart, ...(version && { version }) }, rewriteText('', values).text]
    if (kind === HELM_CHART.kind) return [{ resource: HELM_CHART, spec: { ...named, valuesContent } }]
    return [
      { resource: HELM_CHART, spec: named },
      { resource: HELM_CHART_CONFIG, spec: { valuesContent } },
    ]
  },
  storage: k3sStorage,
  claims: k3sClaims,
  health: k3sHealth,
  jobs: {
    podLabel: 'helmcharts.helm.cattle.io/chart',
    container: 'helm',
    mountsSecrets: (pod, release) =>
      listAt(pod, 'spec', 'volumes')
        .filter((volume) => textAt(volume, 'name') === 'values')
        .flatMap((volume) => listAt(volume, 'projected', 'sources'))
        .some((source) => ![undefined, `chart-values-${release}`].includes(textAt(source, 'secret', 'name'))),
  },
}
