import { CLUSTER } from '../../../src/adapters/rancher-cluster/resources.ts'
import { getAt } from '../../../src/values/tree.ts'
import type { Row } from './row.ts'

export const rancherCluster: Row = {
  adapter: 'rancher-cluster',
  resource: CLUSTER,
  spec: (values) => ({ rkeConfig: { chartValues: { web: values } } }),
  valuesIn: (spec) => getAt(spec, ['rkeConfig', 'chartValues', 'web']),
}
