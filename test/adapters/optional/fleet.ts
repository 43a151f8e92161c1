import { BUNDLE, HELM_OP } from '../../../src/adapters/fleet/resources.ts'
import { getAt } from '../../../src/values/tree.ts'
import type { Row } from './row.ts'

export const fleetKinds = [HELM_OP, BUNDLE].map((resource): Row => ({
  adapter: 'fleet',
  resource,
  spec: (values) => ({ helm: { repo: 'https://charts.example.com', chart: 'web', version: '1.0.0', values } }),
  valuesIn: (spec) => getAt(spec, ['helm', 'values']),
}))
