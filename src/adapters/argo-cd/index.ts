import type { Adapter } from '../adapter.ts'
import { argoPulls } from './chart.ts'
import { argoHealth } from './health.ts'
import { argoInstallation } from './installation.ts'
import { argoReleases, SYNC } from './releases.ts'
import { APPLICATION } from './resources.ts'
import { sourcesUnder, specSources } from './sources.ts'
import { argoClaims, argoTrail } from './status.ts'
import { strayHelmValues } from './typos.ts'
import { argoUnjudged } from './unjudged.ts'

export const argoCd: Adapter = {
  name: 'argo-cd',
  title: 'Argo CD',
  resources: [APPLICATION],
  releases: argoReleases,
  repeatedInput: (app) => [...specSources(app), ...sourcesUnder(app, SYNC)].map(() => null),
  textFields: (app) => specSources(app).map((at) => [...at, 'helm', 'values']),
  pulls: (app) => specSources(app).flatMap((at) => argoPulls(app, at)),
  installation: argoInstallation,
  unjudged: argoUnjudged,
  typos: strayHelmValues,
  sample({ namespace, chart, version, values }) {
    const pinned = { chart, ...(version && { targetRevision: version }) }
    const source = { repoURL: 'https://charts.example.com', ...pinned, helm: { valuesObject: values } }
    const destination = { name: 'in-cluster', namespace }
    return [{ resource: APPLICATION, spec: { project: 'default', destination, source } }]
  },
  claims: argoClaims,
  health: argoHealth,
  trail: argoTrail,
}
