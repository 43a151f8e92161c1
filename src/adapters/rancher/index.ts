import type { Adapter } from '../adapter.ts'
import { projectRelease } from './releases.ts'
import { PROJECT_HELM_CHART } from './resources.ts'
import { rancherClaims, rancherHealth } from './status.ts'

export const rancher: Adapter = {
  name: 'rancher',
  title: 'Rancher',
  resources: [PROJECT_HELM_CHART],
  releases: (object) => [projectRelease(object)],
  sample: ({ chart, values }) => [{ resource: PROJECT_HELM_CHART, spec: { helmApiVersion: chart, values } }],
  // By Rancher's Apps, and by Fleet.
  injectedIntoRecords: ['global.cattle', 'global.systemDefaultRegistry', 'global.fleet'],
  claims: rancherClaims,
  health: rancherHealth,
}
