import { parse, stringify } from 'yaml'
import { K0S_CHART } from '../../../src/adapters/k0s/resources.ts'
import type { Row } from './row.ts'

export const k0sChart: Row = {
  adapter: 'k0s',
  resource: K0S_CHART,
  namespace: 'kube-system',
  spec: (values) => ({ chartName: 'acme/web', version: '1.0.0', namespace: 'shop', values: stringify(values) }),
  valuesIn: (spec): unknown => parse(spec.values as string),
}
