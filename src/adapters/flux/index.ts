import { CONFIG_MAP, SECRET } from '../../kube/resources.ts'
import type { Adapter } from '../adapter.ts'
import { SOURCE_CONTROLLER } from './archive.ts'
import { CHART_SOURCES } from './chart.ts'
import { fluxInstallation } from './installation.ts'
import { postRendererImages } from './post-renderers.ts'
import { fluxReferences, fluxRelease } from './releases.ts'
import { HELM_RELEASE, HELM_REPOSITORY, OCI_REPOSITORY } from './resources.ts'
import { fluxClaims, fluxHealth, fluxTrail } from './status.ts'
import { fluxStorage } from './storage.ts'

export const flux: Adapter = {
  name: 'flux',
  title: 'Flux',
  resources: [HELM_RELEASE],
  sources: [CONFIG_MAP, SECRET, ...CHART_SOURCES],
  releases: (object, view) => [fluxRelease(object, view)],
  references: fluxReferences,
  pulls: (object) =>
    object.kind === OCI_REPOSITORY.kind || object.kind === HELM_REPOSITORY.kind
      ? [{ kind: 'chart', field: ['spec', 'url'] }]
      : postRendererImages(object, 'newName').map((field) => ({ kind: 'image', field })),
  imageSelectors: (object) => postRendererImages(object, 'name'),
  storage: fluxStorage,
  installation: fluxInstallation,
  artifactOrigin: SOURCE_CONTROLLER,
  adviceRules: {
    chartFolder: "A chart's name differs from that of its folder in Git, which is all that a cluster sees.",
  },
  sample({ chart, version, values, spec }) {
    const sourceRef = { kind: HELM_REPOSITORY.kind, name: 'charts' }
    const template = { chart: { spec: { chart, ...(version && { version }), sourceRef } } }
    return [{ resource: HELM_RELEASE, spec: { interval: '10m', ...(spec.chartRef ? {} : template), values } }]
  },
  claims: fluxClaims,
  health: fluxHealth,
  trail: fluxTrail,
}
