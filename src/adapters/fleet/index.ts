import type { Adapter, ReleaseResource } from '../adapter.ts'
import { encodedFilesIn, fleetPulls } from './chart.ts'
import { unseenIn } from './checkout.ts'
import { fleetReleases } from './releases.ts'
import { BUNDLE, HELM_OP } from './resources.ts'
import { fleetClaims, fleetHealth } from './status.ts'
import { strayFleetValues } from './typos.ts'
import { optionsByVariant } from './variants.ts'

/** One for each kind, since a HelmOp and a Bundle are releases of their own and not the members of one. */
function adapterFor(resource: ReleaseResource): Adapter {
  return {
    name: 'fleet',
    title: 'Fleet',
    optional: true,
    resources: [resource],
    releases: fleetReleases,
    repeatedInput: optionsByVariant,
    pulls: fleetPulls,
    typos: strayFleetValues,
    unjudged: (object, view) => [...unseenIn(fleetReleases(object, view)), ...encodedFilesIn(object)],
    sample({ namespace, chart, version, values }) {
      const helm = { repo: 'https://charts.example.com', chart, ...(version && { version }), values }
      return [{ resource, spec: { defaultNamespace: namespace, helm } }]
    },
    claims: fleetClaims,
    health: fleetHealth,
  }
}

export const fleet: readonly Adapter[] = [
  adapterFor(HELM_OP),
  {
    ...adapterFor(BUNDLE),
    adviceRules: {
      bundleValues: "A Bundle's values are in a Secret that does not exist yet when it is admitted.",
      escapedValue: "A value is escaped from Fleet's templating, which a cluster with no labels does not undo.",
    },
  },
]
