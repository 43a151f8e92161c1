import { rewriteText } from '../../values/edit-text.ts'
import type { Adapter } from '../adapter.ts'
import { k0sPulls } from './chart.ts'
import { k0sRelease, k0sStorage, VALUES } from './releases.ts'
import { K0S_CHART, WATCHED_NAMESPACE } from './resources.ts'
import { k0sClaims, k0sHealth } from './status.ts'

export const k0s: Adapter = {
  name: 'k0s',
  title: 'k0s',
  optional: true,
  resources: [K0S_CHART],
  releases: (object) => [k0sRelease(object)],
  textFields: () => [VALUES],
  pulls: k0sPulls,
  adviceRules: { chartNamespace: 'A Chart is in a namespace that k0s ignores.' },
  sample: ({ namespace, chart, version, values }) => [
    {
      resource: K0S_CHART,
      spec: {
        chartName: `repo/${chart}`,
        ...(version && { version }),
        namespace,
        values: rewriteText('', values).text,
      },
    },
  ],
  sampleNamespace: WATCHED_NAMESPACE,
  storage: k0sStorage,
  claims: k0sClaims,
  health: k0sHealth,
}
